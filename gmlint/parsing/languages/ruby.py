"""Lowers Ruby syntax trees to the IR."""

from __future__ import annotations

import re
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
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
)
from gmlint.ir.statements import Definition, Signature, Stmt, StmtKind
from gmlint.limits import MAX_HEREDOC_BYTES, MAX_INTERPOLATION_DEPTH
from gmlint.parsing.builders import (
    build_definition_statement,
    build_statement,
    join_string_parts,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_first_child,
    lower_last_child,
    lower_number,
    lower_unary,
    make_constant_handler,
    make_container_handler,
    make_fields_handler,
    make_loop_handler,
    make_string_handler,
    skip_node,
)
from gmlint.parsing.desugaring import (
    build_call,
    build_case_condition,
    build_enumerate_loop,
    build_pair,
    build_switch,
    build_tuple_if_many,
    build_variadic_parameter,
    dedent_string,
    find_child,
    get_field_text,
    get_root_node,
    mark_implicit_returns,
    pop_range_filter,
)
from gmlint.parsing.languages.ruby_assertions import (
    SUBJECT,
    build_symbol_call,
    lower_fluent_call,
    lower_mocha_call,
    lower_shared_examples,
    lower_should_comparison,
    lower_spec_definition,
)
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    lower_body_field,
    lower_single_quoted_string,
    make_scoped_name_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer, StatementHandler

_TRY_CLAUSE_KINDS: dict[str, StmtKind] = {"rescue": "catch", "else": "else", "ensure": "finally"}
_VISIBILITY_METHODS = ("private", "protected", "public", "private_class_method", "module_function")
_SYMBOL_TYPES = ("hash_key_symbol", "simple_symbol")
_SPEC_DECLARATIONS = ("describe", "context", "feature", "it", "specify", "example", "scenario")
_ATTRIBUTE_MACROS = ("attr_reader", "attr_writer", "attr_accessor")
_SHARED_EXAMPLE_INCLUDES = ("it_behaves_like", "it_should_behave_like", "include_examples")
#: Identifiers that are method calls even without arguments, as the result of a block.
_BARE_CALLS = ("skip", "pending", "flunk", "omit")

_lower_string_parts = make_string_handler("string_content", "heredoc_content", holes=["interpolation"])


def _check_parser_limits(data: bytes) -> str:
    if b"<<" not in data:
        return ""
    open_delimiters: list[bytes] = []
    size = depth = 0
    for line in data.split(b"\n"):
        if open_delimiters and line.strip() in open_delimiters:
            size -= len(open_delimiters.pop(open_delimiters.index(line.strip()))) + 4
        if b"<<" in line and not line.lstrip().startswith(b"#"):
            for _, quoted, bare in re.findall(rb"""<<[~-]?(?:(['"`])(.*?)(?:\1|$)|([A-Z_a-z]\w*))""", line):
                open_delimiters.append(quoted or bare)
                size += len(open_delimiters[-1]) + 4
        depth = max(depth + line.count(b"#{") - line.count(b"}"), 0)
        if size > MAX_HEREDOC_BYTES.maximum or (
            open_delimiters and depth + line.count(b"#{") > MAX_INTERPOLATION_DEPTH.maximum
        ):
            return "its heredocs have longer names or deeper nesting than the parser can hold"
    return ""


def _lower_string(lowerer: Lowerer, node: Node) -> Expr:
    if lowerer.data.startswith(b"'", node.start_byte):
        return lower_single_quoted_string(lowerer, node)
    return _lower_string_parts(lowerer, node)


def _lower_heredoc(lowerer: Lowerer, node: Node) -> Expr:
    """Find and lower the body, which follows the line of `node` and the bodies of any heredocs opened before it."""
    delimiter, root = lowerer.get_text(node).lstrip("<~-").strip("'\"`"), get_root_node(node)
    offset = lowerer.data.find(b"\n", node.end_byte)
    while offset >= 0 and (leaf := root.descendant_for_byte_range(offset, offset + 1)):
        body = leaf if leaf.type == "heredoc_body" else leaf.parent
        if not body or body.type != "heredoc_body" or body.end_byte <= offset:
            break
        if lowerer.get_text(body.children[-1]).strip() == delimiter:
            return dedent_string(_lower_string_parts(lowerer, body))
        offset = body.end_byte
    return ("other", "heredoc")


def _lower_pair(lowerer: Lowerer, node: Node) -> Expr:
    key, value = lowerer.lower_field(node, "key"), node.child_by_field_name("value")
    return build_pair(key, lowerer.lower_expression(value) if value else ("name", key[LABEL]))


def _lower_arguments(lowerer: Lowerer, node: Node | None) -> list[Expr]:
    """Lower an argument list. Its pairs are keyword arguments if every key is a symbol, and otherwise one hash."""
    children = lowerer.get_children(node)
    arguments = [lowerer.lower_expression(child) for child in children]
    if any(child.type == "pair" and child.children[0].type not in _SYMBOL_TYPES for child in children):
        pairs = [argument for argument in arguments if argument[KIND] == "pair"]
        return [*[argument for argument in arguments if argument[KIND] != "pair"], ("map", "", *pairs)]
    for index, argument in enumerate(arguments):
        match argument:
            case ("pair", _, key, value):
                arguments[index] = ("kw", key[LABEL], value)
    return arguments


def _lower_identifier(lowerer: Lowerer, node: Node) -> Expr:
    name = lowerer.get_text(node)
    if name == "is_expected":
        return build_call("expect", lowerer.aliases.get("its", SUBJECT))
    return lowerer.aliases.get(name) or ("name", name)


def _lower_block_argument(lowerer: Lowerer, block: Node, method_name: str, arguments: list[Expr]) -> Expr:
    """Lower the `block` of a call. `describe` binds `described_class` in it, and `its` binds `is_expected`."""
    outer_aliases, first_argument = lowerer.aliases, arguments[0] if arguments else MISSING
    if method_name == "describe" and first_argument[KIND] in ("name", "attr"):
        lowerer.aliases = {**outer_aliases, "described_class": first_argument}
    elif method_name == "its" and first_argument[KIND] == "str":
        lowerer.aliases = {**outer_aliases, "its": build_symbol_call(SUBJECT, first_argument[LABEL], ())}
    function, lowerer.aliases = lowerer.lower_expression(block), outer_aliases
    return function


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    name, receiver_node = get_field_text(lowerer, node, "method") or "call", node.child_by_field_name("receiver")
    arguments = _lower_arguments(lowerer, node.child_by_field_name("arguments"))
    if name == "define_method" and get_field_text(lowerer, node, "arguments").lstrip("(:'\"").startswith("test_"):
        name = "test"
    if name in _SPEC_DECLARATIONS:
        # A symbol after the title is metadata with the value `true`.
        arguments[1:] = [
            ("kw", argument[LABEL], TRUE) if argument[KIND] == "str" else argument for argument in arguments[1:]
        ]
    if block := node.child_by_field_name("block"):
        arguments.append(_lower_block_argument(lowerer, block, name, arguments))
    receiver = lowerer.lower_expression(receiver_node)
    if name == "should" and not receiver_node and "its" in lowerer.aliases:
        receiver = lowerer.aliases["its"]
    if lowered := lower_fluent_call(receiver, name, arguments):
        return lowered
    if not receiver_node:
        return arguments[-1] if name in ("lambda", "proc") and block else build_call(name, *arguments)
    if name == "freeze" and not arguments:
        return receiver
    return build_call_expression(receiver if name == "new" else ("attr", name, receiver), *arguments)


def _lower_binary(lowerer: Lowerer, node: Node) -> Expr:
    expression = lower_binary(lowerer, node)
    if expression[KIND] != "op":
        return expression
    operator, (left, right) = expression[LABEL], get_children(expression)
    if assertion := lower_should_comparison(operator, left, right):
        return assertion
    if operator in ("=~", "!~") and left != ("name", "be"):
        match_call = build_symbol_call(left, "match?", [right])
        return match_call if operator == "=~" else ("not", "", match_call)
    return expression


def _lower_unary(lowerer: Lowerer, node: Node) -> Expr:
    return (
        build_call("defined?", lower_last_child(lowerer, node))
        if node.children[0].type == "defined?"
        else lower_unary(lowerer, node)
    )


def _lower_index(lowerer: Lowerer, node: Node) -> Expr:
    receiver, *keys = lowerer.lower_children(node)
    return ("index", "", receiver, build_tuple_if_many(keys))


def _lower_assignment_expression(lowerer: Lowerer, node: Node) -> Expr:
    assignment = lower_assignment(lowerer, node)
    match assignment:
        case (_, operator, ("call", _, member, *_), value):
            # `a.b = 1` sets a member, although `a.b` alone is a call.
            return ("assign", operator, member, value)
    return assignment


def _lower_parenthesized(lowerer: Lowerer, node: Node) -> Expr:
    if len(lowerer.get_children(node)) < 2:
        return lower_first_child(lowerer, node)
    return ("do", lowerer.build_definition("", node, Signature, lambda: lowerer.lower_block(node)))


def _lower_signature(lowerer: Lowerer, node: Node, modifiers: list[str]) -> Signature:
    parameters = []
    for child in lowerer.get_children(node.child_by_field_name("parameters")):
        name = lowerer.lower_expression(child.child_by_field_name("name") or child)
        parameters.append(
            build_variadic_parameter(name) if "splat" in child.type else (name, lowerer.lower_field(child, "value"))
        )
    modifiers = [*modifiers, "def"] if node.type.endswith("method") else modifiers
    bases = lowerer.lower_children(node.child_by_field_name("superclass"))
    for child in lowerer.get_children(node.child_by_field_name("body")) if node.type in ("class", "module") else ():
        if child.type == "call" and lowerer.data.startswith(b"include ", child.start_byte):
            bases += lowerer.lower_children(child.child_by_field_name("arguments"))
    return Signature(parameters, modifiers=modifiers, bases=bases)


def _lower_definition(lowerer: Lowerer, node: Node, modifiers: list[str]) -> Definition:
    def lower_body() -> list[Stmt]:
        body = node.child_by_field_name("body")
        return mark_implicit_returns(
            lowerer.lower_body(body, "body") if body and node.type == "lambda" else lowerer.lower_statement(body)
        )

    return lowerer.build_definition(
        get_field_text(lowerer, node), node, lambda: _lower_signature(lowerer, node, modifiers), lower_body
    )


def _lower_class(lowerer: Lowerer, node: Node) -> list[Stmt]:
    name, modifiers = get_last_name(lowerer.lower_field(node, "name")), ["namespace"] if node.type == "module" else []
    definition = lowerer.build_definition(
        name, node, lambda: _lower_signature(lowerer, node, modifiers), lambda: lowerer.lower_body(node, "body")
    )
    return build_definition_statement("class", definition)


def _lower_builtin_call(lowerer: Lowerer, node: Node, name: str, arguments: Sequence[Expr]) -> list[Stmt] | None:
    """Lower a call to a method that is a keyword in other languages, or return None for any other `name`."""
    if name in ("raise", "fail"):
        error: Expr = ("call", "", *arguments) if len(arguments) > 1 else next(iter(arguments), MISSING)
        return [build_statement(node, "raise", error)]
    if name in ("require", "require_relative") and len(arguments) == 1 and arguments[0][KIND] == "str":
        path = arguments[0][LABEL]
        module = path if name == "require" or path.startswith(".") else "./" + path
        return [build_statement(node, "import", ("module", module), ("name", "*"))]
    if name in _VISIBILITY_METHODS and (
        method := find_child(node.child_by_field_name("arguments"), "method", "singleton_method")
    ):
        return build_definition_statement("def", _lower_definition(lowerer, method, [name]))
    if name in _ATTRIBUTE_MACROS:
        names = [argument[LABEL] for argument in arguments if argument[KIND] == "str"]
        return [build_statement(node, "assign", target=("name", attribute_name)) for attribute_name in names]
    return None


def _lower_call_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower a call or an identifier that is a whole statement."""
    if loop := _lower_each_loop(lowerer, node):
        return [loop]
    expression = lower_mocha_call(lowerer.lower_expression(node))
    is_call = expression[KIND] == "call"
    callee, arguments = (get_callee(expression), get_arguments(expression)) if is_call else (expression, ())
    name = callee[LABEL] if callee[KIND] == "name" else ""
    if (statements := _lower_builtin_call(lowerer, node, name, arguments)) is not None:
        return statements
    if arguments and (bindings := lower_spec_definition(expression, node.start_byte, node.end_byte)):
        return bindings if bindings[0].definition else [*bindings, lowerer.build_expression_statement(node, expression)]
    has_title = bool(arguments) and arguments[0][KIND] == "str"
    if name == "subject" and has_title and len(arguments) == 2:
        alias = build_statement(node, "assign", ("name", arguments[0][LABEL]), SUBJECT)
        return [lowerer.build_expression_statement(node, expression), alias]
    if name in _SHARED_EXAMPLE_INCLUDES and has_title:
        described_class = lowerer.aliases.get("described_class", NULL)
        expression = lower_shared_examples(expression, described_class, node.start_byte, node.end_byte)
    elif name in _BARE_CALLS and not is_call:
        expression = build_call(name)
    return [lowerer.build_expression_statement(node, expression)]


def _lower_assignment_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower an assignment. `Point = Struct.new(:x, :y)` also declares the fields `x` and `y`."""
    statement = lowerer.build_expression_statement(node, lowerer.lower_expression(node))
    match statement.value:
        case ("call", _, callee, *arguments) if get_dotted_name(callee) in ("Struct", "Data.define"):
            names = [argument[LABEL] for argument in arguments if argument[KIND] == "str"]
            return [
                statement,
                *[build_statement(node, "assign", target=("attr", name, statement.target)) for name in names],
            ]
    return [statement]


def _lower_each_loop(lowerer: Lowerer, node: Node) -> Stmt | None:
    """Lower `items.each do |item|` to a `for` loop, or return None if `node` is another call."""
    name, block = get_field_text(lowerer, node, "method"), node.child_by_field_name("block")
    if name not in ("each", "each_pair", "each_with_index") or not block or not node.child_by_field_name("receiver"):
        return None
    iterable, body = lowerer.lower_field(node, "receiver"), lowerer.lower_body(block, "body")
    targets = lowerer.lower_children(block.child_by_field_name("parameters")) or [("name", "_1")]
    if name == "each_with_index" and targets[1:]:
        return build_enumerate_loop(node, targets[1], targets[0], iterable, body)[0]
    return build_statement(
        node, "for", build_call("+pairs", iterable) if targets[1:] else iterable, build_tuple_if_many(targets), body
    )


def _lower_body_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower the statements of `node`, as the body of a `try` if `rescue`, `else` or `ensure` clauses follow them."""
    body: list[Stmt] = []
    range_filter, clauses, visibility = pop_range_filter(lowerer), [], ""
    for child in lowerer.get_children(node):
        if child.type == "identifier" and lowerer.get_text(child) in _VISIBILITY_METHODS:
            visibility = lowerer.get_text(child)
        if child.type == "rescue":
            types: Expr = ("tuple", "", *lowerer.lower_children(child.child_by_field_name("exceptions")))
            clauses.append(
                build_statement(
                    child, "catch", types, lowerer.lower_field(child, "variable"), lowerer.lower_body(child, "body")
                )
            )
        elif child.type in _TRY_CLAUSE_KINDS:
            clauses.append(build_statement(child, _TRY_CLAUSE_KINDS[child.type], body=lowerer.lower_block(child)))
        elif range_filter(child.start_byte, child.end_byte):
            has_visibility = visibility and child.type == "method"
            body += (
                build_definition_statement("def", _lower_definition(lowerer, child, [visibility]))
                if has_visibility
                else lowerer.lower_statement(child)
            )
    return [build_statement(node, "try", body=body, clauses=clauses)] if clauses else body


def _lower_rescue_modifier(lowerer: Lowerer, node: Node) -> list[Stmt]:
    handler = build_statement(node.children[-1], "catch", ("tuple", ""), body=lowerer.lower_body(node, "handler"))
    handler.start = (find_child(node, "rescue") or node).start_byte
    return [build_statement(node, "try", body=lowerer.lower_body(node, "body"), clauses=[handler])]


def _lower_condition(lowerer: Lowerer, node: Node) -> Expr:
    condition = lowerer.lower_field(node, "condition")
    return ("not", "", condition) if node.type.startswith(("unless", "until")) else condition


def _lower_if(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    branch: Node | None = node
    while branch and branch.type != "else":
        consequence = branch.child_by_field_name("consequence") or branch.child_by_field_name("body")
        alternative = branch.child_by_field_name("alternative")
        end = alternative.start_byte if alternative else branch.end_byte
        clauses.append(
            Stmt(
                "when",
                branch.start_byte,
                end,
                _lower_condition(lowerer, branch),
                body=lowerer.lower_statement(consequence),
            )
        )
        branch = alternative
    if branch:
        clauses.append(build_statement(branch, "else", body=lowerer.lower_block(branch)))
    return [build_statement(node, "if", clauses=clauses)]


def _lower_case(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "value"), []
    for clause in node.named_children:
        if clause.type == "else":
            cases.append((clause, MISSING, lowerer.lower_block(clause)))
        elif clause.type in ("when", "in_clause"):
            patterns = [
                lowerer.lower_expression(pattern)
                for pattern in clause.children_by_field_name("pattern")
                if pattern.is_named
            ]
            guard = clause.child_by_field_name("guard")
            condition = build_case_condition(subject, patterns, _lower_condition(lowerer, guard) if guard else MISSING)
            cases.append((clause, condition, lowerer.lower_body(clause, "body")))
    return build_switch(node, cases)


def _make_jump_handler(kind: StmtKind) -> StatementHandler:
    def lower_jump(lowerer: Lowerer, node: Node) -> list[Stmt]:
        values = _lower_arguments(lowerer, find_child(node, "argument_list"))
        return [build_statement(node, kind, build_tuple_if_many(values) if values else MISSING)]

    return lower_jump


LANGUAGE = LanguageSpec(
    name="ruby",
    is_context_sensitive=True,
    grammar=("tree_sitter_ruby", "language"),
    comment_types=["comment"],
    comment_openers=[b"#", b"=begin"],
    check_parser_limits=_check_parser_limits,
    expression_handlers={
        "identifier": _lower_identifier,
        **dict.fromkeys(["constant", "global_variable", "super"], lower_name),
        **dict.fromkeys(
            ["instance_variable", "class_variable"],
            lambda lowerer, node: ("attr", lowerer.get_text(node).lstrip("@"), SELF),
        ),
        "self": make_constant_handler(SELF),
        "true": make_constant_handler(TRUE),
        "false": make_constant_handler(FALSE),
        "nil": make_constant_handler(NULL),
        **dict.fromkeys(["integer", "float"], lower_number),
        "string": _lower_string,
        **dict.fromkeys(["bare_string", "bare_symbol", "delimited_symbol"], _lower_string_parts),
        **dict.fromkeys(["simple_symbol", "character"], lambda lowerer, node: ("str", lowerer.get_text(node)[1:])),
        "hash_key_symbol": lambda lowerer, node: ("str", lowerer.get_text(node)),
        "chained_string": lambda lowerer, node: join_string_parts(lowerer.lower_children(node)),
        "heredoc_beginning": _lower_heredoc,
        "subshell": lambda lowerer, node: build_call("`", _lower_string_parts(lowerer, node)),
        "regex": lambda lowerer, node: ("regex", "".join(map(lowerer.get_text, node.named_children))),
        "scope_resolution": make_scoped_name_handler("scope"),
        "element_reference": _lower_index,
        "call": _lower_call,
        "yield": lambda lowerer, node: ("yield", "", *_lower_arguments(lowerer, find_child(node, "argument_list"))),
        **dict.fromkeys(["array", "string_array", "symbol_array", "array_pattern"], make_container_handler("list")),
        **dict.fromkeys(["left_assignment_list", "right_assignment_list"], make_container_handler("tuple")),
        **dict.fromkeys(["destructured_parameter", "destructured_left_assignment"], make_container_handler("tuple")),
        **dict.fromkeys(["splat_argument", "hash_splat_argument", "rest_assignment"], make_container_handler("spread")),
        "hash": make_container_handler("map"),
        "pair": _lower_pair,
        "unary": _lower_unary,
        "binary": _lower_binary,
        "range": lambda lowerer, node: ("other", "range", *map(lowerer.lower_expression, node.children)),
        "conditional": make_fields_handler("cond", "condition", "consequence", "alternative"),
        **dict.fromkeys(["assignment", "operator_assignment"], _lower_assignment_expression),
        **dict.fromkeys(
            ["block", "do_block", "lambda"], lambda lowerer, node: ("fn", _lower_definition(lowerer, node, []))
        ),
        "parenthesized_statements": _lower_parenthesized,
        **dict.fromkeys(["block_argument", "exception_variable", "pattern", "in"], lower_first_child),
    },
    statement_handlers={
        **dict.fromkeys(
            ["then", "do", "block_body", "parenthesized_statements", "begin_block", "end_block"], lower_block
        ),
        **dict.fromkeys(["body_statement", "begin"], _lower_body_statement),
        **dict.fromkeys(["empty_statement", "uninterpreted", "heredoc_body"], skip_node),
        **dict.fromkeys(["call", "identifier"], _lower_call_statement),
        "assignment": _lower_assignment_statement,
        "rescue_modifier": _lower_rescue_modifier,
        "return": _make_jump_handler("return"),
        "break": _make_jump_handler("break"),
        **dict.fromkeys(["next", "retry", "redo"], _make_jump_handler("continue")),
        **dict.fromkeys(["if", "unless", "if_modifier", "unless_modifier"], _lower_if),
        **dict.fromkeys(["case", "case_match"], _lower_case),
        "for": make_loop_handler("for", "value", "pattern"),
        **dict.fromkeys(
            ["while", "until", "while_modifier", "until_modifier"],
            lambda lowerer, node: [
                build_statement(node, "while", _lower_condition(lowerer, node), body=lowerer.lower_body(node, "body"))
            ],
        ),
        "alias": lambda lowerer, node: [
            build_statement(node, "assign", lower_last_child(lowerer, node), lower_first_child(lowerer, node))
        ],
        "method": lambda lowerer, node: build_definition_statement("def", _lower_definition(lowerer, node, [])),
        "singleton_method": lambda lowerer, node: build_definition_statement(
            "def", _lower_definition(lowerer, node, ["static"])
        ),
        "singleton_class": lower_body_field,
        **dict.fromkeys(["class", "module"], _lower_class),
    },
)
