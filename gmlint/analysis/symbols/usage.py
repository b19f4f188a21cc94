"""Decides whether production code or a test uses a symbol."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.symbols.declarations import Symbol, Visibility
from gmlint.analysis.symbols.index import SymbolIndex, get_search_word
from gmlint.analysis.word_lists import contains_any
from gmlint.config.roles import TEST
from gmlint.ir.expressions import KIND

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


def is_unused(index: SymbolIndex, symbol: Symbol) -> bool:
    """Return whether nothing names `symbol`, and no export, framework or reflection can use it."""
    if symbol.visibility is Visibility.EXPORTED or symbol.is_implicitly_used or index.is_common(symbol.name):
        return False
    is_call = symbol.statement.value[KIND] == "call"
    if symbol.definition is None and (symbol.owner or not symbol.name.isupper() or is_call):
        # A field may be read by reflection, and a call may be made for its side effect.
        return False
    if symbol.visibility is Visibility.DEFAULT and _is_discoverable(symbol):
        return False
    if index.find_files(symbol.name) != {symbol.path} or _is_used_in_own_file(symbol):
        return False
    # A name can be built at run time: `getattr(self, "on_" + event)`.
    prefix = re.match(r"_*[a-z]+_?", symbol.name)
    return not (prefix and re.search(rf"""["'`:]{prefix[0]}(?:["'`{{%]|[$#]\{{)""", symbol.module.source.text))


def find_untested_symbols(index: SymbolIndex, added: Sequence[Symbol]) -> Iterator[Symbol]:
    """Yield the public symbols of `added` that no test can reach. An untested class stands for its members."""
    added_symbols = set(added)
    untested: set[Symbol] = set()
    for symbol in added:
        if not _is_public_behavior(symbol) or index.is_common(symbol.name) or symbol.owner in untested:
            continue
        if _is_named_in_test(index, symbol.name) or _has_callers(index, symbol):
            continue
        if symbol.owner not in added_symbols or _is_named_in_test(index, symbol.class_name):
            untested.add(symbol)
            yield symbol


def _is_named_in_test(index: SymbolIndex, name: str) -> bool:
    return any(index.get_role(path) == TEST for path in index.find_files(name))


def _is_discoverable(symbol: Symbol) -> bool:
    """Return whether a framework may load `symbol` by its path or base class, or its class is exported."""
    if symbol.owner:
        return symbol.owner.visibility is Visibility.EXPORTED
    return bool(symbol.bases) or contains_any("/" + symbol.path, symbol.word_lists["convention-paths"])


def _is_used_in_own_file(symbol: Symbol) -> bool:
    """Return whether the file of `symbol` names it outside its declaration and outside comments."""
    module, statement = symbol.module, symbol.statement
    matches = re.finditer(rb"\b%b\b" % get_search_word(symbol.name).encode(), module.source.data)
    return any(
        not statement.start <= match.start() < statement.end and not module.find_comments(*match.span())
        for match in matches
    )


def _is_public_behavior(symbol: Symbol) -> bool:
    definition, owner = symbol.definition, symbol.owner
    if not definition or symbol.is_implicitly_used or not definition.body or symbol.name.startswith("_"):
        return False
    if symbol.is_abstract or (symbol.class_name[:1].islower() and not owner):
        return False
    if symbol.is_class and not any(member.definition for member in definition.body):
        # A class with only fields has no behaviour to test.
        return False
    if symbol.is_private or (owner and owner.is_private and "namespace" not in owner.modifiers):
        return False
    return not contains_any("/" + symbol.path.replace("__init__", ""), symbol.word_lists["internal-paths"])


def _has_callers(index: SymbolIndex, symbol: Symbol) -> bool:
    """Return whether production code uses `symbol`, so that a test may reach it indirectly."""
    if _is_used_in_own_file(symbol) and f'"{symbol.name}"' not in symbol.module.source.text:
        return True
    modules = index.iter_modules(index.find_files(symbol.name) - {symbol.path}, symbol.dialect)
    usages = [f".{symbol.name}", *[symbol.name + suffix for suffix in ("(", ".", "::", "<")]]
    return any(contains_any(module.source.text, usages) for module in modules)
