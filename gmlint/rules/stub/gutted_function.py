"""`stub/gutted-function`: an implementation was replaced by a stub, or became unreachable."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.quoting import get_first_line_span, quote_source
from gmlint.analysis.stubs.definitions import StubCandidates
from gmlint.analysis.stubs.gutting import Gutting, GuttingKind, detect_gutting
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Finding


class GuttedFunction(Rule):
    """Reports at most one finding for each function that has an old version."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (version := file_diff.new):
            return
        for new, old in self.context.get_analysis(StubCandidates).get_pairs(version):
            if old and (gutting := detect_gutting(self.context, new, old)):
                yield self.create_finding(
                    get_first_line_span(version, (gutting.statement or new.definition).start),
                    f"`{new.name}` {_describe_gutting(version, gutting)}",
                    severity=gutting.severity,
                    fingerprint_key=new.name,
                    before=get_first_line_span(old.version, next(iter(old.body), old.definition).start),
                )


def _describe_gutting(version: FileVersion, gutting: Gutting) -> str:
    statement = gutting.statement
    quote = quote_source(version, statement.start, statement.end) if statement else ""
    match gutting.kind:
        case GuttingKind.UNREACHABLE_CODE:
            return f"can no longer reach {quote}, so that work is never done"
        case GuttingKind.BRANCH:
            return "had working code in this branch and now has a stub"
        case GuttingKind.TAIL:
            return f"now ends in {quote} where it used to do its work"
        case GuttingKind.WHOLE_BODY:
            state = f"is now only {quote}" if statement else "is now empty"
            return f"{state}, so its callers no longer get the work that it did"
