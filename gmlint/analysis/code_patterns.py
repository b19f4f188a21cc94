"""Recognises common patterns in the IR of production code, such as logging calls and constants."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_all_expressions
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.ir.expressions import AbstractValue, Expr, ExprT

_TRANSPARENT_KINDS = ("list", "tuple", "set", "map", "pair", "kw", "await")


def matches_name(expression: AbstractValue, names: frozenset[str]) -> bool:
    """Return whether the last one or two parts of a dotted name, or of a call's callee, are in `names`."""
    parts = get_dotted_name(get_callee(expression) if expression[KIND] == "call" else expression).split(".")
    return parts[-1] in names or ".".join(parts[-2:]) in names


def get_chain_names(expression: AbstractValue) -> list[str]:
    """Return the names in a chain such as `a.b(x).c`, last first."""
    names = []
    while expression[KIND] in ("attr", "call", "await", "try", "index") and get_children(expression):
        if expression[KIND] == "attr":
            names.append(expression[LABEL])
        expression = get_operand(expression)
    return [*names, expression[LABEL]] if expression[KIND] in ("name", "module") else names


def strip_await(expression: ExprT) -> ExprT:
    return get_operand(expression) if expression[KIND] == "await" and get_children(expression) else expression


def collect_calls(body: Sequence[Stmt]) -> list[Expr]:
    return [expression for expression in walk_all_expressions(body) if expression[KIND] == "call"]


def uses_any_name(expression: AbstractValue, names: frozenset[str]) -> bool:
    return any(node[KIND] == "name" and node[LABEL] in names for node in walk_expression(expression))


def collect_names(target: AbstractValue) -> frozenset[str]:
    """Return the names that the pattern `target` binds."""
    return frozenset(node[LABEL] for node in walk_expression(target) if node[KIND] == "name")


def is_logging(expression: AbstractValue, dialect: str) -> bool:
    """Return whether `expression` is a call that only writes a message, or the callee of such a call."""
    word_lists = load_word_lists("code", dialect)
    names = get_chain_names(expression)
    if not names or names[0] in word_lists["collection-methods"]:
        return False
    words = [*split_words(names[0])[:1], *split_words(" ".join(names[1:]))]
    is_print_call = matches_name(strip_await(expression), word_lists["print-functions"])
    return is_print_call or not word_lists["logger-words"].isdisjoint(words)


def is_constant(expression: AbstractValue, dialect: str, constant_names: frozenset[str] = frozenset()) -> bool:
    """Return whether `expression` is independent of the input: a literal, possibly wrapped, or in `constant_names`."""
    word_lists = load_word_lists("code", dialect)
    kind, operands = expression[KIND], get_children(expression)
    if kind in SCALAR_KINDS or expression == MISSING:
        return True
    if kind in ("name", "attr"):
        return matches_name(expression, word_lists["constants"]) or (
            kind == "name" and expression[LABEL] in constant_names
        )
    if kind == "call":
        if not matches_name(expression, word_lists["wrapper-functions"]):
            return False
        operands = _get_wrapper_inputs(expression, word_lists["response-objects"])
    elif kind not in _TRANSPARENT_KINDS and (kind, expression[LABEL]) != ("other", "void"):
        return False
    return all(is_constant(operand, dialect, constant_names) for operand in operands)


def _get_wrapper_inputs(call: AbstractValue, response_names: frozenset[str]) -> tuple[AbstractValue, ...]:
    """Return the arguments of `call`, and its receiver if that is data: in `user.json()`, but not in `List.of()`."""
    arguments = get_arguments(call)
    match get_callee(call):
        case ("attr", _, ("name", name)) if arguments or name[:1].isupper() or name in response_names:
            return arguments
        case ("attr", _, receiver):
            return (receiver, *arguments)
    return arguments


def is_discard(statement: Stmt, dialect: str) -> bool:
    """Return whether `statement` only marks a variable as used, as `_ = x`, `void x` and `del x` do."""
    blank_identifiers = load_word_lists("code", dialect)["blank-identifiers"]
    if statement.kind == "assign":
        has_no_effect = all(
            node[KIND] == "tuple" or matches_name(node, blank_identifiers) for node in walk_expression(statement.target)
        )
    else:
        has_no_effect = statement.kind in ("expr", "other") and not statement.body
    return has_no_effect and all(
        node[KIND] in ("name", "tuple", "other", *SCALAR_KINDS) for node in walk_expression(statement.value)
    )


def has_decorator(definition: Definition, decorator_names: frozenset[str]) -> bool:
    names = {
        get_last_name(node) for decorator in definition.signature.decorators for node in walk_expression(decorator)
    }
    return not decorator_names.isdisjoint(names) and "not" not in names
