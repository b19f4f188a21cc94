"""Detects likely syntax errors in a `StrippedSource`, without a parse. A parser must confirm each one."""

from __future__ import annotations

from bisect import bisect_right
from enum import StrEnum
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING

from gmlint.parsing.lexer import UNCLOSED_TOKEN
from gmlint.parsing.stripped_source import StrippedSource, measure_indent

if TYPE_CHECKING:
    from collections.abc import Iterator


class SyntaxErrorKind(StrEnum):
    """A kind of syntax error. The value describes it in a message."""

    MARKUP = "a line of Markdown or of a patch stands among the code"
    PROSE = "a line of prose or of a patch stands among the code"
    UNCLOSED_TOKEN = "a string or comment is never closed"
    UNCLOSED_PARENTHESIS = "a `(` is never closed"
    UNCLOSED_BRACKET = "a `[` is never closed"
    UNCLOSED_BRACE = "a `{` is never closed"
    UNMATCHED_PARENTHESIS = "a `)` closes nothing"
    UNMATCHED_BRACKET = "a `]` closes nothing"
    UNMATCHED_BRACE = "a `}` closes nothing"
    TRUNCATED_STATEMENT = "it stops in the middle of a statement"
    MALFORMED_STATEMENT = "a statement is malformed"
    MISSING_END = "an `end` is missing"
    UNMATCHED_END = "an `end` closes nothing"


_BRACKET_ERRORS = (
    ("(", ")", SyntaxErrorKind.UNCLOSED_PARENTHESIS, SyntaxErrorKind.UNMATCHED_PARENTHESIS),
    ("[", "]", SyntaxErrorKind.UNCLOSED_BRACKET, SyntaxErrorKind.UNMATCHED_BRACKET),
    ("{", "}", SyntaxErrorKind.UNCLOSED_BRACE, SyntaxErrorKind.UNMATCHED_BRACE),
)
_FUNCTION_PREFIXES = ("def ", "async def ")
_CONTINUATION_PREFIXES = (")", "]", "}", "else:", "elif ", "except", "finally:")
# `compile` rejects this first line right after parsing the rest, which is a third faster than building the AST.
_STOP_AFTER_PARSING = "from __future__ import nothing"
_RUBY_BLOCK_KEYWORDS = frozenset({"def", "class", "module", "if", "unless", "while", "until", "case", "begin", "for"})
_MARKUP_PREFIXES = (
    "```", "@@ ", "=======", "diff --git ", "--- a/", "+++ b/", "*** Begin Patch", "*** End Patch", "</file>",
)  # fmt: skip
_KEYWORDS_AFTER_TYPE = ("extends", "implements", "instanceof", "in", "as", "when", "where")
_MAX_PROSE_SPLITS = 5


def detect_syntax_error(source: StrippedSource) -> SyntaxErrorKind | None:
    text = source.text
    for index in source.changed_indexes:
        if source.raw_lines[index].startswith(_MARKUP_PREFIXES) and (
            source.lines[index] or _is_leading_fence(source, index)
        ):
            return SyntaxErrorKind.MARKUP
    if UNCLOSED_TOKEN in text:
        return SyntaxErrorKind.UNCLOSED_TOKEN
    for opener, closer, unclosed_error, unmatched_error in _BRACKET_ERRORS:
        if open_count := text.count(opener) - text.count(closer):
            return unclosed_error if open_count > 0 else unmatched_error
    if source.dialect == "python":
        return SyntaxErrorKind.MALFORMED_STATEMENT if _has_malformed_statement(source) else None
    if any(map(_is_prose_or_patch, [source.lines[index] for index in source.changed_code_indexes])):
        return SyntaxErrorKind.PROSE
    if source.dialect == "ruby":
        return _detect_unbalanced_end(source)
    return SyntaxErrorKind.TRUNCATED_STATEMENT if text.rstrip().endswith((*"=,.+&|", "=>")) else None


def _is_leading_fence(source: StrippedSource, index: int) -> bool:
    return source.raw_lines[index].startswith("```") and not any(map(str.strip, source.raw_lines[:index]))


def _is_prose_or_patch(line: str) -> bool:
    if line[0] in "+-" or line.lstrip().startswith("... ") or "…" in line:
        return True
    words = line.replace(",", "").strip(" \t.:!()[]").split(" ", _MAX_PROSE_SPLITS)
    is_sentence = words[0].istitle() and len(words) > 2 and all(word.replace("'", "").isalpha() for word in words[:4])
    return is_sentence and "".join(words[1:4]).islower() and words[1] not in _KEYWORDS_AFTER_TYPE


def _has_malformed_statement(source: StrippedSource) -> bool:
    """Compile only the Python function around each hunk, which costs far less than the whole file."""
    lines, end = source.lines, 0
    for line_range in source.changed_line_ranges:
        if end and line_range.stop <= end:
            continue
        start, indent = _find_statement_start(lines, max(end, line_range.start - 2), min(line_range.stop, len(lines)))
        end = _find_statement_end(lines, start, line_range.stop, indent)
        fragment = [_STOP_AFTER_PARSING, "if 1:" * bool(indent), *_elide_unchanged_functions(source, start, end), ""]
        try:
            compile("\n".join(fragment), "", "exec")
        except (SyntaxError, RecursionError, MemoryError) as error:
            if getattr(error, "lineno", None) != 1:
                return True
    return False


def _elide_unchanged_functions(source: StrippedSource, index: int, stop: int) -> Iterator[str]:
    """Yield the lines from `index` to `stop`, with a stub for each function that no hunk overlaps or follows."""
    lines, line_ranges = source.lines, source.changed_line_ranges
    while index < stop:
        line, index = lines[index], index + 1
        if (code := line.lstrip()).startswith(_FUNCTION_PREFIXES):
            end = _find_statement_end(lines, index, index, measure_indent(line))
            next_hunk = bisect_right(line_ranges, index, key=attrgetter("stop"))
            if next_hunk == len(line_ranges) or line_ranges[next_hunk].start > end + 1:
                line, index = line.removesuffix(code) + "def f(): 0", end
        yield line


def _find_statement_start(lines: list[str], start: int, stop: int) -> tuple[int, int]:
    """Return the index and indent of the function or top-level statement that contains `lines[start:stop]`."""
    indent = min((measure_indent(line) for line in lines[start:stop] if line), default=0)
    for index in range(min(start, len(lines) - 1), 0, -1):
        if line := lines[index]:
            indent = min(indent, measure_indent(line))
            if _starts_statement(line, indent) and (not indent or line.lstrip().startswith(_FUNCTION_PREFIXES)):
                return index, indent
    return 0, 0


def _find_statement_end(lines: list[str], start: int, min_index: int, indent: int) -> int:
    """Return the index of the first statement at `indent`, from `min_index` on, that does not follow a decorator."""
    preceding_lines = (lines[index] for index in range(min(min_index, len(lines)) - 1, start - 1, -1))
    previous_statement = next((line for line in preceding_lines if _starts_statement(line, indent)), "")
    for index in range(min_index, len(lines)):
        if _starts_statement(lines[index], indent):
            if not previous_statement.lstrip().startswith("@"):
                return index
            previous_statement = lines[index]
    return len(lines)


def _starts_statement(line: str, max_indent: int) -> bool:
    return bool(line) and measure_indent(line) <= max_indent and not line.lstrip().startswith(_CONTINUATION_PREFIXES)


def _detect_unbalanced_end(source: StrippedSource) -> SyntaxErrorKind | None:
    """Compare the number of Ruby keywords that open a block with the number of `end` keywords."""
    open_count = 0
    for line in source.lines:
        if words := line.replace(";", " ").replace("end.", "end ").replace("end)", "end ").split():
            # Elsewhere in a line, `if` and `while` are modifiers and take no `end`.
            leading_words = [words[0], *[word for left, word in pairwise(words) if left.endswith("=") or word == "def"]]
            open_count += sum(word in _RUBY_BLOCK_KEYWORDS for word in leading_words)
            open_count += words.count("do") - words.count("end")
    if not open_count:
        return None
    return SyntaxErrorKind.MISSING_END if open_count > 0 else SyntaxErrorKind.UNMATCHED_END
