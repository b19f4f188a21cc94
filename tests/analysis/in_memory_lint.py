"""Lints a change that exists only in memory."""

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.vcs.change import build_in_memory_change


def lint_files(old_files, new_files, renames=None, **options):
    """Return the report. `old_files` and `new_files` map paths to text or bytes."""
    versions = [
        {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}
        for files in (old_files, new_files)
    ]
    change = build_in_memory_change(*versions, renames)
    return linter.lint_change(change, load_policy(change, **options))


def list_findings(old_files, new_files, renames=None, **options):
    """Return the severity, rule, path, line and message of each finding."""
    findings = lint_files(old_files, new_files, renames, **options).findings
    return [(finding.severity, finding.rule, finding.path, finding.line, finding.message) for finding in findings]
