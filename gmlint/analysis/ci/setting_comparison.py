"""Compares two configs of one tool, setting by setting, with the comparator that each setting's semantics name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci import name_filters, path_filters, patterns, value_comparators
from gmlint.analysis.ci.model import LOWERED_THRESHOLD, ConfigLocation, ConfigRegression, get_min_severity
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.semantics import Comparator
from gmlint.analysis.ci.setting_pair import SettingPair
from gmlint.config.roles import GENERATED
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.parsing.config_formats import get_first_line

if TYPE_CHECKING:
    from gmlint.analysis.ci.config_index import HarnessIndex
    from gmlint.analysis.ci.model import ToolConfig
    from gmlint.analysis.ci.setting_pair import Loosening

# Disabling this many lint rules at once is no longer a decision about one rule.
_MIN_RULES_FOR_BULK_CHANGE = 5
_COMPARATORS = {
    Comparator.SWITCH: value_comparators.compare_switches,
    Comparator.NUMBER: value_comparators.compare_numbers,
    Comparator.RULES: value_comparators.compare_rule_lists,
    Comparator.LEVELS: value_comparators.compare_levels,
    Comparator.PATHS: path_filters.compare_path_filters,
    Comparator.NAMES: name_filters.compare_name_filters,
}


def compare_tool_configs(
    index: HarnessIndex, old: ToolConfig, new: ToolConfig, subject: Reason
) -> list[ConfigRegression]:
    """Return the regressions from `old` to `new`. `subject` identifies the tool or invocation in their reasons."""
    regressions: list[ConfigRegression] = []
    inherited_keys = []
    if removed_bases := [base for base in old.extends if base not in new.extends and not old.command]:
        inherited_keys = [
            ("", name) for base in index.iter_base_configs(old) for scope, name in base.settings if not scope
        ]
        if not inherited_keys and len(new.extends) < len(old.extends) and new.kind != "test":
            regressions.append(_create_base_regression(old, removed_bases[0].lstrip("$"), subject))
    disabled_rules: list[tuple[ConfigRegression, SettingPair, int]] = []
    for scope, name in dict.fromkeys([*old.settings, *new.settings, *inherited_keys]):
        pair = SettingPair(index, old, new, scope, name)
        if loosening := _compare_setting(pair):
            regression = _create_regression(pair, loosening, subject)
            lists_rules = pair.semantics.comparator in (Comparator.RULES, Comparator.LEVELS)
            if lists_rules and not scope and regression.severity == MEDIUM:
                disabled_rules.append((regression, pair, loosening.rule_count))
            else:
                regressions.append(regression)
    return [*regressions, _merge_rule_regressions(disabled_rules)] if disabled_rules else regressions


def _compare_setting(pair: SettingPair) -> Loosening | None:
    semantics, old_setting, new_setting = pair.semantics, pair.old_setting, pair.new_setting
    if old_setting and new_setting and old_setting.values == new_setting.values:
        return None
    is_common_scope = pair.scope in pair.old.scopes and pair.scope in pair.new.scopes
    if pair.scope and not is_common_scope and semantics.affects_selection:
        return None
    compare = _COMPARATORS[semantics.comparator]
    loosening = compare(pair)
    # A command line can override the coverage settings of an unchanged config file.
    can_override = semantics.is_min_threshold or (
        semantics.enables_coverage and new_setting and new_setting.boolean_value is False
    )
    if (loosening or (can_override and pair.new.command)) and pair.fill_from_unchanged_configs():
        return compare(pair)
    return loosening


def _merge_rule_regressions(disabled_rules: list[tuple[ConfigRegression, SettingPair, int]]) -> ConfigRegression:
    """Merge the (regression, pair, rule count) entries for the lint rules that one config disables."""
    (regression, first_pair, _), *others = disabled_rules
    if others:
        regression.reason = Reason("similar-settings", first=regression.reason, other_count=len(others))
    # A tool upgrade, or a stricter rule set, brings rules that never applied before.
    has_new_rules = (
        first_pair.added_bases
        or any(file_diff.role == GENERATED for file_diff in first_pair.index.context.all_file_diffs)
        or any(
            key not in first_pair.old.settings and value_comparators.get_rule_level(setting)
            for key, setting in first_pair.new.settings.items()
        )
    )
    rule_count = sum(count for _, pair, count in disabled_rules if pair.old_setting or not has_new_rules)
    if rule_count >= _MIN_RULES_FOR_BULK_CHANGE and first_pair.new.tool != "coverage":
        regression.severity = HIGH
    return regression


def _create_base_regression(old: ToolConfig, base: str, subject: Reason) -> ConfigRegression:
    severity = MEDIUM if re.search("recommended|strict", base) else LOW
    reason = Reason("removed-base", base=base, subject=subject)
    return ConfigRegression(LOWERED_THRESHOLD, severity, reason, None, ConfigLocation(old.source, base))


def _create_regression(pair: SettingPair, loosening: Loosening, subject: Reason) -> ConfigRegression:
    setting = Reason("setting", label=pair.label) if pair.label else Reason("positional-setting")
    if pair.scope:
        setting = Reason("scoped-setting", setting=setting, scope=pair.scope)
    effect = Reason(pair.semantics.effect, subject=subject, excluded=loosening.excluded)
    reason = Reason("loosened-setting", setting=setting, change=_describe_change(pair), effect=effect)
    new_location = pair.explicit_new_setting.location if pair.explicit_new_setting else None
    if new_location and (value := loosening.value) and not pair.new.command:
        new_location = ConfigLocation(new_location.source, value, *new_location.hints, line=get_first_line(value))
    old_location = pair.explicit_old_setting.location if pair.explicit_old_setting else None
    if not old_location and not new_location:
        old_location = ConfigLocation(pair.old.source, *pair.old.extends)
    severity = _adjust_severity(pair, loosening.severity)
    regression = ConfigRegression(pair.semantics.rule, severity, reason, new_location, old_location)
    regression.semantics, regression.other_runs_searched = pair.semantics, pair.other_runs_searched
    return regression


def _describe_change(pair: SettingPair) -> Reason:
    if not pair.new_setting:
        return Reason("setting-removed")
    if pair.semantics.comparator is Comparator.NUMBER and pair.old_setting:
        return Reason("number-changed", old=pair.old_setting.values[0], new=pair.new_setting.values[0])
    if pair.semantics.comparator is Comparator.SWITCH:
        return Reason("switched-on" if pair.semantics.loose_value else "switched-off")
    return Reason("setting-changed" if pair.old_setting else "setting-added")


def _adjust_severity(pair: SettingPair, severity: str) -> str:
    if not pair.new_setting and pair.may_have_moved:
        return LOW
    if not pair.scope:
        return severity
    if pair.new.kind != "test" and patterns.is_non_project_path(pair.scope, for_tests=False):
        return get_min_severity(severity, LOW)
    return get_min_severity(severity, MEDIUM) if pair.semantics.rule == LOWERED_THRESHOLD else severity
