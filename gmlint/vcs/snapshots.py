"""Snapshots that read from a git tree or from the index."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gmlint.errors import GmlintError
from gmlint.vcs.change import MEDIA_SUFFIXES, Snapshot, is_media
from gmlint.vcs.git import MISSING_BLOBS_REMEDY, decode_output, encode_input, split_nul_fields
from gmlint.vcs.objects import MAX_BLOB_BYTES, GitObject
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gmlint.vcs.repository import Repository

FILE_MODE, DIRECTORY_MODE, SYMLINK_MODE, SUBMODULE_MODE = "100644", "40000", "120000", "160000"


class TreeEntry(NamedTuple):
    """The octal `mode` and object `id` at a path. For a file on disk, `id` is empty or all zeros."""

    mode: str
    id: str = ""


def is_file_mode(mode: str) -> bool:
    return mode.startswith("100")


def require_object(git_object: GitObject | None, name: str) -> GitObject:
    """Return `git_object`, which must exist because a tree or the index refers to it as `name`."""
    if git_object is None:
        raise GmlintError(f"git does not have the content of `{name}`", MISSING_BLOBS_REMEDY)
    return git_object


class GitSnapshot(Snapshot):
    """The base class of snapshots that are backed by a repository."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def get_entry(self, path: str) -> TreeEntry | None:
        raise NotImplementedError

    def read(self, path: str) -> SourceFile | None:
        entry = self.get_entry(path)
        if entry is None or not is_file_mode(entry.mode):
            return None
        blob = require_object(self.repository.objects.get(entry.id), path)
        return SourceFile(path, blob.data) if blob.size <= MAX_BLOB_BYTES else None

    def close(self) -> None:
        self.repository.close()

    def _run_grep(self, words: Iterable[str], path_substrings: Sequence[str], target: str) -> list[str]:
        """Implement `search`. `target` is a tree id, `--cached` or `--untracked`."""
        patterns = "".join(word + "\n" for word in words if word).encode("utf-8", "surrogateescape")
        if not patterns:
            return []
        # `--text`, because an attribute can mark any file as binary.
        options = ("-z", "-l", "-w", "-F", "--text", "--no-color", "--no-recurse-submodules", "-f", "-")
        pathspecs = [f":(icase)*{substring}*" for substring in path_substrings]
        # Decompression dominates the run time, and media is often most of a repository.
        pathspecs += [f":!*.{suffix}" for suffix in MEDIA_SUFFIXES.split()]
        process = self.repository.git.start("grep", *options, target, "--", *pathspecs, literal_pathspecs=False)
        names = split_nul_fields(process.read_output(patterns, allowed_statuses=(0, 1)))
        return sorted({name.removeprefix(target + ":") for name in names if not is_media(name)})


class TreeSnapshot(GitSnapshot):
    """The files of a tree. Subtrees are cached, so that looking up a missing file needs no request to git."""

    def __init__(self, repository: Repository, tree_id: str) -> None:
        super().__init__(repository)
        self.id = tree_id
        self._trees: dict[str, dict[bytes, tuple[bytes, bytes]]] = {}

    def get_entry(self, path: str) -> TreeEntry | None:
        mode, object_id = DIRECTORY_MODE, self.id
        for name in encode_input(path).split(b"/"):
            if mode != DIRECTORY_MODE or (raw_entry := self._read_tree(object_id).get(name)) is None:
                return None
            raw_mode, raw_id = raw_entry
            mode, object_id = decode_output(raw_mode).lstrip("0"), raw_id.hex()
        return TreeEntry(mode, object_id)

    def _read_tree(self, tree_id: str) -> dict[bytes, tuple[bytes, bytes]]:
        """Return the undecoded mode and object id of each name in a tree object."""
        if tree_id not in self._trees:
            data = require_object(self.repository.objects.get(tree_id), tree_id).data
            entries, start, id_length = {}, 0, len(tree_id) // 2
            while (end := data.find(b"\0", start)) > 0:
                mode, _, name = data[start:end].partition(b" ")
                start = end + 1 + id_length
                entries[name] = mode, data[end + 1 : start]
            self._trees[tree_id] = entries
        return self._trees[tree_id]

    @cached_property
    def _paths(self) -> list[str]:
        rows = split_nul_fields(self.repository.git.run("ls-tree", "-r", "-z", "--full-tree", self.id))
        return sorted(row.partition("\t")[2] for row in rows if is_file_mode(row))

    def list_paths(self) -> list[str]:
        return self._paths

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        return self._run_grep(words, path_substrings, self.id)


class IndexSnapshot(GitSnapshot):
    """The staged files."""

    #: A tree, and the only paths at which the index differs from it. With it, a lookup need not list the index.
    base_tree_delta: tuple[TreeSnapshot, set[str]] | None = None

    @cached_property
    def _stage_info(self) -> dict[str, str]:
        """The text `MODE ID STAGE` of each path."""
        rows = (row.partition("\t") for row in split_nul_fields(self.repository.git.run("ls-files", "-z", "--stage")))
        return {path: info for info, _, path in rows}

    def get_entry(self, path: str) -> TreeEntry | None:
        if self.base_tree_delta:
            base_tree, changed_paths = self.base_tree_delta
            if path not in changed_paths:
                return base_tree.get_entry(path)
        if path not in self._stage_info:
            return None
        mode, object_id, _ = self._stage_info[path].split(" ")
        return TreeEntry(mode, object_id)

    def list_paths(self) -> list[str]:
        return sorted(path for path, info in self._stage_info.items() if is_file_mode(info))

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        return self._run_grep(words, path_substrings, "--cached")
