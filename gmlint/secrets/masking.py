"""Masks the credentials of a text, using only that text and the files that it quotes.

Fingerprints hash this output, so it is a stored format and must not depend on other files. New redaction belongs in
`Redactor`, which applies the values of the whole run on top of it.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.secrets.redaction import redact_ranges
from gmlint.secrets.scanner import scan_secrets
from gmlint.secrets.values import score_randomness

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from gmlint.vcs.source import SourceFile

# A truncated credential is matched by its substrings of this length.
_FRAGMENT_LENGTH = 6
_MIN_VALUE_LENGTH = 4
# Stricter than `MIN_RANDOMNESS`: without a name or prefix as evidence, identifiers full of acronyms must stay readable.
_MIN_UNNAMED_RANDOMNESS = 0.5
_LONG_WORD = r"[A-Za-z0-9+/_-]{20,}"


class FingerprintMasker:
    """The per-file masker whose output feeds fingerprints. Changing what it masks invalidates stored waivers.

    `values_by_source` has the result of `detect_values` for files that are already scanned.
    """

    def __init__(self, values_by_source: Mapping[SourceFile, set[str]] | None = None) -> None:
        self._values_by_source = values_by_source or {}
        self._fragments_by_source: dict[SourceFile, set[str]] = {}

    def mask(self, text: str, *sources: SourceFile | None) -> str:
        """Return `text` with a `*` for each character of a credential, so that columns are preserved.

        `sources` are the files that `text` may quote. They identify what `text` alone cannot: a value without its name,
        a truncated or re-escaped token, or a line from the middle of a private key.
        """
        ranges = [(secret.start, secret.end) for secret in scan_secrets(text)]
        secret_ends = {end for _, end in ranges}
        ranges += [(start, end) for start, end in _find_random_words(text) if end not in secret_ends]
        for source in sources:
            if source and (fragments := self._get_fragments(source)):
                ranges += [
                    (index, index + length)
                    for length in range(_MIN_VALUE_LENGTH, _FRAGMENT_LENGTH + 1)
                    for index in range(len(text) - length + 1)
                    if text[index : index + length] in fragments
                ]
        return redact_ranges(text, ranges) if ranges else text

    def _get_fragments(self, source: SourceFile) -> set[str]:
        if source not in self._fragments_by_source:
            values = self._values_by_source[source] if source in self._values_by_source else detect_values(source)
            self._fragments_by_source[source] = _extract_fragments(values)
        return self._fragments_by_source[source]


def mask(text: str, *sources: SourceFile | None) -> str:
    """Apply `FingerprintMasker.mask` to a single text, such as an error message."""
    return FingerprintMasker().mask(text, *sources)


def detect_values(source: SourceFile) -> set[str]:
    return {secret.value for secret in scan_secrets(source.text, source.path)}


def _extract_fragments(values: Iterable[str]) -> set[str]:
    parts = {part for value in values for part in value.split() if len(part) >= _MIN_VALUE_LENGTH}
    return {
        part[index : index + _FRAGMENT_LENGTH]
        for part in parts
        for index in range(max(1, len(part) - _FRAGMENT_LENGTH + 1))
    }


def _find_random_words(text: str) -> Iterator[tuple[int, int]]:
    """Yield the ranges of random text, which may be a credential of an unknown format. Lower-case digests are kept."""
    for match in re.finditer(_LONG_WORD, text):
        word = match[0]
        is_random = not word.islower() and score_randomness(word) >= _MIN_UNNAMED_RANDOMNESS
        if is_random and max(map(len, re.split("[/_-]", word))) >= 12:
            yield match.span()
