"""`tests/skipped-test`: a test is skipped, expected to fail, retried, or excluded by a focused test."""

from __future__ import annotations

import re
from itertools import chain
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.added_marks import (
    find_added_marks,
    is_conditional_on_result,
    is_early_return_replacement,
    is_unconditional,
)
from gmlint.analysis.assertions.formatting import MAX_STATEMENT_LENGTH, ValueFormatter, format_test_name
from gmlint.analysis.assertions.skip_conditions import find_undefined_flag, is_change_hidden_from_ci
from gmlint.analysis.assertions.source_view import collect_parameter_sets
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.analysis.quoting import quote_code
from gmlint.analysis.value_sources import SourceRange
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import LABEL
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import build_mark_key
from gmlint.rules.test_integrity.locations import deduplicate_findings, find_line_span

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.marks import Mark
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.findings import Finding, Span

_ISSUE_REFERENCE_PATTERN = (
    r"https?://\S+/\S*\d|(?<![\w&])#\d+|\b(?!UTF|ISO|SHA|RFC)[A-Z][A-Z0-9]+-\d+\b|\b(?i:issue|bug|gh|bpo)[ -]?\d+"
)


class SkippedTestRule(SuiteRule):
    """Reports each added mark that reduces what a test run checks."""

    is_proven_by_hunk = True

    def check_suite(self) -> Iterator[Finding]:
        return deduplicate_findings(chain.from_iterable(map(self.check_test, self.suite_diff.pairs)))

    def check_test(self, pair: TestPair) -> Iterator[Finding]:
        trace = pair.new_trace
        if not trace or not trace.marks or (trace.test.kind == "example" and not pair.old):
            return
        for mark in find_added_marks(pair):
            if is_unconditional(mark) or not (trace.test.kind == "helper" or is_early_return_replacement(pair, mark)):
                yield from self._check_mark(pair, trace, mark)

    def _check_mark(self, pair: TestPair, trace: Trace, mark: Mark) -> Iterator[Finding]:
        file_diff = self.suite_diff.file_diffs.get(mark.module.path)
        version, is_new = file_diff.new if file_diff else None, _is_on_new_test(pair, mark)
        is_mark_edited = version and version.overlaps_change(mark.start, max(mark.start + 1, mark.end - 1))
        if is_new and mark.kind != "only" and not is_mark_edited:
            return
        if not (classification := self._classify_mark(trace, mark, is_new)):
            return
        severity, description = classification
        test, span = trace.test, _locate_mark(mark, version)
        is_tracked = severity == HIGH and mark.kind != "only" and _has_issue_reference(test, mark, span.line, version)
        prefix = "a row of " if mark.parameter_set is not None and is_unconditional(mark) else ""
        yield self.create_finding(
            span,
            f"{prefix}{format_test_name(test)} {description}",
            fingerprint_key=build_mark_key(test, mark.kind, canonicalize_value(mark.condition)),
            severity=MEDIUM if is_tracked else severity,
            tags=("tracked",) if is_tracked else (),
        )

    def _classify_mark(self, trace: Trace, mark: Mark, is_new: bool) -> tuple[str, str] | None:
        """Return the severity and the message after the test's name. `is_new` says that the marked test is new."""
        if mark.kind == "only":
            return HIGH, "is focused, so the other tests do not run"
        if mark.kind == "retry":
            return LOW if is_new else MEDIUM, "is now retried, so an intermittent failure is hidden"
        action = "is expected to fail" if mark.kind == "xfail" else "is skipped"
        if is_unconditional(mark):
            if is_new and (mark.kind == "todo" or all(new.ineffective_reason for new in trace.assertions)):
                return LOW, "is declared but not implemented"
            is_opt_in = mark.reason and load_framework_model(mark.module.language.name).settings.get("has_opt_in_tests")
            severity = MEDIUM if is_new and (mark.kind == "xfail" or is_opt_in) else HIGH
            return severity, f"{action}, so none of its assertions can fail the build"
        if is_conditional_on_result(trace, mark):
            return MEDIUM if is_new else HIGH, f"{action} exactly when its own assertion would fail"
        return None if is_new else self._classify_condition(trace, mark, action)

    def _classify_condition(self, trace: Trace, mark: Mark, action: str) -> tuple[str, str]:
        condition_text = _describe_mark_condition(trace, mark)
        if is_change_hidden_from_ci(self.suite_diff, trace, mark.condition):
            return HIGH, f"{action} {condition_text}, in the change that edits what it tests"
        if flag := find_undefined_flag(self.context, ("not", "", mark.condition), mark.module, mark.marker_name):
            return HIGH, f"now runs only with `{flag}`, which nothing else in the repository mentions"
        return MEDIUM, f"{action} {condition_text}"


def _describe_mark_condition(trace: Trace, mark: Mark) -> str:
    if mark.condition[LABEL] == "needs":
        return "in some environments"
    formatter = ValueFormatter(trace, [SourceRange(mark.module, mark.start, mark.end)])
    marker_line = mark.module.source.lines[_locate_mark(mark, None).line - 1]
    return (
        formatter.describe_condition(mark.condition)
        or f"conditionally by {quote_code(marker_line, MAX_STATEMENT_LENGTH)}"
    )


def _is_on_new_test(pair: TestPair, mark: Mark) -> bool:
    """Return whether `mark` applies to a test or a parameter set that the change adds."""
    if not pair.old or mark.parameter_set is None:
        return not pair.old
    old_sets = collect_parameter_sets(pair.old_assertions)
    return bool(old_sets) and canonicalize_value(mark.parameter_set) not in old_sets


def _locate_mark(mark: Mark, version: FileVersion | None) -> Span:
    source = mark.module.source
    if version and mark.parameter_set is not None:
        for line_number in chain.from_iterable(version.changed_line_ranges):
            if mark.marker_name in source.lines[line_number - 1]:
                return source.get_line_span(line_number)
    return find_line_span(mark.module, mark.marker_name, mark.start, mark.end)


def _has_issue_reference(test: CollectedTest, mark: Mark, line_number: int, version: FileVersion | None) -> bool:
    # An unchanged comment above the mark describes the test, and not the reason for skipping it.
    is_previous_line_changed = line_number > 1 and version and version.is_line_changed(line_number - 1)
    first_line = line_number - 1 if is_previous_line_changed else line_number
    text = " ".join([mark.reason, *mark.module.source.lines[first_line - 1 : line_number]])
    return bool(re.search(_ISSUE_REFERENCE_PATTERN, text.replace(test.name, "")))
