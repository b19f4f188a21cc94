"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from gmlint.findings import Finding, Report
from gmlint.report import DIAGNOSTIC_LEVELS, summary
from gmlint.report.escaping import escape_unprintable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MAX_MESSAGE_LENGTH = 2000


def render(report: Report) -> str:
    lines = [_format_annotation(finding) for finding in report.findings]
    lines += [
        _format_command("error", {"file": entry.path, "title": "gmlint did not check this file"}, entry.reason)
        for entry in report.unchecked
        if entry.fatal
    ]
    lines += map(escape_unprintable, summary.format_notes(report) + summary.format_footer(report))
    return "\n".join(lines) + "\n"


def _format_annotation(finding: Finding) -> str:
    properties: dict[str, object] = {"file": finding.path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    properties["title"] = finding.rule
    # The log shows only the message, so the message repeats the location and the rule.
    location = f"{finding.path}:{finding.line} [{finding.rule}] {finding.fingerprint}"
    return _format_command(
        _COMMANDS[DIAGNOSTIC_LEVELS[finding.severity]],
        properties,
        finding.message[:_MAX_MESSAGE_LENGTH],
        finding.remedy,
        location,
    )


def _format_command(name: str, properties: dict[str, object], *lines: str) -> str:
    pairs = (
        f"{key}={_escape_data(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{name} {','.join(pairs)}::{'%0A'.join(map(_escape_data, lines))}"


def _escape_data(text: str) -> str:
    return escape_unprintable(text).replace("%", "%25")
