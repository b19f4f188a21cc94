"""`tests/changed-expectation`: a test or a stored snapshot expects another result from the same input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.formatting import (
    describe_assertion,
    describe_difference,
    describe_replacement,
    describe_subject,
    format_test_name,
    quote_assertion,
)
from gmlint.analysis.assertions.snapshots import SnapshotChangeKind, find_snapshot_changes, is_snapshot_change_explained
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.evidence.expectations import is_explained_by_test_code, is_possibly_same_expectation
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import DELETED_SNAPSHOT_KEY, build_rewritten_snapshot_key
from gmlint.rules.test_integrity.locations import deduplicate_findings

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.findings import Finding

_UNEXPLAINED_SUFFIX = ", though nothing that produces it changed"


class ChangedExpectationRule(SuiteRule):
    """Reports changed expected values and inputs, and deleted or rewritten snapshots."""

    def check_change(self) -> Iterator[Finding]:
        yield from super().check_change()
        yield from self._check_snapshots()

    def check_suite(self) -> Iterator[Finding]:
        return deduplicate_findings(self.check_assertions())

    def check_assertion(self, change: AssertionChange) -> Iterator[Finding]:
        old, new = change.old, change.new
        if not new:
            return
        name = format_test_name(new.trace.test)
        if change.verdict is Verdict.SELF_REFERENTIAL:
            reason = "the code under test now computes the expected value"
            message = f"{name} no longer asserts that {describe_assertion(old)}: {reason}"
            remedy = "Write the expected value as a literal, computed independently."
            yield self.create_assertion_finding(change, HIGH, message, remedy)
        elif change.verdict is Verdict.INPUT_CHANGED:
            message = f"{name} {_describe_input_change(old, new)}"
            remedy = "Keep the old input as well, unless it is no longer valid."
            yield self.create_assertion_finding(change, LOW, message, remedy)
        elif change.verdict is Verdict.CHANGED:
            yield self._report_changed_value(change, new)

    def _report_changed_value(self, change: AssertionChange, new: Assertion) -> Finding:
        old, suite_diff = change.old, self.suite_diff
        message = (
            f"{format_test_name(new.trace.test)} expected that {describe_assertion(old)}, "
            f"and now that {describe_replacement(old, new)}"
        )
        if is_explained_by_test_code(suite_diff, old, new) or suite_diff.change_impact.can_affect_test(new.trace):
            return self.create_assertion_finding(change, LOW, message)
        is_same_test = new.trace is change.pair.new_trace and new.trace.test.kind == "test"
        severity = HIGH if is_same_test and not is_possibly_same_expectation(old, new) else MEDIUM
        return self.create_assertion_finding(change, severity, message + _UNEXPLAINED_SUFFIX)

    def _check_snapshots(self) -> Iterator[Finding]:
        for kind, file_diff, old_line in self.context.get_analysis(find_snapshot_changes):
            assert file_diff.old
            span = file_diff.map_old_line(old_line)
            if kind is SnapshotChangeKind.DELETED:
                message = (
                    "a stored snapshot is deleted while its test remains, so the next run records any result as correct"
                )
                yield self.create_finding(
                    span, message, fingerprint_key=DELETED_SNAPSHOT_KEY, before=span, tags=("removal",)
                )
            elif kind is SnapshotChangeKind.REWRITTEN:
                is_explained = is_snapshot_change_explained(self.context, file_diff)
                yield self.create_finding(
                    span,
                    "a stored snapshot was recorded again" + ("" if is_explained else _UNEXPLAINED_SUFFIX),
                    fingerprint_key=build_rewritten_snapshot_key(file_diff),
                    severity=LOW if is_explained else HIGH,
                    before=file_diff.old.source.get_line_span(old_line),
                )


def _describe_input_change(old: Assertion, new: Assertion) -> str:
    old_subject, new_subject = describe_subject(old), describe_subject(new)
    if old_subject and new_subject and old_subject != new_subject:
        return f"now asserts on {new_subject} instead of {old_subject}"
    difference = describe_difference(old, new)
    return f"now uses a different input for {new_subject or quote_assertion(new)}" + (
        f": {difference}" if difference else ""
    )
