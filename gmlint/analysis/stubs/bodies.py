"""Classifies function bodies as implemented or as a kind of stub, and finds unreachable statements."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import collect_calls, is_constant, is_discard, is_logging, matches_name, strip_await
from gmlint.analysis.stubs.prefilter import NOT_IMPLEMENTED_PATTERN
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
    get_operand,
    is_literal,
    walk_expression,
)
from gmlint.ir.statements import Stmt, walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class BodyKind(Enum):
    """What a function body or a block does."""

    IMPLEMENTED = auto()
    EMPTY = auto()
    LOGS_ONLY = auto()
    RETURNS_CONSTANT = auto()
    RETURNS_ARGUMENT = auto()
    #: It only fails with an error that means "not implemented".
    NOT_IMPLEMENTED = auto()
    #: It only raises some other error.
    RAISES_ONLY = auto()


def _evaluate_first_condition(statement: Stmt) -> bool | None:
    """Return the value of the first condition of `statement`, if it is an `if` with a constant condition."""
    if statement.kind != "if" or not statement.clauses:
        return None
    condition = statement.clauses[0].value
    kind, label = condition[KIND], condition[LABEL]
    if kind in ("bool", "num"):
        return bool(label)
    if (kind, label) == ("op", "and") and FALSE in get_children(condition):
        return False
    return True if (kind, label) == ("op", "or") and TRUE in get_children(condition) else None


def _is_function_exit(statement: Stmt, dialect: str) -> bool:
    if statement.kind == "expr" and statement.value[KIND] == "call":
        return matches_name(statement.value, load_word_lists("stub", dialect)["noreturn-calls"])
    return statement.kind in ("return", "raise")


def get_reachable_statements(body: Sequence[Stmt], dialect: str) -> list[Stmt]:
    """Return the statements of `body` that can run. An `if` with a constant condition becomes the branch it takes."""
    reachable: list[Stmt] = []
    for statement in body:
        condition, clauses = _evaluate_first_condition(statement), statement.clauses
        if condition is None or (not condition and len(clauses) > 1 and clauses[1].kind != "else"):
            reachable.append(statement)
        elif condition or len(clauses) > 1:
            reachable += get_reachable_statements(clauses[0 if condition else 1].body, dialect)
        if reachable and _is_function_exit(reachable[-1], dialect):
            break
    return reachable


def iter_unreachable_statements(body: Sequence[Stmt], dialect: str) -> Iterator[Stmt]:
    """Yield the outermost statements, at any depth of `body`, that have an effect and can never run."""
    reachable_ids = {id(statement) for statement in get_reachable_statements(body, dialect)}
    stack = list(reversed(body))
    while stack:
        statement = stack.pop()
        if id(statement) in reachable_ids:
            for block in (statement, *statement.clauses):
                yield from iter_unreachable_statements(block.body, dialect)
        elif _evaluate_first_condition(statement) is not None:
            stack += reversed([nested for clause in statement.clauses for nested in clause.body])
        elif statement.kind not in ("def", "class", "pass", "break", "import") and statement.value[KIND] != "yield":
            yield statement


def join_string_literals(body: Sequence[Stmt]) -> str:
    """Return the string literals in `body`, one per line."""
    nodes = (node for statement in walk_statements(body) for node in walk_expression(statement.value))
    return "\n".join(node[LABEL] for node in nodes if node[KIND] == "str")


def is_not_implemented(statement: Stmt, dialect: str) -> bool:
    """Return whether `statement` fails with an error whose type or text means "not implemented"."""
    if statement.kind not in ("raise", "return", "expr"):
        return False
    word_lists = load_word_lists("stub", dialect)
    names = [node for node in walk_expression(statement.value) if node[KIND] in ("name", "attr")]
    failing_calls = word_lists["error-constructors"] | word_lists["noreturn-calls"]
    if statement.kind != "raise" and not any(matches_name(name, failing_calls) for name in names):
        return False
    if re.search(NOT_IMPLEMENTED_PATTERN, join_string_literals([statement])):
        return True
    return any(matches_name(name, word_lists["not-implemented-errors"]) for name in names)


def classify_body(body: Sequence[Stmt], dialect: str, parameters: frozenset[str], has_todo: bool = False) -> BodyKind:
    """With `has_todo`, which means that a comment calls `body` a stub, hardcoded objects count as constants too."""
    statements = get_reachable_statements(body, dialect)
    if statements and is_not_implemented(statements[-1], dialect):
        can_succeed = any(statement.kind in ("return", "if", "for") for statement in walk_statements(statements[:-1]))
        return BodyKind.IMPLEMENTED if can_succeed else BodyKind.NOT_IMPLEMENTED
    body_kind, constants = BodyKind.EMPTY, frozenset[str]()
    for statement in statements:
        if _is_noop(statement, dialect):
            continue
        value = strip_await(statement.value)
        if statement.kind == "raise":
            return BodyKind.RAISES_ONLY
        if statement.kind in ("expr", "return"):
            statement_kind = _classify_value(statement, dialect, parameters, constants, has_todo)
            if statement_kind is BodyKind.IMPLEMENTED:
                return statement_kind
            if body_kind is BodyKind.EMPTY or statement_kind not in (BodyKind.EMPTY, BodyKind.LOGS_ONLY):
                body_kind = statement_kind
        elif statement.kind == "assign" and statement.target[KIND] == "name" and is_constant(value, dialect, constants):
            if statement is statements[-1]:
                return BodyKind.IMPLEMENTED
            constants |= {statement.target[LABEL]}
        elif not is_discard(statement, dialect):
            return BodyKind.IMPLEMENTED
    return body_kind


def _is_noop(statement: Stmt, dialect: str) -> bool:
    value = strip_await(statement.value)
    return (
        statement.kind in ("pass", "import")
        or (is_discard(statement, dialect) and value[KIND] != "name")
        or (value[KIND] == "call" and matches_name(value, load_word_lists("stub", dialect)["noop-calls"]))
    )


def _classify_value(
    statement: Stmt, dialect: str, parameters: frozenset[str], constants: frozenset[str], has_todo: bool
) -> BodyKind:
    """Classify an `expr` or `return` statement. `constants` are the local variables that were assigned a constant."""
    value = strip_await(statement.value)
    if value[KIND] == "call" and is_logging(value, dialect):
        return BodyKind.LOGS_ONLY
    if value == MISSING or (statement.kind == "expr" and value[KIND] == "name" and value[LABEL] in parameters):
        return BodyKind.EMPTY
    if is_constant(value, dialect, constants) or (has_todo and _is_hardcoded(value, parameters | constants)):
        return BodyKind.RETURNS_CONSTANT
    if (
        statement.kind == "return"
        and is_constant(value, dialect, constants | parameters)
        and _is_variable(value, dialect)
    ):
        return BodyKind.RETURNS_ARGUMENT
    return BodyKind.IMPLEMENTED


def is_constant_factory(body: Sequence[Stmt], parameters: frozenset[str]) -> bool:
    """Return whether `body` only returns an enum member, or an object or record that consists mostly of literals."""
    if len(body) != 1 or body[0].kind != "return":
        return False
    value = body[0].value
    if value[KIND] == "map":
        entries = get_children(value)
        literal_count = sum(map(is_literal, entries))
        entry_values = [get_children(entry)[-1] for entry in entries if entry[KIND] == "pair"]
        parameter_count = sum(node[KIND] == "name" and node[LABEL] in parameters for node in entry_values)
        return literal_count > max(1, parameter_count) and literal_count + parameter_count == len(entries)
    match value:
        case ("attr", _, ("name", type_name)) | ("call", _, ("name", type_name), _, *_) if type_name[:1].isupper():
            calls_method = any(
                node[KIND] == "call" and get_callee(node)[KIND] == "attr" for node in walk_expression(value)
            )
            return not calls_method and _is_hardcoded(value, frozenset())
    return False


def has_noop_call(body: Sequence[Stmt], dialect: str) -> bool:
    return any(matches_name(call, load_word_lists("stub", dialect)["noop-calls"]) for call in collect_calls(body))


def _is_variable(value: Expr, dialect: str) -> bool:
    """Return whether `value` is a bare variable, at most paired with a null error or wrapped as a successful result."""
    children = get_children(value)
    if value[KIND] == "tuple" and children:
        return all(item[KIND] in ("name", "null") for item in children) and children[-1][KIND] == "null"
    if value[KIND] == "call" and get_last_name(value) in load_word_lists("stub", dialect)["result-wrappers"]:
        return _is_variable(children[-1], dialect)
    return value[KIND] == "name"


def _is_hardcoded(value: Expr, variables: frozenset[str]) -> bool:
    """Return whether `value` consists only of literals, named constants, constructors and `variables`."""
    kind, label = value[KIND], value[LABEL]
    if kind in ("name", "attr"):
        is_member = kind == "attr" and get_operand(value)[LABEL] in variables - {"self"}
        return label in variables or label[:1].isupper() or is_member
    if kind == "call":
        is_constructor = get_last_name(value)[:1].isupper() or get_dotted_name(get_callee(value))[:1].isupper()
        return is_constructor and all(
            is_literal(argument) or (argument[KIND] in ("kw", "map") and _is_hardcoded(argument, variables))
            for argument in get_arguments(value)
        )
    is_container = kind in ("list", "tuple", "map", "pair", "kw", "text", "await")
    return is_literal(value) or (is_container and all(_is_hardcoded(child, variables) for child in get_children(value)))
