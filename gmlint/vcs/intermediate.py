"""The file versions between the two sides of a change: those of each commit in its range, and those in the index."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.vcs.git import split_nul_fields
from gmlint.vcs.raw_diff import RAW_DIFF_OPTIONS
from gmlint.vcs.snapshots import GitSnapshot, is_file_mode

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.change import Change
    from gmlint.vcs.git import GitProcess

INDEX = "index"

# `-c` lists a file of a merge commit only if it differs from every parent. The rest override the user's settings.
_LOG_OPTIONS = ("--format=%H", "-c", "--root", "--topo-order", "--reverse", "--no-show-signature", "--no-color")


class IntermediateVersion(NamedTuple):
    """A blob that `commit` (a commit id, or `INDEX`) wrote at `path`, and the blobs that its parents have there."""

    commit: str
    path: str
    blob_id: str
    parent_blob_ids: list[str]


def list_intermediate_versions(change: Change) -> list[IntermediateVersion]:
    """Return the versions oldest first. A range of one commit starts no process."""
    if not isinstance(change.new, GitSnapshot) or change.scope.head in (INDEX, "patch"):
        return []
    repository, base = change.new.repository, change.scope.base
    is_work_tree = change.scope.head == "worktree"
    head = repository.find_commit("HEAD" if is_work_tree else change.scope.head)
    processes: list[GitProcess] = []
    if head and head.id != base and (is_work_tree or head.parents != ([base] if base else [])):
        exclusions = [f"^{base}"] if base else []
        processes.append(repository.git.start("log", *_LOG_OPTIONS, *RAW_DIFF_OPTIONS, head.id, *exclusions, "--"))
    if is_work_tree:
        tree = head.tree if head else repository.empty_tree
        processes.append(
            repository.git.start("diff-index", "--cached", "--ita-invisible-in-index", *RAW_DIFF_OPTIONS, tree, "--")
        )
    return [version for process in processes for version in _parse_versions(process.read_output())]


def _parse_versions(output: bytes) -> Iterator[IntermediateVersion]:
    """Parse raw diff records, which have a colon for each parent. A record without a commit header is the index's."""
    commit, fields = INDEX, iter(split_nul_fields(output))
    for field in fields:
        field = field.strip()
        if not field.startswith(":"):
            commit = field or commit
            continue
        path, columns = next(fields), field.lstrip(":").split(" ")
        version_count = len(columns) // 2
        *parents, (mode, blob_id) = zip(columns[:version_count], columns[version_count:-1], strict=True)
        parent_blob_ids = [parent_id for parent_mode, parent_id in parents if is_file_mode(parent_mode)]
        if is_file_mode(mode) and blob_id not in parent_blob_ids:
            yield IntermediateVersion(commit, path, blob_id, parent_blob_ids)
