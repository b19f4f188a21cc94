"""Reads a unified diff as a `Change`: whole files where the repository has them, else only the hunks."""

from __future__ import annotations

from gmlint.findings import Scope, Unchecked
from gmlint.vcs.change import Change, FileChange, Snapshot
from gmlint.vcs.comparisons import get_commit_tree
from gmlint.vcs.overlay import OverlaySnapshot
from gmlint.vcs.patch.contents import ContentResolver
from gmlint.vcs.patch.normalization import normalize_patch
from gmlint.vcs.patch.sections import group_patches_by_file, parse_file_patches
from gmlint.vcs.raw_diff import pair_files
from gmlint.vcs.repository import Repository
from gmlint.vcs.worktree import WorkTreeSnapshot

_EMPTY_SNAPSHOT = Snapshot({})


def read_patch(data: bytes, repository: Repository | None, base: str | None = None) -> Change:
    """`base` names the commit that the patch applies to. It replaces HEAD and the work tree."""
    base_commit = repository.require_commit(base) if repository and base is not None else None
    base_tree = work_tree = _EMPTY_SNAPSHOT
    if repository:
        base_tree = get_commit_tree(repository, base_commit or repository.find_commit("HEAD"))
        if repository.root and not base_commit:
            work_tree = WorkTreeSnapshot(repository)
    resolver = ContentResolver(repository, base_tree, work_tree, has_explicit_base=base_commit is not None)
    files, unchecked = _resolve_files(data, resolver)
    description = f"the patch applied to {base}" if base_commit else "the patch"
    scope = Scope(base_commit.id if base_commit else None, "patch", 0, description)
    old, new = _build_snapshots(base_tree, files)
    change = Change(files, old, new, scope, repository.root if repository else None)
    change.policy_snapshot, change.unchecked = base_tree, unchecked
    change.update_file_count()
    return change


def _resolve_files(data: bytes, resolver: ContentResolver) -> tuple[list[FileChange], list[Unchecked]]:
    patches, unchecked = parse_file_patches(normalize_patch(data), resolver.has_file)
    files: list[FileChange] = []
    # A patch may spell a rename as a deletion and an addition.
    removed_contents, added_contents = {}, {}
    for series in group_patches_by_file(patches):
        match resolver.resolve_file(series):
            case Unchecked() as entry:
                unchecked.append(entry)
            case FileChange(old=old, new=None, is_partial=False) if old:
                removed_contents[old.path] = old.raw
            case FileChange(old=None, new=new, is_partial=False) if new:
                added_contents[new.path] = new.raw
            case FileChange() as file:
                files.append(file)
    return sorted(files + pair_files(removed_contents, added_contents), key=lambda file: file.path), unchecked


def _build_snapshots(base_tree: Snapshot, files: list[FileChange]) -> tuple[Snapshot, Snapshot]:
    old_overrides: dict[str, bytes | None] = {file.path: None for file in files}
    new_overrides: dict[str, bytes | None] = {file.old.path: None for file in files if file.old}
    old_overrides |= {file.old.path: file.old.raw for file in files if file.old}
    new_overrides |= {file.new.path: file.new.raw for file in files if file.new}
    return OverlaySnapshot(base_tree, old_overrides), OverlaySnapshot(base_tree, new_overrides)
