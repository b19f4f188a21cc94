"""Locates risky constructs on changed lines, and filters out those that only moved."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING, TypeVar

from gmlint.analysis.moves import MoveDetector
from gmlint.parsing import text_blocks

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.ir.statements import Stmt

T = TypeVar("T", bound=Hashable)


def iter_added_occurrences(
    context: LintContext,
    file_diffs: Iterable[FileDiff],
    search: Callable[[FileVersion], Iterable[T]],
    get_move_key: Callable[[T], str],
) -> Iterator[tuple[FileVersion, T]]:
    """Yield the distinct results of `search` in `file_diffs`, less one for each removed result with the same key."""
    removed = MoveDetector(
        context.file_diffs, lambda old: map(get_move_key, set(search(old))) if old.changed_text else ()
    )
    for version in (file_diff.new for file_diff in file_diffs if file_diff.new):
        for occurrence in dict.fromkeys(search(version)):
            if not removed.consume(get_move_key(occurrence)):
                yield version, occurrence


def normalize_line(version: FileVersion, line_number: int) -> str:
    return " ".join(version.source.lines[line_number - 1].split())


def find_changed_line(version: FileVersion, statement: Stmt, text: str) -> int:
    """Return the number of the first changed line of `statement` that contains `text`, or 0."""
    source = version.source
    offset = source.data.find(text.encode(), statement.start, statement.end)
    while offset >= 0:
        line_number = source.get_line_number(offset)
        if version.is_line_changed(line_number):
            return line_number
        offset = source.data.find(text.encode(), source.get_line_offset(line_number + 1), statement.end)
    return 0


def search_changed_code(version: FileVersion, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the first match of `pattern` outside comments on each changed line of a file that has no parser."""
    if text_blocks.is_document(version.path) or not re.search(pattern, version.changed_text):
        return
    data = bytearray(version.source.data)
    for start, end in version.find_comments():
        data[start:end] = re.sub(b"[^\n]", b" ", data[start:end])
    lines = data.decode().split("\n")
    for line_number in (number for line_range in version.changed_line_ranges for number in line_range):
        if match := re.search(pattern, lines[line_number - 1]):
            yield line_number, match
