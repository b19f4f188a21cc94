"""Locates a setting in a policy file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.findings import Span

if TYPE_CHECKING:
    from gmlint.vcs.source import SourceFile


def find_line_span(source: SourceFile | None, path: str, word: str, after: str = "") -> Span:
    """Return the first line with `word` that follows `after`. Fall back to the line of `after`, then to line 1."""
    if source is None:
        return Span(path, 1, 1, 1, 1)
    start = max(0, source.text.find(after))
    return source.get_line_span(source.text.count("\n", 0, max(start, source.text.find(word, start))) + 1)
