"""Loads the word lists of the rules that read production code."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gmlint.data import load_table

if TYPE_CHECKING:
    from collections.abc import Iterable


@cache
def load_word_lists(topic: str, dialect: str) -> dict[str, frozenset[str]]:
    """Return each list under `[all]` in `rules/TOPIC.toml`, extended by the list of the same name for `dialect`.

    A list is written as one string of space-separated words.
    """
    tables = load_table(topic)
    dialect_lists = tables.get(dialect, {})
    return {name: frozenset(f"{words} {dialect_lists.get(name, '')}".split()) for name, words in tables["all"].items()}


def contains_any(text: str, literals: Iterable[str]) -> bool:
    return any(map(text.__contains__, literals))
