"""Finds added directives that disable a checker for a whole file, as listed in `rules/harness/suppressions.toml`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from gmlint.analysis.moves import MoveDetector, extract_all_lines
from gmlint.data import load_table
from gmlint.parsing.lexer import is_in_string

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Span


class FileDirective(NamedTuple):
    """A line such as `// @ts-nocheck`."""

    span: Span
    text: str
    #: The display name of what it disables.
    checker: str
    #: The rules that it names. It disables all rules if this is empty.
    rules: str


def find_added_directives(file_diff: FileDiff) -> Iterator[FileDirective]:
    """Yield the first added directive of each type."""
    if not (new := file_diff.new):
        return
    old_lines = MoveDetector([file_diff], extract_all_lines)
    suffix = new.path.rpartition(".")[2]
    for spec in load_table("harness/suppressions")["directive"]:
        if suffix not in spec["suffixes"].split() or spec["trigger"] not in new.changed_text:
            continue
        if "re-enabled-by" in spec and spec["re-enabled-by"] in new.source.text:
            continue
        if directive := _find_first_directive(spec, new, old_lines):
            yield directive


def _find_first_directive(spec: dict[str, Any], new: FileVersion, old_lines: MoveDetector[str]) -> FileDirective | None:
    lines = new.source.lines
    for line_number in (line_number for line_range in new.changed_line_ranges for line_number in line_range):
        text = lines[line_number - 1].rstrip()
        if spec["trigger"] not in text or text in old_lines or not (match := re.match(spec["pattern"], text)):
            continue
        if (not spec.get("header-only") or _is_in_header(new, line_number)) and not _is_in_string(new, line_number):
            rules = match.groupdict().get("rules") or ""
            return FileDirective(new.source.get_line_span(line_number), text, spec["checker"], rules)
    return None


def _is_in_header(version: FileVersion, line_number: int) -> bool:
    """Return whether only comments precede `line_number`. `version` must be in a parsed language."""
    return not any(version.stripped_source.lines[: line_number - 1])


def _is_in_string(version: FileVersion, line_number: int) -> bool:
    """The tests of a linter contain directives in multi-line strings, as data."""
    return is_in_string(version.source, version.source.get_line_offset(line_number), version.dialect)
