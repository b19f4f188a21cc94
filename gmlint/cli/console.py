"""Writes to standard output and standard error, which may be a terminal, a pipe, a file or closed."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from gmlint.errors import GmlintError
from gmlint.report.escaping import escape_unprintable

if TYPE_CHECKING:
    from gmlint.report.style import Style


def configure_streams() -> None:
    """Make the streams escape unencodable characters, and use LF line endings on every platform."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", newline="\n")


def write_stdout(text: str, *, utf8: bool = False) -> None:
    """Write `text`, in the console's encoding unless `utf8` is set, as it is for machine-readable output."""
    if utf8 and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    _write_and_flush(sys.stdout, text)


def write_lines(lines: Iterable[str]) -> None:
    """Write each of `lines` to standard output, escaped."""
    write_stdout("".join(escape_unprintable(line) + "\n" for line in lines))


def print_warning(line: str) -> None:
    """Write `line` to standard error, escaped."""
    try:
        _write_and_flush(sys.stderr, escape_unprintable(line) + "\n")
    except OSError:
        # No stream is left to report this on, and the exit status must still be correct.
        _redirect_to_devnull(sys.stderr)


def print_error(error: GmlintError) -> None:
    try:
        write_stdout("")
    except OSError:
        # `error` may be this same write failure, such as a full disk.
        _redirect_to_devnull(sys.stdout)
    from gmlint.secrets.masking import mask

    for label, text in (("gmlint: error: ", error.cause), ("  help: ", error.remedy)):
        first, *rest = mask(text).strip().split("\n")
        print_warning(label + first)
        for line in rest:
            print_warning("      | " + line)


def detect_style() -> Style:
    """Return the style for standard output. Only a terminal gets colour and wrapping by default."""
    from gmlint.report.style import Style

    return Style(should_use_color(), _get_terminal_width())


def should_use_color() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    # The legacy Windows console prints ANSI escapes as text. Terminals that support them set one of these.
    supports_ansi = os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM"))
    return supports_ansi and os.environ.get("TERM") != "dumb" and sys.stdout.isatty()


def _get_terminal_width() -> int:
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except OSError:
        return 0


def _write_and_flush(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # A closed pipe, as with `head`, does not change the exit status. Windows reports it as EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        _redirect_to_devnull(stream)


def _redirect_to_devnull(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
