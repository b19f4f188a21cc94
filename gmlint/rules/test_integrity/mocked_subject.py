"""`tests/mocked-subject`: a mock, or a copy in the test code, replaces the code under test."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.copied_subject import find_copied_subjects
from gmlint.analysis.assertions.formatting import INEFFECTIVE_REASON_TEXTS, describe_assertion, format_test_name
from gmlint.analysis.assertions.mocks import find_mocked_subjects
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.findings import HIGH
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import build_test_detail_key
from gmlint.rules.test_integrity.locations import deduplicate_by_line, deduplicate_findings, find_line_span

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.findings import Finding


class MockedSubjectRule(SuiteRule):
    """Reports the mock or copy or, where none is found, each assertion that no longer reaches the code under test."""

    def check_suite(self) -> Iterator[Finding]:
        findings = list(deduplicate_by_line(chain.from_iterable(map(self.check_test, self.suite_diff.pairs))))
        yield from findings
        # One finding at the replacement is clearer than one at each assertion that it affects.
        reported_paths = {finding.path for finding in findings}
        assertion_findings = deduplicate_findings(self.check_assertions())
        yield from (finding for finding in assertion_findings if finding.path not in reported_paths)

    def check_test(self, pair: TestPair) -> Iterator[Finding]:
        trace = pair.new_trace
        if not trace or trace.test.kind != "test":
            return
        test = trace.test
        for target, (module, statement) in find_mocked_subjects(pair, trace):
            name = target.member or target.owner
            yield self.create_finding(
                find_line_span(module, str(name), statement.start, max(statement.end, test.end)),
                f"{format_test_name(test)} replaces `{name}` with a mock and then asserts on the mock's result",
                fingerprint_key=build_test_detail_key(test, name),
            )
        for name, binding, source_path in find_copied_subjects(self.suite_diff, pair):
            yield self.create_finding(
                find_line_span(test.module, name, binding.start, binding.end),
                f"{format_test_name(test)} now tests its own copy of `{name}`, not the one in `{source_path}`",
                fingerprint_key=name,
            )

    def check_assertion(self, change: AssertionChange) -> Iterator[Finding]:
        if change.ineffective_reason is IneffectiveReason.SUBJECT_MOCKED:
            name = format_test_name(change.pair.new or change.old.trace.test)
            reason_text = INEFFECTIVE_REASON_TEXTS[change.ineffective_reason]
            message = f"{name} no longer asserts that {describe_assertion(change.old)}: the assertion {reason_text}"
            yield self.create_assertion_finding(change, HIGH, message)
