"""Interprets a call whose callee and arguments have been evaluated."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.functions import get_receiver
from gmlint.analysis.interpreter.scopes import get_closure
from gmlint.analysis.interpreter.trace import MAX_PRECEDING_EFFECTS
from gmlint.analysis.interpreter.values import dereference_variable, get_member
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
    get_operand,
    make_value,
    replace_children,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.analysis.interpreter.assertion_calls import AssertionCallInterpreter
    from gmlint.analysis.interpreter.assertion_chains import ChainInterpreter
    from gmlint.analysis.interpreter.callbacks import CallbackInterpreter
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr


class CallInterpreter:
    """Dispatches on the callee: a chain, a function of the test code, a framework function, or external code."""

    def __init__(
        self,
        state: ExecutionState,
        recorder: TraceRecorder,
        environment: Environment,
        invoker: FunctionInvoker,
        callbacks: CallbackInterpreter,
        chains: ChainInterpreter,
        assertion_calls: AssertionCallInterpreter,
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._invoker = invoker
        self._callbacks = callbacks
        self._chains = chains
        self._assertion_calls = assertion_calls

    def interpret_call(
        self, call: AbstractValue, callee_expression: Expr, scope: Scope, unawaited_index: int
    ) -> AbstractValue:
        """Return the value of `call`. `unawaited_index` is as for `CallbackInterpreter`."""
        callee = get_callee(call)
        kind = callee[KIND]
        if kind in ("attr", "name", "module"):
            is_candidate = self._framework.is_candidate_callee(callee)
            if is_candidate and (result := self._interpret_framework_call(call, callee_expression)):
                return result
            receiver = get_operand(callee) if kind == "attr" else MISSING
            if result := self._interpret_dom_query(call, receiver) or self._call_test_code(call, receiver, scope):
                return result
            if is_candidate or (receiver[KIND] == "call" and self._framework.is_candidate_callee(get_callee(receiver))):
                self._record_mock(call, receiver)
            return self._interpret_external_call(call, scope, unawaited_index)
        if kind == "chain":
            self._chains.call_matcher(callee[LABEL], call)
            return callee
        if kind == "len" and not get_arguments(call):
            return callee
        if kind == "fn":
            return self._invoker.call_helper(callee[LABEL], call)
        self._invoker.invoke_callbacks(call, MISSING)
        return self._environment.instantiate_class(callee[LABEL], call) if kind == "class" else call

    def _interpret_framework_call(self, call: AbstractValue, callee_expression: Expr) -> AbstractValue | None:
        """Return the value of an assertion, a skip or a view, and None for any other call."""
        if result := self._assertion_calls.interpret_call(call):
            return result
        framework, callee = self._framework, get_callee(call)
        if (entry := framework.find_entry(framework.skips, callee)) and self._state.current_frame:
            self._recorder.record_skip(entry, call, get_last_name(callee_expression))
            return MISSING
        view = framework.views.get(callee[LABEL]) or framework.views.get(get_dotted_name(callee))
        result = _apply_view(view, get_receiver(call), get_arguments(call)) if view else None
        return self._copy_value(result) if result and view == "same" else result

    def _copy_value(self, value: AbstractValue) -> AbstractValue:
        """Return an equal value with another identity, since `value` may be mutated before the two are compared."""
        copy = replace_children(value, get_children(value))
        if variable := self._trace.variable_names.get(id(value)):
            name, _ = variable
            self._trace.variable_names[id(copy)] = name, copy
        return copy

    def _interpret_dom_query(self, call: AbstractValue, receiver: AbstractValue) -> AbstractValue | None:
        """Return the canonical form of a query on a rendered document, and None for any other call."""
        settings = self._framework.settings
        queries = settings.get("dom_queries")
        if not queries or get_last_name(receiver) not in settings["dom_query_receivers"]:
            return None
        name = get_callee(call)[LABEL]
        infix = next((infix for infix in queries["infixes"] if infix in name), None)
        if infix is None:
            return None
        if receiver[KIND] == "call" and receiver not in self._trace.effects[-MAX_PRECEDING_EFFECTS:]:
            self._trace.effects.append(receiver)
        query: AbstractValue = ("name", queries["canonical_prefix"] + name[name.index(infix) :])
        label = "nullable" if name.startswith(queries["nullable_prefix"]) else ""
        return make_value("call", label, [query, *get_arguments(call)])

    def _call_test_code(self, call: AbstractValue, receiver: AbstractValue, scope: Scope) -> AbstractValue | None:
        """Call an imported function, a method or an extension method of the test code. Return None if it is none."""
        callee = get_callee(call)
        if closure := get_closure(self._environment.resolve_import(callee, scope.module)):
            return self._invoker.call_helper(closure, call)
        if receiver == MISSING:
            return None
        name = callee[LABEL]
        method = self._environment.resolve_method(receiver, name, scope.module)
        if method and (closure := get_closure(method)):
            return self._invoker.call_helper(closure, call, receiver)
        return self._invoker.call_extension(name, receiver, call) if name[:1].isupper() else None

    def _interpret_external_call(self, call: AbstractValue, scope: Scope, unawaited_index: int) -> AbstractValue:
        self._trace.call_count += 1
        if result := self._callbacks.interpret_call(call, scope, unawaited_index):
            return result
        if len(self._state.unawaited_assertions) > unawaited_index:
            self._callbacks.update_unawaited_assertions(call, unawaited_index)
        return call

    def _record_mock(self, call: AbstractValue, receiver: AbstractValue) -> None:
        """`when(mock.method())` and `doReturn(x).when(mock).method()` are recorded as assignments to the method."""
        framework, callee = self._framework, get_callee(call)
        style = framework.find_entry(framework.mocks, callee)
        stubbed_member: AbstractValue = MISSING
        if style == "call":
            argument = next(iter(get_arguments(call)), MISSING)
            stubbed_member = get_callee(argument) if argument[KIND] == "call" else MISSING
        elif (
            receiver[KIND] == "call"
            and (arguments := get_arguments(receiver))
            and framework.find_entry(framework.mocks, get_callee(receiver)) == "call"
        ):
            stubbed_member = ("attr", callee[LABEL], arguments[0])
        if stubbed_member[KIND] == "attr":
            self._recorder.record_mock(("assign", "=", stubbed_member, MISSING))
        elif style and style != "call":
            self._recorder.record_mock(call)


def _apply_view(view: str, receiver: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue | None:
    """Return the value of a call that only presents its operand differently: `list(x)`, `sorted(x)`, `x.get(key)`."""
    if view == "key":
        is_lookup = len(arguments) == 1 and receiver != MISSING and _is_lookup_key(arguments[0])
        return get_member(receiver, arguments[0]) if is_lookup else None
    operand = arguments[0] if arguments else receiver
    if len(arguments) > 1 or operand == MISSING:
        return None
    if view.startswith("."):
        return None if arguments else get_member(operand, ("str", view[1:]))
    return _apply_unary_view(view, operand)


def _apply_unary_view(view: str, operand: AbstractValue) -> AbstractValue | None:
    match view:
        case "same":
            return operand
        case "len":
            return ("num", len(get_children(operand))) if operand[KIND] == "list" else ("len", "", operand)
        case "pairs":
            return ("call", "", ("name", "items"), operand) if dereference_variable(operand)[KIND] == "map" else operand
        case "text" if operand[KIND] == "error":
            return ("attr", "message", operand)
        case "unordered" | "absolute":
            return ("other", view, operand)
    return None


def _is_lookup_key(value: AbstractValue) -> bool:
    # With a path or a URL, `get` is an HTTP request.
    return value[KIND] == "num" or (value[KIND] == "str" and "/" not in value[LABEL])
