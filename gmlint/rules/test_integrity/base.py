"""The base class of the rules that compare the old and the new tests."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from gmlint.analysis.impact.suite_diff import TestSuiteDiff
from gmlint.findings import HIGH, MEDIUM
from gmlint.rules.base import Rule
from gmlint.rules.test_integrity.fingerprints import build_assertion_key
from gmlint.rules.test_integrity.indirect_findings import merge_indirect_findings
from gmlint.rules.test_integrity.locations import locate_changed_frame, locate_removal
from gmlint.rules.test_integrity.prefilters import has_changed_tests, has_old_tests

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.evidence.evaluator import EvidenceEvaluator
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class SuiteRule(Rule):
    """A rule whose findings about tests are adjusted for code that a patch omits or the grammar cannot parse.

    The findings of `check_file` concern no interpreted test, and are reported as they are.
    """

    #: Whether one hunk is enough to prove a finding. If not, the lines that a patch omits may explain it.
    is_proven_by_hunk: ClassVar[bool] = False

    def check_change(self) -> Iterator[Finding]:
        if has_changed_tests(self.context):
            file_diffs = {file_diff.path: file_diff for file_diff in self.context.file_diffs}
            for finding in merge_indirect_findings(self.suite_diff, self.check_suite()):
                file_diff = file_diffs.get(finding.path)
                if file_diff and file_diff.is_partial and finding.severity == HIGH and not self.is_proven_by_hunk:
                    finding.severity = MEDIUM
                if not (file_diff and _is_unparsed_removal(finding, file_diff)):
                    yield finding
        for file_diff in self.file_diffs:
            yield from self.check_file(file_diff)

    def check_suite(self) -> Iterable[Finding]:
        """Check all the pairs of `suite_diff`. Tests share statements, so a rule deduplicates across them."""
        raise NotImplementedError

    @cached_property
    def suite_diff(self) -> TestSuiteDiff:
        return self.context.get_analysis(TestSuiteDiff)

    @cached_property
    def evidence(self) -> EvidenceEvaluator:
        # A change that only adds tests does not need this analysis, which is slow to import.
        from gmlint.analysis.evidence.evaluator import EvidenceEvaluator

        return self.context.get_analysis(EvidenceEvaluator)

    def check_assertions(self) -> Iterator[Finding]:
        """Run `check_assertion` on each assertion change that no evidence exempts."""
        if has_old_tests(self.context):
            for change in self.evidence.changes:
                yield from self.check_assertion(change)

    def create_assertion_finding(
        self, change: AssertionChange, severity: str, message: str, remedy: str = ""
    ) -> Finding:
        """Return a finding about `change.old`, located at its counterpart or at the nearest remaining line."""
        old_span = locate_changed_frame(self.suite_diff, change.old, is_new=False)
        if change.new:
            span = locate_changed_frame(self.suite_diff, change.new, is_new=True)
        else:
            span = locate_removal(self.suite_diff, old_span, change.pair.new)
        return self.create_finding(
            span,
            message,
            fingerprint_key=build_assertion_key(change),
            severity=severity,
            before=old_span,
            remedy=remedy,
            tags=() if change.new else ("removal",),
        )


def _is_unparsed_removal(finding: Finding, file_diff: FileDiff) -> bool:
    """Return whether the code that `finding` reports as removed is still there, in a region with a parse error."""
    if "removal" not in finding.tags or not finding.before or not file_diff.old or not file_diff.new:
        return False
    return not file_diff.old.is_line_changed(finding.before.line) and file_diff.new.first_unparsed_line > 0
