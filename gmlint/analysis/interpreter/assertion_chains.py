"""Interprets fluent assertions such as `expect(x).not.toBe(1)`, one chain link at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.functions import get_receiver
from gmlint.analysis.interpreter.normalization import apply_template
from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.analysis.interpreter.state import AssertionChain
from gmlint.analysis.interpreter.templates import evaluate_template_operand, select_template
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import get_member
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    get_arguments,
    get_callee,
    get_last_name,
    get_operand,
    make_value,
)

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.callbacks import CallbackInterpreter
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue


class ChainInterpreter:
    """Updates an `AssertionChain` for each member access and call, and emits the assertions of its matchers."""

    def __init__(
        self, state: ExecutionState, recorder: TraceRecorder, invoker: FunctionInvoker, callbacks: CallbackInterpreter
    ) -> None:
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._invoker = invoker
        self._callbacks = callbacks

    def start_chain(self, directive: str, subject: AbstractValue, call: AbstractValue) -> AbstractValue:
        """Return the `chain` value that `call` starts.

        `directive` is `chain`, `chain OPERAND` if the subject is not the first argument, or `calls` for a chain on
        the calls that a mock received.
        """
        keyword, _, operand = directive.partition(" ")
        if operand and keyword == "chain":
            subject = evaluate_template_operand(operand, subject, self._invoker.substitute_last_action(call)) or MISSING
        is_polled = get_callee(call)[LABEL] in self._framework.get_words("polling_chain_functions")
        chain = AssertionChain(self._invoker.evaluate_last_action(subject) if is_polled else subject)
        if keyword == "calls":
            arguments = get_arguments(call)
            chain.expected_call_count = arguments[1] if len(arguments) > 1 else ("num", 1)
            chain.stub_assertions = [] if operand else None
        elif operand.startswith("error") and subject != MISSING:
            chain.has_asserted = True
            self._recorder.emit_assertions([Predicate("raises", get_operand(subject))])
        return ("chain", chain)

    def apply_member(self, chain: AssertionChain, name: str) -> None:
        if chain.expected_call_count:
            chain.subject, chain.matcher = ("attr", name, chain.subject), name
            return
        link_kind = self._framework.chain_links.get(name)
        if link_kind == "not":
            chain.negated = not chain.negated
        elif link_kind in ("resolves", "rejects"):
            chain.is_async = True
            chain.expects_rejection |= link_kind == "rejects"
        if name in self._framework.properties:
            self._apply_matcher(chain, self._framework.properties[name], ("call", "", MISSING))
        elif link_kind != "not":
            chain.matcher = name

    def call_matcher(self, chain: AssertionChain, call: AbstractValue) -> None:
        """Call `chain.matcher` with the arguments of `call`."""
        name, chain.matcher = chain.matcher, ""
        link_kind, entry = self._framework.chain_links.get(name), self._framework.matchers.get(name)
        if chain.expected_call_count:
            self._verify_mock_call(chain, chain.expected_call_count, call)
            return
        if name == "catch":
            self._callbacks.interpret_promise_catch(call)
        elif link_kind == "calls":
            chain.expected_call_count = next(iter(get_arguments(call)), ("num", 1))
        elif link_kind == "times" and chain.stub_assertions:
            # An explicit call count replaces the default one.
            assertions, default_assertion = self._trace.assertions, chain.stub_assertions[0]
            assertions[:] = [assertion for assertion in assertions if assertion is not default_assertion]
            self._recorder.emit_stub_assertions(apply_template(self._framework, entry or "", chain.subject, call))
        elif entry is not None:
            self._apply_matcher(chain, entry, call, name)
        elif name and not link_kind:
            self._apply_unlisted_matcher(chain, name, call)
        if link_kind:
            self._update_subject(chain, link_kind, call)

    def _update_subject(self, chain: AssertionChain, link_kind: str, call: AbstractValue) -> None:
        if link_kind == "into" and (arguments := get_arguments(call)):
            chain.subject = get_member(chain.subject, arguments[0])
        elif "$" in link_kind:
            subject = chain.subject
            call = self._invoker.substitute_last_action(call) if "error" in link_kind else call
            chain.subject = evaluate_template_operand(link_kind, subject, call) or chain.subject

    def apply_result_matchers(self, result: AbstractValue, call: AbstractValue) -> None:
        """Interpret `andExpect(status().isOk())`, whose arguments each select a part of `result` and match it."""
        for matcher_call in get_arguments(call):
            if matcher_call[KIND] == "call":
                selector, chain = get_receiver(matcher_call), AssertionChain(result)
                if selector[KIND] == "call":
                    method: AbstractValue = ("attr", get_last_name(selector), result)
                    chain.subject = make_value("call", "", [method, *get_arguments(selector)])
                chain.matcher = get_last_name(matcher_call)
                self.call_matcher(chain, matcher_call)

    def finish_chain(self, chain: AssertionChain) -> None:
        """Emit an assertion for `chain` if its statement has ended without calling a matcher."""
        is_listed = chain.matcher in self._framework.matchers
        if is_listed or not chain.has_asserted:
            # An unknown name may be a property of a plugin, which asserts when it is read.
            is_incomplete = is_listed or not chain.matcher or chain.matcher.startswith("to")
            self._recorder.emit_assertions(
                [Predicate(chain.matcher or "anything", chain.subject)],
                IneffectiveReason.MATCHER_NOT_CALLED if is_incomplete else None,
            )

    def _apply_matcher(
        self, chain: AssertionChain, entry: str | dict[str, str], call: AbstractValue, name: str = ""
    ) -> None:
        template, subject = select_template(entry, call), chain.subject
        predicates = []
        if "raises" in template or "warns" in template:
            subject = self._invoker.evaluate_last_action(subject)
            call = self._invoker.substitute_last_action(call) if template.startswith("raises $0") else call
        elif chain.expects_rejection:
            predicates, subject = [Predicate("raises", subject)], ("error", "", subject)
        predicates += apply_template(self._framework, template, subject, call, chain.negated)
        chain.has_asserted = True
        is_async = (chain.is_async or self._is_async_matcher(name)) and not template.startswith("typed")
        self._recorder.emit_assertions(predicates, is_async=is_async)
        self._invoker.invoke_callbacks(call, subject)

    def _is_async_matcher(self, name: str) -> bool:
        library_name = self._framework.settings.get("async_matcher_library", "")
        return (
            bool(library_name)
            and name in self._framework.get_words("async_assertions")
            and library_name in self._trace.test.module.source.text
        )

    def _apply_unlisted_matcher(self, chain: AssertionChain, name: str, call: AbstractValue) -> None:
        """Apply a custom matcher of the test code, a matcher that a `prefix_*` entry describes, or an unknown one."""
        if not chain.negated and self._invoker.call_extension(f"matcher_{name}", chain.subject, call):
            chain.has_asserted = True
            return
        prefix, separator, suffix = name.partition("_")
        template = self._framework.matchers.get(f"{prefix}{separator}*", "").format(suffix)
        self._apply_matcher(chain, template or f"{name} $s $*", call, name)

    def _verify_mock_call(self, chain: AssertionChain, call_count: AbstractValue, call: AbstractValue) -> None:
        count_call: AbstractValue = ("call", "", MISSING, call_count)
        predicates = apply_template(self._framework, "fits $s.call_count $0", chain.subject, count_call)
        if not any(predicate.relation == "eq" and predicate.expected == ("num", 0) for predicate in predicates):
            predicates += apply_template(self._framework, "contains $s.calls $*", chain.subject, call)
        chain.has_asserted, chain.expected_call_count = True, None
        if chain.stub_assertions is None:
            self._recorder.emit_assertions(predicates)
        else:
            chain.stub_assertions = self._recorder.emit_stub_assertions(predicates)
