"""Separates test code from production code in a file that has both, as Rust's do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import get_last_name, walk_expression

if TYPE_CHECKING:
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Stmt
    from gmlint.parsing.module import ParsedModule


def is_test_code(statement: Stmt, module: ParsedModule) -> bool:
    """Return whether the top-level `statement` is a test item, a test module, or an import that they may use."""
    if not (definition := statement.definition):
        return statement.kind == "import"
    text = module.source.slice(definition.start, definition.end)
    attributes = text.partition(f" {definition.name}")[0] if text.startswith("#") else ""
    may_be_test = "test" in attributes and "not(test" not in attributes
    if may_be_test and any(map(_is_test_attribute, definition.signature.decorators)):
        return True
    has_tests = statement.kind == "class" and ("#[test]" in text or "test" in definition.name)
    return has_tests and "namespace" in definition.signature.modifiers


def _is_test_attribute(attribute: Expr) -> bool:
    """`cfg_attr(test, ...)` is not one: it adds an attribute to an item that is always compiled."""
    names = [get_last_name(node) for node in walk_expression(attribute)]
    return names[0] != "cfg_attr" and any(name.endswith("test") or name.startswith("test_") for name in names)
