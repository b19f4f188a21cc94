"""Helpers that desugar language constructs. They are apart from `builders` so that Python and JavaScript skip them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, TRUE, Expr, get_children, get_last_name, make_expression
from gmlint.ir.expressions import WILDCARD as WILDCARD
from gmlint.ir.statements import Signature, Stmt
from gmlint.parsing import builders
from gmlint.parsing.grammar import create_parser

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from tree_sitter import Node

    from gmlint.ir.statements import RangeFilter
    from gmlint.parsing.lowerer import ExpressionHandler, Lowerer, StatementHandler

# A longer chain would nest too deeply for recursive traversals.
_MAX_CHAIN_LENGTH = 32
_get_fragment_parser = cache(create_parser)


def build_call(name: str, *arguments: Expr) -> Expr:
    return make_expression("call", "", [("name", name), *arguments])


def build_attribute_chain(names: Sequence[str]) -> Expr:
    """Build `a.b.c` from `names`."""
    first, *rest = names[-_MAX_CHAIN_LENGTH:]
    expression: Expr = ("name", first)
    for name in rest:
        expression = ("attr", name, expression)
    return expression


def build_boolean_chain(operator: str, expressions: Sequence[Expr]) -> Expr:
    """Join `expressions` with `operator`, which is `and` or `or`."""
    if len(expressions) > _MAX_CHAIN_LENGTH:
        return ("other", operator, *expressions)
    chain: Expr = expressions[0] if expressions else ("bool", operator == "and")
    for expression in expressions[1:]:
        chain = ("op", operator, chain, expression)
    return chain


def build_tuple_if_many(expressions: Sequence[Expr]) -> Expr:
    return expressions[0] if len(expressions) == 1 else ("tuple", "", *expressions)


def build_pair(key: Expr, value: Expr) -> Expr:
    return ("pair", "", key, value)


def build_collection(items: Sequence[Expr]) -> Expr:
    """Build a `map` if any of `items` is a `pair`, and otherwise a `list`."""
    return ("map" if any(item[KIND] == "pair" for item in items) else "list", "", *items)


def find_child(node: Node | None, *types: str) -> Node | None:
    """Return the first child of `node` whose type is in `types`."""
    for child in node.children if node else ():
        if child.type in types:
            return child
    return None


def pop_range_filter(lowerer: Lowerer) -> RangeFilter:
    """Take the pending range filter, as `Lowerer.lower_block` does, for a handler that lowers a block itself."""
    range_filter, lowerer.range_filter = lowerer.range_filter, None
    return range_filter or (lambda start, end: True)


def get_field_text(lowerer: Lowerer, node: Node, field: str = "name") -> str:
    return lowerer.get_text(node.child_by_field_name(field))


def lower_verbatim_name(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a type or keyword to a single name without whitespace."""
    return ("name", "".join(lowerer.get_text(node).split()))


def lower_boolean(lowerer: Lowerer, node: Node) -> Expr:
    return ("bool", lowerer.get_text(node).lower() == "true")


def lower_character(lowerer: Lowerer, node: Node) -> Expr:
    return ("str", builders.unescape_string(lowerer.get_text(node).partition("'")[2][:-1]))


def lower_increment(lowerer: Lowerer, node: Node) -> Expr:
    """Lower `i++` and similar operators."""
    return ("assign", "+=", builders.lower_first_child(lowerer, node), ("other", "step"))


def dedent_string(expression: Expr) -> Expr:
    """Remove the common indentation of a multi-line string, since it changes with that of the surrounding code."""
    parts = get_children(expression) if expression[KIND] == "text" else (expression,)
    lines = "".join(part[LABEL] if part[KIND] == "str" else "x" for part in parts).split("\n")
    margin = min((len(line) - len(line.lstrip(" \t")) for line in lines if line.strip()), default=0)
    dedented_parts: list[Expr] = [
        ("str", _strip_margin(part[LABEL], margin, index == 0)) if part[KIND] == "str" else part
        for index, part in enumerate(parts)
    ]
    return builders.join_string_parts(dedented_parts)


def _strip_margin(text: str, margin: int, is_first_part: bool) -> str:
    first, *rest = text.split("\n")
    lines = [line[margin:] for line in rest]
    if not is_first_part:
        return "\n".join([first, *lines])
    return "\n".join([first[margin:], *lines] if first.strip() or not rest else lines)


def build_import(node: Node, names: Sequence[str], alias: str = "") -> Stmt:
    """Build the import of the path `names`, whose last element may be `*`."""
    *module, name = names
    if name == "*" or not module:
        return builders.build_statement(node, "import", ("module", ".".join(module) or name), ("name", alias or name))
    return builders.build_statement(
        node, "import", ("attr", name, ("module", ".".join(module))), ("name", alias or name)
    )


def build_enumerate_loop(node: Node, key: Expr, value: Expr, items: Expr, body: Sequence[Stmt]) -> list[Stmt]:
    """Build a loop over `items` that binds the index or `key` as well as the `value`."""
    return [builders.build_statement(node, "for", build_call("enumerate", items), ("tuple", "", key, value), body)]


def build_slice(sequence: Expr, start: Expr, end: Expr) -> Expr:
    colon: Expr = ("other", ":")
    bounds = [bound for bound in (start, colon, end) if bound != MISSING]
    return sequence if len(bounds) == 1 else ("index", "", sequence, make_expression("other", "slice", bounds))


def build_counting_loop(node: Node, initializers: Sequence[Stmt], condition: Expr, body: Sequence[Stmt]) -> list[Stmt]:
    """Desugar a three-clause `for`. Initial values are wrapped so that the counters are not taken for constants."""
    match initializers, condition:
        case [initializer], ("op", "<", counter, size) if (
            initializer.value == ("num", 0) and counter == initializer.target and (iterable := _get_sized_operand(size))
        ):
            return [builders.build_statement(node, "for", build_call("range", iterable), counter, body)]
    counters = [
        Stmt("assign", statement.start, statement.end, ("other", "counter", statement.value), statement.target)
        for statement in initializers
    ]
    return [*counters, builders.build_statement(node, "while", TRUE if condition == MISSING else condition, body=body)]


def _get_sized_operand(size: Expr) -> Expr | None:
    """Return `items` for `len(items)`, `items.size()`, `items.length` and similar expressions."""
    if get_last_name(size).lower() in ("len", "length", "size", "count"):
        match size:
            case ("call", _, ("attr", _, operand), *_) | (_, _, *_, operand):
                return operand
    return None


def build_case_condition(subject: Expr, patterns: Sequence[Expr], guard: Expr = MISSING) -> Expr:
    """Return the condition of one case of a switch, or `MISSING` for the default case."""
    if not patterns or list(patterns) == [WILDCARD]:
        return guard
    condition = build_boolean_chain(
        "or", [pattern if subject == MISSING else ("op", "==", subject, pattern) for pattern in patterns]
    )
    return condition if guard == MISSING else ("op", "and", condition, guard)


def build_switch(node: Node, cases: Iterable[tuple[Node, Expr, list[Stmt]]], falls_through: bool = False) -> list[Stmt]:
    """Desugar a switch to an `if`. Each of `cases` is a node, a condition (`MISSING` for the default) and a body."""
    clauses = []
    conditions: list[Expr] = []
    for case, condition, body in cases:
        conditions.append(condition)
        if falls_through and not body:
            continue
        statements = body[:-1] if body and body[-1].kind == "break" else body
        if MISSING in conditions:
            clauses.append(builders.build_statement(case, "else", body=statements))
        else:
            clauses.append(
                builders.build_statement(case, "when", build_boolean_chain("or", conditions), body=statements)
            )
        conditions = []
    return [builders.build_statement(node, "if", clauses=sorted(clauses, key=lambda clause: clause.kind == "else"))]


def build_single_branch_if(node: Node, condition: Expr, body: Sequence[Stmt]) -> Stmt:
    return builders.build_statement(node, "if", clauses=[builders.build_statement(node, "when", condition, body=body)])


def build_nested_with(node: Node, resources: Sequence[Stmt], body: list[Stmt]) -> list[Stmt]:
    """Nest one `with` for each of `resources`, which are assignments or expression statements."""
    body = [*resources[_MAX_CHAIN_LENGTH:], *body]
    for resource in reversed(resources[:_MAX_CHAIN_LENGTH]):
        body = [builders.build_statement(node, "with", resource.value, resource.target, body)]
    return body


def make_try_handler(lower_catch_parameter: Callable[[Lowerer, Node], tuple[Sequence[Expr], Expr]]) -> StatementHandler:
    """Lower a `try` with `catch_clause` and `finally_clause` children.

    `lower_catch_parameter` returns the exception types and the variable of a clause.
    """

    def lower_node(lowerer: Lowerer, node: Node) -> list[Stmt]:
        clauses = []
        for clause in node.named_children:
            if clause.type == "catch_clause":
                types, target = lower_catch_parameter(lowerer, clause)
                clauses.append(
                    builders.build_statement(
                        clause, "catch", ("tuple", "", *types), target, lowerer.lower_body(clause, "body")
                    )
                )
            elif clause.type == "finally_clause":
                clauses.append(builders.build_statement(clause, "finally", body=lowerer.lower_block(clause)))
        return [builders.build_statement(node, "try", body=lowerer.lower_body(node, "body"), clauses=clauses)]

    return lower_node


def mark_implicit_returns(body: list[Stmt]) -> list[Stmt]:
    """Turn the last expression statement of each path through `body` into a `return`, in place."""
    if body:
        last = body[-1]
        if last.kind == "expr":
            last.kind = "return"
        elif last.kind in ("if", "try"):
            if not any(clause.kind == "else" for clause in last.clauses):
                mark_implicit_returns(list(last.body))
            for clause in last.clauses:
                if clause.kind != "finally":
                    mark_implicit_returns(list(clause.body))
    return body


def lower_lambda_body(lowerer: Lowerer, node: Node | None) -> list[Stmt]:
    """Lower a body that is a block, a statement such as `throw`, or a single expression."""
    return (
        lowerer.lower_statement(node)
        if node is None or node.type in lowerer.statement_handlers
        else builders.lower_expression_body(lowerer, node)
    )


def make_lambda_handler(lower_signature: Callable[[Lowerer, Node], Signature]) -> ExpressionHandler:
    """Lower a lambda whose last child is its body."""
    return lambda lowerer, node: (
        "fn",
        lowerer.build_definition(
            "",
            node,
            lambda: lower_signature(lowerer, node),
            lambda: lower_lambda_body(lowerer, lowerer.get_children(node)[-1]),
        ),
    )


def build_variadic_parameter(name: Expr) -> tuple[Expr, Expr]:
    return ("spread", "", name), MISSING


def build_declarations(lowerer: Lowerer, node: Node, declarators: Sequence[tuple[Node, Expr, Expr]]) -> list[Stmt]:
    """Build an assignment for each (node, target, value) of `declarators`. A single one spans all of `node`."""
    return [
        lowerer.build_assignment(node if len(declarators) == 1 else declarator, target, value)
        for declarator, target, value in declarators
    ]


def reparse_fragment(grammar: tuple[str, str], sibling: Node, start: int, text: bytes) -> Node:
    """Parse code that the grammar left as raw text.

    `text` is parsed at the offset `start`, so the new nodes have the file's own offsets. It may differ from the file in
    the punctuation that makes it a complete statement. `sibling` is any node of the file.
    """
    parser = _get_fragment_parser(*grammar)
    parser.included_ranges = [type(sibling.range)((0, start), (0, start + len(text)), start, start + len(text))]
    return parser.parse(lambda offset, _: text[offset - start : offset - start + 4096]).root_node


def get_root_node(node: Node) -> Node:
    while parent := node.parent:
        node = parent
    return node
