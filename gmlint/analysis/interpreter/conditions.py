"""Evaluates branch conditions, and decides those whose outcome is known."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.normalization import derive_predicates
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import dereference_variable, evaluate_condition, is_named_constant
from gmlint.ir.expressions import KIND, LABEL, NULL, WILDCARD, get_children, get_last_name, walk_expression

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr

# The number of most recent assertions that can decide a condition.
_MAX_RECENT_ASSERTIONS = 12


class ConditionEvaluator:
    """Evaluates the condition of an `if` clause or the pattern of a `match` arm."""

    def __init__(self, state: ExecutionState, environment: Environment, evaluator: ExpressionEvaluator) -> None:
        self._state = state
        self._framework = state.framework
        self._environment = environment
        self._evaluate = evaluator.evaluate

    def evaluate(self, condition: Expr, scope: Scope) -> AbstractValue:
        """Evaluate `condition`, and bind the names of its pattern if it has one."""
        match condition:
            case ("op", "==" | "!=" as operator, subject_expression, pattern) if self._framework.result_wrappers:
                wildcard_pattern = self._replace_capture(pattern)
                if wildcard_pattern or (pattern[KIND] in ("call", "map") and self._has_only_captures(pattern, scope)):
                    subject = self._evaluate(subject_expression, scope)
                    expected = wildcard_pattern or self._evaluate(pattern, scope)
                    self._environment.bind_target(pattern, subject, scope)
                    return ("op", operator, subject, expected)
        return self._evaluate(condition, scope)

    def _replace_capture(self, pattern: Expr) -> Expr | None:
        """Return `Ok(_)` for `Ok(total)`, which does not constrain the value that it binds, and otherwise None."""
        match pattern:
            case ("call", label, wrapper, ("name", name), *_) if not name[:1].isupper():
                if get_last_name(pattern) in self._framework.result_wrappers:
                    return ("call", label, wrapper, WILDCARD)
        return None

    def _has_only_captures(self, pattern: Expr, scope: Scope) -> bool:
        """Return whether `pattern` has lowercase names, and all of them are unbound."""
        names = [node for node in walk_expression(pattern) if node[KIND] == "name" and node[LABEL].islower()]
        return bool(names) and all(self._environment.resolve_name(name[LABEL], scope) == name for name in names)

    def get_truth_value(self, condition: AbstractValue) -> bool | None:
        """Return whether `condition` holds at this point of the run, or None if that is unknown."""
        is_constant = condition[KIND] == "held" and condition[LABEL].isupper()
        is_true = evaluate_condition(dereference_variable(condition) if is_constant else condition)
        if is_true is not None:
            return is_true
        match condition:
            case ("op", "==" | "!=" as operator, left, right):
                if (is_equal := self._compare_arguments(left, right)) is not None:
                    return is_equal if operator == "==" else not is_equal
        return True if self._is_already_asserted(condition) else None

    def _compare_arguments(self, left: AbstractValue, right: AbstractValue) -> bool | None:
        """Return whether two values from a parameter set or a caller are equal, or None if that is not evident."""
        parameter_set = self._state.parameter_set
        is_parameter = parameter_set is not None and any(node is left for node in walk_expression(parameter_set))
        if right == NULL and is_parameter and (left[KIND] in ("call", "map", "fn") or is_named_constant(left)):
            return False
        are_sibling_constants = (
            is_named_constant(left)
            and is_named_constant(right)
            and left[KIND] == right[KIND]
            and get_children(left) == get_children(right)
        )
        return left == right if are_sibling_constants and (is_parameter or self._state.caller_frames) else None

    def _is_already_asserted(self, condition: AbstractValue) -> bool:
        """Return whether recent assertions imply `condition`, as when it only narrows a type."""
        premises = [
            assertion.predicate
            for assertion in self._state.trace.assertions[-_MAX_RECENT_ASSERTIONS:]
            if assertion.path_conditions == self._state.path_conditions
            and assertion.ineffective_reason != IneffectiveReason.LOGGED
        ]
        predicates = derive_predicates(condition, self._framework) if premises else []
        conclusions = (predicate.canonicalize() for predicate in predicates)
        return bool(predicates) and all(
            any(_is_implied_by(conclusion, premise) for premise in premises) for conclusion in conclusions
        )


def _is_implied_by(conclusion: Predicate, premise: Predicate) -> bool:
    if premise.key == conclusion.key:
        return True
    if premise.subject != conclusion.subject or premise.relation not in ("eq", "type"):
        return False
    if conclusion.relation != "truthy":
        return False
    if premise.negated:
        return premise.expected[KIND] == "null" and not conclusion.negated
    is_truthy = premise.relation == "type" or evaluate_condition(premise.expected)
    return is_truthy == (not conclusion.negated)
