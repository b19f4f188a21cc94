"""Makes the ASCII text of a file with NUL bytes searchable, whatever its encoding."""

from __future__ import annotations

from gmlint.vcs.source import SourceFile

_PRINTABLE = bytes(byte if 32 <= byte < 127 or byte in b"\r\n" else 32 for byte in range(256))


def extract_ascii_views(source: SourceFile) -> list[SourceFile]:
    """Return `source` with NULs as separators (C strings) and with NULs dropped (UTF-16), or nothing without NULs."""
    if b"\0" not in source.raw:
        return []
    return [SourceFile(source.path, source.raw.translate(_PRINTABLE, dropped)) for dropped in (b"", b"\0")]
