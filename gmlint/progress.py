"""A progress bar on standard error, which is drawn only on a terminal."""

from __future__ import annotations

import sys
import time

_BAR_WIDTH = 20
_REDRAW_SECONDS = 0.1


class ProgressBar:
    """A context manager that erases its line on exit. A label is not escaped, so it must not hold repository text."""

    def __init__(self) -> None:
        self._is_visible = sys.stderr.isatty()
        self._line = self._label = ""
        self._next_draw_time = 0.0

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._draw_line("")

    def show(self, done: int, total: int, label: str) -> None:
        if self._is_visible and (label != self._label or time.monotonic() >= self._next_draw_time):
            self._label, self._next_draw_time = label, time.monotonic() + _REDRAW_SECONDS
            self._draw_line(f"[{'#' * (_BAR_WIDTH * done // max(total, 1)):-<{_BAR_WIDTH}}] {done}/{total} {label}")

    def _draw_line(self, line: str) -> None:
        # Spaces erase on every console, which escape codes do not.
        sys.stderr.write(f"\r{line.ljust(len(self._line))}\r")
        sys.stderr.flush()
        self._line = line
