"""Runs every detector on a text. The rules and the redaction share this scan."""

from __future__ import annotations

from gmlint.secrets import assigned_literal, token
from gmlint.secrets.values import PASSWORD_COMMANDS, Secret


def has_private_key_marker(text: str) -> bool:
    return "PRIVATE KEY" in text or "Private-Lines:" in text or "LS0tLS1CRUdJTi" in text


def scan_secrets(text: str, path: str = "") -> list[Secret]:
    """Return the secrets of `text` in order. Of overlapping matches, that of the most specific detector is kept."""
    secrets = list(token.find_secrets(text))
    if has_private_key_marker(text):
        from gmlint.secrets import private_key

        secrets = [*private_key.find_secrets(text), *secrets]
    if _may_contain_password(text):
        from gmlint.secrets import url_password

        secrets += url_password.find_secrets(text)
    secrets += assigned_literal.find_secrets(text, path)
    if len(secrets) < 2:
        return secrets
    covered = bytearray(len(text))
    distinct = []
    for secret in secrets:
        if covered.find(1, secret.report_start, secret.end) < 0:
            covered[secret.report_start : secret.end] = b"\1" * (secret.end - secret.report_start)
            distinct.append(secret)
    return sorted(distinct, key=lambda secret: secret.report_start)


def _may_contain_password(text: str) -> bool:
    index = text.find("://") if "@" in text else -1
    while index >= 0:
        slash = text.find("/", index + 3)
        if "@" in text[index + 3 : slash if slash >= 0 else None].partition("\n")[0]:
            return True
        index = text.find("://", index + 3)
    return any(command in text for command in PASSWORD_COMMANDS)
