"""Selects the literals that an elision comment must contain. It is a separate module so that it loads quickly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.word_lists import load_word_lists
from gmlint.config.roles import DOCS

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileVersion


def get_elision_triggers(version: FileVersion) -> frozenset[str]:
    word_lists, old = load_word_lists("stub", ""), version.file_diff.old
    if old and old.changed_text:
        return word_lists["elision-triggers"] | word_lists["deletion-triggers"]
    return frozenset() if version.role == DOCS else word_lists["elision-triggers"]
