"""Evidence in the test code itself for a changed expected value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import get_operand_chain
from gmlint.analysis.assertions.source_view import get_assertion_name, get_framework, get_statement
from gmlint.analysis.assertions.specificity import get_specificity
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.config.roles import TEST
from gmlint.ir.expressions import KIND, LABEL, get_children
from gmlint.ir.statements import iter_nested_definitions, walk_statements

if TYPE_CHECKING:
    from gmlint.analysis.impact.suite_diff import TestSuiteDiff
    from gmlint.analysis.interpreter.trace import Assertion, Trace
    from gmlint.ir.expressions import Expr


def is_possibly_same_expectation(old: Assertion, new: Assertion) -> bool:
    """Return whether `old` coerced its expected value to that of `new`, or `new` extends an unknown matcher."""
    old_value, new_value = old.predicate.expected, new.predicate.expected
    if old_value[KIND] != new_value[KIND]:
        coercing_names = get_framework(old.trace).settings.get("coercing_variants", {}).values()
        return get_assertion_name(old) in coercing_names and str(old_value[LABEL]) == str(new_value[LABEL])
    old_arguments = get_children(old_value)
    is_extended = new_value[KIND] == "list" and get_children(new_value)[: len(old_arguments)] == old_arguments
    return is_extended and get_specificity(old.predicate) is None


def is_explained_by_test_code(suite_diff: TestSuiteDiff, old: Assertion, new: Assertion) -> bool:
    """Return whether `new` has another input than `old`, or test code on which it may depend changed."""
    old_operands, new_operands = get_operand_chain(old.predicate.subject), get_operand_chain(new.predicate.subject)
    is_related = old.predicate.subject in new_operands or new.predicate.subject in old_operands
    if old_operands[-1] != new_operands[-1] or not is_related:
        return True
    if list(map(canonicalize_value, old.preceding_effects)) != list(map(canonicalize_value, new.preceding_effects)):
        return True
    return _get_static_setup(old.trace) != _get_static_setup(new.trace) or _has_support_changes(suite_diff, new.trace)


def _get_static_setup(trace: Trace) -> list[Expr]:
    """Return the setup that is not among the effects: nested definitions without assertions, and decorators."""
    assertion_offsets = [get_statement(assertion).start for assertion in trace.assertions]
    function = trace.test.function
    setup: list[Expr] = [
        ("fn", definition)
        for statement in walk_statements(function.body)
        for definition in iter_nested_definitions(statement)
        if not any(definition.start <= offset < definition.end for offset in assertion_offsets)
    ]
    parametrizers = [parametrization[1] for parametrization in trace.test.suite.parametrizations]
    return setup + [decorator for decorator in function.signature.decorators if decorator not in parametrizers]


def _has_support_changes(suite_diff: TestSuiteDiff, trace: Trace) -> bool:
    """Return whether the change edits a test support file, or a helper without assertions in the file of `trace`."""
    test_paths = {test.module.path for test in suite_diff.affected_tests if test.kind != "helper"}
    file_diffs = suite_diff.context.all_file_diffs
    if any(file_diff.old and file_diff.role == TEST and file_diff.path not in test_paths for file_diff in file_diffs):
        return True
    helpers = [test for test in suite_diff.affected_tests if test.kind == "helper" and test.module is trace.test.module]
    return any(not suite_diff.get_trace(helper, True).assertions for helper in helpers)
