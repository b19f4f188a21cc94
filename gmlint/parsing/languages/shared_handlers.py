"""Node handlers and builders for constructs that several grammars represent in the same way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import MISSING, Expr, make_expression
from gmlint.parsing.builders import build_definition_statement, build_statement

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from tree_sitter import Node

    from gmlint.ir.statements import Definition, Stmt, StmtKind
    from gmlint.parsing.lowerer import ExpressionHandler, Lowerer, StatementHandler


def build_call_expression(callee: Expr, *arguments: Expr) -> Expr:
    """Build a call. mypy cannot infer the type of a tuple display that unpacks after the callee."""
    return make_expression("call", "", (callee, *arguments))


def lower_statements(lowerer: Lowerer, nodes: Iterable[Node]) -> list[Stmt]:
    return [statement for node in nodes for statement in lowerer.lower_statement(node)]


def lower_body_field(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower a wrapper, such as a namespace, to the statements of its `body` field."""
    return lowerer.lower_body(node, "body")


def lower_last_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower a wrapper, such as a labeled statement, to the statements of its last child."""
    return lowerer.lower_statement(node.children[-1])


def lower_enum_member(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return [build_statement(node, "assign", lowerer.lower_field(node, "value"), lowerer.lower_field(node, "name"))]


def lower_operands(lowerer: Lowerer, node: Node) -> tuple[Expr, Expr]:
    """Lower the first two children of `node`, with `MISSING` for one that is absent."""
    left, right, *_ = [*lowerer.lower_children(node), MISSING, MISSING]
    return left, right


def lower_single_quoted_string(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a PHP or Ruby string in which only the quote and the backslash can be escaped."""
    return ("str", lowerer.get_text(node).partition("'")[2][:-1].replace("\\'", "'").replace("\\\\", "\\"))


def make_scoped_name_handler(scope_field: str) -> ExpressionHandler:
    """Return a handler for `scope::name`, where the field `scope_field` is optional."""

    def lower_scoped_name(lowerer: Lowerer, node: Node) -> Expr:
        name, scope = lowerer.get_text(node.child_by_field_name("name")), node.child_by_field_name(scope_field)
        return ("attr", name, lowerer.lower_expression(scope)) if scope else ("name", name)

    return lower_scoped_name


def make_keyword_handler(kind: StmtKind) -> StatementHandler:
    """Return a handler for `break` or `continue` that discards any label."""
    return lambda lowerer, node: [build_statement(node, kind)]


def make_definition_handler(
    kind: StmtKind, lower_definition: Callable[[Lowerer, Node], Definition]
) -> StatementHandler:
    """Return a handler that wraps the result of `lower_definition` in a `def` or `class` statement."""
    return lambda lowerer, node: build_definition_statement(kind, lower_definition(lowerer, node))
