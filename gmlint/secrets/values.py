"""The `Secret` type, and the heuristics that distinguish a credential from a word, a sample or a reference."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise

from gmlint.data import load_table
from gmlint.words import split_identifier

#: The lowest `score_randomness` that counts as random. Identifiers score below 0.25, and random text about 0.65.
MIN_RANDOMNESS = 0.36
ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#: Programs that take a password as an argument.
PASSWORD_COMMANDS = ("curl ", "mysql ", "mysqldump ", "mariadb ", "sshpass", "docker login", "redis-cli")
_MAX_SCORED_LENGTH = 120
_INTERPOLATION = r"[$#]\{[\w{]|\{\{|<%[= ]|[$%]\((?:[\w./-]{2,60}(?:[ )]|$))|://|\.\.\."


class Secret:
    """A credential in a text. `text[start:end]` must never be shown; a finding's span begins at `report_start`."""

    __slots__ = ("end", "fingerprint_value", "label", "report_start", "rule", "severity", "start", "value")

    def __init__(
        self, rule: str, severity: str, label: str, text: str, start: int, end: int, report_start: int
    ) -> None:
        #: The name of the `secret` rule that reports it.
        self.rule = rule
        #: The severity in production code.
        self.severity = severity
        #: The type of credential, such as "a private key". It enters the fingerprint, so it is a stored format.
        self.label = label
        self.value = text[start:end]
        self.start = start
        self.end = end
        self.report_start = report_start
        #: The part of `value` that enters the fingerprint. Stored waivers depend on where it ends.
        self.fingerprint_value = self.value


def split_name(name: str) -> list[str]:
    """Return the words of `name` that consist of ASCII letters, in lower case."""
    return [word.lower() for word in split_identifier(name) if word.isascii() and word.isalpha()]


def split_alphanumeric_parts(text: str) -> list[str]:
    """Return the substrings of `text` that a credential keeps however it is quoted, escaped or wrapped."""
    return re.findall("[A-Za-z0-9]{4,}", text.replace("\\n", " "))


def to_lowercase_ascii(text: str) -> str:
    """Return `text` in lower case with the same indexes. `str.lower` changes the length of some other letters."""
    return text.encode("ascii", "replace").lower().decode()


@cache
def load_word_set(table: str, key: str) -> frozenset[str]:
    return frozenset(load_table(f"secret/{table}")[key].split())


def score_randomness(text: str) -> float:
    """Return the fraction of adjacent character pairs in `text` that are unusual in words and identifiers."""
    text = text[:_MAX_SCORED_LENGTH]
    if len(text) >= 16 and not text.strip("0123456789abcdefABCDEF-") and not text.replace("-", "").isdigit():
        return 1.0 if len(set(text)) > 6 else 0.0
    if not text.isascii():
        return 0.0
    common_bigrams, is_mixed_case = load_word_set("values", "bigrams"), not (text.isupper() or text.islower())
    score, pair_count = 0.0, 0
    for index, (left, right) in enumerate(pairwise(text)):
        if not (left.isalnum() and right.isalnum()) or (left.isdigit() and right.isdigit()):
            continue
        pair_count += 1
        if left.islower() and right.isupper():
            following = text[index + 2 : index + 4]
            score += 0.4 if following.isalpha() and following.islower() else 1
        elif (left + right).lower() not in common_bigrams:
            score += 1
        elif is_mixed_case and left.isupper() and right.isupper():
            score += 0.4
    return score / max(pair_count, 8)


def is_sample(value: str) -> bool:
    """Return whether `value` has a placeholder, a published sample, or mostly repeated or sequential characters."""
    for marker in _load_sample_markers():
        index = value.find(marker)
        # Long random text can contain a short word by chance, so such a word must start at a boundary.
        if index >= 0 and (
            len(marker) > 5 or not marker.isalpha() or not value[index - 1 : index].isalnum() or len(value) < 24
        ):
            return True
    # Real keys can contain a few repeats, so they must be a large fraction of the value.
    value = value[:_MAX_SCORED_LENGTH]
    repeated_count = sum(len(match[0]) for match in re.finditer(r"(.)\1{4,}", value))
    sequential_count = sum(ord(right) - ord(left) == 1 for left, right in pairwise(value))
    return repeated_count * 4 > len(value) or sequential_count * 2 > len(value)


@cache
def _load_sample_markers() -> frozenset[str]:
    placeholders = load_word_set("values", "placeholders")
    return load_word_set("values", "published-samples").union(
        placeholders, map(str.upper, placeholders), map(str.title, placeholders)
    )


def is_reference(value: str) -> bool:
    """Return whether `value` is the name, hash or ciphertext of a credential, and not the credential itself."""
    if value.lower().startswith(tuple(load_word_set("values", "reference-prefixes"))) and not _has_random_sigil(value):
        return True
    is_ciphertext = len(value) > 150 and value.startswith(("Ag", "AQIC", "CiQA"))
    is_delimited = value[0] + value[-1] in ("<>", "[]", "%%", "@@", "__", "()")
    return is_ciphertext or is_delimited or bool(re.search(_INTERPOLATION, value))


def _has_random_sigil(value: str) -> bool:
    """Return whether `value` is a generated password that starts with a sigil by chance."""
    return value[0] in "$!" and value.count("$") < 2 and score_randomness(value) > 0.5 and not value.isupper()


def find_word_start(text: str, index: int, extra_characters: str = "") -> int:
    """Return the start of the letters, digits and `extra_characters` that end at `index`, within 80 characters."""
    prefix = text[max(0, index - 80) : index]
    return index - len(prefix) + len(prefix.rstrip(ALPHANUMERIC + extra_characters))


def get_line_prefix(text: str, index: int) -> str:
    """Return up to 200 characters that precede `index` on its line."""
    return text[max(0, index - 200) : index].rpartition("\n")[2]
