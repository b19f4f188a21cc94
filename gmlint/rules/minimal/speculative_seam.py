"""`minimal/speculative-seam`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.indirection import find_forwarding_target, find_only_implementation
from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.analysis.symbols.symbol_diff import SymbolDiff
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class SpeculativeSeamRule(Rule):
    """Reports a new abstraction with one implementation, or a new function that only forwards its arguments."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        for symbol in self.context.get_analysis(SymbolDiff).added:
            name = symbol.display_name
            if symbol.is_class and (subclass := find_only_implementation(index, symbol)):
                message = f"{name} is a new abstraction with one implementation, `{subclass}`, so it only adds a layer"
            elif not symbol.is_class and (target := find_forwarding_target(symbol)):
                message = f"{name} only passes its arguments on to `{target}`, so it only adds a name"
            else:
                continue
            yield self.create_finding(symbol.span, message, fingerprint_key=symbol.fingerprint_key)
