"""The old and new lines that a finding quotes, truncated and aligned for display."""

from __future__ import annotations

from gmlint.findings import Finding, Span
from gmlint.report.escaping import escape_unprintable

_MAX_LINE_LENGTH = 160
_LEADING_CONTEXT_LENGTH = 40


class SnippetLine:
    """One quoted line. `sign` is "-" for the old version, "+" for an added line, and " " for an unchanged one."""

    def __init__(self, sign: str, number: int, text: str, carets: str) -> None:
        self.sign = sign
        self.number = number
        self.text = text
        self.carets = carets


def build_snippet(finding: Finding) -> list[SnippetLine]:
    old_lines = _build_lines(finding.before, finding.old_lines, "-") if finding.before else []
    new_lines = _build_lines(finding, finding.new_lines, " ")
    if "removal" in finding.tags and old_lines:
        # The new location of a removal is only the nearest remaining line.
        return old_lines
    for line in new_lines:
        line.sign = "+" if line.number in finding.added_line_numbers else " "
    return new_lines if finding.old_lines == finding.new_lines else old_lines + new_lines


def _build_lines(span: Span, lines: list[str], sign: str) -> list[SnippetLine]:
    snippet_lines = []
    for number, line in enumerate(lines, span.line):
        start = span.column - 1 if number == span.line else 0
        end = span.end_column - 1 if number == span.end_line else len(line)
        left = max(0, start - _LEADING_CONTEXT_LENGTH) if len(line) > _MAX_LINE_LENGTH else 0
        right = left + _MAX_LINE_LENGTH
        prefix, suffix = "..." * (left > 0), "..." * (right < len(line))
        carets = ""
        if sign != "-" and span.line == span.end_line and line.strip():
            start_width, end_width = (
                _get_display_width(_escape_code(prefix + line[left : min(stop, right)])) for stop in (start, end)
            )
            carets = " " * start_width + "^" * max(1, end_width - start_width)
        snippet_lines.append(SnippetLine(sign, number, _escape_code(prefix + line[left:right]) + suffix, carets))
    return snippet_lines


def _escape_code(code: str) -> str:
    # The gutter always comes first, so code that starts with "::" needs no escape.
    return escape_unprintable("|" + code.replace("\t", "    "))[1:]


def _get_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    return sum(
        0 if category(character) in ("Mn", "Me", "Cf") else 2 if east_asian_width(character) in "WF" else 1
        for character in text
    )
