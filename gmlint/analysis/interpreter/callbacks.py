"""Models library functions that take callbacks: iteration, subtests, polling and promises."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.exception_handlers import is_failure_propagated
from gmlint.analysis.interpreter.functions import get_receiver
from gmlint.analysis.interpreter.normalization import derive_predicates
from gmlint.analysis.interpreter.scopes import get_closure
from gmlint.analysis.interpreter.trace import IneffectiveReason, mark_ineffective
from gmlint.analysis.interpreter.values import build_comprehension_result, get_iteration_items
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    TRUE,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
)
from gmlint.ir.statements import walk_all_expressions

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.scopes import Closure, Scope
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr


class CallbackInterpreter:
    """Interprets higher-order calls.

    `unawaited_index` is always the length that `state.unawaited_assertions` had before the call's operands were
    evaluated, so the assertions from that index on belong to the call's receiver and arguments.
    """

    def __init__(
        self, state: ExecutionState, recorder: TraceRecorder, environment: Environment, invoker: FunctionInvoker
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._invoker = invoker

    def interpret_call(self, call: AbstractValue, scope: Scope, unawaited_index: int) -> AbstractValue | None:
        """Interpret the callbacks of `call`. Return its value if they determine it, and otherwise None."""
        name, arguments, get_words = get_callee(call)[LABEL], get_arguments(call), self._framework.get_words
        if name == "catch" or (name == "then" and len(arguments) > 1):
            self.interpret_promise_catch(call, unawaited_index)
            return None
        if not any(argument[KIND] in ("fn", "kw") for argument in arguments):
            return None
        first_callback, last_callback = get_closure(arguments[0]), get_closure(arguments[-1])
        if name in get_words("subtest_calls") and len(arguments) > 1 and last_callback:
            self._run_subtest(arguments[0], last_callback)
            return TRUE
        if name in get_words("iteration_methods") and first_callback:
            return self._iterate_collection(get_receiver(call), first_callback, name) or call
        if name in get_words("optional_callback_methods") and last_callback:
            self._call_if_present(get_receiver(call), last_callback)
        elif name.lower().replace("_", "").startswith(get_words("polling_prefixes")):
            self._poll_conditions(call)
        else:
            start_index = len(self._trace.assertions)
            self._invoker.invoke_callbacks(call, get_receiver(call))
            if name in get_words("deferred_callback_calls") and not self._has_outer_callback_call(call, scope):
                self._state.unawaited_assertions += self._trace.assertions[start_index:]
        return None

    def _run_subtest(self, title: AbstractValue, closure: Closure) -> None:
        """A skip in a subtest applies to that subtest alone, as a skip on a parameter set does."""
        start_index = len(self._trace.marks)
        self._invoker.call_closure(closure, [], is_callback=self._state.in_callback)
        for mark in self._trace.marks[start_index:]:
            mark.parameter_set = mark.parameter_set or title

    def _call_if_present(self, optional: AbstractValue, closure: Closure) -> None:
        state = self._state
        conditions = state.path_conditions
        state.path_conditions = (*conditions, ("op", "!=", optional, NULL))
        self._invoker.call_closure(closure, [optional], is_callback=state.in_callback)
        state.path_conditions = conditions

    def _iterate_collection(self, collection: AbstractValue, closure: Closure, name: str) -> AbstractValue | None:
        """Call `closure` with each item. Return the result of the method `name` if it is modelled."""
        state = self._state
        start_index, parameter_set = len(self._trace.assertions), state.parameter_set
        items, results = get_iteration_items(collection), []
        operation = self._framework.settings.get("iteration_operations", {}).get(name)
        any_item: AbstractValue = ("item", "", collection)
        for item in [any_item] if items is None else items:
            state.parameter_set = parameter_set if items is None else item
            result = self._invoker.call_closure(closure, [item], is_callback=state.in_callback or bool(operation))
            results.append((item, result) if operation == "filter" else (result, TRUE))
        closure.was_called, state.parameter_set = True, parameter_set
        if "async" in closure.function.signature.modifiers and name != "map":
            mark_ineffective(self._trace.assertions[start_index:], IneffectiveReason.UNAWAITED)
        if not operation or any(MISSING in pair for pair in results):
            return None
        comprehension = build_comprehension_result(collection, results, items is not None)
        return ("call", "", ("name", operation), comprehension) if operation in ("all", "any") else comprehension

    def _poll_conditions(self, call: AbstractValue) -> None:
        """Waiting for a condition asserts it, although that is seldom the purpose of the wait."""
        for closure in filter(None, map(get_closure, get_arguments(call))):
            start_index = len(self._trace.assertions)
            condition = self._invoker.call_closure(closure, [], is_callback=True)
            if get_last_name(call) in self._framework.get_words("deferred_callback_calls"):
                self._state.unawaited_assertions += self._trace.assertions[start_index:]
            if condition[KIND] == "op":
                self._recorder.emit_fixture_assertions(derive_predicates(condition, self._framework))

    def _has_outer_callback_call(self, call: AbstractValue, scope: Scope) -> bool:
        """Return whether a callback of `call` calls a parameter of an enclosing callback, such as `resolve`."""
        callee_names = {
            get_callee(expression)[LABEL]
            for closure in filter(None, map(get_closure, get_arguments(call)))
            for expression in walk_all_expressions(closure.function.body)
            if expression[KIND] == "call" and get_callee(expression)[KIND] == "name"
        }
        return any(self._environment.resolve_name(name, scope)[KIND] == "given" for name in callee_names)

    def interpret_promise_catch(self, call: AbstractValue, unawaited_index: int = 0) -> None:
        """Interpret a rejection handler. Unless it propagates the failure, the promise's assertions cannot fail."""
        state, handler = self._state, get_children(call)[-1]
        if closure := get_closure(handler):
            suppresses = not is_failure_propagated(self._framework, closure.function.body, _get_error_variable(closure))
        else:
            suppresses = get_last_name(handler) in self._framework.get_words("output_functions")
        if suppresses:
            mark_ineffective(state.unawaited_assertions[unawaited_index:], IneffectiveReason.CAUGHT)
        start_index, conditions = len(self._trace.assertions), state.path_conditions
        if not _is_always_rejected(call):
            state.path_conditions = (*conditions, ("other", "raised"))
        self._invoker.invoke_callbacks(call, ("error", "", get_receiver(call)))
        state.path_conditions = conditions
        state.unawaited_assertions += self._trace.assertions[start_index:]

    def update_unawaited_assertions(self, call: AbstractValue, unawaited_index: int) -> None:
        """Apply `call` to the unawaited assertions of its operands: it may suppress their failure or await them."""
        name, get_words = get_callee(call)[LABEL], self._framework.get_words
        if name in get_words("rejection_suppressors") or (
            name in get_words("error_callback_methods") and _is_error_ignored(call)
        ):
            mark_ineffective(self._state.unawaited_assertions[unawaited_index:], IneffectiveReason.CAUGHT)
        if name in get_words("awaiting_calls"):
            del self._state.unawaited_assertions[unawaited_index:]


def _is_error_ignored(call: AbstractValue) -> bool:
    """Return whether the last argument of `call` is a callback that never reads its error parameter."""
    closure = get_closure(get_children(call)[-1])
    return closure is not None and _get_error_variable(closure) not in walk_all_expressions(closure.function.body)


def _is_always_rejected(call: AbstractValue) -> bool:
    """Return whether the rejection handler of `call` is always reached, because the success handler only raises."""
    promise, arguments = get_receiver(call), get_arguments(call)
    if get_last_name(promise) == "then" and get_arguments(promise):
        on_success = get_closure(get_arguments(promise)[0])
    else:
        on_success = get_closure(arguments[0]) if len(arguments) > 1 else None
    return on_success is not None and [statement.kind for statement in on_success.function.body] == ["raise"]


def _get_error_variable(handler: Closure) -> Expr:
    """Return the first parameter of `handler`, or a placeholder that equals no expression."""
    return next((target for target, _ in handler.function.signature.parameters), ("other", "none"))
