"""Finds which of hundreds of literals a text contains, without scanning the text once for each."""

from __future__ import annotations

import sys
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

# The size of an integer key. Keys are read at even offsets, so only a longer literal is certain to contain one.
_KEY_BYTES = 4
# Searching this many characters literal by literal costs about as much as building the index.
_MIN_CHARACTERS_FOR_INDEX = 4000


class LiteralIndex:
    """A set of `literals`, indexed once enough text has been searched to repay the cost."""

    def __init__(self, literals: Iterable[str]) -> None:
        self._literals = set(literals)
        self._searched_length = 0

    def find_in(self, text: str) -> set[str]:
        self._searched_length += len(text)
        candidates = (
            self._find_candidates(text) if self._searched_length > _MIN_CHARACTERS_FOR_INDEX else self._literals
        )
        return {*filter(text.__contains__, candidates)}

    def _find_candidates(self, text: str) -> set[str]:
        data, candidates = memoryview(text.encode()), set(self._short_literals)
        for start in (0, 2):
            shifted = data[start:]
            for key in (
                self._literals_by_key.keys() & shifted[: len(shifted) - len(shifted) % _KEY_BYTES].cast("I").tolist()
            ):
                candidates.update(self._literals_by_key[key])
        return candidates

    @cached_property
    def _short_literals(self) -> set[str]:
        return {literal for literal in self._literals if len(literal) <= _KEY_BYTES}

    @cached_property
    def _literals_by_key(self) -> dict[int, list[str]]:
        """Each literal under its last bytes and under those one byte earlier, one of which starts at an even offset."""
        index: dict[int, list[str]] = {}
        for literal in self._literals - self._short_literals:
            data = literal.encode()
            for key in (data[-_KEY_BYTES:], data[-_KEY_BYTES - 1 : -1]):
                index.setdefault(int.from_bytes(key, sys.byteorder), []).append(literal)
        return index
