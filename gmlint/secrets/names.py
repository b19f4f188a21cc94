"""Classifies identifiers by the kind of credential that they name."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache

from gmlint.secrets.values import load_word_set, split_name


class CredentialKind(Enum):
    #: Any literal value is a credential.
    PASSWORD = auto()
    #: A random value is a credential.
    TOKEN = auto()
    #: A random value may be a credential.
    AMBIGUOUS = auto()


@lru_cache(maxsize=4096)
def classify_name(name: str) -> CredentialKind | None:
    if name in ("auth", "_auth"):
        return CredentialKind.TOKEN
    attribute_words = split_name(name.rpartition(".")[2])
    if name in ("pass", "PASS", "PWD") or not load_word_set("names", "non-secret-words").isdisjoint(attribute_words):
        return None
    words = split_name(name)
    while len(words) > 1 and words[-1] in load_word_set("names", "ignored-suffixes"):
        words.pop()
    last = words[-1] if words else ""
    if last in load_word_set("names", "passwords") or last.endswith("password") or words[-2:] == ["secret", "key"]:
        return CredentialKind.PASSWORD
    if last == "key" and len(words) > 1:
        is_qualified = words[-2] in load_word_set("names", "key-qualifiers")
        return CredentialKind.TOKEN if is_qualified else CredentialKind.AMBIGUOUS
    return CredentialKind.TOKEN if last in load_word_set("names", "tokens") else None
