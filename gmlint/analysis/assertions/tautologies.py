"""Decides whether an assertion can fail, without reference to an old version of it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.source_view import get_statement
from gmlint.analysis.interpreter.predicates import is_tautology
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import dereference_variable
from gmlint.ir.expressions import KIND, get_children, get_last_name, walk_expression

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.trace import Assertion, Trace

#: Relations that configure how a test asserts, and assert nothing themselves.
DIRECTIVE_RELATIONS = ("planned", "relaxed")

_REFLEXIVE_RELATIONS = ("eq", "near", "unordered", "<=", ">=")
# A test with one of these in its name has a reason to compare a value with itself.
_REFLEXIVITY_WORDS = (
    "equal", "eq_", "_eq", "same", "identi", "reflex", "determin", "idempot", "stable", "consist", "cache", "memo",
    "singleton", "repeat", "twice", "hash", "compar", "itself", "nan", "reproduc", "intern", "reuse",
)  # fmt: skip
# A test with one of these in its name passes by not raising.
_SMOKE_TEST_WORDS = (
    "not", "no_", "no ", "n't", "without", "smoke", "import", "compile", "type", "infer", "accept", "allow", "valid",
    "work", "run", "succe", "bench", "can ", "can_", "pars", "ok", "pass", "safe", "handle", "ignore",
    "fuzz", "panic", "crash",
)  # fmt: skip
# A test with one of these in its text may check something in a way that the interpreter does not recognize.
_IMPLICIT_ASSERTION_WORDS = (b"expect", b"assert", b"should not", b"must not", b"no error", b"done", b"bench")


def find_ineffective_reason(assertion: Assertion, trace: Trace) -> IneffectiveReason | None:
    """Return why `assertion` of `trace` cannot fail, or None if it can or is trivial on purpose."""
    predicate, raw_predicate = assertion.predicate, assertion.raw_predicate
    if assertion.ineffective_reason:
        return assertion.ineffective_reason
    if predicate.relation in DIRECTIVE_RELATIONS or assertion.path_conditions:
        return None
    if is_tautology(predicate):
        return None if _is_intended_tautology(assertion, trace) else IneffectiveReason.TAUTOLOGY
    if predicate.relation not in _REFLEXIVE_RELATIONS or predicate.negated:
        return None
    subject, expected = raw_predicate.subject, raw_predicate.expected
    is_self_comparison = subject is expected or (subject == expected and _is_subject_repeated(assertion))
    if is_self_comparison and not _has_supplied_operands(assertion) and not _has_name_word(trace, _REFLEXIVITY_WORDS):
        return IneffectiveReason.SELF_COMPARISON
    is_initial_value = subject[KIND] == "held" and dereference_variable(subject) == dereference_variable(expected)
    return IneffectiveReason.SELF_SUPPLIED if is_initial_value and not _can_mutate_variables(trace) else None


def is_missing_assertion(trace: Trace) -> bool:
    """Return whether the test of `trace` asserts nothing, and is not evidently a smoke test."""
    if trace.assertions or trace.unresolved_calls or trace.has_dynamic_parameters:
        return False
    text = trace.test.text.lower()
    if any(word in text for word in _IMPLICIT_ASSERTION_WORDS):
        return False
    return not trace.effects or not _has_name_word(trace, _SMOKE_TEST_WORDS)


def has_assertion_count(trace: Trace) -> bool:
    return any(assertion.predicate.relation == "planned" for assertion in trace.assertions)


def _has_supplied_operands(assertion: Assertion) -> bool:
    """Return whether a parameter set or a helper's caller supplies the operands, which may be a trivial case."""
    return assertion.parameter_set is not None or len(assertion.call_stack) > 1


def _is_intended_tautology(assertion: Assertion, trace: Trace) -> bool:
    calls = (node for node in walk_expression(get_statement(assertion).value) if node[KIND] == "call")
    if _has_supplied_operands(assertion) or any("type" in get_last_name(call).lower() for call in calls):
        return True
    # With an assertion count, an assertion in a callback proves that the callback was called.
    return has_assertion_count(trace) and not any(map(assertion.is_rooted_at, trace.test.function.body))


def _is_subject_repeated(assertion: Assertion) -> bool:
    """Return whether the statement of `assertion` writes its subject twice."""
    counts = Counter(filter(get_children, walk_expression(get_statement(assertion).value)))
    name = get_last_name(assertion.raw_predicate.subject)
    return any(count > 1 and get_last_name(node) == name for node, count in counts.items())


def _can_mutate_variables(trace: Trace) -> bool:
    if trace.effects or sum(other.predicate.relation not in DIRECTIVE_RELATIONS for other in trace.assertions) != 1:
        return True
    return any(value[KIND] not in ("held", "name", "attr") for _, value in trace.variable_names.values())


def _has_name_word(trace: Trace, words: tuple[str, ...]) -> bool:
    name = " ".join([*trace.test.suite.names[-1:], trace.test.name]).lower()
    return any(word in name for word in words)
