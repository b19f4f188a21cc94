"""Parses files in a background thread. tree-sitter releases the GIL, so the main thread runs meanwhile."""

from __future__ import annotations

from threading import Thread
from typing import TYPE_CHECKING

from gmlint.parallel import count_cpus

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.parsing.module import ParsedModule

# Parsing fewer bytes is faster than starting a thread.
_MIN_BYTES_FOR_THREAD = 8_000


class BackgroundParser:
    """A context manager that returns `modules`. On exit all are parsed and the thread is joined, so a fork is safe."""

    def __init__(self, modules: Iterable[ParsedModule | None]) -> None:
        self._modules = [*filter(None, modules)]
        self._unparsed_modules = [module for module in self._modules if not module.is_parsed]
        self._thread: Thread | None = None
        self._is_stopped = False

    def __enter__(self) -> list[ParsedModule]:
        byte_count = sum(len(module.source.data) for module in self._unparsed_modules)
        if byte_count >= _MIN_BYTES_FOR_THREAD and count_cpus() > 1:
            # The caller starts at the first module, so in reverse order it seldom has to wait for one.
            self._thread = Thread(target=self._parse_modules, args=[reversed(self._unparsed_modules)], daemon=True)
            try:
                self._thread.start()
            except RuntimeError:
                # The system is out of threads, so the main thread parses everything.
                self._thread = None
        return self._modules

    def __exit__(self, exception_type: object, *_: object) -> None:
        try:
            if exception_type is None:
                self._parse_modules(self._unparsed_modules)
        finally:
            self._is_stopped = True
            if self._thread:
                self._thread.join()

    def _parse_modules(self, modules: Iterable[ParsedModule]) -> None:
        for module in modules:
            if not self._is_stopped:
                module.parse()
