"""Renders an audit as text, Markdown or JSON."""

from __future__ import annotations

from collections.abc import Callable

from gmlint.audit.model import AuditResult, CommitResult
from gmlint.findings import SEVERITIES
from gmlint.report import editor, json
from gmlint.report.escaping import escape_unprintable
from gmlint.report.markdown import escape_markdown, format_code_block
from gmlint.report.summary import format_count

_MAX_DETAIL_LINES = 5
_COLUMNS = ("rule", "blocked", "commits", *SEVERITIES)


def render_text(audit: AuditResult) -> str:
    blocks = [
        [f"{result.commit[:10]} {result.subject}", *(f"  {line}" for line in _format_details(result))]
        for result in _list_failed_commits(audit)
    ]
    if rows := _build_rule_table(audit):
        width = max(len(row[0]) for row in rows)
        blocks.append([rule.ljust(width) + "".join(cell.rjust(10) for cell in cells) for rule, *cells in rows])
    blocks.append(_format_summary(audit))
    return "\n\n".join("\n".join(map(escape_unprintable, block)) for block in blocks) + "\n"


def render_markdown(audit: AuditResult) -> str:
    blocks = ["## gmlint audit", *map(escape_markdown, _format_summary(audit))]
    if rows := _build_rule_table(audit):
        rows.insert(1, ["---", *["--:"] * (len(_COLUMNS) - 1)])
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    for result in _list_failed_commits(audit):
        blocks += [
            f"**{result.commit[:10]}** {escape_markdown(result.subject)}",
            format_code_block(_format_details(result), "text"),
        ]
    return "\n\n".join(blocks) + "\n"


def render_json(audit: AuditResult) -> str:
    rules = [
        {"rule": rule, "blocked": len(statistics.blocked_commits), "commits": len(statistics.commits)}
        | {"counts": {severity: statistics.counts[severity] for severity in SEVERITIES}}
        for rule, statistics in audit.compute_rule_statistics().items()
    ]
    commits = [
        {"commit": result.commit, "subject": result.subject}
        | (
            json.serialize_report(result.report)
            if result.report
            else {"verdict": result.verdict, "error": result.error}
        )
        for result in audit.commit_results
    ]
    counts = {verdict: len(audit.filter_by_verdict(verdict)) for verdict in ("pass", "block", "incomplete")}
    header = {"schema": json.SCHEMA_VERSION, "verdict": audit.verdict, "range": audit.revisions}
    return json.dump_json({**header, "counts": counts, "merges": audit.merge_count, "rules": rules, "commits": commits})


FORMATS: dict[str, Callable[[AuditResult], str]] = {
    "text": render_text,
    "markdown": render_markdown,
    "json": render_json,
}


def _list_failed_commits(audit: AuditResult) -> list[CommitResult]:
    return [result for result in audit.commit_results if result.verdict != "pass"]


def _format_details(result: CommitResult) -> list[str]:
    lines = [editor.format_finding(finding) for finding in result.report.blocking] if result.report else []
    lines += [f"not checked: {reason}" for reason in result.incomplete_reasons]
    if len(lines) > _MAX_DETAIL_LINES:
        lines[_MAX_DETAIL_LINES:] = [
            f"and {len(lines) - _MAX_DETAIL_LINES} more: `gmlint {result.commit[:10]}~..{result.commit[:10]}`"
        ]
    return lines


def _build_rule_table(audit: AuditResult) -> list[list[str]]:
    rows = [
        [
            rule,
            *map(
                str,
                [
                    len(statistics.blocked_commits),
                    len(statistics.commits),
                    *(statistics.counts[severity] for severity in SEVERITIES),
                ],
            ),
        ]
        for rule, statistics in audit.compute_rule_statistics().items()
    ]
    return [list(_COLUMNS), *rows] if rows else []


def _format_summary(audit: AuditResult) -> list[str]:
    commit_count, blocked = len(audit.commit_results), len(audit.filter_by_verdict("block"))
    if commit_count:
        fraction = f"{blocked:,} of {format_count(commit_count, 'commit')} ({blocked / commit_count:.1%})"
        lines = [f"The gate would have blocked {fraction} in {audit.revisions}."]
    else:
        lines = [f"There is nothing to check: no commit in {audit.revisions}."]
    if incomplete_count := len(audit.filter_by_verdict("incomplete")):
        lines.append(f"{format_count(incomplete_count, 'commit')} could not be checked in full.")
    if audit.merge_count:
        lines.append(f"Left out: {format_count(audit.merge_count, 'merge commit')}.")
    return lines
