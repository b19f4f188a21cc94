"""`stub/placeholder`: an added function without an implementation, or a dummy value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.quoting import get_first_line_span, quote_source, quote_truncated
from gmlint.analysis.stubs import placeholders
from gmlint.analysis.stubs.definitions import ChangedFunction, StubCandidates
from gmlint.analysis.stubs.gutting import detect_gutting
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class Placeholder(Rule):
    """Reports whole functions, then branches, then values, skipping functions that a broader finding covers."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        version, candidates = file_diff.new, self.context.get_analysis(StubCandidates)
        if not version or not candidates.is_analyzable(version):
            return
        reported = []
        for new, old in candidates.get_pairs(version):
            if old and detect_gutting(self.context, new, old):
                reported.append(new.definition)
            elif findings := list(self._check_function(new, old)):
                reported.append(new.definition)
                yield from findings
        for dummy in placeholders.iter_dummy_values(self.context, version, reported):
            quote = quote_truncated(dummy.comment)
            yield self.create_finding(
                version.source.get_line_span(dummy.line_number),
                f"{dummy.site.display_name} uses a dummy value, as its comment says: {quote}",
                severity=LOW if dummy.is_intentional else MEDIUM,
                fingerprint_key=dummy.comment,
            )

    def _check_function(self, new: ChangedFunction, old: ChangedFunction | None) -> Iterator[Finding]:
        version = new.version
        if not old and (placeholder := placeholders.detect_placeholder(self.context, new)):
            last = new.last_reachable_statement
            state = f"is only {quote_source(version, last.start, last.end)}" if last else "is empty"
            if placeholder.caller:
                effect = f"yet {placeholder.caller.display_name} relies on it"
            else:
                effect = "so whatever calls it will not get the work that its name promises"
            yield self.create_finding(
                get_first_line_span(version, new.definition.start),
                f"`{new.name}` {state}, {effect}",
                severity=HIGH if placeholder.caller and placeholder.is_certain else MEDIUM,
                fingerprint_key=new.name,
            )
            return
        for statement, error_text in placeholders.iter_unimplemented_paths(new, old):
            yield self.create_finding(
                get_first_line_span(version, statement.start),
                f"`{new.name}` has {quote_source(version, statement.start, statement.end)}, so that path can only fail",
                fingerprint_key=f"{new.name} {error_text}",
            )
