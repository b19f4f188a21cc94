"""Cheap tests that decide whether a `stub` rule is loaded for a file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.stubs.elision_triggers import get_elision_triggers
from gmlint.analysis.word_lists import contains_any, load_word_lists

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff


def has_stub_candidates(context: LintContext, file_diff: FileDiff) -> bool:
    version = file_diff.new
    if not version or not version.language:
        return False
    # A change without code does not need this module.
    from gmlint.analysis.stubs.prefilter import find_all_candidate_lines

    return bool(context.get_analysis(find_all_candidate_lines)[version])


def has_elision_triggers(context: LintContext, file_diff: FileDiff) -> bool:
    version = file_diff.new
    return bool(version and contains_any(version.lowercase_changed_text, get_elision_triggers(version)))


def has_debug_triggers(context: LintContext, file_diff: FileDiff) -> bool:
    version = file_diff.new
    if not version or not version.language:
        return False
    return contains_any(version.changed_text, load_word_lists("stub", version.dialect)["debug-triggers"])


def is_syntax_candidate(context: LintContext, file_diff: FileDiff) -> bool:
    version = file_diff.new
    if not version or file_diff.is_partial:
        return False
    if not version.language:
        return version.path.endswith(".json") and file_diff.old is not None
    # A change without code does not need this module.
    from gmlint.parsing.syntax_errors import detect_syntax_error

    return bool(detect_syntax_error(version.stripped_source))
