"""Lowers Python syntax trees to the IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import FALSE, KIND, MISSING, NULL, TRUE, Expr, get_children, make_expression
from gmlint.ir.statements import Signature, Stmt, StmtKind
from gmlint.limits import MAX_CONTEXT_MANAGERS, MAX_INDENT_DEPTH
from gmlint.parsing.builders import (
    build_binary_operation,
    build_definition_statement,
    build_statement,
    join_string_parts,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_expression_body,
    lower_first_child,
    lower_last_child,
    lower_number,
    lower_unary,
    make_constant_handler,
    make_container_handler,
    make_fields_handler,
    make_labeled_handler,
    make_loop_handler,
    make_simple_statement_handler,
    make_string_handler,
    skip_node,
)
from gmlint.parsing.languages.shared_handlers import build_call_expression
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer, StatementHandler

_ELLIPSIS: Expr = ("other", "...")
# Comments around the end of a block affect where it ends, so `body` does not match a block with a comment there.
_BODY_PATTERN = (
    rb"def \w++\((?s:.{1,400}?):\n++([ \t]++)"
    rb"(?:(?P<body>[^\n#].*+(?:\n++\1.*+(?=\n++\1)){0,150}+\n++\1[^\n#]*+(?<=[^\s\\]))\n++(?!\1|\s*+#))?"
)


def _check_parser_limits(data: bytes) -> str:
    if b" " * 48 not in data and b"\t" * 8 not in data:
        return ""
    indents = [0]
    for line in data.expandtabs().split(b"\n"):
        if text := line.lstrip(b" \f"):
            indent = len(line) - len(text)
            while indents and indents[-1] >= indent:
                indents.pop()
            indents.append(indent)
            if len(indents) > MAX_INDENT_DEPTH.maximum:
                return f"it is nested more than {MAX_INDENT_DEPTH.maximum} levels deep"
    return ""


def _is_docstring(node: Node) -> bool:
    if node.type not in ("string_start", "string_content", "string_end"):
        return False
    statement = node.parent and node.parent.parent
    return bool(statement and statement.type == "expression_statement" and statement.child_count == 1)


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    callee, argument_list = lowerer.lower_field(node, "function"), node.child_by_field_name("arguments")
    if argument_list and argument_list.type == "generator_expression":
        return ("call", "", callee, lowerer.lower_expression(argument_list))
    return build_call_expression(callee, *lowerer.lower_children(argument_list))


def _lower_comparison(lowerer: Lowerer, node: Node) -> Expr:
    operands = lowerer.lower_children(node)
    operators = [" ".join(lowerer.get_text(operator).split()) for operator in node.children_by_field_name("operators")]
    comparisons = [
        build_binary_operation(*comparison) for comparison in zip(operators, operands, operands[1:], strict=False)
    ]
    if len(comparisons) > 8 or not comparisons:
        return lowerer.lower_unknown(node)
    conjunction = comparisons[0]
    for comparison in comparisons[1:]:
        conjunction = ("op", "and", conjunction, comparison)
    return conjunction


def _lower_subscript(lowerer: Lowerer, node: Node) -> Expr:
    receiver, *keys = lowerer.lower_children(node)
    return ("index", "", receiver, keys[0] if len(keys) == 1 else make_expression("tuple", "", keys))


def _lower_slice(lowerer: Lowerer, node: Node) -> Expr:
    parts: list[Expr] = [lowerer.lower_expression(part) if part.is_named else ("other", ":") for part in node.children]
    return ("other", "slice", *parts)


def _lower_conditional(lowerer: Lowerer, node: Node) -> Expr:
    match lowerer.lower_children(node):
        case [consequence, condition, alternative]:
            return ("cond", "", condition, consequence, alternative)
    return lowerer.lower_unknown(node)


def _lower_comprehension(lowerer: Lowerer, node: Node) -> Expr:
    element, *clauses = lowerer.lower_children(node) or [MISSING]
    match clauses:
        case [("other", "for_in_clause", target, iterable)]:
            return ("each", "", element, iterable, TRUE, target)
        case [("other", "for_in_clause", target, iterable), ("other", "if_clause", condition)]:
            return ("each", "", element, iterable, condition, target)
    return make_expression("other", node.type, [element, *clauses])


def _lower_assignment(lowerer: Lowerer, node: Node) -> Expr:
    value = lowerer.lower_field(node, "right")
    if value[KIND] == "assign":
        _, value = get_children(value)
    return ("assign", "=", lowerer.lower_field(node, "left"), value)


def _lower_parameters(lowerer: Lowerer, node: Node) -> list[tuple[Expr, Expr]]:
    parameters = []
    for parameter in lowerer.get_children(node.child_by_field_name("parameters")):
        if parameter.type.endswith("default_parameter"):
            parameters.append((lowerer.lower_field(parameter, "name"), lowerer.lower_field(parameter, "value")))
        elif parameter.type == "typed_parameter":
            parameters.append((lower_first_child(lowerer, parameter), MISSING))
        elif not parameter.type.endswith("_separator"):
            parameters.append((lowerer.lower_expression(parameter), MISSING))
    return parameters


def _lower_lambda(lowerer: Lowerer, node: Node) -> Expr:
    body = node.child_by_field_name("body") or node
    definition = lowerer.build_definition(
        "", node, lambda: Signature(_lower_parameters(lowerer, node)), lambda: lower_expression_body(lowerer, body)
    )
    return ("fn", definition)


def _lower_definition(lowerer: Lowerer, outer_node: Node) -> list[Stmt]:
    node = outer_node.child_by_field_name("definition") or outer_node

    def lower_signature() -> Signature:
        return Signature(
            _lower_parameters(lowerer, node),
            [lower_first_child(lowerer, child) for child in outer_node.named_children if child.type == "decorator"],
            ["async"] if lowerer.data.startswith(b"async", node.start_byte) else [],
            lowerer.lower_children(node.child_by_field_name("superclasses")),
            lowerer.get_text(node.child_by_field_name("return_type")),
        )

    name = lowerer.get_text(node.child_by_field_name("name"))
    definition = lowerer.build_definition(name, outer_node, lower_signature, lambda: lowerer.lower_body(node, "body"))
    return build_definition_statement("class" if node.type == "class_definition" else "def", definition)


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    children = lowerer.get_children(node)
    if len(children) != 1:
        return [build_statement(node, "expr", ("tuple", "", *lowerer.lower_children(node)))]
    if children[0].type == "string":
        return []
    expression = lowerer.lower_expression(children[0])
    return [
        build_statement(node, "pass")
        if expression is _ELLIPSIS
        else lowerer.build_expression_statement(node, expression)
    ]


def _lower_type_alias(lowerer: Lowerer, node: Node) -> list[Stmt]:
    # The grammar also parses `type(x).y = 1` as an alias.
    return [build_statement(node, "assign", lower_last_child(lowerer, node), lower_first_child(lowerer, node))]


def _lower_import(lowerer: Lowerer, node: Node) -> list[Stmt]:
    module = lowerer.get_text(node.child_by_field_name("module_name"))
    imports = []
    for imported in node.children_by_field_name("name"):
        alias = lowerer.get_text(imported.child_by_field_name("alias"))
        name = lowerer.get_text(imported.child_by_field_name("name") if alias else imported)
        if not module and not alias:
            name = name.partition(".")[0]
        value: Expr = ("attr", name, ("module", module)) if module else ("module", name)
        imports.append(build_statement(node, "import", value, ("name", alias or name)))
    return imports or [build_statement(node, "import", ("module", module), ("name", "*"))]


def _lower_if(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    for branch in (node, *node.children_by_field_name("alternative")):
        if consequence := branch.child_by_field_name("consequence"):
            condition = lowerer.lower_field(branch, "condition")
            clauses.append(
                Stmt("when", branch.start_byte, consequence.end_byte, condition, body=lowerer.lower_block(consequence))
            )
        else:
            clauses.append(build_statement(branch, "else", body=lowerer.lower_body(branch, "body")))
    return [build_statement(node, "if", clauses=clauses)]


def _lower_match(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, clauses = lowerer.lower_field(node, "subject"), []
    for case in lowerer.get_children(node.child_by_field_name("body")):
        pattern, body = lower_first_child(lowerer, case), lowerer.lower_body(case, "consequence")
        is_catch_all = pattern == MISSING and not case.child_by_field_name("guard")
        clauses.append(
            build_statement(case, "else" if is_catch_all else "when", ("op", "==", subject, pattern), body=body)
        )
    return [build_statement(node, "if", clauses=clauses)]


def _make_loop_else_handler(kind: StmtKind, value_field: str) -> StatementHandler:
    """Return a handler for a loop and its optional `else` clause."""
    lower_loop = make_loop_handler(kind, value_field, "left")

    def lower_loop_with_else(lowerer: Lowerer, node: Node) -> list[Stmt]:
        (loop,) = lower_loop(lowerer, node)
        if else_clause := node.child_by_field_name("alternative"):
            clause = build_statement(
                else_clause, "when", ("other", "no break"), body=lowerer.lower_body(else_clause, "body")
            )
            return [loop, build_statement(else_clause, "if", clauses=[clause])]
        return [loop]

    return lower_loop_with_else


def _split_alias(expression: Expr) -> tuple[Expr, Expr]:
    """Split `value as target`. The target is `MISSING` if there is no `as`."""
    match expression:
        case ("other", "as_pattern", value, target):
            return value, target
    return expression, MISSING


def _lower_except(lowerer: Lowerer, clause: Node, type_nodes: Sequence[Node], block: Node) -> Stmt:
    error_types: list[Expr] = []
    target = MISSING
    for type_node in type_nodes:
        caught, target = _split_alias(lowerer.lower_expression(type_node))
        error_types += get_children(caught) if caught[KIND] == "tuple" else (caught,)
    return build_statement(clause, "catch", ("tuple", "", *error_types), target, lowerer.lower_block(block))


def _lower_try(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    for clause in lowerer.get_children(node)[1:]:
        *type_nodes, block = lowerer.get_children(clause) or [clause]
        if clause.type.startswith("except"):
            clauses.append(_lower_except(lowerer, clause, type_nodes, block))
        else:
            kind: StmtKind = "else" if clause.type == "else_clause" else "finally"
            clauses.append(build_statement(clause, kind, body=lowerer.lower_block(block)))
    return [build_statement(node, "try", body=lowerer.lower_body(node, "body"), clauses=clauses)]


def _lower_with(lowerer: Lowerer, node: Node) -> list[Stmt]:
    body: Sequence[Stmt] = lowerer.lower_body(node, "body")
    items = [lowerer.lower_field(item, "value") for item in lowerer.get_children(lowerer.get_children(node)[0])]
    lowerer.exceeds_max_depth |= not MAX_CONTEXT_MANAGERS.is_within(len(items))
    for item in reversed(items[: MAX_CONTEXT_MANAGERS.maximum]):
        body = [build_statement(node, "with", *_split_alias(item), body)]
    return list(body)


LANGUAGE = LanguageSpec(
    name="python",
    grammar=("tree_sitter_python", "language"),
    comment_types=["comment"],
    comment_openers=[b"#", b'"""', b"'''"],
    is_docstring=_is_docstring,
    check_parser_limits=_check_parser_limits,
    body_pattern=_BODY_PATTERN,
    block_type="block",
    expression_handlers={
        "identifier": lower_name,
        "integer": lower_number,
        "float": lower_number,
        "true": make_constant_handler(TRUE),
        "false": make_constant_handler(FALSE),
        "none": make_constant_handler(NULL),
        "ellipsis": make_constant_handler(_ELLIPSIS),
        "string": make_string_handler("string_content", holes=["interpolation"]),
        "concatenated_string": lambda lowerer, node: join_string_parts(lowerer.lower_children(node)),
        "attribute": make_labeled_handler("attr", "attribute", "object"),
        "keyword_argument": make_labeled_handler("kw", "name", "value"),
        "call": _lower_call,
        "subscript": _lower_subscript,
        "slice": _lower_slice,
        "pair": make_fields_handler("pair", "key", "value"),
        "dictionary": make_container_handler("map"),
        "set": make_container_handler("set"),
        **dict.fromkeys(["list", "list_pattern"], make_container_handler("list")),
        **dict.fromkeys(["tuple", "expression_list", "pattern_list", "tuple_pattern"], make_container_handler("tuple")),
        **dict.fromkeys(
            ["list_splat", "dictionary_splat", "list_splat_pattern", "dictionary_splat_pattern"],
            make_container_handler("spread"),
        ),
        **dict.fromkeys(["parenthesized_expression", "as_pattern_target", "case_pattern", "type"], lower_first_child),
        "await": make_container_handler("await"),
        "yield": make_container_handler("yield"),
        "not_operator": lower_unary,
        "unary_operator": lower_unary,
        "binary_operator": lower_binary,
        "boolean_operator": lower_binary,
        "comparison_operator": _lower_comparison,
        "conditional_expression": _lower_conditional,
        "assignment": _lower_assignment,
        "augmented_assignment": lower_assignment,
        "named_expression": lambda lowerer, node: (
            "assign",
            "=",
            lowerer.lower_field(node, "name"),
            lowerer.lower_field(node, "value"),
        ),
        "lambda": _lower_lambda,
        **dict.fromkeys(["list_comprehension", "generator_expression"], _lower_comprehension),
    },
    statement_handlers={
        "block": lower_block,
        "expression_statement": _lower_expression_statement,
        "type_alias_statement": _lower_type_alias,
        "return_statement": make_simple_statement_handler("return"),
        "raise_statement": make_simple_statement_handler("raise"),
        "assert_statement": make_simple_statement_handler("assert"),
        "pass_statement": make_simple_statement_handler("pass"),
        "break_statement": make_simple_statement_handler("break"),
        "continue_statement": make_simple_statement_handler("continue"),
        "import_statement": _lower_import,
        "import_from_statement": _lower_import,
        "future_import_statement": skip_node,
        "if_statement": _lower_if,
        "match_statement": _lower_match,
        "for_statement": _make_loop_else_handler("for", "right"),
        "while_statement": _make_loop_else_handler("while", "condition"),
        "try_statement": _lower_try,
        "with_statement": _lower_with,
        **dict.fromkeys(["function_definition", "class_definition", "decorated_definition"], _lower_definition),
    },
)
