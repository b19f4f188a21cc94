"""Selects the changed files that the `secret` rules scan in full."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.secrets.scanner import has_private_key_marker, scan_secrets

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion

# A name can precede its value by this many lines.
_CONTEXT_LINE_COUNT = 3


def may_add_secret(context: LintContext, file_diff: FileDiff) -> bool:
    return file_diff in context.get_analysis(_find_candidate_files)


def _find_candidate_files(context: LintContext) -> set[FileDiff]:
    return {
        file_diff
        for file_diff in context.all_file_diffs
        if (version := file_diff.new)
        and (has_private_key_marker(version.source.text) or scan_secrets(_get_added_text(version), version.path))
    }


def _get_added_text(version: FileVersion) -> str:
    """Return the changed lines of `version`, each range with the lines that precede it."""
    if not version.file_diff.old:
        return version.source.text
    return "\n".join(
        line
        for line_range in version.changed_line_ranges
        if line_range
        for line in version.source.lines[max(0, line_range.start - 1 - _CONTEXT_LINE_COUNT) : line_range.stop - 1]
    )
