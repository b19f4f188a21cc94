"""Interprets calls to the assertion functions and methods of the framework model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.functions import replace_arguments
from gmlint.analysis.interpreter.normalization import apply_template, derive_predicates
from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.analysis.interpreter.scopes import TEST_CONTEXT, get_closure
from gmlint.analysis.interpreter.templates import select_template
from gmlint.analysis.interpreter.trace import IneffectiveReason, mark_ineffective
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    TRUE,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    get_positional_arguments,
    make_value,
    walk_expression,
)

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.assertion_chains import ChainInterpreter
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue


class AssertionCallInterpreter:
    """Looks a callee up in the framework model, and applies its entry: a predicate template or a directive."""

    def __init__(
        self, state: ExecutionState, recorder: TraceRecorder, invoker: FunctionInvoker, chains: ChainInterpreter
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._invoker = invoker
        self._chains = chains

    def interpret_call(self, call: AbstractValue) -> AbstractValue | None:
        """Emit the assertions of `call` and return its value, or return None if it is not an assertion."""
        framework, callee = self._framework, get_callee(call)
        # Some libraries take the test context as their first argument.
        if framework.settings.get("passes_context") and get_arguments(call)[:1] == (TEST_CONTEXT,):
            call = replace_arguments(call, get_arguments(call)[1:])
        if matcher_entry := framework.find_entry(framework.value_matchers, callee):
            return ("like", select_template(matcher_entry, call), call)
        entry, receiver = self._find_entry(callee)
        if entry is None:
            return None
        directive = select_template(entry, call)
        if directive.startswith(("chain", "calls")):
            subject = receiver or next(iter(get_positional_arguments(call) or get_arguments(call)), MISSING)
            return self._chains.start_chain(directive, subject, call)
        if directive == "other":
            return None
        return self._apply_directive(directive, receiver, call) or self._apply_entry(entry, receiver, call)

    def _find_entry(self, callee: AbstractValue) -> tuple[str | dict[str, str] | None, AbstractValue | None]:
        """Return the entry for `callee`, with its receiver if the entry is that of a method."""
        framework = self._framework
        entry = framework.find_entry(framework.functions, callee)
        if entry is not None or callee[KIND] != "attr":
            return entry, None
        name, receiver = callee[LABEL], get_operand(callee)
        if framework.settings.get("has_format_variants") and name.endswith("f"):
            entry = framework.find_entry(framework.functions, ("attr", name[:-1], receiver))
        # A project's fixture module may re-export `expect`.
        if entry is None and receiver[KIND] == "module" and framework.functions.get("." + name) == "chain":
            entry = "chain"
        return (framework.methods.get(name), receiver) if entry is None else (entry, None)

    def _apply_directive(
        self, directive: str, receiver: AbstractValue | None, call: AbstractValue
    ) -> AbstractValue | None:
        """Return the value of `call`, or None if `directive` is a predicate template."""
        match directive.split(" ", 1):
            case ["library", module_name]:
                return ("module", module_name)
            case ["unwrap", variant]:
                result = receiver or self._invoker.evaluate_last_action(get_children(call)[-1])
                return self._recorder.record_unwrap(result) if variant == "value" else self._unwrap_error(result)
            case ["stubbed", template]:
                self._recorder.emit_stub_assertions(apply_template(self._framework, template, receiver, call))
                return call
            case ["expects"] if receiver:
                self._chains.apply_result_matchers(receiver, call)
                return receiver
            case ["polled"]:
                self._assert_eventually(call)
                return TRUE
            case ["context"]:
                return TEST_CONTEXT
            case ["recovered"]:
                return ("error", "", self._state.last_action)
            case ["recording"]:
                return ("error", "", self._capture_failure(get_children(call)[-1]))
            case ["catching"]:
                return self._capture_failure(get_children(call)[-1])
            case ["fail"]:
                self._recorder.emit_failure()
                return MISSING
        return None

    def _apply_entry(
        self, entry: str | dict[str, str], receiver: AbstractValue | None, call: AbstractValue
    ) -> AbstractValue | None:
        """Emit the predicates of the template that `entry` has for `call`, and return the value of `call`."""
        framework = self._framework
        operands = self._strip_completion_callback(call) if isinstance(entry, dict) and receiver else call
        template = select_template(entry, operands)
        is_async = get_callee(call)[LABEL] in framework.get_words("async_assertions") and operands is call
        if "raises" in template or "warns" in template:
            start_index, operands = len(self._trace.assertions), self._invoker.substitute_last_action(operands)
            if "AssertionError" in map(get_last_name, get_arguments(operands)):
                mark_ineffective(self._trace.assertions[start_index:], IneffectiveReason.CAUGHT)
        predicates = apply_template(framework, template, receiver, operands)
        if receiver is None and not predicates:
            return ("context", template, call) if "$s" in template else None
        self._recorder.emit_assertions(predicates, is_async=is_async)
        self._invoker.invoke_callbacks(call, receiver or MISSING)
        if receiver is not None:
            return receiver
        if predicates[0].relation == "raises":
            return predicates[0].subject if predicates[0].negated else ("error", "", predicates[0].subject)
        return TRUE if framework.settings.get("passes_context") else MISSING

    def _strip_completion_callback(self, call: AbstractValue) -> AbstractValue:
        """Remove a last argument that is called when the assertion completes, and so is not an expected value."""
        arguments = get_arguments(call)
        if len(arguments) > 1 and (
            arguments[-1][KIND] in ("fn", "given")
            or TEST_CONTEXT in walk_expression(arguments[-1])
            or arguments[-1][LABEL] in self._framework.get_words("completion_callbacks")
        ):
            return replace_arguments(call, arguments[:-1])
        return call

    def _assert_eventually(self, call: AbstractValue) -> None:
        closure = get_closure(next(iter(get_arguments(call)), MISSING))
        condition = self._invoker.call_closure(closure, [], is_callback=True) if closure else MISSING
        if condition is MISSING:
            self._recorder.emit_assertions([Predicate("eventually", MISSING)])
        else:
            self._recorder.emit_assertions(derive_predicates(condition, self._framework))

    def _capture_failure(self, function: AbstractValue) -> AbstractValue:
        """Call `function` with its failure turned into a result, and return its last action.

        Its assertions are effective only if the rest of the test inspects that result.
        """
        start_index, test = len(self._trace.assertions), self._trace.test
        action, closure = self._invoker.evaluate_last_action(function), get_closure(function)
        remaining_text = test.module.source.slice(closure.function.end, test.end).lower() if closure else ""
        if not any(word in remaining_text for word in self._framework.get_words("result_inspections")):
            mark_ineffective(self._trace.assertions[start_index:], IneffectiveReason.CAUGHT)
        return action

    def _unwrap_error(self, result: AbstractValue) -> AbstractValue:
        """Return the error in `result`, and assert that there is one."""
        predicates = [Predicate("raises", result)]
        self._recorder.emit_assertions(predicates)
        self._recorder.record_implied(predicates)
        return ("error", "", result)

    def emit_incomplete_assertion(self, value: AbstractValue) -> None:
        """Emit an assertion if `value`, the discarded value of a statement, is an uncalled or misspelled one."""
        kind, label, framework = value[KIND], value[LABEL], self._framework
        if kind == "chain":
            self._chains.finish_chain(label)
        elif kind == "context":
            predicates = apply_template(framework, label, MISSING, get_operand(value))
            self._recorder.emit_assertions(predicates, IneffectiveReason.MATCHER_NOT_CALLED)
        elif kind == "attr" and (label in framework.methods or label in framework.functions):
            self._recorder.emit_assertions([Predicate(label, get_operand(value))], IneffectiveReason.MATCHER_NOT_CALLED)
        elif kind == "call" and self.is_misspelled_assertion(value):
            mock, arguments = get_operand(get_callee(value)), make_value("list", "", get_arguments(value))
            self._recorder.emit_assertions([Predicate("misspelt", mock, arguments)], IneffectiveReason.MISSPELLED)

    def is_misspelled_assertion(self, value: AbstractValue) -> bool:
        """Return whether `value` is a member named almost like an assertion of a mock, which has every member."""
        framework, member = self._framework, get_callee(value) if value[KIND] == "call" else value
        name = member[LABEL]
        if member[KIND] != "attr" or name in framework.methods:
            return False
        if member is value and name in framework.get_words("mock_flags"):
            return False
        return (
            name.startswith(framework.get_words("misspelled_assertion_prefixes"))
            or "assert_" + name in framework.methods
        )
