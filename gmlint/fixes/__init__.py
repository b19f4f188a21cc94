"""Suggested fixes. gmlint never applies them: editors and SARIF offer them.

A fix is offered only if the fixed file still parses, and linting it again no longer reports the finding.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy

from gmlint import linter
from gmlint.analysis.file_diff import FileDiff
from gmlint.config.policy import Policy
from gmlint.findings import HIGH, Finding, Fix, Report, Span
from gmlint.fixes.drafts import has_new_parse_errors
from gmlint.fixes.target import FixKind, FixTarget
from gmlint.parallel import map_in_parallel
from gmlint.secrets.masking import mask
from gmlint.vcs.change import Change, FileChange
from gmlint.vcs.hunks import diff_lines
from gmlint.vcs.source import SourceFile

_TITLES = {
    FixKind.RESTORE: "Restore the earlier assertion",
    FixKind.REINSERT: "Restore the removed assertion",
    FixKind.UNSKIP: "Remove the skip",
    FixKind.RERAISE: "Re-raise the error",
}
_KINDS_BY_RULE = {
    "tests/weakened-assertion": FixKind.RESTORE,
    "tests/changed-expectation": FixKind.RESTORE,
    "tests/removed-assertion": FixKind.REINSERT,
    "tests/skipped-test": FixKind.UNSKIP,
    "swallow/silent-handler": FixKind.RERAISE,
    "swallow/dropped-error": FixKind.RERAISE,
    "swallow/logged-and-ignored": FixKind.RERAISE,
}
# Each fix lints its file again, so one report gets fixes for at most this many bytes, most severe finding first.
_MAX_TOTAL_BYTES = 2 << 20
# Fewer fixes than this take less time than another process needs to import libcst.
_MIN_FIXES_PER_PROCESS = 20


def attach_fixes(report: Report, change: Change, policy: Policy, jobs: int = 1) -> None:
    """Set `fixes` on the findings of `report`, using at most `jobs` processes."""
    files, remaining_bytes, tasks = {file.path: file for file in change.files}, _MAX_TOTAL_BYTES, []
    for finding in report.findings:
        if (
            finding.rule in _KINDS_BY_RULE
            and (file := files.get(finding.path))
            and file.new
            and len(file.new.raw) < remaining_bytes
        ):
            remaining_bytes -= max(len(file.new.raw), _MAX_TOTAL_BYTES // 200)
            tasks.append((finding, file))
    process_count = min(jobs, len(tasks) // _MIN_FIXES_PER_PROCESS)
    results = map_in_parallel(lambda task: suggest_fixes(*task, change, policy), tasks, process_count, change.close)
    for (finding, _), fixes in zip(tasks, results, strict=True):
        finding.fixes = fixes


def suggest_fixes(finding: Finding, file: FileChange, change: Change, policy: Policy) -> list[Fix]:
    """Return the verified fix for `finding` in `file`, or an empty list."""
    if finding.rule not in _KINDS_BY_RULE or file.new is None or file.is_partial:
        return []
    file_diff = FileDiff(file, policy.get_role(file.path), policy.get_role(file.path))
    if not file_diff.new or not file_diff.new.module:
        return []
    kind = _KINDS_BY_RULE[finding.rule]
    for text in _generate_candidates(kind, FixTarget(finding, file_diff)):
        draft = SourceFile(file.path, text.encode())
        fix = build_fix(_TITLES[kind], file.new, text)
        leaks_secret = any(
            finding.redact_text(mask(replacement, file.old, file.new)) != replacement
            for _, replacement in fix.replacements
        )
        if (
            not leaks_secret
            and not has_new_parse_errors(draft, file.new)
            and _resolves_finding(finding, file, draft, change, policy)
        ):
            return [fix]
    return []


def build_fix(title: str, source: SourceFile, text: str) -> Fix:
    """Return the whole-line replacements that turn `source` into `text`, with the line endings of `source`."""
    old_lines, new_lines = source.text.split("\n"), text.split("\n")
    newline = "\r\n" if b"\r\n" in source.raw or b"\r\0\n" in source.raw else "\n"
    replacements = []
    for hunk in diff_lines(*[[line + newline for line in lines[:-1]] + lines[-1:] for lines in (old_lines, new_lines)]):
        replacement = newline.join(
            [*new_lines, ""][hunk.new.start - 1 : hunk.new.stop - 1] + [""] * (hunk.new.stop <= len(new_lines))
        )
        # A hunk that includes the last line cannot end at the start of the next line.
        end = (hunk.old.stop, 1) if hunk.old.stop <= len(old_lines) else (len(old_lines), len(old_lines[-1]) + 1)
        replacements.append((Span(source.path, *min((hunk.old.start, 1), end), *end), replacement))
    return Fix(title, replacements)


def _generate_candidates(kind: FixKind, target: FixTarget) -> Iterator[str]:
    if target.new.language == "python":
        from gmlint.fixes import python

        return python.generate_candidates(kind, target)
    from gmlint.fixes import textual

    return textual.generate_candidates(kind, target)


def _resolves_finding(finding: Finding, file: FileChange, draft: SourceFile, change: Change, policy: Policy) -> bool:
    """Return whether `draft` has fewer findings of `finding.rule` than `file`, and no more blocking ones of others."""
    fixed, family_policy = FileChange(file.old, draft), copy(policy)
    family_policy.select = frozenset({finding.rule.partition("/")[0]})

    def count_findings(file_change: FileChange) -> tuple[int, int]:
        findings = linter.lint_change(change.with_files([file_change]), family_policy).findings
        others = [other for other in findings if other.rule != finding.rule]
        return len(findings) - len(others), sum(other.severity == HIGH for other in others)

    old_count, old_blocking_count = count_findings(file)
    new_count, new_blocking_count = count_findings(fixed)
    return new_count < old_count and new_blocking_count <= old_blocking_count
