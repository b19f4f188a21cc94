"""The paths of the policy files, and their versions before and after a change."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile

CONFIG_PATH = "gmlint.toml"
PYPROJECT_PATH = "pyproject.toml"
GODMODE_POLICY_PATH = ".godmode-authorization-policy.json"
GITATTRIBUTES_NAME = ".gitattributes"
SECRETS_BASELINE_PATH = ".secrets.baseline"
BASELINE_PATH = ".gmlint/baseline.json"
WAIVERS_DIRECTORY = ".gmlint/waivers/"


class PolicyFiles:
    """Reads files from the policy snapshot of `change` (the base), and as `change` leaves them (the head)."""

    def __init__(self, change: Change) -> None:
        self._base_snapshot = change.policy_snapshot
        self._base_sources: dict[str, SourceFile | None] = {}
        # A partial file cannot be parsed, so its base version is used.
        complete_files = [file for file in change.files if not file.is_partial]
        self._head_sources: dict[str, SourceFile | None] = {file.old.path: None for file in complete_files if file.old}
        self._head_sources.update({file.path: file.new for file in complete_files if file.new})

    def read_base(self, path: str) -> SourceFile | None:
        if path not in self._base_sources:
            self._base_sources[path] = self._base_snapshot.read(path)
        return self._base_sources[path]

    def read_head(self, path: str) -> SourceFile | None:
        return self._head_sources[path] if path in self._head_sources else self.read_base(path)

    def has_changed(self, *paths: str) -> bool:
        """Return whether any of `paths` differs from the base. Under `--all`, most files of the change do not."""
        return any(
            path in self._head_sources and _get_text(self.read_base(path)) != _get_text(self._head_sources[path])
            for path in paths
        )


def _get_text(source: SourceFile | None) -> str | None:
    return source.text if source else None


def get_waiver_path(fingerprint: str) -> str:
    return f"{WAIVERS_DIRECTORY}{fingerprint}.json"


def is_whole_tree(change: Change) -> bool:
    """Return whether the scope is `--all`, in which every file counts as added even if HEAD has it."""
    return change.policy_snapshot is not change.old and change.scope.head != "patch"


def get_base_version(change: Change, old: SourceFile | None, path: str) -> SourceFile | None:
    """Return `old`, or under `--all` the version of `path` at HEAD."""
    return change.policy_snapshot.read(path) if is_whole_tree(change) else old
