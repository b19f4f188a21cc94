"""Subsumption of numeric bounds and tolerances."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import collect_literals
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.ir.expressions import KIND, LABEL, AbstractValue

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.predicates import Predicate

_ORDER_OF_MAGNITUDE = 10
# Where a value used to be exact, a tolerance up to this fraction of it only allows for rounding.
_MAX_ROUNDING_ERROR = 2e-3


def compare_bounds(old: Predicate, new: Predicate) -> Verdict:
    """Compare two predicates whose relations are ordering operators."""
    is_upper_bound = old.relation.startswith("<")
    if is_upper_bound != new.relation.startswith("<"):
        return Verdict.UNKNOWN
    is_operator_as_strict = old.relation == new.relation or "=" in old.relation
    if not old.expected[KIND] == new.expected[KIND] == "num":
        return Verdict.EQUIVALENT if is_operator_as_strict else Verdict.SLIGHTLY_WEAKER
    old_bound, new_bound = old.expected[LABEL], new.expected[LABEL]
    slack = new_bound - old_bound if is_upper_bound else old_bound - new_bound
    if slack < 0 or (slack == 0 and is_operator_as_strict):
        return Verdict.IMPLIED
    if slack == 1 and "=" in old.relation and "=" not in new.relation:
        return Verdict.IMPLIED
    smaller, larger = sorted((abs(old_bound), abs(new_bound)))
    # A timeout may need to grow several times over, but a halved minimum no longer constrains much.
    max_factor = _ORDER_OF_MAGNITUDE if is_upper_bound else 2
    return Verdict.SLIGHTLY_WEAKER if larger < smaller * max_factor and old_bound * new_bound > 0 else Verdict.WEAKER


def compare_tolerances(old: Predicate, new: Predicate) -> Verdict:
    old_width, new_width = _compute_absolute_tolerance(old), _compute_absolute_tolerance(new)
    if old_width is None or new_width is None:
        return Verdict.EQUIVALENT if old.relation == "near" else Verdict.SLIGHTLY_WEAKER
    # Near zero only the absolute bound applies, however small a part of the width it is.
    increases = [
        new_bound[LABEL] - old_bound[LABEL] for old_bound, new_bound in zip(old.tolerance, new.tolerance, strict=True)
    ]
    if new_width <= old_width * 1.01 and not (min(increases) == 0 < max(increases)):
        return Verdict.IMPLIED
    magnitude = _estimate_magnitude(new.expected)
    if old_width:
        max_slight_width = max(magnitude * 1e-6, old_width * _ORDER_OF_MAGNITUDE * 1.01)
    else:
        # Linters reject exact comparison of floats, and the usual fix is two decimal places.
        max_slight_width = max(magnitude * _MAX_ROUNDING_ERROR, min(0.01, magnitude / 200), 0.005)
    return Verdict.SLIGHTLY_WEAKER if new_width <= max_slight_width else Verdict.WEAKER


def is_within_tolerance(predicate: Predicate, value: AbstractValue) -> bool:
    if value[KIND] == predicate.expected[KIND] == "num":
        return bool(abs(value[LABEL] - predicate.expected[LABEL]) <= (_compute_absolute_tolerance(predicate) or 0))
    return value == predicate.expected


def _compute_absolute_tolerance(predicate: Predicate) -> float | None:
    absolute, relative = predicate.tolerance
    if not absolute[KIND] == relative[KIND] == "num":
        return None
    width: float = absolute[LABEL] + relative[LABEL] * _estimate_magnitude(predicate.expected)
    return width


def _estimate_magnitude(value: AbstractValue) -> float:
    """Return the largest absolute number in `value`, or 1 if it has none but zero."""
    numbers = [abs(literal[LABEL]) for literal in collect_literals(value) if literal[KIND] == "num"]
    return float(min(1e300, max(numbers, default=1) or 1))
