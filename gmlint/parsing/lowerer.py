"""Lowers tree-sitter nodes to IR expressions and statements with the handlers of a `LanguageSpec`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, Expr
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.limits import MAX_SYNTAX_DEPTH

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from tree_sitter import Node

    from gmlint.ir.statements import RangeFilter
    from gmlint.parsing.lazy_tree import LazyParseTree

    ExpressionHandler = Callable[["Lowerer", Node], Expr]
    StatementHandler = Callable[["Lowerer", Node], list[Stmt]]


def lower_name(lowerer: Lowerer, node: Node) -> Expr:
    return ("name", lowerer.get_text(node))


class LanguageSpec:
    """The grammar and handlers of a language. A node type without a handler becomes `other`, with its children."""

    def __init__(
        self,
        *,
        name: str,
        grammar: tuple[str, str],
        expression_handlers: Mapping[str, ExpressionHandler],
        statement_handlers: Mapping[str, StatementHandler],
        comment_types: Iterable[str],
        comment_openers: Iterable[bytes],
        is_docstring: Callable[[Node], bool] | None = None,
        check_parser_limits: Callable[[bytes], str] | None = None,
        is_context_sensitive: bool = False,
        body_pattern: bytes = b"",
        block_type: str = "",
    ) -> None:
        #: The dialect, which selects the word lists in `rules/`.
        self.name = name
        #: The grammar's package, and the function in it that returns the grammar.
        self.grammar = grammar
        self.expression_handlers = expression_handlers
        self.statement_handlers = statement_handlers
        self.comment_types = frozenset(comment_types)
        self.comment_openers = tuple(comment_openers)
        #: Given the node at a comment opener, whether its parent is a docstring.
        self.is_docstring = is_docstring
        #: Given a file's content, returns why it would crash or stall the parser, or the empty string.
        self.check_parser_limits = check_parser_limits
        #: Whether the IR of a node may depend on text outside it, such as a name from the enclosing suite.
        self.is_context_sensitive = is_context_sensitive
        #: A regex for a function header, whose optional group `body` probably spans all its statements, and the type
        #: of the node that contains those. They enable lazy parsing of large files.
        self.body_pattern = body_pattern
        self.block_type = block_type


class Lowerer:
    """Lowers the nodes of one file, whose content is `data`."""

    __slots__ = (
        "_lowered_children",
        "_mutates_statements",
        "aliases",
        "comment_types",
        "data",
        "depth",
        "exceeds_max_depth",
        "expression_handlers",
        "lazy_tree",
        "range_filter",
        "statement_handlers",
    )

    def __init__(self, language: LanguageSpec, data: bytes) -> None:
        self.expression_handlers = language.expression_handlers
        self.statement_handlers = language.statement_handlers
        self.comment_types = language.comment_types
        self.data = data
        self.depth = 0
        #: Restricts the next `lower_block` call to the children whose byte range it accepts.
        self.range_filter: RangeFilter | None = None
        self.lazy_tree: LazyParseTree | None = None
        #: Replacements for names in the current function, for languages in which the author names the receiver.
        self.aliases: Mapping[str, Expr] = {}
        #: Whether any statement was skipped for exceeding `MAX_SYNTAX_DEPTH`.
        self.exceeds_max_depth = False
        # Context-sensitive handlers mutate lowered statements, so those cannot be cached.
        self._mutates_statements = language.is_context_sensitive
        self._lowered_children: dict[Node | None, dict[int, list[Stmt]]] = {}

    def get_text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""

    def get_children(self, node: Node | None) -> list[Node]:
        """Return the named children of `node`, without comments."""
        return [child for child in node.named_children if not child.is_extra or child.is_error] if node else []

    def lower_expression(self, node: Node | None) -> Expr:
        if node is None:
            return MISSING
        if self.depth > MAX_SYNTAX_DEPTH.maximum:
            return ("other", "".join(self.get_text(node).split()))
        handler = self.expression_handlers.get(node.type)
        if handler is lower_name:
            # Inlined to save two calls for the most frequent node type.
            return ("name", self.data[node.start_byte : node.end_byte].decode("utf-8", "replace"))
        self.depth += 1
        if handler:
            expression = handler(self, node)
        elif node.type in self.statement_handlers:
            expression = ("do", self.build_inline_block(node))
        else:
            expression = self.lower_unknown(node)
        self.depth -= 1
        return expression

    def lower_unknown(self, node: Node) -> Expr:
        children = self.lower_children(node)
        return ("other", node.type, *children) if children else ("other", self.get_text(node))

    def lower_field(self, node: Node, name: str) -> Expr:
        return self.lower_expression(node.child_by_field_name(name))

    def lower_children(self, node: Node | None) -> list[Expr]:
        children = node.named_children if node else ()
        return (
            [self.lower_expression(child) for child in children if not child.is_extra or child.is_error]
            if children
            else []
        )

    def lower_statement(self, node: Node | None) -> list[Stmt]:
        """Lower `node` to no statement, one statement, or all the statements of a block."""
        if node is None:
            return []
        if self.depth > MAX_SYNTAX_DEPTH.maximum:
            self.exceeds_max_depth = True
            return [Stmt("other", node.start_byte, node.end_byte, self.lower_expression(node))]
        self.depth += 1
        handler = self.statement_handlers.get(node.type)
        if handler:
            statements = handler(self, node)
        elif node.type in self.expression_handlers:
            statements = [self.build_expression_statement(node, self.lower_expression(node))]
        elif node.is_error:
            # An error node can contain valid statements next to the syntax that the grammar rejects.
            statements = self.lower_block(node)
        else:
            statements = [Stmt("other", node.start_byte, node.end_byte, self.lower_unknown(node))]
        self.depth -= 1
        return statements

    def build_expression_statement(self, node: Node, expression: Expr) -> Stmt:
        """Wrap `expression` in an `expr` statement, or in an `assign` statement if it is an assignment."""
        match expression:
            case ("assign", "=", target, value):
                return self.build_assignment(node, target, value)
            case ("assign", operator, target, value):
                return self.build_assignment(node, target, ("op", operator[:-1], target, value))
        return Stmt("expr", node.start_byte, node.end_byte, expression)

    def build_assignment(self, node: Node, target: Expr, value: Expr) -> Stmt:
        if value[KIND] == "fn" and target[KIND] in ("name", "attr"):
            definition: Definition = value[LABEL]
            definition.name = definition.name or target[LABEL]
        return Stmt("assign", node.start_byte, node.end_byte, value, target)

    def lower_block(self, node: Node | None) -> list[Stmt]:
        """Lower the children of `node` to statements, applying and clearing `range_filter`."""
        node = self.lazy_tree.expand_block(node) if self.lazy_tree and node else node
        children, range_filter, self.range_filter = self.get_children(node), self.range_filter, None
        if range_filter is None and node not in self._lowered_children:
            return [statement for child in children for statement in self.lower_statement(child)]
        # Cache by child, since rules request overlapping ranges of the same file or class.
        lowered = {} if self._mutates_statements else self._lowered_children.setdefault(node, {})
        statements: list[Stmt] = []
        for index, child in enumerate(children):
            if range_filter is None or range_filter(child.start_byte, child.end_byte):
                if index not in lowered:
                    lowered[index] = self.lower_statement(child)
                statements += lowered[index]
        return statements

    def lower_body(self, node: Node, name: str) -> list[Stmt]:
        return self.lower_statement(node.child_by_field_name(name))

    def build_definition(
        self, name: str, node: Node, lower_signature: Callable[[], Signature], body: Callable[[], list[Stmt]]
    ) -> Definition:
        """Build a definition whose signature and body are lowered on demand; the body at the current depth."""
        definition_state = self.depth, self.aliases

        def lower_definition_body(range_filter: RangeFilter | None) -> list[Stmt]:
            saved_state = self.depth, self.aliases
            (self.depth, self.aliases), self.range_filter = definition_state, range_filter
            statements = body()
            (self.depth, self.aliases), self.range_filter = saved_state, None
            return statements

        return Definition(name, node.start_byte, node.end_byte, lower_signature, lower_definition_body)

    def build_inline_block(self, node: Node) -> Definition:
        """Wrap a statement that is used as a value."""
        return self.build_definition("", node, Signature, lambda: self.lower_statement(node))
