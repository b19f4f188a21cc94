"""Lowers the C# expressions that need a custom handler: calls, initializers, patterns and strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    Expr,
    get_children,
    get_dotted_name,
    get_last_name,
    get_operand,
    make_expression,
    replace_children,
)
from gmlint.parsing.builders import lower_first_child, lower_last_child, lower_unary, make_string_handler
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_collection,
    build_pair,
    build_tuple_if_many,
    dedent_string,
    find_child,
    get_field_text,
    lower_increment,
)
from gmlint.parsing.languages.csharp_assertions import lower_fluent_call, resolve_chain_continuation
from gmlint.parsing.languages.shared_handlers import build_call_expression

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.parsing.lowerer import ExpressionHandler, Lowerer

#: Replaces the receiver of `?.` while the rest of the chain is lowered.
_RECEIVER_PLACEHOLDER: Expr = ("other", "?.")
_EMPTY_STRINGS = ("string.Empty", "String.Empty")
_EMPTY_COLLECTION_FACTORIES = ("Array.Empty", "Enumerable.Empty")


def _lower_type_arguments(lowerer: Lowerer, name: Node | None) -> list[Expr]:
    """Lower the `T` of `Throws<T>` to the keyword argument `type`."""
    name = name and (name.child_by_field_name("name") or name)
    types = lowerer.lower_children(find_child(name, "type_argument_list"))
    return [("kw", "type", build_tuple_if_many(types))] if types else []


def _lower_member_access(lowerer: Lowerer, node: Node) -> Expr:
    receiver_node = node.child_by_field_name("expression") or node.child_by_field_name("qualifier")
    name = get_last_name(lowerer.lower_field(node, "name"))
    receiver = lowerer.lower_expression(receiver_node) if receiver_node else _RECEIVER_PLACEHOLDER
    member: Expr = ("attr", name, receiver)
    if name in ("And", "Which", "Subject"):
        return resolve_chain_continuation(receiver, name) or member
    return ("str", "") if name == "Empty" and get_dotted_name(member) in _EMPTY_STRINGS else member


def _lower_conditional_access(lowerer: Lowerer, node: Node) -> Expr:
    def substitute_receiver(expression: Expr) -> Expr:
        if expression is _RECEIVER_PLACEHOLDER:
            return lowerer.lower_field(node, "condition")
        match get_children(expression):
            case (operand, *other_children):
                return replace_children(expression, [substitute_receiver(operand), *other_children])
        return expression

    return substitute_receiver(lower_last_child(lowerer, node))


def _lower_element_access(lowerer: Lowerer, node: Node) -> Expr:
    receiver = node.child_by_field_name("expression")
    keys = lowerer.lower_children(node.child_by_field_name("subscript") or node)
    return (
        "index",
        "",
        lowerer.lower_expression(receiver) if receiver else _RECEIVER_PLACEHOLDER,
        build_tuple_if_many(keys),
    )


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    function = node.child_by_field_name("function")
    callee = lowerer.lower_expression(function)
    arguments = lowerer.lower_children(node.child_by_field_name("arguments"))
    if callee == ("name", "nameof") and arguments:
        return ("str", get_last_name(arguments[0]))
    if not arguments and get_dotted_name(callee) in _EMPTY_COLLECTION_FACTORIES:
        return ("list", "")
    if (
        callee[KIND] == "attr"
        and callee[LABEL] == "ThrowsAsync"
        and b"[Fact" not in lowerer.data
        and b"[Theory" not in lowerer.data
    ):
        # NUnit's `ThrowsAsync` blocks until it has the result, whereas xUnit's must be awaited.
        callee = ("attr", "Throws", get_operand(callee))
    call = build_call_expression(callee, *arguments, *_lower_type_arguments(lowerer, function))
    return lower_fluent_call(call) if callee[KIND] == "attr" else call


def _lower_argument(lowerer: Lowerer, node: Node) -> Expr:
    name, value = get_field_text(lowerer, node), lowerer.lower_expression(node.children[-1])
    return ("kw", name, value) if name else value


def _lower_attribute(lowerer: Lowerer, node: Node) -> Expr:
    name_node = node.child_by_field_name("name")
    kind, name, *qualifiers = lowerer.lower_expression(name_node)
    callee = make_expression(kind, name.removesuffix("Attribute") or name, qualifiers)
    arguments = [
        *lowerer.lower_children(find_child(node, "attribute_argument_list")),
        *_lower_type_arguments(lowerer, name_node),
    ]
    return build_call_expression(callee, *arguments) if arguments else callee


def _lower_initializer(lowerer: Lowerer, node: Node) -> Expr:
    items = []
    for item in lowerer.lower_children(node):
        match item:
            case ("assign", _, ("index", _, _, key), value):
                items.append(build_pair(key, value))
            case ("assign", _, target, value):
                items.append(build_pair(("str", get_last_name(target)), value))
            case _:
                items.append(item)
    return build_collection(items)


def _build_dictionary_entry(item: Expr) -> Expr:
    match item:
        case ("list", _, key, value):
            return build_pair(key, value)
    return item


def _lower_object_creation(lowerer: Lowerer, node: Node, declared_type: Node | None = None) -> Expr:
    type_node = node.child_by_field_name("type") or declared_type
    class_name: Expr = lowerer.lower_expression(type_node) if type_node else ("name", "new")
    arguments = lowerer.lower_children(find_child(node, "argument_list"))
    instance = build_call_expression(class_name, *arguments, *_lower_type_arguments(lowerer, type_node))
    initializer = find_child(node, "initializer_expression")
    if not initializer:
        return instance
    collection = lowerer.lower_expression(initializer)
    items = get_children(collection)
    if "Dictionary" in get_last_name(class_name):
        return ("map", "", *map(_build_dictionary_entry, items))
    if collection[KIND] == "list" and items:
        return ("list", "", *items)
    label = get_dotted_name(class_name) if type_node else ""
    return make_expression("map", label, [("spread", "", instance), *items]) if arguments else ("map", label, *items)


def lower_typed_value(lowerer: Lowerer, value: Node | None, declaration: Node | None) -> Expr:
    """Lower `value`. A target-typed `new()` takes its type from `declaration`."""
    if value and declaration and value.type == "implicit_object_creation_expression":
        return _lower_object_creation(lowerer, value, declaration.child_by_field_name("type"))
    return lowerer.lower_expression(value)


def lower_initial_value(lowerer: Lowerer, node: Node, declaration: Node | None = None) -> Expr:
    """Lower the value after the `=` of the declarator or parameter `node`, or return `MISSING`."""
    return lower_typed_value(lowerer, node.children[-1], declaration) if find_child(node, "=") else MISSING


def _lower_array_creation(lowerer: Lowerer, node: Node) -> Expr:
    initializer = find_child(node, "initializer_expression")
    return lowerer.lower_expression(initializer) if initializer else build_call("array", *lowerer.lower_children(node))


def _lower_anonymous_object(lowerer: Lowerer, node: Node) -> Expr:
    entries, name = [], ""
    for child in lowerer.get_children(node):
        if (sibling := child.next_sibling) and sibling.type == "=":
            name = lowerer.get_text(child)
            continue
        value = lowerer.lower_expression(child)
        entries.append(build_pair(("str", name or get_last_name(value)), value))
        name = ""
    return ("map", "", *entries)


def _lower_with_expression(lowerer: Lowerer, node: Node) -> Expr:
    return make_expression(
        "map", "", [("spread", "", lower_first_child(lowerer, node)), *lowerer.lower_children(node)[1:]]
    )


def _lower_postfix_operation(lowerer: Lowerer, node: Node) -> Expr:
    return lower_first_child(lowerer, node) if node.children[-1].type == "!" else lower_increment(lowerer, node)


def _lower_prefix_operation(lowerer: Lowerer, node: Node) -> Expr:
    return lower_increment(lowerer, node) if node.children[0].type in ("++", "--") else lower_unary(lowerer, node)


def lower_pattern(lowerer: Lowerer, subject: Expr, pattern: Node, depth: int = 0) -> Expr:
    """Lower `pattern` to the condition under which it matches `subject`."""
    children = lowerer.get_children(pattern)
    if children and depth < 16:
        if pattern.type in ("negated_pattern", "parenthesized_pattern", "and_pattern", "or_pattern"):
            conditions = [lower_pattern(lowerer, subject, child, depth + 1) for child in children]
            condition = build_boolean_chain("or" if pattern.type == "or_pattern" else "and", conditions)
            return ("not", "", condition) if pattern.type == "negated_pattern" else condition
        if pattern.type == "relational_pattern":
            return ("op", pattern.children[0].type, subject, lowerer.lower_expression(children[0]))
        if pattern.type in ("declaration_pattern", "type_pattern"):
            return ("op", "isinstance", subject, lowerer.lower_expression(children[0]))
    return ("op", "==", subject, lowerer.lower_expression(pattern))


EXPRESSION_HANDLERS: dict[str, ExpressionHandler] = {
    "string_literal": make_string_handler("string_literal_content"),
    "verbatim_string_literal": lambda lowerer, node: (
        "str",
        lowerer.get_text(node)[2:].removesuffix('"').replace('""', '"'),
    ),
    "raw_string_literal": lambda lowerer, node: dedent_string(("str", lowerer.get_text(node).strip('"').rstrip(" \t"))),
    "interpolated_string_expression": make_string_handler("string_content", holes=["interpolation"]),
    "interpolation": lambda lowerer, node: lowerer.lower_expression(
        node.named_child(min(1, node.named_child_count - 1))
    ),
    **dict.fromkeys(["member_access_expression", "member_binding_expression", "qualified_name"], _lower_member_access),
    "conditional_access_expression": _lower_conditional_access,
    **dict.fromkeys(["element_access_expression", "element_binding_expression"], _lower_element_access),
    "invocation_expression": _lower_call,
    **dict.fromkeys(["argument", "attribute_argument"], _lower_argument),
    "attribute": _lower_attribute,
    "initializer_expression": _lower_initializer,
    **dict.fromkeys(["object_creation_expression", "implicit_object_creation_expression"], _lower_object_creation),
    **dict.fromkeys(["array_creation_expression", "implicit_array_creation_expression"], _lower_array_creation),
    "anonymous_object_creation_expression": _lower_anonymous_object,
    "with_expression": _lower_with_expression,
    "with_initializer": lambda lowerer, node: build_pair(
        ("str", lowerer.get_text(node.child(0))), lower_last_child(lowerer, node)
    ),
    "postfix_unary_expression": _lower_postfix_operation,
    "prefix_unary_expression": _lower_prefix_operation,
    "is_pattern_expression": lambda lowerer, node: lower_pattern(
        lowerer, lowerer.lower_field(node, "expression"), node.children[-1]
    ),
}
