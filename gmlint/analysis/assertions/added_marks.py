"""Finds the skip, retry and focus marks that a change adds to a test."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.skip_conditions import is_environment_condition, is_test_disabled
from gmlint.analysis.impact.change_impact import collect_referenced_names
from gmlint.analysis.interpreter.values import canonicalize_value, dereference_variable, evaluate_condition
from gmlint.ir.expressions import KIND, LABEL, get_children, walk_expression

if TYPE_CHECKING:
    from collections.abc import Hashable

    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.marks import Mark
    from gmlint.analysis.interpreter.trace import Trace


def find_added_marks(pair: TestPair) -> list[Mark]:
    """Return the new marks of `pair` that neither repeat an old mark nor replace one with the same effect."""
    old_marks = pair.old_trace.marks if pair.old_trace else []
    new_marks = pair.new_trace.marks if pair.new_trace else []
    if pair.old_trace and is_test_disabled(pair.old_trace):
        was_focused = any(mark.kind == "only" for mark in old_marks)
        return [] if was_focused else [mark for mark in new_marks if mark.kind == "only"][:1]
    old_keys = set(map(_get_exact_key, old_marks))
    unmatched_counts = Counter(map(_get_effect_key, old_marks))
    unmatched_counts.subtract(_get_effect_key(mark) for mark in new_marks if _get_exact_key(mark) in old_keys)
    added = []
    for mark in new_marks:
        if _get_exact_key(mark) not in old_keys and evaluate_condition(mark.condition) is not False:
            key = _get_effect_key(mark)
            unmatched_counts[key] -= 1
            if unmatched_counts[key] < 0:
                added.append(mark)
    return added


def _get_exact_key(mark: Mark) -> Hashable:
    return mark.kind, canonicalize_value(mark.condition), mark.parameter_set and canonicalize_value(mark.parameter_set)


def _get_effect_key(mark: Mark) -> Hashable:
    effect = mark.kind if mark.kind in ("only", "retry") else "disable"
    return effect, is_unconditional(mark), mark.parameter_set and canonicalize_value(mark.parameter_set)


def is_unconditional(mark: Mark) -> bool:
    condition = mark.condition
    # Other code may set a flag inside the condition, such as one that records whether an import succeeded.
    if condition[KIND] != "held" and any(node[KIND] == "held" for node in walk_expression(condition)):
        return False
    return bool(
        evaluate_condition(dereference_variable(condition)) or evaluate_condition(canonicalize_value(condition))
    )


def is_early_return_replacement(pair: TestPair, mark: Mark) -> bool:
    """Return whether every old assertion of `pair` was already conditional on the names that `mark` reads."""
    names = collect_referenced_names([mark.condition])
    return bool(pair.old_assertions and names) and all(
        names <= collect_referenced_names(old.path_conditions) for old in pair.old_assertions
    )


def is_conditional_on_result(trace: Trace, mark: Mark) -> bool:
    """Return whether the condition of `mark` reads a subject of `trace`, or catches the failure of an assertion."""
    nodes = set(walk_expression(canonicalize_value(mark.condition)))
    if any(node[KIND] == "other" and node[LABEL] == "raised" for node in nodes):
        if any(assertion.ineffective_reason for assertion in trace.assertions):
            return True
    elif is_environment_condition([mark.condition], trace.test):
        return False
    subjects = (assertion.predicate.subject for assertion in trace.assertions)
    return any(get_children(subject) and subject in nodes for subject in subjects)
