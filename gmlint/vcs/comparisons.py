"""Diffs a commit against another commit, the index or the work tree.

Each `start_` function starts git and returns a function that waits for it, so that the caller can work meanwhile.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from gmlint.findings import Scope
from gmlint.vcs.change import Change
from gmlint.vcs.raw_diff import RAW_DIFF_OPTIONS, RawDiff, pair_files
from gmlint.vcs.snapshots import GitSnapshot, IndexSnapshot, TreeSnapshot

if TYPE_CHECKING:
    from gmlint.vcs.repository import Commit, Repository

PendingChange: TypeAlias = Callable[[], Change]


def get_commit_tree(repository: Repository, commit: Commit | None) -> TreeSnapshot:
    return TreeSnapshot(repository, commit.tree if commit else repository.empty_tree)


def start_commit_diff(
    repository: Repository, base: Commit | None, head: Commit, description: str, pathspecs: Sequence[str] = ()
) -> PendingChange:
    old, new = get_commit_tree(repository, base), get_commit_tree(repository, head)
    process = repository.git.start("diff-tree", "-r", *RAW_DIFF_OPTIONS, old.id, new.id, "--", *pathspecs)
    scope = Scope(base.id if base else None, head.id, 0, description)
    return lambda: _build_change(RawDiff(process.read_output()), old, new, scope)


def start_index_diff(
    repository: Repository, base: Commit | None, description: str, pathspecs: Sequence[str] = ()
) -> PendingChange:
    repository.require_work_tree()
    old, new = get_commit_tree(repository, base), IndexSnapshot(repository)
    process = repository.git.start(
        "diff-index", "--cached", "--ita-invisible-in-index", *RAW_DIFF_OPTIONS, old.id, "--", *pathspecs
    )

    def collect_change() -> Change:
        raw_diff = RawDiff(process.read_output())
        if not pathspecs:
            new.base_tree_delta = old, {*raw_diff.old, *raw_diff.new, *(entry.path for entry in raw_diff.unchecked)}
        return _build_change(raw_diff, old, new, Scope(base.id if base else None, "index", 0, description))

    return collect_change


def start_work_tree_diff(
    repository: Repository, base: Commit | None, description: str, pathspecs: Sequence[str] = ()
) -> PendingChange:
    from gmlint.vcs.worktree import WorkTreeSnapshot

    old, new = get_commit_tree(repository, base), WorkTreeSnapshot(repository)
    collect_diff = new.start_diff(old, pathspecs)
    scope = Scope(base.id if base else None, "worktree", 0, description)
    return lambda: _build_change(collect_diff(), old, new, scope)


def _build_change(raw_diff: RawDiff, old: TreeSnapshot, new: GitSnapshot, scope: Scope) -> Change:
    repository = old.repository
    change = Change(pair_files(*raw_diff.load_contents(repository.objects)), old, new, scope, repository.root)
    change.unchecked = raw_diff.unchecked
    change.update_file_count()
    return change
