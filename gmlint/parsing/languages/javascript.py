"""Lowers JavaScript and JSX syntax trees to the IR, and those of TypeScript, whose grammar extends JavaScript's."""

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
    get_children,
    get_operand,
    make_expression,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.builders import (
    build_definition_statement,
    build_statement,
    join_string_parts,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_expression_body,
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
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    lower_body_field,
    lower_statements,
    make_definition_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

_MODIFIER_TYPES = frozenset(
    {"async", "static", "abstract", "get", "set", "accessibility_modifier", "override_modifier"}
)
_FUNCTION_TYPES = ["function_declaration", "generator_function_declaration", "method_definition"]
_SIGNATURE_TYPES = ["function_signature", "method_signature", "abstract_method_signature"]
_CLASS_TYPES = ["class_declaration", "abstract_class_declaration", "interface_declaration", "internal_module", "module"]
_CLASS_MODIFIERS = {"interface_declaration": "interface", "internal_module": "namespace", "module": "namespace"}
# `body` does not match a suite, so that each of its tests can be skipped separately. Nor does it match a block that
# ends in a comment, which determines where a statement without a semicolon ends.
_BODY_PATTERN = (
    rb"(?:\)(?:: [^\n{}]{1,200})?|=>) \{\n++([ \t]++)(?:(?!case |(?:it|test|describe)\b)"
    rb"(?P<body>.++(?:\n++\1(?!(?:it|test|describe)\b).*+(?=\n++\1)){0,100}+"
    rb"\n++\1(?!.*/[/*]|.*\*/).*+)\n++(?!\1)[ \t]*+\})?"
)


def _lower_tagged_template(lowerer: Lowerer, node: Node) -> Expr:
    """A tag receives each substitution separately, so a substituted string is not joined with the adjacent text."""
    return join_string_parts(
        [
            ("other", "cell", lower_first_child(lowerer, part))
            if part.named_child_count
            else ("str", lowerer.get_text(part))
            for part in node.named_children
        ]
    )


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    callee, argument_list = lowerer.lower_field(node, "function"), node.child_by_field_name("arguments")
    if argument_list and argument_list.type == "template_string":
        arguments = [_lower_tagged_template(lowerer, argument_list)]
    else:
        arguments = lowerer.lower_children(argument_list)
    if len(arguments) == 1 and arguments[0][KIND] == "str" and callee in (("name", "require"), ("name", "import")):
        return ("module", arguments[0][LABEL])
    if callee[KIND] == "await":
        # The TypeScript grammar parses `await f<T>(x)` as a call of `await f`.
        return ("await", "", make_expression("call", "", [*get_children(callee), *arguments]))
    return build_call_expression(callee, *arguments)


def _lower_key(lowerer: Lowerer, node: Node | None) -> Expr:
    if node and node.type.endswith("property_identifier"):
        return ("str", lowerer.get_text(node))
    return lowerer.lower_expression(node)


def _lower_pair(lowerer: Lowerer, node: Node) -> Expr:
    key, value = _lower_key(lowerer, node.child_by_field_name("key")), lowerer.lower_field(node, "value")
    if value[KIND] == "fn" and key[KIND] == "str":
        definition: Definition = value[LABEL]
        definition.name = definition.name or key[LABEL]
    return ("pair", "", key, value)


def _lower_shorthand_property(lowerer: Lowerer, node: Node) -> Expr:
    return ("pair", "", ("str", lowerer.get_text(node)), lower_name(lowerer, node))


def _lower_object_method(lowerer: Lowerer, node: Node) -> Expr:
    definition = _lower_definition(lowerer, node)
    return ("pair", "", ("str", definition.name), ("fn", definition))


def _lower_parameter(lowerer: Lowerer, node: Node) -> tuple[Expr, Expr]:
    if node.type == "assignment_pattern":
        return lowerer.lower_field(node, "left"), lowerer.lower_field(node, "right")
    if node.type == "optional_parameter":
        return lowerer.lower_field(node, "pattern"), NULL
    if node.type == "required_parameter":
        return lowerer.lower_field(node, "pattern"), lowerer.lower_field(node, "value")
    return lowerer.lower_expression(node), MISSING


def _get_modifiers(lowerer: Lowerer, node: Node) -> list[str]:
    modifiers = [lowerer.get_text(child) for child in node.children if child.type in _MODIFIER_TYPES]
    if node.type in _SIGNATURE_TYPES:
        modifiers.append("bodiless")
    if node.type in _CLASS_MODIFIERS:
        modifiers.append(_CLASS_MODIFIERS[node.type])
    # `Node.parent` searches down from the root, so it is avoided for callbacks, which are numerous.
    preceding_text = lowerer.data[max(0, node.start_byte - 80) : node.start_byte].rstrip()
    if not preceding_text.endswith((b"(", b",")) and (parent := node.parent) and parent.type == "export_statement":
        modifiers.append("export")
    return modifiers


def _find_decorators(node: Node) -> list[Node]:
    decorators = node.children_by_field_name("decorator")
    # In TypeScript, the decorators of a method or an exported class are its preceding siblings.
    sibling = node.prev_named_sibling if node.type in ("method_definition", *_CLASS_TYPES) else None
    while sibling and sibling.type == "decorator":
        decorators.append(sibling)
        sibling = sibling.prev_named_sibling
    return decorators


def _lower_bases(lowerer: Lowerer, node: Node) -> list[Expr]:
    bases: list[Expr] = []
    for child in node.named_children:
        if child.type == "class_heritage":
            for base in lowerer.get_children(child):
                bases += (
                    lowerer.lower_children(base) if base.type.endswith("_clause") else [lowerer.lower_expression(base)]
                )
    return bases


def _lower_signature(lowerer: Lowerer, node: Node) -> Signature:
    bare_parameter = node.child_by_field_name("parameter")
    parameters = [bare_parameter] if bare_parameter else lowerer.get_children(node.child_by_field_name("parameters"))
    return Signature(
        [_lower_parameter(lowerer, parameter) for parameter in parameters],
        [lower_first_child(lowerer, decorator) for decorator in _find_decorators(node)],
        _get_modifiers(lowerer, node),
        _lower_bases(lowerer, node),
        lowerer.get_text(node.child_by_field_name("return_type")).lstrip(": "),
    )


def _lower_definition(lowerer: Lowerer, node: Node) -> Definition:
    def lower_body() -> list[Stmt]:
        block = node.child_by_field_name("body")
        if block and node.type == "arrow_function" and block.type != "statement_block":
            return lower_expression_body(lowerer, block)
        return lowerer.lower_block(block)

    return lowerer.build_definition(
        lowerer.get_text(node.child_by_field_name("name")), node, lambda: _lower_signature(lowerer, node), lower_body
    )


def _lower_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    statements = []
    declarators = lowerer.get_children(node)
    for declarator in declarators:
        value = lowerer.lower_field(declarator, "value")
        statement = lowerer.build_assignment(
            node if len(declarators) == 1 else declarator, lowerer.lower_field(declarator, "name"), value
        )
        if value[KIND] == "module" or (value[KIND] == "attr" and get_operand(value)[KIND] == "module"):
            statement.kind = "import"
        statements.append(statement)
    return statements


def _lower_class_field(lowerer: Lowerer, node: Node) -> list[Stmt]:
    name = node.child_by_field_name("name") or node.child_by_field_name("property")
    return [lowerer.build_assignment(node, ("name", lowerer.get_text(name)), lowerer.lower_field(node, "value"))]


def _lower_import(lowerer: Lowerer, node: Node) -> list[Stmt]:
    module: Expr = ("module", lowerer.lower_field(node, "source")[LABEL])
    imports = []
    pending = lowerer.get_children(node)[::-1]
    while pending:
        child = pending.pop()
        if child.type in ("import_specifier", "export_specifier"):
            name = lowerer.get_text(child.child_by_field_name("name"))
            alias = lowerer.get_text(child.child_by_field_name("alias")) or name
            imports.append(
                build_statement(
                    node, "import", module if name == "default" else ("attr", name, module), ("name", alias)
                )
            )
        elif child.type == "identifier":
            imports.append(build_statement(node, "import", module, lower_name(lowerer, child)))
        elif child.type == "import_require_clause":
            imports.append(
                build_statement(
                    node,
                    "import",
                    ("module", lowerer.lower_field(child, "source")[LABEL]),
                    lower_first_child(lowerer, child),
                )
            )
        elif child.type != "import_attribute":
            pending += lowerer.get_children(child)[::-1]
    return imports or [
        build_statement(node, "import", module, ("name", "*") if node.type == "export_statement" else MISSING)
    ]


def _lower_export(lowerer: Lowerer, node: Node) -> list[Stmt]:
    if node.child_by_field_name("source"):
        return _lower_import(lowerer, node)
    if declaration := node.child_by_field_name("declaration"):
        return lowerer.lower_statement(declaration)
    if value := node.child_by_field_name("value"):
        return [lowerer.build_assignment(node, ("name", "default"), lowerer.lower_expression(value))]
    return [build_statement(node, "other", lowerer.lower_unknown(node))]


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Treat `module.exports = class Cart {}` as a class declaration followed by an assignment."""
    assignment = node.named_child(0)
    value = (
        assignment.child_by_field_name("right") if assignment and assignment.type == "assignment_expression" else None
    )
    if not assignment or not value or value.type != "class" or not value.child_by_field_name("name"):
        return lower_expression_statement(lowerer, node)
    definition = _lower_definition(lowerer, value)
    return [
        *build_definition_statement("class", definition),
        lowerer.build_assignment(assignment, lowerer.lower_field(assignment, "left"), ("name", definition.name)),
    ]


def _lower_for(lowerer: Lowerer, node: Node) -> list[Stmt]:
    # The counter is not a constant, so its initial value is wrapped to make it opaque.
    initializer = node.child_by_field_name("initializer")
    counters = [
        Stmt("assign", statement.start, statement.end, ("other", "counter", statement.value), statement.target)
        for statement in lowerer.lower_statement(initializer)
    ]
    condition = node.child_by_field_name("condition")
    value = (
        lower_first_child(lowerer, condition)
        if condition and condition.type.endswith("statement")
        else lowerer.lower_expression(condition)
    )
    return [*counters, build_statement(node, "while", value, body=lowerer.lower_body(node, "body"))]


def _lower_for_in(lowerer: Lowerer, node: Node) -> list[Stmt]:
    iterable = lowerer.lower_field(node, "right")
    if lowerer.get_text(node.child_by_field_name("operator")) == "in":
        iterable = ("call", "", ("attr", "keys", ("name", "Object")), iterable)
    return [build_statement(node, "for", iterable, lowerer.lower_field(node, "left"), lowerer.lower_body(node, "body"))]


def _lower_switch(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, clauses = lowerer.lower_field(node, "value"), []
    for case in lowerer.get_children(node.child_by_field_name("body")):
        body = lower_statements(lowerer, case.children_by_field_name("body"))
        body = body[:-1] if body and body[-1].kind == "break" else body
        condition: Expr = ("op", "==", subject, lowerer.lower_field(case, "value"))
        clauses.append(build_statement(case, "when" if case.type == "switch_case" else "else", condition, body=body))
    return [build_statement(node, "if", clauses=sorted(clauses, key=lambda clause: clause.kind == "else"))]


def _lower_try(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    if handler := node.child_by_field_name("handler"):
        target = lowerer.lower_field(handler, "parameter")
        clauses.append(build_statement(handler, "catch", ("tuple", ""), target, lowerer.lower_body(handler, "body")))
    if finalizer := node.child_by_field_name("finalizer"):
        clauses.append(build_statement(finalizer, "finally", body=lowerer.lower_body(finalizer, "body")))
    return [build_statement(node, "try", body=lowerer.lower_body(node, "body"), clauses=clauses)]


def _lower_enum(lowerer: Lowerer, node: Node) -> list[Stmt]:
    def lower_members() -> list[Stmt]:
        return [
            lowerer.build_assignment(
                member,
                lower_name(lowerer, member.child_by_field_name("name") or member),
                lowerer.lower_field(member, "value"),
            )
            for member in lowerer.get_children(node.child_by_field_name("body"))
        ]

    name = lowerer.get_text(node.child_by_field_name("name"))
    return build_definition_statement("class", lowerer.build_definition(name, node, Signature, lower_members))


def _lower_jsx_text(lowerer: Lowerer, node: Node) -> Expr:
    return ("str", " ".join(lowerer.get_text(node).split()))


def _lower_jsx_attribute(lowerer: Lowerer, node: Node) -> Expr:
    name, *value = lowerer.get_children(node)
    return ("kw", lowerer.get_text(name), lowerer.lower_expression(value[0]) if value else TRUE)


def build_language_spec(package: str, function_name: str) -> LanguageSpec:
    """Return the spec for the grammar that `package.function_name()` returns."""
    return LanguageSpec(
        name="javascript",
        grammar=(package, function_name),
        comment_types=["comment", "html_comment"],
        comment_openers=[b"//", b"/*"],
        body_pattern=_BODY_PATTERN,
        block_type="statement_block",
        expression_handlers={
            **dict.fromkeys(["identifier", "type_identifier", "property_identifier", "import", "super"], lower_name),
            "this": make_constant_handler(SELF),
            "true": make_constant_handler(TRUE),
            "false": make_constant_handler(FALSE),
            "null": make_constant_handler(NULL),
            "undefined": make_constant_handler(("null", "undefined")),
            "number": lower_number,
            "string": make_string_handler("string_fragment"),
            "template_string": make_string_handler("string_fragment", holes=["template_substitution"]),
            "regex": lambda lowerer, node: ("regex", lowerer.get_text(node.child_by_field_name("pattern"))),
            "member_expression": make_labeled_handler("attr", "property", "object"),
            "subscript_expression": make_fields_handler("index", "object", "index"),
            "call_expression": _lower_call,
            "new_expression": make_call_handler("constructor", "arguments"),
            **dict.fromkeys(["array", "array_pattern"], make_container_handler("list")),
            **dict.fromkeys(["object", "object_pattern"], make_container_handler("map")),
            **dict.fromkeys(["pair", "pair_pattern"], _lower_pair),
            **dict.fromkeys(
                ["shorthand_property_identifier", "shorthand_property_identifier_pattern"], _lower_shorthand_property
            ),
            **dict.fromkeys(["object_assignment_pattern", "assignment_pattern"], make_field_handler("left")),
            **dict.fromkeys(["spread_element", "rest_pattern"], make_container_handler("spread")),
            "method_definition": _lower_object_method,
            "await_expression": make_container_handler("await"),
            "yield_expression": make_container_handler("yield"),
            "unary_expression": lower_unary,
            "update_expression": lambda lowerer, node: (
                "assign",
                "+=",
                lower_first_child(lowerer, node),
                ("other", "step"),
            ),
            "binary_expression": lower_binary,
            "ternary_expression": make_fields_handler("cond", "condition", "consequence", "alternative"),
            "assignment_expression": lower_assignment,
            "augmented_assignment_expression": lower_assignment,
            **dict.fromkeys(
                ["arrow_function", "function_expression", "generator_function", "class"],
                lambda lowerer, node: ("fn", _lower_definition(lowerer, node)),
            ),
            **dict.fromkeys(
                [
                    "parenthesized_expression",
                    "computed_property_name",
                    "as_expression",
                    "satisfies_expression",
                    "non_null_expression",
                    "instantiation_expression",
                    "generic_type",
                ],
                lower_first_child,
            ),
            "type_assertion": lower_last_child,
            "jsx_text": _lower_jsx_text,
            "jsx_attribute": _lower_jsx_attribute,
            "jsx_expression": lower_first_child,
        },
        statement_handlers={
            **dict.fromkeys(["statement_block", "class_body", "ambient_declaration"], lower_block),
            **dict.fromkeys(["empty_statement", "hash_bang_line", "decorator", "type_alias_declaration"], skip_node),
            "expression_statement": _lower_expression_statement,
            "debugger_statement": lambda lowerer, node: [
                build_statement(node, "expr", ("call", "", ("name", "debugger")))
            ],
            "labeled_statement": lower_body_field,
            "class_static_block": lower_body_field,
            "return_statement": make_simple_statement_handler("return"),
            "throw_statement": make_simple_statement_handler("raise"),
            "break_statement": make_simple_statement_handler("break"),
            "continue_statement": make_simple_statement_handler("continue"),
            **dict.fromkeys(["lexical_declaration", "variable_declaration", "using_declaration"], _lower_declaration),
            **dict.fromkeys(["field_definition", "public_field_definition", "property_signature"], _lower_class_field),
            "import_statement": _lower_import,
            "export_statement": _lower_export,
            "if_statement": make_if_handler(wrappers=["else_clause"]),
            "switch_statement": _lower_switch,
            "for_statement": _lower_for,
            "for_in_statement": _lower_for_in,
            **dict.fromkeys(["while_statement", "do_statement"], make_loop_handler("while", "condition")),
            "try_statement": _lower_try,
            "enum_declaration": _lower_enum,
            **dict.fromkeys(_FUNCTION_TYPES + _SIGNATURE_TYPES, make_definition_handler("def", _lower_definition)),
            **dict.fromkeys(_CLASS_TYPES, make_definition_handler("class", _lower_definition)),
        },
    )


LANGUAGE = build_language_spec("tree_sitter_javascript", "language")
