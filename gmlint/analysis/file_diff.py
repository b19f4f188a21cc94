"""The two versions of a changed file and the hunks between them. Everything is computed on demand."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cached_property, partial
from typing import TYPE_CHECKING

from gmlint.findings import Span
from gmlint.parsing.languages import detect_language
from gmlint.vcs.hunks import Hunk, diff_lines

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Tree

    from gmlint.ir.statements import Definition, Stmt
    from gmlint.parsing.module import ParsedModule
    from gmlint.parsing.stripped_source import StrippedSource
    from gmlint.vcs.change import FileChange
    from gmlint.vcs.source import SourceFile

_MAX_HUNKS_FOR_TREE_REUSE = 64


class FileVersion:
    """The old or the new version of a changed file."""

    def __init__(self, file_diff: FileDiff, source: SourceFile, role: str, is_new: bool) -> None:
        self.file_diff = file_diff
        self.source = source
        self.path = source.path
        self.role = role
        self.is_new = is_new
        #: The name of its module in `parsing.languages`, or the empty string.
        self.language = detect_language(source.path, source.raw)
        #: The name that selects its word lists, available without importing that module.
        self.dialect = "javascript" if self.language in ("typescript", "tsx") else self.language
        #: Which parser limit it exceeds. Set when `module` is accessed.
        self.limit_reason = ""

    @cached_property
    def changed_line_ranges(self) -> list[range]:
        """This version's line numbers in each hunk. The range is empty if only the other version has lines there."""
        return [hunk.new if self.is_new else hunk.old for hunk in self.file_diff.hunks]

    @cached_property
    def changed_text(self) -> str:
        """The changed lines, joined, for prefilters that run before any parse."""
        if self.file_diff.old is None or self.file_diff.new is None:
            return self.source.text
        lines = self.source.lines
        return "\n".join(
            [
                line
                for line_range in self.changed_line_ranges
                for line in lines[line_range.start - 1 : line_range.stop - 1]
            ]
        )

    @cached_property
    def lowercase_changed_text(self) -> str:
        return self.changed_text.lower()

    @cached_property
    def changed_byte_ranges(self) -> list[tuple[int, int]]:
        """`changed_line_ranges` as byte offsets."""
        return [
            (self.source.get_line_offset(line_range.start), self.source.get_line_offset(line_range.stop))
            for line_range in self.changed_line_ranges
        ]

    def is_line_changed(self, line: int) -> bool:
        index = bisect_right(self.changed_line_ranges, line, key=lambda line_range: line_range.stop)
        return index < len(self.changed_line_ranges) and line in self.changed_line_ranges[index]

    def overlaps_change(self, start: int, end: int) -> bool:
        """Return whether the bytes from `start` to `end` contain a changed line or an empty hunk.

        An empty hunk directly after `end` counts, since it may be the removed end of an indentation-delimited block.
        """
        ranges = self.changed_byte_ranges
        index = bisect_right(ranges, start, key=_get_range_end)
        if index == len(ranges):
            return False
        hunk_start, hunk_end = ranges[index]
        return hunk_start < end or (
            hunk_start == hunk_end and not self.source.data[end : min(hunk_start, end + 200)].strip()
        )

    @cached_property
    def stripped_source(self) -> StrippedSource:
        """The code without comments and strings, for prefilters. Only available if `language` is set."""
        from gmlint.parsing.stripped_source import StrippedSource

        return StrippedSource(self.source, self.dialect, self.changed_line_ranges)

    @cached_property
    def module(self) -> ParsedModule | None:
        """The parsed file, or None if its language is unsupported or it exceeds the parser's limits."""
        if not self.language:
            return None
        from gmlint.parsing.module import ParsedModule, load_language

        language = load_language(self.language)
        self.limit_reason = language.check_parser_limits(self.source.data) if language.check_parser_limits else ""
        if self.limit_reason:
            return None
        other = self.file_diff.old if self.is_new else self.file_diff.new
        can_reuse_tree = other and other.cached_module and other.language == self.language
        get_previous_tree = partial(self._build_edited_tree, other) if other and can_reuse_tree else None
        # A parse error in the unchanged code of `other` would make a lazy parse of this version fail too.
        needs_full_parse = (
            other
            and other.cached_module
            and other.cached_module.is_parsed
            and other.has_parse_errors
            and not other.first_unparsed_line
        )
        return ParsedModule(
            self.source,
            language,
            get_previous_tree,
            (lambda: self.changed_byte_ranges) if other and not needs_full_parse else None,
        )

    @property
    def cached_module(self) -> ParsedModule | None:
        """`module` if it has been accessed, and otherwise None."""
        return vars(self).get("module")

    @property
    def has_parse_errors(self) -> bool:
        """Whether the tree of `cached_module` has errors, not counting deferred bodies."""
        return bool(self.cached_module and self.cached_module.parse().root_node.has_error)

    @property
    def first_unparsed_line(self) -> int:
        """The first changed line inside a parse error, or 0. The file must have been parsed."""
        errors = self.cached_module.find_parse_errors() if self.cached_module and self.has_parse_errors else []
        overlap_starts = (
            max(error_start, hunk_start)
            for error_start, error_end in errors
            for hunk_start, hunk_end in self.changed_byte_ranges
            if hunk_start <= error_end and error_start <= hunk_end
        )
        start = next(overlap_starts, None)
        return 0 if start is None else self.source.get_line_number(start)

    def _build_edited_tree(self, other: FileVersion) -> Tree | None:
        """Return the tree of `other`, edited to match this version, so that only the hunks are parsed again."""
        if not other.cached_module or other.has_parse_errors:
            return None
        if len(self.changed_line_ranges) > _MAX_HUNKS_FOR_TREE_REUSE or not (
            self.source.text.endswith("\n") and other.source.text.endswith("\n")
        ):
            return None
        tree = other.cached_module.parse().copy()
        for old_lines, new_lines, (old_start, old_end), (start, end) in zip(
            other.changed_line_ranges,
            self.changed_line_ranges,
            other.changed_byte_ranges,
            self.changed_byte_ranges,
            strict=True,
        ):
            row = new_lines.start - 1
            tree.edit(
                start, start + old_end - old_start, end, (row, 0), (row + len(old_lines), 0), (new_lines.stop - 1, 0)
            )
        return tree

    @cached_property
    def changed_statements(self) -> list[tuple[Stmt, tuple[Stmt | Definition, ...]]]:
        """Each statement that overlaps a change, at any depth, with its ancestors, outermost first."""
        return list(self.module.iter_statements(self.overlaps_change)) if self.module else []

    def find_comments(
        self, start: int = 0, end: int | None = None, *, include_docstrings: bool = True
    ) -> list[tuple[int, int]]:
        """Return the byte ranges of the comments that overlap `start` to `end`, in order.

        They come from the parse tree if there is one. Otherwise they come from the lexer, which is approximate and
        treats a docstring as a string.
        """
        end = len(self.source.data) if end is None else end
        if self.module:
            return self.module.find_comments(start, end, include_docstrings=include_docstrings)
        comments = self._lexical_comments
        return comments[bisect_right(comments, start, key=_get_range_end) : bisect_left(comments, (end,))]

    @cached_property
    def _lexical_comments(self) -> list[tuple[int, int]]:
        from gmlint.parsing.lexer import scan_comment_ranges

        return scan_comment_ranges(self.source, self.dialect)

    def iter_changed_comments(self) -> Iterator[tuple[int, int]]:
        """Yield the byte range of each comment or docstring on a changed line, once."""
        previous_end = 0
        for start, end in self.changed_byte_ranges:
            for comment in self.find_comments(start, end) if start < end else ():
                if comment[0] >= previous_end:
                    previous_end = comment[1]
                    yield comment


def _get_range_end(byte_range: tuple[int, int]) -> int:
    return byte_range[1]


class FileDiff:
    """A changed file. `old` is None if it was added, and `new` if it was deleted."""

    def __init__(self, file_change: FileChange, old_role: str, new_role: str) -> None:
        self.path = file_change.path
        self.is_partial = file_change.is_partial
        self.old = FileVersion(self, file_change.old, old_role, False) if file_change.old else None
        self.new = FileVersion(self, file_change.new, new_role, True) if file_change.new else None
        self.role = new_role if file_change.new else old_role

    @cached_property
    def hunks(self) -> list[Hunk]:
        return diff_lines(self.old.source.lines if self.old else [], self.new.source.lines if self.new else [])

    def find_hunk(self, old_line: int) -> Hunk | None:
        """Return the hunk that removed or replaced `old_line`."""
        index = bisect_right(self.hunks, old_line, key=lambda hunk: hunk.old.stop)
        return self.hunks[index] if index < len(self.hunks) and old_line in self.hunks[index].old else None

    def map_old_line(self, old_line: int) -> Span:
        """Return the line of the new version nearest to `old_line`, where a finding about removed code is reported."""
        if self.new is None:
            return Span(self.path, 1, 1, 1, 1)
        index = bisect_left(self.hunks, old_line + 1, key=lambda hunk: hunk.old.start) - 1
        line = old_line
        if index >= 0:
            hunk = self.hunks[index]
            if old_line in hunk.old:
                line = min(hunk.new.start + old_line - hunk.old.start, hunk.new.stop - 1)
            else:
                line = old_line + hunk.new.stop - hunk.old.stop
        lines = self.new.source.lines
        line = min(line, len(lines))
        while line > 1 and not lines[line - 1].strip():
            line -= 1
        return self.new.source.get_line_span(line)
