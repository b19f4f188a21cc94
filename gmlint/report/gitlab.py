"""GitLab's Code Quality report."""

from __future__ import annotations

from gmlint.findings import Report
from gmlint.report.escaping import escape_unprintable
from gmlint.report.json import dump_json

_SEVERITIES = {"high": "critical", "medium": "major", "low": "minor", "advisory": "info"}


def render(report: Report) -> str:
    return dump_json(
        [
            {
                "description": escape_unprintable(f"{finding.message} [{finding.rule}]"),
                "check_name": finding.rule,
                "fingerprint": finding.fingerprint,
                "severity": _SEVERITIES[finding.severity],
                "location": {"path": finding.path, "lines": {"begin": finding.line}},
            }
            for finding in report.findings
        ]
    )
