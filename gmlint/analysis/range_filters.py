"""Builds the byte-range filters that restrict which statements are lowered."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.ir.statements import RangeFilter
    from gmlint.vcs.source import SourceFile


def make_line_filter(source: SourceFile, indexes: Iterable[int]) -> RangeFilter:
    """Return a filter that accepts the ranges that overlap a line at one of the zero-based `indexes`."""
    ranges = [(source.get_line_offset(index + 1), source.get_line_offset(index + 2)) for index in sorted(set(indexes))]
    starts, ends = [start for start, _ in ranges], [end for _, end in ranges]
    return lambda start, end: bisect_right(ends, start) < bisect_left(starts, end)


def make_name_filter(source: SourceFile, names: Iterable[str]) -> RangeFilter:
    """Return a filter that accepts the ranges that contain one of `names` as a whole word."""
    data, offsets = source.data, []
    for name in {name.encode() for name in names if name}:
        offset = data.find(name)
        while offset >= 0:
            end = offset + len(name)
            if not any(
                neighbor.isalnum() or neighbor == b"_" for neighbor in (data[offset - 1 : offset], data[end : end + 1])
            ):
                offsets.append(offset)
            offset = data.find(name, end)
    offsets.sort()
    return lambda start, end: bisect_left(offsets, start) < bisect_left(offsets, end)
