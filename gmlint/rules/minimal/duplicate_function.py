"""`minimal/duplicate-function`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.clones import find_clones
from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.analysis.symbols.symbol_diff import SymbolDiff
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class DuplicateFunctionRule(Rule):
    """Reports a new function that repeats another function of the repository."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        for clone, original in find_clones(index, self.context.get_analysis(SymbolDiff).added):
            yield self.create_finding(
                clone.span,
                f"{clone.display_name} repeats {original.display_name} at {original.path}:{original.span.line}, "
                "so a fix to one will miss the other",
                fingerprint_key=f"{clone.fingerprint_key} {original.fingerprint_key}",
            )
