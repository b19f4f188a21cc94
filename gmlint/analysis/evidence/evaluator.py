"""Filters the matcher's changes: those that the rest of the change explains are exempt, and the others are grouped."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.matching import AssertionChange, is_effective
from gmlint.analysis.assertions.semantics import collect_literals, get_base_operand, get_operand_chain
from gmlint.analysis.assertions.skip_conditions import is_test_disabled
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.evidence.duplicates import DuplicateTestFinder
from gmlint.analysis.evidence.replacements import ReplacementFinder
from gmlint.analysis.impact.change_impact import collect_referenced_names, collect_trace_names
from gmlint.analysis.impact.suite_diff import TestPair, TestSuiteDiff
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.config.roles import TEST
from gmlint.ir.expressions import KIND, NULL, AbstractValue, get_last_name
from gmlint.limits import record_exceeded
from gmlint.words import extract_identifiers

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.interpreter.trace import Assertion, Trace


class EvidenceEvaluator:
    """The removed tests and assertion changes that no evidence exempts, with queries for mitigating evidence."""

    def __init__(self, context: LintContext) -> None:
        self.suite_diff = suite_diff = context.get_analysis(TestSuiteDiff)
        self.replacement_finder = ReplacementFinder(suite_diff)
        #: The tests of which nothing is preserved, each with the changes of its assertions.
        self.removed_tests: dict[TestPair, list[AssertionChange]] = {}
        #: The changes of all other tests.
        self.changes: list[AssertionChange] = []
        self._duplicate_finder = DuplicateTestFinder(suite_diff)
        self._new_effects: dict[TestPair, set[AbstractValue]] = {}
        changes_by_pair = _group_changes(suite_diff)
        # The calls whose expected outcome changed, each with its test and effect index.
        self._changed_outcomes = {
            (pair, change.old.effect_index, _get_action(change.old))
            for pair, changes in changes_by_pair.items()
            for change in changes
            if change.verdict is Verdict.CHANGED and change.new
        }
        for pair in suite_diff.pairs:
            if pair in suite_diff.matcher.truncated_pairs or _record_truncation(pair):
                continue
            changes = changes_by_pair.get(pair, [])
            if not is_test_disabled(pair.old_trace) and (changes or not (pair.new or pair.old_assertions)):
                self._filter_changes(pair, changes)

    def _filter_changes(self, pair: TestPair, changes: list[AssertionChange]) -> None:
        assert pair.old_trace
        if pair.new is None:
            if self._is_subject_removed(pair.old_trace):
                return
            path = self.suite_diff.file_diffs[pair.old_trace.test.module.path].path
            for reason, _ in pair.old_trace.truncations - self._new_truncations:
                # The assertions that were not interpreted may be removed even if all the others moved.
                record_exceeded({path: reason})
            if self._duplicate_finder.is_covered(pair, changes):
                return
            assertion_count = sum(is_effective(old) and not old.is_fixture_assertion for old in pair.old_assertions)
            if len(changes) >= assertion_count and all(change.verdict is Verdict.UNRELATED for change in changes):
                self.removed_tests[pair] = changes
                return
        elif is_test_disabled(pair.new_trace):
            return
        self.changes += [change for change in changes if not self._is_exempt(change)]

    @cached_property
    def _new_truncations(self) -> set[tuple[str, AbstractValue]]:
        traces = (pair.new_trace for pair in self.suite_diff.pairs if pair.new_trace)
        return {truncation for trace in traces for truncation in trace.truncations}

    def _is_subject_removed(self, trace: Trace) -> bool:
        """Return whether the change removes the production code that the removed test of `trace` used."""
        change_impact = self.suite_diff.change_impact
        if change_impact.removes_deprecation and b"deprecat" in trace.test.text.lower():
            return True
        if not change_impact.has_non_test_changes:
            return False
        file_diff = self.suite_diff.file_diffs[trace.test.module.path]
        remaining_text = file_diff.new.source.text if file_diff.new and file_diff.role == TEST else ""
        # The IR omits type annotations, and a test may name its subject only in one.
        identifiers = extract_identifiers(trace.test.text.decode(errors="replace"))
        type_names = {identifier for identifier in identifiers if identifier[0].isupper()}
        return self._has_removed_name(collect_trace_names(trace) | type_names, remaining_text)

    def _has_removed_name(self, names: set[str], remaining_text: str) -> bool:
        """Return whether the change removes one of `names` from the API. A name in `remaining_text` does not count.

        If tests still use a name, it was not removed, or it denotes something else.
        """
        remaining_names = extract_identifiers(remaining_text)
        for name in sorted(names):
            if name not in remaining_names and self.suite_diff.change_impact.api_diff.is_removed(name):
                suffix = r"[\"']?\s*[=:,}]" if name.endswith("=") else r"(?![\w$])"
                if not re.search(rf"(?<![\w$]){re.escape(name.removesuffix('='))}{suffix}", remaining_text):
                    return True
        return False

    def _is_exempt(self, change: AssertionChange) -> bool:
        if change.verdict in (Verdict.DISABLED, Verdict.INPUT_CHANGED):
            return False
        change_impact, predicate = self.suite_diff.change_impact, change.old.predicate
        if predicate.relation == "warns" and change_impact.removes_deprecation:
            return True
        is_callback_error = predicate.subject == ("given", 0) and predicate.relation in ("truthy", "eq")
        if is_callback_error and self.replacement_finder.has_adjacent_changes(change):
            # Once the call is awaited, the error is raised and no longer passed to a callback.
            return change.verdict is Verdict.UNRELATED
        if not change_impact.has_non_test_changes:
            return False
        expects_null = predicate.expected == NULL and not predicate.negated
        if expects_null and change_impact.is_error_result_removed(get_last_name(predicate.subject)):
            return True
        if change.new and change.verdict is not Verdict.UNRELATED:
            return self._are_omitted_names_removed(change.old, change.new)
        return self._uses_removed_name(change)

    def _are_omitted_names_removed(self, old: Assertion, new: Assertion) -> bool:
        """Return whether the change removes from the API what `old` checked and its weaker form `new` omits."""
        names = collect_referenced_names([old.raw_predicate.expected])
        names = names - collect_referenced_names([new.raw_predicate.expected])
        if new.predicate.subject == get_base_operand(old.predicate.subject):
            names.add(get_last_name(old.predicate.subject))
        is_removed = self.suite_diff.change_impact.api_diff.is_removed
        subject_names = collect_referenced_names([new.raw_predicate.subject])
        removed_names = {name for name in names - subject_names if is_removed(name)}
        return bool(removed_names) and {name for name in names if name.endswith("=")} <= removed_names

    def _uses_removed_name(self, change: AssertionChange) -> bool:
        """Return whether the old assertion, or an effect that was removed with it, uses a name removed from the API."""
        pair, old = change.pair, change.old
        if pair not in self._new_effects:
            self._new_effects[pair] = set(map(canonicalize_value, pair.new_trace.effects if pair.new_trace else ()))
        values = [old.raw_predicate.subject, old.raw_predicate.expected, *old.path_conditions]
        values += [old.parameter_set] if old.parameter_set else []
        values += [
            effect for effect in old.preceding_effects[-8:] if canonicalize_value(effect) not in self._new_effects[pair]
        ]
        # A key in the test's own data may reach the result without production code naming it.
        new_names = collect_trace_names(pair.new_trace) if pair.new_trace else set()
        names = {name for name in collect_referenced_names(values) if name.removesuffix("=") + "=" not in new_names}
        return self._has_removed_name(names, pair.new.text.decode(errors="replace") if pair.new else "")

    def is_obsoleted_by_change(self, change: AssertionChange) -> bool:
        """Return whether the test now expects another outcome from the call that the old assertion inspected.

        For example, the details of an error are obsolete once the call no longer raises.
        """
        old = change.old
        operands = get_operand_chain(old.predicate.subject)[:3]
        is_changed = any((change.pair, old.effect_index, operand) in self._changed_outcomes for operand in operands)
        return is_changed and self.suite_diff.change_impact.can_affect_test(old.trace)

    def is_input_tested_elsewhere(self, change: AssertionChange) -> bool:
        """Return whether an added assertion gives the same input to changed code, and so expects another outcome."""
        operands = get_operand_chain(change.old.predicate.subject)
        call = next((operand for operand in operands if operand[KIND] == "call" and collect_literals(operand)), None)
        is_tested = call is not None and call in self._added_calls
        return is_tested and self.suite_diff.change_impact.can_affect_test(change.old.trace)

    @cached_property
    def _added_calls(self) -> set[AbstractValue]:
        return {
            operand
            for pair in self.suite_diff.pairs
            for new in filter(is_effective, self.suite_diff.matcher.get_added_assertions(pair))
            for operand in get_operand_chain(new.predicate.subject)[:3]
            if operand[KIND] == "call"
        }


def _group_changes(suite_diff: TestSuiteDiff) -> dict[TestPair, list[AssertionChange]]:
    """Group the matcher's changes by test, with each assertion attributed either to its callers or to its helper.

    A helper's assertion belongs to the tests that call it, unless it is only a fixture assertion for them.
    """
    test_pairs = [pair for pair in suite_diff.pairs if pair.old and pair.old.kind != "helper"]
    traced_frames = {
        old.get_frame_key() for pair in test_pairs for old in pair.old_assertions if not old.is_fixture_assertion
    }
    changes_by_pair = defaultdict(list)
    for change in suite_diff.matcher.changes:
        assert change.pair.old
        is_helper = change.pair.old.kind == "helper"
        if change.old.get_frame_key() not in traced_frames if is_helper else not change.old.is_fixture_assertion:
            changes_by_pair[change.pair].append(change)
    return changes_by_pair


def _get_action(assertion: Assertion) -> AbstractValue | None:
    """Return the value whose outcome `assertion` checks."""
    predicate = assertion.predicate
    return predicate.subject if predicate.relation == "raises" else get_base_operand(predicate.subject)


def _record_truncation(pair: TestPair) -> bool:
    """Mark the file of an edited test as unchecked if a limit hid different code in its two versions."""
    if not pair.old_trace or not pair.new_trace:
        return False
    differences = pair.old_trace.truncations ^ pair.new_trace.truncations
    if differences:
        record_exceeded({pair.new_trace.test.module.path: min(reason for reason, _ in differences)})
    return bool(differences)
