"""The complete report as JSON."""

from __future__ import annotations

import json

from gmlint.findings import Finding, Report

SCHEMA_VERSION = 1


def render(report: Report) -> str:
    return dump_json(serialize_report(report))


def dump_json(data: object) -> str:
    """Serialize `data` in printable ASCII, which is safe in any console encoding and contains no CI command."""
    text = json.dumps(data, indent=2).replace("\x7f", "\\u007f")
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[") + "\n"


def serialize_report(report: Report) -> dict[str, object]:
    scope = report.scope
    return {
        "schema": SCHEMA_VERSION,
        "verdict": report.verdict,
        "scope": {"base": scope.base, "head": scope.head, "files": scope.files, "description": scope.description},
        "counts": report.counts,
        "findings": [serialize_finding(finding) for finding in report.findings],
        "waived": [serialize_finding(finding) | {"reason": finding.reason} for finding in report.waived],
        "unchecked": [{"path": entry.path, "reason": entry.reason, "fatal": entry.fatal} for entry in report.unchecked],
        "notes": report.notes,
    }


def serialize_finding(finding: Finding) -> dict[str, object]:
    before = finding.before
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "message": finding.message,
        "remedy": finding.remedy,
        "before": before and {"path": before.path, "line": before.line},
        "fingerprint": finding.fingerprint,
    } | ({"commit": finding.commit} if finding.commit else {})
