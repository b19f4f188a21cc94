"""During a merge or cherry-pick, merges the incoming commits into the old side, so that they are not reported.

Git's partially merged tree is unsuitable. It has both sides of each conflict, so choosing one would look like
deleting the other, and it has the conflict markers, so committing them would look like no change.
"""

from __future__ import annotations

from collections.abc import Sequence

from gmlint.vcs import comparisons
from gmlint.vcs.change import Change, FileChange, matches_pathspecs
from gmlint.vcs.git import split_nul_fields
from gmlint.vcs.overlay import OverlaySnapshot
from gmlint.vcs.raw_diff import pair_files
from gmlint.vcs.repository import CHERRY_PICK_HEAD, Commit, Repository
from gmlint.vcs.snapshots import GitSnapshot, IndexSnapshot, TreeSnapshot
from gmlint.vcs.source import SourceFile
from gmlint.vcs.three_way_merge import MergeRegion, iter_merge_regions, map_unchanged_lines


def apply_merge_heads(
    pending_change: comparisons.PendingChange, repository: Repository, merge_heads: list[str], pathspecs: Sequence[str]
) -> comparisons.PendingChange:
    """Return `pending_change` with the commits `merge_heads` merged into its old side."""

    def collect_change() -> Change:
        change = pending_change()
        for merge_head in merge_heads:
            commit = repository.require_commit(merge_head)
            if merge_head == CHERRY_PICK_HEAD:
                ancestor = repository.require_first_parent(commit)
            else:
                ancestor = repository.find_merge_base(commit, repository.require_commit("HEAD"))
            merge_into_old_side(change, repository, ancestor, commit, pathspecs)
        operation = "cherry-pick" if CHERRY_PICK_HEAD in merge_heads else "merge"
        change.scope.description += f", less what the {operation} brings in"
        change.update_file_count()
        return change

    return collect_change


def merge_into_old_side(
    change: Change, repository: Repository, ancestor: Commit | None, commit: Commit, pathspecs: Sequence[str] = ()
) -> None:
    """Apply the diff from `ancestor` to `commit` to the old side of `change`."""
    incoming = comparisons.start_commit_diff(repository, ancestor, commit, "")()
    our_renames = _find_our_renames(repository, ancestor, change, incoming)
    merged_contents: dict[str, bytes | None] = {}
    for file in incoming.files:
        our_path = our_renames.get(file.old.path, file.old.path) if file.old else file.path
        merged_path = file.path if file.old and file.old.path != file.path else our_path
        merged_contents.setdefault(our_path, None)
        merged_contents[merged_path] = _merge_file(file, change.old.read(our_path), change.new.read(merged_path))
    _replace_old_contents(change, merged_contents, pathspecs)
    _drop_incoming_unchecked(change, incoming)


def _find_our_renames(
    repository: Repository, ancestor: Commit | None, change: Change, incoming: Change
) -> dict[str, str]:
    """Map paths at `ancestor` to paths at the base of `change`, if that lacks a file that `incoming` modifies."""
    if not change.scope.base or all(change.old.read(file.old.path) for file in incoming.files if file.old):
        return {}
    ours = comparisons.start_commit_diff(repository, ancestor, repository.require_commit(change.scope.base), "")()
    return {file.old.path: file.path for file in ours.files if file.old and file.new}


def _replace_old_contents(change: Change, contents: dict[str, bytes | None], pathspecs: Sequence[str]) -> None:
    old_contents = {file.old.path: file.old.raw for file in change.files if file.old}
    new_contents = {file.new.path: file.new.raw for file in change.files if file.new}
    unchecked_paths = {entry.path for entry in change.unchecked}
    for path, raw in contents.items():
        if path in unchecked_paths or not matches_pathspecs(path, pathspecs):
            continue
        # If the user reverted an incoming edit, the file equals the base commit's and is missing from the diff.
        if path not in old_contents and path not in new_contents and (unchanged_source := change.old.read(path)):
            new_contents[path] = unchanged_source.raw
        old_contents.pop(path, None)
        if raw is not None:
            old_contents[path] = raw
    change.files = pair_files(old_contents, new_contents)
    change.old = change.policy_snapshot = OverlaySnapshot(change.old, contents)


def _drop_incoming_unchecked(change: Change, incoming: Change) -> None:
    """Remove from `change.unchecked` the unreadable files that are identical in `incoming`."""
    new, theirs = change.new, incoming.new
    assert isinstance(new, GitSnapshot) and isinstance(theirs, GitSnapshot)
    index = new if isinstance(new, TreeSnapshot) else IndexSnapshot(new.repository)
    identical_paths = {
        entry.path for entry in incoming.unchecked if index.get_entry(entry.path) == theirs.get_entry(entry.path)
    }
    if identical_paths and not isinstance(new, (IndexSnapshot, TreeSnapshot)):
        unstaged_output = new.repository.git.run("diff-files", "-z", "--name-only", "--ignore-submodules")
        identical_paths -= set(split_nul_fields(unstaged_output))
    change.unchecked = [entry for entry in change.unchecked if entry.path not in identical_paths]


def _merge_file(theirs: FileChange, ours: SourceFile | None, resolved: SourceFile | None) -> bytes | None:
    """Return the three-way merge of one file. Conflicts follow `resolved`, the user's version."""
    base_raw, our_raw, their_raw = (source.raw if source else None for source in (theirs.old, ours, theirs.new))
    if our_raw == base_raw:
        return their_raw
    if their_raw in (base_raw, our_raw):
        return our_raw
    if resolved is None:
        return None if their_raw is None else our_raw
    if ours is None or theirs.new is None or ours.is_binary:
        return their_raw if our_raw is None or resolved.raw == their_raw else our_raw
    regions = list(iter_merge_regions(theirs.old.lines if theirs.old else [], ours.lines, theirs.new.lines))
    lines = _resolve_conflicts(regions, resolved)
    return resolved.raw if lines == resolved.lines else "\n".join([*lines, ""]).encode()


def _resolve_conflicts(regions: list[MergeRegion], resolved: SourceFile) -> list[str]:
    """Resolve each conflict to the side of which `resolved` keeps more, plus the lines that it keeps of the other."""
    all_lines = [line for our_lines, their_lines in regions for line in our_lines + (their_lines or [])]
    kept_indexes = map_unchanged_lines(all_lines, resolved.lines)
    resolved_lines = set(resolved.lines)

    def count_removed_lines(indexes: range) -> tuple[int, int]:
        # Blank lines and brackets can be kept from either side, so lines that occur nowhere count first.
        absent_count = sum(all_lines[index] not in resolved_lines for index in indexes)
        return absent_count, sum(index not in kept_indexes for index in indexes)

    lines: list[str] = []
    end = 0
    for our_lines, their_lines in regions:
        start, middle = end, end + len(our_lines)
        end = middle + len(their_lines or [])
        if their_lines is None:
            lines += our_lines
        elif "\n".join([*their_lines, *our_lines, ""]) in resolved.text:
            lines += their_lines + our_lines
        else:
            chosen_indexes = min(range(start, middle), range(middle, end), key=count_removed_lines)
            lines += [
                all_lines[index] for index in range(start, end) if index in chosen_indexes or index in kept_indexes
            ]
    return lines
