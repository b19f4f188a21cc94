"""The entry point of the abstract interpreter, which turns a collected test into a `Trace` without running it."""

from __future__ import annotations

from itertools import product
from math import prod
from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.assertion_calls import AssertionCallInterpreter
from gmlint.analysis.interpreter.assertion_chains import ChainInterpreter
from gmlint.analysis.interpreter.callbacks import CallbackInterpreter
from gmlint.analysis.interpreter.calls import CallInterpreter
from gmlint.analysis.interpreter.conditions import ConditionEvaluator
from gmlint.analysis.interpreter.control_flow import ControlFlowInterpreter
from gmlint.analysis.interpreter.environment import Environment
from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
from gmlint.analysis.interpreter.fixture_setup import SetupInterpreter
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.functions import FunctionInvoker
from gmlint.analysis.interpreter.recorder import TraceRecorder
from gmlint.analysis.interpreter.runner import RunnerModel
from gmlint.analysis.interpreter.simple_statements import SimpleStatementInterpreter
from gmlint.analysis.interpreter.state import ExecutionState
from gmlint.analysis.interpreter.trace import IneffectiveReason, Trace
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import KIND, NULL, get_last_name, make_value
from gmlint.limits import MAX_COMBINATIONS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from gmlint.analysis.interpreter.environment import ImportResolver
    from gmlint.analysis.interpreter.parametrization import ParameterSet
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt


class AbstractInterpreter:
    """One run of one test: an `ExecutionState` and the parts that operate on it.

    Each part depends only on the parts that are constructed before it. Interpretation is recursive in two places, a
    lazy binding and a function body, and both re-enter through `evaluate` and `execute_block`.
    """

    def __init__(self, trace: Trace, import_resolver: ImportResolver, is_assertion: Callable[[str], bool]) -> None:
        state = ExecutionState(trace)
        recorder = TraceRecorder(state)
        environment = Environment(state, import_resolver, self.evaluate)
        invoker = FunctionInvoker(state, environment, self.evaluate, self.execute_block)
        callbacks = CallbackInterpreter(state, recorder, environment, invoker)
        chains = ChainInterpreter(state, recorder, invoker, callbacks)
        assertion_calls = AssertionCallInterpreter(state, recorder, invoker, chains)
        calls = CallInterpreter(state, recorder, environment, invoker, callbacks, chains, assertion_calls)
        evaluator = ExpressionEvaluator(state, recorder, environment, invoker, chains, calls)
        conditions = ConditionEvaluator(state, environment, evaluator)
        statements = SimpleStatementInterpreter(state, recorder, environment, assertion_calls, evaluator, is_assertion)
        control_flow = ControlFlowInterpreter(
            state, recorder, environment, evaluator, conditions, statements, is_assertion
        )
        self._evaluator = evaluator
        self._control_flow = control_flow
        self.setup = SetupInterpreter(state, environment, invoker, evaluator, control_flow)
        self.runner = RunnerModel(state, recorder, environment, invoker, evaluator, control_flow, self.setup)

    def evaluate(self, expression: Expr, scope: Scope) -> AbstractValue:
        return self._evaluator.evaluate(expression, scope)

    def execute_block(self, body: Sequence[Stmt], scope: Scope) -> AbstractValue | None:
        return self._control_flow.execute_block(body, scope)


def trace_test(test: CollectedTest, import_resolver: ImportResolver, is_assertion: Callable[[str], bool]) -> Trace:
    """Interpret `test` once for each combination of parameter sets. `is_assertion` recognises assertions by name."""
    trace = Trace(test)
    trace.marks += test.suite.marks
    interpreter = AbstractInterpreter(trace, import_resolver, is_assertion)
    parametrizations = interpreter.setup.expand_parametrizations()
    for parameter_sets in _combine_parameter_sets(trace, parametrizations):
        AbstractInterpreter(trace, import_resolver, is_assertion).runner.run_test(parameter_sets)
    _remove_untaken_branches(trace)
    if setup_functions := load_framework_model(test.module.language.name).get_words("setup_calls"):
        _mark_error_preconditions(trace, setup_functions)
    return trace


def _combine_parameter_sets(
    trace: Trace, parametrizations: list[list[ParameterSet]]
) -> Iterable[Sequence[ParameterSet]]:
    """Return every combination, or past `MAX_COMBINATIONS` enough of them to use each parameter set once."""
    lengths = [len(parameter_sets) for parameter_sets in parametrizations]
    # A single parametrization is linear in the size of the source, however long it is.
    if prod(lengths) <= max(lengths, default=1) or MAX_COMBINATIONS.is_within(prod(lengths)):
        return product(*parametrizations)
    values = [
        make_value("list", "", [canonicalize_value(parameter_set.value) for parameter_set in parameter_sets])
        for parameter_sets in parametrizations
    ]
    trace.record_truncation(MAX_COMBINATIONS, make_value("fn", trace.test.function, values))
    return (
        [parameter_sets[index % len(parameter_sets)] for parameter_sets in parametrizations]
        for index in range(max(lengths))
    )


def _remove_untaken_branches(trace: Trace) -> None:
    """Remove an assertion that one parameter set or helper call does not reach, if another one reaches it."""
    unreachable = IneffectiveReason.UNREACHABLE
    if all(assertion.ineffective_reason is not unreachable for assertion in trace.assertions):
        return
    reached_ids = {
        id(assertion.get_statement()) for assertion in trace.assertions if assertion.ineffective_reason != unreachable
    }
    trace.assertions[:] = [
        assertion
        for assertion in trace.assertions
        if assertion.ineffective_reason != unreachable
        or id(assertion.get_statement()) not in reached_ids
        or not (assertion.parameter_set or len(assertion.call_stack) > 1)
    ]


def _mark_error_preconditions(trace: Trace, setup_functions: tuple[str, ...]) -> None:
    """In a language that returns errors as values, mark the assertions of no error that are only preconditions.

    Those are on a call to one of `setup_functions`, or on a call whose first result the test binds to a variable.
    """
    used_call_ids = set()
    for name, value in trace.variable_names.values():
        match value:
            case ("index", _, call, ("num", 0)) if name != "_":
                used_call_ids.add(id(call))
    for assertion in trace.assertions:
        predicate = assertion.raw_predicate
        if predicate.relation == "eq" and predicate.expected == NULL and not predicate.negated:
            match predicate.subject:
                case ("index", _, call, index) if index != ("num", 0):
                    is_result_used = id(call) in used_call_ids
                case call:
                    is_result_used = False
            is_setup_call = get_last_name(call) in setup_functions
            assertion.is_precondition = call[KIND] == "call" and (is_result_used or is_setup_call)
