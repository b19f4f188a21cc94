"""Redacts the values that were recognised anywhere in a run, in text that need not come from their files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.secrets import token
from gmlint.secrets.asserted_literals import find_asserted_literals
from gmlint.secrets.nul_bytes import extract_ascii_views
from gmlint.secrets.scanner import scan_secrets
from gmlint.secrets.values import MIN_RANDOMNESS, score_randomness

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.vcs.source import SourceFile

# A truncated or re-escaped value is matched by its substrings of this length.
_FRAGMENT_LENGTH = 8
_MIN_VALUE_LENGTH = 4
# A value of letters only that is shorter than this may also be an identifier or a word of a message.
_MIN_PASSPHRASE_LENGTH = 16
_WORD_IN_LITERAL = r"""(?:["'=]|: )([A-Za-z_.-]++)(?![\w(])"""


class Redactor:
    """The secret values of one run. Redaction replaces each character with `*`, so columns are preserved."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self._words: set[str] = set()
        self._short_values: set[str] = set()
        self._fragments: set[str] = set()
        self._random_fragments: set[str] = set()
        self._values_by_prefix: dict[str, list[str]] = {}
        self.add_values(values)

    def add_values(self, values: Iterable[str]) -> None:
        for value in set(values) - self.values:
            self.values.add(value)
            if len(value) < _MIN_VALUE_LENGTH:
                continue
            if len(value) < _MIN_PASSPHRASE_LENGTH and " " not in value and _is_plain_text(value):
                self._words.add(value)
            elif len(value) < _FRAGMENT_LENGTH:
                self._short_values.add(value)
            else:
                fragments = _split_fragments(value)
                self._values_by_prefix.setdefault(fragments[0], []).append(value)
                self._fragments.update(fragments)
                if score_randomness(value) >= MIN_RANDOMNESS:
                    self._random_fragments.update(fragments)

    def add_source(self, source: SourceFile, detected_values: Iterable[str] | None = None) -> None:
        """Add the values in the path and content of `source`. `detected_values` replaces the scan of its text."""
        self.add_values(secret.value for secret in token.find_secrets(source.path))
        if not source.is_binary:
            if detected_values is None:
                detected_values = (secret.value for secret in scan_secrets(source.text, source.path))
            self.add_values(detected_values)
            self.add_values(find_asserted_literals(source.text))
        for view in extract_ascii_views(source):
            values = [secret.value for secret in scan_secrets(view.text, view.path)]
            self.add_values(values)
            if not source.is_binary:
                # `SourceFile.text` has a space for each NUL, which is how a quoted line shows UTF-16.
                self.add_values(" ".join(value) for value in values)

    def redact_text(self, text: str, masked_text: str | None = None) -> str:
        """Redact the collected values in `text`. `masked_text` is `text` with other ranges already redacted."""
        return redact_ranges(text if masked_text is None else masked_text, self._find_ranges(text))

    def redact_path(self, path: str) -> str:
        """Redact only tokens and random values, because a redacted path no longer locates its file."""
        ranges = [(secret.start, secret.end) for secret in token.find_secrets(path)]
        ranges += [
            (start, end)
            for start, end in _match_fragments(path, self._random_fragments)
            if score_randomness(path[start:end]) >= MIN_RANDOMNESS
        ]
        return redact_ranges(path, ranges)

    def _find_ranges(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end in _match_fragments(text, self._fragments):
            if not _is_plain_text(text[start:end]):
                yield start, end
                continue
            # A word that is only a part of a password stays readable.
            for index in range(start, end):
                for value in self._values_by_prefix.get(text[index : index + _FRAGMENT_LENGTH], ()):
                    if text.startswith(value, index):
                        yield index, index + len(value)
        for value in self._short_values:
            if value in text:
                yield from (match.span() for match in re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text))
        if self._words:
            yield from (match.span(1) for match in re.finditer(_WORD_IN_LITERAL, text) if match[1] in self._words)


def _is_plain_text(text: str) -> bool:
    """Return whether `text` consists of words or identifiers, without digits or symbols."""
    return (
        not re.search(r"[^A-Za-z_. -]", text)
        and score_randomness(text) < MIN_RANDOMNESS
        and not re.search(r"(?:\S ){4}", text)
    )


def _split_fragments(text: str) -> list[str]:
    return [text[index : index + _FRAGMENT_LENGTH] for index in range(len(text) - _FRAGMENT_LENGTH + 1)]


def _match_fragments(text: str, fragments: set[str]) -> list[tuple[int, int]]:
    """Return the maximal ranges of `text` that `fragments` cover, without the whitespace around them."""
    ranges: list[tuple[int, int]] = []
    for index, fragment in enumerate(_split_fragments(text) if fragments else ()):
        if fragment in fragments and not fragment.isspace():
            start = ranges.pop()[0] if ranges and index <= ranges[-1][1] else index
            ranges.append((start, index + _FRAGMENT_LENGTH))
    return [(end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in ranges]


def redact_ranges(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    """Replace each character in `ranges`, except line breaks, with `*`."""
    characters = list(text)
    for start, end in ranges:
        characters[start:end] = [character if character == "\n" else "*" for character in text[start:end]]
    return "".join(characters)
