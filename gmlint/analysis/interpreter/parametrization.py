"""Expands the parametrization of a test into parameter sets, for every framework's style."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.values import dereference_variable, get_iteration_items
from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SELF,
    AbstractValue,
    Expr,
    get_arguments,
    get_children,
    get_keyword_argument,
    get_last_name,
    get_operand,
    get_positional_arguments,
    make_value,
)

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


class ParameterSet:
    """One run of a test, which binds `value` to the pattern `target`. `marks` apply to this run only."""

    __slots__ = ("marks", "target", "value")

    def __init__(self, target: Expr, value: AbstractValue, marks: AbstractValue = MISSING) -> None:
        self.target = target
        self.value = value
        self.marks = marks


def expand_parameter_sets(
    style: str, source: Expr, targets: Sequence[Expr], evaluate: Callable[[Expr], AbstractValue]
) -> list[ParameterSet] | None:
    """Return the parameter sets that `source` supplies, or None if they are not statically known.

    | `style` | Example |
    |---|---|
    | `loop` | `for row in rows` around a test |
    | `named` | `parametrize("a, b", rows)` |
    | `rows` | `each(rows)`, also with a tagged template |
    | `row` | `InlineData(1, 2)`: one decorator for each parameter set |
    | `values` | `data(row, row)` |
    | `provider` | `MethodSource("rows")`: the name of a function or field |
    """
    targets = [target for target in targets if target != SELF]
    arguments = get_positional_arguments(source)
    if style == "row":
        return [ParameterSet(("tuple", "", *targets), ("tuple", "", *map(evaluate, arguments)))]
    data = _get_data_expression(style, source, arguments)
    if data[KIND] == "text":
        return _expand_tagged_template(get_children(data), targets, evaluate)
    value = evaluate(data)
    if style == "named":
        names = get_keyword_argument(source, "argnames") or next(iter(arguments), MISSING)
        targets = _parse_parameter_names(dereference_variable(evaluate(names)))
    elif style == "provider" and value[KIND] == "fn":
        value = evaluate(("call", "", data))
    value = dereference_variable(value)
    items = get_iteration_items(value)
    if value[KIND] == "map" and style != "loop":
        items = [get_children(entry)[1] if entry[KIND] == "pair" else entry for entry in get_children(value)]
    if items is None:
        return None
    return [_build_parameter_set(style, targets, dereference_variable(item)) for item in items]


def _parse_parameter_names(names: AbstractValue) -> list[Expr]:
    if names[KIND] == "str":
        return [("name", name) for name in names[LABEL].replace(",", " ").split()]
    return [("name", name[LABEL]) for name in get_children(names)]


def _get_data_expression(style: str, source: Expr, positional: list[Expr]) -> Expr:
    if style == "loop":
        return source
    if style == "named":
        return get_keyword_argument(source, "argvalues") or (positional[1] if len(positional) > 1 else MISSING)
    arguments = positional or [get_operand(keyword) for keyword in get_arguments(source)] or [MISSING]
    data = arguments[0]
    if style == "values" and (len(arguments) > 1 or data[KIND] != "list"):
        return ("list", "", *arguments)
    if style == "provider" and data[KIND] == "call":
        # The call is `nameof(Rows)` or `typeof(Rows)`.
        data = next(iter(get_arguments(data)), data)
    return ("attr", data[LABEL], SELF) if style == "provider" and data[KIND] in ("str", "name") else data


def _build_parameter_set(style: str, targets: Sequence[Expr], item: AbstractValue) -> ParameterSet:
    factory_names = load_table("languages/shared")["word_lists"]["parameter_set_factories"]
    if item[KIND] == "call" and get_last_name(item) in factory_names:
        marks = get_keyword_argument(item, "marks") or MISSING
        return ParameterSet(("tuple", "", *targets), ("tuple", "", *get_positional_arguments(item)), marks)
    has_single_target = len(targets) == 1 and style in ("named", "loop")
    if targets and (has_single_target or (item[KIND] not in ("list", "tuple") and style != "named")):
        return ParameterSet(targets[0], item)
    return ParameterSet(("tuple", "", *targets), item)


def _expand_tagged_template(
    parts: Sequence[Expr], targets: Sequence[Expr], evaluate: Callable[[Expr], AbstractValue]
) -> list[ParameterSet] | None:
    columns = parts[0][LABEL].split("|") if parts and parts[0][KIND] == "str" else []
    cells = [evaluate(get_operand(part)) for part in parts if part[KIND] == "other" and part[LABEL] == "cell"]
    if not columns or not targets:
        return None
    parameter_sets = []
    for start in range(0, len(cells) - len(columns) + 1, len(columns)):
        row = zip(columns, cells[start : start + len(columns)], strict=True)
        record = make_value("map", "", [("pair", "", ("str", name.strip()), cell) for name, cell in row])
        parameter_sets.append(ParameterSet(targets[0], record))
    return parameter_sets
