"""The single repository search that all analyses of changed symbols share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.clones import select_search_words
from gmlint.analysis.symbols.constant_lists import find_added_constant_lists
from gmlint.analysis.symbols.index import SymbolIndex
from gmlint.analysis.symbols.symbol_diff import SymbolDiff

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext


def build_symbol_index(context: LintContext) -> SymbolIndex:
    """Index the words of the added symbols and constant lists, and the names with breaking changes."""
    symbol_diff = context.get_analysis(SymbolDiff)
    names = {change.name for change in symbol_diff.breaking_changes}
    for symbol in symbol_diff.added:
        names.update([symbol.name], select_search_words(symbol))
    for constant_list in context.get_analysis(find_added_constant_lists):
        names.update(constant_list.search_words)
    return SymbolIndex(context, names)
