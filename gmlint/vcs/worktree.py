"""The snapshot of the files on disk, tracked or not. It never follows a symlink or opens a special file."""

from __future__ import annotations

import os
import stat
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.vcs.git import decode_output, encode_input, split_nul_fields
from gmlint.vcs.objects import MAX_BLOB_BYTES, SAMPLE_BYTES, GitObject, ObjectReader
from gmlint.vcs.raw_diff import RAW_DIFF_OPTIONS, RawDiff
from gmlint.vcs.snapshots import (
    FILE_MODE,
    SUBMODULE_MODE,
    SYMLINK_MODE,
    GitSnapshot,
    IndexSnapshot,
    TreeEntry,
    TreeSnapshot,
    is_file_mode,
    require_object,
)
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from gmlint.vcs.repository import Repository

_LS_FILES_OPTIONS = ("-z", "-v", "--cached", "--others", "--exclude-standard")
# The status tags of `ls-files -v`. Lower case marks the assume-unchanged bit.
_UNTRACKED_TAG, _ASSUME_UNCHANGED_TAG, _SKIP_WORKTREE_TAGS = "?", "h", "Ss"
_UNREADABLE_DIRECTORY_WARNING = "could not open directory '"
# The attributes that make a blob differ from the file on disk, other than in line endings.
_CONVERSION_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")
_IO_REPARSE_TAG_MOUNT_POINT = 0xA0000003


class WorkTreeSnapshot(GitSnapshot):
    """The work tree. A file outside a sparse checkout is read from the index."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository)
        self._root = repository.require_work_tree()
        self._index = IndexSnapshot(repository)
        self._is_directory = {"": True}

    def get_entry(self, path: str) -> TreeEntry | None:
        mode = self._get_mode(path)
        if stat.S_ISREG(mode):
            return TreeEntry(FILE_MODE)
        return TreeEntry(f"{stat.S_IFMT(mode):o}") if mode else None

    def read(self, path: str) -> SourceFile | None:
        if not (mode := self._get_mode(path)):
            is_sparse = os.path.exists(os.path.join(self.repository.git_dir, "info", "sparse-checkout"))
            return self._index.read(path) if is_sparse and self._tags.get(path, "H") in _SKIP_WORKTREE_TAGS else None
        try:
            blob = self._read_file(path) if stat.S_ISREG(mode) else None
        except OSError:
            return None
        return SourceFile(path, blob.data) if blob and blob.size <= MAX_BLOB_BYTES else None

    @cached_property
    def _listing(self) -> bytes:
        return self.repository.git.run("ls-files", *_LS_FILES_OPTIONS)

    @cached_property
    def _tags(self) -> dict[str, str]:
        return {row[2:]: row[0] for row in split_nul_fields(self._listing)}

    @cached_property
    def _paths(self) -> list[str]:
        deleted_paths = set(split_nul_fields(self.repository.git.run("ls-files", "-z", "--deleted")))
        return sorted(path for path in self._tags if path not in deleted_paths and not path.endswith("/"))

    def list_paths(self) -> list[str]:
        return self._paths

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        return self._run_grep(words, path_substrings, "--untracked")

    def start_diff(self, base: TreeSnapshot, pathspecs: Sequence[str] = ()) -> Callable[[], RawDiff]:
        """Start diffing `base` against the work tree, and return a function that waits for the result."""
        git = self.repository.git
        diff_process = git.start("diff-index", *RAW_DIFF_OPTIONS, base.id, "--", *pathspecs)
        listing_process = git.start("ls-files", *_LS_FILES_OPTIONS, "--", *pathspecs)
        attribute_process = git.start("check-attr", "-z", "--stdin", *_CONVERSION_ATTRIBUTES)

        def collect_diff() -> RawDiff:
            raw_diff, listing = RawDiff(diff_process.read_output()), listing_process.read_output()
            if not pathspecs:
                self._listing = listing
            for line in decode_output(listing_process.stderr).splitlines():
                if directory := line.partition(_UNREADABLE_DIRECTORY_WARNING)[2].rpartition("'")[0]:
                    raw_diff.mark_unchecked(directory.rstrip("/"), "a directory that cannot be opened", fatal=False)
            self._add_omitted_entries(raw_diff, base, listing)
            self._read_unstored_contents(raw_diff)
            self._discard_unchanged_large_files(raw_diff)
            request = encode_input("".join(path + "\0" for path in raw_diff.unstored_contents))
            fields = split_nul_fields(attribute_process.read_output(request))
            attribute_values = zip(fields[::3], fields[2::3], strict=True)
            converted_paths = {path for path, value in attribute_values if value not in ("unspecified", "unset")}
            self._apply_clean_filters(raw_diff, sorted(converted_paths))
            return raw_diff

        return collect_diff

    def _add_omitted_entries(self, raw_diff: RawDiff, base: TreeSnapshot, listing: bytes) -> None:
        """Add the files that `diff-index` omits: untracked, assume-unchanged and skip-worktree files."""
        for tag, path in _iter_tagged_paths(listing, _UNTRACKED_TAG + _ASSUME_UNCHANGED_TAG + _SKIP_WORKTREE_TAGS):
            if tag in _SKIP_WORKTREE_TAGS and not self._get_mode(path):
                continue
            if path.endswith("/"):
                raw_diff.new[path[:-1]] = TreeEntry(SUBMODULE_MODE)
                continue
            old_entry = base.get_entry(path) if tag != _UNTRACKED_TAG else None
            if old_entry is None or is_file_mode(old_entry.mode):
                raw_diff.new[path] = TreeEntry(FILE_MODE)
                if old_entry:
                    raw_diff.old[path] = old_entry

    def _read_unstored_contents(self, raw_diff: RawDiff) -> None:
        for path, (mode, object_id) in list(raw_diff.new.items()):
            if object_id.strip("0") or mode == SUBMODULE_MODE:
                continue
            entry = self.get_entry(path)
            if entry is None:
                del raw_diff.new[path]
            elif SYMLINK_MODE in (mode, entry.mode):
                raw_diff.new[path] = TreeEntry(SYMLINK_MODE)
                if path in raw_diff.old and raw_diff.old[path].mode == SYMLINK_MODE:
                    raw_diff.discard(path)
            elif entry.mode != FILE_MODE:
                raw_diff.mark_unchecked(path, "not a regular file")
            else:
                try:
                    raw_diff.unstored_contents[path] = self._read_file(path)
                except OSError as error:
                    raw_diff.mark_unchecked(path, f"cannot be read: {error.strerror}")

    def _discard_unchanged_large_files(self, raw_diff: RawDiff) -> None:
        """Git also lists a file if only its timestamp changed, and `pair_files` cannot compare truncated contents."""
        for path, blob in list(raw_diff.unstored_contents.items()):
            if (
                blob.size > MAX_BLOB_BYTES
                and path in raw_diff.old
                and self.repository.git.read_text("hash-object", "--", path) == raw_diff.old[path].id
            ):
                raw_diff.discard(path)

    def _apply_clean_filters(self, raw_diff: RawDiff, paths: list[str]) -> None:
        """Replace the contents at `paths` with what git would commit, using a temporary object store."""
        paths = [path for path in paths if raw_diff.unstored_contents[path].size <= MAX_BLOB_BYTES]
        if not paths:
            return
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as object_directory:
            git = self.repository.git.with_environment(GIT_OBJECT_DIRECTORY=object_directory)
            quoted_paths = ('"' + "".join(f"\\{byte:03o}" for byte in encode_input(path)) + '"\n' for path in paths)
            blob_ids = git.run("hash-object", "-w", "--stdin-paths", stdin="".join(quoted_paths).encode())
            objects = ObjectReader(git)
            for path, blob in zip(paths, objects.get_all(blob_ids.decode().split()), strict=True):
                raw_diff.unstored_contents[path] = require_object(blob, path)
            objects.close()

    def _get_mode(self, path: str) -> int:
        """Return the `st_mode` of `path`, or 0 if it is missing, below a symlink or outside the root."""
        directory, _, name = path.rpartition("/")
        if directory not in self._is_directory:
            self._is_directory[directory] = stat.S_ISDIR(self._get_mode(directory))
        if not self._is_directory[directory] or name in ("", "..") or os.path.basename(name) != name or path[0] == "/":
            return 0
        try:
            status = os.lstat(os.path.join(self._root, path))
        except (OSError, ValueError):
            return 0
        # A Windows junction is a link that `lstat` reports as a directory.
        return stat.S_IFLNK if getattr(status, "st_reparse_tag", 0) == _IO_REPARSE_TAG_MOUNT_POINT else status.st_mode

    def _read_file(self, path: str) -> GitObject:
        with open(os.path.join(self._root, path), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            return GitObject("", "blob", size, file.read(SAMPLE_BYTES if size > MAX_BLOB_BYTES else -1))


def _iter_tagged_paths(listing: bytes, tags: str) -> Iterator[tuple[str, str]]:
    """Yield the tag and path of each row of `listing` that has one of `tags`, without iterating over the others."""
    rows = b"\0" + listing
    for tag in tags:
        for row in rows.split(f"\0{tag} ".encode())[1:]:
            yield tag, decode_output(row.partition(b"\0")[0])
