"""Recovers the whole old and new contents of a patched file from the repository."""

from __future__ import annotations

from hashlib import sha1, sha256

from gmlint.findings import Unchecked
from gmlint.limits import MAX_FILE_BYTES, MAX_PATCH_LINES
from gmlint.vcs.change import FileChange, Snapshot, is_media
from gmlint.vcs.patch.apply import apply_hunks, reconstruct_partial_file
from gmlint.vcs.patch.sections import FilePatch
from gmlint.vcs.raw_diff import TOO_LARGE_REASON
from gmlint.vcs.repository import Repository
from gmlint.vcs.source import SourceFile


class ContentResolver:
    """Looks for a file's content by blob id in `repository`, and by path in `base_tree` and `work_tree`."""

    def __init__(
        self, repository: Repository | None, base_tree: Snapshot, work_tree: Snapshot, has_explicit_base: bool
    ) -> None:
        self._repository = repository
        self._base_tree = base_tree
        self._work_tree = work_tree
        self._has_explicit_base = has_explicit_base

    def has_file(self, path: str) -> bool:
        return bool(self._read_versions(path))

    def resolve_file(self, series: list[FilePatch]) -> FileChange | Unchecked | None:
        """Return the file before the first patch of `series` and after the last, or None if it is unchanged."""
        first, last = series[0], series[-1]
        is_opaque = any(patch.is_opaque for patch in series)
        contents = self._resolve_by_blob_id(first, last) if is_opaque else self._resolve_by_applying(series)
        if is_opaque and not contents:
            reason = "the patch does not show its content; make it with `git diff --text`"
            return Unchecked(last.path, reason, fatal=not is_media(last.path))
        is_reconstructed = contents is None
        contents = contents or reconstruct_partial_file(series)
        if contents is None:
            return Unchecked(last.path, MAX_PATCH_LINES.reason)
        if not MAX_FILE_BYTES.is_within(max(map(len, contents))):
            return Unchecked(last.path, TOO_LARGE_REASON, fatal=not is_media(last.path))
        old_raw, new_raw = contents
        old = SourceFile(first.old_path, old_raw) if first.old_path and not first.is_copy else None
        new = SourceFile(last.new_path, new_raw) if last.new_path else None
        if first.old_path == last.new_path and old_raw == new_raw:
            return None
        is_partial = is_reconstructed and not _matches_blob_id(old_raw, first.old_id)
        return FileChange(old, new, is_partial) if old or new else None

    def _resolve_by_applying(self, series: list[FilePatch]) -> tuple[bytes, bytes] | None:
        first, last = series[0], series[-1]
        base_source = self._base_tree.read(first.old_path) if self._has_explicit_base else None
        if base_source and (result := apply_hunks(series, base_source.raw)):
            return base_source.raw, result.content
        old_raw, new_raw = self._read_blob(first.old_path, first.old_id), self._read_blob(last.new_path, last.new_id)
        if old_raw is not None and (result := apply_hunks(series, old_raw)):
            return old_raw, result.content
        if new_raw is not None and (result := apply_hunks(series, new_raw, reverse=True)):
            return result.content, new_raw
        return None if self._has_explicit_base else self._resolve_by_path(series)

    def _resolve_by_path(self, series: list[FilePatch]) -> tuple[bytes, bytes] | None:
        """The patch may already be applied, so try both directions and take the one that matches more lines."""
        forward_fits = [
            (result.matched_line_count, (raw, result.content))
            for raw in self._read_versions(series[0].old_path)
            if (result := apply_hunks(series, raw))
        ]
        reverse_fits = [
            (result.matched_line_count, (result.content, raw))
            for raw in self._read_versions(series[-1].new_path)
            if (result := apply_hunks(series, raw, reverse=True))
        ]
        # An existing copy wins a tie, since the same patch may also edit the source of the copy.
        fits = reverse_fits + forward_fits if series[0].is_copy else forward_fits + reverse_fits
        matched_line_count, contents = max(fits, key=lambda fit: fit[0], default=(0, None))
        return contents if matched_line_count or not any(patch.hunks for patch in series) else None

    def _resolve_by_blob_id(self, first: FilePatch, last: FilePatch) -> tuple[bytes, bytes] | None:
        old_raw, new_raw = self._read_blob(first.old_path, first.old_id), self._read_blob(last.new_path, last.new_id)
        if new_raw is None and self._repository and last.new_id and (source := self._work_tree.read(last.new_path)):
            blob_id = self._repository.git.read_text("hash-object", "--", last.new_path)
            new_raw = source.raw if blob_id.startswith(last.new_id) else None
        return None if old_raw is None or new_raw is None else (old_raw, new_raw)

    def _read_blob(self, path: str, blob_id: str) -> bytes | None:
        """Return the content of `blob_id`. If `path` is empty, the file does not exist and its content is empty."""
        if not path:
            return b""
        blob = self._repository.objects.get(blob_id) if self._repository and blob_id.strip("0") else None
        return blob.data if blob and blob.kind == "blob" and MAX_FILE_BYTES.is_within(blob.size) else None

    def _read_versions(self, path: str) -> list[bytes]:
        snapshots = (self._work_tree, self._base_tree) if path else ()
        return [source.raw for snapshot in snapshots if (source := snapshot.read(path))]


def _matches_blob_id(content: bytes, blob_id: str) -> bool:
    """Return whether `content` hashes to the abbreviated `blob_id`, which proves that the hunks show the whole file."""
    blob = b"blob %d\0%b" % (len(content), content)
    return bool(blob_id) and any(algorithm(blob).hexdigest().startswith(blob_id) for algorithm in (sha1, sha256))
