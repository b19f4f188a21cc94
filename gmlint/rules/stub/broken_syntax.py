"""`stub/broken-syntax`: a file no longer parses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.stubs.syntax import SyntaxChecker
from gmlint.config.roles import DOCS
from gmlint.findings import HIGH, MEDIUM
from gmlint.parsing.syntax_errors import SyntaxErrorKind
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding

# A stored format: waivers and baselines contain hashes of these keys, so they must not follow changes to the messages.
_FINGERPRINT_KEYS = {
    SyntaxErrorKind.MARKUP: "a",
    SyntaxErrorKind.PROSE: "a",
    SyntaxErrorKind.UNCLOSED_TOKEN: "a string or comment is never closed",
    SyntaxErrorKind.UNCLOSED_PARENTHESIS: "a `(` is never closed",
    SyntaxErrorKind.UNCLOSED_BRACKET: "a `[` is never closed",
    SyntaxErrorKind.UNCLOSED_BRACE: "a `{` is never closed",
    SyntaxErrorKind.UNMATCHED_PARENTHESIS: "a `)` closes nothing",
    SyntaxErrorKind.UNMATCHED_BRACKET: "a `]` closes nothing",
    SyntaxErrorKind.UNMATCHED_BRACE: "a `}` closes nothing",
    SyntaxErrorKind.TRUNCATED_STATEMENT: "it stops in the middle of a statement",
    SyntaxErrorKind.MALFORMED_STATEMENT: "a statement is malformed",
    SyntaxErrorKind.MISSING_END: "an `end` is missing",
    SyntaxErrorKind.UNMATCHED_END: "an `end` closes nothing",
}


class BrokenSyntax(Rule):
    """Reports the first syntax error of a file that is new or used to parse."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        version = file_diff.new
        if version and (failure := self.context.get_analysis(SyntaxChecker).find_new_error(version)):
            state = "no longer parses" if file_diff.old else "does not parse"
            yield self.create_finding(
                version.source.get_line_span(failure.line_number),
                f"`{version.path.rpartition('/')[2]}` {state}, so nothing in it can be used: {failure.reason}",
                severity=MEDIUM if version.role == DOCS else HIGH,
                fingerprint_key=_get_fingerprint_key(failure.reason),
            )


def _get_fingerprint_key(reason: SyntaxErrorKind | str) -> str:
    if isinstance(reason, SyntaxErrorKind):
        return _FINGERPRINT_KEYS[reason]
    # The message of an external parser can contain a line number, which must not affect the fingerprint.
    return reason.partition(" line")[0]
