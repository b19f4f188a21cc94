"""Finds added comments such as "rest unchanged", and the code that they replaced."""

from __future__ import annotations

import re
from bisect import bisect_right
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis import added_text
from gmlint.analysis.moves import MoveDetector, extract_changed_lines
from gmlint.analysis.regex_prefilter import PrefilteredRegex
from gmlint.analysis.stubs.elision_triggers import get_elision_triggers
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import DOCS
from gmlint.data import load_table
from gmlint.parsing.stripped_source import find_lines_containing

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.parsing.text_blocks import TextBlock
    from gmlint.vcs.hunks import Hunk

_MAX_COMMENT_LENGTH = 140
_MAX_COMMENT_LINES = 3
_MIN_WORDS_IN_WRAPPED_LINE = 8
# Blank lines and lone brackets that both versions share can split one deletion into several hunks.
_MAX_HUNK_DISTANCE = 3
# An added line with this many leading characters of a removed line counts as an edit of that line.
_SIMILAR_PREFIX_LENGTH = 8


class ElisionKind(Enum):
    """The keys of the `elisions` patterns in `rules/stub.toml`, most specific first."""

    EXPLICIT = "explicit"
    NAMES_CODE = "names-code"
    AMBIGUOUS = "ambiguous"


class Elision(NamedTuple):
    """A comment that replaces code. `removed_line_numbers` is empty if the code never existed."""

    line_number: int
    text: str
    removed_line_numbers: list[int]


class ElisionFinder:
    """Finds elisions, ignoring comments and code that only moved within the change."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._removed_lines = MoveDetector(context.file_diffs, extract_changed_lines)
        self._added_lines = MoveDetector(context.file_diffs, extract_changed_lines, is_new=True)

    def iter_elisions(self, version: FileVersion) -> Iterator[Elision]:
        if not any(map(_classify_comment, _iter_candidate_comments(version))):
            return
        for block in added_text.get_changed_text_blocks(self._context, version):
            for index, (line_number, column, text) in enumerate(block.lines):
                kind = _classify_comment(text)
                if not kind or not version.is_line_changed(line_number):
                    continue
                if kind is not ElisionKind.EXPLICIT and "..." not in text and _is_in_paragraph(block, index):
                    continue
                if elision := self._check_comment(version, kind, line_number, column, text):
                    yield elision

    def _check_comment(
        self, version: FileVersion, kind: ElisionKind, line_number: int, column: int, text: str
    ) -> Elision | None:
        line = version.source.lines[line_number - 1]
        if line.strip() in self._removed_lines:
            return None
        hunks = _get_nearby_hunks(version, line_number)
        removed_code = self._find_removed_code(version.file_diff.old, hunks)
        if any(map(_classify_comment, removed_code.values())):
            return None  # The comment was only reworded.
        if kind is ElisionKind.EXPLICIT:
            is_elision = bool(removed_code) or (version.role != DOCS and _is_line_comment_prefix(line[:column]))
        else:
            is_elision = len(removed_code) > _count_similar_lines(version, hunks, removed_code.values()) and (
                kind is ElisionKind.NAMES_CODE or not _has_adjacent_code(version, line_number)
            )
        return Elision(line_number, text, list(removed_code)) if is_elision else None

    def _find_removed_code(self, old: FileVersion | None, hunks: list[Hunk]) -> dict[int, str]:
        """Return, by line number, the code lines that `hunks` removed and that the change adds nowhere."""
        lines = {number: old.source.lines[number - 1] for hunk in hunks for number in hunk.old} if old else {}
        return {
            number: line for number, line in lines.items() if _is_code(line) and line.strip() not in self._added_lines
        }


def _iter_candidate_comments(version: FileVersion) -> Iterator[str]:
    """Yield, without parsing, the changed text that may be an elision comment."""
    lines = version.changed_text.split("\n")
    for index in find_lines_containing(version.lowercase_changed_text, get_elision_triggers(version)):
        line = lines[index]
        start = max(line.rfind("# "), line.rfind("//"), line.rfind("/*"), line.rfind("<!--") + 2 * ("<!--" in line))
        if start >= 0 or not version.language or line.lstrip().startswith(("#", "*", '"""')):
            yield line[max(start, 0) :].strip(" \t#/*-<>!{}\"';")


def _classify_comment(text: str) -> ElisionKind | None:
    text, word_lists = text.lower().replace("…", "...").strip(" -=*"), load_word_lists("stub", "")
    triggers = word_lists["elision-triggers"] | word_lists["deletion-triggers"]
    if len(text) > _MAX_COMMENT_LENGTH or not contains_any(text, triggers):
        return None
    return next((kind for kind in ElisionKind if compile_elision_pattern(kind).has_match(text)), None)


@cache
def compile_elision_pattern(kind: ElisionKind) -> PrefilteredRegex:
    patterns = load_table("stub")["elisions"]
    return PrefilteredRegex(patterns[kind.value].format_map(patterns), re.VERBOSE)


def _is_in_paragraph(block: TextBlock, index: int) -> bool:
    """Return whether line `index` of `block` continues a wrapped sentence or belongs to a long comment."""
    is_wrapped = index > 0 and len(block.lines[index - 1][2].split()) >= _MIN_WORDS_IN_WRAPPED_LINE
    return block.is_comment and (is_wrapped or len(block.lines) > _MAX_COMMENT_LINES)


def _is_line_comment_prefix(prefix: str) -> bool:
    """Return whether `prefix` is only a comment opener, which excludes examples in documentation comments."""
    return prefix.strip() in ("#", "//", "/*", "{/*", "<!--", "--")


def _is_code(line: str) -> bool:
    text = line.strip()
    return any(map(str.isalnum, text)) and not text.startswith(("# ", "//", "/*", "* ", "<!--", "{/*"))


def _get_nearby_hunks(version: FileVersion, line_number: int) -> list[Hunk]:
    hunks = version.file_diff.hunks
    index = bisect_right(version.changed_line_ranges, line_number, key=lambda line_range: line_range.stop)
    own_range = hunks[index].new
    return [
        hunk
        for hunk in hunks[max(0, index - 1) : index + 2]
        if max(hunk.new.start - own_range.stop, own_range.start - hunk.new.stop) <= _MAX_HUNK_DISTANCE
    ]


def _count_similar_lines(version: FileVersion, hunks: list[Hunk], removed_lines: Iterable[str]) -> int:
    prefixes = {line.strip()[:_SIMILAR_PREFIX_LENGTH] for line in removed_lines}
    added_lines = (version.source.lines[number - 1] for hunk in hunks for number in hunk.new)
    return sum(line.strip()[:_SIMILAR_PREFIX_LENGTH] in prefixes for line in added_lines)


def _has_adjacent_code(version: FileVersion, line_number: int) -> bool:
    """Return whether the comment at `line_number` may describe added code on its own line or the next."""
    lines = version.source.lines
    line = lines[line_number - 1]
    if _is_code(line) and not line.lstrip().startswith(("pass", "...", "(", "[", '"""')):
        return True
    return line_number < len(lines) and _is_code(lines[line_number]) and version.is_line_changed(line_number + 1)
