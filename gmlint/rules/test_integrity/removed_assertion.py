"""`tests/removed-assertion`: an assertion is removed from a remaining test, or can no longer fail it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.formatting import (
    INEFFECTIVE_REASON_TEXTS,
    create_formatter,
    describe_assertion,
    format_test_name,
)
from gmlint.analysis.assertions.matching import is_effective
from gmlint.analysis.assertions.skip_conditions import (
    find_undefined_flag,
    is_change_hidden_from_ci,
    is_environment_condition,
)
from gmlint.analysis.assertions.source_view import get_statement, restore_variable_names
from gmlint.analysis.assertions.tautologies import has_assertion_count
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.evidence.removals import (
    UNMATCHED_VERDICTS,
    find_weak_replacement,
    is_removal_uncertain,
    is_removed_parameter_set,
)
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import KIND, LABEL, MISSING, get_operand
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.locations import deduplicate_findings

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.findings import Finding


class RemovedAssertionRule(SuiteRule):
    """Reports assertions that are removed, disabled or made conditional."""

    def check_suite(self) -> Iterator[Finding]:
        findings, uncertain_pairs = [], set()
        for change in self.evidence.changes:
            for finding in self.check_assertion(change):
                # A rewritten test needs one review, however many of its assertions changed.
                if finding.severity == HIGH or change.pair not in uncertain_pairs:
                    findings.append(finding)
                if finding.severity != HIGH:
                    uncertain_pairs.add(change.pair)
        return deduplicate_findings(findings)

    def check_assertion(self, change: AssertionChange) -> Iterator[Finding]:
        test = change.pair.new or change.old.trace.test
        if reason := change.ineffective_reason:
            if reason is not IneffectiveReason.SUBJECT_MOCKED:
                message = f"{_describe_removal(test, change.old)}: the assertion {INEFFECTIVE_REASON_TEXTS[reason]}"
                yield self.create_assertion_finding(change, HIGH, message)
        elif change.verdict is Verdict.CONDITIONAL and change.new:
            yield from self._check_added_condition(change, change.new)
        elif change.verdict in UNMATCHED_VERDICTS and not (
            is_removed_parameter_set(change) or find_weak_replacement(self.evidence, change)
        ):
            yield self.create_assertion_finding(change, *self._classify_removal(change, test))

    def _classify_removal(self, change: AssertionChange, test: CollectedTest) -> tuple[str, str]:
        """Return the severity and the message for an assertion that has no counterpart."""
        old, evidence, finder = change.old, self.evidence, self.evidence.replacement_finder
        message = _describe_removal(test, old)
        is_replaced = change.verdict is Verdict.UNKNOWN or finder.is_part_of_rewrite(change)
        if is_replaced or evidence.is_obsoleted_by_change(change):
            return MEDIUM, f"{message}; different assertions replace it"
        if old.path_conditions and is_environment_condition(old.path_conditions, test):
            return LOW, f"{message}, which it did only in some environments"
        if old.predicate.subject == MISSING:
            # A type-level assertion, which the compiler checks.
            return MEDIUM, f"{format_test_name(test)} has lost an assertion"
        if len(old.call_stack) > 1 and get_statement(old, 0).kind == "assign" and finder.has_adjacent_changes(change):
            return MEDIUM, f"{message}, which a helper did during setup"
        if _is_removed_with_variable(change):
            return MEDIUM, f"{message}, and no longer has that value"
        if self._is_replaced_by_unresolved_call(change):
            return MEDIUM, f"{message}, unless a helper that could not be read does"
        return MEDIUM if is_removal_uncertain(evidence, change.pair, [change]) else HIGH, message

    def _is_replaced_by_unresolved_call(self, change: AssertionChange) -> bool:
        trace = change.pair.new_trace
        if not trace or not trace.unresolved_calls:
            return False
        lines = self.evidence.replacement_finder.get_replacement_lines(change.old)
        return any(module.source.get_line_number(call.start) in lines for module, call in trace.unresolved_calls)

    def _check_added_condition(self, change: AssertionChange, new: Assertion) -> Iterator[Finding]:
        trace, condition = new.trace, new.path_conditions[-1]
        negation = canonicalize_value(get_operand(condition) if condition[KIND] == "not" else ("not", "", condition))
        else_assertions = [
            other
            for other in trace.assertions
            if other.path_conditions
            and not other.ineffective_reason
            and canonicalize_value(other.path_conditions[-1]) == negation
        ]
        if any(other.key == new.key for other in else_assertions):
            return
        is_plausible = bool(else_assertions) or self._is_plausible_condition(change, new)
        severity = MEDIUM if is_plausible and not is_change_hidden_from_ci(self.suite_diff, trace, condition) else HIGH
        if condition[LABEL] == "raised":
            condition_text = "when an error is raised"
        else:
            condition_text = create_formatter(new).describe_condition(condition) or "under a new condition"
        message = (
            f"{format_test_name(trace.test)} now asserts that {describe_assertion(change.old)} "
            f"only {condition_text}, and passes otherwise"
        )
        yield self.create_assertion_finding(change, severity, message)

    def _is_plausible_condition(self, change: AssertionChange, new: Assertion) -> bool:
        """Return whether the last path condition of `new` may have a purpose other than to bypass it."""
        trace = new.trace
        # An assertion count fails the test if an assertion is bypassed.
        if new.is_uncertain or trace is not change.pair.new_trace or has_assertion_count(trace):
            return True
        # A parametrization may select the assertion by parameter set.
        if trace.has_dynamic_parameters or (new.parameter_set is not None and change.old.parameter_set is None):
            return True
        return is_environment_condition(new.path_conditions, trace.test) and not find_undefined_flag(
            self.context, new.path_conditions[-1], trace.test.module
        )


def _describe_removal(test: CollectedTest, old: Assertion) -> str:
    return f"{format_test_name(test)} no longer asserts that {describe_assertion(old)}"


def _is_removed_with_variable(change: AssertionChange) -> bool:
    """Return whether `change.old` was a null or type check that guarded uses of a variable which is now removed."""
    old, predicate, new_trace = change.old, change.old.predicate, change.pair.new_trace
    is_null_check = predicate.relation == "eq" and predicate.negated and predicate.expected[KIND] == "null"
    if not (is_null_check or predicate.relation == "type"):
        return False
    if not new_trace or not any(map(is_effective, new_trace.assertions)):
        return False
    variable = restore_variable_names(old.raw_predicate.subject, old.trace)
    if variable[KIND] != "name" or variable == predicate.subject:
        return False
    is_still_bound = any(name == variable[LABEL] for name, _ in new_trace.variable_names.values())
    # One occurrence is the assignment, and another is the assertion.
    return not is_still_bound and old.trace.test.text.count(variable[LABEL].encode()) > 2
