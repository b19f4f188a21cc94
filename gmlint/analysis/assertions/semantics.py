"""Evaluates a predicate on a known value, and relates a subject to the values that it is computed from."""

from __future__ import annotations

from gmlint.analysis.interpreter.predicates import ZERO, Predicate
from gmlint.analysis.interpreter.values import ORDERING_OPERATORS, evaluate_condition, get_member
from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    SEQUENCE_KINDS,
    TRUE,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_map_value,
    get_operand,
    is_literal,
    replace_children,
)

#: The relations of a predicate that expects an exception or a warning.
ERROR_RELATIONS = ("raises", "warns")

_TYPE_NAMES = {
    "num": ("int", "float", "number", "Number"),
    "str": ("str", "string", "String"),
    "list": ("list", "Array"),
}
_CALL_RECORDS = frozenset(load_table("languages/shared")["word_lists"]["call_records"])


def get_base_operand(subject: AbstractValue) -> AbstractValue | None:
    """Return the receiver, iterable or first argument that `subject` is computed from, or None."""
    match subject:
        case ("attr" | "index" | "len" | "item" | "error" | "queries", _, receiver, *_):
            return receiver
        case ("call", _, ("attr", _, receiver), *_):
            return receiver
        case ("call", _, _, argument) | ("call", _, _, argument, _):
            return argument
        case ("each", _, _, iterable, *_):
            return iterable
        case ("other", label, operand) if label != "variable":
            return operand
    return None


def get_operand_chain(subject: AbstractValue) -> list[AbstractValue]:
    """Return `subject` and its transitive base operands, up to but excluding a literal."""
    operands = [subject]
    while (operand := get_base_operand(operands[-1])) and not is_literal(operand):
        operands.append(operand)
    return operands


def get_index_key(value: AbstractValue) -> AbstractValue:
    """Return the key of `value` if it is an `index`, otherwise `MISSING`."""
    match value:
        case ("index", _, _, key, *_):
            return key
    return MISSING


def get_status_owner(subject: AbstractValue) -> AbstractValue | None:
    """Return `response` for a `subject` such as `response.status_code`."""
    return get_operand(subject) if subject[KIND] == "attr" and "status" in subject[LABEL].lower() else None


def is_error_detail(subject: AbstractValue) -> bool:
    """Return whether `subject` is computed from a raised error, as its message is."""
    return any(operand[KIND] == "error" for operand in get_operand_chain(subject))


def find_recording_mock(subject: AbstractValue) -> AbstractValue | None:
    """Return the mock whose recorded calls `subject` reads, or None."""
    for operand in reversed(get_operand_chain(subject)):
        if operand[KIND] == "attr" and operand[LABEL] in _CALL_RECORDS:
            return get_operand(operand)
    return None


def apply_accessor(value: AbstractValue, accessor: AbstractValue) -> AbstractValue | None:
    """Apply `accessor`, one link of an operand chain such as `.name` or `len`, to `value`. Return None if unknown."""
    key: AbstractValue
    match accessor:
        case ("len", *_) if value[KIND] == "str":
            return ("num", len(value[LABEL]))
        case ("len", *_):
            return ("num", len(get_children(value))) if value[KIND] in (*SEQUENCE_KINDS, "map") else None
        case ("attr", name, _) | ("call", _, ("attr", name, _)):
            key = ("str", name)
        case _:
            key = get_index_key(accessor)
    if value[KIND] == "call":
        keywords = (argument for argument in get_arguments(value) if argument[KIND] == "kw")
        return next((get_operand(keyword) for keyword in keywords if ("str", keyword[LABEL]) == key), None)
    member = get_member(value, key)
    return None if member[KIND] in ("attr", "index") and get_operand(member) == value else member


def split_container_equality(predicate: Predicate) -> list[Predicate]:
    """Split an equality with a container display or a constructor call into one predicate for each item."""
    expected, relation = predicate.expected, predicate.relation
    if predicate.negated or relation not in ("eq", "near", "includes"):
        return []
    items: list[tuple[AbstractValue, ...]] = []
    if expected[KIND] == "map":
        items = [get_children(entry) for entry in get_children(expected) if entry[KIND] == "pair"]
    elif expected[KIND] == "list" and relation != "includes":
        items = [(("num", index), item) for index, item in enumerate(get_children(expected))]
    elif expected[KIND] == "call" and all(argument[KIND] == "kw" for argument in get_arguments(expected)):
        items = [(("str", keyword[LABEL]), get_operand(keyword)) for keyword in get_arguments(expected)]
    item_relation = "near" if relation == "near" else "eq"
    return [
        Predicate(item_relation, get_member(predicate.subject, key), value, tolerance=predicate.tolerance)
        for key, value in items
    ]


def split_tuple_equality(predicate: Predicate) -> list[Predicate]:
    """Split an equality whose subject is a list display or a comprehension into one predicate for each item."""
    if predicate.relation != "eq" or predicate.negated or predicate.expected[KIND] != "list":
        return []
    expected_items = get_children(predicate.expected)
    match predicate.subject:
        case ("list", _, *items) if len(items) == len(expected_items):
            return [Predicate("eq", item, expected) for item, expected in zip(items, expected_items, strict=True)]
        case ("each", _, element, iterable, condition, *_) if condition == TRUE:
            parts = [Predicate("eq", ("len", "", iterable), ("num", len(expected_items)))]
            for index, expected in enumerate(expected_items):
                subject = _substitute_value(element, ("item", "", iterable), ("index", "", iterable, ("num", index)))
                part = Predicate("eq", subject, expected)
                parts += split_tuple_equality(part) or [part]
            return parts
    return []


def _substitute_value(value: AbstractValue, old: AbstractValue, new: AbstractValue) -> AbstractValue:
    if value == old:
        return new
    return replace_children(value, [_substitute_value(child, old, new) for child in get_children(value)])


def implies_predicate(premise: Predicate, conclusion: Predicate) -> bool:
    """Return whether `conclusion` certainly holds whenever `premise` does."""
    if premise.negated or premise.relation != "eq":
        return False
    operands = get_operand_chain(conclusion.subject)
    is_member_equality = premise.subject in operands and conclusion.relation == "eq" and not conclusion.negated
    if is_member_equality and (
        _substitute_value(conclusion.subject, premise.subject, premise.expected) == conclusion.expected
    ):
        # Equal values have equal members.
        return True
    if not is_literal(premise.expected):
        return False
    if premise.subject in operands:
        value: AbstractValue | None = premise.expected
        for accessor in reversed(operands[: operands.index(premise.subject)]):
            value = value and apply_accessor(value, accessor)
        return bool(value and evaluate_predicate(conclusion, value))
    if (mock := find_recording_mock(conclusion.subject)) and conclusion.relation == "truthy" and not conclusion.negated:
        is_same_mock = mock == find_recording_mock(premise.subject)
        return conclusion.subject[LABEL] == "called" and is_same_mock and premise.expected != ZERO
    return _implies_presence(premise, conclusion)


def _implies_presence(premise: Predicate, conclusion: Predicate) -> bool:
    """Return whether `conclusion` only requires the receiver or member that the equality `premise` reads to exist."""
    operands = get_operand_chain(premise.subject)
    accessor = operands[operands.index(conclusion.subject) - 1] if conclusion.subject in operands else MISSING
    is_null_check = conclusion.negated and conclusion.relation == "eq" and conclusion.expected[KIND] == "null"
    if accessor[KIND] == "len":
        return premise.expected != ZERO and is_null_check
    if accessor[KIND] not in ("attr", "index") or premise.expected[KIND] == "null":
        return False
    if conclusion.relation in ("has", "contains"):
        return not conclusion.negated and conclusion.expected == ("str", accessor[LABEL])
    return is_null_check if conclusion.negated else conclusion.relation == "truthy"


def collect_literals(value: AbstractValue) -> set[AbstractValue]:
    """Return the scalars in `value`. Map keys are omitted, since they become members when an equality is split."""
    literals, keys, pending = set(), set(), [value]
    for node in pending:
        if children := get_children(node):
            pending += children
            if node[KIND] == "pair":
                keys.add(get_operand(node))
        elif node[KIND] in SCALAR_KINDS:
            literals.add(node)
    return literals - keys


def find_call_with_arguments(subject: AbstractValue) -> AbstractValue | None:
    """Return the outermost call in the operand chain of `subject` that has arguments."""
    return next((call for call in get_operand_chain(subject) if call[KIND] == "call" and get_arguments(call)), None)


def is_method_call(value: AbstractValue) -> bool:
    return value[KIND] == "call" and get_callee(value)[KIND] == "attr"


def evaluate_predicate(predicate: Predicate, value: AbstractValue) -> bool | None:
    """Return whether `predicate` holds for a subject equal to `value`, or None if that is unknown."""
    result = _evaluate_relation(predicate.relation, predicate.expected, value) if is_literal(value) else None
    return None if result is None else result != predicate.negated


def _evaluate_relation(relation: str, expected: AbstractValue, value: AbstractValue) -> bool | None:
    are_strings = value[KIND] == expected[KIND] == "str"
    if relation == "truthy":
        return evaluate_condition(value)
    if relation == "eq" or relation in ORDERING_OPERATORS:
        return evaluate_condition(("op", "==" if relation == "eq" else relation, value, expected))
    if relation == "among":
        return evaluate_condition(("op", "in", value, expected))
    if relation == "type" and value[KIND] in _TYPE_NAMES:
        return True if (get_last_name(expected) or expected[LABEL]) in _TYPE_NAMES[value[KIND]] else None
    if relation == "contains" and are_strings:
        return expected[LABEL] in value[LABEL]
    if relation in ("contains", "has") and value[KIND] == "map":
        return get_map_value(value, expected) is not None
    if relation == "contains":
        return evaluate_condition(("op", "in", expected, value))
    if relation in ("starts", "ends") and are_strings:
        text: str = value[LABEL]
        return text.startswith(expected[LABEL]) if relation == "starts" else text.endswith(expected[LABEL])
    return None
