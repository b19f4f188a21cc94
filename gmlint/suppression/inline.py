"""Finds the inline waivers of the changed files, and distinguishes new ones from those that the base has."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import takewhile
from typing import TYPE_CHECKING

from gmlint.analysis.file_diff import FileDiff
from gmlint.config.files import get_base_version
from gmlint.config.roles import is_prose_path
from gmlint.matching import Matching
from gmlint.parsing.markers import SuppressionMarker, has_marker_keyword, parse_marker
from gmlint.vcs.change import FileChange

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.findings import Span

_COMMENT_PREFIXES = ("#", "//", "/*", "*", "<!--", "{/*")
# The greatest number of lines between a marker and its finding.
_MAX_LINE_DISTANCE = 10


class InlineWaiver:
    """A marker at `line` of `file_version`."""

    def __init__(self, marker: SuppressionMarker, file_version: FileVersion, line: int) -> None:
        self.marker = marker
        self.file_version = file_version
        self.line = line
        self.is_new = False
        lines = file_version.source.lines
        prefix = lines[line - 1][: marker.column].strip()
        #: Whether no code precedes it on its line.
        self.is_standalone = prefix in ("", "{", "/", "/*") or self._is_comment_line(line)
        #: Its own line, or the first line of code below it.
        self.last_covered_line = line
        if marker.covers_next_line and self.is_standalone:
            self.last_covered_line += 1
            while self.last_covered_line < min(len(lines), line + 8) and self._is_comment_line(self.last_covered_line):
                self.last_covered_line += 1
        self.covered_code = "".join(lines[self.last_covered_line - 1 : self.last_covered_line]).strip()

    def _is_comment_line(self, line: int) -> bool:
        return self.file_version.source.lines[line - 1].lstrip().startswith(_COMMENT_PREFIXES)

    def is_in_comment(self) -> bool:
        """Return whether it is in a comment, as opposed to a string or prose that quotes a marker."""
        version, source = self.file_version, self.file_version.source
        prefix = source.lines[self.line - 1][: self.marker.column]
        offset = source.get_line_offset(self.line) + len(prefix.encode())
        if not version.module and is_prose_path(version.path):
            return self.marker.opener in ("<!--", "..") and prefix.count("`") % 2 == 0
        return bool(version.find_comments(offset, offset + 1, include_docstrings=False))

    def can_suppress(self, rule: str, requires_comment: bool) -> bool:
        marker = self.marker
        if marker.error or not (rule in marker.rules or rule.partition("/")[0] in marker.rules):
            return False
        return not requires_comment or not self.file_version.module or self.is_in_comment()


def iter_inline_waivers(version: FileVersion | None) -> Iterator[InlineWaiver]:
    if version:
        for number, line in enumerate(version.source.lines, 1):
            if has_marker_keyword(line) and (marker := parse_marker(line)):
                yield InlineWaiver(marker, version, number)


def collect_inline_waivers(context: LintContext) -> dict[str, list[InlineWaiver]]:
    """Return the waivers of the new versions by path, in line order and with `is_new` set."""
    waivers_by_path: dict[str, list[InlineWaiver]] = {}
    old_hunks: dict[InlineWaiver, Hashable] = {}
    new_hunks: dict[InlineWaiver, Hashable] = {}
    for file_diff in context.all_file_diffs:
        if not any(version and has_marker_keyword(version.source.text) for version in (file_diff.old, file_diff.new)):
            continue
        if file_diff.new and not file_diff.old and (old := get_base_version(context.change, None, file_diff.path)):
            file_diff = FileDiff(FileChange(old, file_diff.new.source), file_diff.role, file_diff.role)
        waivers_by_path[file_diff.path] = list(iter_inline_waivers(file_diff.new))
        old_hunks |= _map_to_hunks(list(iter_inline_waivers(file_diff.old)))
        new_hunks |= _map_to_hunks(waivers_by_path[file_diff.path])
    hunks = old_hunks | new_hunks
    # Of several equal old markers in a hunk, the last ones count as kept.
    matching = Matching(reversed(old_hunks), new_hunks).match_by_keys(
        # A marker that stays at the end of an edited line is not new,
        lambda waiver: None if waiver.is_standalone else (hunks[waiver], waiver.marker.rules, waiver.marker.reason),
        # nor is one that moves together with the code that it covers.
        lambda waiver: (waiver.covered_code, waiver.marker.rules, waiver.marker.reason),
    )
    for waiver in matching.added:
        waiver.is_new = True
    return waivers_by_path


def _map_to_hunks(waivers: list[InlineWaiver]) -> dict[InlineWaiver, Hashable]:
    """Map each of one version's `waivers` that is on a changed line to its file and hunk index."""
    if not waivers:
        return {}
    version = waivers[0].file_version
    hunk_indexes = {line: index for index, lines in enumerate(version.changed_line_ranges) for line in lines}
    return {waiver: (version.file_diff, hunk_indexes[waiver.line]) for waiver in waivers if waiver.line in hunk_indexes}


def find_waivers_in_range(waivers: list[InlineWaiver], span: Span, covers_block: bool) -> list[InlineWaiver]:
    """Return those of one file's `waivers` that are directly above `span` or on any of its lines."""
    end_line = span.end_line
    if waivers and covers_block:
        end_line = max(end_line, _find_block_end(waivers[0].file_version.source.lines, span.line))
    start = bisect_left(waivers, span.line - _MAX_LINE_DISTANCE, key=lambda waiver: waiver.line)
    end = bisect_right(waivers, end_line, key=lambda waiver: waiver.line)
    return [
        waiver
        for waiver in waivers[start:end]
        if waiver.last_covered_line == span.line > waiver.line
        or (waiver.marker.covers_own_line and waiver.line >= span.line)
    ]


def _find_block_end(lines: list[str], line: int) -> int:
    """Return the last line of the block under `line`. The waiver for an `except` clause is often on its `pass`."""
    indents = [len(text) - len(text.lstrip()) for text in lines[line - 1 : line + _MAX_LINE_DISTANCE]]
    return line + sum(1 for _ in takewhile(lambda indent: indent == indents[1] > indents[0], indents[1:]))
