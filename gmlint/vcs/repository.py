"""Locates a repository and resolves revisions to commits."""

from __future__ import annotations

import os

from gmlint.errors import GmlintError
from gmlint.vcs.git import LOCATION_VARIABLES, Git, decode_output, encode_input
from gmlint.vcs.objects import ObjectReader

_EMPTY_TREE_IDS = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_LAYOUT_OPTIONS = ("--is-inside-work-tree", "--is-shallow-repository", "--show-object-format", "--show-cdup")

CHERRY_PICK_HEAD = "CHERRY_PICK_HEAD"
UNSHALLOW_REMEDY = (
    "Run `git fetch --unshallow origin` (`fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` in GitLab)."
)


class Commit:
    """The ids in the header of a commit object."""

    __slots__ = ("id", "parents", "tree")

    def __init__(self, commit_id: str, data: bytes) -> None:
        tree_line, *lines = decode_output(data.partition(b"\n\n")[0]).split("\n")
        self.id = commit_id
        self.tree = tree_line.removeprefix("tree ")
        #: A shallow clone may lack these commits.
        self.parents = [line.removeprefix("parent ") for line in lines if line.startswith("parent ")]


class Repository:
    """The repository that contains `project`. The constructor only starts git; call `wait` once before any use."""

    def __init__(self, project: str | os.PathLike[str] | None = None) -> None:
        self.directory = os.path.realpath(project or ".")
        self.git = Git(self.directory, _build_environment(self.directory, is_explicit=project is not None))
        #: The top-level directory of the work tree, or None in a bare repository.
        self.root: str | None = None
        self.objects = ObjectReader(self.git)
        self.objects.start()
        self._layout_process = self.git.start("rev-parse", *_LAYOUT_OPTIONS, "--absolute-git-dir")

    def wait(self) -> Repository:
        output = decode_output(self._layout_process.read_output()).removesuffix("\n")
        inside_flag, shallow_flag, object_format, path_lines = output.split("\n", 3)
        # Without a work tree, `--show-cdup` prints no line.
        first_path, newline, second_path = path_lines.partition("\n")
        self.root = os.path.normpath(os.path.join(self.directory, first_path)) if newline else None
        #: The git directory of this work tree, not the common one.
        self.git_dir = os.path.normpath(second_path if newline else first_path)
        self.is_shallow = shallow_flag == "true"
        self.empty_tree = _EMPTY_TREE_IDS[object_format]
        if self.root:
            # This makes every path in git's arguments and output relative to the root.
            self.git.directory = self.root
            self.directory = self.directory if inside_flag == "true" else self.root
        return self

    def close(self) -> None:
        self.objects.close()

    def require_work_tree(self) -> str:
        """Return `root`, or raise in a bare repository."""
        if self.root is None:
            raise GmlintError("there is no work tree here", "Run gmlint in a checkout, or give a range: `A..B`.")
        return self.root

    def stage(self, paths: list[str]) -> None:
        """Update the index from the work tree at `paths`, which are gmlint's own files. Deletions are staged too."""
        self.git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=encode_input("\0".join([*paths, ""])))

    def find_commit(self, revision: str) -> Commit | None:
        git_object = self.objects.get(revision)
        if (
            not git_object
            and revision == "HEAD"
            and self.git.run("rev-parse", "-q", "--verify", "HEAD", allowed_statuses=(0, 1))
        ):
            # Returning None would make this look like a repository without commits.
            raise GmlintError("HEAD names a commit that this repository does not have", "Run `git fsck`.")
        if git_object and git_object.kind == "tag":
            git_object = self.objects.get(git_object.id + "^{}")
        return Commit(git_object.id, git_object.data) if git_object and git_object.kind == "commit" else None

    def require_commit(self, revision: str) -> Commit:
        if commit := self.find_commit(revision):
            return commit
        if self.is_shallow:
            remedy = f"This clone is shallow. {UNSHALLOW_REMEDY}"
        elif "~" in revision and (tip := self.find_commit(tip_name := revision.partition("~")[0])):
            commit_count = int(self.git.read_text("rev-list", "--count", "--first-parent", tip.id))
            remedy = f"The first commit is `{tip_name}~{commit_count - 1}`."
        else:
            remedy = "Check the spelling, or `git fetch` it first."
        raise GmlintError(f"`{revision}` is not a commit in this repository", remedy)

    def require_first_parent(self, commit: Commit) -> Commit | None:
        """Return None for a root commit, and raise if the clone lacks the parent."""
        return self.require_commit(commit.parents[0]) if commit.parents else None

    def find_merge_base(self, base: Commit, *heads: Commit) -> Commit | None:
        """Return the merge base of `base` and a hypothetical merge of `heads`."""
        if any(base.id == head.id or base.id in head.parents for head in heads):
            return base
        commit_id = self.git.read_text("merge-base", base.id, *[head.id for head in heads], allowed_statuses=(0, 1))
        return self.require_commit(commit_id) if commit_id else None

    def require_merge_base(self, base_name: str, base: Commit, *heads: Commit) -> Commit:
        """Like `find_merge_base`, but raise if there is none. The error refers to `base` as `base_name`."""
        if merge_base := self.find_merge_base(base, *heads):
            return merge_base
        if self.is_shallow:
            cause = f"this clone is too shallow to show where the change left `{base_name}`"
            raise GmlintError(cause, UNSHALLOW_REMEDY)
        remedy = "Name a base that does with `--base REF`, or check every file with `--all`."
        raise GmlintError(f"`{base_name}` shares no history with {heads[0].id[:12]}", remedy)

    def get_merge_heads(self) -> list[str]:
        """Return the incoming revisions of a merge or cherry-pick in progress."""
        try:
            with open(os.path.join(self.git_dir, "MERGE_HEAD"), "rb") as file:
                return decode_output(file.read()).split()
        except FileNotFoundError:
            # During the pre-merge-commit hook, only these variables record the merge.
            commit_ids = sorted(name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
            return [revision for revision in commit_ids or [CHERRY_PICK_HEAD] if self.find_commit(revision)]

    def to_relative_path(self, path: str | os.PathLike[str]) -> str | None:
        """Return `path` relative to the root with `/` separators: empty for the root itself, and None outside it."""
        root = self.root or self.directory
        absolute_path = os.path.normpath(os.path.join(self.directory, path))
        directory, name = os.path.split(absolute_path)
        # The repository may be reached through symlinks. The last component is resolved only as a last resort.
        candidates = (os.path.join(os.path.realpath(directory), name), absolute_path, os.path.realpath(absolute_path))
        for candidate in candidates:
            if os.path.normcase(os.path.join(candidate, "")).startswith(os.path.normcase(os.path.join(root, ""))):
                return candidate[len(root) :].replace(os.sep, "/").strip("/")
        return None


def _build_environment(directory: str, is_explicit: bool) -> dict[str, str]:
    """Return the environment for git in `directory`. `is_explicit` says whether the user named that directory.

    The variables that git sets for a hook are valid only in the root of the repository that ran the hook.
    """
    env = dict(os.environ)
    for name in ("GIT_DIR", "GIT_WORK_TREE"):
        if env.get(name):
            env[name] = os.path.abspath(env[name])
    if "GIT_DIR" in env or (is_explicit and "GIT_INDEX_FILE" in env):
        detached_env = {name: value for name, value in env.items() if name not in LOCATION_VARIABLES}
        processes = [
            git.start("rev-parse", "--absolute-git-dir") for git in (Git(directory, detached_env), Git(".", env))
        ]
        discovered_git_dir, inherited_git_dir = [
            process.read_output(allowed_statuses=(0, 128)) for process in processes
        ]
        if discovered_git_dir == inherited_git_dir and "GIT_WORK_TREE" not in env:
            env.pop("GIT_DIR", None)
        elif discovered_git_dir and discovered_git_dir != inherited_git_dir and is_explicit:
            return detached_env
    return env
