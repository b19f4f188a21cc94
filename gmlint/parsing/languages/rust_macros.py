"""Lowers Rust macros and attributes, whose arguments the grammar leaves as token trees."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    Expr,
    get_children,
    get_last_name,
    get_operand,
    make_expression,
)
from gmlint.ir.statements import Signature
from gmlint.parsing.builders import lower_first_child
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_case_condition,
    build_pair,
    dedent_string,
    find_child,
    get_root_node,
    reparse_fragment,
)
from gmlint.parsing.languages.shared_handlers import build_call_expression

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.ir.statements import Stmt
    from gmlint.parsing.lowerer import Lowerer

GRAMMAR = ("tree_sitter_rust", "language")
#: Macros whose second argument is a pattern.
_PATTERN_MACROS = ("matches", "assert_matches", "debug_assert_matches")
_OPERAND_COUNTS = {"assert": 1, "assert_eq": 2, "assert_ne": 2}
_MAX_TOKEN_TREE_DEPTH = 16


def lower_macro_invocation(lowerer: Lowerer, node: Node) -> Expr:
    path, tokens = lowerer.lower_field(node, "macro"), find_child(node, "token_tree")
    name = get_last_name(path)
    callee = make_expression(path[KIND], name + "!", get_children(path))
    if tokens is None:
        return ("call", "", callee)
    if lowerer.data.startswith(b"{", tokens.start_byte) and (block := _lower_token_block(lowerer, tokens)):
        return ("call", "", callee, block)
    if name == "vec" and (array := _reparse_expression(lowerer, tokens, b"[", b"]")):
        return lowerer.lower_expression(array)
    if name in _PATTERN_MACROS and len(groups := _split_tokens(tokens)) > 1:
        condition = _lower_pattern_condition(lowerer, _lower_argument(lowerer, groups[0]), groups[1])
        return condition if name == "matches" else build_call("assert!", condition)
    arguments = _lower_arguments(lowerer, tokens)
    if name in _OPERAND_COUNTS:
        # The message is evaluated only after the assertion has failed.
        arguments = arguments[: _OPERAND_COUNTS[name]]
    if name == "json" and len(arguments) == 1:
        return arguments[0]
    return build_call_expression(callee, *(map(_lower_cfg_predicate, arguments) if name == "cfg" else arguments))


def lower_attribute(lowerer: Lowerer, node: Node) -> Expr:
    path, tokens = lower_first_child(lowerer, node), node.child_by_field_name("arguments")
    if value := node.child_by_field_name("value"):
        return ("call", "", path, lowerer.lower_expression(value))
    if tokens is None:
        return path
    arguments = _lower_arguments(lowerer, tokens)
    if path[LABEL] in ("cfg", "cfg_attr"):
        arguments[:1] = map(_lower_cfg_predicate, arguments[:1])
    if path[LABEL] == "cfg_attr" and len(arguments) > 1:
        condition, attribute, *_ = arguments
        if attribute[KIND] == "kw":
            attribute = ("name", attribute[LABEL])
        if attribute[LABEL] in ("ignore", "test"):
            return ("call", "", attribute, ("kw", "condition", condition))
    if path[KIND] == "attr" and get_operand(path) == ("name", "case"):
        # rstest's `case::label(...)`.
        path = get_operand(path)
    return build_call_expression(path, *arguments)


def lower_assertion_macro(lowerer: Lowerer, node: Node) -> Expr | None:
    """Lower a macro with one rule and no repetition to a function. Only macros in test code are worth reparsing."""
    rules = [child for child in node.named_children if child.type == "macro_rule"]
    if (
        len(rules) != 1
        or "$(" in lowerer.get_text(node)
        or (b"test]" not in lowerer.data and "assert" not in lowerer.get_text(node))
    ):
        return None
    pattern, tokens = rules[0].child_by_field_name("left"), rules[0].child_by_field_name("right")
    if not tokens or not (block := _lower_token_block(lowerer, tokens)):
        return None
    names = [
        lowerer.lower_field(child, "name")
        for child in lowerer.get_children(pattern)
        if child.type == "token_binding_pattern"
    ]
    signature = Signature([(name, MISSING) for name in names])

    def lower_body() -> list[Stmt]:
        statements: list[Stmt] = block[LABEL].body
        definition = statements[0].definition if len(statements) == 1 else None
        return definition.body if definition else statements

    return ("fn", lowerer.build_definition("", node, lambda: signature, lower_body))


def is_test_macro(lowerer: Lowerer, node: Node, name: str) -> bool:
    """Return whether the item-level invocation `node` of the macro `name` defines a test: `case!(five, 5, 15);`."""
    if not name.endswith("!") or not node.parent or node.parent.type not in ("source_file", "declaration_list"):
        return False
    start = lowerer.data.find(b"macro_rules! %b " % name[:-1].encode())
    if start < 0:
        return "test" in name
    definition = get_root_node(node).descendant_for_byte_range(start, start + len(name) + 12)
    return "test]" in lowerer.get_text(definition)


def _lower_cfg_predicate(predicate: Expr) -> Expr:
    """Convert a `cfg` predicate to an ordinary condition."""
    match predicate:
        case ("kw", name, value):
            return ("op", "==", ("name", name), value)
        case ("assign", _, target, value):
            return ("op", "==", target, value)
        case ("call", _, callee, *operands):
            operator = "or" if callee[LABEL] == "any" else "and"
            condition = build_boolean_chain(operator, [_lower_cfg_predicate(operand) for operand in operands])
            return ("not", "", condition) if callee[LABEL] == "not" else condition
    return FALSE if predicate == ("name", "FALSE") else predicate


def _reparse_statement(
    lowerer: Lowerer, token: Node, start: int, end: int, prefix: bytes, suffix: bytes
) -> Node | None:
    """Parse the source from `start` to `end`, between `prefix` and `suffix`, as one statement. None on an error."""
    if start < len(prefix):
        return None
    # Inside a macro the grammar parses the `str` of snapbox's `str![..]` as the type.
    text = lowerer.data[start:end].replace(b"str![", b"stR![")
    root = reparse_fragment(GRAMMAR, token, start - len(prefix), prefix + text + suffix)
    return None if root.has_error else root.named_child(0)


def _reparse_expression(lowerer: Lowerer, tokens: Node, opener: bytes, closer: bytes) -> Node | None:
    """Parse `tokens` as an expression, with `opener` and `closer` in place of its delimiters."""
    statement = _reparse_statement(lowerer, tokens, tokens.start_byte + 1, tokens.end_byte - 1, opener, closer + b";")
    return statement and statement.named_child(0)


def _lower_token_block(lowerer: Lowerer, tokens: Node) -> Expr | None:
    """Lower braced `tokens` as a block. Tests are lowered even if the macro has custom syntax around them."""
    text = lowerer.data[tokens.start_byte : tokens.end_byte]
    root = reparse_fragment(GRAMMAR, tokens, tokens.start_byte, text)
    if root.has_error and b"#[test]" not in text:
        return None
    return ("do", lowerer.build_definition("", tokens, Signature, lambda: lowerer.lower_block(root)))


def _lower_arguments(lowerer: Lowerer, tokens: Node) -> list[Expr]:
    if call := _reparse_expression(lowerer, tokens, b"m(", b")"):
        arguments = lowerer.lower_children(call.child_by_field_name("arguments"))
    else:
        arguments = [_lower_argument(lowerer, group) for group in _split_tokens(tokens, ",", "=>", ";")]
    for index, argument in enumerate(arguments):
        match argument:
            case ("assign", _, ("name", name), value):
                arguments[index] = ("kw", name, value)
    return arguments


def _split_tokens(tokens: Node, *separators: str) -> list[list[Node]]:
    """Split the children of `tokens` at `separators`, which default to the comma."""
    groups: list[list[Node]] = [[]]
    for token in tokens.children[1:-1]:
        if token.type in (separators or (",",)):
            groups.append([])
        elif not token.is_extra:
            groups[-1].append(token)
    return [group for group in groups if group]


def _lower_argument(lowerer: Lowerer, group: Sequence[Node], depth: int = 0) -> Expr:
    """Lower the tokens of `group` as an expression or as JSON, or else to their source text."""
    if depth < _MAX_TOKEN_TREE_DEPTH and len(group) == 1 and lowerer.data[group[0].start_byte] in b"[{":
        items = [_lower_json_entry(lowerer, entry, depth + 1) for entry in _split_tokens(group[0])]
        return ("map" if lowerer.data.startswith(b"{", group[0].start_byte) else "list", "", *items)
    if len(group) == 2 and group[0].type == "@":
        # insta's inline snapshot.
        text = lowerer.lower_expression(group[1])
        return ("str", dedent_string(text)[LABEL].strip()) if text[KIND] == "str" else text
    start, end = group[0].start_byte, group[-1].end_byte
    if statement := _reparse_statement(lowerer, group[0], start, end, b"(", b");"):
        return lower_first_child(lowerer, statement)
    return ("other", "".join(lowerer.data[start:end].decode("utf-8", "replace").split()))


def _lower_json_entry(lowerer: Lowerer, group: Sequence[Node], depth: int) -> Expr:
    if len(group) > 2 and group[1].type == ":":
        return build_pair(lowerer.lower_expression(group[0]), _lower_argument(lowerer, group[2:], depth))
    return _lower_argument(lowerer, group, depth)


def _lower_pattern_condition(lowerer: Lowerer, subject: Expr, group: Sequence[Node]) -> Expr:
    statement = _reparse_statement(lowerer, group[0], group[0].start_byte, group[-1].end_byte, b"match m{", b"=>1}")
    match = statement and statement.named_child(0)
    arms = lowerer.get_children(match.child_by_field_name("body")) if match else []
    return (
        lower_arm_condition(lowerer, subject, arms[0])
        if arms
        else ("op", "==", subject, _lower_argument(lowerer, group))
    )


def lower_arm_condition(lowerer: Lowerer, subject: Expr, arm: Node) -> Expr:
    """Return the condition under which `arm` of a `match` on `subject` is taken."""
    match_pattern = arm.child_by_field_name("pattern") or arm
    pattern = lowerer.lower_expression(match_pattern.child(0))
    is_alternation = pattern[KIND] == "other" and pattern[LABEL] == "or_pattern"
    patterns = get_children(pattern) if is_alternation else [pattern]
    return build_case_condition(subject, patterns, lowerer.lower_field(match_pattern, "condition"))
