"""Selects the base branch when the user names none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.vcs.git import decode_output

if TYPE_CHECKING:
    from gmlint.vcs.repository import Repository

MISSING_BASE_REMEDY = "Name a base with `--base REF` or a range, or check every file with `--all`."

REMOTE_PREFIX, LOCAL_PREFIX = "refs/remotes/origin/", "refs/heads/"
_DEFAULT_BRANCH_CANDIDATES = (
    *(REMOTE_PREFIX + name for name in ("HEAD", "main", "master")),
    *(LOCAL_PREFIX + name for name in ("main", "master")),
)
_FORMAT = "--format=%(refname) %(symref) %(upstream) %(if)%(HEAD)%(then)current%(end)"


class Branches:
    """The full ref names of the `default` branch, the `current` branch and its `upstream`. A missing one is empty."""

    def __init__(self, repository: Repository) -> None:
        output = repository.git.run("for-each-ref", _FORMAT, *_DEFAULT_BRANCH_CANDIDATES, LOCAL_PREFIX)
        rows = [line.split(" ") for line in decode_output(output).split("\n")[:-1]]
        targets = {name: target or name for name, target, _, _ in rows}
        self.default = next((targets[name] for name in _DEFAULT_BRANCH_CANDIDATES if name in targets), "")
        self.current, self.upstream = next(
            ((name, upstream) for name, _, upstream, is_current in rows if is_current), ("", "")
        )

    def get_base_ref(self) -> str:
        """Return the ref that the current branch is compared with, or the empty string for HEAD itself."""
        default_name = self.default.removeprefix(REMOTE_PREFIX).removeprefix(LOCAL_PREFIX)
        is_on_default = self.current.removeprefix(LOCAL_PREFIX) == default_name
        return self.upstream if is_on_default or not self.default else self.default


def strip_ref_prefix(ref: str) -> str:
    return ref.removeprefix("refs/remotes/").removeprefix(LOCAL_PREFIX)
