"""Lowers Java syntax trees to the IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    NULL,
    SELF,
    TRUE,
    Expr,
    ExprKind,
    get_dotted_name,
    get_last_name,
    get_operand,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.builders import (
    build_definition_statement,
    build_statement,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_expression_statement,
    lower_first_child,
    lower_last_child,
    lower_number,
    lower_unary,
    make_call_handler,
    make_constant_handler,
    make_container_handler,
    make_field_handler,
    make_fields_handler,
    make_if_handler,
    make_labeled_handler,
    make_loop_handler,
    make_simple_statement_handler,
    make_string_handler,
    skip_node,
)
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_case_condition,
    build_counting_loop,
    build_declarations,
    build_import,
    build_nested_with,
    build_pair,
    build_switch,
    build_variadic_parameter,
    dedent_string,
    find_child,
    get_field_text,
    lower_character,
    lower_increment,
    lower_verbatim_name,
    make_lambda_handler,
    make_try_handler,
)
from gmlint.parsing.languages.java_assertions import lower_argument_source, lower_extracting_call, lower_truth_call
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    lower_last_statement,
    lower_operands,
    lower_statements,
    make_definition_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

_METHOD_TYPES = ["method_declaration", "constructor_declaration", "compact_constructor_declaration"]
_INTERFACE_TYPES = ["interface_declaration", "annotation_type_declaration"]
_CLASS_TYPES = ["class_declaration", "enum_declaration", "record_declaration", *_INTERFACE_TYPES]
_BASE_CLAUSE_TYPES = ("superclass", "super_interfaces", "extends_interfaces")
#: Maps a factory method to the kind of collection literal that it is lowered to.
_COLLECTION_FACTORIES: dict[str, ExprKind] = {
    **dict.fromkeys(["List.of", "Arrays.asList", "asList", "Stream.of", "ImmutableList.of"], "list"),
    **dict.fromkeys(["Collections.singletonList", "singletonList", "Collections.emptyList", "emptyList"], "list"),
    **dict.fromkeys(["Lists.newArrayList", "newArrayList", "IntStream.of"], "list"),
    **dict.fromkeys(["Set.of", "ImmutableSet.of", "Collections.singleton", "Collections.emptySet", "emptySet"], "set"),
    **dict.fromkeys(["Map.of", "ImmutableMap.of", "Collections.singletonMap", "Collections.emptyMap"], "map"),
    **dict.fromkeys(["singletonMap", "emptyMap"], "map"),
    **dict.fromkeys(["Arguments.of", "Arguments.arguments", "arguments", "tuple", "Tuple.tuple"], "tuple"),
}
#: An anonymous class whose only member is one of these methods is lowered to a lambda.
_CALLBACK_METHODS = ("run", "call", "execute")

_TRUTH_METHODS = ("of", "inOrder", "containsExactly", "containsExactlyElementsIn")

_lower_string_parts = make_string_handler("string_fragment", "multiline_string_fragment")


def _lower_string(lowerer: Lowerer, node: Node) -> Expr:
    expression = _lower_string_parts(lowerer, node)
    return dedent_string(expression) if lowerer.data.startswith(b'"""', node.start_byte) else expression


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    name, receiver_node = get_field_text(lowerer, node), node.child_by_field_name("object")
    receiver = lowerer.lower_expression(receiver_node)
    arguments = lowerer.lower_children(node.child_by_field_name("arguments"))
    receiver = lower_extracting_call(receiver, name, arguments)
    callee: Expr = ("attr", name, receiver) if receiver_node else ("name", name)
    if name == "anyOf" and arguments and b"hamcrest" in lowerer.data:
        return build_boolean_chain("or", arguments)
    kind = _COLLECTION_FACTORIES.get(get_dotted_name(callee))
    if receiver_node and not kind and name in _TRUTH_METHODS and b"common.truth" in lowerer.data:
        return lower_truth_call(name, receiver, arguments)
    if name == "asList" and len(arguments) == 1 and b"[]" in lowerer.data[node.start_byte : node.start_byte + 40]:
        return arguments[0]
    if kind == "map":
        return ("map", "", *map(build_pair, arguments[::2], arguments[1::2]))
    return (kind, "", *arguments) if kind else build_call_expression(callee, *arguments)


def _lower_object_creation(lowerer: Lowerer, node: Node) -> Expr:
    class_name = lowerer.lower_field(node, "type")
    arguments = lowerer.lower_children(node.child_by_field_name("arguments"))
    if class_body := find_child(node, "class_body"):
        members = lowerer.get_children(class_body)
        if len(members) == 1 and not arguments and get_field_text(lowerer, members[0]) in _CALLBACK_METHODS:
            return ("fn", lowerer.build_definition("", node, Signature, lambda: lowerer.lower_body(members[0], "body")))
        anonymous_class = lowerer.build_definition(
            "", class_body, lambda: Signature(bases=[class_name]), lambda: lowerer.lower_block(class_body)
        )
        arguments.append(("fn", anonymous_class))
    return build_call_expression(class_name, *arguments)


def _lower_array_creation(lowerer: Lowerer, node: Node) -> Expr:
    initializer = node.child_by_field_name("value")
    return lowerer.lower_expression(initializer) if initializer else build_call("array", *lowerer.lower_children(node))


def _lower_qualified_name(lowerer: Lowerer, node: Node) -> Expr:
    """Lower the type `a.B` or the method reference `a::b`."""
    name, qualifier = lowerer.get_text(node.children[-1]), lower_first_child(lowerer, node)
    return qualifier if name == "new" else ("attr", name, qualifier)


def _lower_annotation(lowerer: Lowerer, node: Node) -> Expr:
    """Lower an annotation to a call. `@A(value = x)` is equivalent to `@A(x)`."""
    arguments = [
        get_operand(argument) if argument[KIND] == "kw" and argument[LABEL] == "value" else argument
        for argument in lowerer.lower_children(node.child_by_field_name("arguments"))
    ]
    return build_call_expression(lowerer.lower_field(node, "name"), *arguments)


def _lower_annotations(lowerer: Lowerer, node: Node) -> list[Expr]:
    return lowerer.lower_children(find_child(node, "modifiers"))


def _lower_parameter(lowerer: Lowerer, node: Node) -> tuple[Expr, Expr]:
    if node.type == "spread_parameter":
        return build_variadic_parameter(lowerer.lower_field(lowerer.get_children(node)[-1], "name"))
    return lowerer.lower_expression(node.child_by_field_name("name") or node), MISSING


def _lower_signature(lowerer: Lowerer, node: Node) -> Signature:
    parameter_list, modifier_list = node.child_by_field_name("parameters"), find_child(node, "modifiers")
    modifiers = [child.type for child in modifier_list.children if not child.is_named] if modifier_list else []
    if node.type in _INTERFACE_TYPES:
        modifiers.append("interface")
    if not node.child_by_field_name("body"):
        modifiers.append("bodiless")
    bases = []
    for clause in node.named_children:
        if clause.type in _BASE_CLAUSE_TYPES:
            bases += lowerer.lower_children(find_child(clause, "type_list") or clause)
    parameters = (
        [parameter_list]
        if parameter_list and parameter_list.type == "identifier"
        else lowerer.get_children(parameter_list)
    )
    targets = [_lower_parameter(lowerer, parameter) for parameter in parameters]
    annotations = _lower_annotations(lowerer, node)
    if annotations and parameters:
        types = [get_field_text(lowerer, parameter, "type") for parameter in parameters]
        annotations = [
            lower_argument_source(annotation, get_field_text(lowerer, node), types) for annotation in annotations
        ]
    elif build_call("RunWith", ("name", "Parameterized")) in annotations:
        targets, annotations = _lower_parameterized_class(lowerer, node)
    return Signature(targets, annotations, modifiers, bases, get_field_text(lowerer, node, "type"))


def _lower_parameterized_class(lowerer: Lowerer, node: Node) -> tuple[list[tuple[Expr, Expr]], list[Expr]]:
    """Return the parameters of the JUnit 4 `Parameterized` class `node`, and a `MethodSource` for each provider."""
    targets, sources = [], []
    for member in lowerer.get_children(node.child_by_field_name("body")):
        annotation_names = [get_last_name(annotation) for annotation in _lower_annotations(lowerer, member)]
        if member.type == "constructor_declaration":
            targets += [
                _lower_parameter(lowerer, child)
                for child in lowerer.get_children(member.child_by_field_name("parameters"))
            ]
        elif "Parameter" in annotation_names:
            targets += [_lower_parameter(lowerer, child) for child in member.children_by_field_name("declarator")]
        elif "Parameters" in annotation_names:
            sources.append(build_call("MethodSource", ("str", get_field_text(lowerer, member))))
    return targets, sources


def _lower_definition(lowerer: Lowerer, node: Node) -> Definition:
    return lowerer.build_definition(
        get_field_text(lowerer, node),
        node,
        lambda: _lower_signature(lowerer, node),
        lambda: lowerer.lower_body(node, "body"),
    )


def _lower_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    annotations = _lower_annotations(lowerer, node)
    # The annotation injects the value of a field such as `@Mock Mailer mailer`.
    injected: Expr = ("call", "", annotations[0], lowerer.lower_field(node, "type")) if annotations else MISSING
    bindings = []
    for declarator in node.children_by_field_name("declarator"):
        value = declarator.child_by_field_name("value")
        target = lowerer.lower_field(declarator, "name")
        bindings.append((declarator, target, lowerer.lower_expression(value) if value else injected))
    return build_declarations(lowerer, node, bindings)


def _lower_enum_constant(lowerer: Lowerer, node: Node) -> list[Stmt]:
    if node.child_by_field_name("body"):
        return build_definition_statement("class", _lower_definition(lowerer, node))
    value = build_call("enum", ("tuple", "", *lowerer.lower_children(node.child_by_field_name("arguments"))))
    return [build_statement(node, "assign", value, lowerer.lower_field(node, "name"))]


def _lower_import(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return [build_import(node, ".".join(map(lowerer.get_text, lowerer.get_children(node))).split("."))]


def _lower_for(lowerer: Lowerer, node: Node) -> list[Stmt]:
    initializers = lower_statements(lowerer, node.children_by_field_name("init"))
    return build_counting_loop(
        node, initializers, lowerer.lower_field(node, "condition"), lowerer.lower_body(node, "body")
    )


def _lower_switch(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "condition"), []
    case_nodes = lowerer.get_children(node.child_by_field_name("body"))
    for case in case_nodes:
        labels = [child for child in case.named_children if child.type == "switch_label"]
        patterns = [
            lowerer.lower_expression(child)
            for label in labels
            for child in lowerer.get_children(label)
            if child.type != "guard"
        ]
        guard = find_child(labels[0], "guard") if labels else None
        condition = build_case_condition(subject, patterns, lower_first_child(lowerer, guard) if guard else MISSING)
        cases.append((case, condition, lowerer.lower_block(case)))
    return build_switch(node, cases, falls_through=any(case.type != "switch_rule" for case in case_nodes))


def _lower_catch_parameter(lowerer: Lowerer, clause: Node) -> tuple[list[Expr], Expr]:
    parameter = find_child(clause, "catch_formal_parameter") or clause
    return lowerer.lower_children(find_child(parameter, "catch_type")), lowerer.lower_field(parameter, "name")


_lower_try = make_try_handler(_lower_catch_parameter)


def _lower_try_with_resources(lowerer: Lowerer, node: Node) -> list[Stmt]:
    resources = [
        build_statement(resource, "assign", lower_last_child(lowerer, resource), lowerer.lower_field(resource, "name"))
        for resource in lowerer.get_children(node.child_by_field_name("resources"))
    ]
    (statement,) = _lower_try(lowerer, node)
    statement.body = build_nested_with(node, resources, list(statement.body))
    return [statement] if statement.clauses else list(statement.body)


LANGUAGE = LanguageSpec(
    name="java",
    grammar=("tree_sitter_java", "language"),
    comment_types=["line_comment", "block_comment"],
    comment_openers=[b"//", b"/*"],
    expression_handlers={
        **dict.fromkeys(["identifier", "type_identifier", "super", "underscore_pattern"], lower_name),
        **dict.fromkeys(["integral_type", "floating_point_type", "boolean_type", "void_type"], lower_name),
        "array_type": lower_verbatim_name,
        "this": make_constant_handler(SELF),
        "true": make_constant_handler(TRUE),
        "false": make_constant_handler(FALSE),
        "null_literal": make_constant_handler(NULL),
        **dict.fromkeys([f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")], lower_number),
        "decimal_floating_point_literal": lower_number,
        "string_literal": _lower_string,
        "character_literal": lower_character,
        "field_access": make_labeled_handler("attr", "field", "object"),
        **dict.fromkeys(["scoped_identifier", "scoped_type_identifier", "method_reference"], _lower_qualified_name),
        "array_access": make_fields_handler("index", "array", "index"),
        "method_invocation": _lower_call,
        "object_creation_expression": _lower_object_creation,
        "explicit_constructor_invocation": make_call_handler("constructor", "arguments"),
        "array_creation_expression": _lower_array_creation,
        **dict.fromkeys(["array_initializer", "element_value_array_initializer"], make_container_handler("list")),
        "annotation": _lower_annotation,
        "marker_annotation": make_field_handler("name"),
        "element_value_pair": make_labeled_handler("kw", "key", "value"),
        "lambda_expression": make_lambda_handler(
            lambda lowerer, node: Signature(_lower_signature(lowerer, node).parameters)
        ),
        "unary_expression": lower_unary,
        "update_expression": lower_increment,
        "binary_expression": lower_binary,
        "instanceof_expression": lambda lowerer, node: ("op", "isinstance", *lower_operands(lowerer, node)),
        "ternary_expression": make_fields_handler("cond", "condition", "consequence", "alternative"),
        "assignment_expression": lower_assignment,
        "cast_expression": make_field_handler("value"),
        **dict.fromkeys(
            ["parenthesized_expression", "generic_type", "class_literal", "dimensions_expr"], lower_first_child
        ),
        **dict.fromkeys(["pattern", "type_pattern"], lower_first_child),
        "annotated_type": lower_last_child,
    },
    statement_handlers={
        **dict.fromkeys(
            ["block", "constructor_body", "class_body", "interface_body", "static_initializer"], lower_block
        ),
        **dict.fromkeys(["enum_body", "enum_body_declarations", "annotation_type_body"], lower_block),
        **dict.fromkeys(["package_declaration", "module_declaration", "switch_label"], skip_node),
        "import_declaration": _lower_import,
        "expression_statement": lower_expression_statement,
        "labeled_statement": lower_last_statement,
        "return_statement": make_simple_statement_handler("return"),
        "yield_statement": make_simple_statement_handler("expr"),
        "throw_statement": make_simple_statement_handler("raise"),
        "assert_statement": make_simple_statement_handler("assert"),
        "break_statement": make_simple_statement_handler("break"),
        "continue_statement": make_simple_statement_handler("continue"),
        **dict.fromkeys(
            ["local_variable_declaration", "field_declaration", "constant_declaration"], _lower_declaration
        ),
        "enum_constant": _lower_enum_constant,
        "if_statement": make_if_handler(),
        "switch_expression": _lower_switch,
        "for_statement": _lower_for,
        "enhanced_for_statement": make_loop_handler("for", "value", "name"),
        **dict.fromkeys(["while_statement", "do_statement"], make_loop_handler("while", "condition")),
        "try_statement": _lower_try,
        "try_with_resources_statement": _lower_try_with_resources,
        "synchronized_statement": lambda lowerer, node: [
            build_statement(node, "with", lower_first_child(lowerer, node), body=lowerer.lower_body(node, "body"))
        ],
        **dict.fromkeys(
            [*_METHOD_TYPES, "annotation_type_element_declaration"], make_definition_handler("def", _lower_definition)
        ),
        **dict.fromkeys(_CLASS_TYPES, make_definition_handler("class", _lower_definition)),
    },
)
