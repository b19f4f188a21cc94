"""Matches deleted files with added files, in time linear in their size and not quadratic in their number."""

from __future__ import annotations

from collections import defaultdict
from operator import attrgetter
from posixpath import basename
from typing import TYPE_CHECKING

from gmlint.limits import MAX_RENAME_CANDIDATES
from gmlint.matching import Matching

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.vcs.source import SourceFile

# As in git, two files match if they share half of the larger one.
_MIN_SIMILARITY = 0.5


def detect_renames(removed: Iterable[SourceFile], added: Iterable[SourceFile]) -> Matching[SourceFile]:
    """Match by content and file name, then by content alone, then by similarity."""
    matching = Matching(sorted(removed, key=attrgetter("path")), sorted(added, key=attrgetter("path")))
    matching.match_by_keys(lambda source: (source.raw, basename(source.path)), lambda source: source.raw)
    if matching.removed and matching.added:
        matching.match_greedily(_rank_similar_pairs(matching.removed, matching.added))
    return matching


def _rank_similar_pairs(removed: list[SourceFile], added: list[SourceFile]) -> list[tuple[int, int]]:
    """Return the pairs of indexes whose similarity is at least `_MIN_SIMILARITY`, best first."""
    old_lines = _collect_line_sets(removed)
    old_weights = {old_index: sum(map(len, lines)) for old_index, lines in old_lines.items()}
    indexes_by_line, indexes_by_name = defaultdict(list), defaultdict(list)
    for old_index, lines in old_lines.items():
        indexes_by_name[basename(removed[old_index].path)].append(old_index)
        for line in lines:
            indexes_by_line[line].append(old_index)
    scored_pairs = []
    for new_index, lines in _collect_line_sets(added).items():
        name, weight = basename(added[new_index].path), sum(map(len, lines))
        groups = [indexes_by_name[name], *_select_candidate_groups(lines, indexes_by_line)]
        for old_index in {index for group in groups if MAX_RENAME_CANDIDATES.is_within(len(group)) for index in group}:
            similarity = sum(map(len, lines & old_lines[old_index])) / max(old_weights[old_index], weight, 1)
            if similarity >= _MIN_SIMILARITY:
                scored_pairs.append((-similarity, basename(removed[old_index].path) != name, old_index, new_index))
    return [(old_index, new_index) for _, _, old_index, new_index in sorted(scored_pairs)]


def _collect_line_sets(sources: list[SourceFile]) -> dict[int, set[str]]:
    """Map the index of each text file to its stripped, non-blank lines."""
    return {
        index: set(map(str.strip, source.lines)) - {""} for index, source in enumerate(sources) if not source.is_binary
    }


def _select_candidate_groups(lines: set[str], indexes_by_line: dict[str, list[int]]) -> Iterator[list[int]]:
    """Yield the old files that contain each of the rarest `lines`, until the rest cannot reach `_MIN_SIMILARITY`.

    This is prefix filtering: every similar file contains at least one of the selected lines.
    """
    remaining_weight = sum(map(len, lines))
    required_weight = remaining_weight * _MIN_SIMILARITY
    for line in sorted(lines, key=lambda line: (len(indexes_by_line.get(line, ())), line)):
        if remaining_weight < required_weight:
            return
        yield indexes_by_line.get(line, [])
        remaining_weight -= len(line)
