"""Classifies what a handler does with the error that it catches."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import (
    collect_names,
    get_chain_names,
    is_constant,
    is_discard,
    is_logging,
    matches_name,
    strip_await,
    uses_any_name,
)
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    NULL,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    is_literal,
    walk_expression,
)
from gmlint.ir.statements import Stmt, walk_statements
from gmlint.words import split_words

if TYPE_CHECKING:
    from gmlint.analysis.error_handling.handlers import ErrorHandler

_HTTP_ERROR_STATUSES = range(400, 600)


class Disposition(IntEnum):
    """What happens to an error, from least to most visible."""

    SILENT = auto()
    LOGGED = auto()
    #: The handler does other work instead.
    RECOVERED = auto()
    #: The handler reports a failure without the error itself.
    SIGNALED = auto()
    #: The handler passes the error to other code.
    FORWARDED = auto()
    #: The handler raises or returns an error.
    RAISED = auto()


def classify_disposition(handler: ErrorHandler) -> Disposition:
    """Return the most visible disposition among the statements of `handler`, ignoring a raise in debug mode."""
    statements = list(walk_statements(handler.body))
    debug_raise_ids = {
        id(statement)
        for clause in statements
        if clause.kind == "when" and "debug" in split_words(get_last_name(clause.value))
        for statement in clause.body
        if statement.kind == "raise"
    }
    dispositions = (
        _classify_statement(statement, handler) for statement in statements if id(statement) not in debug_raise_ids
    )
    return max(dispositions, default=Disposition.SILENT)


def get_last_item(expression: Expr) -> Expr:
    """Return the last item of a tuple, where multiple results have their error, and otherwise `expression`."""
    items = get_children(expression) if expression[KIND] == "tuple" else ()
    return items[-1] if items else expression


def is_call_to(expression: Expr, names: frozenset[str]) -> bool:
    return expression[KIND] == "call" and matches_name(expression, names)


def _classify_statement(statement: Stmt, handler: ErrorHandler) -> Disposition:
    dialect, value = handler.dialect, strip_await(statement.value)
    if statement.kind in ("raise", "assert") or _is_abort(value, handler):
        return Disposition.RAISED
    if statement.kind not in ("expr", "return", "assign", "defer", "other") or is_discard(statement, dialect):
        return Disposition.SILENT
    if value[KIND] == "call" and is_logging(value, dialect):
        return Disposition.LOGGED
    if statement.kind == "expr" and _is_error_construction(value, handler):
        return Disposition.SILENT
    if _is_failure_return(statement, handler):
        return Disposition.RAISED
    if uses_any_name(value, handler.error_variables) or is_call_to(value, handler.word_lists["current-error"]):
        return _classify_error_use(statement, handler)
    if _is_failure_signal(statement, handler):
        return Disposition.SIGNALED
    return Disposition.SILENT if _is_noop(value, handler) else Disposition.RECOVERED


def _classify_error_use(statement: Stmt, handler: ErrorHandler) -> Disposition:
    if statement.kind == "assign" and _is_only_logged(statement, handler):
        return Disposition.SILENT
    returns_error = statement.kind == "return" and get_last_item(strip_await(statement.value))[KIND] == "name"
    return Disposition.RAISED if returns_error else Disposition.FORWARDED


def _is_noop(value: Expr, handler: ErrorHandler) -> bool:
    """Return whether `value` does nothing about the failure. Nested blocks are classified separately."""
    return (
        is_constant(value, handler.dialect)
        or value[KIND] in ("do", "fn")
        or is_cleanup_call(value, handler)
        or is_call_to(value, handler.word_lists["noop-calls"])
    )


def _is_error_construction(value: Expr, handler: ErrorHandler) -> bool:
    if value[KIND] != "call" or get_callee(value)[KIND] != "name":
        return False
    name = get_last_name(value)
    return name[:1].isupper() and name.endswith(tuple(handler.word_lists["error-class-suffixes"]))


def _is_failure_return(statement: Stmt, handler: ErrorHandler) -> bool:
    """Return whether `statement` returns an error, which need not be the caught one, or sets a failing exit status."""
    value, word_lists, function = statement.value, handler.word_lists, handler.site.function
    if statement.kind == "assign":
        return _is_positive_number(value) and "exit" in split_words(get_last_name(statement.target))
    if statement.kind != "return":
        return False
    result_words = function.signature.return_type.strip("()").replace(",", " ").split() if function else []
    if value == MISSING:
        # A bare `return` returns the named results.
        return not handler.error_variables.isdisjoint(result_words)
    last_item = get_last_item(value)
    has_error_result = not word_lists["error-result-types"].isdisjoint(result_words[-1:])
    return (has_error_result and last_item != NULL) or is_call_to(last_item, word_lists["error-constructors"])


def _is_positive_number(value: Expr) -> bool:
    return value[KIND] == "num" and value[LABEL] > 0


def is_cleanup_call(call: Expr, handler: ErrorHandler) -> bool:
    if call[KIND] != "call":
        return False
    arguments, words = get_arguments(call), split_words(get_last_name(call))
    if arguments and arguments[0][KIND] == "str" and arguments[0][LABEL].isupper():
        # The verb of a command, as in `execute("ROLLBACK")`.
        words += split_words(arguments[0][LABEL])[:1]
    cleanup_calls = handler.word_lists["cleanup-calls"]
    if not all(map(is_literal, arguments)) and get_last_name(call) != "close":
        # With an object to act on, as in `cancel(order)`, the call is as likely to be the operation itself.
        cleanup_calls -= handler.word_lists["ambiguous-cleanup-calls"]
    return matches_name(call, cleanup_calls) or not cleanup_calls.isdisjoint(words)


def _is_abort(value: Expr, handler: ErrorHandler) -> bool:
    """Return whether `value` ends the function or the program with a failure."""
    if is_call_to(value, handler.word_lists["abort-calls"]):
        return get_arguments(value) != (("num", 0),)
    return value[KIND] == "try"


def _is_only_logged(assignment: Stmt, handler: ErrorHandler) -> bool:
    """Return whether `assignment` sets a variable that `handler` uses only in log calls."""
    if assignment.target[KIND] != "name":
        return False
    names = collect_names(assignment.target)
    uses = [
        statement.value
        for statement in walk_statements(handler.body)
        if statement is not assignment and uses_any_name(statement.value, names)
    ]
    return bool(uses) and all(is_logging(use, handler.dialect) for use in uses)


def _is_failure_signal(statement: Stmt, handler: ErrorHandler) -> bool:
    """Return whether `statement` records a failure, as with an error status, a failure count or `ok: false`."""
    word_lists, target, value = handler.word_lists, statement.target, statement.value
    if statement.kind == "return" and _is_positive_number(value):
        return not word_lists["entry-points"].isdisjoint(split_words(handler.site.function_name))
    if statement.kind == "assign" and is_constant(value, handler.dialect) and not value[LABEL]:
        # `err = nil` clears a failure, and `ok = false` records one.
        target_words = split_words(" ".join(get_chain_names(target)))
        return value == FALSE and not word_lists["success-words"].isdisjoint(target_words)
    if value[KIND] == "str" and not word_lists["status-words"].isdisjoint(split_words(get_last_name(target))[-1:]):
        return word_lists["success-words"].isdisjoint(split_words(value[LABEL]))
    return any(
        _is_failure_indicator(node, statement, handler) for node in (*walk_expression(target), *walk_expression(value))
    )


def _is_failure_indicator(node: Expr, statement: Stmt, handler: ErrorHandler) -> bool:
    kind, label, word_lists = node[KIND], node[LABEL], handler.word_lists
    if kind in ("pair", "kw"):
        key = get_operand(node)[LABEL] if kind == "pair" else label
        return get_children(node)[-1] == FALSE and key in word_lists["success-words"]
    if kind == "num":
        return label in _HTTP_ERROR_STATUSES and not matches_name(
            strip_await(statement.value), word_lists["noop-calls"]
        )
    return kind in ("name", "attr", "str") and not word_lists["failure-words"].isdisjoint(split_words(label))
