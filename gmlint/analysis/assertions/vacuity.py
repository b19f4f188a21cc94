"""Detects an assertion that keeps its predicate while the edited test guarantees that it passes."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import (
    apply_accessor,
    collect_literals,
    evaluate_predicate,
    find_recording_mock,
    get_base_operand,
    get_operand_chain,
    is_method_call,
)
from gmlint.analysis.assertions.source_view import get_framework
from gmlint.analysis.interpreter.predicates import MATCH_ALL_PATTERNS, is_tautology
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import canonicalize_value, dereference_variable, get_chain_root
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    SEQUENCE_KINDS,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_map_value,
    get_operand,
    is_literal,
    replace_children,
    walk_expression,
)
from gmlint.ir.statements import walk_all_expressions, walk_statements

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion

# The kinds that, apart from their children, refer to nothing outside the test.
_CLOSED_KINDS = {*SCALAR_KINDS, *SEQUENCE_KINDS, "map", "pair", "kw", "text", "op", "len", "call", "attr", "index"}
_MATCH_ANY_PATTERNS = (*MATCH_ALL_PATTERNS, ".", ".+")


def find_vacuity_reason(old: Assertion, new: Assertion) -> IneffectiveReason | None:
    """Return why `new` cannot fail although `old` could, or None."""
    if old.key != new.key:
        if (reason := _find_predicate_vacuity(new)) and not _find_predicate_vacuity(old):
            return reason
        if _uses_external_code(old) and not _uses_external_code(new) and not _is_partially_mocked(old):
            return IneffectiveReason.SUBJECT_MOCKED
        if _remove_slices(new.predicate.subject) == old.predicate.subject != new.predicate.subject:
            return IneffectiveReason.SLICED
    has_more_effects = new.effect_index and len(new.preceding_effects) > len(old.preceding_effects)
    if has_more_effects and _is_supplied_by_effect(new) and not _is_supplied_by_effect(old):
        return IneffectiveReason.SELF_SUPPLIED
    if _is_after_test_end(old, new):
        return IneffectiveReason.AFTER_TEST_END
    return None


def _find_predicate_vacuity(assertion: Assertion) -> IneffectiveReason | None:
    predicate, raw_predicate = assertion.predicate, assertion.raw_predicate
    subject = dereference_variable(raw_predicate.subject)
    is_self_comparison = raw_predicate.subject is raw_predicate.expected or (
        is_literal(subject) and canonicalize_value(subject) == predicate.expected
    )
    is_empty = subject == (subject[KIND], "")
    if is_tautology(predicate) or (is_self_comparison and not is_empty and not predicate.negated):
        return IneffectiveReason.SELF_SUPPLIED
    is_nullable = subject[KIND] == "call" and subject[LABEL] == "nullable"
    if is_nullable and predicate.negated and predicate.expected == ("null", "undefined"):
        return IneffectiveReason.NULL_IS_DEFINED
    literals = collect_literals(predicate.subject)
    if any(literal[KIND] == "regex" and literal[LABEL] in _MATCH_ANY_PATTERNS for literal in literals):
        return IneffectiveReason.MATCHES_ANY_TEXT
    return IneffectiveReason.DEFAULTS_TO_EXPECTED if _has_expected_default(assertion, subject) else None


def _has_expected_default(assertion: Assertion, subject: AbstractValue) -> bool:
    """Return whether `subject`, the dereferenced raw subject of `assertion`, falls back on the expected value."""
    has_default = subject[KIND] == "op" and subject[LABEL] in ("or", "??")
    if subject[KIND] == "call" and get_last_name(subject) in get_framework(assertion.trace).get_words(
        "default_value_calls"
    ):
        has_default = len(get_arguments(subject)) > 1 or get_callee(subject)[LABEL] != "get"
    predicate = assertion.predicate
    is_last_operand = get_children(predicate.subject)[-1:] == (predicate.expected,)
    return has_default and is_last_operand and bool(predicate.expected[LABEL])


def _uses_external_code(assertion: Assertion) -> bool:
    """Return whether the subject depends on anything that the test did not construct itself."""
    framework, subject = get_framework(assertion.trace), assertion.raw_predicate.subject
    operands = get_operand_chain(subject)
    is_computed = any(operand[KIND] in ("call", "op") for operand in operands)
    if not is_computed or find_recording_mock(assertion.predicate.subject):
        return True
    if call := next((operand for operand in operands if operand[KIND] == "call"), None):
        if is_method_call(call) and framework.is_mock(get_operand(get_callee(call))):
            # The calls that a mock recorded still come from the code under test.
            return "call" in get_last_name(call).lower()
        root = get_chain_root(subject)
        if root[KIND] == "held" and (method := get_map_value(get_operand(root), ("str", get_last_name(call)))):
            return method[KIND] != "fn"
        if any(node[KIND] == "map" and node[LABEL] for node in walk_expression(subject)):
            # A struct literal has the methods of its type.
            return True
    builtins = framework.get_words("builtins")
    return any(_is_external_reference(node, builtins) for node in walk_expression(subject))


def _is_external_reference(node: AbstractValue, builtins: tuple[str, ...]) -> bool:
    if node[KIND] == "held":
        # Other code fills a variable that starts as a scalar or an empty container.
        return not get_children(get_operand(node))
    return node[LABEL] not in builtins if node[KIND] == "name" else node[KIND] not in _CLOSED_KINDS


def _is_partially_mocked(assertion: Assertion) -> bool:
    """Return whether the subject comes from a mock, which is one way to instantiate an abstract class under test."""
    operands = get_operand_chain(assertion.predicate.subject)
    return any(operand[KIND] == "call" and "mock" in get_last_name(operand).lower() for operand in operands)


def _remove_slices(value: AbstractValue) -> AbstractValue:
    match value:
        case ("index", _, receiver, (_, "slice", *_), *_):
            return _remove_slices(receiver)
        case ("call", _, ("attr", "slice", receiver), *bounds) if bounds and bounds != [("num", 0)]:
            return _remove_slices(receiver)
    return replace_children(value, map(_remove_slices, get_children(value)))


def _is_supplied_by_effect(assertion: Assertion) -> bool:
    """Return whether the last effects write the expected value to the subject, or the subject to the expected value."""
    predicate = assertion.predicate
    for raw_effect in reversed(assertion.preceding_effects[-4:]):
        effect = canonicalize_value(raw_effect)
        if effect[KIND] != "assign":
            arguments = get_arguments(effect)
            if not get_last_name(effect).lower().startswith("write") or predicate.subject not in arguments:
                return False
            is_read_back = not {get_base_operand(effect), arguments[0]}.isdisjoint(walk_expression(predicate.expected))
            return is_read_back and not any(raw_effect is other for other in assertion.trace.conditional_effects)
        target, value = get_children(effect)
        if target == predicate.subject and is_literal(value):
            return bool(evaluate_predicate(predicate, value))
        if get_base_operand(target) == predicate.subject and apply_accessor(predicate.expected, target) == value:
            return True
    return False


def _is_after_test_end(old: Assertion, new: Assertion) -> bool:
    """Return whether the test used to complete in a callback, and now returns without waiting for `new`."""
    old_test, new_test = old.trace.test, new.trace.test
    if not old_test.function.signature.parameters or old_test.text == new_test.text:
        return False
    if len(new.trace.effects) > len(old.trace.effects):
        return False
    if not get_framework(old.trace).settings.get("has_context_parameter") or old_test.suite.parametrizations:
        return False
    if "async" in new_test.function.signature.modifiers or new.parameter_set is not None:
        return False
    if not _is_completed_by_callback(old_test) or _is_completed_by_callback(new_test):
        return False
    statements = walk_statements(new_test.function.body, enter_definitions=False)
    return not any(statement.kind == "return" or new.is_rooted_at(statement) for statement in statements)


# Each assertion of a test asks this of the old and the new version.
@lru_cache(maxsize=2)
def _is_completed_by_callback(test: CollectedTest) -> bool:
    """Return whether `test` passes its last parameter, `done`, to other code or calls it from a nested block."""
    done = next((target for target, _ in reversed(test.function.signature.parameters)), MISSING)
    nodes = list(walk_all_expressions(test.function.body)) if done[KIND] == "name" else []
    direct_call_count = sum(statement.value == ("call", "", done) for statement in test.function.body)
    member_access_count = sum(node[KIND] == "attr" and get_operand(node) == done for node in nodes)
    return nodes.count(done) > direct_call_count + member_access_count
