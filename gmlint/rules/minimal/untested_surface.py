"""`minimal/untested-surface`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.analysis.symbols.symbol_diff import SymbolDiff
from gmlint.analysis.symbols.usage import find_untested_symbols, is_unused
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class UntestedSurfaceRule(Rule):
    """Reports a new public function or class that no test mentions."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        for symbol in find_untested_symbols(index, self.context.get_analysis(SymbolDiff).added):
            # `minimal/unused-symbol` reports the others.
            if not is_unused(index, symbol):
                message = f"{symbol.display_name} is new and public, and no test mentions it"
                yield self.create_finding(symbol.span, message, fingerprint_key=symbol.fingerprint_key)
