"""Splits source text into identifiers, and identifiers into words."""

from __future__ import annotations

import re
from functools import lru_cache

_SEPARATORS_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$" else 32 for byte in range(256))
_PUNCTUATION_TO_SPACE = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))


@lru_cache(maxsize=16384)
def split_identifier(identifier: str) -> tuple[str, ...]:
    """Split at case changes, digits and punctuation, keeping the case: `parseURL_2` gives `parse`, `URL` and `2`."""
    return tuple(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\x00-\x7f]+", identifier))


def split_words(identifier: str) -> list[str]:
    """Return `split_identifier` in lower case, so that `parseURL` and `parse_url` give the same words."""
    return [word.lower() for word in split_identifier(identifier)]


def find_identifiers(text: str) -> list[str]:
    """Return the whole identifiers, keywords and numbers of `text`, in order."""
    return re.findall(r"\w+", text)


def split_alphanumeric_words(text: str) -> list[str]:
    """Split at punctuation only, in lower case. `split_words` would also split names such as `e2e` and `GitHub`."""
    return "".join(character if character.isalnum() else " " for character in text.lower()).split()


def split_code_words(code: bytes) -> set[str]:
    """Return the words of all identifiers in `code`, keeping their case."""
    tokens = set(code.translate(_PUNCTUATION_TO_SPACE).split())
    return {word for token in tokens for word in split_identifier(token.decode(errors="replace"))}


@lru_cache(maxsize=64)
def extract_identifiers(text: str) -> frozenset[str]:
    """Return the identifiers of a whole file. Unlike in `find_identifiers`, `$` is part of an identifier."""
    # `translate` is many times faster than a regex, which therefore sees each distinct token only once.
    tokens = text.encode(errors="replace").translate(_SEPARATORS_TO_SPACES).decode().split()
    return frozenset(tokens if text.isascii() else re.findall(r"[\w$]+", " ".join(set(tokens))))
