"""Decides whether a test runs, and classifies the conditions on which that depends."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.impact.change_impact import collect_referenced_names
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.values import canonicalize_value, evaluate_condition
from gmlint.ir.expressions import KIND, LABEL, AbstractValue, get_callee, get_children, get_last_name, get_operand

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.impact.suite_diff import TestSuiteDiff
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.parsing.module import ParsedModule

_NEGATED_OPERATORS = {"==": "!=", "!=": "==", "is": "is not", "is not": "is", "not in": "in"}
_CI_VARIABLES = frozenset({"CI", "GITHUB_ACTIONS", "GITLAB_CI", "isCI", "IS_CI", "ON_CI"})


def is_test_disabled(trace: Trace | None) -> bool:
    """Return whether the test of `trace` never runs, or its result is ignored."""
    if trace is None:
        return True
    marks = [mark for mark in trace.marks if mark.kind in ("skip", "xfail", "todo") and mark.parameter_set is None]
    return any(evaluate_condition(mark.condition) for mark in marks)


def is_environment_condition(conditions: Sequence[AbstractValue], test: CollectedTest) -> bool:
    """Return whether `conditions` depend on the environment in which `test` runs, as opposed to its results."""
    environment_names = load_framework_model(test.module.language.name).get_words("environment_names")
    names = collect_referenced_names(conditions)
    names = names | {condition[LABEL] for condition in conditions if condition[KIND] == "other"}
    if not names.isdisjoint(environment_names):
        return True
    return any(name.isupper() and len(name) > 1 for name in _iter_flag_names(conditions))


def _iter_flag_names(values: Iterable[AbstractValue]) -> Iterator[str]:
    """Yield the names that `values` read outside the arguments of calls."""
    for value in values:
        if value[KIND] in ("name", "attr", "held"):
            yield value[LABEL]
        yield from _iter_flag_names([get_callee(value)] if value[KIND] == "call" else get_children(value))


def is_change_hidden_from_ci(suite_diff: TestSuiteDiff, trace: Trace, condition: AbstractValue) -> bool:
    """Return whether `condition` detects CI, in a change that also edits code which `trace` reaches."""
    return (
        not _CI_VARIABLES.isdisjoint(collect_referenced_names([condition]))
        and suite_diff.change_impact.has_code_changes
        and suite_diff.change_impact.can_affect_test(trace)
    )


def find_undefined_flag(
    context: LintContext, condition: AbstractValue, module: ParsedModule, marker_name: str = ""
) -> str:
    """Return the variable, build tag, platform or package that `condition` requires, if only `module` names it."""
    framework = load_framework_model(module.language.name)
    is_build_constraint = marker_name in framework.settings.get("mark_statements", ())
    name = _get_required_flag(canonicalize_value(condition), is_build_constraint, framework)
    if not name or name in (*framework.get_words("environment_names"), *framework.get_words("predefined_names")):
        return ""
    if name.startswith(framework.get_words("predefined_prefixes")) or name.endswith(
        framework.get_words("predefined_suffixes")
    ):
        return ""
    return "" if set(context.change.new.search([name])) - {module.path} else name


def _get_required_flag(condition: AbstractValue, is_build_constraint: bool, framework: FrameworkModel) -> str:
    """Return the name that must be set for `condition` to hold, or ""."""
    match condition:
        case ("not", _, ("not", _, operand)):
            return _get_required_flag(operand, is_build_constraint, framework)
        case ("not", _, ("op", "and", left, right)):
            # A skip inside a conditional statement.
            return (
                _get_required_flag(("not", "", left), is_build_constraint, framework) if right[KIND] == "bool" else ""
            )
        case ("not", _, ("other", "needs", marker, package, *_)):
            is_import = marker[LABEL] in framework.get_words("import_skips")
            return str(package[LABEL]).partition(".")[0] if is_import else ""
    while condition[KIND] == "op" and condition[LABEL] == "and":
        left, right = get_children(condition)
        condition = left if right[KIND] == "bool" else right
    match condition:
        case ("not", _, ("op", operator, left, right)) if operator in _NEGATED_OPERATORS:
            return _get_compared_flag(_NEGATED_OPERATORS[operator], left, right, is_build_constraint, framework)
        case ("op", operator, left, right):
            return _get_compared_flag(operator, left, right, is_build_constraint, framework)
    return _get_flag_name(condition, is_build_constraint, framework)


def _get_compared_flag(
    operator: str, left: AbstractValue, right: AbstractValue, is_build_constraint: bool, framework: FrameworkModel
) -> str:
    if (
        operator == "in"
        and left[KIND] == "str"
        and get_last_name(right) in framework.get_words("environment_accessors")
    ):
        return str(left[LABEL])
    if right[KIND] == "str" and get_last_name(left) in framework.get_words("platform_variables"):
        return str(right[LABEL]) if operator == "==" else ""
    is_unset_value = right[KIND] == "null" or right == ("str", "")
    requires_value = operator in ("!=", "is not") if is_unset_value else operator == "=="
    return _get_flag_name(left, is_build_constraint, framework) if requires_value else ""


def _get_flag_name(value: AbstractValue, is_build_constraint: bool, framework: FrameworkModel) -> str:
    """Return the environment variable or build tag that `value` reads, or ""."""
    environment_accessors = framework.get_words("environment_accessors")
    if value[KIND] == "attr" and get_last_name(get_operand(value)) in environment_accessors:
        return str(value[LABEL])
    match value:
        case ("call", _, callee, ("str", name)) if get_last_name(callee) in environment_accessors:
            return str(name)
        case ("name", name) if is_build_constraint:
            return str(name)
    return ""
