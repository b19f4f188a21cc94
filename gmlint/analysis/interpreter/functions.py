"""Interprets the bodies of functions that the test code defines: helpers, fixtures and callbacks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.exception_handlers import ends_with_explicit_raise
from gmlint.analysis.interpreter.scopes import TEST_CONTEXT, Scope, get_closure
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SELF,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    make_value,
)
from gmlint.limits import MAX_CALL_DEPTH, MAX_HELPER_CALLS

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.scopes import Closure
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt


class FunctionInvoker:
    """Calls closures. `evaluate` is used for default arguments, and `execute_block` for function bodies."""

    def __init__(
        self,
        state: ExecutionState,
        environment: Environment,
        evaluate: Callable[[Expr, Scope], AbstractValue],
        execute_block: Callable[[Sequence[Stmt], Scope], AbstractValue | None],
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._environment = environment
        self._evaluate = evaluate
        self._execute_block = execute_block
        #: The `id` of each definition that is being interpreted, outermost first.
        self._active_function_ids: list[int] = []
        self._call_count = 0

    def call_helper(self, closure: Closure, call: AbstractValue, receiver: AbstractValue = SELF) -> AbstractValue:
        """Call `closure` in a new stack frame. Return its result, or `call` if that is more informative."""
        state, arguments = self._state, get_arguments(call)
        start_index, caller_frames = len(self._trace.assertions), state.caller_frames
        state.caller_frames = (*caller_frames, state.current_frame) if state.current_frame else ()
        if self._framework.settings.get("has_overloads"):
            closure = closure.select_overload(len(arguments))
        result = self.call_closure(closure, arguments, receiver)
        state.caller_frames = caller_frames
        signature = closure.function.signature
        # A decorator may run the coroutine to completion.
        if "async" in signature.modifiers and not signature.decorators:
            state.unawaited_assertions += self._trace.assertions[start_index:]
        return call if is_opaque_result(result) else result

    def call_extension(self, name: str, subject: AbstractValue, call: AbstractValue) -> AbstractValue | None:
        """Call the extension method or custom matcher `name` on `subject`. Return None if the test code has none."""
        closure = self._environment.resolve_extension(name)
        if not closure:
            return None
        return self.call_helper(closure, replace_arguments(call, [subject, *get_arguments(call)]))

    def check_call_limits(self, closure: Closure, arguments: Sequence[AbstractValue], depth: int) -> bool:
        """Return whether a call at `depth` is within the limits, and record it as skipped if it is not."""
        if not MAX_CALL_DEPTH.is_within(depth):
            limit = MAX_CALL_DEPTH
        elif not MAX_HELPER_CALLS.is_within(self._call_count):
            limit = MAX_HELPER_CALLS
        else:
            return True
        self._trace.record_truncation(limit, make_value("fn", closure.function, map(canonicalize_value, arguments)))
        # A function that was not entered may contain assertions, and must not be treated as never called.
        closure.was_called = True
        if self._state.current_frame:
            self._trace.unresolved_calls.append((*self._state.caller_frames, self._state.current_frame)[0])
        return False

    def call_closure(
        self,
        closure: Closure,
        arguments: Sequence[AbstractValue],
        receiver: AbstractValue = SELF,
        is_callback: bool = False,
    ) -> AbstractValue:
        """Interpret the body of `closure`. Return its result, or `MISSING` if that depends on a condition."""
        self._call_count += 1
        function, active_ids = closure.function, self._active_function_ids
        if id(function) in active_ids or not self.check_call_limits(closure, arguments, len(active_ids) + 1):
            return MISSING
        closure.was_called, start_index = True, len(self._trace.assertions)
        scope = Scope(closure.scope.module, closure.scope)
        if receiver != SELF:
            scope.values["self"] = receiver
        if function.signature.parameters:
            self._bind_parameters(closure, arguments, scope)

        state = self._state
        control_state = state.current_frame, state.path_conditions, state.ineffective_reason, state.exit_kind
        in_callback, unawaited, yielded = state.in_callback, state.unawaited_assertions, state.yielded_values
        state.in_callback, state.unawaited_assertions, state.yielded_values = is_callback, [], []
        active_ids.append(id(function))
        result = self._execute_block(function.body, scope)
        active_ids.pop()
        if state.yielded_values and self._framework.settings.get("collects_yielded_values"):
            result = make_value("list", "", state.yielded_values)
        # The caller must await the promises that the function returns.
        unawaited += state.unawaited_assertions
        state.in_callback, state.unawaited_assertions, state.yielded_values = in_callback, unawaited, yielded
        state.current_frame, state.path_conditions, state.ineffective_reason, state.exit_kind = control_state

        if is_callback and function.name:
            self._mark_named_callback_assertions(closure, start_index)
        return result or MISSING

    def _mark_named_callback_assertions(self, closure: Closure, start_index: int) -> None:
        """Other code decides whether a named callback runs, and one defined outside the test is a shared mock."""
        test = self._trace.test
        is_local = closure.scope.module is test.module and test.start <= closure.function.start < test.end
        for assertion in self._trace.assertions[start_index:]:
            assertion.is_fixture_assertion |= not is_local
            assertion.is_uncertain |= not assertion.ineffective_reason

    def _bind_parameters(self, closure: Closure, arguments: Sequence[AbstractValue], scope: Scope) -> None:
        positional = [argument for argument in arguments if argument[KIND] != "kw"]
        keywords = {argument[LABEL]: get_operand(argument) for argument in arguments if argument[KIND] == "kw"}
        parameters = [(target, default) for target, default in closure.function.signature.parameters if target != SELF]
        for index, (target, default) in enumerate(parameters):
            if target[KIND] == "spread":
                value = _build_variadic_value(positional[index:], keywords, parameters[index:])
                # The remaining parameters are keyword-only.
                positional = positional[:index]
            elif index < len(positional):
                value = positional[index]
            elif target[LABEL] in keywords:
                value = keywords.pop(target[LABEL])
            elif target == TEST_CONTEXT and self._framework.settings.get("passes_context"):
                value = target
            else:
                value = ("given", index) if default == MISSING else self._evaluate(default, closure.scope)
            self._environment.bind_target(target, value, scope)

    def evaluate_last_action(self, value: AbstractValue) -> AbstractValue:
        """If `value` is a function that is expected to raise, call it and return its last action."""
        closure, state = get_closure(value), self._state
        if not closure:
            return value
        state.last_action = MISSING
        self.call_closure(closure, [], is_callback=True)
        state.is_self_raised = ends_with_explicit_raise(closure.function.body)
        return value if state.last_action is MISSING else state.last_action

    def substitute_last_action(self, call: AbstractValue) -> AbstractValue:
        """Return `call` with its first function argument replaced by the last action of that function."""
        arguments = list(get_arguments(call))
        for index, argument in enumerate(arguments):
            if argument[KIND] == "fn":
                arguments[index] = self.evaluate_last_action(argument)
                return replace_arguments(call, arguments)
        return call

    def invoke_callbacks(self, call: AbstractValue, receiver: AbstractValue) -> None:
        """Call each function argument of `call`, since a callee that is not modelled may call it."""
        for argument in get_arguments(call):
            closure = get_closure(get_operand(argument) if argument[KIND] == "kw" else argument)
            if closure and (closure.function.name or not closure.was_called):
                passes_receiver = get_last_name(call) in self._framework.get_words("continuation_methods")
                last_action = self._state.last_action
                self.call_closure(closure, [receiver] if passes_receiver else [], is_callback=True)
                self._state.last_action = last_action


def _build_variadic_value(
    positional: list[AbstractValue], keywords: dict[str, AbstractValue], remaining_parameters: list[tuple[Expr, Expr]]
) -> AbstractValue:
    parameter_names = [target[LABEL] for target, _ in remaining_parameters]
    entries: list[AbstractValue] = [
        ("pair", "", ("str", name), value) for name, value in keywords.items() if name not in parameter_names
    ]
    return make_value("map", "", entries) if entries and not positional else make_value("list", "", positional)


def is_opaque_result(result: AbstractValue) -> bool:
    """Return whether a function's `result` is unknown, or is a variable that it initialised and then built up."""
    return result is MISSING or (result[KIND] == "held" and not get_children(get_operand(result)))


def replace_arguments(call: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue:
    return make_value("call", call[LABEL], [get_callee(call), *arguments])


def get_receiver(call: AbstractValue) -> AbstractValue:
    """Return the receiver of a method call, or `MISSING` for any other call."""
    callee = get_callee(call)
    return get_operand(callee) if callee[KIND] == "attr" else MISSING
