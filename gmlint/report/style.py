"""Colour and line length on a terminal."""

from __future__ import annotations

from gmlint.report.escaping import escape_unprintable

BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN = "1", "2", "31", "32", "33", "94", "36"

_MIN_WIDTH, _MAX_WIDTH = 60, 120


class Style:
    """Applies ANSI colours if `color` is set, and wraps text at `width` columns. A `width` of 0 disables wrapping."""

    def __init__(self, color: bool, width: int) -> None:
        self.color = color
        self.width = width and max(_MIN_WIDTH, min(width, _MAX_WIDTH))

    def apply_color(self, text: str, *codes: str) -> str:
        return f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if self.color and text else text

    def wrap_text(self, text: str, indent: int = 0) -> list[str]:
        """Escape and wrap `text`, indenting each line after the first by `indent` spaces."""
        text = escape_unprintable(text)
        if not self.width or len(text) <= self.width:
            return [text]
        from textwrap import wrap

        lines = wrap(text, self.width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)
        # Wrapping can bring a CI command to the start of a line.
        return [escape_unprintable(line) for line in lines]


PLAIN = Style(False, 0)
