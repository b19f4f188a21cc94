"""A snapshot with some of its files replaced."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.vcs.change import Snapshot

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from gmlint.vcs.source import SourceFile


class OverlaySnapshot(Snapshot):
    """The snapshot `base`, except at the paths in `overrides`. An override of None deletes the file."""

    def __init__(self, base: Snapshot, overrides: Mapping[str, bytes | None]) -> None:
        super().__init__({path: raw for path, raw in overrides.items() if raw is not None})
        self._base = base
        self._overrides = overrides

    def read(self, path: str) -> SourceFile | None:
        return super().read(path) if path in self._overrides else self._base.read(path)

    def list_paths(self) -> list[str]:
        return self._merge_paths(self._base.list_paths(), super().list_paths())

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        words = list(words)
        return self._merge_paths(self._base.search(words, path_substrings), super().search(words))

    def close(self) -> None:
        self._base.close()

    def _merge_paths(self, base_paths: list[str], override_paths: list[str]) -> list[str]:
        return sorted([path for path in base_paths if path not in self._overrides] + override_paths)
