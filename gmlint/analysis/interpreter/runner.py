"""Models how a test runner executes one test with one combination of parameter sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.exception_handlers import can_catch_assertion_error, is_failure_propagated
from gmlint.analysis.interpreter.marks import iter_decorator_marks
from gmlint.analysis.interpreter.normalization import apply_template
from gmlint.analysis.interpreter.scopes import Scope, get_closure
from gmlint.analysis.interpreter.trace import IneffectiveReason, mark_ineffective
from gmlint.ir.expressions import KIND, LABEL, MISSING, get_callee, get_children, get_operand, make_value
from gmlint.ir.statements import walk_statements

if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

    from gmlint.analysis.interpreter.control_flow import ControlFlowInterpreter
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
    from gmlint.analysis.interpreter.fixture_setup import SetupInterpreter
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.parametrization import ParameterSet
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt


class RunnerModel:
    """Runs the setup and the body of a test, then applies what depends on the whole run."""

    def __init__(
        self,
        state: ExecutionState,
        recorder: TraceRecorder,
        environment: Environment,
        invoker: FunctionInvoker,
        evaluator: ExpressionEvaluator,
        control_flow: ControlFlowInterpreter,
        setup: SetupInterpreter,
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._invoker = invoker
        self._evaluate = evaluator.evaluate
        self._control_flow = control_flow
        self._setup = setup

    def run_test(self, parameter_sets: Sequence[ParameterSet]) -> None:
        state, trace, test = self._state, self._trace, self._trace.test
        scope, trace.run_start_index = Scope(test.module, test.suite.scope), len(trace.effects)
        if parameter_sets:
            self._bind_parameter_sets(parameter_sets, scope)
        if test.kind == "test":
            self._setup.run_setup(scope)
        start_index = len(trace.assertions)
        self._control_flow.execute_block(test.function.body, scope)
        state.ineffective_reason, state.path_conditions = None, ()
        for context, statement in state.expected_exceptions:
            self._assert_expected_exception(context, statement, start_index)
        self._evaluate_uncalled_closures()
        self._remove_untyped_raises(start_index)
        if any(self._suppresses_failure(decorator, scope) for decorator in test.function.signature.decorators):
            mark_ineffective(trace.assertions[start_index:], IneffectiveReason.CAUGHT)

    def _bind_parameter_sets(self, parameter_sets: Sequence[ParameterSet], scope: Scope) -> None:
        test, values = self._trace.test, [parameter_set.value for parameter_set in parameter_sets]
        self._state.parameter_set = make_value("tuple", "", values) if len(values) > 1 else values[0]
        for parameter_set in parameter_sets:
            self._environment.bind_target(parameter_set.target, parameter_set.value, scope)
            for mark in iter_decorator_marks(parameter_set.marks, self._framework, scope, test.start, test.end):
                mark.parameter_set = self._state.parameter_set
                self._trace.marks.append(mark)
        self._environment.suite_variables.update(scope.values)

    def _suppresses_failure(self, decorator: Expr, scope: Scope) -> bool:
        """Return whether `decorator` is a function of the test code that catches and discards the test's failure."""
        name = get_callee(decorator) if decorator[KIND] == "call" else decorator
        if name[KIND] != "name":
            return False
        closure = get_closure(self._environment.resolve_import(self._evaluate(name, scope), scope.module))
        statements = list(walk_statements(closure.function.body)) if closure else []
        # A retry decorator calls the test once more outside its handler, or raises after its loop.
        if any(statement.kind in ("raise", "for", "while") for statement in statements):
            return False
        return any(
            statement.kind == "catch"
            and can_catch_assertion_error(self._framework, get_children(statement.value))
            and not is_failure_propagated(self._framework, statement.body, statement.target)
            for statement in statements
        )

    def _assert_expected_exception(self, context: AbstractValue, statement: Stmt, start_index: int) -> None:
        """Emit the assertions of `context`, which `statement` declared for the rest of the test."""
        test, assertions = self._trace.test, self._trace.assertions[start_index:]
        self._state.current_frame = (test.module, statement)
        predicates = apply_template(self._framework, context[LABEL], self._state.last_action, get_operand(context))
        if predicates and predicates[0].relation == "raises":
            exception_types = [predicate.expected for predicate in predicates if predicate.expected != MISSING]
            if can_catch_assertion_error(self._framework, exception_types):
                # The test's own failed assertion is then the expected exception.
                caught = [assertion for assertion in assertions if assertion.get_statement(0).start >= statement.start]
                mark_ineffective(caught, IneffectiveReason.CAUGHT)
            else:
                remaining_body = [later for later in test.function.body if later.start > statement.start]
                _mark_trailing_assertions_unreachable(remaining_body, assertions)
        self._recorder.emit_assertions(predicates)

    def _remove_untyped_raises(self, start_index: int) -> None:
        """Remove each assertion that some exception is raised if another one asserts the type of that exception."""
        assertions = self._trace.assertions[start_index:]
        raises = [
            assertion
            for assertion in assertions
            if assertion.predicate.relation == "raises" and not assertion.predicate.negated
        ]
        if len(raises) < 2:
            return
        untyped = {assertion for assertion in raises if assertion.predicate.expected == MISSING}
        typed_keys = {_get_raise_key(assertion) for assertion in raises if assertion not in untyped}
        redundant = {assertion for assertion in untyped if _get_raise_key(assertion) in typed_keys}
        self._trace.assertions[start_index:] = [assertion for assertion in assertions if assertion not in redundant]

    def _evaluate_uncalled_closures(self) -> None:
        """Other code may call a closure that escaped from the test. One that is never referenced is unreachable."""
        closures = self._environment.closures
        # For each closure, the ids of the functions whose evaluation here created it. A repeated id is a recursion.
        creator_ids: list[tuple[int, ...]] = [()] * len(closures)
        for index, closure in enumerate(closures):
            function = closure.function
            if not closure.was_called and id(function) not in creator_ids[index]:
                has_escaped = closure.is_referenced or not function.name or function.signature.decorators
                self._state.ineffective_reason = None if has_escaped else IneffectiveReason.UNREACHABLE
                self._invoker.call_closure(closure, [], is_callback=True)
                creator_ids += [(*creator_ids[index], id(function))] * (len(closures) - len(creator_ids))


def _get_raise_key(assertion: Assertion) -> Hashable:
    return assertion.predicate.subject, assertion.path_conditions, assertion.ineffective_reason


def _mark_trailing_assertions_unreachable(body: list[Stmt], assertions: list[Assertion]) -> None:
    """One statement of `body` must raise, so the assertion statements at its end never complete."""
    for statement in reversed(body):
        direct_assertions = [
            assertion
            for assertion in assertions
            if len(assertion.call_stack) == 1 and assertion.get_statement() is statement
        ]
        relations = {assertion.predicate.relation for assertion in direct_assertions}
        if statement.kind != "expr" or not relations or "raises" in relations:
            return
        mark_ineffective(direct_assertions, IneffectiveReason.UNREACHABLE)
