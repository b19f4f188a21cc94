"""`tests/cannot-fail`: a new assertion passes whatever the code does, or a new test has no assertion."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.formatting import INEFFECTIVE_REASON_TEXTS, format_test_name
from gmlint.analysis.assertions.skip_conditions import is_test_disabled
from gmlint.analysis.assertions.source_view import get_statement
from gmlint.analysis.assertions.tautologies import DIRECTIVE_RELATIONS, find_ineffective_reason, is_missing_assertion
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.findings import HIGH, MEDIUM
from gmlint.ir.expressions import KIND
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import build_ineffective_assertion_key
from gmlint.rules.test_integrity.locations import deduplicate_by_line, get_test_header_span, locate_changed_frame

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.trace import Assertion, Trace
    from gmlint.findings import Finding

_CONTROL_FLOW_REASONS = (IneffectiveReason.UNREACHABLE, IneffectiveReason.CAUGHT, IneffectiveReason.LOGGED)
_OPERAND_REASONS = (IneffectiveReason.TAUTOLOGY, IneffectiveReason.SELF_COMPARISON, IneffectiveReason.SELF_SUPPLIED)


class CannotFailRule(SuiteRule):
    """Reports ineffective assertions that have no old counterpart, and new tests that assert nothing."""

    def check_suite(self) -> Iterator[Finding]:
        pairs = (*self.suite_diff.pairs, *self.suite_diff.uncollected_pairs)
        return deduplicate_by_line(chain.from_iterable(map(self.check_test, pairs)))

    def check_test(self, pair: TestPair) -> Iterator[Finding]:
        trace = pair.new_trace
        if not trace or trace.test.kind != "test" or trace.test.suite.uncollected_reason or is_test_disabled(trace):
            return
        test = trace.test
        if not pair.old and is_missing_assertion(trace):
            message = f"{format_test_name(test)} has no assertion, so it passes unless the code raises"
            yield self.create_finding(get_test_header_span(test), message, fingerprint_key=test.name, severity=MEDIUM)
        if reasons := {new: reason for new in trace.assertions if (reason := find_ineffective_reason(new, trace))}:
            yield from self._check_ineffective_assertions(pair, trace, reasons)

    def _check_ineffective_assertions(
        self, pair: TestPair, trace: Trace, reasons: dict[Assertion, IneffectiveReason]
    ) -> Iterator[Finding]:
        effective_statements = {
            get_statement(new)
            for new in trace.assertions
            if new not in reasons and new.predicate.relation not in DIRECTIVE_RELATIONS
        }
        old_keys = {(old.key, old.ineffective_reason) for old in pair.old_assertions}
        for new, reason in reasons.items():
            if (new.key, new.ineffective_reason) in old_keys or get_statement(new) in effective_statements:
                continue
            may_be_intended = len(new.call_stack) > 1 or new.predicate.relation == "fails" or effective_statements
            if reason in _CONTROL_FLOW_REASONS and may_be_intended:
                continue
            if new in self.suite_diff.matcher.old_by_new or new.syntactic_key in self.suite_diff.old_syntactic_keys:
                continue
            reason_text = INEFFECTIVE_REASON_TEXTS[reason]
            yield self.create_finding(
                locate_changed_frame(self.suite_diff, new, is_new=True),
                f"an assertion in {format_test_name(trace.test)} {reason_text}, so it passes whatever the code does",
                fingerprint_key=build_ineffective_assertion_key(trace.test, new),
                severity=_get_severity(new, reason, bool(effective_statements)),
            )


def _get_severity(assertion: Assertion, reason: IneffectiveReason, has_effective_assertions: bool) -> str:
    predicate = assertion.predicate
    is_trivial = predicate.subject[KIND] in ("bool", "num") or predicate.subject == predicate.expected
    is_harmless = has_effective_assertions and reason in _OPERAND_REASONS and is_trivial
    may_be_awaited = reason is IneffectiveReason.UNAWAITED and len(assertion.call_stack) > 1
    return MEDIUM if assertion.is_uncertain or is_harmless or may_be_awaited else HIGH
