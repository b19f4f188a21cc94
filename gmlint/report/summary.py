"""The summary lines at the end of a report, shared by the formats that can include them."""

from __future__ import annotations

from collections import Counter

from gmlint.findings import Report
from gmlint.report import DIAGNOSTIC_LEVELS

_VERDICTS = {"pass": "Passed", "block": "Blocked", "incomplete": "Incomplete"}


def format_verdict(report: Report) -> str:
    """Return a line such as "Blocked: 1 error, 2 notes."."""
    levels = Counter(DIAGNOSTIC_LEVELS[finding.severity] for finding in report.findings)
    parts = [format_count(count, level) for level, count in levels.items()] or ["no findings"]
    if report.waived:
        parts.append(f"{len(report.waived)} waived")
    if unchecked_paths := {entry.path for entry in report.unchecked if entry.fatal}:
        parts.append(f"{format_count(len(unchecked_paths), 'file')} not checked")
    return f"{_VERDICTS[report.verdict]}: {', '.join(parts)}."


def format_scope(report: Report) -> str:
    scope = report.scope
    description = scope.description + (f" (base {scope.base[:10]})" if scope.base else "")
    if not scope.files:
        return f"There is nothing to check: no file changed in {description}."
    return f"Checked {format_count(scope.files, 'file')}: {description}."


def format_footer(report: Report) -> list[str]:
    """Return the verdict and scope lines. An empty change gets no verdict, which would imply that code passed."""
    is_empty = not (report.scope.files or report.findings or report.unchecked)
    return [format_scope(report)] if is_empty else [format_verdict(report), format_scope(report)]


def format_notes(report: Report) -> list[str]:
    """Return the unchecked files, then the notes. Files with the same non-fatal reason share a line."""
    lines = [f"not checked: {entry.path}: {entry.reason}" for entry in report.unchecked if entry.fatal]
    paths_by_reason: dict[str, list[str]] = {}
    for entry in report.unchecked:
        if not entry.fatal:
            paths_by_reason.setdefault(entry.reason, []).append(entry.path)
    for reason, (first, *others) in paths_by_reason.items():
        suffix = f" and {format_count(len(others), 'other file')}" if others else ""
        lines.append(f"note: {first}{suffix}: {reason}")
    return lines + [f"note: {note}" for note in report.notes]


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
