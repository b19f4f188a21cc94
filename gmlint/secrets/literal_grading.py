"""Estimates whether a literal under a credential's name is a real credential."""

from __future__ import annotations

import re
from functools import lru_cache

from gmlint.findings import LOW, MEDIUM
from gmlint.secrets.names import CredentialKind
from gmlint.secrets.values import ALPHANUMERIC, MIN_RANDOMNESS, is_sample, load_word_set, score_randomness, split_name

# Publishable keys, paths and regular expressions.
_NON_SECRET_PREFIXES = ("pk_", "pk.", "phc_", "pub", "sb_publishable", "./", "../", "~/", "^")
_KEY_FILE_SUFFIX = r"\.(?:pem|key|json|txt|p12|jks|gpg|asc)$"
_IDENTIFIER = r"[A-Z_\d]+|[\w-]+(?:\.[\w-]+)+|[a-z\d]+(?:[-_][a-z]+\d?)+"


# Tests repeat their sample values, and both versions of a file are scanned.
@lru_cache(maxsize=256)
def is_generated_value(value: str, kind: CredentialKind) -> bool:
    """Return whether `value` looks like the output of a key or password generator."""
    if len(value) < (10 if kind is CredentialKind.PASSWORD else 16) or " " in value or is_sample(value):
        return False
    is_contract_address = value.startswith("0x") and len(value) == 42
    if is_contract_address or value.startswith(_NON_SECRET_PREFIXES) or "]{" in value:
        return False
    if value.count("%") > 2 or re.search(_KEY_FILE_SUFFIX, value):
        return False
    # Short parts between separators form a name such as `k8s-db-v2`.
    parts = re.split("[-_./:]", value)
    longest_part = max(parts, key=len)
    has_word = any(len(part) > 4 and part.isalpha() and not score_randomness(part) for part in parts)
    if (has_word and len(longest_part) < 16) or (len(longest_part) < 9 and len(value) < 32):
        return False
    return max(score_randomness(value), score_randomness(longest_part) * (len(longest_part) >= 20)) >= MIN_RANDOMNESS


def is_conclusive(value: str, kind: CredentialKind) -> bool:
    """Return whether a random `value` under a name of this `kind` is certain to be a credential."""
    min_length = 12 if kind is CredentialKind.PASSWORD else 20
    return kind is not CredentialKind.AMBIGUOUS and len(value) >= min_length and "insecure" not in value


def grade_weak_password(name: str, value: str, is_fallback: bool) -> str:
    """Return the severity of a `value` that is not random, or "". Most are labels, validation rules or other names."""
    words = set(split_name(value))
    if not value.isascii() or any(character in value for character in "/\\|<>{}[]():,=") or not words:
        return ""
    if len(value) < 6 or " " in value:
        is_phrase = "secret" in name.lower() and value.islower() and 0 < value.count(" ") < 4
        return LOW if is_phrase or (is_fallback and " " not in value) else ""
    is_default = value.isalpha() and words <= load_word_set("values", "defaults")
    if is_default or is_sample(value) or words & {"test", "testing"}:
        return LOW if is_fallback else ""
    return _grade_single_word(name, value, words, is_fallback)


def _grade_single_word(name: str, value: str, words: set[str], is_fallback: bool) -> str:
    repeats_name = words <= set(split_name(name))
    if value.strip(ALPHANUMERIC + "_-.") or any(map(str.isdigit, value)):
        return "" if (repeats_name and len(words) > 1) or re.fullmatch(_IDENTIFIER, value) else MEDIUM
    if is_fallback:
        return MEDIUM
    is_label = not value.islower() or "." in value or "password" in words or repeats_name
    return "" if is_label or not (name.isupper() or "key" in name.lower()) else LOW
