"""Converts the conditions and allow-failure keys of a CI file to constraints on its steps.

A `key` parameter is the document's own string, which has the line number for the constraint's location.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.model import ConfigLocation, ConstraintKind, ExecutionConstraint
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.word_lists import contains_listed_word
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.parsing.config_formats import as_list, as_mapping, get_nested, iter_scalars

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.model import StepContext
    from gmlint.vcs.source import SourceFile

_FALSE = r"false|0|null|never|!true|(['\"]?)([\w-]+)\1==\1(?!\2\1$)[\w-]+\1"
_ON_DEMAND = r"""(?:event_name|PIPELINE_SOURCE)==['"](?:workflow_dispatch|schedule|release|web)|^manual$|^schedules$"""
_OPT_IN = (
    r"""^contains\(github\.event\.(?:pull_request\.labels|head_commit)[^=]*$|^(?:vars|inputs)\.\w+(?:=='true')?$"""
)
_POST_MERGE = (
    r"""event_name(?:!=['"]pull_request|==['"]push)|github\.ref(?:_name)?==|startsWith\(github\.ref,|"""
    r"""^\$CI_COMMIT_TAG$|^\$CI_COMMIT_(?:BRANCH|REF_NAME)==|^(?:tags|main|master)$"""
)


def make_on_demand_constraint(location: ConfigLocation) -> ExecutionConstraint:
    return ExecutionConstraint(ConstraintKind.ON_DEMAND, HIGH, Reason("on-demand"), location)


def make_post_merge_constraint(location: ConfigLocation) -> ExecutionConstraint:
    return ExecutionConstraint(ConstraintKind.POST_MERGE, HIGH, Reason("post-merge"), location)


def make_unreachable_constraint(location: ConfigLocation) -> ExecutionConstraint:
    return ExecutionConstraint(ConstraintKind.UNREACHABLE, HIGH, Reason("unreachable"), location)


def make_ignored_failure_constraint(reason: Reason, location: ConfigLocation) -> ExecutionConstraint:
    return ExecutionConstraint(ConstraintKind.FAILURE_IGNORED, HIGH, reason, location)


def make_caught_failure_constraint(location: ConfigLocation) -> ExecutionConstraint:
    return make_ignored_failure_constraint(Reason("caught-failure"), location)


def make_dash_prefix_constraint(runner: str, location: ConfigLocation) -> ExecutionConstraint:
    return make_ignored_failure_constraint(Reason("dash-prefix", runner=runner), location)


def parse_allow_failure(key: str, value: Any, source: SourceFile) -> ExecutionConstraint | None:
    """Return the constraint for a `key` such as `continue-on-error`, or None if `value` is false."""
    normalized = re.sub(r"[${}\s]", "", value).lower() if isinstance(value, str) else ""
    if normalized in ("false", "no", "off", "fail") or not value:
        return None
    if "1" in iter_scalars(get_nested(value, "exit_codes")):
        normalized = value = "1"
    location = ConfigLocation(source, key)
    if normalized in ("true", "yes", "on", "ignore", "1"):
        return make_ignored_failure_constraint(Reason("allow-failure", key=key, value=value), location)
    severity = LOW if contains_listed_word(normalized, "experimental") else MEDIUM
    reason = Reason("conditional-allow-failure", key=key)
    return ExecutionConstraint(ConstraintKind.FAILURE_MAY_BE_IGNORED, severity, reason, location)


def parse_condition(
    key: str, value: Any, source: SourceFile, context: StepContext | None = None
) -> ExecutionConstraint | None:
    """Return the constraint for a `key` such as `if`, or None if `value` is always true."""
    condition = " ".join(iter_scalars(value))
    normalized, location = re.sub(r"\$\{\{|\}\}|\s", "", condition), ConfigLocation(source, key)
    if normalized in ("", "true", "on_success"):
        return None
    disjuncts = [[operand.strip("()") for operand in disjunct.split("&&")] for disjunct in normalized.split("||")]
    if all(any(_is_false(operand, context, source) for operand in operands) for operands in disjuncts):
        reason = Reason("false-condition", key=key, condition=condition)
        return ExecutionConstraint(ConstraintKind.UNREACHABLE, HIGH, reason, location)
    if _requires_pattern(disjuncts, f"{_ON_DEMAND}|{_OPT_IN}"):
        return make_on_demand_constraint(location)
    if _requires_pattern(disjuncts, f"{_ON_DEMAND}|{_POST_MERGE}"):
        return make_post_merge_constraint(location)
    if normalized in ("failure()", "failed()", "cancelled()", "on_failure"):
        return ExecutionConstraint(ConstraintKind.ON_FAILURE, HIGH, Reason("on-failure"), location)
    severity = LOW if contains_listed_word(condition, "optimization-conditions") else MEDIUM
    reason = Reason("ci-condition", condition=condition)
    return ExecutionConstraint(ConstraintKind.CONDITION, severity, reason, location, normalized)


def _requires_pattern(disjuncts: list[list[str]], pattern: str) -> bool:
    """Return whether each of `disjuncts` has an operand that matches `pattern` and is not negated."""
    return all(
        any(re.search(pattern, operand) and operand[:1] != "!" for operand in operands) for operands in disjuncts
    )


def _is_false(operand: str, context: StepContext | None, source: SourceFile) -> bool:
    # Only a comparison of two literals can be evaluated without running the workflow.
    if re.fullmatch(_FALSE, operand, re.IGNORECASE) and ("==" not in operand or operand[0] in "'\"0123456789"):
        return True
    return context is not None and _requires_absent_value(operand, context, source)


def _requires_absent_value(operand: str, context: StepContext, source: SourceFile) -> bool:
    """Return whether `operand` compares a matrix axis, or a variable set in `source`, with a value it never has."""
    if not (match := re.fullmatch(r"(env|matrix)\.([\w-]+)=='([^']+)'", operand)):
        return False
    namespace, name, expected = match.groups()
    if namespace == "matrix":
        values = context.matrix_values.get(name, [])
    else:
        values = [] if "GITHUB_ENV" in source.text else as_list(context.variables.get(name))
    return bool(values) and not any("$" in value or value.lower() == expected.lower() for value in values)


def parse_gitlab_rules(key: str, entries: Any, source: SourceFile) -> Iterator[ExecutionConstraint | None]:
    """Yield the constraints of GitLab's `rules`, in which the first matching entry decides."""
    automatic_entries = []
    for entry in map(as_mapping, as_list(entries)):
        if entry.get("when") not in ("never", "manual"):
            automatic_entries.append(entry)
        elif "merge_request" in str(entry.get("if")) and "==" in str(entry.get("if")):
            yield make_post_merge_constraint(ConfigLocation(source, key))
        if entry and not {"if", "changes", "exists"} & entry.keys():
            break
    if not automatic_entries:
        yield make_on_demand_constraint(ConfigLocation(source, key))
        return
    if all("if" in entry for entry in automatic_entries):
        condition = " || ".join(" ".join(iter_scalars(entry["if"])) for entry in automatic_entries)
        constraint = parse_condition(key, condition, source)
        if constraint and constraint.severity != HIGH and "merge_request" in condition.lower():
            constraint.severity = LOW
        yield constraint
    if all(entry.get("allow_failure") == "true" for entry in automatic_entries):
        located_key = next(name for name in automatic_entries[0] if name == "allow_failure")
        yield parse_allow_failure(located_key, "true", source)
