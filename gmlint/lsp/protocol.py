"""Converts findings and fixes to Language Server Protocol types."""

from __future__ import annotations

import re

from lsprotocol import types
from pygls.workspace import PositionCodec

from gmlint.findings import ADVISORY, HIGH, LOW, MEDIUM, Finding, Fix, Span
from gmlint.report.escaping import escape_unprintable

_SEVERITIES = {
    HIGH: types.DiagnosticSeverity.Error,
    MEDIUM: types.DiagnosticSeverity.Warning,
    LOW: types.DiagnosticSeverity.Information,
    ADVISORY: types.DiagnosticSeverity.Hint,
}


class Document:
    """A buffer's lines, for counting columns in the client's units. pygls would also break lines at form feeds."""

    def __init__(self, uri: str, text: str, codec: PositionCodec) -> None:
        self.uri = uri
        self._lines = re.split("\r\n|\r|\n", text)
        self._codec = codec

    def _to_position(self, line: int, column: int) -> types.Position:
        text = self._lines[line - 1] if line <= len(self._lines) else ""
        # gmlint's columns do not count a byte order mark.
        length = column - 1 + (line == 1 and text.startswith("\ufeff"))
        return types.Position(line - 1, self._codec.client_num_units(text[:length]))

    def to_range(self, span: Span) -> types.Range:
        return types.Range(self._to_position(span.line, span.column), self._to_position(span.end_line, span.end_column))

    def to_diagnostic(self, finding: Finding) -> types.Diagnostic:
        lines = [finding.message, *(f"was: {line.strip()}" for line in finding.old_lines[:1]), finding.remedy]
        return types.Diagnostic(
            range=self.to_range(finding),
            message="\n".join(map(escape_unprintable, lines)),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            source="gmlint",
            data={"fingerprint": finding.fingerprint},
        )

    def to_code_action(self, finding: Finding, fix: Fix, is_preferred: bool) -> types.CodeAction:
        edits = [types.TextEdit(self.to_range(span), replacement) for span, replacement in fix.replacements]
        return types.CodeAction(
            title=fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[self.to_diagnostic(finding)],
            edit=types.WorkspaceEdit(changes={self.uri: edits}),
            is_preferred=is_preferred,
        )


def build_unchecked_diagnostic(reason: str) -> types.Diagnostic:
    """Return the warning for an unchecked file, which would look clean without any diagnostic."""
    start = types.Position(0, 0)
    message = "\n".join(map(escape_unprintable, f"gmlint could not check this file: {reason}".split("\n")))
    return types.Diagnostic(
        types.Range(start, start), message, types.DiagnosticSeverity.Warning, code="unchecked", source="gmlint"
    )
