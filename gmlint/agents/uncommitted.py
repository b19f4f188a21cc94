"""Stores the uncommitted files of a checkpoint in git's object store, as `git stash` would.

No ref points to the blobs, so they are never pushed and git eventually prunes them. A line that contains a secret is
stored redacted, with a checksum by which it is restored from the work tree.
"""

from __future__ import annotations

from typing import TYPE_CHECKING
from zlib import crc32

from gmlint.vcs.change import Snapshot
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from gmlint.vcs.repository import Repository

# A stored format: this separates a redacted line from the checksum of the original.
_CHECKSUM_SEPARATOR = "\x1egmlint:"


def store_uncommitted_files(
    repository: Repository, files: Mapping[str, SourceFile | None], redact: Callable[[str, SourceFile], str]
) -> dict[str, str]:
    """Store `files`, and return the blob id of each path, or the empty string for a deleted file."""
    sources = {path: source for path, source in files.items() if source}
    commands = []
    for source in sources.values():
        line_pairs = zip(source.lines, redact(source.text, source).split("\n"), strict=False)
        data = "".join(
            f"{line}\n" if line == redacted_line else f"{redacted_line}{_format_checksum(line)}\n"
            for line, redacted_line in line_pairs
        ).encode()
        commands.append(b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data))
    output = repository.git.run("fast-import", "--quiet", stdin=b"".join(commands)) if sources else b""
    return dict.fromkeys(files, "") | dict(zip(sources, output.decode().split(), strict=True))


def _format_checksum(line: str) -> str:
    return f"{_CHECKSUM_SEPARATOR}{crc32(line.encode()):08x}"


class UncommittedSnapshot(Snapshot):
    """The files for which `store_uncommitted_files` returned `blob_ids`."""

    def __init__(self, repository: Repository, blob_ids: Mapping[str, str], work_tree: Snapshot) -> None:
        self.blob_ids = blob_ids
        #: The paths whose blobs git has pruned. They are read from `work_tree`.
        self.pruned_paths: set[str] = set()
        self._repository = repository
        self._work_tree = work_tree

    def read(self, path: str) -> SourceFile | None:
        if not self.blob_ids.get(path):
            return None
        blob = self._repository.objects.get(self.blob_ids[path])
        if blob is None:
            self.pruned_paths.add(path)
            return self._work_tree.read(path)
        source = SourceFile(path, blob.data)
        if _CHECKSUM_SEPARATOR not in source.text:
            return source
        current_source = self._work_tree.read(path)
        lines_by_checksum = {_format_checksum(line): line for line in (current_source.lines if current_source else ())}
        split_lines = (line.partition(_CHECKSUM_SEPARATOR) for line in source.lines)
        lines = (lines_by_checksum.get(separator + checksum, text) for text, separator, checksum in split_lines)
        return SourceFile(path, "".join(line + "\n" for line in lines).encode())

    def list_paths(self) -> list[str]:
        return sorted(path for path, blob_id in self.blob_ids.items() if blob_id)

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        contents = {source.path: source.raw for source in map(self.read, self.list_paths()) if source}
        return Snapshot(contents).search(words)
