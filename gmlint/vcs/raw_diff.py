"""Converts git's raw diff format into the files of a `Change`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.errors import GmlintError
from gmlint.findings import Unchecked
from gmlint.vcs.change import FileChange, is_media
from gmlint.vcs.git import split_nul_fields
from gmlint.vcs.objects import MAX_BLOB_BYTES, GitObject
from gmlint.vcs.snapshots import SUBMODULE_MODE, SYMLINK_MODE, TreeEntry, is_file_mode, require_object
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from gmlint.vcs.objects import ObjectReader

#: gmlint detects renames itself, since git misses a rename to an untracked path.
RAW_DIFF_OPTIONS = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty")

TOO_LARGE_REASON = f"larger than the limit of {MAX_BLOB_BYTES >> 20} MiB"
NON_FILE_REASONS = {
    SYMLINK_MODE: "a symbolic link, which is not followed",
    SUBMODULE_MODE: "a submodule; run gmlint inside it",
}


class RawDiff:
    """The `old` and `new` tree entries of the paths that may differ. A side that lacks a path has no entry for it."""

    def __init__(self, output: bytes = b"") -> None:
        self.old: dict[str, TreeEntry] = {}
        self.new: dict[str, TreeEntry] = {}
        #: New contents that are not in the object store.
        self.unstored_contents: dict[str, GitObject] = {}
        self.unchecked: list[Unchecked] = []
        fields = split_nul_fields(output)
        headers = [header.split(" ") for header in fields[::2]]
        is_truncated = len(fields) % 2 or output[-1:].strip(b"\0")
        if is_truncated or any(len(header) != 5 or header[0][:1] != ":" for header in headers):
            raise GmlintError("git's list of changed files cannot be read", "Check that `git` on PATH is git itself.")
        for (old_mode, new_mode, old_id, new_id, status), path in zip(headers, fields[1::2], strict=True):
            if status == "U":
                self.mark_unchecked(path, "it has an unresolved conflict; resolve it and `git add` it")
                continue
            if old_mode != ":000000":
                self.old[path] = TreeEntry(old_mode[1:], old_id)
            if new_mode != "000000":
                self.new[path] = TreeEntry(new_mode, new_id)

    def mark_unchecked(self, path: str, reason: str, fatal: bool = True) -> None:
        self.unchecked.append(Unchecked(path, reason, fatal))
        self.discard(path)

    def discard(self, path: str) -> None:
        for entries in (self.old, self.new, self.unstored_contents):
            entries.pop(path, None)

    def load_contents(self, objects: ObjectReader) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """Return the old and new contents of the regular files, and add the unreadable ones to `unchecked`."""
        self._filter_entries()
        old_blobs, new_blobs = self._read_blobs(objects)
        for path in {path for path, blob in (*old_blobs.items(), *new_blobs.items()) if blob.size > MAX_BLOB_BYTES}:
            versions = [blobs.pop(path) for blobs in (old_blobs, new_blobs) if path in blobs]
            is_binary = is_media(path) or all(SourceFile(path, blob.data).is_binary for blob in versions)
            self.mark_unchecked(path, TOO_LARGE_REASON, fatal=not is_binary)
        self.unchecked.sort(key=lambda entry: entry.path)
        old_contents = {path: blob.data for path, blob in old_blobs.items()}
        return old_contents, {path: blob.data for path, blob in new_blobs.items()}

    def _filter_entries(self) -> None:
        """Discard the paths whose content is unchanged, and record those that are not regular files."""
        for path, (mode, object_id) in list(self.new.items()):
            old_entry = self.old.get(path)
            if old_entry and old_entry.id == object_id and is_file_mode(old_entry.mode) == is_file_mode(mode):
                self.discard(path)
            elif not is_file_mode(mode):
                self.unchecked.append(Unchecked(path, NON_FILE_REASONS.get(mode, "not a regular file"), fatal=False))

    def _read_blobs(self, objects: ObjectReader) -> tuple[dict[str, GitObject], dict[str, GitObject]]:
        old_ids = {path: entry.id for path, entry in self.old.items() if is_file_mode(entry.mode)}
        new_ids = {
            path: entry.id
            for path, entry in self.new.items()
            if is_file_mode(entry.mode) and path not in self.unstored_contents
        }
        blob_ids = list({*old_ids.values(), *new_ids.values()})
        blobs = dict(zip(blob_ids, objects.get_all(blob_ids), strict=True))
        # A partial clone may omit large files, and no rule reads media.
        missing_paths = {path for path, blob_id in (*old_ids.items(), *new_ids.items()) if not blobs[blob_id]}
        for path in filter(is_media, missing_paths):
            self.mark_unchecked(path, "this clone does not have its content", fatal=False)
            old_ids.pop(path, None)
            new_ids.pop(path, None)
        old_blobs = {path: require_object(blobs[blob_id], path) for path, blob_id in old_ids.items()}
        new_blobs = {path: require_object(blobs[blob_id], path) for path, blob_id in new_ids.items()}
        return old_blobs, new_blobs | self.unstored_contents


def pair_files(old: dict[str, bytes], new: dict[str, bytes]) -> list[FileChange]:
    """Return the files that differ between the contents `old` and `new`, sorted by path, with renames detected."""
    removed = [SourceFile(path, raw) for path, raw in old.items() if path not in new]
    added = [SourceFile(path, raw) for path, raw in new.items() if path not in old]
    files = [
        FileChange(SourceFile(path, old[path]), SourceFile(path, raw))
        for path, raw in new.items()
        if old.get(path, raw) != raw
    ]
    if removed and added:
        from gmlint.vcs.renames import detect_renames

        renames = detect_renames(removed, added)
        files += [FileChange(old_source, new_source) for old_source, new_source in renames.pairs]
        removed, added = renames.removed, renames.added
    files += [FileChange(source, None) for source in removed]
    files += [FileChange(None, source) for source in added]
    return sorted(files, key=lambda file: file.path)
