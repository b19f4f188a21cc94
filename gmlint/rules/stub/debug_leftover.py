"""`stub/debug-leftover`: a breakpoint, or output that was meant for one debugging session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector
from gmlint.analysis.quoting import get_first_line_span, quote_source
from gmlint.analysis.stubs.debug_calls import is_debug_feature, iter_debug_calls
from gmlint.findings import LOW, MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class DebugLeftover(Rule):
    """Reports each added debugging call, unless the change removed a call of the same function."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (version := file_diff.new):
            return
        for site, callee, is_print in iter_debug_calls(version):
            if self.context.get_analysis(_index_removed_callees).consume(callee) or is_debug_feature(site):
                continue
            quote = quote_source(version, site.statement.start, site.statement.end)
            effect = "prints debug output" if is_print else "stops or dumps its state"
            yield self.create_finding(
                get_first_line_span(version, site.statement.start),
                f"{site.display_name} has {quote}, so it {effect} whenever it runs",
                severity=LOW if is_print else MEDIUM,
                fingerprint_key=f"{site.function_name} {callee}",
            )


def _index_removed_callees(context: LintContext) -> MoveDetector[str]:
    return MoveDetector(context.file_diffs, lambda version: (call.callee for call in iter_debug_calls(version)))
