"""Finds the mocks that replace the function whose result a test asserts."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.assertions.source_view import get_framework
from gmlint.analysis.impact.change_impact import collect_referenced_names
from gmlint.analysis.interpreter.values import dereference_variable, get_module_name
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_keyword_argument,
    get_last_name,
    get_operand,
    get_positional_arguments,
    walk_expression,
)
from gmlint.ir.statements import walk_all_expressions

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.trace import Assertion, StackFrame, Trace
    from gmlint.ir.statements import Definition

# A test with one of these in its name is meant to show that the replacement takes effect.
_MOCKING_WORDS = ("mock", "patch", "stub", "spy", "fake", "overrid", "overwrit", "replac", "assign", "writable")
_VALUE_RELATIONS = ("eq", "near", "truthy", "includes", "contains", "unordered", "matches", "raises", "starts")


class MockTarget(NamedTuple):
    """What a mock replaces. For a whole module, `owner` is its import specifier and `member` is empty."""

    owner: str
    member: str = ""


def find_mocked_subjects(pair: TestPair, trace: Trace) -> Iterator[tuple[MockTarget, StackFrame]]:
    """Yield each newly mocked target whose result `trace`, the new trace of `pair`, asserts, with the mock's frame."""
    if not pair.old and any(word in trace.test.name.lower() for word in _MOCKING_WORDS):
        return
    old_mocks = pair.old_trace.mocks if pair.old_trace else []
    old_targets = {target for mock, _ in old_mocks for target in _get_mock_targets(mock, trace)}
    assertions = [assertion for assertion in trace.assertions if assertion.predicate.relation in _VALUE_RELATIONS]
    for mock, frame in trace.mocks:
        for target in dict.fromkeys(_get_mock_targets(mock, trace)):
            if target not in old_targets and _is_subject_replaced(pair, mock, target, assertions):
                yield target, frame


def _is_subject_replaced(pair: TestPair, mock: AbstractValue, target: MockTarget, assertions: list[Assertion]) -> bool:
    mocked = [assertion for assertion in assertions if _is_result_of_target(assertion, target)]
    if assertions and pair.old and not target.member and _is_module_under_test(mock, assertions[0].trace):
        return True
    # A test that also asserts a real result may only be verifying its mock, unless that assertion already existed.
    return bool(mocked) and (
        len(mocked) == len(assertions)
        or any(old.syntactic_key == mocked[0].syntactic_key for old in pair.old_assertions)
    )


def _get_test_module_name(trace: Trace) -> str:
    return get_module_name("/" + trace.test.module.path)


def _is_module_under_test(mock: AbstractValue, trace: Trace) -> bool:
    """Return whether `mock` replaces the module that the test file is named after."""
    name = _get_test_module_name(trace)
    match mock:
        case ("call", _, _, ("str", specifier), *_):
            return specifier in (f"./{name}", f"../{name}")
    return False


def _get_mock_targets(mock: AbstractValue, trace: Trace) -> list[MockTarget]:
    if mock[KIND] == "assign":
        return _get_assignment_targets(get_operand(mock))
    if get_keyword_argument(mock, "wraps") or get_keyword_argument(mock, "spy"):
        return []
    framework, callee = get_framework(trace), get_callee(mock)
    style = framework.find_entry(framework.mocks, callee)
    arguments = [dereference_variable(argument) for argument in get_positional_arguments(mock)]
    if style == "module" and _uses_original_module(mock):
        return [MockTarget(get_module_name(str(arguments[0][LABEL])), name) for name in _iter_overridden_exports(mock)]
    if style == "receiver":
        if callee[KIND] != "attr":
            return []
        spy = get_operand(callee)
        if spy[KIND] == "call":
            return _get_argument_targets("member", get_arguments(spy))
        return _get_argument_targets("function", [spy])
    match arguments:
        case [("text", "", ("name", "__name__"), *_) as text, *_]:
            arguments[0] = ("str", _get_test_module_name(trace) + str(get_children(text)[-1][LABEL]))
    return _get_argument_targets(style, arguments)


def _get_assignment_targets(target: AbstractValue) -> list[MockTarget]:
    match get_operand(target) if target[LABEL] == "return_value" else target:
        case ("attr", name, owner):
            return [MockTarget(name) if get_last_name(owner) == "modules" else MockTarget(_get_owner_name(owner), name)]
    return []


def _get_argument_targets(style: str, arguments: Sequence[AbstractValue]) -> list[MockTarget]:
    """Return the target that `arguments` name. `style` is the mocking function's entry in `FrameworkModel.mocks`."""
    match arguments:
        case [("attr", name, owner), *_] if style == "function":
            return [MockTarget(_get_owner_name(owner), name)]
        case [("str" | "module", specifier), *_] if style == "module":
            return [MockTarget(specifier)]
        case [("str", dotted_name), *_]:
            owner_path, _, name = dotted_name.rpartition(".")
            return [MockTarget(owner_path.rpartition(".")[2], name)]
        case [owner, ("str", name), *_]:
            return [MockTarget(_get_owner_name(owner), name)]
    return []


def _uses_original_module(mock: AbstractValue) -> bool:
    return any("Actual" in name or "Original" in name for name in collect_referenced_names([mock]))


def _iter_overridden_exports(mock: AbstractValue) -> Iterator[str]:
    """Yield the exports that the factory of a partial module `mock` replaces with something other than a spy."""
    factory = get_children(mock)[-1]
    if factory[KIND] != "fn":
        return
    definition: Definition = factory[LABEL].function
    for node in walk_all_expressions(definition.body):
        match node:
            case ("pair", _, key, value) if not any(map(_is_spy_call, walk_expression(value))):
                yield key[LABEL]


def _is_spy_call(value: AbstractValue) -> bool:
    """Return whether `value` wraps a member of the original, as `fn(actual.total)` does."""
    match value:
        case ("call", _, _, ("attr", *_), *_):
            return True
    return False


def _get_owner_name(owner: AbstractValue) -> str:
    match owner:
        case ("module", specifier):
            return get_module_name(specifier)
        case ("attr", "prototype", constructor) | ("call", "", constructor, *_):
            return _get_owner_name(constructor)
    return get_last_name(owner)


def _is_result_of_target(assertion: Assertion, target: MockTarget) -> bool:
    """Return whether the subject of `assertion` is read from the result of a call to `target`."""
    subject = assertion.raw_predicate.subject
    while subject[KIND] in ("attr", "index", "len"):
        subject = get_operand(subject)
    if subject[KIND] != "call" or (callee := get_callee(subject))[KIND] not in ("attr", "module"):
        return False
    owner, name = (callee, "") if callee[KIND] == "module" else (get_operand(callee), callee[LABEL])
    if not target.member:
        return owner == ("module", target.owner)
    # A name may also be patched in the test's own module, which imported it.
    importer_name = _get_test_module_name(assertion.trace) if owner[KIND] == "module" else ""
    return target.member == name and target.owner in (importer_name, _get_owner_name(owner))
