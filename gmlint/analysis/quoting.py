"""Locates and quotes source text for messages."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.findings import Span

_MAX_QUOTE_LENGTH = 60


def get_first_line_span(version: FileVersion, start: int) -> Span:
    """Return the span from the offset `start` to the end of its line."""
    end = version.source.data.find(b"\n", start)
    return version.source.get_span(start, end if end >= 0 else len(version.source.data))


def quote_source(version: FileVersion, start: int, end: int) -> str:
    return quote_truncated(version.source.slice(start, min(end, start + 80 * _MAX_QUOTE_LENGTH)).rstrip(";"))


def quote_truncated(text: str) -> str:
    """Return the start of `text` as a code span."""
    text = _join_lines(text)
    if len(text) > _MAX_QUOTE_LENGTH:
        # Truncate between words, since a partial secret would not be recognised and redacted.
        text = text[:_MAX_QUOTE_LENGTH].rpartition(" ")[0] + " ..."
    return _format_code_span(text)


def quote_code(text: str, max_length: int = _MAX_QUOTE_LENGTH) -> str:
    """Like `quote_truncated`, but split a word if needed: a test name or a literal is often one long word."""
    text = _join_lines(text)
    return _format_code_span(text if len(text) <= max_length else text[: max_length - 3] + "...")


def _join_lines(text: str) -> str:
    """Collapse whitespace, and remove a line break in a method chain or just inside parentheses."""
    text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
    return " ".join(re.sub(r"(?<=\()\n|\n(?=\)|(?:\.|->)\w)", "", text).split())


def _format_code_span(text: str) -> str:
    """Delimit `text` as Markdown does, with more backticks than any run of them inside it."""
    if "`" not in text:
        return f"`{text}`"
    delimiter = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{delimiter} {text} {delimiter}"
