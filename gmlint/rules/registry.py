"""Lists the rules of `rules/catalog/`, and loads a rule's implementation when a change can trigger it."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gmlint.config.validation import FAMILIES, OFF
from gmlint.data import load_table
from gmlint.rules.base import Rule, RuleSpec

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.config.policy import Policy
    from gmlint.findings import Finding, Unchecked
    from gmlint.suppression.inline import InlineWaiver


@cache
def get_rule(rule_id: str) -> RuleSpec:
    family, _, name = rule_id.partition("/")
    return RuleSpec(rule_id, **load_table("families").get(family, {}) | load_table(f"catalog/{family}")[name])


def list_rules(families: Iterable[str] = FAMILIES) -> list[RuleSpec]:
    return [get_rule(f"{family}/{name}") for family in families for name in load_table(f"catalog/{family}")]


def list_enabled_rules(policy: Policy) -> list[RuleSpec]:
    """Return the rules that `--select`, `--ignore` and the config leave on."""
    specs = list_rules(filter(policy.is_family_enabled, FAMILIES))
    return [spec for spec in specs if policy.resolve_severity(spec.id, spec.severity) != OFF]


def run_rule(spec: RuleSpec, context: LintContext, unchecked: list[Unchecked] | None = None) -> Iterator[Finding]:
    """Yield the findings of one rule, then add the files that it could not read to `unchecked`."""
    file_diffs = [file_diff for file_diff in context.all_file_diffs if _is_candidate(spec, context, file_diff)]
    if file_diffs or (spec.change_prefilter and _import_object(spec.change_prefilter)(context)):
        rule: Rule = _import_object(spec.implementation)(spec, context, file_diffs)
        yield from rule.check_change()
        if unchecked is not None:
            unchecked += rule.list_unchecked_files()


def run_waiver_rules(context: LintContext, waiver: InlineWaiver) -> Iterator[Finding]:
    """Yield the findings of `Rule.check_waiver` for every enabled rule that overrides it."""
    for spec in list_enabled_rules(context.policy):
        if spec.checks_waivers:
            rule: Rule = _import_object(spec.implementation)(spec, context, [])
            yield from rule.check_waiver(waiver)


def _is_candidate(spec: RuleSpec, context: LintContext, file_diff: FileDiff) -> bool:
    if file_diff.role not in spec.roles:
        return False
    if spec.triggers:
        added_text = file_diff.new.lowercase_changed_text if file_diff.new else ""
        if not any(trigger in added_text for trigger in spec.triggers):
            return False
    return not spec.prefilter or bool(_import_object(spec.prefilter)(context, file_diff))


@cache
def _import_object(import_path: str) -> Any:
    module_name, _, name = import_path.partition(":")
    return getattr(import_module(module_name), name)
