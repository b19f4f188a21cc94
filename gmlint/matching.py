"""One-to-one matching of old items with new items, such as files, tests, functions or error handlers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")

#: Items with equal keys match. An item whose key is None matches nothing.
MatchKey: TypeAlias = Callable[[T], Hashable | None]


class Matching(Generic[T]):
    """The pairs found so far, and the items that are still unmatched. Each step considers only the latter."""

    __slots__ = ("added", "pairs", "removed")

    def __init__(self, old_items: Iterable[T], new_items: Iterable[T]) -> None:
        #: (old, new) pairs in the order of the steps, and within a step by key in the order of the old items.
        self.pairs: list[tuple[T, T]] = []
        self.removed = list(old_items)
        self.added = list(new_items)

    def match_by_keys(self, *keys: MatchKey[T]) -> Matching[T]:
        """Match by each of `keys` in turn, so give the most specific first. Equal keys match in order."""
        for get_key in keys:
            if not (self.removed and self.added):
                break
            new_indexes: dict[Hashable, list[int]] = {}
            for new_index in reversed(range(len(self.added))):
                if (key := get_key(self.added[new_index])) is not None:
                    new_indexes.setdefault(key, []).append(new_index)
            self.match_greedily(
                (old_index, candidates.pop())
                for old_index, old in enumerate(self.removed if new_indexes else ())
                if (candidates := new_indexes.get(get_key(old)))
            )
        return self

    def match_greedily(self, candidates: Iterable[tuple[int, int]]) -> Matching[T]:
        """Accept each pair of indexes into `removed` and `added` whose items are both free. Give the best first."""
        old_indexes: set[int] = set()
        new_indexes: set[int] = set()
        for old_index, new_index in candidates:
            if old_index not in old_indexes and new_index not in new_indexes:
                old_indexes.add(old_index)
                new_indexes.add(new_index)
                self.pairs.append((self.removed[old_index], self.added[new_index]))
        self.removed = [old for index, old in enumerate(self.removed) if index not in old_indexes]
        self.added = [new for index, new in enumerate(self.added) if index not in new_indexes]
        return self
