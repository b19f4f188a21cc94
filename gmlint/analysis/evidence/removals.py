"""Classifies an unmatched assertion, so that exactly one rule reports it and with the right confidence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import ERROR_RELATIONS, get_base_operand, get_operand_chain, is_error_detail
from gmlint.analysis.assertions.skip_conditions import is_environment_condition
from gmlint.analysis.assertions.source_view import get_assertion_name, get_framework, get_statement
from gmlint.analysis.assertions.specificity import Specificity, get_specificity
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.impact.change_impact import collect_referenced_names, collect_trace_names
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.config.roles import TEST, is_prose_path
from gmlint.ir.expressions import KIND, LABEL, AbstractValue, get_last_name, get_operand
from gmlint.parsing.languages import get_language_by_suffix

if TYPE_CHECKING:
    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.evidence.evaluator import EvidenceEvaluator
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.marks import Mark
    from gmlint.analysis.interpreter.trace import Assertion

#: The verdicts of an old assertion that has no comparable counterpart.
UNMATCHED_VERDICTS = (Verdict.UNKNOWN, Verdict.UNRELATED)


def is_removed_parameter_set(change: AssertionChange) -> bool:
    """Return whether the statement of `change.old` remains, and only its parameter set is removed."""
    old, new_trace = change.old, change.pair.new_trace
    if old.parameter_set is None or change.verdict not in UNMATCHED_VERDICTS or not new_trace:
        return False
    if not new_trace.assertions:
        return bool(new_trace.test.suite.parametrizations)
    expression = get_statement(old).value
    return any(get_statement(new).value == expression for new in new_trace.assertions)


def is_removal_uncertain(evidence: EvidenceEvaluator, pair: TestPair, changes: list[AssertionChange]) -> bool:
    """Return whether the old assertions of `changes` may not have run everywhere, or may have had to be removed."""
    assert pair.old and pair.old_trace
    suite_diff, finder = evidence.suite_diff, evidence.replacement_finder
    if pair.old.kind == "example":
        # Fenced doctests are often rewritten for their readers.
        return b"```" in pair.old.text or not suite_diff.context.get_analysis(_are_doctests_run)
    if finder.is_bulk_rewrite(pair) and (not pair.new or finder.has_adjacent_changes(changes[0])):
        return True
    if pair.new:
        used_names = collect_referenced_names([changes[0].old.raw_predicate.subject])
    else:
        used_names = collect_trace_names(pair.old_trace)
    # Where warnings are errors, a test cannot use a name once it is deprecated.
    if not suite_diff.change_impact.deprecated_names.isdisjoint(used_names):
        return True
    if not pair.new and any(map(_can_disable_test, pair.old_trace.marks)):
        return True
    return all(
        change.old.path_conditions and is_environment_condition(change.old.path_conditions, pair.old)
        for change in changes
    )


def _can_disable_test(mark: Mark) -> bool:
    """Return whether `mark` is a skip, except for a build tag or feature of the project, which some run enables."""
    if mark.kind not in ("skip", "xfail"):
        return False
    framework = load_framework_model(mark.module.language.name)
    if mark.marker_name not in framework.settings.get("mark_statements", ()):
        return True
    predefined = (*framework.get_words("predefined_prefixes"), *framework.get_words("predefined_names"))
    return any(name.startswith(predefined) for name in collect_referenced_names([mark.condition]))


def _are_doctests_run(context: LintContext) -> bool:
    """Return whether tests or configuration mention doctest. A directive in a doctest, or prose, runs nothing."""
    paths = context.change.old.search(["doctest", "doctest_optionflags", "xdoctest"])
    return any(
        context.policy.get_role(path) == TEST or not get_language_by_suffix(path) or "/" not in path
        for path in paths
        if not is_prose_path(path)
    )


def find_weak_replacement(evidence: EvidenceEvaluator, change: AssertionChange) -> Assertion | None:
    """Return a shallow assertion that replaces the specific `change.old`, on another member of the same result."""
    old = change.old
    if change.verdict not in UNMATCHED_VERDICTS or old.parameter_set is not None:
        return None
    replacements = evidence.replacement_finder.find_replacements(change)
    if is_error_detail(old.predicate.subject) and (remaining := _find_remaining_error_assertions(evidence, change)):
        return None if any(is_error_detail(new.predicate.subject) for new in replacements) else remaining[0]
    is_specific = get_specificity(old.predicate) in (Specificity.PARTIAL, Specificity.EXACT)
    if not replacements or not is_specific or _is_shallow(old) or not all(map(_is_shallow, replacements)):
        return None
    operands = [operand for operand in get_operand_chain(old.predicate.subject) if operand[KIND] != "name"]
    return next((new for new in replacements if _get_container(new) in operands), None)


def _find_remaining_error_assertions(evidence: EvidenceEvaluator, change: AssertionChange) -> list[Assertion]:
    """Return the expectations of an error that remain of a statement which also matched the error's message."""
    old, pair = change.old, change.pair
    candidates = [new for new in pair.new_assertions if new.predicate.relation in ERROR_RELATIONS]
    is_decorator = get_statement(old, 0).start == old.trace.test.function.start
    if is_decorator or get_assertion_name(old) in get_framework(old.trace).get_words("exception_expectations"):
        return candidates
    if not any(get_statement(other) is get_statement(old) and other is not old for other in pair.old_assertions):
        return []
    lines = evidence.replacement_finder.get_replacement_lines(old)
    return [new for new in candidates if lines & {new.get_span().line, new.get_span().end_line}]


def _get_container(assertion: Assertion) -> AbstractValue:
    """Return the receiver of the subject, or the collection from which that receiver is selected."""
    subject = assertion.predicate.subject
    receiver = get_operand(subject) if subject[KIND] == "attr" else subject
    selectors = get_framework(assertion.trace).get_words("element_selectors")
    is_element = receiver[KIND] == "call" and get_last_name(receiver) in selectors
    return (get_base_operand(receiver) or receiver) if is_element else receiver


def _is_shallow(assertion: Assertion) -> bool:
    """Return whether `assertion` checks only visibility, success, existence or type."""
    predicate, subject = assertion.predicate, assertion.predicate.subject
    match predicate.relation, predicate.negated:
        case "truthy", False if subject[KIND] == "attr":
            return subject[LABEL] in get_framework(assertion.trace).get_words("visibility_properties")
        case "eq", False:
            return predicate.expected == ("num", 200) and "status" in get_last_name(subject).lower()
        case "eq", True:
            return predicate.expected[KIND] == "null"
    return predicate.relation == "type" or (predicate.relation == "raises" and predicate.negated)
