"""Literals that an assertion compares with a credential. They are redacted but never reported."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.secrets.names import CredentialKind, classify_name
from gmlint.secrets.values import (
    ALPHANUMERIC,
    MIN_RANDOMNESS,
    find_word_start,
    is_sample,
    load_word_set,
    score_randomness,
    to_lowercase_ascii,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

_NAME_STEMS = ("secret", "pass", "pwd", "token", "key", "credential", "authorization")
_ASSERTION = r"(?i)assert|expect|should|equal|[=!]="
_LITERAL = r"""(["'`])(?:(?:Bearer|Basic|[Tt]oken) )?((?:(?!\1)\S){4,})\1"""
_OPERATOR = r"(?:[=!]==?|,|(?:\s*+\.?(?i:to|is|should|must|be|eq|not|deep)\w*+(?:\(\))?)++\s*\(?)"
# The text between the name and the literal when they are the two operands of one comparison, in either order.
_NAME_THEN_LITERAL = rf"""["'\]()]*\s*{_OPERATOR}\s*[bru]?"""
_LITERAL_THEN_NAME = r"""\)?\s*(?:[=!]==?|,)\s*[\w$.>\[("'-]*"""
# A line break ends a statement unless an operator or a bracket continues it.
_STATEMENT_END = r"(?<![(,=\\])\n(?!\s*[.=!])"
_LOOKUP_KEY = r"""(?i)(?:(?<=[\w)\]])\[|(?:get|env|fetch|property|header)\()["'][\w.]*$"""
_CONTEXT_LENGTH = 300


def find_asserted_literals(text: str) -> Iterator[str]:
    """Yield each random literal in an assertion that names a credential, and any literal compared with a password."""
    lowercase_text = to_lowercase_ascii(text)
    for stem in _NAME_STEMS:
        index = lowercase_text.find(stem)
        while index >= 0:
            tail = text[index : index + 60]
            start, end = find_word_start(text, index, "_-"), index + len(tail) - len(tail.lstrip(ALPHANUMERIC + "_-"))
            if kind := classify_name(text[start:end]):
                yield from _find_operands(text, start, end, kind)
            index = lowercase_text.find(stem, end)


def _find_operands(text: str, name_start: int, name_end: int, kind: CredentialKind) -> Iterator[str]:
    prefix = re.split(_STATEMENT_END, text[max(0, name_start - _CONTEXT_LENGTH) : name_start])[-1]
    suffix = re.split(_STATEMENT_END, text[name_end : name_end + _CONTEXT_LENGTH])[0]
    if not re.search(_ASSERTION, prefix + suffix):
        return
    # A name that ends a string other than a lookup key, or that is called with arguments, is not the credential.
    is_operand = not re.match(r"""["']|\([^)]""", suffix) or bool(re.search(_LOOKUP_KEY, prefix))
    # The quotes around a name, as in `config["password"]`, delimit no operand.
    prefix, suffix = prefix.rstrip("\"'"), suffix.lstrip("\"'")
    operands = [(match[2], _LITERAL_THEN_NAME, prefix[match.end() :]) for match in re.finditer(_LITERAL, prefix)]
    operands += [(match[2], _NAME_THEN_LITERAL, suffix[: match.start()]) for match in re.finditer(_LITERAL, suffix)]
    for value, pattern, separator in operands:
        if is_sample(value) or value.lower() in load_word_set("values", "defaults"):
            continue
        is_random = len(value) >= 16 and score_randomness(value) >= MIN_RANDOMNESS and ":" not in value
        is_compared = is_operand and re.fullmatch(pattern, separator) is not None
        is_name = (
            re.fullmatch(r"[A-Za-z][\w-]*", value, re.ASCII) and not re.search(r"\d", value) and classify_name(value)
        )
        is_password = kind is CredentialKind.PASSWORD and not is_name and "error" not in prefix.lower()
        if (is_random and (is_compared or kind is not CredentialKind.AMBIGUOUS)) or (is_compared and is_password):
            yield value
