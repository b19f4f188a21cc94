"""Parses inline waivers: gmlint's own comment, and the markers of Godmode, detect-secrets and gitleaks."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from gmlint.config.validation import UNWAIVABLE_RULES, is_rule_id

_MARKER = (
    r"(?P<opener>#|//|/\*|\*|<!--|--|;|'|%|\.\.)[ \t]{0,8}(?:"
    r"gmlint:[ \t]{0,8}allow\b(?P<arguments>.*)"
    r"|godmode:[ \t]{0,8}(?P<godmode>swallow-ok|allow-secret)\b(?P<reason>.*)"
    r"|pragma: ?(?:allow|white)list(?P<nextline>[ -]nextline)?[ -]secret)"
)


class MarkerError(Enum):
    """Why a marker is invalid."""

    NO_REASON = auto()
    UNKNOWN_RULE = auto()
    UNWAIVABLE_RULE = auto()


class SuppressionMarker(NamedTuple):
    """A parsed marker. One with an `error` suppresses nothing."""

    #: The comment delimiter before it, if any.
    opener: str
    #: The zero-based index of `opener` in the line.
    column: int
    #: Rule ids, or a family for another tool's marker.
    rules: tuple[str, ...]
    reason: str
    error: MarkerError | None = None
    covers_own_line: bool = True
    #: Whether it covers the next line of code when no code precedes it on its own.
    covers_next_line: bool = True


def has_marker_keyword(text: str) -> bool:
    if "gmlint:" in text or "godmode:" in text or "gitleaks:allow" in text:
        return True
    return "pragma:" in text and ("allowlist" in text or "whitelist" in text)


def parse_marker(line: str) -> SuppressionMarker | None:
    match = re.search(_MARKER, line)
    if match is None:
        return _parse_gitleaks_marker(line)
    opener, column = match["opener"], match.start()
    if match["arguments"] is not None:
        return _parse_gmlint_marker(opener, column, _strip_comment_end(match["arguments"]))
    if match["godmode"]:
        family = "swallow" if match["godmode"] == "swallow-ok" else "secret"
        reason = _strip_comment_end(match["reason"]).lstrip(":-\u2013\u2014 ")
        return SuppressionMarker(opener, column, (family,), reason or f"godmode: {match['godmode']}")
    is_nextline, reason = bool(match["nextline"]), "pragma: allowlist secret"
    return SuppressionMarker(
        opener, column, ("secret",), reason, covers_own_line=not is_nextline, covers_next_line=is_nextline
    )


def _parse_gitleaks_marker(line: str) -> SuppressionMarker | None:
    prefix, keyword, _ = line.partition("gitleaks:allow")
    if not keyword:
        return None
    prefix = prefix.rstrip()
    opener = next((opener for opener in ("#", "//", "/*", "<!--") if prefix.endswith(opener)), "")
    return SuppressionMarker(opener, len(prefix) - len(opener), ("secret",), keyword, covers_next_line=False)


def _parse_gmlint_marker(opener: str, column: int, arguments: str) -> SuppressionMarker:
    # Editors turn two hyphens into a dash.
    names, *rest = re.split("--|\u2013|\u2014", arguments, maxsplit=1)
    rules, reason = tuple(names.replace(",", " ").split()), "".join(rest).strip()
    error = None
    if not any(map(str.isalnum, reason)):
        error = MarkerError.NO_REASON
    elif not rules or not all(map(is_rule_id, rules)):
        error = MarkerError.UNKNOWN_RULE
    elif set(rules) & set(UNWAIVABLE_RULES):
        error = MarkerError.UNWAIVABLE_RULE
    return SuppressionMarker(opener, column, rules, reason, error)


def _strip_comment_end(text: str) -> str:
    """Remove the closing delimiter of a block comment, and what follows it."""
    return re.split(r"\*/|-->|#\}|%>|\?>", text, maxsplit=1)[0].strip()
