"""Interprets statements that contain no other statements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.declarations import DeclarationCall, get_statement_call
from gmlint.analysis.interpreter.normalization import build_predicates, derive_predicates
from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.analysis.interpreter.scopes import TEST_CONTEXT, Closure, get_closure
from gmlint.analysis.interpreter.state import ExitKind
from gmlint.analysis.interpreter.trace import IneffectiveReason, mark_ineffective
from gmlint.analysis.interpreter.values import dereference_variable
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    SELF,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_map_value,
    get_operand,
    make_value,
)
from gmlint.words import split_identifier

if TYPE_CHECKING:
    from collections.abc import Callable

    from gmlint.analysis.interpreter.assertion_calls import AssertionCallInterpreter
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue
    from gmlint.ir.statements import Stmt

_COMPARISON_OPERATORS = frozenset({"==", "!=", "is", "is not", "in", "not in", "<", "<=", ">", ">="})
_OTHER_TESTS: AbstractValue = ("other", "other tests")


class SimpleStatementInterpreter:
    """Binds names, emits assertions and records effects. `is_assertion` recognises custom assertions by name."""

    def __init__(
        self,
        state: ExecutionState,
        recorder: TraceRecorder,
        environment: Environment,
        assertion_calls: AssertionCallInterpreter,
        evaluator: ExpressionEvaluator,
        is_assertion: Callable[[str], bool],
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._assertion_calls = assertion_calls
        self._evaluate = evaluator.evaluate
        self._is_assertion = is_assertion

    def execute_assert(self, statement: Stmt, scope: Scope) -> None:
        condition = self._evaluate(statement.value, scope)
        reason = IneffectiveReason.MISSPELLED if self._assertion_calls.is_misspelled_assertion(condition) else None
        self._recorder.emit_assertions(derive_predicates(condition, self._framework), reason)

    def execute_definition(self, statement: Stmt, scope: Scope) -> None:
        closure = self._environment.bind_definition(statement, scope)
        if statement.kind == "def":
            self._environment.closures.append(closure)
            return
        # Other code may call any method of a local class.
        for member in closure.function.body:
            if member.kind == "def" and member.definition:
                method = Closure(member.definition, scope)
                method.is_referenced = True
                self._environment.closures.append(method)

    def execute_raise(self, statement: Stmt, scope: Scope) -> None:
        error = self._evaluate(statement.value, scope)
        name = get_last_name(error)
        in_helper = self._state.caller_frames or self._trace.test.kind == "helper"
        if entry := self._framework.skips.get(name):
            self._recorder.record_skip(entry, error, name)
        elif in_helper and name in self._framework.get_words("argument_error_types"):
            # A helper that rejects its arguments asserts nothing about the code under test.
            pass
        elif error != MISSING and error[KIND] != "error" and ("Assert" in name or self._is_raise_a_failure()):
            self._recorder.emit_failure()
        self._state.exit_kind = ExitKind.RAISE

    def _is_raise_a_failure(self) -> bool:
        """An exception from a callback is input to the code under test.

        In a language with a built-in `assert`, an exception from a helper is an error and not an assertion.
        """
        state = self._state
        if state.in_exception_handler or state.in_callback:
            return False
        return not state.caller_frames or not self._framework.settings.get("fixture_module")

    def execute_value_statement(self, statement: Stmt, scope: Scope) -> AbstractValue | None:
        """Execute an `expr`, `assign`, `import`, `return` or `defer`. Return the value that it returns or yields."""
        state, kind = self._state, statement.kind
        if state.is_collecting and self._is_other_test_declaration(statement, scope):
            self._execute_other_tests(statement, scope)
            return None
        unawaited_index, assertion_count = len(state.unawaited_assertions), len(self._trace.assertions)
        value = self._evaluate_statement(statement, scope)
        if kind in ("assign", "import"):
            del state.unawaited_assertions[unawaited_index:]
            self._assign_value(statement, value, scope)
            return None
        if kind == "expr" and statement.value[KIND] == "yield":
            return next(iter(get_children(value)), MISSING)
        if kind == "expr" or (not state.caller_frames and not state.in_callback) or value[KIND] == "call":
            self._discard_value(statement, value, has_asserted=len(self._trace.assertions) != assertion_count)
        if kind == "return":
            self._return_value(value)
            return value
        if len(state.unawaited_assertions) > unawaited_index:
            if not self._has_completion_callback():
                mark_ineffective(state.unawaited_assertions[unawaited_index:], IneffectiveReason.UNAWAITED)
            del state.unawaited_assertions[unawaited_index:]
        return None

    def _evaluate_statement(self, statement: Stmt, scope: Scope) -> AbstractValue:
        """Evaluate `statement.value`, and record it as the last action if it could raise."""
        state, expression = self._state, statement.value
        if expression[KIND] == "name" and statement.kind == "expr" and expression[LABEL] in self._framework.skips:
            expression = ("call", "", expression)
        state.last_unwrapped = MISSING
        value = self._evaluate(expression, scope)
        state.current_frame, state.exit_kind = (scope.module, statement), None
        if value[KIND] in ("call", "attr", "index", "op", "len") and statement.kind != "import":
            state.last_action = value
            is_guarded = state.handler_depth or state.ineffective_reason or state.path_conditions or state.in_callback
            if not is_guarded and not self._framework.result_wrappers:
                self._trace.unguarded_calls.append(value)
        return value

    def _return_value(self, value: AbstractValue) -> None:
        if value[KIND] == "map" and self._trace.test.kind == "helper" and not self._state.caller_frames:
            # A custom matcher returns its verdict as a field of its result.
            verdict = get_map_value(value, ("str", self._framework.settings.get("matcher_result_field")))
            predicates = derive_predicates(dereference_variable(verdict), self._framework) if verdict else []
            self._recorder.emit_assertions(predicates)
        self._state.exit_kind = ExitKind.RETURN

    def _is_other_test_declaration(self, statement: Stmt, scope: Scope) -> bool:
        """Return whether `statement` declares tests other than the current one, as in a shared suite."""
        test, call = self._trace.test, get_statement_call(statement)
        if call[KIND] != "call" or (scope.module is test.module and statement.start <= test.start < statement.end):
            return False
        return DeclarationCall(self._framework, scope, statement, call).has_test_body

    def _execute_other_tests(self, statement: Stmt, scope: Scope) -> None:
        """Their mocks do not affect this test. The caller's arguments may skip them, like one parameter set."""
        mark_count, mock_count = len(self._trace.marks), len(self._trace.mocks)
        self._evaluate(statement.value, scope)
        for mark in self._trace.marks[mark_count:]:
            mark.parameter_set = _OTHER_TESTS
        del self._trace.mocks[mock_count:]

    def _has_completion_callback(self) -> bool:
        """Return whether the test may signal its own completion, so that it need not await its promises."""
        test = self._trace.test
        return test.kind == "helper" or (
            self._state.receives_test_context
            and any(target[KIND] == "name" for target, _ in test.function.signature.parameters[-1:])
        )

    def _assign_value(self, statement: Stmt, value: AbstractValue, scope: Scope) -> None:
        target, target_kind = statement.target, statement.target[KIND]
        if target == statement.value:
            return
        if value != MISSING or statement.value != MISSING:
            self._environment.assign_target(target, value, scope)
        elif target_kind == "name":
            self._environment.assign_target(target, ("null", "undefined"), scope)
        if target_kind == "name":
            return
        if closure := get_closure(value):
            closure.is_referenced = True
        if target_kind in ("list", "tuple"):
            self._assert_unpacked_length(statement, value)
        elif target_kind in ("attr", "index") and get_operand(target) != SELF:
            effect: AbstractValue = ("assign", "=", self._evaluate(target, scope), value)
            self._trace.effects.append(effect)
            if (
                closure
                or self._framework.is_mock(value)
                or target[LABEL] in self._framework.get_words("mock_result_attributes")
                or get_last_name(get_operand(target)) in self._framework.get_words("module_registries")
            ):
                self._recorder.record_mock(effect)

    def _assert_unpacked_length(self, statement: Stmt, value: AbstractValue) -> None:
        """In some languages, unpacking a variable raises unless it has as many items as there are targets."""
        targets = get_children(statement.target)
        if (
            statement.value[KIND] in ("name", "attr")
            and self._framework.settings.get("exact_unpacking")
            and all(target[KIND] != "spread" for target in targets)
        ):
            self._recorder.emit_fixture_assertions([Predicate("eq", ("len", "", value), ("num", len(targets)))])

    def _discard_value(self, statement: Stmt, value: AbstractValue, has_asserted: bool) -> None:
        """Interpret the unused `value` of `statement`. `has_asserted` is whether its evaluation emitted assertions."""
        state, kind = self._state, value[KIND]
        if value is state.last_unwrapped and value is not MISSING:
            self._trace.effects.append(value)
            self._recorder.emit_assertions([Predicate("raises", value, negated=True)])
            self._trace.assertions[-1].is_precondition = True
        elif kind == "call":
            self._discard_call(get_last_name(statement.value), value, has_asserted)
        elif kind == "context" and get_last_name(statement.value) in self._framework.get_words(
            "exception_expectations"
        ):
            state.expected_exceptions.append((value, statement))
        elif kind == "op" and value[LABEL] in _COMPARISON_OPERATORS and statement.value[KIND] == "op":
            if not state.in_callback:
                self._recorder.emit_assertions(derive_predicates(value, self._framework), IneffectiveReason.DISCARDED)
        else:
            self._assertion_calls.emit_incomplete_assertion(value)

    def _discard_call(self, name: str, call: AbstractValue, has_asserted: bool) -> None:
        """`name` is the callee's name as the source spells it."""
        framework, callee = self._framework, get_callee(call)
        if not has_asserted and callee[KIND] in ("name", "attr") and self._is_custom_assertion(name, call):
            self._emit_custom_assertion(call)
        elif not has_asserted and name.startswith(framework.get_words("throwing_query_prefixes")):
            self._recorder.emit_assertions(build_predicates(framework, "eq", call, NULL, negated=True))
        elif not has_asserted and callee == TEST_CONTEXT and get_arguments(call):
            self._recorder.emit_failure()
        elif get_children(callee) == (TEST_CONTEXT,) and name in framework.get_words("output_functions"):
            self._emit_logged_failure()
        else:
            self._assertion_calls.emit_incomplete_assertion(call)
            if not has_asserted:
                self._record_effect(name, call)

    def _record_effect(self, name: str, call: AbstractValue) -> None:
        """Record `call` as an effect, and as unresolved if its name or arguments suggest that it asserts."""
        assert self._state.current_frame
        self._trace.effects.append(call)
        if self._state.path_conditions:
            self._trace.conditional_effects.append(call)
        first_word = next(iter(split_identifier(name)), "").lower()
        may_assert = first_word in self._framework.get_words("assertion_helper_verbs") or TEST_CONTEXT in get_arguments(
            call
        )
        if may_assert and get_callee(call)[KIND] != "fn":
            self._trace.unresolved_calls.append(self._state.current_frame)

    def _emit_logged_failure(self) -> None:
        """Emit an ineffective assertion for a log call in a position where a failure would be an assertion."""
        state = self._state
        if (state.path_conditions or state.searched_collection) and not state.ineffective_reason:
            state.ineffective_reason = IneffectiveReason.LOGGED
            for assertion in self._recorder.emit_failure():
                assertion.is_uncertain = True
            state.ineffective_reason = None

    def _is_custom_assertion(self, name: str, call: AbstractValue) -> bool:
        """Return whether `call`, whose body is not available, is clearly an assertion."""
        return self._is_assertion(name) or bool(
            self._framework.settings.get("passes_context")
            and TEST_CONTEXT in get_arguments(call)
            and name.lower().startswith(self._framework.get_words("context_helper_prefixes"))
        )

    def _emit_custom_assertion(self, call: AbstractValue) -> None:
        """Unless it is a misspelling, emit `call` as a predicate whose relation is the callee's name."""
        assertion_count = len(self._trace.assertions)
        self._assertion_calls.emit_incomplete_assertion(call)
        if len(self._trace.assertions) > assertion_count:
            return
        callee = get_callee(call)
        subject, *expected = get_arguments(call) or [get_operand(callee) if callee[KIND] == "attr" else callee]
        predicates = build_predicates(self._framework, callee[LABEL], subject, make_value("list", "", expected))
        self._recorder.emit_assertions(predicates)
