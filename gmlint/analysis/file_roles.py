"""Assigns a role to each version of a changed file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.context import LintContext
from gmlint.analysis.file_diff import FileDiff
from gmlint.config.roles import GENERATED, SOURCE, classify_handwritten_path, has_generated_header
from gmlint.vcs.change import FileChange

if TYPE_CHECKING:
    from gmlint.config.policy import Policy
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile


def create_file_diff(file: FileChange, change: Change, policy: Policy) -> FileDiff:
    old, new = file.old, file.new
    old_role, new_role = policy.get_role(old.path if old else file.path), policy.get_role(file.path)
    if old and has_generated_header(old.raw):
        old_role = GENERATED
    if new and has_generated_header(new.raw) and (old_role == GENERATED if old else _is_generated(new.path, change)):
        new_role = GENERATED
    if old and new and old_role == GENERATED != new_role and old.path != new.path:
        file = FileChange(None, new, file.is_partial)
    elif old and old_role != GENERATED == new_role:
        # Moving a file to a generated path must not hide its other edits.
        new_role = classify_handwritten_path(file.path)
    elif old and old_role == SOURCE != new_role and policy.is_imported_by_production(file.path):
        # Nor must renaming production code to a test's name and adding a test to it.
        new_role = SOURCE
    return FileDiff(file, old_role, new_role)


def create_single_file_context(context: LintContext, source: SourceFile) -> LintContext:
    """Return a context in which `source`, such as an intermediate version, is the only file and is added."""
    file = FileChange(None, source)
    change = context.change.with_files([file])
    return LintContext(change, context.policy, [create_file_diff(file, change, context.policy)])


def _is_generated(path: str, change: Change) -> bool:
    """Return whether a file that counts as added, as all do under `--all`, is generated in the policy snapshot."""
    source = change.policy_snapshot.read(path)
    return source is not None and has_generated_header(source.raw)
