"""The comparator for settings that select tests by name, marker or tag."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci.other_runs import compute_max_severity, get_included_values
from gmlint.analysis.ci.path_filters import is_test_path
from gmlint.analysis.ci.programs import is_check_name
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.semantics import Comparator
from gmlint.analysis.ci.setting_pair import Loosening, get_static_values
from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.config.roles import TEST
from gmlint.findings import HIGH

if TYPE_CHECKING:
    from gmlint.analysis.ci.model import ToolConfig
    from gmlint.analysis.ci.setting_pair import SettingPair
    from gmlint.analysis.context import LintContext


def compare_name_filters(pair: SettingPair) -> Loosening | None:
    old_values, new_values = get_static_values(pair.old_setting), get_static_values(pair.new_setting)
    if pair.old_setting and old_values != pair.old_setting.values:
        return None
    if "^$" in new_values and "^$" not in old_values:
        return Loosening(HIGH, Reason("any-test"), "^$")
    old_included, old_excluded = _parse_filter(old_values, pair.semantics.is_allowlist)
    new_included, new_excluded = _parse_filter(new_values, pair.semantics.is_allowlist)
    excluded = [
        name
        for name in new_excluded
        if name not in old_excluded
        and not _is_new_marker(pair.index.context, name)
        and (not pair.semantics.lists_tasks or is_check_name(name))
    ]
    if excluded:
        severity = compute_max_severity(pair, lambda other: all(_is_included(other, name) for name in excluded))
        return Loosening(severity, Reason("matching-names", names=excluded))
    if new_included and (not old_included or set(new_included) < set(old_included)):
        severity = compute_max_severity(pair, lambda other: any(_is_excluded(other, name) for name in new_included))
        return Loosening(severity, Reason("other-names", names=new_included))
    return None


def _parse_filter(expressions: list[str], is_allowlist: bool) -> tuple[list[str], list[str]]:
    """Return the names that `expressions` include, and those that they exclude."""
    included: list[str] = []
    excluded: list[str] = []
    for expression in expressions:
        # `negation_depth` is the depth of the outermost negated group, or -1 outside one.
        depth, negation_depth, is_negated = 0, -1, False
        for token in re.findall(r"\(\?!|!=|!~|[()!]|^~|\w[\w.:/-]*+", expression):
            if token in ("(", "(?!"):
                if negation_depth < 0 and (is_negated or token != "("):
                    negation_depth = depth
                depth, is_negated = depth + 1, False
            elif token == ")":
                depth -= 1
                negation_depth = -1 if depth <= negation_depth else negation_depth
            elif token in ("not", "!", "!=", "!~", "~"):
                is_negated = True
            elif token not in load_word_list("filter-keywords") or (token == expression != "true"):
                (excluded if (is_negated or negation_depth >= 0) == is_allowlist else included).append(token)
                is_negated = False
    return included, excluded


def _is_included(config: ToolConfig, name: str) -> bool:
    included, _ = _parse_filter(get_included_values(config, Comparator.NAMES), is_allowlist=True)
    return name in included or any(name in path for path in get_included_values(config, Comparator.PATHS))


def _is_excluded(config: ToolConfig, name: str) -> bool:
    return any(
        name in _parse_filter(setting.static_values, setting.semantics.is_allowlist)[1]
        for setting in config.settings.values()
        if setting.semantics.comparator is Comparator.NAMES
    )


def _is_new_marker(context: LintContext, marker: str) -> bool:
    """Return whether only added tests can have `marker`, so that excluding it affects no test that ran before."""
    marked_files = [
        (file_diff.old, file_diff.new)
        for file_diff in context.file_diffs
        if file_diff.role == TEST
        and file_diff.new
        and marker in file_diff.new.changed_text
        and is_test_path(file_diff.path)
        and not file_diff.path.endswith("conftest.py")
    ]
    if not marked_files or any(old and not _contains_test_declaration(new.changed_text) for old, new in marked_files):
        return False
    return not context.find_test_files_containing(marker, is_new=False)


def _contains_test_declaration(text: str) -> bool:
    return any(prefix in text for prefix in load_word_list("test-declarations"))
