"""Computes the change since a checkpoint: edits and commits, but not what was pulled or checked out."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.agents.uncommitted import UncommittedSnapshot
from gmlint.findings import Scope, Unchecked
from gmlint.vcs.change import Change, Snapshot, matches_pathspecs
from gmlint.vcs.comparisons import get_commit_tree
from gmlint.vcs.raw_diff import pair_files
from gmlint.vcs.source import SourceFile
from gmlint.vcs.worktree import WorkTreeSnapshot

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from gmlint.vcs.change import FileChange
    from gmlint.vcs.repository import Commit, Repository
    from gmlint.vcs.snapshots import TreeSnapshot

_PRUNED_REASON = "git has pruned the record of what it held when the conversation began"


class Checkpoint(NamedTuple):
    """The state of a work tree at one time."""

    head_id: str | None
    #: The result of `compute_reflog_marker`.
    reflog_marker: list[int]
    #: The result of `store_uncommitted_files`.
    uncommitted_blob_ids: dict[str, str]


def read_uncommitted_files(repository: Repository, head: Commit | None) -> dict[str, SourceFile | None]:
    """Return the text files on disk that differ from `head`, with None for each deleted file."""
    raw_diff = WorkTreeSnapshot(repository).start_diff(get_commit_tree(repository, head))()
    old, new = raw_diff.load_contents(repository.objects)
    sources = [SourceFile(path, raw) for path, raw in new.items() if old.get(path) != raw]
    deleted_files = {path: None for path in old if path not in new}
    return deleted_files | {source.path: source for source in sources if not source.is_binary}


def read_changed_sources(repository: Repository, base: Commit | None) -> list[SourceFile]:
    """Return both versions of every file on disk that differs from `base`."""
    raw_diff = WorkTreeSnapshot(repository).start_diff(get_commit_tree(repository, base))()
    return [
        SourceFile(path, raw)
        for contents in raw_diff.load_contents(repository.objects)
        for path, raw in contents.items()
    ]


def start_checkpoint_diff(
    repository: Repository, checkpoint: Checkpoint, pathspecs: Sequence[str] = ()
) -> Callable[[], list[Change]]:
    """Start git, and return a function that waits for the change since `checkpoint`.

    If incoming commits conflict with the state at `checkpoint`, that function returns one change for each resolution.
    """
    start_commit = repository.find_commit(checkpoint.head_id) if checkpoint.head_id else None
    base, *other_bases = _find_boundary_commits(repository, start_commit, checkpoint.reflog_marker)
    base_id, base_tree = base.id if base else None, get_commit_tree(repository, base)
    work_tree = WorkTreeSnapshot(repository)
    collect_diff = work_tree.start_diff(base_tree, pathspecs)
    uncommitted = UncommittedSnapshot(repository, checkpoint.uncommitted_blob_ids, work_tree)

    def collect_changes() -> list[Change]:
        raw_diff = collect_diff()
        base_contents, new_contents = raw_diff.load_contents(repository.objects)
        paths = base_contents.keys() | new_contents.keys()
        if base_id == checkpoint.head_id:
            # Reverted uncommitted work is missing from the diff. After a checkout, it may only have been stashed.
            uncommitted_paths = {path for path in uncommitted.blob_ids if matches_pathspecs(path, pathspecs)}
            reverted_paths = uncommitted_paths - paths - {entry.path for entry in raw_diff.unchecked}
            new_contents |= {source.path: source.raw for source in map(work_tree.read, reverted_paths) if source}
            paths |= reverted_paths

        def build_change(old: _MergedSnapshot) -> Change:
            files = list(filter(_is_changed, pair_files(old.read_contents(paths, base_contents), new_contents)))
            scope = Scope(base_id, "worktree", len(files), "the work since the conversation began")
            change = Change(files, old, work_tree, scope, repository.root)
            pruned = [Unchecked(path, _PRUNED_REASON) for path in sorted(uncommitted.pruned_paths)]
            change.unchecked = raw_diff.unchecked + pruned
            return change

        merges = _list_merges(repository, base, other_bases)
        old = _MergedSnapshot(base_tree, merges, get_commit_tree(repository, start_commit), uncommitted)
        change = build_change(old)
        return [change, build_change(old.with_theirs_preferred())] if old.has_conflicts else [change]

    return collect_changes


def _is_changed(file: FileChange) -> bool:
    """Compare lines, since an `UncommittedSnapshot` preserves a file's text but not its bytes."""
    return not (file.old and file.new and file.old.path == file.path and file.old.lines == file.new.lines)


def _find_boundary_commits(
    repository: Repository, start_commit: Commit | None, reflog_marker: list[int]
) -> list[Commit | None]:
    """Return the commits that the agent's work is based on, including those that it amended, rebased or reset."""
    head, merge_head = repository.find_commit("HEAD"), repository.find_commit("MERGE_HEAD")
    if head is None or (start_commit and head.id == start_commit.id and not merge_head):
        return [head]
    from gmlint.agents.reflog import ReflogHistory

    history = ReflogHistory(repository, start_commit, reflog_marker)
    tips = [head, history.start_commit, *filter(None, [merge_head])]
    return [commit for tip in tips for commit in history.find_boundary_commits(tip)]


def _list_merges(
    repository: Repository, base: Commit | None, other_bases: list[Commit | None]
) -> list[tuple[TreeSnapshot, TreeSnapshot]]:
    """Return the merge base's tree and the commit's tree for each step that merges `other_bases` into `base`."""
    merged_commits = [base] if base else []
    merges = []
    for commit in filter(None, other_bases):
        merge_base = repository.find_merge_base(commit, *merged_commits) if merged_commits else None
        if merge_base is None or merge_base.id != commit.id:
            merges.append((get_commit_tree(repository, merge_base), get_commit_tree(repository, commit)))
            merged_commits.append(commit)
    return merges


class _MergedSnapshot(Snapshot):
    """The repository without the agent's work: `base_tree`, with `merges` and the `uncommitted` files merged in."""

    def __init__(
        self,
        base_tree: TreeSnapshot,
        merges: list[tuple[TreeSnapshot, TreeSnapshot]],
        start_tree: TreeSnapshot,
        uncommitted: UncommittedSnapshot,
        prefer_theirs: bool = False,
    ) -> None:
        self._base_tree = base_tree
        self._merges = merges
        self._trees = [base_tree, *(tree for _, tree in merges)]
        self._start_tree = start_tree
        self._uncommitted = uncommitted
        self._prefer_theirs = prefer_theirs
        #: Whether any file read so far had a conflict.
        self.has_conflicts = False

    def with_theirs_preferred(self) -> _MergedSnapshot:
        """Return a snapshot that resolves conflicts to the merged-in side and not to `base_tree`."""
        return _MergedSnapshot(self._base_tree, self._merges, self._start_tree, self._uncommitted, prefer_theirs=True)

    def read(self, path: str) -> SourceFile | None:
        source = self._base_tree.read(path)
        merges: list[tuple[Snapshot, Snapshot]] = [
            (base, theirs) for base, theirs in self._merges if base.get_entry(path) != theirs.get_entry(path)
        ]
        if path in self._uncommitted.blob_ids:
            if not merges and self._start_tree.id == self._base_tree.id:
                return self._uncommitted.read(path)
            merges.append((self._start_tree, self._uncommitted))
        for base, theirs in merges:
            from gmlint.vcs.three_way_merge import merge_files

            source, has_conflicts = merge_files(base.read(path), source, theirs.read(path), self._prefer_theirs)
            self.has_conflicts |= has_conflicts
        return source

    def read_contents(self, paths: set[str], base_contents: dict[str, bytes]) -> dict[str, bytes]:
        """Read `paths` in bulk. `base_contents`, their contents in `base_tree`, serve where nothing is merged in."""
        merged_paths = paths if self._merges else paths & self._uncommitted.blob_ids.keys()
        contents = {path: raw for path, raw in base_contents.items() if path not in merged_paths}
        return contents | {source.path: source.raw for source in map(self.read, merged_paths) if source}

    def list_paths(self) -> list[str]:
        return self._merge_paths([tree.list_paths() for tree in self._trees], self._uncommitted.list_paths())

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        words = list(words)
        paths_by_tree = [tree.search(words, path_substrings) for tree in self._trees]
        return self._merge_paths(paths_by_tree, self._uncommitted.search(words))

    def _merge_paths(self, paths_by_tree: list[list[str]], uncommitted_paths: list[str]) -> list[str]:
        committed_paths = {path for paths in paths_by_tree for path in paths if path not in self._uncommitted.blob_ids}
        return sorted(committed_paths.union(uncommitted_paths))
