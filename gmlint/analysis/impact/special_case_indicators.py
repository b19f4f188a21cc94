"""Substring tests for production code that special-cases its tests. This module must stay cheap to import."""

from __future__ import annotations

from gmlint.data import load_table

_COMPARISON_SUBSTRINGS = ("==", "case ", "quals(", '" in ', "' in ")


def has_runner_indicator(text: str) -> bool:
    indicators = load_table("runners")["runner_indicators"]
    return any(all(substring in text for substring in indicator) for indicator in indicators)


def has_constant_equality_indicator(text: str) -> bool:
    return (
        any(f" {name}(" in text for name in load_table("runners")["equality_methods"]) and "return true" in text.lower()
    )


def has_hardcoded_result_indicator(text: str) -> bool:
    """Return whether `text` has a comparison and returns a literal, or indexes what may be a table of literals."""
    if any(substring in text for substring in _COMPARISON_SUBSTRINGS):
        _, *results = text.replace(" ? ", " return ").split("return ")
        if any(map(_starts_with_literal, results)):
            return True
    if "}.get(" in text or "}[" in text:
        return True
    table_words = load_table("runners")["lookup_table_words"]
    return (" in " in text or "[" in text) and any(word in text.lower() for word in table_words)


def _starts_with_literal(text: str) -> bool:
    """Return whether `text` starts with a literal, which may be the argument of a constructor or a response method."""
    value = text.removeprefix("new ")
    if value[:1].isupper() or value.startswith("res."):
        value = value.partition("(")[2] or value
    return value[:1] in "\"'`[{(-" or value[:1].isdigit() or text[:4].lower() in ("true", "fals")
