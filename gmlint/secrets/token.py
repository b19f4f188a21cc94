"""Detects tokens by the vendor formats in `rules/secret/tokens.toml`."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from gmlint.data import load_table
from gmlint.findings import HIGH, LOW
from gmlint.secrets.values import ALPHANUMERIC, Secret, find_word_start, is_sample, score_randomness

if TYPE_CHECKING:
    from collections.abc import Iterator

#: An entry of `tokens.toml`.
TokenFormat: TypeAlias = dict[str, Any]

# Only the first prefix in a sequence of token characters is matched further than this, which keeps the search linear.
_WINDOW_LENGTH = 2048
_WORD_CHARACTERS = ALPHANUMERIC + "_-"
_MAX_FINGERPRINT_VALUE_LENGTH = 4096
_MIN_BODY_LENGTH = 16
_SEPARATORS = bytes(range(33)) + b"!\"#'()*,;<>?@[\\]^`{|}"
_WORD_MASK_TABLE = b"".join([b" " if byte in _SEPARATORS else b"x" for byte in range(256)])
_LONG_WORD_MASK = b"x" * (_MIN_BODY_LENGTH + 1)
# The prefix is evidence in itself, so the body needs less randomness than a bare value.
_MIN_BODY_RANDOMNESS = 0.25


def find_secrets(text: str) -> Iterator[Secret]:
    # Long words are a small part of most text, and only they can be tokens.
    words = _find_long_words(text)
    # A prefix that starts a token is followed by a whole body.
    whole_words, word_heads = " ".join(words), " ".join({word[:-_MIN_BODY_LENGTH] for word in words})
    for prefix, token_format in _load_formats() if words else ():
        index = text.find(prefix) if prefix in (whole_words if "infix" in token_format else word_heads) else -1
        sequence_end = 0
        while index >= 0:
            next_index = index + len(prefix)
            if _may_start_token(text, index, prefix, token_format):
                match_limit = next_index + _WINDOW_LENGTH
                if index >= sequence_end:
                    sequence_end = _find_match_end(text, index, r"[\w+/=.%$~-]*")
                    match_limit = max(match_limit, sequence_end + 1)
                secrets = list(_parse_token(text, index, prefix, token_format, match_limit))
                yield from secrets
                next_index = secrets[0].end if secrets else _find_word_end(text, next_index)
            index = text.find(prefix, next_index)


def _find_long_words(text: str) -> set[str]:
    word_mask, words = text.encode("ascii", "replace").translate(_WORD_MASK_TABLE) + b" ", set()
    start = word_mask.find(_LONG_WORD_MASK)
    while start >= 0:
        end = word_mask.find(b" ", start)
        words.add(text[start:end])
        start = word_mask.find(_LONG_WORD_MASK, end)
    return words


@cache
def _load_formats() -> list[tuple[str, TokenFormat]]:
    """Return each prefix with its format."""
    formats = load_table("secret/tokens")["tokens"]
    return [(prefix, token_format) for token_format in formats for prefix in token_format["prefixes"].split()]


def _find_word_end(text: str, start: int) -> int:
    return _find_match_end(text, start, r"[\w-]*")


def _find_match_end(text: str, start: int, pattern: str) -> int:
    match = re.compile(pattern, re.ASCII).match(text, start)
    return match.end() if match else start


def _find_infix_token_start(text: str, index: int, infix: str) -> int:
    return find_word_start(text, index, "_~.-" if infix == "Q~" else "")


def _may_start_token(text: str, index: int, prefix: str, token_format: TokenFormat) -> bool:
    if "infix" in token_format:
        return index - _find_infix_token_start(text, index, prefix) >= 4
    # A token can follow an escaped line break or a percent escape.
    continues_word = prefix[0].isalnum() and text[index - 1 : index].isalnum()
    if continues_word and text[index - 2 : index - 1] != "\\" and text[index - 3 : index - 2] != "%":
        return False
    body = text[index + len(prefix) : index + len(prefix) + _MIN_BODY_LENGTH]
    is_complete = len(body) == _MIN_BODY_LENGTH and not body.strip(_WORD_CHARACTERS + "+/=.%$")
    return is_complete and not _is_in_encoded_data(text, index, prefix)


def _is_in_encoded_data(text: str, index: int, prefix: str) -> bool:
    start = find_word_start(text, index, "+/")
    return prefix.isalnum() and index - start >= 40 and score_randomness(text[start:index]) > _MIN_BODY_RANDOMNESS


def _parse_token(text: str, index: int, prefix: str, token_format: TokenFormat, match_limit: int) -> Iterator[Secret]:
    """Yield the token whose `prefix` is at `index`, then the other halves of its credential."""
    start = index + len(prefix)
    if "infix" in token_format:
        index = start = _find_infix_token_start(text, index, prefix)
    if "plugin" in token_format:
        window = text[start : start + 200]
        if not _is_random(window.removesuffix(window.lstrip(_WORD_CHARACTERS + "+/=."))):
            return
        patterns = _load_plugin_patterns(token_format["plugin"])
        match = next(filter(None, [pattern.match(text, index, match_limit) for pattern in patterns]), None)
    else:
        match = re.compile(token_format["pattern"], re.ASCII).match(text, start, match_limit)
    if not match:
        return
    # Some patterns stop before the token does.
    end = _find_word_end(text, match.end())
    if not _is_random(body := text[start:end]):
        return
    is_public = "public-markers" in token_format and _has_word_nearby(text, index, token_format["public-markers"])
    severity = LOW if is_public else token_format.get("severity", HIGH)
    suffix_end = _find_match_end(text, end, token_format.get("suffix", ""))
    secret = Secret("token", severity, token_format["name"], text, start, suffix_end, index)
    secret.fingerprint_value = body[:_MAX_FINGERPRINT_VALUE_LENGTH]
    yield secret
    if "paired-pattern" in token_format:
        for paired in re.compile(token_format["paired-pattern"]).finditer(text, max(0, index - 200), end + 240):
            if _is_random(paired[0]) and paired[0].islower() == body.islower():
                yield Secret("token", HIGH, token_format["paired-name"], text, *paired.span(), paired.start())


def _is_random(body: str) -> bool:
    return score_randomness(body) >= _MIN_BODY_RANDOMNESS and not is_sample(body)


def _has_word_nearby(text: str, index: int, words: str) -> bool:
    window = text[max(0, index - _WINDOW_LENGTH) : index + _WINDOW_LENGTH]
    return any(word in window for word in words.split())


@cache
def _load_plugin_patterns(plugin: str) -> list[re.Pattern[str]]:
    """Only the patterns are used, because a detect-secrets scan can send its matches to the vendor."""
    module_name, _, class_name = plugin.partition(".")
    return list(getattr(import_module(f"detect_secrets.plugins.{module_name}"), class_name).denylist)
