"""Models what a test runner does before a test: parametrization, hooks, decorators and fixtures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.functions import is_opaque_result
from gmlint.analysis.interpreter.parametrization import ParameterSet, expand_parameter_sets
from gmlint.analysis.interpreter.scopes import TEST_CONTEXT, Closure, Scope, get_closure
from gmlint.analysis.interpreter.values import dereference_variable, get_member
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SELF,
    get_arguments,
    get_callee,
    get_children,
    get_keyword_argument,
    get_last_name,
    get_map_value,
    get_operand,
    make_value,
)
from gmlint.ir.statements import Stmt

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.control_flow import ControlFlowInterpreter
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Definition

_REQUEST: Expr = ("name", "request")


class SetupInterpreter:
    """Computes the parameter sets of a test, and runs its setup."""

    def __init__(
        self,
        state: ExecutionState,
        environment: Environment,
        invoker: FunctionInvoker,
        evaluator: ExpressionEvaluator,
        control_flow: ControlFlowInterpreter,
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._test = state.trace.test
        self._framework = state.framework
        self._environment = environment
        self._invoker = invoker
        self._evaluate = evaluator.evaluate
        self._control_flow = control_flow
        #: A fixture runs once for a test, however many other fixtures request it.
        self._fixture_values: dict[str, AbstractValue] = {}

    def expand_parametrizations(self) -> list[list[ParameterSet]]:
        """Return the parameter sets of each parametrization. The test runs once for each combination."""
        parametrizations: list[list[ParameterSet]] = []
        additive_sets: list[ParameterSet] = []
        for style, source, targets in self._test.suite.parametrizations:
            parameter_sets = expand_parameter_sets(style, source, targets, self._evaluate_constant)
            if parameter_sets is None:
                self._trace.has_dynamic_parameters = True
            elif style == "row" or self._framework.settings.get("concatenates_parametrizations"):
                additive_sets += parameter_sets
            else:
                parametrizations.append(parameter_sets)
        return [*parametrizations, *filter(None, [self._expand_fixture_parameters(), additive_sets])]

    def _expand_fixture_parameters(self) -> list[ParameterSet]:
        """A fixture with `params` runs each test that requests it once for each value."""
        test = self._test
        if not self._framework.settings.get("fixture_module") or test.kind != "test":
            return []
        for target, _ in test.function.signature.parameters:
            statement = test.suite.scope.find_binding(str(target[LABEL]))
            if not statement or not statement.definition or b"params=" not in test.module.source.data:
                continue
            for decorator in statement.definition.signature.decorators:
                if decorator[KIND] == "call" and (values := get_keyword_argument(decorator, "params")):
                    parameter_sets = expand_parameter_sets("loop", values, [_REQUEST], self._evaluate_constant)
                    return list(map(_wrap_in_request, parameter_sets or []))
        return []

    def _evaluate_constant(self, expression: Expr) -> AbstractValue:
        scope = self._test.suite.scope
        return self._environment.resolve_import(self._evaluate(expression, scope), scope.module)

    def run_setup(self, scope: Scope) -> None:
        """Run the hooks and decorators of the test, and bind its parameters in `scope`."""
        trace, suite_scopes = self._trace, self._test.suite.scope.get_scope_chain()
        for suite_scope in reversed(suite_scopes):
            self._run_hooks(suite_scope)
        # Hooks are shared, so their effects do not distinguish one test from another.
        trace.setup_effects = trace.effects[trace.run_start_index :]
        del trace.effects[trace.run_start_index :]
        for suite_scope in suite_scopes:
            if suite_scope.class_definition:
                self._apply_decorators(suite_scope.class_definition, scope)
        self._apply_decorators(self._test.function, scope)
        for index, (target, _) in enumerate(self._test.function.signature.parameters):
            is_context = index == 0 and self._state.receives_test_context
            if target[KIND] == "name" and target[LABEL] not in scope.values and target != SELF:
                value = TEST_CONTEXT if is_context else self._resolve_fixture(target[LABEL], ())
                self._environment.bind_target(target, value, scope)
            elif target[KIND] == "map" and is_context:
                self._environment.bind_target(target, self._resolve_context_fixtures(target, scope), scope)

    def _run_hooks(self, suite_scope: Scope) -> None:
        state, assertion_count = self._state, len(self._trace.assertions)
        state.exit_kind = None
        if suite_scope.setup_statements:
            state.is_collecting = True
            self._control_flow.execute_block(suite_scope.setup_statements, Scope(suite_scope.module, suite_scope))
            state.is_collecting = False
            # Code that runs during collection is interpreted only for its skips and mocks.
            del self._trace.assertions[assertion_count:]
        for hook in suite_scope.hooks:
            self._run_fixture(Closure(hook, suite_scope), ())

    def _apply_decorators(self, definition: Definition, scope: Scope) -> None:
        """Record the mocks and expected exceptions that the decorators of `definition` declare."""
        framework, statement = self._framework, Stmt("other", definition.start, definition.start + 1)
        self._state.current_frame = (self._test.module, statement)
        for decorator in definition.signature.decorators:
            call: Expr = decorator if decorator[KIND] == "call" else ("call", "", decorator)
            if call is decorator and framework.find_entry(framework.mocks, scope.resolve_alias(get_callee(call))):
                self._evaluate(call, scope)
            elif template := framework.find_entry(framework.exception_decorators, get_callee(call)):
                self._state.expected_exceptions.append((("context", template, self._evaluate(call, scope)), statement))

    def _resolve_context_fixtures(self, pattern: Expr, scope: Scope) -> AbstractValue:
        """Return the fixtures that `pattern` destructures from the test context, which `test.extend` may define."""
        test_function = self._environment.resolve_import(self._environment.resolve_name("test", scope), scope.module)
        arguments = get_arguments(test_function) if get_last_name(test_function) == "extend" else ()
        custom_fixtures = dereference_variable(arguments[0]) if arguments else MISSING
        entries: list[AbstractValue] = []
        for key in [get_operand(entry) for entry in get_children(pattern) if entry[KIND] == "pair"]:
            closure = get_closure(get_map_value(custom_fixtures, key) or MISSING)
            value = self._run_context_fixture(closure) if closure else None
            entries.append(("pair", "", key, value or get_member(TEST_CONTEXT, key)))
        return make_value("map", "", entries)

    def _run_context_fixture(self, closure: Closure) -> AbstractValue | None:
        """Return the value that the fixture passes to its second parameter, the `use` callback."""
        start_index = len(self._trace.effects)
        self._run_fixture(closure, ())
        for effect in self._trace.effects[start_index:]:
            match effect:
                case ("call", _, ("given", 1), value, *_):
                    return value
        return None

    def _resolve_fixture(self, name: str, requesters: tuple[str, ...]) -> AbstractValue:
        """Return the value of the fixture `name`. `requesters` are the active fixtures that depend on it."""
        environment, scope = self._environment, self._test.suite.scope
        shared_module_name = self._framework.settings.get("fixture_module")
        if not shared_module_name or name in requesters:
            return ("name", name)
        if name == _REQUEST[LABEL]:
            return environment.suite_variables.get(name, _REQUEST)
        if name in self._fixture_values:
            return self._fixture_values[name]
        closure = get_closure(environment.resolve_self_member(name, scope) or environment.resolve_name(name, scope))
        # Parsing the module of shared fixtures is worth its cost only for a fixture that is called like a helper.
        if not closure and f"{name}(".encode() in self._test.text:
            shared_fixture: Expr = ("attr", name, ("module", shared_module_name))
            closure = get_closure(environment.resolve_import(shared_fixture, scope.module))
        value: AbstractValue = MISSING
        if closure and self._invoker.check_call_limits(closure, (), len(requesters) + 1):
            value = self._run_fixture(closure, (*requesters, name))
        self._fixture_values[name] = ("name", name) if is_opaque_result(value) else value
        return self._fixture_values[name]

    def _run_fixture(self, closure: Closure, requesters: tuple[str, ...]) -> AbstractValue:
        arguments: list[AbstractValue] = [TEST_CONTEXT]
        if not self._framework.settings.get("has_context_parameter"):
            parameters = closure.function.signature.parameters
            arguments = [self._resolve_fixture(target[LABEL], requesters) for target, _ in parameters if target != SELF]
        start_index = len(self._trace.assertions)
        value = self._invoker.call_closure(closure, arguments)
        if closure.function.name:
            for assertion in self._trace.assertions[start_index:]:
                assertion.is_fixture_assertion = True
        return value


def _wrap_in_request(parameter_set: ParameterSet) -> ParameterSet:
    """A parametrized fixture reads its value from `request.param`."""
    return ParameterSet(_REQUEST, ("map", "", ("pair", "", ("str", "param"), parameter_set.value)), parameter_set.marks)
