"""A temporary checkout of the project, with the dependencies that its tests need."""

from __future__ import annotations

import os
import re
import stat
import sys
from pathlib import Path

from gmlint.execution.overlays import FileContents
from gmlint.vcs.export import copy_entry, export_revision, list_ignored_paths
from gmlint.vcs.repository import Repository

# Tools write to these directories, so linking them would modify the user's work tree.
_CACHE_DIRECTORIES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


class TemporaryCheckout:
    """A copy of the project at `head`, in the empty `temporary_directory`, which the caller deletes."""

    def __init__(self, repository: Repository, head: str, temporary_directory: Path) -> None:
        self.original_root = Path(repository.require_work_tree())
        self.temporary_directory = temporary_directory
        self.root = temporary_directory / "copy" / (self.original_root.name or "project")
        #: The directory of the checkout that corresponds to the user's working directory.
        self.working_directory = self.root / Path(repository.directory).relative_to(self.original_root)
        self.working_directory.mkdir(parents=True)
        export_revision(repository, head, str(self.root))
        self._redirect_symlinks()
        for path in list_ignored_paths(repository):
            self._add_ignored_path(self.original_root / path, self.root / path)

    def write_files(self, files: FileContents) -> FileContents:
        """Write `files`, and return the previous contents."""
        undo_overlay: FileContents = {}
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            file = self.root / path
            if not self._contains_path(file.parent) or (file.is_dir() and not file.is_symlink()):
                continue
            undo_overlay[path] = file.read_bytes() if file.is_file() else None
            if file.is_file() and not file.is_symlink():
                # The checkout preserves file modes, and the original may be read-only.
                file.chmod(file.stat().st_mode | stat.S_IWUSR)
            if content is None or file.is_symlink():
                file.unlink(missing_ok=True)
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            elif undo_overlay[path] is not None:
                self._remove_empty_directories(file.parent)
        return undo_overlay

    def to_relative_path(self, path: str) -> str:
        """Convert `path`, as a test runner prints it, to a POSIX path relative to `root`."""
        return os.path.relpath((self.working_directory / path).resolve(), self.root).replace(os.sep, "/")

    def redirect_paths(self, text: str) -> str:
        """Rewrite each path under `original_root` in `text`, an argument or a variable, to point into the checkout."""

        def redirect_match(match: re.Match[str]) -> str:
            path = Path(str(self.root) + match[1])
            return str(self.root) + match[1] if os.path.exists(path) and self._contains_path(path) else match[0]

        return re.sub(
            re.escape(str(self.original_root)) + r"""((?:[/\\][^\s:;"']*)?)(?=[\s:;"']|$)""", redirect_match, text
        )

    def _contains_path(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def _remove_empty_directories(self, directory: Path) -> None:
        """Remove `directory` and its parents while empty, since Python would import them as namespace packages."""
        while not self.working_directory.is_relative_to(directory) and not any(directory.iterdir()):
            directory.rmdir()
            directory = directory.parent

    def _redirect_symlinks(self) -> None:
        for directory, directories, files in os.walk(self.root):
            for link in filter(Path.is_symlink, (Path(directory, name) for name in directories + files)):
                if (target := link.readlink()).is_relative_to(self.original_root):
                    link.unlink()
                    link.symlink_to(self.root / target.relative_to(self.original_root))

    def _add_ignored_path(self, source: Path, target: Path) -> None:
        """Add the git-ignored `source` if tests need it. Other ignored directories may be built from the new source."""
        if os.path.lexists(target) or not target.parent.is_dir() or not self._contains_path(target.parent):
            return
        if source.name == "node_modules":
            self._link_node_modules(source, target)
        elif (source / "pyvenv.cfg").exists() or (source / "conda-meta").exists():
            _link_directory(target, source)
        elif source.name == "vendor" or (source.is_file() and source.suffix != ".pyc"):
            copy_entry(str(source), str(target))

    def _link_node_modules(self, source: Path, target: Path) -> None:
        """Link each package in `source`.

        A workspace package of the project is linked to its version in the checkout.
        """
        target.mkdir()
        for entry in source.iterdir():
            real_path = Path(os.path.realpath(entry))
            if entry.name in _CACHE_DIRECTORIES or not real_path.exists():
                continue
            if entry.name.startswith("@") and real_path.is_dir():
                self._link_node_modules(entry, target / entry.name)
            elif real_path.is_file():
                copy_entry(str(real_path), str(target / entry.name))
            elif (
                real_path.is_relative_to(self.original_root)
                and "node_modules" not in real_path.relative_to(self.original_root).parts
            ):
                _link_directory(target / entry.name, self.root / real_path.relative_to(self.original_root))
            else:
                _link_directory(target / entry.name, real_path)


def _link_directory(link: Path, directory: Path) -> None:
    if sys.platform == "win32":
        import _winapi

        # A symbolic link needs a privilege that most accounts lack.
        _winapi.CreateJunction(str(directory), str(link))
    else:
        link.symlink_to(directory)
