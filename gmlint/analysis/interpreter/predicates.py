"""The framework-independent form of an assertion: a relation between a subject and an expected value."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeAlias

from gmlint.analysis.interpreter.values import (
    ORDERING_OPERATORS,
    canonicalize_value,
    evaluate_condition,
    get_chain_root,
)
from gmlint.ir.expressions import KIND, LABEL, MISSING, SCALAR_KINDS, AbstractValue, get_children, replace_children

#: A relation in the table of `Predicate`, or the name of any matcher. The set is open, so it is not an enum.
Relation: TypeAlias = str
#: An absolute and a relative bound.
Tolerance: TypeAlias = tuple[AbstractValue, AbstractValue]
PredicateKey: TypeAlias = tuple[Hashable, ...]

ZERO: AbstractValue = ("num", 0)
#: Regular expressions that match every string.
MATCH_ALL_PATTERNS = ("", ".*", "^", "^.*$", "(?:)", "[\\s\\S]*")
NEGATED_ORDERINGS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_BOOLEAN_OPERATORS = frozenset({"==", "!=", "is", "is not", "in", "not in", "isinstance", *ORDERING_OPERATORS})


class Predicate:
    """A condition that an assertion requires.

    | Relation | True if `subject` |
    |---|---|
    | `eq` `<` `<=` `>` `>=` | compares in that way with `expected` |
    | `near` | is within `tolerance` of `expected` |
    | `unordered` | has the items of `expected`, in any order |
    | `includes` `within` | has a superset, or a subset, of the items or fields of `expected` |
    | `contains` `starts` `ends` `matches` `has` | contains, starts with, ends with, matches or has the key `expected` |
    | `among` | is an item of `expected` |
    | `truthy` | is true |
    | `type` | is an instance of `expected` |
    | `raises` `warns` | raises `expected`, or anything if that is `MISSING` |
    | `either` | satisfies all the predicates of one of `alternatives` |
    | any other name | satisfies the matcher of that name |
    """

    __slots__ = ("alternatives", "expected", "negated", "relation", "subject", "tolerance")

    def __init__(
        self,
        relation: Relation,
        subject: AbstractValue,
        expected: AbstractValue = MISSING,
        negated: bool = False,
        tolerance: Tolerance = (ZERO, ZERO),
        alternatives: tuple[list[Predicate], ...] = (),
    ) -> None:
        self.relation = relation
        self.subject = subject
        self.expected = expected
        self.negated = negated
        self.tolerance = tolerance
        self.alternatives = alternatives

    def canonicalize(self) -> Predicate:
        subject, expected = canonicalize_value(_drop_initial_value(self.subject)), canonicalize_value(self.expected)
        absolute, relative = tolerance = self.tolerance
        if absolute is not ZERO or relative is not ZERO:
            tolerance = canonicalize_value(absolute), canonicalize_value(relative)
        alternatives = self.alternatives and tuple(
            [predicate.canonicalize() for predicate in alternative] for alternative in self.alternatives
        )
        return Predicate(self.relation, subject, expected, self.negated, tolerance, alternatives)

    @property
    def key(self) -> PredicateKey:
        nested_keys = [part.key for parts in self.alternatives for part in parts] if self.alternatives else ()
        return (self.relation, self.negated, self.subject, self.expected, self.tolerance, *nested_keys)


def _drop_initial_value(subject: AbstractValue) -> AbstractValue:
    """An assertion on a variable observes its mutations, so its initial literal must not be folded into `subject`."""
    if subject[KIND] == "held":
        return ("other", "variable", ("name", subject[LABEL]))
    if get_chain_root(subject)[KIND] != "held":
        return subject
    receiver, *operands = get_children(subject)
    return replace_children(subject, [_drop_initial_value(receiver), *operands])


def is_never_null(value: AbstractValue) -> bool:
    kind, label = value[KIND], value[LABEL]
    return (kind == "op" and label in _BOOLEAN_OPERATORS) or (kind == "other" and label == "typeof")


def is_tautology(predicate: Predicate) -> bool:
    """Return whether `predicate` is true whatever the code under test does."""
    relation, subject, expected, negated = predicate.relation, predicate.subject, predicate.expected, predicate.negated
    if relation == "either":
        return _are_complementary(*predicate.alternatives) or any(
            all(map(is_tautology, alternative)) for alternative in predicate.alternatives
        )
    if relation == "truthy":
        return evaluate_condition(subject) is (not negated) or (subject[KIND] == "fn" and not negated)
    if relation in ("contains", "starts", "ends", "matches", "includes") and not negated:
        return _is_empty_pattern(relation, expected)
    if relation == "type":
        return expected == ("name", "object") and not negated
    return relation == "anything" or _is_constant_comparison(predicate)


def _is_empty_pattern(relation: Relation, expected: AbstractValue) -> bool:
    if relation == "includes":
        return expected in (("map", ""), ("list", ""))
    if relation == "matches":
        return expected[KIND] in SCALAR_KINDS and expected[LABEL] in MATCH_ALL_PATTERNS
    return expected == ("str", "")


def _is_constant_comparison(predicate: Predicate) -> bool:
    relation, subject, expected = predicate.relation, predicate.subject, predicate.expected
    if subject[KIND] == "len" and relation in ORDERING_OPERATORS and expected[KIND] == "num":
        return (relation == ">=" and expected[LABEL] <= 0) or (relation == ">" and expected[LABEL] < 0)
    if relation == "eq" and expected[KIND] == "null" and (subject[KIND] in ("fn", "not") or is_never_null(subject)):
        return predicate.negated
    symbol = relation if relation != "eq" else "!=" if predicate.negated else "=="
    return evaluate_condition(("op", symbol, subject, expected)) is True


def is_contradiction(predicate: Predicate) -> bool:
    """Return whether `predicate` is always false, as in `assert False`, which fails on purpose."""
    negation = Predicate(predicate.relation, predicate.subject, predicate.expected, not predicate.negated)
    return predicate.relation in ("truthy", "eq") and is_tautology(negation)


def _are_complementary(left: list[Predicate], right: list[Predicate]) -> bool:
    match left, right:
        case [first], [second] if (first.subject, first.expected) == (second.subject, second.expected):
            is_negation = first.relation == second.relation and first.negated != second.negated
            return is_negation or NEGATED_ORDERINGS.get(first.relation) == second.relation
    return False
