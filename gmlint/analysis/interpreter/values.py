"""Constant folding and canonicalization of abstract values. `gmlint.ir.expressions` lists their kinds."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    SELF,
    SEQUENCE_KINDS,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
    get_map_entries,
    get_map_value,
    get_operand,
    is_literal,
    make_value,
    replace_children,
)

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

ORDERING_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": lambda base, exponent: float(base) ** exponent,
}
_FOLDING = load_table("languages/shared")["folding"]
#: Maps the `id` of a value to the value and its canonical form. The reference prevents reuse of the `id`.
_canonical_cache: dict[int, tuple[AbstractValue, AbstractValue]] = {}
_MAX_CACHE_SIZE = 4000
#: The kinds that `canonicalize_value` changes even if they have no children.
_NONCANONICAL_LEAF_KINDS = frozenset({"module", "fn", "class", "tuple"})


def dereference_variable(value: AbstractValue) -> AbstractValue:
    """Return the initial value of a variable reference, and any other `value` unchanged."""
    while value[KIND] == "held":
        value = get_operand(value)
    return value


def get_member(receiver: AbstractValue, key: AbstractValue) -> AbstractValue:
    """Fold `receiver[key]`, which equals `receiver.key` if `key` is a string."""
    key = dereference_variable(key)
    kind, label = key[KIND], key[LABEL]
    if receiver[KIND] == "map" and (member := get_map_value(receiver, key)):
        return member
    if kind == "num" and receiver[KIND] in ("list", "tuple"):
        items = get_iteration_items(receiver) or []
        if isinstance(label, int) and -len(items) <= label < len(items):
            return items[label]
    if kind == "other" and label == "slice" and (sliced := _fold_slice(dereference_variable(receiver), key)):
        return sliced
    return ("attr", label, receiver) if kind == "str" else ("index", "", receiver, key)


def _fold_slice(sequence: AbstractValue, key: AbstractValue) -> AbstractValue | None:
    if sequence[KIND] not in ("list", "tuple"):
        return None
    tokens = [str(part[LABEL]) if part[KIND] == "num" or part[LABEL] == ":" else "?" for part in get_children(key)]
    bounds = "".join(tokens).split(":")
    if any(bound and not bound.removeprefix("-").isdigit() for bound in bounds) or bounds[2:] == ["0"]:
        return None
    index_range = slice(*[int(bound) if bound else None for bound in bounds[:3]])
    return ("list", "", *get_children(sequence)[index_range])


def fold_operation(symbol: str, left: AbstractValue, right: AbstractValue) -> AbstractValue:
    first, second = dereference_variable(left), dereference_variable(right)
    kind = first[KIND] if first[KIND] == second[KIND] else None
    if kind == "num" and symbol in _ARITHMETIC_OPERATORS:
        try:
            return ("num", _ARITHMETIC_OPERATORS[symbol](first[LABEL], second[LABEL]))
        except ArithmeticError:
            return ("op", symbol, left, right)
    if symbol == "+" and kind == "str":
        return ("str", first[LABEL] + second[LABEL])
    if symbol == "+" and kind in SEQUENCE_KINDS and get_children(first) and get_children(second):
        return replace_children(first, get_children(first) + get_children(second))
    return ("op", symbol, left, right)


def evaluate_condition(condition: AbstractValue) -> bool | None:
    """Return the truth value of `condition`, or None if it is not constant."""
    kind = condition[KIND]
    if kind in SCALAR_KINDS:
        return bool(condition[LABEL]) and kind != "null"
    if kind in SEQUENCE_KINDS or kind == "map":
        return True if any(item[KIND] != "spread" for item in get_children(condition)) else None
    match condition:
        case ("not", _, operand):
            result = evaluate_condition(operand)
            return None if result is None else not result
        case ("op", "and" | "or" as symbol, left, right):
            results, short_circuit = (evaluate_condition(left), evaluate_condition(right)), symbol == "or"
            return short_circuit if short_circuit in results else None if None in results else not short_circuit
        case ("op", symbol, left, right):
            return _evaluate_comparison(symbol, left, right)
        case ("attr", _, ("map", type_name, *entries)) if not type_name and all(
            entry[KIND] == "pair" for entry in entries
        ):
            # `get_member` would have folded this if the options object had the key.
            return False
    return False if kind in ("name", "attr") and condition[LABEL] in _FOLDING["false_constants"] else None


def _evaluate_comparison(symbol: str, left: AbstractValue, right: AbstractValue) -> bool | None:
    if symbol in ORDERING_OPERATORS:
        return _evaluate_ordering(symbol, left, right)
    if not is_literal(left) or not is_literal(right):
        return None
    if symbol in ("==", "is", "!=", "is not"):
        return (left == right or left[KIND] == right[KIND] == "null") == (symbol in ("==", "is"))
    if symbol in ("in", "not in") and right[KIND] in SEQUENCE_KINDS:
        return (left in get_children(right)) == (symbol == "in")
    return None


def _evaluate_ordering(symbol: str, left: AbstractValue, right: AbstractValue) -> bool | None:
    """A comparison with the runtime's version is constant if it is the same for the oldest and the newest version."""
    if left[KIND] == right[KIND] == "num":
        return ORDERING_OPERATORS[symbol](left[LABEL], right[LABEL])
    if left[KIND] == "name" and (versions := _FOLDING["version_constants"].get(left[LABEL])):
        is_same_type = right[KIND] == ("str" if isinstance(versions[0], str) else "num")
        return _compare_versions(symbol, versions, right[LABEL]) if is_same_type else None
    spec, operands = _FOLDING["version_tuple"], get_children(left)
    if spec["name"] not in map(get_last_name, (left, *operands[:1])):
        return None
    if get_last_name(left) in spec["minor_fields"] or operands[1:] == (("num", 1),):
        return None
    components = get_children(right) if right[KIND] == "tuple" else (right,)
    bound = [component[LABEL] for component in components if component[KIND] == "num"]
    major = spec["range"][0][0]
    if not bound or bound[0] < major or (right == ("num", major) and symbol in (">", "<=")):
        return None
    return _compare_versions(symbol, spec["range"], bound)


def _compare_versions(symbol: str, versions: Iterable[object], bound: object) -> bool | None:
    results = {ORDERING_OPERATORS[symbol](version, bound) for version in versions}
    return results.pop() if len(results) == 1 else None


def get_iteration_items(iterable: AbstractValue) -> list[AbstractValue] | None:
    """Return the items that a loop over `iterable` visits, or None if they are not statically known."""
    if iterable[KIND] == "held" and get_children(get_operand(iterable)):
        iterable = get_operand(iterable)
    children = get_children(iterable)
    if iterable[KIND] in SEQUENCE_KINDS:
        return None if any(item[KIND] == "spread" for item in children) else list(children)
    if iterable[KIND] == "map":
        keys = [key for key, _ in get_map_entries(iterable)]
        return keys if len(keys) == len(children) else None
    if iterable[KIND] == "call" and (operation := _FOLDING["iterators"].get(get_last_name(iterable))):
        callee, arguments = get_callee(iterable), get_arguments(iterable)
        if callee[KIND] == "attr" and (not arguments or operation in ("slice", "take", "skip")):
            arguments = (get_operand(callee), *arguments)
        return _fold_iterator(operation, *arguments) if arguments else None
    return None


def _fold_iterator(operation: str, source: AbstractValue, *arguments: AbstractValue) -> list[AbstractValue] | None:
    initial = dereference_variable(source)
    if operation in ("items", "enumerate", "values") and initial[KIND] == "map" and get_iteration_items(initial):
        return [item if operation == "values" else ("tuple", "", key, item) for key, item in get_map_entries(initial)]
    if operation == "range" and initial == ("num", 0) and not arguments:
        return []
    items = get_iteration_items(source)
    if items is None or operation == "identity":
        return items
    if operation == "enumerate":
        return [("tuple", "", ("num", index), item) for index, item in enumerate(items)]
    if operation == "range" and not arguments:
        return [("num", index) for index in range(len(items))]
    if operation == "zip":
        return _fold_zip([argument for argument in (source, *arguments) if argument[KIND] != "kw"])
    return _select_items(operation, items, [argument[LABEL] for argument in arguments])


def _fold_zip(iterables: list[AbstractValue]) -> list[AbstractValue] | None:
    columns = [get_iteration_items(iterable) or [] for iterable in iterables]
    return [("tuple", "", *row) for row in zip(*columns, strict=False)] if all(columns) else None


def _select_items(operation: str, items: list[AbstractValue], bounds: list[object]) -> list[AbstractValue] | None:
    match operation, bounds:
        case "take", [int(count)]:
            return items[:count]
        case "skip" | "slice", [int(start)]:
            return items[start:]
        case "slice", [int(start), int(stop)]:
            return items[start:stop]
        case "slice_by_length", [int(start), int(count)]:
            return items[start:][:count]
    return None


def build_comprehension_result(
    collection: AbstractValue, results: list[tuple[AbstractValue, AbstractValue]], is_unrolled: bool
) -> AbstractValue:
    """`results` has an element and a filter condition for each item if `is_unrolled`, else for an arbitrary item."""
    selectors = [evaluate_condition(condition) for _, condition in results]
    if not is_unrolled or None in selectors:
        element, condition = results[0]
        return ("each", "", element, collection, condition)
    return ("list", "", *[element for (element, _), is_kept in zip(results, selectors, strict=True) if is_kept])


def is_named_constant(value: AbstractValue) -> bool:
    """Return whether `value` is named like a constant: `Status.OK`, `ErrEmpty`."""
    return get_dotted_name(value)[:1] not in ("", ".") and get_last_name(value)[:1].isupper()


def canonicalize_value(value: AbstractValue) -> AbstractValue:
    """Return the form in which values are compared, which is invariant under renames, moves and equivalent syntax."""
    if len(value) == 2:
        return _canonicalize_leaf(value) if value[KIND] in _NONCANONICAL_LEAF_KINDS else value
    # The assertions on one result share the tuple that describes its computation, so caching by identity pays.
    if (cached := _canonical_cache.get(id(value))) is None:
        if len(_canonical_cache) > _MAX_CACHE_SIZE:
            _canonical_cache.clear()
        cached = _canonical_cache[id(value)] = value, _canonicalize_compound(value)
    return cached[1]


def _canonicalize_leaf(value: AbstractValue) -> AbstractValue:
    if value[KIND] == "module":
        return ("name", get_module_name(value[LABEL]))
    if value[KIND] == "tuple":
        return ("list", "")
    # The condition of a mark is not interpreted, so a function in it has a `Definition` instead of a `Closure`.
    function = getattr(value[LABEL], "function", None)
    return ("name", function.name) if function and function.name else value


def _canonicalize_compound(value: AbstractValue) -> AbstractValue:
    kind, label, children = value[KIND], value[LABEL], get_children(value)
    if kind in ("held", "await", "try"):
        return canonicalize_value(children[0])
    if kind == "attr" and (children[0][KIND] == "module" or children[0] == SELF):
        return ("name", label)
    operands = list(map(canonicalize_value, children))
    if kind in ("attr", "index"):
        key: AbstractValue = ("str", label) if kind == "attr" else operands[1]
        if key[KIND] == "str" and operands[0][LABEL] in _FOLDING["case_insensitive_maps"]:
            key = ("str", key[LABEL].lower())
        return get_member(operands[0], key)
    if kind == "text" and all(part[KIND] in ("str", "num") for part in operands):
        return ("str", "".join(str(part[LABEL]) for part in operands))
    _sort_unordered_operands(kind, operands)
    return make_value("list" if kind == "tuple" else kind, "" if kind == "call" else label, operands)


def _sort_unordered_operands(kind: str, operands: list[AbstractValue]) -> None:
    if kind == "call" and operands[-1][KIND] == "kw":
        operands.sort(key=lambda argument: argument[LABEL] if argument[KIND] == "kw" else "")
    elif kind == "map" and all(entry[KIND] == "pair" and get_operand(entry)[KIND] == "str" for entry in operands):
        operands.sort(key=lambda entry: get_operand(entry)[LABEL])
    elif kind == "set" and all(item[KIND] in SCALAR_KINDS for item in operands):
        operands.sort(key=repr)


def get_module_name(specifier: str) -> str:
    """Return the last component of a dotted name, or the stem of a path."""
    name = specifier.rpartition("/")[2].removeprefix("node:")
    return (name.partition(".")[0] if "/" in specifier else name.rpartition(".")[2]) or specifier


def get_chain_root(value: AbstractValue) -> AbstractValue:
    """Return the innermost receiver of a chain of member accesses and method calls."""
    while value[KIND] in ("attr", "index", "len", "item", "error") or (
        value[KIND] == "call" and get_callee(value)[KIND] == "attr"
    ):
        value = get_operand(value) if len(value) > 2 else MISSING
    return value
