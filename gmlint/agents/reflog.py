"""Uses HEAD's reflog to distinguish the commits created in this work tree since a checkpoint from fetched ones."""

from __future__ import annotations

from typing import TYPE_CHECKING
from zlib import crc32

from gmlint.vcs.git import encode_input, split_nul_fields

if TYPE_CHECKING:
    from gmlint.vcs.repository import Commit, Repository

_LOG_OPTIONS = ("-g", "-z", "--format=%H %gd %gs", "--date=unix", "--no-show-signature", "--no-notes", "--no-decorate")
# A single entry can recur within a second, as when a branch is left and checked out again.
_MARKER_ENTRY_COUNT = 4
_MOVE_ACTIONS = ("checkout", "reset", "clone", "branch", "Branch", "fetch", "initial pull")
_REBASE_MOVE_SUFFIXES = ("(start)", "(finish)", "(abort)", "(reset)")


def compute_reflog_marker(repository: Repository) -> list[int]:
    """Return the checksums of the newest reflog entries, which identify the position without storing any text."""
    return _compute_checksums(_read_entries(repository, f"-{_MARKER_ENTRY_COUNT}"))


class ReflogHistory:
    """The movements of HEAD since it was at `start_commit` and `compute_reflog_marker` returned `marker`."""

    def __init__(self, repository: Repository, start_commit: Commit | None, marker: list[int]) -> None:
        self._repository = repository
        #: The target of the latest checkout since `marker`, or else the argument `start_commit`.
        self.start_commit = start_commit
        start_ids = [start_commit.id] if start_commit else []
        entries = _read_entries(repository)
        checksums = _compute_checksums(entries)
        marker_indexes = (index for index in range(len(entries)) if checksums[index : index + len(marker)] == marker)
        new_entry_count = next(marker_indexes, None) if marker else len(entries)
        if new_entry_count is None or not entries:
            # Without a usable reflog, assume that every commit that no remote has was created here.
            output = repository.git.read_text("rev-list", "HEAD", "--not", "--remotes", *start_ids, "--")
            self._created_ids = set(output.split())
            return
        rows = [entry.split(" ", 2) for entry in entries[:new_entry_count]]
        self._created_ids = {commit_id for commit_id, _, subject in rows if not _is_move(subject)} - set(start_ids)
        if checkout_id := next((commit_id for commit_id, _, subject in rows if subject.startswith("checkout:")), None):
            self.start_commit = repository.find_commit(checkout_id)

    def find_boundary_commits(self, tip: Commit | None) -> list[Commit | None]:
        """Return the nearest ancestors of `tip` not created here, first parents first. None is the empty history."""
        boundary_commits: list[Commit | None] = []
        stack, visited_ids = [tip], set()
        while stack:
            commit = stack.pop()
            if commit is None or commit.id not in self._created_ids:
                boundary_commits.append(commit)
            elif commit.id not in visited_ids:
                visited_ids.add(commit.id)
                stack += [self._repository.find_commit(parent) for parent in reversed(commit.parents)] or [None]
        return boundary_commits


def _read_entries(repository: Repository, *options: str) -> list[str]:
    # The status is 128 if HEAD has no commit yet.
    return split_nul_fields(repository.git.run("log", *_LOG_OPTIONS, *options, "HEAD", "--", allowed_statuses=(0, 128)))


def _compute_checksums(entries: list[str]) -> list[int]:
    return [crc32(encode_input(entry)) for entry in entries]


def _is_move(subject: str) -> bool:
    """Return whether the reflog entry with `subject` moved HEAD to an existing commit."""
    action, _, detail = subject.partition(": ")
    if action.startswith("commit"):
        return False
    if "(" not in action and detail.startswith("checkout ") and "rebase" in action:
        # Before 2.26, git did not label the start of a rebase.
        return True
    is_fast_forward = detail.partition(" (")[0].lower() == "fast-forward"
    return action in _MOVE_ACTIONS or action.endswith(_REBASE_MOVE_SUFFIXES) or is_fast_forward
