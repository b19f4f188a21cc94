"""The comparators for settings whose value is a switch, a number, a list of lint rules or a rule's level."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import TYPE_CHECKING

from gmlint.analysis.ci.programs import is_check_name
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.semantics import Comparator
from gmlint.analysis.ci.setting_pair import Loosening
from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.findings import HIGH, LOW, MEDIUM

if TYPE_CHECKING:
    from gmlint.analysis.ci.model import Setting, ToolConfig
    from gmlint.analysis.ci.setting_pair import SettingPair


class RuleLevel(IntEnum):
    """The strictness of a lint rule or a type-checking mode. Only `OFF` is false."""

    OFF = 0
    WARN = 1
    STANDARD = 2
    ERROR = 3


def compare_switches(pair: SettingPair) -> Loosening | None:
    old_value = _resolve_switch(pair, pair.old, pair.old_setting)
    new_value = _resolve_switch(pair, pair.new, pair.new_setting)
    loose_value = pair.semantics.loose_value
    if old_value is (not loose_value) and new_value is loose_value:
        return Loosening(_get_coverage_severity(pair) if pair.semantics.enables_coverage else pair.semantics.severity)
    return None


def _resolve_switch(pair: SettingPair, config: ToolConfig, setting: Setting | None) -> bool | None:
    """Return the value of `setting`, or its default in `config` if it is None."""
    if setting:
        return setting.boolean_value
    if parent_name := pair.semantics.default_from:
        parent = config.get_global_setting(parent_name) or pair.index.find_inherited_setting(config, parent_name)
        return parent.boolean_value if parent else pair.index.is_on_by_default(config, parent_name)
    return pair.semantics.on_by_default or pair.index.is_on_by_default(config, pair.name)


def _get_coverage_severity(pair: SettingPair) -> str:
    """A run that stops measuring coverage matters only if no other run measures it, and a threshold is set."""
    files = pair.index.active_files
    for config in (invocation.config for file in files for invocation in file.invocations if invocation.is_effective):
        if config.kind == "coverage" or any(
            setting.semantics.enables_coverage and setting.boolean_value for setting in config.settings.values()
        ):
            return LOW
    file_configs = [config for file in files for config in file.tool_configs.values() if config.tool != "codecov"]
    return HIGH if any(config.min_threshold for config in (pair.new, *file_configs)) else LOW


def compare_numbers(pair: SettingPair) -> Loosening | None:
    semantics = pair.semantics
    old_numbers = _parse_numbers(pair.old_setting, semantics.default_number)
    new_numbers = _parse_numbers(pair.new_setting, semantics.default_number)
    if old_numbers and not pair.new_setting and not new_numbers:
        # A name with a slash is the threshold of one path.
        if (semantics.is_min_threshold and max(old_numbers) <= 0) or "/" in pair.name:
            return None
        return Loosening(semantics.severity if semantics.is_min_threshold or old_numbers == [0] else MEDIUM)
    deltas = ((new - old) * semantics.loosening_sign for old, new in zip(old_numbers, new_numbers, strict=False))
    if (max_delta := max(deltas, default=0)) <= 0:
        return None
    if semantics.is_min_threshold:
        moved_numbers = _parse_numbers(pair.index.find_moved_threshold(pair.new), None)
        if max(moved_numbers, default=0) >= max(old_numbers):
            return None
    return Loosening(MEDIUM if max_delta <= semantics.minor_delta else semantics.severity)


def _parse_numbers(setting: Setting | None, default: float | None) -> list[float]:
    """Return the numeric values of `setting` in descending order."""
    if setting is None:
        return [] if default is None else [default]
    numbers = []
    for value in setting.values:
        if match := re.fullmatch(r"(-?\d{1,9}(?:\.\d+)?)%?", value.replace("max", "10").strip()):
            # A coverage threshold may be a ratio or a percentage.
            is_ratio = setting.semantics.is_min_threshold and "." in value and 0 < float(match[1]) <= 1
            numbers.append(float(match[1]) * (100 if is_ratio else 1))
    return sorted(numbers, reverse=True)


def compare_rule_lists(pair: SettingPair) -> Loosening | None:
    old_rules, new_rules = _parse_rules(pair.old_setting), _parse_rules(pair.new_setting)
    if not (disabled := _find_disabled_rules(pair, old_rules, new_rules)):
        return None
    severity = pair.semantics.severity
    if pair.semantics.is_allowlist:
        if pair.new_setting and not new_rules and len(disabled) > 1:
            severity = HIGH
    elif any(_has_more_enabled_rules(pair, name) for _, name in pair.new.settings):
        # Enabling more rules often comes with disabling a few of them.
        severity = LOW
    elif any(rule in load_word_list("match-all-rules") for rule in disabled):
        severity = HIGH
    return Loosening(severity, Reason("rules", rules=disabled), new_rules.get(disabled[0], ""), len(disabled))


def _parse_rules(setting: Setting | None) -> dict[str, str]:
    """Return the rules that `setting` lists, each with the value that contains it."""
    values = setting.values if setting else ()
    return {rule.strip(): value for value in values for rule in value.split(",") if rule.strip()[:1] not in "$"}


def _find_disabled_rules(pair: SettingPair, old_rules: dict[str, str], new_rules: dict[str, str]) -> list[str]:
    added_rules = [rule for rule in new_rules if rule not in old_rules]
    if pair.semantics.lists_tasks:
        is_replaced = any(map(is_check_name, added_rules))
        return [] if is_replaced else [task for task in old_rules if task not in new_rules and is_check_name(task)]
    if not pair.semantics.is_allowlist:
        common_exclusions = load_word_list("common-exclusions")
        return [rule for rule in added_rules if not any(exclusion in rule for exclusion in common_exclusions)]
    enables_all = not new_rules.keys().isdisjoint(load_word_list("match-all-rules"))
    if enables_all or _is_renamed(pair.old_setting, pair.new_setting):
        return []
    return [rule for rule in old_rules if not rule.startswith(("ignore", "default", "once", *new_rules))]


def _has_more_enabled_rules(pair: SettingPair, name: str) -> bool:
    old, new = pair.old.get_global_setting(name), pair.new.get_global_setting(name)
    if not new or new.semantics.comparator is not Comparator.RULES or not new.semantics.is_allowlist:
        return False
    return _is_renamed(old, new) or bool(_parse_rules(new).keys() - _parse_rules(old).keys())


def _is_renamed(old: Setting | None, new: Setting | None) -> bool:
    """Lists under different keys are not comparable: `extend-select` adds to the defaults that `select` must list."""
    return bool(old and new and old.label != new.label)


def get_rule_level(setting: Setting | None) -> RuleLevel | None:
    """Return the level that `setting` gives, or None if it has no static level."""
    if not setting or setting.semantics.comparator is not Comparator.LEVELS:
        return None
    if not setting.values or "$" in setting.values[0]:
        return None
    spelling, levels = setting.values[0].lower(), load_word_list("levels")
    return next((RuleLevel[name.upper()] for name in levels if spelling in levels[name]), RuleLevel.ERROR)


def compare_levels(pair: SettingPair) -> Loosening | None:
    old_level, new_level = get_rule_level(pair.old_setting), get_rule_level(pair.new_setting)
    rule = Reason("rules", rules=[pair.label])
    if old_level is not None and not pair.new_setting:
        # Without its entry a rule falls back to a preset, which may enable it.
        return Loosening(LOW, rule, rule_count=1) if old_level is RuleLevel.ERROR and not pair.scope else None
    if new_level is None or new_level >= (RuleLevel.WARN if old_level is None else old_level):
        return None
    if pair.semantics.severity == HIGH:
        return Loosening(HIGH if new_level <= RuleLevel.WARN else MEDIUM, Reason("checks"))
    return Loosening(pair.semantics.severity, rule, rule_count=1)
