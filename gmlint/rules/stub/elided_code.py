"""`stub/elided-code`: a comment such as "rest unchanged" replaces code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.quoting import quote_truncated
from gmlint.analysis.stubs.elisions import ElisionFinder
from gmlint.findings import MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class ElidedCode(Rule):
    """Reports each added elision comment, with high severity if lines were removed around it."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (version := file_diff.new):
            return
        for line_number, text, removed in self.context.get_analysis(ElisionFinder).iter_elisions(version):
            span, quote = version.source.get_line_span(line_number), quote_truncated(text)
            if removed and file_diff.old:
                subject = "1 line is" if len(removed) == 1 else f"{len(removed)} lines are"
                message = f"{subject} deleted and replaced by {quote}"
                old_span = file_diff.old.source.get_line_span(removed[0])
                yield self.create_finding(span, message, fingerprint_key=text, before=old_span)
            else:
                message = f"{quote} refers to code that is missing"
                yield self.create_finding(span, message, severity=MEDIUM, fingerprint_key=text)
