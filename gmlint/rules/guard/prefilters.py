"""Cheap tests of whether a change can trigger each `guard` rule."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import (
    BASELINE_PATH,
    CONFIG_PATH,
    GITATTRIBUTES_NAME,
    GODMODE_POLICY_PATH,
    PYPROJECT_PATH,
    SECRETS_BASELINE_PATH,
    WAIVERS_DIRECTORY,
)
from gmlint.config.roles import GENERATED, has_generated_header
from gmlint.parsing.markers import has_marker_keyword

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.vcs.source import SourceFile


def may_weaken_policy(context: LintContext) -> bool:
    return any(
        source.path in (CONFIG_PATH, GODMODE_POLICY_PATH, BASELINE_PATH)
        or source.path.endswith(GITATTRIBUTES_NAME)
        or (source.path == PYPROJECT_PATH and "gmlint" in source.text)
        for source in _list_changed_sources(context)
    ) or any(map(adds_generated_header, context.file_diffs))


def may_add_waiver(context: LintContext) -> bool:
    return any(
        source.path == SECRETS_BASELINE_PATH or source.path.startswith(WAIVERS_DIRECTORY)
        for source in _list_changed_sources(context)
    ) or any(file_diff.new and has_marker_keyword(file_diff.new.source.text) for file_diff in context.all_file_diffs)


def has_protected_patterns(context: LintContext) -> bool:
    return any(config.protected.lines for config in context.policy.configs)


def adds_generated_header(file_diff: FileDiff) -> bool:
    """Return whether a handwritten file gains a header that declares it generated."""
    old, new = file_diff.old, file_diff.new
    return bool(old and new and old.role != GENERATED and has_generated_header(new.source.raw))


def _list_changed_sources(context: LintContext) -> list[SourceFile]:
    return [source for file in context.change.files for source in (file.old, file.new) if source]
