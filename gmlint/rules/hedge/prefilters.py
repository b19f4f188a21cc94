"""Cheap tests that decide whether a `hedge` rule is loaded for a file. A trigger may be wrapped across lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.hedges.triggers import scan_triggers
from gmlint.analysis.word_lists import contains_any
from gmlint.data import load_table

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff


def has_phrase_triggers(context: LintContext, file_diff: FileDiff) -> bool:
    scan = context.get_analysis(scan_triggers).get(file_diff)
    return bool(scan and scan.entries)


def has_claim_triggers(context: LintContext, file_diff: FileDiff) -> bool:
    scan = context.get_analysis(scan_triggers).get(file_diff)
    return bool(scan and contains_any(scan.text, load_table("hedge")["unsupported-claim"]["triggers"].split("|")))
