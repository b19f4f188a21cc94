"""Decodes one version of a file, and converts between byte offsets and lines."""

from __future__ import annotations

from bisect import bisect_right
from contextvars import ContextVar
from functools import cached_property
from itertools import accumulate

from gmlint.findings import Span

_SAMPLE_LENGTH = 8000

#: While it is set, each new `SourceFile` is appended to it, so that redaction covers every file that a rule has read.
READ_SOURCES: ContextVar[list[SourceFile] | None] = ContextVar("READ_SOURCES", default=None)


def detect_bom_encoding(raw: bytes) -> str:
    """Return the encoding that the BOM of `raw` declares, else UTF-8. Without a BOM, a NUL does not imply UTF-16."""
    if not raw.startswith((b"\xef\xbb\xbf", b"\xfe\xff", b"\xff\xfe")):
        return "utf-8"
    from json import detect_encoding

    return detect_encoding(raw)


class SourceFile:
    """A file decoded by its BOM and normalized to LF, so that no later stage depends on how it was saved."""

    def __init__(self, path: str, raw: bytes) -> None:
        self.path = path
        self.raw = raw
        if (read_sources := READ_SOURCES.get()) is not None:
            read_sources.append(self)

    @cached_property
    def _decoded(self) -> str:
        return self.raw.decode(detect_bom_encoding(self.raw), "replace")

    @cached_property
    def text(self) -> str:
        text = self._decoded
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        # The parsers stop at a NUL.
        return text.replace("\0", " ")

    @cached_property
    def is_binary(self) -> bool:
        """Whether the content is not text. A few stray NULs do not make it binary."""
        sample = self._decoded[:_SAMPLE_LENGTH] if self.raw[:2] in (b"\xff\xfe", b"\xfe\xff") else None
        sample = sample or self.raw[:_SAMPLE_LENGTH].decode("utf-8", "replace")
        nul_count = sample.count("\0")
        return nul_count > 0 and nul_count + sample.count("\ufffd") > max(2, len(sample) // 20)

    @cached_property
    def lines(self) -> list[str]:
        """The lines without line endings. Line N is `lines[N - 1]`."""
        lines = self.text.split("\n")
        return lines if lines[-1] else lines[:-1]

    @cached_property
    def data(self) -> bytes:
        """The text as UTF-8. Every offset in a parse tree or the IR counts these bytes."""
        return self.text.encode()

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *accumulate(map(len, self.data.splitlines(True)))]

    def get_line_offset(self, line: int) -> int:
        """Return the offset in `data` at which `line` starts, or the length of `data` if it is past the end."""
        return self._line_offsets[min(line, len(self._line_offsets)) - 1]

    def get_line_number(self, offset: int) -> int:
        return max(1, min(bisect_right(self._line_offsets, offset), len(self.lines)))

    def slice(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def get_span(self, start: int, end: int) -> Span:
        """Return the span of `data[start:end]`."""
        line, end_line = self.get_line_number(start), self.get_line_number(max(start, end - 1))
        column = len(self.slice(self.get_line_offset(line), start)) + 1
        end_column = len(self.slice(self.get_line_offset(end_line), end).rstrip("\n")) + 1
        return Span(self.path, line, column, end_line, end_column)

    def get_line_span(self, line: int, end_line: int = 0) -> Span:
        """Return the span from `line` to `end_line` without the indentation. Both are clamped to the file."""
        lines = self.lines or [""]
        line = max(1, min(line, len(lines)))
        end_line = max(line, min(end_line, len(lines)))
        indent_width = len(lines[line - 1]) - len(lines[line - 1].lstrip())
        return Span(self.path, line, indent_width + 1, end_line, len(lines[end_line - 1]) + 1)
