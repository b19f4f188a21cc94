"""Applies waivers and baselines. A finding is waived by setting its `reason`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gmlint.config.files import BASELINE_PATH, SECRETS_BASELINE_PATH, PolicyFiles
from gmlint.config.validation import UNWAIVABLE_RULES
from gmlint.parsing.markers import has_marker_keyword
from gmlint.suppression import waivers

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.findings import Finding, Unchecked
    from gmlint.secrets.redaction import Redactor
    from gmlint.suppression.inline import InlineWaiver


def apply_inline_waivers(
    finding: Finding, context: LintContext, *, covers_block: bool = False, requires_comment: bool = True
) -> list[InlineWaiver]:
    """Waive `finding` if a marker covers it, and return the covering markers that the change adds.

    With `covers_block`, a marker in the block below the finding's first line counts. With `requires_comment`, one in a
    string of a parsed file does not.
    """
    if finding.rule in UNWAIVABLE_RULES or finding.path not in context.get_analysis(_find_paths_with_markers):
        return []
    from gmlint.suppression.inline import collect_inline_waivers, find_waivers_in_range

    file_waivers = context.get_analysis(collect_inline_waivers)[finding.path]
    covering = [
        waiver
        for waiver in find_waivers_in_range(file_waivers, finding, covers_block)
        if waiver.can_suppress(finding.rule, requires_comment)
    ]
    # A waiver that the base has takes precedence.
    covering.sort(key=lambda waiver: waiver.is_new)
    if covering and (context.policy.honors_new_waivers or not covering[0].is_new):
        finding.reason = covering[0].marker.reason
    return [waiver for waiver in covering if waiver.is_new]


def _find_paths_with_markers(context: LintContext) -> set[str]:
    versions = context.file_versions
    return {version.path for version in versions if version.is_new and has_marker_keyword(version.source.text)}


def apply_secrets_baseline(findings: list[Finding], context: LintContext) -> None:
    """Waive those of `findings`, whose spans must be credentials, that `.secrets.baseline` lists."""
    findings = [finding for finding in findings if not finding.reason]
    files = PolicyFiles(context.change)
    if not findings or not files.read_head(SECRETS_BASELINE_PATH):
        return
    from gmlint.suppression.secrets_baseline import compute_candidate_hashes, parse_secret_hashes

    hashes_by_path = parse_secret_hashes(files.read_head(SECRETS_BASELINE_PATH))
    if not context.policy.honors_new_waivers:
        old_hashes = parse_secret_hashes(files.read_base(SECRETS_BASELINE_PATH))
        hashes_by_path = {path: hashes & old_hashes.get(path, set()) for path, hashes in hashes_by_path.items()}
    for finding in findings:
        if (hashes := hashes_by_path.get(finding.path)) and (source := finding.source or files.read_head(finding.path)):
            line = "".join(source.lines[finding.line - 1 : finding.line])
            end = finding.end_column - 1 if finding.end_line == finding.line else len(line)
            if not hashes.isdisjoint(compute_candidate_hashes(line, finding.column - 1, end)):
                finding.reason = f"listed in {SECRETS_BASELINE_PATH}"


def apply_stored_waivers(findings: list[Finding], context: LintContext, redactor: Redactor) -> None:
    """A stored waiver has the path that the report showed, which may be redacted."""
    for finding in findings:
        if not finding.reason and finding.rule not in UNWAIVABLE_RULES:
            for path in dict.fromkeys((finding.path, redactor.redact_path(finding.path))):
                finding.reason = finding.reason or _find_stored_reason(context, finding.fingerprint, finding.rule, path)


def apply_unchecked_waiver(entry: Unchecked, context: LintContext, redactor: Redactor) -> None:
    for path in (entry.path, redactor.redact_path(entry.path)):
        fingerprint = waivers.compute_unchecked_fingerprint(path)
        if reason := _find_stored_reason(context, fingerprint, waivers.UNCHECKED_RULE, path):
            entry.fatal, entry.reason = False, f"{entry.reason} (waived: {reason})"
            return


def _find_stored_reason(context: LintContext, fingerprint: str, rule: str, path: str) -> str:
    """A waiver that the change deletes no longer applies, in any profile."""
    reason = waivers.find_waiver_reason(context.change.new, fingerprint, rule, path)
    if not reason or context.policy.honors_new_waivers:
        return reason
    return waivers.find_waiver_reason(context.change.policy_snapshot, fingerprint, rule, path)


def apply_baseline(findings: list[Finding], context: LintContext, redactor: Redactor) -> list[str]:
    """Waive the findings within the baseline, and return notes for the report.

    If a file exceeds its count for a rule, all those findings remain, because counts do not identify the new one.
    """
    files = PolicyFiles(context.change)
    if not (files.read_base(BASELINE_PATH) or files.read_head(BASELINE_PATH)):
        return []
    from gmlint.suppression.baseline import count_findings, load_old_and_new_baselines

    old, new = load_old_and_new_baselines(files)
    max_counts = _redact_keys(old.counts & new.counts, redactor)
    active_findings = [finding for finding in findings if not finding.reason]
    counts = _redact_keys(count_findings(active_findings), redactor)
    for finding in active_findings:
        key = (redactor.redact_path(finding.path), finding.rule)
        if 0 < counts[key] <= max_counts[key]:
            suffix = f", raised because: {old.reasons[key]}" if key in old.reasons else ""
            finding.reason = f"within the ceiling of {max_counts[key]}{suffix}"
    notes = [
        f"{path} has {counts[path, rule]} findings of {rule}, above its ceiling of {max_counts[path, rule]}."
        for path, rule in sorted(counts - max_counts)
        if max_counts[path, rule]
    ]
    if new.counts - old.counts:
        notes.append(f"The higher ceilings in {BASELINE_PATH} apply once they are committed.")
    return notes


def _redact_keys(counts: Counter[tuple[str, str]], redactor: Redactor) -> Counter[tuple[str, str]]:
    """`gmlint baseline` stores the paths of a report, which are redacted."""
    redacted: Counter[tuple[str, str]] = Counter()
    for (path, rule), finding_count in counts.items():
        redacted[redactor.redact_path(path), rule] += finding_count
    return redacted
