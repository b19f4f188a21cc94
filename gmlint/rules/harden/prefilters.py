"""Cheap tests that decide whether a `harden` rule is loaded for a file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.word_lists import load_word_lists

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff


def has_removed_guard_triggers(context: LintContext, file_diff: FileDiff) -> bool:
    """Return whether one of `guard-triggers` is more frequent in the removed lines than in the added code."""
    old, new = file_diff.old, file_diff.new
    if not old or not new or not old.language or file_diff.is_partial:
        return False
    # A check that is commented out still contains its triggers.
    added_lines = new.lowercase_changed_text.split("\n")
    added_code = "\n".join([line for line in added_lines if not line.lstrip().startswith(("# ", "//"))])
    removed_text, triggers = old.lowercase_changed_text, load_word_lists("harden", old.dialect)["guard-triggers"]
    return any(
        trigger in removed_text and removed_text.count(trigger) > added_code.count(trigger) for trigger in triggers
    )
