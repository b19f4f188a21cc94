"""One line for each finding, as compilers write them."""

from __future__ import annotations

from gmlint.findings import Finding, Report
from gmlint.report import DIAGNOSTIC_LEVELS
from gmlint.report.escaping import escape_unprintable


def render(report: Report) -> str:
    return "".join(format_finding(finding) + "\n" for finding in report.findings)


def format_finding(finding: Finding) -> str:
    return escape_unprintable(
        f"{finding.path}:{finding.line}: {DIAGNOSTIC_LEVELS[finding.severity]}: {finding.message} [{finding.rule}]"
    )
