"""Lowers PHP syntax trees to the IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    SELF,
    Expr,
    ExprKind,
    get_arguments,
    get_children,
    get_dotted_name,
    make_expression,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.builders import (
    build_binary_operation,
    build_definition_statement,
    build_statement,
    join_string_parts,
    lower_assignment,
    lower_expression_statement,
    lower_first_child,
    lower_last_child,
    lower_number,
    lower_unary,
    make_constant_handler,
    make_container_handler,
    make_field_handler,
    make_loop_handler,
    make_simple_statement_handler,
    make_string_handler,
    skip_node,
    unescape_string,
)
from gmlint.parsing.desugaring import (
    build_attribute_chain,
    build_call,
    build_case_condition,
    build_collection,
    build_counting_loop,
    build_declarations,
    build_enumerate_loop,
    build_import,
    build_pair,
    build_switch,
    build_tuple_if_many,
    build_variadic_parameter,
    dedent_string,
    find_child,
    get_field_text,
    lower_boolean,
    lower_increment,
    make_lambda_handler,
    make_try_handler,
    pop_range_filter,
)
from gmlint.parsing.languages.php_assertions import (
    EXPECTATION,
    VALUE,
    lower_anonymous_subclass,
    lower_fluent_statement,
    lower_version_compare,
    lower_version_requirement,
)
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    lower_body_field,
    lower_enum_member,
    lower_operands,
    lower_single_quoted_string,
    lower_statements,
    make_keyword_handler,
)
from gmlint.parsing.lowerer import LanguageSpec

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

_FUNCTION_TYPES = ["function_definition", "method_declaration"]
_CLASS_TYPES = ["class_declaration", "interface_declaration", "trait_declaration", "enum_declaration"]
_CLASS_MODIFIERS = {"interface_declaration": "interface", "trait_declaration": "namespace"}
_RELATIVE_SCOPES: dict[str, Expr] = {"self": SELF, "static": SELF, "parent": ("name", "super")}
#: Docblock tags that only document. Every other tag is lowered to a decorator.
_DOCUMENTATION_TAGS = (
    "param", "return", "var", "throws", "see", "link", "author", "since", "template", "phpstan", "psalm",
)  # fmt: skip
_INTERPOLATION_TYPES = ["variable_name", "member_access_expression", "subscript_expression", "member_call_expression"]

_lower_string_parts = make_string_handler("string_content", holes=_INTERPOLATION_TYPES)


def _lower_heredoc(lowerer: Lowerer, node: Node) -> Expr:
    """The grammar omits newlines from the content nodes, so the text is sliced from the source."""
    body = node.child_by_field_name("value")
    if not body:
        return ("str", "")
    parts: list[Expr] = []
    offset = body.start_byte
    for interpolation in [*[child for child in body.named_children if child.type in _INTERPOLATION_TYPES], None]:
        text = lowerer.data[offset : interpolation.start_byte if interpolation else body.end_byte].decode(
            "utf-8", "replace"
        )
        parts.append(("str", unescape_string(text) if node.type == "heredoc" else text))
        if interpolation:
            parts.append(lowerer.lower_expression(interpolation))
            offset = interpolation.end_byte
    return dedent_string(join_string_parts(parts))


def _split_qualified_name(lowerer: Lowerer, node: Node | None) -> list[str]:
    return lowerer.get_text(node).strip("\\").split("\\")


def _lower_qualified_name(lowerer: Lowerer, node: Node) -> Expr:
    return _RELATIVE_SCOPES.get(lowerer.get_text(node)) or build_attribute_chain(_split_qualified_name(lowerer, node))


def _lower_variable(lowerer: Lowerer, node: Node) -> Expr:
    name = lowerer.get_text(node).lstrip("$")
    return lowerer.aliases.get(name, SELF) if name == "this" else ("name", name)


def _lower_member_access(lowerer: Lowerer, node: Node) -> Expr:
    receiver = lower_first_child(lowerer, node)
    name = node.child_by_field_name("name") or node.children[-1]
    if name.type == "name" or node.type == "scoped_property_access_expression":
        member = lowerer.get_text(name).lstrip("$")
        if receiver is EXPECTATION and member == "value":
            return VALUE
        return (
            receiver
            if member == "class" and node.type == "class_constant_access_expression"
            else ("attr", member, receiver)
        )
    return ("index", "", receiver, lowerer.lower_expression(name))


def _lower_call(lowerer: Lowerer, callee: Expr, node: Node) -> Expr:
    argument_list = find_child(node, "arguments")
    # `f(...)` is a reference to `f`, not a call.
    return (
        callee
        if find_child(argument_list, "variadic_placeholder")
        else build_call_expression(callee, *lowerer.lower_children(argument_list))
    )


def _lower_object_creation(lowerer: Lowerer, node: Node) -> Expr:
    if class_node := find_child(node, "anonymous_class"):
        anonymous_class: Expr = ("fn", _lower_definition(lowerer, class_node))
        if base := find_child(class_node, "base_clause"):
            return lower_anonymous_subclass(
                anonymous_class, _lower_call(lowerer, lower_first_child(lowerer, base), class_node), lowerer.data
            )
        return _lower_call(lowerer, anonymous_class, class_node)
    return _lower_call(lowerer, lower_first_child(lowerer, node), node)


def _lower_argument(lowerer: Lowerer, node: Node) -> Expr:
    name, value = get_field_text(lowerer, node), lower_last_child(lowerer, node)
    return ("kw", name, value) if name else value


def _lower_array_element(lowerer: Lowerer, node: Node) -> Expr:
    parts = lowerer.lower_children(node)
    return build_pair(*parts) if len(parts) == 2 else build_tuple_if_many(parts)


def _lower_binary(lowerer: Lowerer, node: Node) -> Expr:
    operator = get_field_text(lowerer, node, "operator").lower()
    return build_binary_operation(
        "+" if operator == "." else operator, lowerer.lower_field(node, "left"), lowerer.lower_field(node, "right")
    )


def _lower_conditional(lowerer: Lowerer, node: Node) -> Expr:
    condition, consequence, alternative = [
        lowerer.lower_field(node, name) for name in ("condition", "body", "alternative")
    ]
    return (
        ("op", "or", condition, alternative)
        if consequence == MISSING
        else ("cond", "", condition, consequence, alternative)
    )


def _lower_yield(lowerer: Lowerer, node: Node) -> Expr:
    values = lowerer.lower_children(node)
    is_yield_from = lowerer.get_text(node.child(0)).lower() != "yield" or find_child(node, "from")
    return ("yield", "", make_expression("spread", "", values)) if is_yield_from else ("yield", "", *values)


def _parse_docblock(docblock: str) -> list[Expr]:
    """Parse `@test` to a name, and `@dataProvider rows` to a call whose argument is the rest of the line."""
    annotations: list[Expr] = []
    text = "\n".join(line.strip().lstrip("*").strip() for line in docblock[3:-2].split("\n"))
    for tag in ("\n" + text).split("\n@")[1:]:
        name, *rest = tag.split(None, 1) or [""]
        if name == "testWith":
            annotations += [
                build_call("TestWith", *_parse_json_arguments(line)) for line in "".join(rest).strip().split("\n")
            ]
        elif name == "expectedException" and rest:
            annotations.append(build_call(name, ("name", rest[0].split()[0].rpartition("\\")[2])))
        elif name and not name.startswith(_DOCUMENTATION_TAGS):
            annotations.append(
                build_call(name, ("str", rest[0].partition("\n")[0].strip())) if rest else ("name", name)
            )
    return annotations


def _parse_json_arguments(line: str) -> list[Expr]:
    """Parse one `line` of a `@testWith` tag. Invalid JSON gives no arguments."""
    import json

    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        return []
    kinds: dict[type, ExprKind] = {str: "str", bool: "bool", int: "num", float: "num", type(None): "null"}
    return [
        (kinds[type(value)], value) if type(value) in kinds else ("other", str(value))
        for value in (values if isinstance(values, list) else [values])
    ]


def _lower_attribute(lowerer: Lowerer, node: Node) -> Expr:
    name = lower_first_child(lowerer, node)
    attribute = _lower_call(lowerer, name, node) if find_child(node, "arguments") else name
    if name[LABEL] != "TestWith" or not (arguments := get_arguments(attribute)):
        return attribute
    # The first argument is the parameter set, and the second is its title.
    values = [get_children(item)[-1] if item[KIND] == "pair" else item for item in get_children(arguments[0])]
    return build_call_expression(name, *values)


def _lower_signature(lowerer: Lowerer, node: Node, docblock: Node | None = None) -> Signature:
    parameters = []
    for parameter in lowerer.get_children(node.child_by_field_name("parameters")):
        name = lowerer.lower_field(parameter, "name")
        is_variadic = parameter.type == "variadic_parameter"
        parameters.append(
            build_variadic_parameter(name) if is_variadic else (name, lowerer.lower_field(parameter, "default_value"))
        )
    decorators = _parse_docblock(lowerer.get_text(docblock))
    for group in lowerer.get_children(node.child_by_field_name("attributes")):
        decorators += lowerer.lower_children(group)
    modifiers = [lowerer.get_text(child).lower() for child in node.named_children if child.type.endswith("_modifier")]
    if node.type in _CLASS_MODIFIERS:
        modifiers.append(_CLASS_MODIFIERS[node.type])
    if not node.child_by_field_name("body"):
        modifiers.append("bodiless")
    bases = lowerer.lower_children(find_child(node, "base_clause")) + lowerer.lower_children(
        find_child(node, "class_interface_clause")
    )
    for member in lowerer.get_children(node.child_by_field_name("body")) if node.type in _CLASS_TYPES else ():
        if member.type == "use_declaration":
            bases += [trait for trait in lowerer.lower_children(member) if get_dotted_name(trait)]
    return Signature(
        parameters,
        [*map(lower_version_requirement, decorators)],
        modifiers,
        bases,
        get_field_text(lowerer, node, "return_type"),
    )


def _lower_definition(lowerer: Lowerer, node: Node, docblock: Node | None = None) -> Definition:
    definition = lowerer.build_definition(
        get_field_text(lowerer, node),
        node,
        lambda: _lower_signature(lowerer, node, docblock),
        lambda: lowerer.lower_body(node, "body"),
    )
    definition.start = (docblock or node).start_byte
    return definition


def _lower_block(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower the statements and definitions of `node`, each definition with its preceding docblock."""
    statements: list[Stmt] = []
    range_filter, docblock = pop_range_filter(lowerer), None
    for child in node.named_children:
        if child.type == "comment":
            docblock = child if lowerer.data.startswith(b"/**", child.start_byte) else docblock
            continue
        if range_filter((docblock or child).start_byte, child.end_byte):
            if child.type in _FUNCTION_TYPES or child.type in _CLASS_TYPES:
                statements += build_definition_statement(
                    "def" if child.type in _FUNCTION_TYPES else "class", _lower_definition(lowerer, child, docblock)
                )
                statements += _lower_promoted_properties(lowerer, child)
            else:
                statements += lowerer.lower_statement(child)
        docblock = None
    return statements


def _lower_inline_html(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Text outside the PHP tags is output, and may be the whole content of a template."""
    text = " ".join(lowerer.get_text(node).removeprefix("?>").removesuffix("<?php").split())
    return [build_statement(node, "other", ("other", text))] if text else []


def _lower_promoted_properties(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Return the properties that the parameters of `node` declare, if it is a constructor."""
    if get_field_text(lowerer, node) != "__construct":
        return []
    return [
        build_statement(parameter, "assign", target=lowerer.lower_field(parameter, "name"))
        for parameter in lowerer.get_children(node.child_by_field_name("parameters"))
        if parameter.type == "property_promotion_parameter"
    ]


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    # In a custom Pest expectation, `$this` is the expectation.
    outer_aliases = lowerer.aliases
    is_custom_expectation = lowerer.data.startswith(b"expect()->extend(", node.start_byte)
    lowerer.aliases = {"this": EXPECTATION} if is_custom_expectation else outer_aliases
    statements, lowerer.aliases = lower_expression_statement(lowerer, node), outer_aliases
    return [lowered for statement in statements for lowered in lower_fluent_statement(statement)]


def _lower_member_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower a declaration of constants, properties or static variables."""
    bindings = []
    for child in node.named_children:
        if child.type.endswith(("_element", "_declaration")):
            name, *value = lowerer.lower_children(child) or [MISSING]
            bindings.append((child, name, value[0] if value else MISSING))
    return build_declarations(lowerer, node, bindings)


def _lower_use(lowerer: Lowerer, node: Node) -> list[Stmt]:
    group = node.child_by_field_name("body")
    prefix = _split_qualified_name(lowerer, find_child(node, "namespace_name")) if group else []
    return [
        build_import(
            node,
            prefix + _split_qualified_name(lowerer, clause.named_child(0)),
            get_field_text(lowerer, clause, "alias"),
        )
        for clause in lowerer.get_children(group or node)
        if clause.named_child_count
    ]


def _lower_if(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    pending = [*node.children_by_field_name("alternative")[::-1], node]
    while pending:
        branch = pending.pop()
        body = branch.child_by_field_name("body") or branch
        if branch.type != "else_clause":
            condition = lowerer.lower_field(branch, "condition")
            clauses.append(
                Stmt("when", branch.start_byte, body.end_byte, condition, body=lowerer.lower_body(branch, "body"))
            )
        elif body.type == "if_statement":
            pending += [*body.children_by_field_name("alternative")[::-1], body]
        else:
            clauses.append(build_statement(branch, "else", body=lowerer.lower_body(branch, "body")))
    return [build_statement(node, "if", clauses=clauses)]


def _lower_switch(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "condition"), []
    for case in lowerer.get_children(node.child_by_field_name("body")):
        value = case.child_by_field_name("value")
        body = lower_statements(lowerer, [child for child in lowerer.get_children(case) if child != value])
        cases.append((case, build_case_condition(subject, [lowerer.lower_expression(value)] if value else []), body))
    return build_switch(node, cases, falls_through=True)


def _lower_match(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "condition"), []
    for arm in lowerer.get_children(node.child_by_field_name("body")):
        patterns = lowerer.lower_children(arm.child_by_field_name("conditional_expressions"))
        cases.append((arm, build_case_condition(subject, patterns), lowerer.lower_body(arm, "return_expression")))
    return build_switch(node, cases)


def _lower_for(lowerer: Lowerer, node: Node) -> list[Stmt]:
    initializers = lowerer.lower_body(node, "initialize")
    body = lower_statements(lowerer, node.children_by_field_name("body"))
    return build_counting_loop(node, initializers, lowerer.lower_field(node, "condition"), body)


def _lower_foreach(lowerer: Lowerer, node: Node) -> list[Stmt]:
    iterable, target, *_ = [*map(lowerer.lower_expression, lowerer.get_children(node)[:2]), MISSING, MISSING]
    body = lowerer.lower_body(node, "body")
    if target[KIND] == "pair":
        key, value = get_children(target)
        return build_enumerate_loop(node, key, value, iterable, body)
    return [build_statement(node, "for", iterable, target, body)]


def _lower_catch_parameter(lowerer: Lowerer, clause: Node) -> tuple[list[Expr], Expr]:
    return lowerer.lower_children(clause.child_by_field_name("type")), lowerer.lower_field(clause, "name")


def _lower_language_construct(lowerer: Lowerer, node: Node) -> Expr:
    """Lower a construct such as `echo`, `unset`, `clone`, `require` or `@` to a call."""
    return build_call(lowerer.get_text(node.child(0)).lower(), *lowerer.lower_children(node))


LANGUAGE = LanguageSpec(
    name="php",
    is_context_sensitive=True,
    grammar=("tree_sitter_php", "language_php"),
    comment_types=["comment"],
    comment_openers=[b"//", b"/*", b"#"],
    expression_handlers={
        **dict.fromkeys(["name", "qualified_name", "relative_name", "relative_scope"], _lower_qualified_name),
        "variable_name": _lower_variable,
        "boolean": lower_boolean,
        "null": make_constant_handler(NULL),
        **dict.fromkeys(["integer", "float"], lower_number),
        "string": lower_single_quoted_string,
        "encapsed_string": _lower_string_parts,
        "shell_command_expression": lambda lowerer, node: build_call("shell_exec", _lower_string_parts(lowerer, node)),
        **dict.fromkeys(["heredoc", "nowdoc"], _lower_heredoc),
        **dict.fromkeys(
            [
                f"{kind}_access_expression"
                for kind in ("member", "nullsafe_member", "scoped_property", "class_constant")
            ],
            _lower_member_access,
        ),
        **dict.fromkeys(
            ["member_call_expression", "nullsafe_member_call_expression", "scoped_call_expression"],
            lambda lowerer, node: _lower_call(lowerer, _lower_member_access(lowerer, node), node),
        ),
        "function_call_expression": lambda lowerer, node: lower_version_compare(
            _lower_call(lowerer, lower_first_child(lowerer, node), node)
        ),
        "attribute": _lower_attribute,
        "object_creation_expression": _lower_object_creation,
        "argument": _lower_argument,
        "subscript_expression": lambda lowerer, node: ("index", "", *lower_operands(lowerer, node)),
        "array_creation_expression": lambda lowerer, node: build_collection(lowerer.lower_children(node)),
        **dict.fromkeys(["array_element_initializer", "pair"], _lower_array_element),
        **dict.fromkeys(["list_literal", "sequence_expression"], make_container_handler("tuple")),
        "variadic_unpacking": make_container_handler("spread"),
        "yield_expression": _lower_yield,
        "unary_op_expression": lower_unary,
        "update_expression": lower_increment,
        "binary_expression": _lower_binary,
        "conditional_expression": _lower_conditional,
        **dict.fromkeys(
            [f"{kind}assignment_expression" for kind in ("", "augmented_", "reference_")], lower_assignment
        ),
        **dict.fromkeys(["anonymous_function", "arrow_function"], make_lambda_handler(_lower_signature)),
        **dict.fromkeys(
            ["echo_statement", "unset_statement", "exit_statement", "print_intrinsic"], _lower_language_construct
        ),
        **dict.fromkeys(["clone_expression", "error_suppression_expression"], _lower_language_construct),
        **dict.fromkeys(
            [f"{kind}_expression" for kind in ("require", "require_once", "include", "include_once")],
            _lower_language_construct,
        ),
        **dict.fromkeys(["parenthesized_expression", "named_type", "by_ref"], lower_first_child),
        "cast_expression": make_field_handler("value"),
    },
    statement_handlers={
        **dict.fromkeys(["program", "compound_statement", "colon_block"], _lower_block),
        **dict.fromkeys(["declaration_list", "enum_declaration_list"], _lower_block),
        **dict.fromkeys(["php_tag", "php_end_tag", "empty_statement"], skip_node),
        **dict.fromkeys(["text", "text_interpolation"], _lower_inline_html),
        **dict.fromkeys(["declare_statement", "use_declaration", "global_declaration"], skip_node),
        "named_label_statement": skip_node,
        "namespace_definition": lower_body_field,
        "namespace_use_declaration": _lower_use,
        "expression_statement": _lower_expression_statement,
        "return_statement": make_simple_statement_handler("return"),
        "throw_expression": make_simple_statement_handler("raise"),
        **dict.fromkeys(["break_statement", "goto_statement"], make_keyword_handler("break")),
        "continue_statement": make_keyword_handler("continue"),
        **dict.fromkeys(
            ["const_declaration", "property_declaration", "function_static_declaration"], _lower_member_declaration
        ),
        "enum_case": lower_enum_member,
        "if_statement": _lower_if,
        "switch_statement": _lower_switch,
        "match_expression": _lower_match,
        "for_statement": _lower_for,
        "foreach_statement": _lower_foreach,
        **dict.fromkeys(["while_statement", "do_statement"], make_loop_handler("while", "condition")),
        "try_statement": make_try_handler(_lower_catch_parameter),
    },
)
