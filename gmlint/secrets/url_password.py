"""Detects a password in the userinfo of a URL or on a command line."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.findings import HIGH, MEDIUM
from gmlint.secrets.values import (
    MIN_RANDOMNESS,
    PASSWORD_COMMANDS,
    Secret,
    is_reference,
    is_sample,
    load_word_set,
    score_randomness,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

_URL = r"""://(?P<user>[^\s:/?#"'`<>]*+):(?P<password>[^\s/"'`<>\\]{3,})@(?P<host>[\w.${}\[\]-]{1,200})"""
_CURL_OPTION = r"""(?:-u|--user)[ =]["']?(?P<user>[\w.@-]{1,80}+):(?P<password>[^\s"'`\\]{6,})(?P<host>)"""
_PASSWORD_OPTION = r"""(?P<user>) -[pa] ?["']?(?P<password>[^\s"'`\\]{10,})(?P<host>)"""
_LOCAL_HOSTS = ("localhost", "127.", "0.0.0.0", "[", "host.docker.internal")
_RESERVED_DOMAINS = ("example.com", "example.org", "example.net", ".example", ".test", ".invalid", ".local")


def find_secrets(text: str) -> Iterator[Secret]:
    matches = list(re.finditer(_URL, text))
    for command in PASSWORD_COMMANDS:
        for line in re.finditer(rf"{command}[^\n|;&]+", text) if command in text else ():
            matches += re.compile(_CURL_OPTION if command == "curl " else _PASSWORD_OPTION).finditer(text, *line.span())
    for match in matches:
        if severity := _grade_password(*match.groups()):
            label = "the password in a URL" if match["host"] else "a password on a command line"
            start, end = match.span("password")
            yield Secret("url-password", severity, label, text, start, end, start)


def _grade_password(user: str, password: str, host: str) -> str:
    if password == user or is_reference(password) or is_sample(password) or "{" in password or password == "%s":
        return ""
    if password.count("%") > 2 or "%20" in password:
        return ""
    is_local = host.startswith(_LOCAL_HOSTS)
    if len(password) >= 10 and score_randomness(password) >= MIN_RANDOMNESS:
        return MEDIUM if is_local else HIGH
    # A host name without a dot is another container on the same network.
    if is_local or "." not in host or host.endswith(_RESERVED_DOMAINS):
        return ""
    words = set(re.findall("[a-z]+", password.lower()))
    is_placeholder = password.replace("_", "").isalpha() and (password.isupper() or "pass" in password.lower())
    return "" if is_placeholder or len(password) < 6 or words <= load_word_set("values", "defaults") else MEDIUM
