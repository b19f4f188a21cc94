"""Finds the stored snapshots that a change deleted, loosened or recorded again."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.moves import MoveDetector, extract_all_lines
from gmlint.config.roles import TEST
from gmlint.data import load_table
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.words import find_identifiers

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion

_SNAPSHOT_SUFFIXES = (".snap", ".ambr", ".snapshot")
_ENTRY_PREFIXES = ("exports[", "# name:")
_METADATA_PREFIXES = ("//", "#", "exports[", "source:", "assertion_line:", "expression:")
# How a snapshot stores a matcher that accepts any value of a type.
_TYPE_MATCHER = "Any<"


class SnapshotChangeKind(Enum):
    """What happened to a stored snapshot."""

    #: The file is deleted while its test remains.
    DELETED = auto()
    #: A type matcher replaces an exact value.
    LOOSENED = auto()
    REWRITTEN = auto()


class SnapshotChange(NamedTuple):
    """A snapshot file that lost a value, first at `old_line`."""

    kind: SnapshotChangeKind
    file_diff: FileDiff
    old_line: int


def is_possible_snapshot(file_diff: FileDiff) -> bool:
    """Return whether `file_diff` edits or deletes a data file whose path suggests a snapshot."""
    return bool(file_diff.old and not file_diff.old.language) and _has_snapshot_word(file_diff.path)


def _has_snapshot_word(path: str) -> bool:
    return any(word in path.lower() for word in load_table("runners")["snapshot_path_words"])


def _is_snapshot(file_diff: FileDiff) -> bool:
    path = file_diff.path
    if path.endswith(_SNAPSHOT_SUFFIXES) or "__snapshots__/" in path:
        return True
    return file_diff.role == TEST and _has_snapshot_word(path) and not get_language_by_suffix(path)


def find_snapshot_changes(context: LintContext) -> list[SnapshotChange]:
    if not any(map(is_possible_snapshot, context.file_diffs)):
        return []
    changes = []
    for file_diff in filter(_is_snapshot, context.file_diffs):
        old, new = file_diff.old, file_diff.new
        if old and not new and _is_still_used(context, file_diff):
            changes.append(SnapshotChange(SnapshotChangeKind.DELETED, file_diff, 1))
        elif old and new and (old_line := _find_removed_value(old, new)):
            is_loosened = new.changed_text.count(_TYPE_MATCHER) > old.changed_text.count(_TYPE_MATCHER)
            kind = SnapshotChangeKind.LOOSENED if is_loosened else SnapshotChangeKind.REWRITTEN
            changes.append(SnapshotChange(kind, file_diff, old_line))
    return changes


def _find_removed_value(old: FileVersion, new: FileVersion) -> int | None:
    """Return the number of the first line of `old` with a value that is nowhere in `new`."""
    new_lines = MoveDetector([new.file_diff], extract_all_lines, is_new=True)
    for hunk in old.file_diff.hunks:
        removed_lines = old.source.lines[hunk.old.start - 1 : hunk.old.stop - 1]
        # The deletion of a whole entry removes an obsolete snapshot.
        if not hunk.new and any(line.startswith(_ENTRY_PREFIXES) for line in removed_lines):
            continue
        for line_number, line in enumerate(removed_lines, hunk.old.start):
            if line.strip() not in new_lines and not line.startswith(_METADATA_PREFIXES):
                return line_number
    return None


def _get_test_path(snapshot: FileDiff) -> str:
    return snapshot.path.replace("__snapshots__/", "").removesuffix(".snap").replace(".ambr", ".py")


def _is_still_used(context: LintContext, snapshot: FileDiff) -> bool:
    path = _get_test_path(snapshot)
    is_test_changed = any(file_diff.path == path for file_diff in context.all_file_diffs)
    test_source = None if is_test_changed else context.change.new.read(path)
    may_have_moved = any(_is_snapshot(file_diff) and not file_diff.old for file_diff in context.file_diffs)
    return bool(test_source and not may_have_moved and "toMatchSnapshot(" in test_source.text)


def is_snapshot_change_explained(context: LintContext, snapshot: FileDiff) -> bool:
    """Return whether the change edits the test that records `snapshot`, or code which that test reaches."""
    # A change that only deletes or loosens snapshots does not need this analysis, which is slow to import.
    from gmlint.analysis.impact.change_impact import ChangeImpactAnalysis

    other_diffs = [file_diff for file_diff in context.all_file_diffs if not _is_snapshot(file_diff)]
    if all(file_diff.path.endswith((".md", ".rst")) for file_diff in other_diffs):
        return False
    if any(file_diff.role == snapshot.role for file_diff in other_diffs):
        return True
    test_source = context.change.new.read(_get_test_path(snapshot))
    if not test_source or test_source.path == snapshot.path:
        return True
    return context.get_analysis(ChangeImpactAnalysis).is_reachable(set(find_identifiers(test_source.text)))
