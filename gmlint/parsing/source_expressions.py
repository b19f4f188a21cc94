"""Maps lowered expressions back to their source text. The IR has no positions, so the code is lowered again."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.ir.expressions import KIND, make_expression
from gmlint.parsing.lowerer import Lowerer

if TYPE_CHECKING:
    from tree_sitter import Node

    from gmlint.ir.expressions import Expr
    from gmlint.parsing.lowerer import LanguageSpec
    from gmlint.parsing.module import ParsedModule


class SourceExpression(NamedTuple):
    """An expression and its byte offsets in `SourceFile.data`."""

    start: int
    end: int
    expression: Expr


class _RecordingLowerer(Lowerer):
    """Lowers each node once, and keeps the result."""

    def __init__(self, language: LanguageSpec, data: bytes) -> None:
        super().__init__(language, data)
        self.expressions: dict[Node, Expr] = {}

    def lower_expression(self, node: Node | None) -> Expr:
        if node is None:
            return super().lower_expression(node)
        if node not in self.expressions:
            self.expressions[node] = super().lower_expression(node)
        return self.expressions[node]


def find_source_expressions(module: ParsedModule, start: int, end: int) -> list[SourceExpression]:
    """Return the expressions between the offsets `start` and `end`, shortest first. An argument list is a `tuple`."""
    lowerer = _RecordingLowerer(module.language, module.source.data)
    stack = [module.tree.root_node.descendant_for_byte_range(start, end)]
    while stack:
        node = stack.pop()
        if node and node.start_byte < end and start < node.end_byte:
            children = node.named_children
            is_candidate = node.type in lowerer.expression_handlers and start <= node.start_byte <= node.end_byte <= end
            if is_candidate and lowerer.lower_expression(node)[KIND] not in ("fn", "do"):
                # A leaf that its parent did not lower, such as a member name, is no expression.
                children = [child for child in children if child.named_child_count]
            stack += reversed(children)
    expressions = lowerer.expressions
    for parent in dict.fromkeys(node.parent for node in expressions):
        if parent and parent not in expressions and lowerer.data.startswith(b"(", parent.start_byte):
            arguments = [expressions[child] for child in parent.named_children if child in expressions]
            expressions[parent] = make_expression("tuple", "", arguments)
    results = [SourceExpression(node.start_byte, node.end_byte, lowered) for node, lowered in expressions.items()]
    return sorted(results, key=lambda result: (result.end - result.start, result.start))
