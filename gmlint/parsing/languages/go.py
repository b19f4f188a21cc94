"""Lowers Go syntax trees to the IR."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import lru_cache
from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    NULL,
    SELF,
    TRUE,
    WILDCARD,
    Expr,
    get_dotted_name,
    get_operand,
    make_expression,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.builders import (
    build_definition_statement,
    build_statement,
    lower_assignment,
    lower_binary,
    lower_block,
    lower_first_child,
    lower_number,
    lower_unary,
    make_constant_handler,
    make_container_handler,
    make_fields_handler,
    make_labeled_handler,
    make_simple_statement_handler,
    make_string_handler,
    skip_node,
)
from gmlint.parsing.desugaring import (
    build_boolean_chain,
    build_call,
    build_case_condition,
    build_counting_loop,
    build_enumerate_loop,
    build_pair,
    build_slice,
    build_switch,
    build_tuple_if_many,
    build_variadic_parameter,
    find_child,
    get_field_text,
    get_root_node,
    lower_character,
    lower_increment,
    lower_verbatim_name,
    reparse_fragment,
)
from gmlint.parsing.languages.shared_handlers import (
    build_call_expression,
    make_definition_handler,
    make_keyword_handler,
)
from gmlint.parsing.lowerer import LanguageSpec, lower_name

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.parsing.lowerer import Lowerer

_GRAMMAR = ("tree_sitter_go", "language")
_BUILD_CONSTRAINT_PREFIXES = (b"//go:build ", b"// +build ")
_SLICE_TYPES = ("slice_type", "array_type", "implicit_length_array_type")
_CONVERSION_NAMES = ("int", "uint", "float", "byte", "rune", "string", "[]byte", "[]rune")
_TESTING_TYPES = ("testing.T", "testing.TB", "testing.B", "testing.F")
#: The canonical name of a `*testing.T` parameter.
_TESTING_PARAMETER: Expr = ("name", "t")


def _lower_source_file(lowerer: Lowerer, node: Node) -> list[Stmt]:
    body = lowerer.lower_block(node)
    constraints: list[Stmt] = []
    for comment in node.children:
        if comment.type != "comment":
            break
        if lowerer.data.startswith(_BUILD_CONSTRAINT_PREFIXES, comment.start_byte) and not constraints:
            start = comment.start_byte + len(_BUILD_CONSTRAINT_PREFIXES[lowerer.get_text(comment)[2] == " "])
            # A tag such as `go1.21` must parse as one identifier.
            text = lowerer.data[start : comment.end_byte].replace(b".", b"_") + b";"
            condition = [
                statement.value for statement in lowerer.lower_block(reparse_fragment(_GRAMMAR, comment, start, text))
            ]
            constraints.append(build_statement(comment, "expr", build_call("go:build", *condition)))
    return [*constraints, *body]


def _lower_identifier(lowerer: Lowerer, node: Node) -> Expr:
    name = lowerer.get_text(node)
    return lowerer.aliases.get(name) or ("name", name)


def _build_call_or_conversion(callee: Expr, arguments: list[Expr]) -> Expr:
    """Build a call, or return the literal itself for a conversion such as `int64(5)`."""
    is_literal_argument = len(arguments) == 1 and arguments[0][KIND] in ("num", "str")
    if is_literal_argument and callee[KIND] == "name" and callee[LABEL].rstrip("0123456789") in _CONVERSION_NAMES:
        return arguments[0]
    return build_call_expression(callee, *arguments)


def _lower_call(lowerer: Lowerer, node: Node) -> Expr:
    return _build_call_or_conversion(
        lowerer.lower_field(node, "function"), lowerer.lower_children(node.child_by_field_name("arguments"))
    )


def _lower_conversion(lowerer: Lowerer, node: Node) -> Expr:
    return _build_call_or_conversion(lowerer.lower_field(node, "type"), [lowerer.lower_field(node, "operand")])


@lru_cache(maxsize=4)
def _index_type_declarations(data: bytes) -> dict[bytes, list[int]]:
    """Map the name of each struct, slice and map type in `data` to the offsets of its declarations."""
    offsets_by_name: dict[bytes, list[int]] = {}
    for match in re.finditer(rb"(?m)^[ \t]*(?:type )?(\w+) +(?:struct ?\{|\[\]|map\[)", data):
        offsets_by_name.setdefault(match[1], []).append(match.start(1))
    return offsets_by_name


def _resolve_underlying_type(lowerer: Lowerer, type_node: Node | None) -> Node | None:
    """Resolve `type_node` to the nearest preceding declaration in the file, or else the first one that follows."""
    while type_node and type_node.type in ("pointer_type", "generic_type"):
        type_node = type_node.named_child(0)
    if not type_node or type_node.type != "type_identifier":
        return type_node
    offsets = _index_type_declarations(lowerer.data).get(lowerer.data[type_node.start_byte : type_node.end_byte])
    if not offsets:
        return None
    offset = offsets[max(bisect_left(offsets, type_node.start_byte) - 1, 0)]
    name = get_root_node(type_node).descendant_for_byte_range(offset, offset + 1)
    spec = name and name.parent
    return spec.child_by_field_name("type") if spec and spec.type == "type_spec" else None


def _get_zero_value(type_name: str) -> Expr:
    if type_name.rstrip("0123456789") in ("int", "uint", "float", "byte", "rune"):
        return ("num", 0)
    if type_name == "string":
        return ("str", "")
    return FALSE if type_name == "bool" else NULL


class _CompositeType:
    """The type of a composite literal, which determines how its elements are lowered."""

    def __init__(self, lowerer: Lowerer, type_node: Node | None) -> None:
        self.lowerer = lowerer
        is_named = type_node and type_node.type not in (*_SLICE_TYPES, "map_type", "struct_type")
        self.name = get_dotted_name(lowerer.lower_expression(type_node)) if is_named else ""
        self.node = _resolve_underlying_type(lowerer, type_node)
        self.kind = self.node.type if self.node else ""
        self._element_type: _CompositeType | None = None
        #: Maps each field of a struct to its value in a literal that omits it.
        self.zero_values: dict[str, Expr] = {}
        if self.node and self.kind == "struct_type":
            for field in lowerer.get_children(self.node.named_child(0)):
                names = field.children_by_field_name("name") or field.children_by_field_name("type")
                zero_value = _get_zero_value(get_field_text(lowerer, field, "type"))
                self.zero_values.update({lowerer.get_text(name).rpartition(".")[2]: zero_value for name in names})

    @property
    def element_type(self) -> _CompositeType:
        """The type of the elements, resolved once for all of them."""
        if self._element_type is None:
            node = self.node
            type_node = node and (node.child_by_field_name("element") or node.child_by_field_name("value"))
            self._element_type = _CompositeType(self.lowerer, type_node)
        return self._element_type

    def lower_literal(self, node: Node | None, depth: int = 0) -> Expr:
        items = [self._lower_element(element, depth) for element in self.lowerer.get_children(node)]
        if self.kind in _SLICE_TYPES:
            return ("list", "", *items)
        if any(item[KIND] != "pair" for item in items):
            if len(items) != len(self.zero_values):
                return ("tuple", self.name, *items)
            items = [build_pair(("str", name), item) for name, item in zip(self.zero_values, items, strict=True)]
        elif depth:
            # In a table-driven test, conditions such as `if tt.wantErr` read the fields that a case omits.
            keys = {get_operand(pair) for pair in items}
            items += [
                build_pair(("str", name), value)
                for name, value in self.zero_values.items()
                if ("str", name) not in keys
            ]
        return ("map", self.name, *items)

    def _lower_element(self, node: Node, depth: int) -> Expr:
        if node.type != "keyed_element":
            return self._lower_value(node, depth)
        key = self._lower_value(node.child_by_field_name("key") or node, depth)
        if key[KIND] == "name" and self.kind != "map_type":
            key = ("str", get_field_text(self.lowerer, node, "key"))
        return build_pair(key, self._lower_value(node.child_by_field_name("value") or node, depth))

    def _lower_value(self, element: Node, depth: int) -> Expr:
        value = next(iter(self.lowerer.get_children(element)), None)
        if value and value.type == "literal_value" and depth < 8:
            return self.element_type.lower_literal(value, depth + 1)
        return self.lowerer.lower_expression(value)


def _lower_composite_literal(lowerer: Lowerer, node: Node) -> Expr:
    return _CompositeType(lowerer, node.child_by_field_name("type")).lower_literal(node.child_by_field_name("body"))


def _build_aliases(lowerer: Lowerer, node: Node) -> dict[str, Expr]:
    """Return the aliases in the function `node`: `self` for its receiver and `t` for a `*testing.T` parameter."""
    aliases = dict(lowerer.aliases)
    for receiver in lowerer.get_children(node.child_by_field_name("receiver")):
        aliases[get_field_text(lowerer, receiver)] = SELF
    for parameter in lowerer.get_children(node.child_by_field_name("parameters")):
        for name in map(lowerer.get_text, parameter.children_by_field_name("name")):
            aliases.pop(name, None)
            if name != "t" and get_field_text(lowerer, parameter, "type").lstrip("*") in _TESTING_TYPES:
                aliases[name] = _TESTING_PARAMETER
    return aliases


def _lower_signature(lowerer: Lowerer, node: Node) -> Signature:
    parameters: list[tuple[Expr, Expr]] = []
    for declaration in lowerer.get_children(node.child_by_field_name("parameters")):
        names = [lower_name(lowerer, name) for name in declaration.children_by_field_name("name")] or [WILDCARD]
        if get_field_text(lowerer, declaration, "type").lstrip("*") in _TESTING_TYPES:
            names = [_TESTING_PARAMETER] * len(names)
        parameters += [
            build_variadic_parameter(name) if declaration.type.startswith("variadic") else (name, MISSING)
            for name in names
        ]
    modifiers = ["public"] if get_field_text(lowerer, node)[:1].isupper() else []
    return Signature(
        parameters,
        [("name", "test")] if _is_test(lowerer, node, parameters) else [],
        modifiers=modifiers if node.child_by_field_name("body") else [*modifiers, "bodiless"],
        bases=[
            lowerer.lower_field(receiver, "type")
            for receiver in lowerer.get_children(node.child_by_field_name("receiver"))
        ],
        return_type=get_field_text(lowerer, node, "result"),
    )


def _is_test(lowerer: Lowerer, node: Node, parameters: list[tuple[Expr, Expr]]) -> bool:
    """`go test` selects functions by name and signature, and a testify suite selects methods by name."""
    name = get_field_text(lowerer, node)
    if name.startswith("Example"):
        return bool(_lower_example_output(lowerer, node))
    if node.type == "method_declaration":
        return name.startswith("Test") and not parameters
    return (
        name.startswith(("Test", "Fuzz")) and not name[4:5].islower() and parameters == [(_TESTING_PARAMETER, MISSING)]
    )


def _lower_example_output(lowerer: Lowerer, node: Node) -> list[Stmt]:
    """Lower the `// Output:` comment that ends the example function `node` to an assertion."""
    pattern = re.compile(rb"(?i)// *(unordered )?output:((?:.*\n\s*//)*.*)\s*\}$")
    if not (match := pattern.search(lowerer.data, node.start_byte, node.end_byte)):
        return []
    lines = [line.strip().removeprefix("//").strip() for line in match[2].decode(errors="replace").split("\n")]
    actual: Expr = ("name", "output")
    expected = make_expression("list", "", [("str", line) for line in lines if line])
    condition: Expr = ("op", "==", ("other", "unordered", actual) if match[1] else actual, expected)
    return [Stmt("assert", match.start(), match.end(2), condition)]


def _lower_definition(lowerer: Lowerer, node: Node) -> Definition:
    def lower_body() -> list[Stmt]:
        lowerer.aliases = _build_aliases(lowerer, node)
        is_example = lowerer.data.startswith(b"func Example", node.start_byte)
        return lowerer.lower_body(node, "body") + (_lower_example_output(lowerer, node) if is_example else [])

    return lowerer.build_definition(
        get_field_text(lowerer, node), node, lambda: _lower_signature(lowerer, node), lower_body
    )


def _lower_type_declaration(lowerer: Lowerer, node: Node) -> list[Stmt]:
    type_node = node.child_by_field_name("type") or node
    name = get_field_text(lowerer, node)

    def get_members() -> list[Node]:
        return lowerer.get_children(type_node.named_child(0) if type_node.type == "struct_type" else type_node)

    def lower_signature() -> Signature:
        modifiers = ["interface"] * (type_node.type == "interface_type") + ["public"] * name[:1].isupper()
        if type_node.type not in ("struct_type", "interface_type"):
            return Signature(modifiers=modifiers, bases=[lowerer.lower_expression(type_node)])
        embedded = [member for member in get_members() if not member.child_by_field_name("name")]
        return Signature(modifiers=modifiers, bases=[lower_first_child(lowerer, member) for member in embedded])

    def lower_body() -> list[Stmt]:
        statements = []
        for member in get_members() if type_node.type in ("struct_type", "interface_type") else ():
            if member.type == "method_elem":
                statements += build_definition_statement("def", _lower_definition(lowerer, member))
            else:
                statements += _lower_value_spec(lowerer, member)
        return statements

    return build_definition_statement("class", lowerer.build_definition(name, node, lower_signature, lower_body))


def _lower_value_spec(lowerer: Lowerer, node: Node) -> list[Stmt]:
    names = [lower_name(lowerer, name) for name in node.children_by_field_name("name") if name.is_named]
    values = lowerer.lower_children(node.child_by_field_name("value")) or [MISSING] * len(names)
    if len(values) != len(names):
        return [lowerer.build_assignment(node, build_tuple_if_many(names), build_tuple_if_many(values))]
    return [lowerer.build_assignment(node, name, value) for name, value in zip(names, values, strict=True)]


def _lower_import(lowerer: Lowerer, node: Node) -> list[Stmt]:
    module = lowerer.get_text(node.child_by_field_name("path"))[1:-1]
    *_, parent_name, name = ["", *module.split("/")]
    if name[:1] == "v" and name[1:].isdigit():
        name = parent_name
    alias = get_field_text(lowerer, node) or name.partition(".")[0].rpartition("-")[2]
    target: Expr = MISSING if alias == "_" else ("name", "*" if alias == "." else alias)
    return [build_statement(node, "import", ("module", module), target)]


def _lower_expression_statement(lowerer: Lowerer, node: Node) -> list[Stmt]:
    expression = lower_first_child(lowerer, node)
    match expression:
        case ("call", _, ("name", "panic"), error):
            return [build_statement(node, "raise", error)]
    return [lowerer.build_expression_statement(node, expression)]


def _lower_if(lowerer: Lowerer, node: Node) -> list[Stmt]:
    clauses = []
    branch: Node | None = node
    while branch and branch.type == "if_statement":
        if branch is not node and branch.child_by_field_name("initializer"):
            break
        consequence = branch.child_by_field_name("consequence") or branch
        condition = lowerer.lower_field(branch, "condition")
        clauses.append(
            Stmt("when", branch.start_byte, consequence.end_byte, condition, body=lowerer.lower_block(consequence))
        )
        branch = branch.child_by_field_name("alternative")
    if branch:
        clauses.append(build_statement(branch, "else", body=lowerer.lower_statement(branch)))
    return [*lowerer.lower_body(node, "initializer"), build_statement(node, "if", clauses=clauses)]


def _lower_switch(lowerer: Lowerer, node: Node) -> list[Stmt]:
    subject, cases = lowerer.lower_field(node, "value"), []
    for case in node.named_children:
        if case.type == "type_case":
            types = [lowerer.lower_expression(child) for child in case.children_by_field_name("type") if child.is_named]
            condition = build_boolean_chain("or", [("op", "isinstance", subject, case_type) for case_type in types])
        elif case.type == "communication_case":
            condition = ("other", "ready", lowerer.lower_field(case, "communication"))
        elif case.type.endswith("_case"):
            condition = build_case_condition(subject, lowerer.lower_children(case.child_by_field_name("value")))
        else:
            continue
        cases.append((case, condition, lowerer.lower_block(find_child(case, "statement_list"))))
    return [*lowerer.lower_body(node, "initializer"), *build_switch(node, cases)]


def _lower_for(lowerer: Lowerer, node: Node) -> list[Stmt]:
    body = lowerer.lower_body(node, "body")
    clause = lowerer.get_children(node)[0]
    if clause.type == "for_clause":
        return build_counting_loop(
            node, lowerer.lower_body(clause, "initializer"), lowerer.lower_field(clause, "condition"), body
        )
    if clause.type != "range_clause":
        return [
            build_statement(
                node, "while", TRUE if clause.type == "block" else lowerer.lower_expression(clause), body=body
            )
        ]
    iterable, targets = lowerer.lower_field(clause, "right"), lowerer.lower_children(clause.child_by_field_name("left"))
    if len(targets) == 2:
        return build_enumerate_loop(node, targets[0], targets[1], iterable, body)
    return [build_statement(node, "for", build_call("range", iterable), targets[0] if targets else WILDCARD, body)]


LANGUAGE = LanguageSpec(
    name="go",
    grammar=_GRAMMAR,
    comment_types=["comment"],
    comment_openers=[b"//", b"/*"],
    expression_handlers={
        "identifier": _lower_identifier,
        **dict.fromkeys(["type_identifier", "field_identifier", "package_identifier", "iota"], lower_name),
        **dict.fromkeys([*_SLICE_TYPES, "map_type", "channel_type", "function_type"], lower_verbatim_name),
        **dict.fromkeys(["struct_type", "interface_type"], lower_verbatim_name),
        **dict.fromkeys(["int_literal", "float_literal"], lower_number),
        "true": make_constant_handler(TRUE),
        "false": make_constant_handler(FALSE),
        "nil": make_constant_handler(NULL),
        "interpreted_string_literal": make_string_handler("interpreted_string_literal_content"),
        "raw_string_literal": lambda lowerer, node: ("str", lowerer.get_text(node)[1:-1]),
        "rune_literal": lower_character,
        "selector_expression": make_labeled_handler("attr", "field", "operand"),
        "qualified_type": make_labeled_handler("attr", "name", "package"),
        "index_expression": make_fields_handler("index", "operand", "index"),
        "slice_expression": lambda lowerer, node: build_slice(
            *[lowerer.lower_field(node, part) for part in ("operand", "start", "end")]
        ),
        "type_assertion_expression": lambda lowerer, node: ("other", "as", *lowerer.lower_children(node)),
        "call_expression": _lower_call,
        "type_conversion_expression": _lower_conversion,
        "variadic_argument": make_container_handler("spread"),
        "composite_literal": _lower_composite_literal,
        "expression_list": lambda lowerer, node: build_tuple_if_many(lowerer.lower_children(node)),
        "func_literal": lambda lowerer, node: ("fn", _lower_definition(lowerer, node)),
        "unary_expression": lower_unary,
        "binary_expression": lower_binary,
        **dict.fromkeys(["short_var_declaration", "assignment_statement"], lower_assignment),
        **dict.fromkeys(["inc_statement", "dec_statement"], lower_increment),
        "receive_statement": lambda lowerer, node: (
            lower_assignment(lowerer, node) if node.child_by_field_name("left") else lower_first_child(lowerer, node)
        ),
        "send_statement": lambda lowerer, node: build_call("send", *lowerer.lower_children(node)),
        "go_statement": lambda lowerer, node: build_call("go", lower_first_child(lowerer, node)),
        **dict.fromkeys(
            ["parenthesized_expression", "parenthesized_type", "pointer_type", "generic_type", "type_elem"],
            lower_first_child,
        ),
        "type_instantiation_expression": lower_first_child,
    },
    statement_handlers={
        "source_file": _lower_source_file,
        **dict.fromkeys(["block", "statement_list", "import_declaration", "import_spec_list"], lower_block),
        **dict.fromkeys(["type_declaration", "const_declaration", "var_declaration", "var_spec_list"], lower_block),
        **dict.fromkeys(["package_clause", "empty_statement", "label_name", "fallthrough_statement"], skip_node),
        "labeled_statement": lower_block,
        "import_spec": _lower_import,
        **dict.fromkeys(["const_spec", "var_spec"], _lower_value_spec),
        **dict.fromkeys(["type_spec", "type_alias"], _lower_type_declaration),
        "expression_statement": _lower_expression_statement,
        "return_statement": make_simple_statement_handler("return"),
        "defer_statement": make_simple_statement_handler("defer"),
        **dict.fromkeys(["break_statement", "goto_statement"], make_keyword_handler("break")),
        "continue_statement": make_keyword_handler("continue"),
        "if_statement": _lower_if,
        **dict.fromkeys(["expression_switch_statement", "type_switch_statement", "select_statement"], _lower_switch),
        "for_statement": _lower_for,
        **dict.fromkeys(
            ["function_declaration", "method_declaration"], make_definition_handler("def", _lower_definition)
        ),
    },
)
