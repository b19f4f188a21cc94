"""Lowers Rust syntax trees to the IR."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    SELF,
    TRUE,
    WILDCARD,
    Expr,
    get_arguments,
    get_dotted_name,
    get_last_name,
    get_operand,
    make_expression,
)
from gmlint.ir.statements import Signature, Stmt, StmtKind
from gmlint.parsing.builders import (
    build_definition_statement,
    build_statement,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_first_child,
    lower_last_child,
    lower_number,
    lower_unary,
    make_constant_handler,
    make_container_handler,
    make_if_handler,
    make_loop_handler,
    make_simple_statement_handler,
    make_string_handler,
    skip_node,
    unescape_string,
)
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_import,
    build_pair,
    build_single_branch_if,
    build_slice,
    build_switch,
    find_child,
    get_field_text,
    lower_boolean,
    lower_character,
    mark_implicit_returns,
    pop_range_filter,
)
from gmlint.parsing.languages.rust_macros import (
    GRAMMAR,
    is_test_macro,
    lower_arm_condition,
    lower_assertion_macro,
    lower_attribute,
    lower_macro_invocation,
)
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    lower_body_field,
    make_keyword_handler,
    make_scoped_name_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

#: Maps the node type of an item to its statement kind and its implied modifiers.
_ITEM_KINDS: dict[str, tuple[StmtKind, list[str]]] = {
    "function_item": ("def", []),
    "function_signature_item": ("def", ["bodiless"]),
    "mod_item": ("class", ["namespace"]),
    "trait_item": ("class", ["interface"]),
    **{kind: ("class", []) for kind in ("impl_item", "struct_item", "enum_item", "union_item")},
}
#: Calls that only convert a literal to an owned type.
_LITERAL_CONVERSIONS = frozenset({"to_string", "to_owned", "into", "to_vec", "String.from", "Vec.from"})
_EMPTY_CONSTRUCTORS: dict[str, Expr] = {"Vec.new": ("list", ""), "String.new": ("str", "")}

_EXPECTED_RESULT: Expr = ("name", "expected result")

_lower_string_parts = make_string_handler("string_content")


def _lower_string(lowerer: Lowerer, node: Node) -> Expr:
    source = lowerer.get_text(node)
    if "\\\n" not in source:
        return _lower_string_parts(lowerer, node)
    # A backslash at the end of a line also removes the indentation of the next line.
    first, *rest = source.partition('"')[2][:-1].split("\\\n")
    return ("str", unescape_string("".join([first, *[line.lstrip() for line in rest]])))


def _lower_identifier(lowerer: Lowerer, node: Node) -> Expr:
    name = lowerer.get_text(node)
    return NULL if name == "None" else ("name", name.removeprefix("r#"))


def _lower_field_access(lowerer: Lowerer, node: Node) -> Expr:
    name, receiver = get_field_text(lowerer, node, "field"), lowerer.lower_field(node, "value")
    return (
        ("index", "", receiver, ("num", int(name))) if name.isdecimal() and len(name) < 9 else ("attr", name, receiver)
    )


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    callee = lowerer.lower_field(node, "function")
    arguments = lowerer.lower_children(node.child_by_field_name("arguments"))
    if callee[KIND] == "attr" and len(arguments) < 2:
        name, value = (get_dotted_name(callee), arguments[0]) if arguments else (callee[LABEL], get_operand(callee))
        if name in _LITERAL_CONVERSIONS and value[KIND] in ("str", "list"):
            return value
        if not arguments and get_dotted_name(callee) in _EMPTY_CONSTRUCTORS:
            return _EMPTY_CONSTRUCTORS[get_dotted_name(callee)]
    return build_call_expression(callee, *arguments)


def _lower_index(lowerer: Lowerer, node: Node) -> Expr:
    receiver, key = lower_first_child(lowerer, node), lower_last_child(lowerer, node)
    match key:
        case ("other", "range", *parts) if ("other", "..") in parts:
            start, end = (MISSING if bound == ("other", "..") else bound for bound in (parts[0], parts[-1]))
            return build_slice(receiver, start, end)
    return ("index", "", receiver, key)


def _lower_array(lowerer: Lowerer, node: Node) -> Expr:
    items = lowerer.lower_children(node)
    if node.child_by_field_name("length"):
        return ("op", "*", make_expression("list", "", items[:-1]), items[-1])
    return ("list", "", *items)


def _lower_range(lowerer: Lowerer, node: Node) -> Expr:
    parts: list[Expr] = [
        lowerer.lower_expression(child) if child.is_named else ("other", child.type) for child in node.children
    ]
    return ("other", "range", *parts)


def _lower_struct_literal(lowerer: Lowerer, node: Node) -> Expr:
    return (
        "map",
        get_dotted_name(lowerer.lower_field(node, "name")),
        *lowerer.lower_children(node.child_by_field_name("body")),
    )


def _lower_struct_field(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a field of a struct literal or pattern, including the shorthand form."""
    name = node.child_by_field_name("field") or node.child_by_field_name("name") or node.children[-1]
    return build_pair(("str", lowerer.get_text(name)), lowerer.lower_expression(node.children[-1]))


def _lower_subpatterns(lowerer: Lowerer, node: Node) -> list[Expr]:
    return [
        lowerer.lower_expression(child)
        for child in node.children
        if child.type == "_" or (child.is_named and not child.is_extra)
    ]


def _lower_parameters(lowerer: Lowerer, node: Node) -> list[tuple[Expr, Expr]]:
    parameters: list[tuple[Expr, Expr]] = []
    for parameter in lowerer.get_children(node.child_by_field_name("parameters")):
        if parameter.type != "attribute_item":
            target = lowerer.lower_expression(parameter.child_by_field_name("pattern") or parameter)
            parameters.append((target, MISSING))
    return parameters


def _lower_parameter_values(lowerer: Lowerer, node: Node) -> list[Expr]:
    """Lower each rstest `#[values(..)]` attribute on a parameter of `node` to a parametrizing decorator."""
    return [
        build_call(
            "values",
            ("str", get_field_text(lowerer, parameter, "pattern")),
            ("list", "", *get_arguments(lower_first_child(lowerer, attribute))),
        )
        for attribute, parameter in pairwise(lowerer.get_children(node.child_by_field_name("parameters")))
        if lowerer.data.startswith(b"#[values", attribute.start_byte)
    ]


def _lower_closure(lowerer: Lowerer, node: Node) -> Expr:
    signature = Signature(_lower_parameters(lowerer, node), modifiers=["async"] if node.type == "async_block" else [])
    body = node.child_by_field_name("body") or node.children[-1]
    return ("fn", lowerer.build_definition("", node, lambda: signature, lambda: _lower_returning_body(lowerer, body)))


def _lower_returning_body(lowerer: Lowerer, body: Node | None) -> list[Stmt]:
    """Lower `body`, whose last expression is its return value unless a semicolon follows it."""
    statements = lowerer.lower_statement(body)
    ends_with_semicolon = statements and lowerer.data.startswith(b";", statements[-1].end - 1)
    return statements if ends_with_semicolon else mark_implicit_returns(statements)


def _lower_item(lowerer: Lowerer, node: Node, attributes: Sequence[Node] = ()) -> list[Stmt]:
    kind, implied_modifiers = _ITEM_KINDS[node.type]
    body, return_type = node.child_by_field_name("body"), node.child_by_field_name("return_type")

    has_expected_result = any(
        lowerer.data.startswith(b"#[test_case", attribute.start_byte) and "=>" in lowerer.get_text(attribute)
        for attribute in attributes
    )

    def lower_body() -> list[Stmt]:
        statements = _lower_returning_body(lowerer, body) if return_type else lowerer.lower_statement(body)
        if has_expected_result and statements:
            # `#[test_case(5 => 15)]` compares the function's result.
            result = statements[-1]
            statements[-1] = Stmt("assert", result.start, result.end, ("op", "==", result.value, _EXPECTED_RESULT))
        return statements

    def lower_signature() -> Signature:
        modifiers = lowerer.get_text(find_child(node, "function_modifiers")).split()
        if find_child(node, "visibility_modifier"):
            modifiers.append(lowerer.get_text(find_child(node, "visibility_modifier")))
        trait = node.child_by_field_name("trait")
        return Signature(
            _lower_parameters(lowerer, node) + [(_EXPECTED_RESULT, MISSING)] * has_expected_result,
            [
                *[lower_first_child(lowerer, attribute) for attribute in attributes],
                *(_lower_parameter_values(lowerer, node) if attributes else ()),
            ],
            [*modifiers, *implied_modifiers, *(["bodiless"] if node.type == "mod_item" and not body else [])],
            [lowerer.lower_expression(trait)] if trait else lowerer.lower_children(node.child_by_field_name("bounds")),
            lowerer.get_text(return_type),
        )

    name = get_field_text(lowerer, node) or get_last_name(lowerer.lower_field(node, "type"))
    definition = lowerer.build_definition(name, node, lower_signature, lower_body)
    definition.start = (attributes[0] if attributes else node).start_byte
    return build_definition_statement(kind, definition)


def _lower_block(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower the statements and items of `node`, each with its preceding attributes."""
    statements: list[Stmt] = []
    attributes: list[Node] = []
    range_filter = pop_range_filter(lowerer)
    for child in lowerer.get_children(node):
        if child.type == "attribute_item":
            attributes.append(child)
            continue
        if range_filter((attributes[0] if attributes else child).start_byte, child.end_byte):
            if child.type in _ITEM_KINDS:
                statements += _lower_item(lowerer, child, attributes)
            else:
                statements += _apply_cfg_attributes(lowerer, attributes, lowerer.lower_statement(child))
        attributes = []
    return statements


def _apply_cfg_attributes(lowerer: Lowerer, attributes: Sequence[Node], statements: list[Stmt]) -> list[Stmt]:
    """Wrap `statements` in an `if` for a `#[cfg]` in `attributes`, except for an import, which only binds a name."""
    for attribute in attributes:
        if statements and statements[0].kind != "import" and lowerer.data.startswith(b"#[cfg(", attribute.start_byte):
            condition = build_boolean_chain("and", get_arguments(lower_first_child(lowerer, attribute)))
            end = statements[-1].end
            clause = Stmt("when", attribute.start_byte, end, condition, body=statements)
            return [Stmt("if", attribute.start_byte, end, clauses=[clause])]
    return statements


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    child = node.named_child(0) if node.type == "expression_statement" else node
    if child and child.type not in lowerer.expression_handlers:
        return lowerer.lower_statement(child)
    expression = lowerer.lower_expression(child)
    match expression:
        case ("call", _, (_, "panic!", *_), *arguments):
            error = arguments[0] if len(arguments) == 1 else build_call("format!", *arguments)
            return [build_statement(node, "raise", error)]
        case ("call", _, _, ("do", block)) if child and child.type == "macro_invocation":
            # Items inside a macro invocation belong to the enclosing scope.
            items: list[Stmt] = block.body
            if any(item.definition for item in items):
                return items
        case ("call", _, _, ("name", test_name), *arguments) if arguments:
            macro_name = get_last_name(expression)
            if is_test_macro(lowerer, node, macro_name):
                assertion = build_statement(node, "expr", build_call(f"assert {macro_name}", *arguments))
                signature = Signature(decorators=[("name", "test")])
                definition = lowerer.build_definition(test_name, node, lambda: signature, lambda: [assertion])
                return build_definition_statement("def", definition)
    return [lowerer.build_expression_statement(node, expression)]


def _lower_let(lowerer: Lowerer, node: Node) -> list[Stmt]:
    target = lowerer.lower_expression(node.child_by_field_name("pattern") or node.child_by_field_name("name"))
    value = lowerer.lower_field(node, "value")
    assignment = lowerer.build_assignment(node, target, value)
    if else_block := node.child_by_field_name("alternative"):
        return [
            build_single_branch_if(node, ("op", "!=", value, target), lowerer.lower_statement(else_block)),
            assignment,
        ]
    return [assignment]


def _lower_use(lowerer: Lowerer, node: Node) -> list[Stmt]:
    imports = []
    pending: list[tuple[list[str], Node]] = [([], clause) for clause in node.children_by_field_name("argument")]
    while pending:
        prefix, clause = pending.pop()
        path = clause if clause.type not in ("use_as_clause", "scoped_use_list") else clause.child_by_field_name("path")
        if clause.type == "use_list":
            pending += [(prefix, item) for item in reversed(lowerer.get_children(clause))]
            continue
        names = prefix + [segment.strip() for segment in lowerer.get_text(path).split("::") if segment.strip()]
        if clause.type == "scoped_use_list":
            pending += [(names, use_list) for use_list in clause.children_by_field_name("list")]
        elif names:
            names = names[:-1] if names[-1] == "self" and prefix else names
            imports.append(build_import(node, names, get_field_text(lowerer, clause, "alias")))
    return imports


def _lower_match(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, arms = lowerer.lower_field(node, "value"), lowerer.get_children(node.child_by_field_name("body"))
    return build_switch(
        node, [(arm, lower_arm_condition(lowerer, subject, arm), lowerer.lower_body(arm, "value")) for arm in arms]
    )


def _lower_member_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return [build_statement(node, "assign", MISSING, ("name", get_field_text(lowerer, node)))]


def _lower_macro_definition(lowerer: Lowerer, node: Node) -> list[Stmt]:
    text: Expr = ("other", "".join(lowerer.get_text(node).split()))
    return [
        lowerer.build_assignment(
            node, ("name", get_field_text(lowerer, node) + "!"), lower_assertion_macro(lowerer, node) or text
        )
    ]


LANGUAGE = LanguageSpec(
    name="rust",
    grammar=GRAMMAR,
    comment_types=["line_comment", "block_comment"],
    comment_openers=[b"//", b"/*"],
    expression_handlers={
        "identifier": _lower_identifier,
        **dict.fromkeys(
            ["type_identifier", "primitive_type", "shorthand_field_identifier", "super", "crate"], lower_name
        ),
        "metavariable": lower_name,
        **dict.fromkeys(["_", "remaining_field_pattern"], make_constant_handler(WILDCARD)),
        **dict.fromkeys(["self", "self_parameter"], make_constant_handler(SELF)),
        **dict.fromkeys(["integer_literal", "float_literal"], lower_number),
        "boolean_literal": lower_boolean,
        "string_literal": _lower_string,
        "raw_string_literal": _lower_string_parts,
        "char_literal": lower_character,
        **dict.fromkeys(["scoped_identifier", "scoped_type_identifier"], make_scoped_name_handler("path")),
        "field_expression": _lower_field_access,
        "index_expression": _lower_index,
        "call_expression": _lower_call,
        "macro_invocation": lower_macro_invocation,
        "attribute": lower_attribute,
        "array_expression": _lower_array,
        **dict.fromkeys(["range_expression", "range_pattern"], _lower_range),
        **dict.fromkeys(["tuple_expression", "unit_expression"], make_container_handler("tuple")),
        "tuple_pattern": lambda lowerer, node: ("tuple", "", *_lower_subpatterns(lowerer, node)),
        "slice_pattern": lambda lowerer, node: ("list", "", *_lower_subpatterns(lowerer, node)),
        "tuple_struct_pattern": lambda lowerer, node: ("call", "", *_lower_subpatterns(lowerer, node)),
        "struct_pattern": lambda lowerer, node: (
            "map",
            get_dotted_name(lowerer.lower_field(node, "type")),
            *lowerer.lower_children(node)[1:],
        ),
        "struct_expression": _lower_struct_literal,
        **dict.fromkeys(["field_initializer", "shorthand_field_initializer", "field_pattern"], _lower_struct_field),
        "base_field_initializer": make_container_handler("spread"),
        "try_expression": make_container_handler("try"),
        "await_expression": make_container_handler("await"),
        **dict.fromkeys(["unary_expression", "negative_literal"], lower_unary),
        "binary_expression": lower_binary,
        "let_condition": lambda lowerer, node: (
            "op",
            "==",
            lowerer.lower_field(node, "value"),
            lowerer.lower_field(node, "pattern"),
        ),
        "let_chain": lambda lowerer, node: build_boolean_chain("and", lowerer.lower_children(node)),
        **dict.fromkeys(["assignment_expression", "compound_assignment_expr"], lower_assignment),
        **dict.fromkeys(["closure_expression", "async_block"], _lower_closure),
        **dict.fromkeys(["parenthesized_expression", "type_cast_expression", "generic_function"], lower_first_child),
        **dict.fromkeys(
            ["generic_type", "generic_type_with_turbofish", "bracketed_type", "qualified_type"], lower_first_child
        ),
        **dict.fromkeys(["reference_expression", "reference_pattern", "reference_type"], lower_last_child),
        **dict.fromkeys(["ref_pattern", "mut_pattern", "captured_pattern"], lower_last_child),
    },
    statement_handlers={
        **dict.fromkeys(["source_file", "block", "declaration_list"], _lower_block),
        **dict.fromkeys(["unsafe_block", "const_block", "field_declaration_list", "enum_variant_list"], lower_block),
        **dict.fromkeys(["empty_statement", "attribute_item", "label", "shebang", "type_item"], skip_node),
        **dict.fromkeys(["associated_type", "ordered_field_declaration_list", "extern_crate_declaration"], skip_node),
        "foreign_mod_item": lower_body_field,
        "inner_attribute_item": make_simple_statement_handler("expr"),
        **dict.fromkeys(["expression_statement", "macro_invocation"], _lower_expression_statement),
        **dict.fromkeys(["let_declaration", "const_item", "static_item"], _lower_let),
        **dict.fromkeys(["field_declaration", "enum_variant"], _lower_member_declaration),
        "macro_definition": _lower_macro_definition,
        "use_declaration": _lower_use,
        "return_expression": make_simple_statement_handler("return"),
        "break_expression": make_keyword_handler("break"),
        "continue_expression": make_keyword_handler("continue"),
        "if_expression": make_if_handler(wrappers=["else_clause"]),
        "match_expression": _lower_match,
        "for_expression": make_loop_handler("for", "value", "pattern"),
        "while_expression": make_loop_handler("while", "condition"),
        "loop_expression": lambda lowerer, node: [
            build_statement(node, "while", TRUE, body=lowerer.lower_body(node, "body"))
        ],
    },
)
