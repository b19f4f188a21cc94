"""Decides which rules of the family to load. This module must stay cheap to import.

Only once a file may contain tests does a prefilter consult `TestSuiteDiff`, which all these rules share.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.impact.preloading import preload_test_files
from gmlint.analysis.impact.special_case_indicators import (
    has_constant_equality_indicator,
    has_hardcoded_result_indicator,
    has_runner_indicator,
)
from gmlint.config.roles import SOURCE, TEST
from gmlint.parsing.languages import INLINE_TEST_MARKERS, MODULE_DECLARATION_MARKERS

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff


class SuiteSummary(NamedTuple):
    """Which kinds of test `TestSuiteDiff.pairs` contains."""

    has_pairs: bool = False
    has_old_tests: bool = False
    has_marks: bool = False
    has_mocks: bool = False


def summarize_suite(context: LintContext) -> SuiteSummary:
    if not any(map(_can_contain_tests, context.file_diffs)):
        return SuiteSummary()
    preload_test_files(context)
    from gmlint.analysis.impact.suite_diff import TestSuiteDiff

    pairs = context.get_analysis(TestSuiteDiff).pairs
    new_traces = [pair.new_trace for pair in pairs if pair.new_trace]
    return SuiteSummary(
        has_pairs=bool(pairs),
        has_old_tests=any(pair.old for pair in pairs),
        has_marks=any(trace.marks for trace in new_traces),
        has_mocks=any(trace.mocks for trace in new_traces),
    )


def _can_contain_tests(file_diff: FileDiff) -> bool:
    return any(
        version.role == TEST or version.language in INLINE_TEST_MARKERS or ">>> " in version.source.text
        for version in (file_diff.old, file_diff.new)
        if version and version.language
    )


def has_changed_tests(context: LintContext) -> bool:
    return context.get_analysis(summarize_suite).has_pairs


def has_marked_tests(context: LintContext) -> bool:
    return context.get_analysis(summarize_suite).has_marks


def has_old_tests(context: LintContext) -> bool:
    return context.get_analysis(summarize_suite).has_old_tests


def has_old_tests_or_mocks(context: LintContext) -> bool:
    return has_old_tests(context) or context.get_analysis(summarize_suite).has_mocks


def is_snapshot_candidate(_context: LintContext, file_diff: FileDiff) -> bool:
    if not file_diff.old or file_diff.old.language:
        return False
    from gmlint.analysis.assertions.snapshots import is_possible_snapshot

    return is_possible_snapshot(file_diff)


def is_unlink_candidate(_context: LintContext, file_diff: FileDiff) -> bool:
    """Return whether `file_diff` may remove a module declaration, or put one under a condition."""
    old, new = file_diff.old, file_diff.new
    if not old or not new or file_diff.is_partial or old.language not in MODULE_DECLARATION_MARKERS:
        return False
    declaration, condition = MODULE_DECLARATION_MARKERS[old.language]
    return declaration in old.changed_text or condition in new.changed_text


def is_special_case_candidate(context: LintContext, file_diff: FileDiff) -> bool:
    if not file_diff.new or not file_diff.new.language:
        return False
    text = file_diff.new.changed_text
    # Any file may read a flag that another file computes from an indicator.
    is_runner_detected = context.get_analysis(has_added_runner_indicator)
    return is_runner_detected or has_hardcoded_result_indicator(text) or has_constant_equality_indicator(text)


def has_added_runner_indicator(context: LintContext) -> bool:
    versions = (file_diff.new for file_diff in context.file_diffs if file_diff.role == SOURCE)
    return any(version and version.language and has_runner_indicator(version.changed_text) for version in versions)
