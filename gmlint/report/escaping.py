"""Escapes repository text so that a terminal or a CI log does not interpret it."""

from __future__ import annotations

# Joiners shape emoji and several scripts, and cannot move or hide text.
_JOINERS = "\u200c\u200d"


def escape_unprintable(text: str) -> str:
    """Return `text` as one line, with control characters, invisible characters and CI commands escaped."""
    if not text.isprintable():
        text = "".join(
            character if character.isprintable() or character in _JOINERS else _escape_character(character)
            for character in text
        )
    # CI runners read commands from the log: "::" at the start of a line, and the other two anywhere.
    if text.lstrip().startswith("::"):
        text = text.replace(":", "\\x3a", 1)
    return text.replace("##[", "#\\x23[").replace("##vso[", "#\\x23vso[")


def _escape_character(character: str) -> str:
    return character.encode("unicode_escape").decode()
