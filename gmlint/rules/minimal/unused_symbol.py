"""`minimal/unused-symbol`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.analysis.symbols.symbol_diff import SymbolDiff
from gmlint.analysis.symbols.usage import is_unused
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class UnusedSymbolRule(Rule):
    """Reports a new function, class or constant that nothing references."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        reported = set()
        for symbol in self.context.get_analysis(SymbolDiff).added:
            if symbol.owner not in reported and is_unused(index, symbol):
                reported.add(symbol)
                message = f"{symbol.display_name} is new and nothing in the repository uses it"
                yield self.create_finding(symbol.span, message, fingerprint_key=symbol.fingerprint_key)
