"""Syntactic queries on whether an exception handler suppresses a failed assertion."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, MISSING, get_arguments, get_callee, get_last_name, get_operand, walk_expression
from gmlint.ir.statements import walk_all_expressions, walk_statements

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt


def can_catch_assertion_error(framework: FrameworkModel, exception_types: Sequence[AbstractValue]) -> bool:
    """Return whether a handler for `exception_types` catches a failed assertion. With no types it catches all."""
    if not exception_types:
        return True
    nodes = [node for exception_type in exception_types for node in walk_expression(exception_type)]
    # `App.Exception.Timeout` is not `Exception`.
    qualifier_ids = {id(get_operand(node)) for node in nodes if node[KIND] == "attr"}
    names = {get_last_name(node) for node in nodes if id(node) not in qualifier_ids}
    return not names.isdisjoint(framework.get_words("assertion_error_types"))


def is_failure_propagated(framework: FrameworkModel, handler_body: Sequence[Stmt], error_variable: Expr) -> bool:
    """Return whether `handler_body` raises, fails the test, or stores or forwards `error_variable`."""
    if any(
        statement.kind == "raise" or (statement.kind == "assign" and statement.value == error_variable)
        for statement in walk_statements(handler_body)
    ):
        return True
    log_functions = framework.get_words("output_functions")
    return any(
        framework.find_entry(framework.functions, get_callee(call)) == "fail" or error_variable in get_arguments(call)
        for call in walk_all_expressions(handler_body)
        if call[KIND] == "call"
        and get_last_name(call) not in log_functions
        and not framework.find_entry(framework.skips, get_callee(call))
    )


def ends_with_explicit_raise(body: Sequence[Stmt]) -> bool:
    """Return whether `body` ends in a `raise`, which masks whether the call before it raised."""
    return len(body) > 1 and body[-1].kind == "raise" and body[-2].kind == "expr" and body[-1].value != MISSING
