"""Looks up the names of jobs, tasks and paths in `rules/harness/word_lists.toml`."""

from __future__ import annotations

from typing import Any

from gmlint.data import load_table
from gmlint.words import split_alphanumeric_words


def load_word_list(list_name: str) -> Any:
    return load_table("harness/word_lists")[list_name]


def contains_listed_word(text: str, list_name: str) -> bool:
    return not set(split_alphanumeric_words(text)).isdisjoint(load_word_list(list_name))
