"""Finds the references to one function or class, through imports, aliases and shared scopes."""

from __future__ import annotations

import posixpath
from itertools import pairwise
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import collect_names
from gmlint.analysis.imports import collect_imports, get_module_specifier, matches_module_name, resolve_symbol_paths
from gmlint.analysis.symbols.index import SymbolIndex, iter_statements_containing
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SELF,
    Expr,
    get_callee,
    get_last_name,
    get_operand,
    make_expression,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.statement_sites import Ancestors
    from gmlint.analysis.symbols.declarations import Symbol
    from gmlint.parsing.module import ParsedModule


class ReferenceFinder:
    """The references in the new `module` to the old `symbol`."""

    def __init__(self, index: SymbolIndex, module: ParsedModule, symbol: Symbol) -> None:
        self._index = index
        self._module = module
        self._symbol = symbol
        #: The name that `module` must resolve: that of the symbol's class, or else of the symbol.
        self._top_level_name = symbol.class_name or symbol.name
        statements = iter_statements_containing(module, [self._top_level_name])
        nested_imports = [statement for statement, _ in statements if statement.kind == "import"]
        self._imports = collect_imports([*module.body, *nested_imports])
        self._declared_names = {declared.name for declared in index.get_symbols(module) if not declared.owner}
        self._paths_by_specifier: dict[str, set[str]] = {}

    def __iter__(self) -> Iterator[tuple[Stmt, Expr | None]]:
        """Yield (statement, call) for each call of the symbol, and (statement, None) for each import of it by name."""
        name = self._symbol.name
        aliases = [alias for alias, value in self._imports.items() if _is_attribute(value, name)]
        for statement, ancestors in iter_statements_containing(self._module, [name, *aliases]):
            if statement.kind != "import":
                for expression in walk_expression(statement.value):
                    if expression[KIND] == "call" and self._is_symbol(get_callee(expression), ancestors):
                        yield statement, expression
            elif self._is_required_import(statement, ancestors):
                yield statement, None

    def _is_required_import(self, statement: Stmt, ancestors: Ancestors) -> bool:
        """Return whether `statement` imports the symbol outside a `try`, which would make the import optional."""
        return (
            not self._symbol.class_name
            and any(map(self._is_qualified_reference, collect_imports([statement]).values()))
            and not any(isinstance(node, Stmt) and node.kind == "try" for node in ancestors)
        )

    def _is_symbol(self, callee: Expr, ancestors: Ancestors) -> bool:
        symbol = self._symbol
        if not symbol.class_name:
            return self._is_top_level_reference(callee, ancestors)
        if callee == ("name", symbol.name):
            has_implicit_receiver = bool(symbol.word_lists["implicit-self"]) and self._is_in_own_class(ancestors)
            return has_implicit_receiver and not (_is_shadowed(symbol.name, ancestors) or self._has_static_import())
        if not _is_attribute(callee, symbol.name):
            return False
        receiver = get_operand(callee)
        if receiver in (SELF, ("name", "cls")):
            return self._is_in_own_class(ancestors)
        body = next((node.body for node in reversed(ancestors) if isinstance(node, Definition)), self._module.body)
        values = [statement.value for statement in walk_statements(body) if statement.target == receiver]
        if len(values) == 1 and values[0][KIND] == "call":
            receiver = values[0]
        return self._is_top_level_reference(get_callee(receiver) if receiver[KIND] == "call" else receiver, ancestors)

    def _has_static_import(self) -> bool:
        """Return whether a static import provides another class's member with the symbol's name."""
        name = self._symbol.name
        wildcard_classes = {alias.rpartition(".")[2] for alias in self._imports if alias.startswith("*")}
        class_names = (symbol.class_name for symbol in self._index.find_symbols(name, self._symbol.dialect))
        return name in self._imports or not wildcard_classes.isdisjoint(class_names)

    def _is_in_own_class(self, ancestors: Ancestors) -> bool:
        class_names = [
            node.definition.name
            for node in ancestors
            if isinstance(node, Stmt) and node.kind == "class" and node.definition
        ]
        receiver_types = [
            get_last_name(base)
            for node in ancestors[:2]
            if isinstance(node, Definition)
            for base in node.signature.bases
        ]
        return (class_names[-1:] or receiver_types[:1]) == [self._symbol.class_name] and self._is_in_same_scope()

    def _is_in_same_scope(self) -> bool:
        """Return whether the symbol's top-level name is visible in the module without an import."""
        path, symbol = self._module.path, self._symbol
        is_sibling = posixpath.dirname(path) == posixpath.dirname(symbol.path)
        return path == symbol.path or (is_sibling and bool(symbol.word_lists["package-scope"]))

    def _is_top_level_reference(self, expression: Expr, ancestors: Ancestors) -> bool:
        """Return whether `expression`, inside `ancestors`, refers to the symbol's top-level name."""
        symbol, name = self._symbol, self._top_level_name
        root = expression
        while root[KIND] == "attr":
            root = get_operand(root)
        if root[KIND] != "name" or _is_shadowed(root[LABEL], ancestors):
            return False
        if root[LABEL] in self._imports:
            return self._is_qualified_reference(_replace_root(expression, self._imports[root[LABEL]]))
        if expression != ("name", name):
            return not symbol.word_lists["resolves-imports"] and self._is_qualified_reference(expression)
        if self._module.path != symbol.path and name in self._declared_names:
            return False
        if (symbol.class_name and symbol.word_lists["global-classes"]) or self._is_in_same_scope():
            return True
        wildcards = [value for alias, value in self._imports.items() if alias.startswith("*")]
        return any(self._is_qualified_reference(("attr", name, wildcard)) for wildcard in wildcards)

    def _is_qualified_reference(self, expression: Expr) -> bool:
        """Return whether `expression`, an attribute chain on a module, refers to the symbol's top-level name."""
        symbol, name = self._symbol, self._top_level_name
        if not _is_attribute(expression, name) or (specifier := get_module_specifier(get_operand(expression))) is None:
            return False
        if not symbol.word_lists["resolves-imports"]:
            return matches_module_name(specifier, symbol.module, bool(symbol.word_lists["package-scope"]))
        if specifier not in self._paths_by_specifier:
            paths = resolve_symbol_paths(self._index.context, self._module, specifier, name, is_new=True)
            self._paths_by_specifier[specifier] = paths
        return symbol.path in self._paths_by_specifier[specifier]


def _is_attribute(expression: Expr, name: str) -> bool:
    return expression[KIND] == "attr" and expression[LABEL] == name


def _replace_root(chain: Expr, root: Expr) -> Expr:
    return ("attr", chain[LABEL], _replace_root(get_operand(chain), root)) if chain[KIND] == "attr" else root


def _is_shadowed(name: str, ancestors: Ancestors) -> bool:
    """Return whether a function in `ancestors` has a parameter, variable or inner function called `name`."""
    for parent, function in pairwise(ancestors):
        if isinstance(function, Definition) and isinstance(parent, Stmt) and parent.kind != "class":
            targets = [target for target, _ in function.signature.parameters]
            for statement in walk_statements(function.body, enter_definitions=False):
                if statement.definition and statement.definition.name == name:
                    return True
                if statement.kind != "import" and statement.target[KIND] not in ("attr", "index"):
                    targets.append(statement.target)
            if name in collect_names(make_expression("tuple", "", targets)):
                return True
    return False
