"""Handlers and handler factories for the language specs. String arguments name grammar fields or node types."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, Expr, ExprKind, get_children
from gmlint.ir.statements import Definition, Stmt, StmtKind
from gmlint.parsing.lowerer import lower_name as lower_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.parsing.lowerer import ExpressionHandler, Lowerer, StatementHandler

_CANONICAL_OPERATORS = {"===": "==", "!==": "!=", "<>": "!=", "&&": "and", "||": "or", "instanceof": "isinstance"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": "", "\\": "\\", "'": "'", '"': '"', "`": "`", "$": "$"}


def make_constant_handler(expression: Expr) -> ExpressionHandler:
    return lambda lowerer, node: expression


def lower_number(lowerer: Lowerer, node: Node) -> Expr:
    text = lowerer.get_text(node).replace("_", "").lower()
    try:
        if text.startswith(("0x", "0o", "0b")):
            return ("num", int(text.rstrip("lnu"), 0))
        for suffix in ("usize", "isize", "u128", "i128", "u64", "i64", "f64", "u32", "i32", "f32", "u16", "i16"):
            text = text.removesuffix(suffix)
        text = text.removesuffix("u8").removesuffix("i8").rstrip("dflmnu")
        return ("num", int(text) if text.isdigit() else float(text))
    except ValueError:
        return ("other", text)


def make_string_handler(*content: str, escape: str = "escape_sequence", holes: Sequence[str] = ()) -> ExpressionHandler:
    """Lower a string whose children have the node types `content`, `escape` and `holes` (interpolations)."""

    def lower_node(lowerer: Lowerer, node: Node) -> Expr:
        parts: list[Expr] = []
        for child in node.named_children:
            node_type = child.type
            if node_type in content:
                text = lowerer.get_text(child)
                parts.append(("str", unescape_string(text) if child.child_count else text))
            elif node_type == escape:
                parts.append(("str", unescape_string(lowerer.get_text(child))))
            elif node_type in holes:
                is_wrapper = child.named_child_count and node_type not in lowerer.expression_handlers
                parts.append(lower_first_child(lowerer, child) if is_wrapper else lowerer.lower_expression(child))
        return parts[0] if len(parts) == 1 and parts[0][KIND] == "str" else join_string_parts(parts)

    return lower_node


def unescape_string(text: str) -> str:
    """Decode the escape sequences that all languages share, and leave the others as written."""
    head, *rest = text.replace("\\\\", "\0").split("\\")
    return "".join([head, *[_unescape_sequence(sequence) for sequence in rest]]).replace("\0", "\\")


def _unescape_sequence(sequence: str) -> str:
    width = {"x": 3, "u": 5}.get(sequence[:1], 0)
    digits = sequence[1:width]
    if width and len(digits) == width - 1 and not digits.strip("0123456789abcdefABCDEF"):
        code_point = int(digits, 16)
        if code_point and not 0xD800 <= code_point <= 0xDFFF:
            return chr(code_point) + sequence[width:]
    return _ESCAPES[sequence[0]] + sequence[1:] if sequence[:1] in _ESCAPES and sequence[0] != "0" else "\\" + sequence


def join_string_parts(parts: Sequence[Expr]) -> Expr:
    """Concatenate `parts` into a `str`, or into a `text` if any of them is not a literal."""
    merged: list[Expr] = []
    literals: list[str] = []
    for part in parts:
        for item in get_children(part) if part[KIND] == "text" else (part,):
            if item[KIND] == "str":
                literals.append(item[LABEL])
            else:
                merged += [("str", "".join(literals)), item] if any(literals) else [item]
                literals = []
    if not merged:
        return ("str", "".join(literals))
    if any(literals):
        merged.append(("str", "".join(literals)))
    return ("text", "", *merged)


def lower_first_child(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a wrapper, such as parentheses or a cast, to its first child."""
    children = lowerer.get_children(node)
    return lowerer.lower_expression(children[0]) if children else MISSING


def lower_last_child(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a wrapper to its last child."""
    children = lowerer.get_children(node)
    return lowerer.lower_expression(children[-1]) if children else MISSING


def make_field_handler(field: str) -> ExpressionHandler:
    return lambda lowerer, node: lowerer.lower_field(node, field)


def make_container_handler(kind: ExprKind) -> ExpressionHandler:
    """Lower a node to a `kind` expression of all its children, such as a list, an `await` or a spread."""
    return lambda lowerer, node: (kind, "", *lowerer.lower_children(node))


def make_fields_handler(kind: ExprKind, *fields: str) -> ExpressionHandler:
    return lambda lowerer, node: (kind, "", *[lowerer.lower_field(node, field) for field in fields])


def make_labeled_handler(kind: ExprKind, label: str, value: str) -> ExpressionHandler:
    """Lower a node to an `attr` or `kw` with the text of the field `label` and the child in the field `value`."""
    return lambda lowerer, node: (
        kind,
        lowerer.get_text(node.child_by_field_name(label)),
        lowerer.lower_expression(node.child_by_field_name(value)),
    )


def make_call_handler(callee: str, arguments: str) -> ExpressionHandler:
    def lower_node(lowerer: Lowerer, node: Node) -> Expr:
        function = lowerer.lower_field(node, callee)
        children = [function, *lowerer.lower_children(node.child_by_field_name(arguments))]
        return ("call", "", *children)

    return lower_node


def build_binary_operation(operator: str, left: Expr, right: Expr) -> Expr:
    if operator == "+" and left[KIND] == right[KIND] == "str":
        return ("str", left[LABEL] + right[LABEL])
    return ("op", _CANONICAL_OPERATORS.get(operator, operator), left, right)


def lower_binary(lowerer: Lowerer, node: Node) -> Expr:
    operator = lowerer.get_text(node.child_by_field_name("operator"))
    return build_binary_operation(operator, lowerer.lower_field(node, "left"), lowerer.lower_field(node, "right"))


def lower_unary(lowerer: Lowerer, node: Node) -> Expr:
    operator, operand = lowerer.get_text(node.child(0)), lower_last_child(lowerer, node)
    if operator in ("!", "not"):
        return ("not", "", operand)
    if operator == "-" and operand[KIND] == "num":
        return ("num", -operand[LABEL])
    # A reference or dereference is lowered to its operand.
    return operand if operator in ("&", "*") else ("other", operator, operand)


def lower_assignment(lowerer: Lowerer, node: Node) -> Expr:
    operator = lowerer.get_text(node.child_by_field_name("operator")) or "="
    return ("assign", operator.lstrip(":"), lowerer.lower_field(node, "left"), lowerer.lower_field(node, "right"))


def lower_block(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return lowerer.lower_block(node)


def skip_node(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return []


def lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    children = lowerer.get_children(node)
    if len(children) == 1 and children[0].type in lowerer.statement_handlers:
        return lowerer.lower_statement(children[0])
    return [lowerer.build_expression_statement(node, lowerer.lower_expression(child)) for child in children]


def make_simple_statement_handler(kind: StmtKind) -> StatementHandler:
    """Lower a `return`, `raise`, `break` or similar statement, with its first child as the value."""
    return lambda lowerer, node: [Stmt(kind, node.start_byte, node.end_byte, lower_first_child(lowerer, node))]


def build_statement(
    node: Node,
    kind: StmtKind,
    value: Expr = MISSING,
    target: Expr = MISSING,
    body: Sequence[Stmt] = (),
    clauses: Sequence[Stmt] = (),
) -> Stmt:
    return Stmt(kind, node.start_byte, node.end_byte, value, target, body, clauses)


def build_definition_statement(kind: StmtKind, definition: Definition) -> list[Stmt]:
    return [Stmt(kind, definition.start, definition.end, definition=definition)]


def make_loop_handler(kind: StmtKind, value: str, target: str = "", body: str = "body") -> StatementHandler:
    return lambda lowerer, node: [
        build_statement(
            node,
            kind,
            lowerer.lower_field(node, value),
            lowerer.lower_field(node, target) if target else MISSING,
            lowerer.lower_body(node, body),
        )
    ]


def make_if_handler(*, wrappers: Sequence[str] = ()) -> StatementHandler:
    """Lower an `if` whose `alternative` is another `if` or a block, possibly inside a node type in `wrappers`."""

    def lower_node(lowerer: Lowerer, node: Node) -> list[Stmt]:
        clauses = []
        branch: Node | None = node
        while branch and branch.type == node.type:
            consequence = branch.child_by_field_name("consequence")
            condition = lowerer.lower_field(branch, "condition")
            end = (consequence or branch).end_byte
            clauses.append(
                Stmt("when", branch.start_byte, end, condition, MISSING, lowerer.lower_statement(consequence))
            )
            branch = branch.child_by_field_name("alternative")
            if branch and branch.type in wrappers:
                branch = next(iter(lowerer.get_children(branch)), None)
        if branch:
            clauses.append(build_statement(branch, "else", body=lowerer.lower_statement(branch)))
        return [build_statement(node, "if", clauses=clauses)]

    return lower_node


def lower_expression_body(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower the body of a lambda that is a single expression."""
    statement = lowerer.build_expression_statement(node, lowerer.lower_expression(node))
    if statement.kind == "expr":
        statement.kind = "return"
    return [statement]
