"""Detects a literal that is assigned to a credential's name, or passed to a call that takes a credential."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.data import load_table
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.secrets.literal_grading import grade_weak_password, is_conclusive, is_generated_value
from gmlint.secrets.names import CredentialKind, classify_name
from gmlint.secrets.values import (
    ALPHANUMERIC,
    Secret,
    find_word_start,
    get_line_prefix,
    is_reference,
    load_word_set,
    to_lowercase_ascii,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

_NAME_STEMS = ("secret", "pass", "pwd", "token", "key", "credential", "auth", "bearer", "identified by")
_NAME_CHARACTERS = ALPHANUMERIC + "_-"

# The operator and the value that follow a name. Every repetition is bounded, or ends at the next quote.
_ASSIGNMENT = r"""(?x)
    (?P<name_quote>\\?["'`])?[\])]{0,2}
    (?: (?P<fallback> [ ]{0,2}(?:\|\|=?|\?\?=?|\?:|or\b|:-|,\ default=)\s{0,40}+ )
      | (?P<assigned> (?: :[ ]?[&A-Za-z][\w.<>\[\]|?'&;\ ]{0,30}?[ ](?==) | [ ]string | \[\] )?
                      [ \t]{0,40}+(?::=|=>|\?=|={1,3}|:(?!:)|<-)[ \t]{0,40}+
                      (?: (?:\[\]byte|String::from|SecretStr|Buffer\.from|Some|str|bytes)?\((?=b?["'\n])
                        | [|>]-?(?=\n) | \[ )?
                      (?: \n\s{0,40}+(?=["']|\S{16,200}+$) )? )
      | (?P<labelled> (?:\s{1,40}+|,\s{0,40}+"|[ ]\{[^{}]{0,160}?)(?:value|default)"?[ ]{0,20}+[=:][ ]{0,2} )
      | (?P<argument> ,\s{0,40}+ | \( | \.equals\( )
      | (?P<element> > )
      | (?P<spaced> [ \t]{1,40}+ ) )
    (?: (?:[bru@]|\[\]byte\()?(?P<quote>"{3}|'{3}|\\?["'`])
        (?:(?:Bearer|Basic|[Tt]oken)[ ])?(?P<quoted>[^\n]{3,}?)(?P=quote)
      | (?:(?:Bearer|Basic|[Tt]oken)[ ])?(?P<bare>[^\s"'`;,<\\]{4,4000}+) )
"""
# A configuration entry occupies a whole line, so its unquoted value can contain any punctuation.
_ENTRY_PREFIX = r"[ \t#\ufeff]*+(?:- ++)?(?:export |ENV |ARG |Environment=|name: ++)?[\"']?(?://\S+:)?"
_ENTRY = r"""(?mx)
    ["']? (?: \s{1,40}+value: | [ \t]*+[=:] ) (?: [ ]++[|>]-?\r?\n )? [ \t]*+
    (?P<value>[^\s"'`]\S{3,}+) (?= [ \t\r]*+$ | [ \t]++[#;\\] )
"""
_ARGUMENT = r"""[(\[,] ?b?(["'])([^\s"']{16,200})\1(?=[,)\].])"""


def find_secrets(text: str, path: str) -> Iterator[Secret]:
    lowercase_text = to_lowercase_ascii(text)
    yield from _find_named_values(text, lowercase_text, path)
    yield from _find_call_arguments(text, lowercase_text)


def _find_call_arguments(text: str, lowercase_text: str) -> Iterator[Secret]:
    """Yield each random string among the positional arguments of a call that takes a credential."""
    for call in load_table("secret/names")["credential-calls"]:
        index = lowercase_text.find(call)
        while index >= 0:
            end = index + len(call)
            line_end = end + len(text[end : end + 300].split("\n")[0])
            for match in re.compile(_ARGUMENT).finditer(text, end - 1, line_end):
                if is_generated_value(match[2], CredentialKind.TOKEN) and not is_reference(match[2]):
                    label = f"an argument of `{text[index:end].rstrip('=(: [')}`"
                    yield Secret("assigned-literal", HIGH, label, text, *match.span(2), match.start(2))
            index = lowercase_text.find(call, end)


def _find_named_values(text: str, lowercase_text: str, path: str) -> Iterator[Secret]:
    is_code = path.rpartition(".")[2] in load_word_set("names", "code-extensions")
    for stem in _NAME_STEMS:
        index = lowercase_text.find(stem)
        while index >= 0:
            tail = text[index + len(stem) : index + 60]
            end = index + len(stem) + len(tail) - len(tail.lstrip(_NAME_CHARACTERS))
            start = find_word_start(text, index, "_-.")
            if kind := CredentialKind.PASSWORD if stem == "identified by" else classify_name(text[start:end]):
                match = re.compile(_ASSIGNMENT, re.MULTILINE).match(text, end)
                secret = _parse_assignment(match, start, kind, is_code) if match else None
                if not is_code and not (match and match["quote"] and secret):
                    secret = _parse_entry(text, start, end, path, secret)
                if secret:
                    yield secret
                # Only the tail of a bare value can be the next name, unless the value continues as a URL query.
                if match and match["bare"] and "&" not in match["bare"]:
                    end = max(end, match.end() - 30)
            index = lowercase_text.find(stem, end)


def _parse_assignment(match: re.Match[str], name_start: int, kind: CredentialKind, is_code: bool) -> Secret | None:
    """Return the secret in a `match` of `_ASSIGNMENT`, if its value is one."""
    text = match.string
    name, prefix = text[name_start : match.start()], get_line_prefix(text, name_start)
    is_in_string = any(prefix.count(quote) % 2 for quote in "\"'`") and not match["name_quote"]
    value = _extract_value(match, prefix, is_code, is_in_string)
    if not value or is_reference(value) or "badge" in prefix or (match["element"] and not prefix.endswith("<")):
        return None
    if "sign" in name.lower() and len(value) in (16, 40) and not value.strip("0123456789ABCDEF"):
        # The id of a PGP key.
        return None
    is_literal = bool(match["quote"]) or not (is_code or "(" in match[0]) or (is_in_string and match["assigned"] == "=")
    severity = _grade_assignment(match, name, prefix, value, kind, is_literal)
    start = match.start("quoted" if match["quote"] else "bare")
    return _create_secret(name, severity, text, start, start + len(value)) if severity else None


def _extract_value(match: re.Match[str], prefix: str, is_code: bool, is_in_string: bool) -> str:
    if quote := match["quote"]:
        closes_enclosing_string = is_in_string and not quote.startswith("\\") and prefix.count(quote) % 2
        return "" if closes_enclosing_string else match["quoted"]
    value = match["bare"].partition("&")[0] if prefix.endswith(("?", "&")) else match["bare"]
    return value.rstrip("})") if prefix.endswith("{") or is_code else value


def _grade_assignment(
    match: re.Match[str], name: str, prefix: str, value: str, kind: CredentialKind, is_literal: bool
) -> str:
    is_fallback = bool(match["fallback"] or (match["argument"] and match["name_quote"] and "env" in prefix.lower()))
    is_definition = is_fallback or _is_definition(match, name, prefix)
    if is_generated_value(value, kind) and (is_literal or not value.strip(ALPHANUMERIC + "+/=-")):
        belongs_to_name = is_definition or match["quote"] or name.lower() in ("bearer", "password")
        return HIGH if belongs_to_name and is_conclusive(value, kind) else MEDIUM
    if kind is CredentialKind.PASSWORD and is_definition and is_literal and not _starts_sentence(match):
        return grade_weak_password(name, value, is_fallback)
    return ""


def _is_definition(match: re.Match[str], name: str, prefix: str) -> bool:
    """Return whether the syntax binds the value to `name`, as opposed to merely placing them side by side."""
    if match["assigned"] or match["labelled"] or match["element"] or name.startswith("--"):
        return True
    is_constant = bool(match["spaced"] and match["quote"]) and name.isupper()
    return is_constant or prefix.lstrip().startswith(("ENV ", "ARG ", "#define ", "define("))


def _starts_sentence(match: re.Match[str]) -> bool:
    """Return whether the value is unquoted and more words follow it."""
    return not match["quote"] and match.string[match.end() : match.end() + 2].strip(",").lstrip(" ").islower()


def _parse_entry(text: str, name_start: int, name_end: int, path: str, partial: Secret | None) -> Secret | None:
    """Parse an unquoted value to the end of its line. `partial` is the result of parsing to the first delimiter."""
    is_entry = re.fullmatch(_ENTRY_PREFIX, get_line_prefix(text, name_start))
    match = re.compile(_ENTRY).match(text, name_end) if is_entry else None
    if not match or (partial and not match.start("value") <= partial.start < match.end()):
        return partial
    name, value, (start, end) = text[name_start:name_end], match["value"], match.span("value")
    if not value.strip(_NAME_CHARACTERS):
        # Without punctuation, `partial` already covers the whole value.
        return partial
    if _is_configuration(path):
        severity = _grade_entry(name, value)
    else:
        # The file may be a script, where a final delimiter is syntax.
        severity, end = "", start + len(value.rstrip(";,"))
    if partial:
        severity = max(severity, partial.severity, key=("", LOW, MEDIUM, HIGH).index)
    if not severity:
        return None
    secret = _create_secret(name, severity, text, start, end)
    if partial:
        secret.fingerprint_value = partial.fingerprint_value
    return secret


def _grade_entry(name: str, value: str) -> str:
    if is_reference(value):
        return ""
    # SQL's `IDENTIFIED BY` has no kind, and is graded like a token here.
    kind = classify_name(name) or CredentialKind.TOKEN
    if is_generated_value(value, kind):
        return HIGH if is_conclusive(value, kind) else MEDIUM
    if kind is CredentialKind.PASSWORD and not value.endswith((";", ",")):
        return grade_weak_password(name, value, is_fallback=False)
    return ""


def _is_configuration(path: str) -> bool:
    """Return whether `path` has a format with unquoted values. Text that is being redacted has an empty `path`."""
    name_parts = path.rpartition("/")[2].lower().split(".")
    return not path or not load_word_set("names", "config-extensions").isdisjoint(name_parts)


def _create_secret(name: str, severity: str, text: str, start: int, end: int) -> Secret:
    return Secret("assigned-literal", severity, f"the value of `{name.lstrip('-.')}`", text, start, end, start)
