"""Cheap tests that decide whether a `swallow` rule is loaded for a file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.roles import SOURCE

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff


def has_candidate_lines(context: LintContext, file_diff: FileDiff) -> bool:
    if not file_diff.new or not file_diff.new.language or file_diff.role != SOURCE:
        return False
    # A change without code does not need this module.
    from gmlint.analysis.error_handling.prefilter import find_all_candidate_lines

    return file_diff.new in context.get_analysis(find_all_candidate_lines)


def _is_script_candidate(file_diff: FileDiff) -> bool:
    version = file_diff.new
    return bool(
        version and not version.language and (version.path.endswith("sh") or version.source.text.startswith("#!"))
    )


def is_dropped_error_candidate(context: LintContext, file_diff: FileDiff) -> bool:
    return _is_script_candidate(file_diff) or has_candidate_lines(context, file_diff)
