"""The input of a lint run: the changed files, and snapshots from which the unchanged ones are read."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.findings import Scope, Unchecked
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

MEDIA_SUFFIXES = (
    "7z avi bin bmp bz2 ckpt db dll dmg dylib exe flac gif gz h5 ico iso jar jpeg jpg mkv mov mp3 mp4 npy npz ogg onnx "
    "otf parquet pdf png psd pt safetensors so sqlite tar tgz tif tiff ttf wasm wav webm webp whl woff woff2 xz zip zst"
)


def is_media(path: str) -> bool:
    return "." in path and path.rpartition(".")[2].lower() in MEDIA_SUFFIXES.split()


class Snapshot:
    """All files of the repository at one revision. This class holds them in memory; subclasses read them from git."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    def read(self, path: str) -> SourceFile | None:
        """Return the regular file at `path`, or None if there is none within the size limit."""
        return SourceFile(path, self._files[path]) if path in self._files else None

    def list_paths(self) -> list[str]:
        """Return all paths, sorted. The cost grows with the repository, so call it only if a finding depends on it."""
        return sorted(self._files)

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        """Return the sorted paths of the text files that contain any of `words` as a whole word.

        It is as expensive as `list_paths`. If `path_substrings` is given, a file may be skipped when its path
        contains none of them, ignoring case.
        """
        alternatives = b"|".join(re.escape(word.encode()) for word in words)
        pattern = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % alternatives)
        paths = [path for path, raw in self._files.items() if alternatives and pattern.search(raw)]
        return sorted(path for path in paths if not is_media(path))

    def close(self) -> None:
        """Terminate any process behind this snapshot. The snapshot remains readable."""


class FileChange:
    """The two versions of a file. An added file has no `old`, a deleted one no `new`, and a renamed one two paths."""

    __slots__ = ("is_partial", "new", "old", "path")

    def __init__(self, old: SourceFile | None, new: SourceFile | None, is_partial: bool = False) -> None:
        source = new or old
        assert source is not None
        self.old = old
        self.new = new
        self.path = source.path
        #: Whether only a patch's hunks are known. The lines between them are blank, which preserves line numbers.
        self.is_partial = is_partial


class Change:
    """The `files` that differ between the snapshots `old` and `new`."""

    def __init__(self, files: list[FileChange], old: Snapshot, new: Snapshot, scope: Scope, root: str | None) -> None:
        self.files = files
        self.old = old
        self.new = new
        self.scope = scope
        #: The top-level directory of the work tree, if there is one.
        self.root = root
        #: The source of the policy: `old`, or HEAD for a scope whose old side is not a commit.
        self.policy_snapshot = old
        #: Changed files that could not be read, and so are not in `files`.
        self.unchecked: list[Unchecked] = []
        self.notes: list[str] = []
        #: The user's PATH arguments, relative to `root`. They filter the report, not the analysis.
        self.reported_paths: tuple[str, ...] = ()

    def with_files(self, files: list[FileChange]) -> Change:
        """Return a change with the same snapshots and scope, and with `files` as its changed files."""
        change = Change(files, self.old, self.new, self.scope, self.root)
        change.policy_snapshot = self.policy_snapshot
        return change

    def update_file_count(self) -> None:
        """Recompute `scope.files` from `files` and `unchecked`."""
        self.scope.files = len({entry.path for entry in self.unchecked}.union(file.path for file in self.files))

    def close(self) -> None:
        """Terminate the git processes without waiting for garbage collection."""
        for snapshot in (self.old, self.new, self.policy_snapshot):
            snapshot.close()


def is_within_path(path: str, ancestor: str) -> bool:
    """Return whether `path` equals `ancestor` or is below it. An empty `ancestor` is the root."""
    return not ancestor or f"{path}/".startswith(f"{ancestor}/")


def matches_pathspecs(path: str, pathspecs: Sequence[str]) -> bool:
    """Return whether `path` is within any of the literal `pathspecs`. As in git, an empty list matches every path."""
    return not pathspecs or any(is_within_path(path, pathspec) for pathspec in pathspecs)


def build_in_memory_change(
    old: Mapping[str, bytes], new: Mapping[str, bytes], renames: Mapping[str, str] | None = None
) -> Change:
    """Return the change from the contents `old` to the contents `new`. `renames` maps old paths to new paths."""
    old_snapshot, new_snapshot, renames = Snapshot(old), Snapshot(new), renames or {}
    path_pairs = [(path, renames.get(path, path)) for path in old]
    path_pairs += [(path, path) for path in new.keys() - old.keys() - set(renames.values())]
    files = [
        FileChange(old_snapshot.read(old_path), new_snapshot.read(new_path))
        for old_path, new_path in path_pairs
        if old_path != new_path or old.get(old_path) != new.get(new_path)
    ]
    files.sort(key=lambda file: file.path)
    return Change(files, old_snapshot, new_snapshot, Scope(None, "worktree", len(files), "files in memory"), None)
