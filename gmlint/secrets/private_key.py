"""Detects a private key: a header that is followed by key material."""

from __future__ import annotations

import re
from binascii import a2b_base64
from typing import TYPE_CHECKING

from gmlint.findings import HIGH, MEDIUM
from gmlint.secrets.values import MIN_RANDOMNESS, Secret, score_randomness

if TYPE_CHECKING:
    from collections.abc import Iterator

_HEADER = r"BEGIN (?:[A-Z0-9]{1,12} ){0,2}PRIVATE KEY(?: BLOCK)?[ -]{0,6}|Private-Lines: \d+"
_NEXT_DELIMITER = r"-{4,5} ?(?:END|BEGIN) |Private-MAC|Private-Lines|BEGIN "
# A PEM file in base64, as Kubernetes stores it.
_BASE64_PEM = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{100,}=*"
_KEY_MATERIAL = r"(?<!\\)[A-Za-z0-9+/]{16,}=*"
# The shortest key, Ed25519, has 64 characters.
_MIN_KEY_LENGTH = 60
# Allows for indentation, quotes and the header lines of an encrypted key.
_MAX_GAP_LENGTH = 200
_MAX_FINGERPRINT_VALUE_LENGTH = 20_000


def find_secrets(text: str) -> Iterator[Secret]:
    for header in re.finditer(_HEADER, text):
        start = header.end()
        delimiter = re.compile(_NEXT_DELIMITER).search(text, start)
        limit = delimiter.start() if delimiter else len(text)
        end, key_length = start, 0
        for chunk in re.compile(_KEY_MATERIAL).finditer(text, start, limit):
            if chunk.start() - end > _MAX_GAP_LENGTH:
                break
            if score_randomness(chunk[0]) >= MIN_RANDOMNESS:
                end, key_length = chunk.end(), key_length + len(chunk[0])
        is_closed = delimiter is not None and limit - end <= _MAX_GAP_LENGTH
        end = limit if is_closed else end
        is_truncated = key_length < 200 and any(ellipsis in text[start : end + 8] for ellipsis in ("...", "…"))
        if key_length >= _MIN_KEY_LENGTH and not is_truncated:
            is_encrypted = "ENCRYPTED" in text[header.start() : start + 60]
            severity, label = (MEDIUM, "an encrypted private key") if is_encrypted else (HIGH, "a private key")
            secret = Secret("private-key", severity, label, text, start, end, header.start())
            secret.fingerprint_value = secret.value[:_MAX_FINGERPRINT_VALUE_LENGTH]
            yield secret
    for encoded in re.finditer(_BASE64_PEM, text):
        if b"PRIVATE KEY" in a2b_base64(encoded[0][:64]):
            yield Secret("private-key", HIGH, "a private key in base64", text, *encoded.span(), encoded.start())
