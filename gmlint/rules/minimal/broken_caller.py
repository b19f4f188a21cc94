"""`minimal/broken-caller`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.callers import BrokenReference, find_broken_references
from gmlint.analysis.symbols.search import build_symbol_index
from gmlint.analysis.symbols.symbol_diff import SymbolDiff
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class BrokenCallerRule(Rule):
    """Reports a remaining use of a function that was removed, renamed or given a new required parameter."""

    def check_change(self) -> Iterator[Finding]:
        index = self.context.get_analysis(build_symbol_index)
        for change in self.context.get_analysis(SymbolDiff).breaking_changes:
            old = change.old
            for reference in find_broken_references(index, change):
                verb = "calls" if reference.is_call else "imports"
                yield self.create_finding(
                    reference.span,
                    f"This line still {verb} {old.display_name} of {old.path}, which {_describe_breakage(reference)}",
                    fingerprint_key=f"{old.path} {old.fingerprint_key}",
                    before=old.span,
                )


def _describe_breakage(reference: BrokenReference) -> str:
    parameter = reference.missing_parameter
    if parameter is None:
        return "is no longer defined there"
    return f"now requires `{parameter}`" if parameter else "now requires another argument"
