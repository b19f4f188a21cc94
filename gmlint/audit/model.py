"""The results of an audit."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from gmlint.findings import SEVERITIES, Report


@dataclass
class CommitResult:
    """The `report` of one commit, or the `error` that prevented it."""

    commit: str
    subject: str
    report: Report | None
    error: str = ""
    #: The values recognised in this commit, for redaction in the results of the others.
    secret_values: set[str] = field(default_factory=set, repr=False)

    @property
    def verdict(self) -> str:
        return self.report.verdict if self.report else "incomplete"

    @property
    def incomplete_reasons(self) -> list[str]:
        """Why the commit was not checked in full."""
        if self.report is None:
            return [self.error]
        return [f"{entry.path}: {entry.reason}" for entry in self.report.unchecked if entry.fatal]


@dataclass
class RuleStatistics:
    """What one rule reported over the range."""

    counts: Counter[str] = field(default_factory=Counter)
    commits: set[str] = field(default_factory=set)
    blocked_commits: set[str] = field(default_factory=set)


@dataclass
class AuditResult:
    """The results for the range `revisions`, oldest commit first."""

    revisions: str
    commit_results: list[CommitResult]
    #: The number of skipped merge commits. The commits that they merge are audited individually.
    merge_count: int

    def filter_by_verdict(self, verdict: str) -> list[CommitResult]:
        return [result for result in self.commit_results if result.verdict == verdict]

    @property
    def verdict(self) -> str:
        return next((verdict for verdict in ("block", "incomplete") if self.filter_by_verdict(verdict)), "pass")

    def compute_rule_statistics(self) -> dict[str, RuleStatistics]:
        """Return the statistics of each rule with findings, ordered by blocked commits and then by severity counts."""
        statistics_by_rule: dict[str, RuleStatistics] = {}
        for result in self.commit_results:
            for finding in result.report.findings if result.report else ():
                statistics = statistics_by_rule.setdefault(finding.rule, RuleStatistics())
                statistics.counts[finding.severity] += 1
                statistics.commits.add(result.commit)
            for finding in result.report.blocking if result.report else ():
                statistics_by_rule[finding.rule].blocked_commits.add(result.commit)

        def get_sort_key(rule: str) -> tuple[object, ...]:
            return (
                -len(statistics_by_rule[rule].blocked_commits),
                *(-statistics_by_rule[rule].counts[severity] for severity in SEVERITIES),
                rule,
            )

        return {rule: statistics_by_rule[rule] for rule in sorted(statistics_by_rule, key=get_sort_key)}
