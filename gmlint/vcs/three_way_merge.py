"""The line-based three-way merge of one file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from gmlint.vcs.hunks import diff_lines
from gmlint.vcs.source import SourceFile

#: Cleanly merged lines and None, or our lines and their lines of a conflict.
MergeRegion: TypeAlias = tuple[list[str], list[str] | None]


def merge_files(
    base: SourceFile | None, ours: SourceFile | None, theirs: SourceFile | None, prefer_theirs: bool
) -> tuple[SourceFile | None, bool]:
    """Return the merged file and whether it had conflicts. They resolve to `ours` unless `prefer_theirs` is set."""
    base_lines, our_lines, their_lines = (source.lines if source else None for source in (base, ours, theirs))
    if their_lines in (base_lines, our_lines):
        return ours, False
    if our_lines == base_lines:
        return theirs, False
    if ours is None or theirs is None:
        return theirs if prefer_theirs else ours, True
    lines: list[str] = []
    has_conflicts = False
    for our_lines, their_lines in iter_merge_regions(base_lines or [], ours.lines, theirs.lines):
        lines += their_lines if prefer_theirs and their_lines is not None else our_lines
        has_conflicts |= their_lines is not None
    return SourceFile(ours.path, "".join(line + "\n" for line in lines).encode()), has_conflicts


def iter_merge_regions(base: list[str], ours: list[str], theirs: list[str]) -> Iterator[MergeRegion]:
    our_indexes, their_indexes = map_unchanged_lines(base, ours), map_unchanged_lines(base, theirs)
    base_start = our_start = their_start = 0
    # The lines that neither side changed split all three versions into regions that merge independently.
    for base_end in sorted(our_indexes.keys() & their_indexes.keys()):
        our_end, their_end = our_indexes[base_end], their_indexes[base_end]
        base_lines = base[base_start:base_end]
        our_lines, their_lines = ours[our_start:our_end], theirs[their_start:their_end]
        if our_lines != their_lines and base_lines not in (our_lines, their_lines):
            yield our_lines, their_lines
        else:
            yield their_lines if our_lines == base_lines else our_lines, None
        yield base[base_end : base_end + 1], None
        base_start, our_start, their_start = base_end + 1, our_end + 1, their_end + 1


def map_unchanged_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Map the index in `old` of each unchanged line to its index in `new`, and `len(old)` to `len(new)`."""
    new_indexes: dict[int, int] = {}
    old_start = new_start = 0
    for hunk in diff_lines(old, new):
        new_indexes.update(zip(range(old_start, hunk.old.start - 1), range(new_start, hunk.new.start - 1), strict=True))
        old_start, new_start = hunk.old.stop - 1, hunk.new.stop - 1
    return new_indexes | dict(zip(range(old_start, len(old) + 1), range(new_start, len(new) + 1), strict=True))
