"""Matches the phrases of `rules/hedge.toml` against added comments and paragraphs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis import added_text, phrase_matching
from gmlint.analysis.hedges.triggers import scan_triggers
from gmlint.findings import MEDIUM

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.regex_prefilter import PrefilteredRegex
    from gmlint.parsing.text_blocks import TextBlock

# The maximum distance, in characters, between a trigger and either end of its phrase.
_MAX_TRIGGER_DISTANCE = 150


def iter_added_phrases(
    context: LintContext, version: FileVersion, rule_name: str
) -> Iterator[tuple[TextBlock, re.Match[str], str]]:
    """Yield each text block with its most severe added, unquoted match for `rule_name`, and the severity."""
    text, triggered_entries = context.get_analysis(scan_triggers)[version.file_diff]
    entries = [
        entry
        for entry, triggers in triggered_entries
        if entry["rule"] == rule_name and _matches_near_trigger(entry, triggers, text)
    ]
    entries.sort(key=lambda entry: entry["severity"] != MEDIUM)
    for block in added_text.get_changed_text_blocks(context, version) if entries else ():
        matches = (
            (entry, match) for entry in entries for match in phrase_matching.find_phrase_matches("hedge", entry, block)
        )
        for entry, match in matches:
            if not added_text.is_quoted(block, match.start()) and added_text.is_added_text(
                context, version, block, *match.span()
            ):
                yield block, match, entry["severity"]
                break


def _matches_near_trigger(entry: dict[str, Any], triggers: list[str], text: str) -> bool:
    pattern = compile_unanchored_pattern(entry)
    for trigger in triggers:
        offset = text.find(trigger)
        while offset >= 0:
            if pattern.has_match(text, max(0, offset - _MAX_TRIGGER_DISTANCE), offset + _MAX_TRIGGER_DISTANCE * 2):
                return True
            offset = text.find(trigger, offset + _MAX_TRIGGER_DISTANCE)
    return False


def compile_unanchored_pattern(entry: dict[str, Any]) -> PrefilteredRegex:
    """Replace the anchors of `entry` with word boundaries, since normalized text does not show where a comment ends."""
    return phrase_matching.compile_phrase_pattern("hedge", entry["pattern"].replace("|$", "|\\b").replace("^|", "\\b|"))
