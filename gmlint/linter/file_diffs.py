"""Selects the changed files that the rules read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.file_roles import create_file_diff
from gmlint.vcs.change import FileChange

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.config.policy import Policy
    from gmlint.vcs.change import Change


def build_file_diffs(change: Change, policy: Policy) -> list[FileDiff]:
    file_diffs = []
    for file in change.files:
        if file.new and file.new.is_binary:
            continue
        # A file that was binary or excluded counts as added, and one that becomes excluded counts as deleted.
        old = None if not file.old or file.old.is_binary or policy.is_excluded(file.old.path) else file.old
        new = None if not file.new or policy.is_excluded(file.path) else file.new
        if old or new:
            file_diffs.append(create_file_diff(FileChange(old, new, file.is_partial), change, policy))
    return file_diffs
