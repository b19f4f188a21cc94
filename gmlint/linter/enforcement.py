"""Applies the policy to raw findings: severities, waivers and baselines. A clean run does not import this."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from gmlint.analysis.file_roles import create_single_file_context
from gmlint.config.files import is_whole_tree
from gmlint.config.validation import OFF
from gmlint.findings import HIGH
from gmlint.linter.postprocessing import FindingPostprocessor
from gmlint.rules.registry import get_rule, run_waiver_rules
from gmlint.suppression import application

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.config.policy import Policy
    from gmlint.findings import Finding, Unchecked
    from gmlint.linter.postprocessing import DetectedValues
    from gmlint.secrets.redaction import Redactor


def apply_policy(
    context: LintContext,
    findings: list[Finding],
    unchecked: list[Unchecked],
    notes: list[str],
    detected: DetectedValues,
    redactor: Redactor,
) -> list[Finding]:
    """Return the findings, most severe first. Waived ones have a `reason`. Updates `unchecked` and `notes`."""
    change, policy = context.change, context.policy
    findings = _resolve_severities(findings, policy)
    findings += _resolve_severities(list(_apply_inline_waivers(findings, context)), policy)
    secret_findings = [finding for finding in findings if get_rule(finding.rule).reports_secrets]
    application.apply_secrets_baseline(secret_findings, context)

    postprocessor = FindingPostprocessor(change, detected, redactor)
    findings = postprocessor.process(findings)
    application.apply_stored_waivers(findings, context, redactor)
    if policy.uses_baseline and is_whole_tree(change):
        notes += application.apply_baseline(findings, context, redactor)
    for finding in findings:
        finding.reason = postprocessor.redact_text(finding.reason, finding)
    _set_added_line_numbers(findings, context)
    for entry in unchecked:
        if entry.fatal:
            application.apply_unchecked_waiver(entry, context, redactor)
    _exempt_policy_findings(findings, context)
    return findings


def _resolve_severities(findings: list[Finding], policy: Policy) -> list[Finding]:
    for finding in findings:
        # A reference to an issue tracker is no evidence from an agent, which can invent one.
        default_severity = HIGH if policy.agent_gate and "tracked" in finding.tags else finding.severity
        finding.severity = policy.resolve_severity(finding.rule, default_severity)
    return [finding for finding in findings if finding.severity != OFF]


def _apply_inline_waivers(findings: list[Finding], context: LintContext) -> Iterator[Finding]:
    """Waive `findings`, and yield the findings about the new waivers that cover them."""
    get_source_context = cache(partial(create_single_file_context, context))
    for finding in findings:
        spec = get_rule(finding.rule)
        file_context = get_source_context(finding.source) if finding.source else context
        new_waivers = application.apply_inline_waivers(
            finding, file_context, covers_block=spec.waiver_covers_block, requires_comment=not spec.reports_secrets
        )
        for waiver in new_waivers:
            for waiver_finding in run_waiver_rules(file_context, waiver):
                # The waiver is in the same file version as the finding that it covers.
                waiver_finding.commit, waiver_finding.source = finding.commit, finding.source
                waiver_finding.tags += ("binary",) if "binary" in finding.tags else ()
                yield waiver_finding


def _set_added_line_numbers(findings: list[Finding], context: LintContext) -> None:
    """Also clears `Finding.source`, which is not redacted."""
    new_versions = {file_diff.path: file_diff.new for file_diff in context.file_diffs}
    for finding in findings:
        quoted_lines = range(finding.line, finding.line + len(finding.new_lines))
        if finding.source:
            finding.added_line_numbers, finding.source = list(quoted_lines), None
        elif version := new_versions.get(finding.path):
            finding.added_line_numbers = list(filter(version.is_line_changed, quoted_lines))


def _exempt_policy_findings(findings: list[Finding], context: LintContext) -> None:
    """Without this exemption, a strict policy could never be changed again."""
    if policy_findings := [finding for finding in findings if get_rule(finding.rule).reports_policy_changes]:
        from gmlint.suppression.policy_only import is_policy_only_change

        if is_policy_only_change(context.change):
            for finding in policy_findings:
                finding.tags += ("exempt",)
