"""Computes the line diff of two texts.

`git diff` is not used: its result depends on attributes, line endings and encoding, and it cannot read an editor's
unsaved buffer.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from itertools import count

from gmlint.limits import MAX_DIFF_DEPTH


class Hunk:
    """The line numbers `old` were replaced by `new`. An empty range starts at the line that follows the gap."""

    __slots__ = ("new", "old")

    def __init__(self, old: range, new: range) -> None:
        self.old = old
        self.new = new


def diff_lines(old: list[str], new: list[str]) -> list[Hunk]:
    """Return the hunks by the patience diff algorithm, which takes near-linear time however the lines moved."""
    hunks = []
    regions = [(0, len(old), 0, len(new), MAX_DIFF_DEPTH.maximum)]
    while regions:
        old_start, old_end, new_start, new_end, remaining_depth = regions.pop()
        while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
            old_start += 1
            new_start += 1
        while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end -= 1
            new_end -= 1
        can_split = remaining_depth and old_start < old_end and new_start < new_end
        if can_split and (anchors := _find_anchors(old[old_start:old_end], new[new_start:new_end])):
            for old_offset, new_offset in [*reversed(anchors), (-1, -1)]:
                old_gap, new_gap = old_start + old_offset + 1, new_start + new_offset + 1
                if (old_gap < old_end or new_gap < new_end) and old[old_gap:old_end] != new[new_gap:new_end]:
                    regions.append((old_gap, old_end, new_gap, new_end, remaining_depth - 1))
                old_end, new_end = old_gap - 1, new_gap - 1
        elif old_start < old_end or new_start < new_end:
            hunks.append(Hunk(range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1)))
    return hunks


def _find_anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return the index pairs of the longest common subsequence of the lines that are unique in both lists."""
    old_counts, new_counts = Counter(old), Counter(new)
    new_index_by_line = dict(zip(new, count()))
    pairs = [
        (old_index, new_index_by_line[line])
        for old_index, line in enumerate(old)
        if old_counts[line] == 1 == new_counts.get(line)
    ]
    new_indexes = [new_index for _, new_index in pairs]
    if new_indexes == sorted(new_indexes):
        return pairs
    # The longest increasing subsequence of `new_indexes`.
    tails: list[int] = []
    lengths = []
    for new_index in new_indexes:
        length = bisect_left(tails, new_index)
        tails[length : length + 1] = [new_index]
        lengths.append(length)
    anchors: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(anchors) - 1:
            anchors.append(pair)
    return anchors[::-1]
