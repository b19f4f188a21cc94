"""Writes the new side of a change into a directory without modifying the repository."""

from __future__ import annotations

import os
import shutil
from tempfile import TemporaryDirectory

from gmlint.vcs.git import LOCATION_VARIABLES, split_nul_fields
from gmlint.vcs.repository import Repository
from gmlint.vcs.snapshots import SUBMODULE_MODE


def export_revision(repository: Repository, head: str, output_directory: str) -> None:
    """`head` is a value of `Scope.head`. Submodules and nested repositories are copied from the work tree."""
    git, root = repository.git, repository.require_work_tree()
    rows = [row.split("\t", 1) for row in split_nul_fields(git.run("ls-files", "-z", "--stage"))]
    if head == "worktree":
        untracked_paths = split_nul_fields(git.run("ls-files", "-z", "--others", "--exclude-standard"))
        paths = [path for _, path in rows] + untracked_paths
    else:
        paths = [path for entry, path in rows if entry.startswith(SUBMODULE_MODE)]
        with TemporaryDirectory() as index_directory:
            if head != "index":
                git = git.with_environment(GIT_INDEX_FILE=os.path.join(index_directory, "index"))
                git.run("read-tree", head)
            git.run("checkout-index", "--all", f"--prefix={output_directory}/")
    for path in dict.fromkeys(paths):
        copy_entry(os.path.join(root, path), os.path.join(output_directory, path))


def list_ignored_paths(repository: Repository) -> list[str]:
    """Return the ignored paths of the work tree. A wholly ignored directory is one entry that ends in `/`."""
    return split_nul_fields(
        repository.git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    )


def copy_entry(source: str, target: str) -> None:
    """Copy a file, symlink or directory. Do nothing if `source` is missing or a special file, such as a pipe."""
    if os.path.islink(source) or os.path.isfile(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if not os.path.lexists(target):
            shutil.copy2(source, target, follow_symlinks=False)
    elif os.path.isdir(source):
        for name in set(os.listdir(source)) - {".git"}:
            copy_entry(os.path.join(source, name), os.path.join(target, name))


def build_detached_environment() -> dict[str, str]:
    """Return `os.environ` without the variables that would point git, in another directory, at this repository."""
    return {name: value for name, value in os.environ.items() if name not in (*LOCATION_VARIABLES, "GIT_PREFIX")}
