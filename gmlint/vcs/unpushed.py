"""The change that a push introduces: the commits that no remote has yet."""

from __future__ import annotations

from gmlint.vcs import comparisons
from gmlint.vcs.branches import Branches
from gmlint.vcs.change import Change
from gmlint.vcs.merge_state import merge_into_old_side
from gmlint.vcs.repository import Commit, Repository


def start_unpushed_diff(
    repository: Repository, remote_tip: Commit | None, head: Commit, display_name: str
) -> comparisons.PendingChange:
    """Compare `head` with the merge of its published ancestors.

    `remote_tip` is a commit that the destination has. If it is None, the destination has none of the history.
    """
    base, *other_bases = _find_bases(repository, remote_tip, head) if remote_tip else [None]
    pending_change = comparisons.start_commit_diff(repository, base, head, f"the unpushed commits of {display_name}")

    def collect_change() -> Change:
        change = pending_change()
        if base is None:
            change.policy_snapshot = change.new
            return change
        merged_commits = [base]
        for commit in filter(None, other_bases):
            merge_into_old_side(change, repository, repository.find_merge_base(commit, *merged_commits), commit)
            merged_commits.append(commit)
        change.update_file_count()
        return change

    return collect_change


def _find_bases(repository: Repository, remote_tip: Commit, head: Commit) -> list[Commit | None]:
    """Return the newest published ancestors of `head`. The one with the most of the default branch is first."""
    git = repository.git
    lines = git.read_text("rev-list", "--boundary", head.id, "--not", remote_tip.id, "--remotes", "--").split()
    if not lines:
        return [head]
    boundary = [line[1:] for line in lines if line.startswith("-")]
    if not boundary:
        return [None]
    commit_ids = git.read_text("merge-base", "--independent", *boundary).split()
    if len(commit_ids) > 1 and (default := Branches(repository).default):
        # The first becomes `Scope.base`, and `base..head` must not include the default branch's commits.
        commit_ids.sort(
            key=lambda commit_id: int(git.read_text("rev-list", "--count", f"{commit_id}..{default}", "--"))
        )
    return [repository.require_commit(commit_id) for commit_id in commit_ids]
