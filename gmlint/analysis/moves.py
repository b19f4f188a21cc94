"""Decides whether code on changed lines only moved: the opposite side of the change has it on changed lines too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileDiff, FileVersion

Key = TypeVar("Key", bound=Hashable)


class MoveDetector(Generic[Key]):
    """The multiset of keys that `extract_keys` finds on one side of `file_diffs`, computed on first use.

    Index the old side to ask whether an addition came from elsewhere. Index the new side, with `is_new`, to ask
    whether a removal went elsewhere.
    """

    def __init__(
        self,
        file_diffs: Iterable[FileDiff],
        extract_keys: Callable[[FileVersion], Iterable[Key]],
        *,
        is_new: bool = False,
    ) -> None:
        self._file_diffs = file_diffs
        self._extract_keys = extract_keys
        self._is_new = is_new

    @cached_property
    def counts(self) -> Counter[Key]:
        versions = (file_diff.new if self._is_new else file_diff.old for file_diff in self._file_diffs)
        return Counter(key for version in versions if version for key in self._extract_keys(version))

    def __contains__(self, key: Key) -> bool:
        return self.counts[key] > 0

    def consume(self, key: Key) -> bool:
        """Use up one occurrence of `key`, if any is left, so that one removal explains only one addition."""
        if key not in self:
            return False
        self.counts[key] -= 1
        return True


def extract_changed_lines(version: FileVersion) -> Iterable[str]:
    """Return the changed lines of `version` without indentation, which a move often alters."""
    return map(str.strip, version.changed_text.split("\n"))


def extract_all_lines(version: FileVersion) -> Iterable[str]:
    """Return every line of `version` without indentation, for code that counts as moved if it is also a copy."""
    return map(str.strip, version.source.lines)
