"""Finds the calls and imports that a breaking change invalidates."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.imports import collect_imports
from gmlint.analysis.symbols.references import ReferenceFinder
from gmlint.analysis.word_lists import contains_any
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    Expr,
    get_arguments,
    get_children,
    get_operand,
    get_positional_arguments,
    walk_expression,
)
from gmlint.ir.statements import walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.symbols.declarations import Symbol
    from gmlint.analysis.symbols.index import SymbolIndex
    from gmlint.analysis.symbols.symbol_diff import BreakingChange
    from gmlint.findings import Span
    from gmlint.parsing.module import ParsedModule


class BrokenReference(NamedTuple):
    """A call or an import that no longer works."""

    span: Span
    is_call: bool
    #: The first parameter that the call omits ("" for a pattern), or None if the symbol was removed.
    missing_parameter: str | None


def find_broken_references(index: SymbolIndex, change: BreakingChange) -> Iterator[BrokenReference]:
    """Yield the first reference in each file that `change` breaks."""
    old, overloads = change.old, change.new_overloads
    paths = {*index.find_files(change.name), *([old.path] if overloads else [])}
    if any(overload.decorators for overload in overloads) or not paths:
        return
    if not overloads and _can_still_resolve(index, old):
        return
    for module in index.iter_modules(paths, old.dialect, source_only=False):
        for statement, call in ReferenceFinder(index, module, change.constructed_class or old):
            missing_parameter = _find_missing_parameter(overloads, call) if overloads and call else None
            if not overloads or missing_parameter is not None:
                span = module.source.get_line_span(module.source.get_line_number(statement.start))
                yield BrokenReference(span, call is not None, missing_parameter)
                break


def _can_still_resolve(index: SymbolIndex, old: Symbol) -> bool:
    """Return whether the name of the removed `old` may be imported, inherited, built in, or in the same package."""
    module = index.context.parse_module(old.path, True)
    if (module and _can_provide_name(module, old)) or old.name in old.word_lists["built-ins"]:
        return True
    class_names = {symbol.class_name for symbol in index.find_symbols(old.name, old.dialect)}
    if not old.class_name:
        return "" in class_names and bool(old.word_lists["package-scope"])
    symbols = index.get_symbols(module) if module else ()
    has_bases = any(symbol.name == old.class_name and symbol.bases for symbol in symbols)
    # A base class outside the repository may define any name that is not private.
    return old.class_name in class_names or (has_bases and (bool(class_names) or not old.is_private))


def _can_provide_name(module: ParsedModule, old: Symbol) -> bool:
    """Return whether the new `module` may provide the name of `old` other than as a symbol."""
    if _has_textual_declaration(module, old) or contains_any(
        module.source.text, old.word_lists["dynamic-lookup-hooks"]
    ):
        return True
    if old.class_name:
        return False
    if any(alias == old.name or alias.startswith("*") for alias in collect_imports(module.body)):
        return True
    # A name can also be bound by unpacking, or exported under an alias.
    return any(
        ("name", old.name) in walk_expression(statement.target if statement.kind == "assign" else statement.value)
        for statement in module.body
        if statement.kind in ("assign", "other")
    )


def _has_textual_declaration(module: ParsedModule, old: Symbol) -> bool:
    """Return whether `module` declares the name of `old` as a type alias, or in code with a parse error."""
    keywords = old.word_lists["type-declaration-keywords"]
    if module.find_parse_errors():
        keywords |= old.word_lists["declaration-keywords"]
    matches = re.finditer(rb"(\w+) +%b\b" % re.escape(old.name.encode()), module.source.data)
    return any(match[1].decode() in keywords and not module.find_comments(*match.span()) for match in matches)


def _find_missing_parameter(overloads: Sequence[Symbol], call: Expr) -> str | None:
    """Return the first parameter that `call` omits, or None if one of `overloads` accepts it."""
    if any(argument[KIND] == "spread" for argument in get_arguments(call)):
        return None
    keywords = {argument[LABEL] for argument in get_arguments(call) if argument[KIND] == "kw"}
    positional_count = len(get_positional_arguments(call))
    missing_by_overload = [
        [
            name
            for name in overload.required_parameters[positional_count:]
            if name not in keywords and _requires_argument(overload, name)
        ]
        for overload in overloads
    ]
    return missing_by_overload[0][0] if all(missing_by_overload) else None


def _requires_argument(function: Symbol, name: str) -> bool:
    """Where a call may omit any argument, `function` requires `name` only if it uses it and never tests it."""
    definition = function.definition
    if not function.path.endswith(tuple(function.word_lists["optional-argument-suffixes"])) or not definition:
        return True
    parameter: Expr = ("name", name)
    is_used = False
    for statement in walk_statements(definition.body):
        if statement.value == parameter:
            return False
        for expression in walk_expression(statement.value):
            if _is_presence_test(expression, parameter):
                return False
            if parameter in get_children(expression):
                is_used |= expression[KIND] in ("attr", "index", "op", "text") or get_operand(expression) == parameter
    return is_used and f"{name}?." not in function.module.source.slice(definition.start, definition.end)


def _is_presence_test(expression: Expr, parameter: Expr) -> bool:
    kind, label = expression[KIND], expression[LABEL]
    is_condition = kind in ("cond", "not") or (kind == "op" and label in ("or", "and", "??", "==", "!="))
    return (is_condition and parameter in get_children(expression)) or (kind, label) == ("other", "typeof")
