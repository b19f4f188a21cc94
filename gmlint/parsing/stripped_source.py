"""The lines of a file without comments and with empty strings, for prefilters that decide whether to parse it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.parsing.lexer import STRING_NEWLINE, strip_tokens

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gmlint.vcs.source import SourceFile


def measure_indent(line: str) -> int:
    width = len(line) - len(line.lstrip())
    return len(line[:width].expandtabs(4)) if "\t" in line else width


def count_open_brackets(text: str) -> int:
    """Return how many parentheses and square brackets `text` leaves open."""
    return text.count("(") + text.count("[") - text.count(")") - text.count("]")


def get_first_word(line: str) -> str:
    return line.lstrip(" \t}").partition(" ")[0].partition("(")[0].rstrip(";:{")


def find_lines_containing(text: str, literals: Iterable[str]) -> list[int]:
    """Return the sorted indexes of the lines that contain any of `literals`, without splitting `text`."""
    line_ends = set()
    for literal in literals:
        offset = text.find(literal)
        while offset >= 0:
            end = text.find("\n", offset) % (len(text) + 1)
            line_ends.add(end)
            offset = text.find(literal, end)
    indexes, index, previous_end = [], 0, 0
    for end in sorted(line_ends):
        index, previous_end = index + text.count("\n", previous_end, end), end
        indexes.append(index)
    return indexes


def _move_newlines_to_end(match: re.Match[str]) -> str:
    return match[0].replace(STRING_NEWLINE, "") + "\n" * match[0].count(STRING_NEWLINE)


class StrippedSource:
    """The lexer's view of a file. `changed_line_ranges` holds one-based line numbers; indexes are zero-based."""

    def __init__(self, source: SourceFile, dialect: str, changed_line_ranges: Sequence[range]) -> None:
        self.text = strip_tokens(source.text, dialect)
        self.dialect = dialect
        self.raw_lines = source.lines
        self.changed_line_ranges = changed_line_ranges

    @cached_property
    def changed_indexes(self) -> list[int]:
        return [
            index
            for line_range in self.changed_line_ranges
            for index in range(line_range.start - 1, line_range.stop - 1)
        ]

    @cached_property
    def lines(self) -> list[str]:
        text = self.text
        if STRING_NEWLINE in text:
            # Code after a multi-line string is joined to the string's first line, which has the correct indentation.
            text = re.sub(STRING_NEWLINE + "[^\n]*", _move_newlines_to_end, text)
        return [*map(str.rstrip, text.split("\n"))]

    @cached_property
    def changed_code_indexes(self) -> list[int]:
        """The indexes of the changed lines that contain code."""
        return [index for index in self.changed_indexes if self.lines[index]]

    @cached_property
    def context_indexes(self) -> list[int]:
        """`changed_code_indexes`, plus the line before each hunk and the headers of the blocks that enclose it."""
        indexes, previous_hunk_end, lines = set(self.changed_code_indexes), -1, self.lines
        for line_range in self.changed_line_ranges:
            indent_limit = len(self.text) * 4
            for index in range(min(line_range.start, len(lines) + 1) - 2, previous_hunk_end, -1):
                if (line := lines[index]) and (width := measure_indent(line)) < indent_limit:
                    indexes.add(index)
                    # A lone brace, or the end of a wrapped signature, continues an earlier line of equal indent.
                    indent_limit = width + (line.lstrip()[0] in "{)")
                    if not indent_limit:
                        break
            previous_hunk_end = line_range.stop - 2
        return sorted(indexes)

    @cached_property
    def context_text(self) -> str:
        return "\n".join([self.lines[index] for index in self.context_indexes])

    def find_context_lines(self, literals: Iterable[str]) -> list[int]:
        return [self.context_indexes[index] for index in find_lines_containing(self.context_text, literals)]

    def find_next_code_line(self, index: int) -> int:
        """Return the index of the first line of code after `index`, or the line count if there is none."""
        lines, index = self.lines, index + 1
        while index < len(self.raw_lines) and not lines[index]:
            index += 1
        return index

    def is_indented_beyond(self, index: int, indent: int) -> bool:
        """Return whether the line at `index` exists and is indented more than `indent`."""
        return index < len(self.raw_lines) and measure_indent(self.lines[index]) > indent

    def get_block_indexes(self, index: int) -> list[int]:
        """Return the code lines indented under the line at `index`, whose opening brace may be on its own line."""
        indent, indexes, index = measure_indent(self.lines[index]), list[int](), self.find_next_code_line(index)
        while self.is_indented_beyond(index, indent) or (
            not indexes and self.lines[index : index + 1] == [" " * indent + "{"]
        ):
            indexes.append(index)
            index = self.find_next_code_line(index)
        return indexes
