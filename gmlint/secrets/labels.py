"""Decides whether the code labels a credential as a sample."""

from __future__ import annotations

import re

from gmlint.secrets.values import Secret, get_line_prefix, split_name

_SAMPLE_WORDS = frozenset(["fake", "dummy", "mock", "mocked", "sample", "example", "invalid", "revoked", "expired"])
# The name, an optional type annotation, the operator, and the part of the literal that precedes the credential.
_ASSIGNED_NAME = r"""(?x) (?<![\w-]) ([\w-]++) ["'\]]*+ (?: :[ ]?[&\w]++ | [ ]string )? \s*+ (?:=>|:=|=|:) \s*+
    [bru]? ["'`]*+ (?: Bearer[ ] | Basic[ ] | [Tt]oken[ ] | -++ | [\w+]++://[^\s"'`/]*+ )? $"""
_CONTAINER_NAME = r"(?<!\w)(\w++)\s*+[=:]\s*+(?:new )?[\w.]*+[(\[{][^)\]}]*+$"


def is_labelled_sample(secret: Secret, text: str) -> bool:
    """Return whether the name that `secret` is assigned to has a word such as `fake`. Other names are ignored."""
    prefix = get_line_prefix(text, secret.report_start)
    # A vendor's token is valid whatever object contains it; a password in `fake_user = {...}` belongs to that user.
    patterns = [_ASSIGNED_NAME] if secret.rule == "token" else [_ASSIGNED_NAME, _CONTAINER_NAME]
    names = [match[1] for pattern in patterns if (match := re.search(pattern, prefix))]
    return "not a real" in prefix.lower() or any(_SAMPLE_WORDS.intersection(split_name(name)) for name in names)
