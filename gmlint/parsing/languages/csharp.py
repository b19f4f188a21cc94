"""Lowers C# syntax trees to the IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    MISSING,
    NULL,
    SELF,
    Expr,
    get_arguments,
    get_callee,
    get_dotted_name,
    get_keyword_argument,
    get_last_name,
    get_positional_arguments,
    replace_children,
)
from gmlint.ir.statements import Definition, Signature, Stmt, walk_statements
from gmlint.limits import MAX_PREPROCESSOR_DEPTH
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
    make_constant_handler,
    make_container_handler,
    make_fields_handler,
    make_if_handler,
    make_loop_handler,
    make_simple_statement_handler,
    skip_node,
)
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_counting_loop,
    build_declarations,
    build_import,
    build_nested_with,
    build_single_branch_if,
    build_switch,
    build_variadic_parameter,
    find_child,
    get_field_text,
    lower_boolean,
    lower_character,
    lower_lambda_body,
    lower_verbatim_name,
    make_lambda_handler,
    make_try_handler,
    pop_range_filter,
    reparse_fragment,
)
from gmlint.parsing.languages.csharp_expressions import (
    EXPRESSION_HANDLERS,
    lower_initial_value,
    lower_pattern,
    lower_typed_value,
)
from gmlint.parsing.languages.shared_handlers import (
    lower_body_field,
    lower_enum_member,
    lower_last_statement,
    lower_statements,
    make_definition_handler,
    make_keyword_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

_GRAMMAR = ("tree_sitter_c_sharp", "language")
_METHOD_TYPES = [
    f"{kind}_declaration" for kind in ("method", "constructor", "destructor", "operator", "conversion_operator")
]
_CLASS_TYPES = [f"{kind}_declaration" for kind in ("class", "struct", "record", "interface", "enum")]
_BLOCK_TYPES = ["compilation_unit", "block", "declaration_list", "enum_member_declaration_list", "global_statement"]
_IGNORED_DIRECTIVES = ("region", "endregion", "pragma", "nullable", "line", "error", "warning", "define", "undef")


def _lower_block(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower a block. The grammar has `#if`, `#else` and `#endif` as siblings of the statements; they become an `if`."""
    body: list[Stmt] = []
    open_conditionals: list[tuple[Stmt, list[Stmt]]] = []
    range_filter = pop_range_filter(lowerer)
    for child in _iter_block_children(lowerer, node):
        if child.type == "preproc_if" and not MAX_PREPROCESSOR_DEPTH.is_within(len(open_conditionals) + 1):
            lowerer.exceeds_max_depth = True
        elif child.type == "preproc_if":
            branch_body: list[Stmt] = []
            statement = build_single_branch_if(child, lowerer.lower_field(child, "condition"), branch_body)
            body.append(statement)
            open_conditionals.append((statement, body))
            body = branch_body
        elif child.type == "preproc_else" and open_conditionals:
            else_clause = build_statement(child, "else", body=_lower_else_directive(lowerer, child, node))
            statement, _ = open_conditionals[-1]
            statement.clauses = [*statement.clauses, else_clause]
        elif child.type == "preproc_endif" and open_conditionals:
            statement, body = open_conditionals.pop()
            _close_conditional(statement, child.end_byte)
        elif not child.type.startswith("preproc_") and (child.is_error or not child.is_extra):
            body += lowerer.lower_statement(child) if range_filter(child.start_byte, child.end_byte) else []
    while open_conditionals:
        statement, body = open_conditionals.pop()
        _close_conditional(statement, node.end_byte)
    # A local function may be called before its definition.
    return sorted(body, key=lambda statement: statement.kind != "def") if node.type == "block" else body


def _close_conditional(statement: Stmt, end: int) -> None:
    if_clause, *else_clauses = statement.clauses
    statement.end, if_clause.end = end, else_clauses[0].start if else_clauses else end


def _iter_block_children(lowerer: Lowerer, node: Node) -> Iterator[Node]:
    """Yield the children of `node`.

    An `#if` that encloses only the attributes of a declaration has its `#endif` inside that declaration, so the
    `#endif` is yielded after it.
    """
    for child in node.named_children:
        if child.type == "file_scoped_namespace_declaration":
            yield from child.named_children[1:]
            continue
        yield child
        if lowerer.data.find(b"#endif", child.start_byte, child.end_byte) >= 0:
            directives = [nested for nested in child.named_children if nested.type in ("preproc_if", "preproc_endif")]
            if directives and directives[0].type == "preproc_endif":
                yield directives[0]


def _lower_else_directive(lowerer: Lowerer, branch: Node, parent: Node) -> list[Stmt]:
    """Reparse and lower the code of an `#else` or `#elif` `branch`, which the grammar leaves unparsed."""
    source = lowerer.data[branch.start_byte : branch.end_byte]
    directive, newline, rest = source.partition(b"\n")
    text = (directive.replace(b"elif", b"  if", 1) if b"elif" in directive else b" " * len(directive)) + newline + rest
    prefix = {"declaration_list": b"class A{\n", "block": b"{\n"}.get(parent.type, b"")
    if branch.start_byte < len(prefix):
        return []
    text = prefix + text + (b"\n#endif\n" if b"elif" in directive else b"\n") + (b"}" if prefix else b"")
    root = reparse_fragment(_GRAMMAR, branch, branch.start_byte - len(prefix), text)
    wrapper = root.named_child(0) if prefix else root
    statements = lowerer.lower_statement(wrapper and (wrapper.child_by_field_name("body") or wrapper))
    for statement in statements:
        statement.end = min(statement.end, branch.end_byte)
    return statements


def _lower_parameters(lowerer: Lowerer, parameter_list: Node | None) -> list[tuple[Expr, Expr]]:
    if parameter_list and parameter_list.type == "implicit_parameter":
        return [(lower_name(lowerer, parameter_list), MISSING)]
    parameters = []
    for child in lowerer.get_children(parameter_list):
        if child.type == "parameter":
            parameters.append((lowerer.lower_field(child, "name"), lower_initial_value(lowerer, child)))
        elif child.type == "identifier" and parameter_list and child == parameter_list.child_by_field_name("name"):
            parameters.append(build_variadic_parameter(lowerer.lower_expression(child)))
    return parameters


def _lower_attributes(lowerer: Lowerer, node: Node) -> list[Expr]:
    attributes = [
        lowerer.lower_expression(attribute)
        for child in node.named_children
        if child.type == "attribute_list"
        for attribute in child.named_children
        if attribute.type == "attribute"
    ]
    if not attributes:
        return []
    for parameter in lowerer.get_children(node.child_by_field_name("parameters")):
        for attribute in lowerer.lower_children(find_child(parameter, "attribute_list")):
            if get_last_name(attribute) == "Values" and (values := get_arguments(attribute)):
                name = get_field_text(lowerer, parameter)
                attributes.append(build_call("+values", ("str", name), ("list", "", *values)))
    # By convention, custom test attributes are named after xUnit's.
    if any(get_last_name(attribute).endswith(("Fact", "Theory")) for attribute in attributes):
        attributes.append(("name", "+test"))
    return attributes


def _get_modifiers(lowerer: Lowerer, node: Node) -> list[str]:
    modifiers = [lowerer.get_text(child) for child in node.named_children if child.type == "modifier"]
    if get_field_text(lowerer, node, "parameters").lstrip("( \t\r\n").startswith("this "):
        modifiers.append("extension")
    if node.type == "interface_declaration":
        modifiers.append("interface")
    if node.type == "destructor_declaration":
        modifiers.append("destructor")
    if node.type in _METHOD_TYPES and not node.child_by_field_name("body"):
        modifiers.append("bodiless")
    return modifiers


def _lower_signature(lowerer: Lowerer, node: Node, extra_modifiers: Sequence[str] = ()) -> Signature:
    bases = lowerer.get_children(find_child(node, "base_list"))
    return Signature(
        _lower_parameters(lowerer, node.child_by_field_name("parameters") or find_child(node, "parameter_list")),
        _lower_attributes(lowerer, node),
        [*extra_modifiers, *_get_modifiers(lowerer, node)],
        [lowerer.lower_expression(base) for base in bases if base.type != "argument_list"],
        get_field_text(lowerer, node, "returns") or get_field_text(lowerer, node, "type"),
    )


def _lower_prologue(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Return the statements implied before the body of `node`: a record's properties, or a chained constructor call."""
    if node.type == "record_declaration":
        return [
            build_statement(parameter, "assign", target=lowerer.lower_field(parameter, "name"))
            for parameter in lowerer.get_children(find_child(node, "parameter_list"))
            if parameter.type == "parameter"
        ]
    if initializer := find_child(node, "constructor_initializer"):
        arguments = lowerer.lower_children(initializer.named_child(0))
        return [build_statement(initializer, "expr", build_call("super", *arguments))]
    return []


def _lower_definition(lowerer: Lowerer, node: Node) -> Definition:
    def lower_body() -> list[Stmt]:
        prologue, body = _lower_prologue(lowerer, node), lowerer.lower_body(node, "body")
        is_void = get_field_text(lowerer, node, "returns") == "void"
        if is_void and body and body[0].kind == "return" and body[0].value != MISSING:
            body[0].kind = "expr"
        return [*prologue, *body]

    name = get_field_text(lowerer, node) or "operator" + get_field_text(lowerer, node, "operator")
    definition = lowerer.build_definition(name, node, lambda: _lower_signature(lowerer, node), lower_body)
    if node.type == "method_declaration" and lowerer.data.find(b"ExpectedResult", node.start_byte, node.end_byte) >= 0:
        _rewrite_expected_result(definition)
    return definition


def _rewrite_expected_result(definition: Definition) -> None:
    """Turn NUnit's `ExpectedResult` into a parameter of `definition`, and each `return` into an assertion on it."""
    signature = definition.signature
    results = [get_keyword_argument(attribute, "ExpectedResult") for attribute in signature.decorators]
    if not any(results):
        return
    expected: Expr = ("name", "ExpectedResult")
    signature.parameters = [*signature.parameters, (expected, MISSING)]
    signature.decorators = [
        replace_children(attribute, [get_callee(attribute), *get_positional_arguments(attribute), result])
        if result
        else attribute
        for attribute, result in zip(signature.decorators, results, strict=True)
    ]
    for statement in walk_statements(definition.body, enter_definitions=False):
        if statement.kind == "return":
            statement.kind, statement.value = "assert", ("op", "==", statement.value, expected)


def _lower_property(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower each accessor that has a body to a definition. A property with no such accessor is lowered as a field."""
    name, value = get_field_text(lowerer, node) or "this", node.child_by_field_name("value")

    def lower_accessor(accessor: Node, kind: str, body: Node | None) -> list[Stmt]:
        definition = lowerer.build_definition(
            name, accessor, lambda: _lower_signature(lowerer, node, [kind]), lambda: lowerer.lower_statement(body)
        )
        return build_definition_statement("def", definition)

    if value and value.type == "arrow_expression_clause":
        return lower_accessor(node, "get", value)
    definitions = []
    for child in lowerer.get_children(node.child_by_field_name("accessors")):
        if body := child.child_by_field_name("body"):
            definitions += lower_accessor(child, get_field_text(lowerer, child), body)
    return definitions or [lowerer.build_assignment(node, ("name", name), lower_typed_value(lowerer, value, node))]


def _lower_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    declaration = find_child(node, "variable_declaration") or node
    return build_declarations(
        lowerer,
        node,
        [
            (child, lower_first_child(lowerer, child), lower_initial_value(lowerer, child, declaration))
            for child in declaration.named_children
            if child.type == "variable_declarator"
        ],
    )


def _lower_using_directive(lowerer: Lowerer, node: Node) -> list[Stmt]:
    names = get_dotted_name(lower_last_child(lowerer, node)).split(".")
    alias = get_field_text(lowerer, node)
    return [build_import(node, names if alias else [*names, "*"], alias)]


def _lower_using_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    return build_nested_with(
        node, lowerer.lower_statement(node.named_child(0)), lowerer.lower_statement(node.children[-1])
    )


def _lower_for(lowerer: Lowerer, node: Node) -> list[Stmt]:
    initializers = lowerer.lower_body(node, "initializer")
    return build_counting_loop(
        node, initializers, lowerer.lower_field(node, "condition"), lowerer.lower_body(node, "body")
    )


def _lower_case_condition(lowerer: Lowerer, subject: Expr, case: Node) -> Expr:
    pattern = case.named_child(0)
    if not pattern or lowerer.data.startswith(b"default", case.start_byte):
        return MISSING
    conditions = [lower_pattern(lowerer, subject, pattern)] if pattern.type != "discard" else []
    if guard := find_child(case, "when_clause"):
        conditions.append(lower_first_child(lowerer, guard))
    return build_boolean_chain("and", conditions) if conditions else MISSING


def _lower_switch(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "value"), []
    for section in lowerer.get_children(node.child_by_field_name("body")):
        colon = find_child(section, ":") or section
        statements = [child for child in lowerer.get_children(section) if child.start_byte >= colon.end_byte]
        cases.append((section, _lower_case_condition(lowerer, subject, section), lower_statements(lowerer, statements)))
    return build_switch(node, cases, falls_through=True)


def _lower_switch_expression(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject = lower_first_child(lowerer, node)
    arms = [child for child in node.named_children if child.type == "switch_expression_arm"]
    return build_switch(
        node,
        [
            (arm, _lower_case_condition(lowerer, subject, arm), lowerer.lower_statement(arm.children[-1]))
            for arm in arms
        ],
    )


def _lower_catch_parameter(lowerer: Lowerer, clause: Node) -> tuple[list[Expr], Expr]:
    declaration = find_child(clause, "catch_declaration")
    types = [lowerer.lower_field(declaration, "type")] if declaration else []
    if condition := find_child(clause, "catch_filter_clause"):
        # A filter narrows even the broadest exception type.
        types = [build_boolean_chain("and", [*types, lower_first_child(lowerer, condition)])]
    return types, lowerer.lower_field(declaration, "name") if declaration else MISSING


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    # NUnit's `Assert.Pass` ends the test.
    if lowerer.data.startswith(b"Assert.Pass(", node.start_byte):
        return [build_statement(node, "return")]
    statements = lower_expression_statement(lowerer, node)
    for statement in statements if lowerer.data.startswith(b"_ =", node.start_byte) else ():
        # Discarding a task also discards the failure of its assertion.
        if statement.value[KIND] == "call" and any(word in lowerer.get_text(node) for word in ("Assert", "Should")):
            statement.kind, statement.target = "expr", MISSING
    return statements


def _lower_yield(lowerer: Lowerer, node: Node) -> list[Stmt]:
    values = lowerer.lower_children(node)
    return [build_statement(node, "expr", ("yield", "", *values)) if values else build_statement(node, "return")]


LANGUAGE = LanguageSpec(
    name="csharp",
    grammar=_GRAMMAR,
    comment_types=["comment"],
    comment_openers=[b"//", b"/*"],
    expression_handlers={
        **EXPRESSION_HANDLERS,
        **dict.fromkeys(["identifier", "predefined_type", "implicit_parameter", "discard"], lower_name),
        "array_type": lower_verbatim_name,
        "this": make_constant_handler(SELF),
        "base": make_constant_handler(("name", "super")),
        "boolean_literal": lower_boolean,
        **dict.fromkeys(["null_literal", "default_expression"], make_constant_handler(NULL)),
        **dict.fromkeys(["integer_literal", "real_literal"], lower_number),
        "character_literal": lower_character,
        **dict.fromkeys(
            ["tuple_expression", "parenthesized_variable_designation", "tuple_pattern"], make_container_handler("tuple")
        ),
        "collection_expression": make_container_handler("list"),
        "spread_element": make_container_handler("spread"),
        "await_expression": make_container_handler("await"),
        "unary_expression": lower_unary,
        "binary_expression": lower_binary,
        "assignment_expression": lower_assignment,
        "is_expression": lambda lowerer, node: (
            "op",
            "isinstance",
            lowerer.lower_field(node, "left"),
            lower_last_child(lowerer, node),
        ),
        "conditional_expression": make_fields_handler("cond", "condition", "consequence", "alternative"),
        **dict.fromkeys(["lambda_expression", "anonymous_method_expression"], make_lambda_handler(_lower_signature)),
        **dict.fromkeys(
            ["parenthesized_expression", "typeof_expression", "as_expression", "generic_name"], lower_first_child
        ),
        **dict.fromkeys(
            ["collection_element", "expression_element", "nullable_type", "constant_pattern"], lower_first_child
        ),
        **dict.fromkeys(["checked_expression", "ref_expression", "primary_constructor_base_type"], lower_first_child),
        **dict.fromkeys(["cast_expression", "declaration_expression", "alias_qualified_name"], lower_last_child),
    },
    statement_handlers={
        **dict.fromkeys(_BLOCK_TYPES, _lower_block),
        **dict.fromkeys(["checked_statement", "unsafe_statement"], lower_block),
        **dict.fromkeys(["empty_statement", "global_attribute", "delegate_declaration"], skip_node),
        **dict.fromkeys(["extern_alias_directive", "shebang_directive"], skip_node),
        **dict.fromkeys([f"preproc_{kind}" for kind in _IGNORED_DIRECTIVES], skip_node),
        "namespace_declaration": lower_body_field,
        **dict.fromkeys(["labeled_statement", "fixed_statement"], lower_last_statement),
        "using_directive": _lower_using_directive,
        "expression_statement": _lower_expression_statement,
        "arrow_expression_clause": lambda lowerer, node: lower_lambda_body(lowerer, node.children[-1]),
        "return_statement": make_simple_statement_handler("return"),
        "yield_statement": _lower_yield,
        **dict.fromkeys(["throw_statement", "throw_expression"], make_simple_statement_handler("raise")),
        **dict.fromkeys(["break_statement", "goto_statement"], make_keyword_handler("break")),
        "continue_statement": make_simple_statement_handler("continue"),
        **dict.fromkeys(["local_declaration_statement", "variable_declaration"], _lower_declaration),
        **dict.fromkeys(["field_declaration", "event_field_declaration"], _lower_declaration),
        "enum_member_declaration": lower_enum_member,
        **dict.fromkeys(["property_declaration", "indexer_declaration", "event_declaration"], _lower_property),
        "if_statement": make_if_handler(),
        "switch_statement": _lower_switch,
        "switch_expression": _lower_switch_expression,
        "for_statement": _lower_for,
        "foreach_statement": make_loop_handler("for", "right", "left"),
        **dict.fromkeys(["while_statement", "do_statement"], make_loop_handler("while", "condition")),
        "try_statement": make_try_handler(_lower_catch_parameter),
        **dict.fromkeys(["using_statement", "lock_statement"], _lower_using_statement),
        **dict.fromkeys(
            [*_METHOD_TYPES, "local_function_statement"], make_definition_handler("def", _lower_definition)
        ),
        **dict.fromkeys(_CLASS_TYPES, make_definition_handler("class", _lower_definition)),
    },
)
