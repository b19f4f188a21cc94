"""Lists the commits of a range, and reads each as a separate change."""

from __future__ import annotations

from gmlint.vcs import comparisons
from gmlint.vcs.change import Change
from gmlint.vcs.repository import Repository
from gmlint.vcs.scopes import split_range


def list_commits(repository: Repository, revisions: str) -> tuple[list[tuple[str, str]], int]:
    """Return the id and subject of each non-merge commit, oldest first, and the number of merge commits.

    If `revisions` is a single revision, the range is its whole history.
    """
    base, head = split_range(revisions) if ".." in revisions else (repository.empty_tree, revisions)
    range_arguments = [repository.require_commit(head).id]
    if base != repository.empty_tree:
        range_arguments.append("^" + repository.require_commit(base).id)
    options = ("--topo-order", "--reverse", "--parents", "--encoding=UTF-8", "--format=%x00%s")
    lines = repository.git.run("rev-list", *options, *range_arguments, "--").decode("utf-8", "replace").split("\n")
    rows = [(header.split()[1:], subject[1:]) for header, subject in zip(lines[::2], lines[1::2], strict=False)]
    commits = [(commit_id, subject) for (commit_id, *parent_ids), subject in rows if len(parent_ids) <= 1]
    return commits, len(rows) - len(commits)


def read_commit_change(repository: Repository, commit_id: str) -> Change:
    commit = repository.require_commit(commit_id)
    parent = repository.require_first_parent(commit)
    return comparisons.start_commit_diff(repository, parent, commit, f"commit {commit_id[:10]}")()
