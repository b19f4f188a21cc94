"""A coarse order of predicates by how few values they accept."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.numeric import compare_bounds
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.interpreter.predicates import ZERO
from gmlint.analysis.interpreter.values import ORDERING_OPERATORS
from gmlint.ir.expressions import KIND

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.predicates import Predicate


class Specificity(IntEnum):
    """What a predicate constrains. A higher value accepts fewer subjects."""

    NOTHING = 0
    EXISTENCE = 1
    TYPE = 2
    PARTIAL = 3
    EXACT = 4


EXACT_RELATIONS = ("eq", "near", "unordered", "snapshot")
_PARTIAL_RELATIONS = ("includes", "contains", "starts", "ends", "matches", "among", "within", *ORDERING_OPERATORS)
_OTHER_RELATIONS = {
    "type": Specificity.TYPE,
    "has": Specificity.TYPE,
    "truthy": Specificity.EXISTENCE,
    "anything": Specificity.NOTHING,
}


def get_specificity(predicate: Predicate) -> Specificity | None:
    """Return None for a matcher of unknown meaning."""
    if predicate.relation in EXACT_RELATIONS:
        return Specificity.EXISTENCE if predicate.negated else Specificity.EXACT
    if predicate.relation in _PARTIAL_RELATIONS:
        is_lower_bound = predicate.relation.startswith(">")
        is_nonempty_check = is_lower_bound and predicate.subject[KIND] == "len" and predicate.expected == ZERO
        return Specificity.EXISTENCE if is_nonempty_check else Specificity.PARTIAL
    return _OTHER_RELATIONS.get(predicate.relation)


def estimate_specificity(predicate: Predicate) -> Specificity:
    """Return `get_specificity`, with `PARTIAL` in place of None and `NOTHING`."""
    return get_specificity(predicate) or Specificity.PARTIAL


def compare_specificity(old: Predicate, new: Predicate) -> Verdict:
    """Compare predicates that have the same subject and different relations."""
    if old.relation in ORDERING_OPERATORS and new.relation in ORDERING_OPERATORS:
        return compare_bounds(old, new)
    old_level, new_level = get_specificity(old), get_specificity(new)
    if old_level is new_level is Specificity.EXISTENCE:
        return _compare_existence_checks(old, new)
    if old_level is Specificity.EXISTENCE and not (old.negated and old.relation == "truthy") and not new.negated:
        return Verdict.IMPLIED
    if old.negated or new_level is None:
        return Verdict.UNKNOWN
    if old_level is None:
        return Verdict.WEAKER if new_level <= Specificity.EXISTENCE else Verdict.UNKNOWN
    if new_level != old_level:
        return Verdict.WEAKER if new_level < old_level else Verdict.IMPLIED
    if new_level is Specificity.PARTIAL and old.expected == new.expected:
        is_unanchored = new.relation == "contains" and old.relation != "matches"
        return Verdict.SLIGHTLY_WEAKER if is_unanchored else Verdict.EQUIVALENT
    return Verdict.UNKNOWN


def _compare_existence_checks(old: Predicate, new: Predicate) -> Verdict:
    if old.relation == "truthy" and not old.negated and new.expected == ("null", "undefined"):
        return Verdict.SLIGHTLY_WEAKER
    return Verdict.IMPLIED if old.relation == "eq" and not new.negated else Verdict.EQUIVALENT
