"""Runs the enabled rules on a change and applies the policy to their findings. Every front end calls `lint_change`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.context import LintContext
from gmlint.config.files import is_whole_tree
from gmlint.findings import Report, Unchecked
from gmlint.limits import start_recording
from gmlint.linter.file_diffs import build_file_diffs
from gmlint.linter.runner import RuleRunner
from gmlint.linter.unchecked import describe_skipped_files, iter_unchecked_files
from gmlint.vcs.change import is_within_path
from gmlint.vcs.source import READ_SOURCES, SourceFile

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from gmlint.config.policy import Policy
    from gmlint.findings import Finding
    from gmlint.linter.postprocessing import DetectedValues
    from gmlint.vcs.change import Change

# Each process parses files again, and with more of them the slowest family still determines the run time.
_MAX_PROCESSES = 3


def lint_change(
    change: Change,
    policy: Policy,
    progress: Callable[[int, int, str], None] | None = None,
    jobs: int = 1,
    secret_values: set[str] | None = None,
) -> Report:
    """With `jobs` above 1, a large change is checked in forked processes, so the caller must have no threads.

    If `secret_values` is given, the values that the run detects are added to it, even if the report is empty.
    """
    start_recording()
    read_sources: list[SourceFile] = []
    reset_token = READ_SOURCES.set(read_sources)
    try:
        context = LintContext(change, policy, build_file_diffs(change, policy), min(jobs, _MAX_PROCESSES))
        result = RuleRunner(context, progress).run()
    finally:
        READ_SOURCES.reset(reset_token)
    read_sources += [SourceFile(path, raw) for path, raw in result.read_files]
    unchecked = [*result.unchecked, *iter_unchecked_files(context, result.limit_reasons)]
    notes = describe_skipped_files(context)
    return build_report(context, result.findings, unchecked, notes, result.detected, read_sources, secret_values)


def build_report(
    context: LintContext,
    findings: list[Finding],
    unchecked: list[Unchecked],
    extra_notes: Iterable[str] = (),
    detected: DetectedValues | None = None,
    read_sources: Iterable[SourceFile] = (),
    secret_values: set[str] | None = None,
) -> Report:
    """Return the report for raw `findings`, with the policy applied and secrets redacted."""
    change, policy = context.change, context.policy
    notes, extra_notes, detected = [*change.notes, *policy.notes], list(extra_notes), detected or {}
    metadata = [*notes, *extra_notes, *(text for entry in unchecked for text in (entry.path, entry.reason))]
    needs_values = bool(findings) or secret_values is not None or any(map(_may_quote_secret, metadata))
    if not (needs_values or unchecked or is_whole_tree(change)):
        return _create_report(context, [], [], notes, extra_notes)
    from gmlint.linter.enforcement import apply_policy
    from gmlint.linter.redaction import build_redactor, redact_metadata

    if needs_values:
        redactor = build_redactor(change, read_sources, detected)
    else:
        redactor, detected = build_redactor(change.with_files([]), (), {}), {}
    findings = apply_policy(context, findings, unchecked, notes, detected, redactor)
    report = _create_report(context, findings, unchecked, notes, extra_notes)
    redact_metadata(report, redactor)
    if secret_values is not None:
        secret_values |= redactor.values
    return report


def _create_report(
    context: LintContext, findings: list[Finding], unchecked: list[Unchecked], notes: list[str], extra_notes: list[str]
) -> Report:
    change, policy = context.change, context.policy
    findings = [
        finding
        for finding in findings
        if _is_requested(change, finding.path) or (finding.before and _is_requested(change, finding.before.path))
    ]
    report = Report(
        change.scope,
        [finding for finding in findings if not finding.reason],
        [finding for finding in findings if finding.reason],
        sorted((entry for entry in unchecked if _is_requested(change, entry.path)), key=lambda entry: entry.path),
        notes,
        policy.fail_on,
    )
    report.profile = policy.profile
    if policy.observe:
        _apply_observe_mode(report)
    report.notes += extra_notes
    return report


def _may_quote_secret(text: str) -> bool:
    """Return whether `text` has a word that could be a secret value. Without one, a clean run scans no file."""
    from gmlint.secrets.values import MIN_RANDOMNESS, score_randomness

    words = text.replace("/", " ").split()
    return any(
        len(word) >= 6 and (score_randomness(word) >= MIN_RANDOMNESS or any(map(str.isdigit, word))) for word in words
    )


def _apply_observe_mode(report: Report) -> None:
    report.observed, report.fail_on = report.blocking, "never"
    for entry in report.unchecked:
        entry.fatal = False
    if count := len(report.observed):
        report.notes.append(f"Observe mode: {count} finding{'s' * (count > 1)} would have blocked.")


def _is_requested(change: Change, path: str) -> bool:
    """Return whether `path` is within the paths that the user restricted the report to."""
    return not change.reported_paths or any(is_within_path(path, requested) for requested in change.reported_paths)
