"""Interprets blocks, branches, loops and handlers: which assertions are reached, and whose failure propagates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.exception_handlers import (
    can_catch_assertion_error,
    ends_with_explicit_raise,
    is_failure_propagated,
)
from gmlint.analysis.interpreter.normalization import apply_template
from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.analysis.interpreter.state import ExitKind
from gmlint.analysis.interpreter.trace import IneffectiveReason, mark_ineffective
from gmlint.analysis.interpreter.values import (
    canonicalize_value,
    dereference_variable,
    evaluate_condition,
    get_iteration_items,
)
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    TRUE,
    get_arguments,
    get_children,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import walk_statements
from gmlint.limits import MAX_LOOP_ITERATIONS

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gmlint.analysis.interpreter.conditions import ConditionEvaluator
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.evaluator import ExpressionEvaluator
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.simple_statements import SimpleStatementInterpreter
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.ir.expressions import AbstractValue
    from gmlint.ir.statements import Stmt

_JUMPS = (ExitKind.RETURN, ExitKind.CONTINUE, ExitKind.BREAK)


class ControlFlowInterpreter:
    """Executes every branch, including unreachable ones, and tracks the path conditions of each.

    A method that executes statements returns the value that they return: None if they contain no `return`, and
    `MISSING` if the value depends on a condition.
    """

    def __init__(
        self,
        state: ExecutionState,
        recorder: TraceRecorder,
        environment: Environment,
        evaluator: ExpressionEvaluator,
        conditions: ConditionEvaluator,
        simple_statements: SimpleStatementInterpreter,
        is_assertion: Callable[[str], bool],
    ) -> None:
        self._state = state
        self._trace = state.trace
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._evaluate = evaluator.evaluate
        self._conditions = conditions
        self._simple_statements = simple_statements
        self._is_assertion = is_assertion
        self._iteration_count = 0

    def execute_block(self, body: Sequence[Stmt], scope: Scope) -> AbstractValue | None:
        state = self._state
        result: AbstractValue | None = None
        exit_kind: ExitKind | None = None
        conditions, reason = state.path_conditions, state.ineffective_reason
        recover_statements, start_index = [], len(self._trace.assertions)
        for statement in body:
            if statement.kind == "defer" and not exit_kind and _has_recover_call(statement, scope):
                # It observes a panic of the statements that follow it.
                recover_statements.append(statement)
                continue
            state.current_frame, state.exit_kind = (scope.module, statement), None
            value = self._execute_statement(statement, scope)
            if statement.kind != "for":
                state.searched_collection = None
            if value is not None and result is None and state.ineffective_reason == reason:
                result = value if state.path_conditions == conditions else MISSING
            if state.exit_kind and not exit_kind:
                exit_kind = state.exit_kind
                state.ineffective_reason = state.ineffective_reason or IneffectiveReason.UNREACHABLE
        state.ineffective_reason = reason
        for statement in recover_statements:
            self._execute_recover(statement, scope, start_index)
        state.exit_kind = exit_kind
        return result

    def _execute_recover(self, statement: Stmt, scope: Scope, start_index: int) -> None:
        """Unless `statement` asserts, the assertions from `start_index` on are lost if their block panics."""
        self._state.current_frame, assertion_count = (scope.module, statement), len(self._trace.assertions)
        self._execute_statement(statement, scope)
        if len(self._trace.assertions) == assertion_count:
            for assertion in self._trace.assertions[start_index:]:
                assertion.path_conditions += (("not", "", ("name", "panicked")),)

    def _execute_statement(self, statement: Stmt, scope: Scope) -> AbstractValue | None:
        match statement.kind:
            case "expr" | "assign" | "return" | "import" | "defer":
                return self._simple_statements.execute_value_statement(statement, scope)
            case "assert":
                self._simple_statements.execute_assert(statement, scope)
            case "if":
                return self._execute_if(statement, scope)
            case "for":
                self._execute_for(statement, scope)
            case "with":
                return self._execute_with(statement, scope)
            case "try":
                return self._execute_try(statement, scope)
            case "raise":
                self._simple_statements.execute_raise(statement, scope)
            case "break":
                self._state.exit_kind = ExitKind.BREAK
            case "continue":
                self._state.exit_kind = ExitKind.CONTINUE
            case _ if statement.definition:
                self._simple_statements.execute_definition(statement, scope)
            case _:
                is_reachable = evaluate_condition(self._evaluate(statement.value, scope)) is not False
                self._execute_branch(statement.body, scope, is_reachable)
                self._state.exit_kind = None
        return None

    def _execute_branch(
        self, body: Sequence[Stmt], scope: Scope, is_reachable: bool = True, conditions: Sequence[AbstractValue] = ()
    ) -> AbstractValue | None:
        state = self._state
        outer_conditions, reason = state.path_conditions, state.ineffective_reason
        state.path_conditions = (*outer_conditions, *conditions)
        state.ineffective_reason = reason or (None if is_reachable else IneffectiveReason.UNREACHABLE)
        result = self.execute_block(body, scope)
        state.path_conditions, state.ineffective_reason = outer_conditions, reason
        return result

    def _execute_if(self, statement: Stmt, scope: Scope) -> AbstractValue | None:
        state = self._state
        result: AbstractValue | None = None
        exit_kind: ExitKind | None = None
        # The negated conditions that hold in later clauses, and those that hold after the statement.
        else_conditions: list[AbstractValue] = []
        postconditions: list[AbstractValue] = []
        is_decided = False
        for clause in statement.clauses:
            state.current_frame = (scope.module, clause if clause.kind == "when" else statement)
            condition = self._conditions.evaluate(clause.value, scope) if clause.kind == "when" else TRUE
            is_taken = False if is_decided else self._conditions.get_truth_value(condition)
            conditions = else_conditions if is_taken else [*else_conditions, condition]
            start_index = len(self._trace.assertions)
            value = self._execute_branch(clause.body, scope, is_taken is not False, conditions)
            is_failure = not is_taken and self._relocate_failures(clause, scope, start_index, else_conditions)
            if is_taken and not else_conditions:
                result, exit_kind = value, state.exit_kind
            elif is_taken is not False and value is not None:
                result = MISSING
            if is_taken is None and not is_failure:
                else_conditions.append(("not", "", condition))
                if state.exit_kind in _JUMPS and not self._has_skipped(clause):
                    postconditions.append(("not", "", condition))
            is_decided |= bool(is_taken)
        state.path_conditions += tuple(postconditions)
        state.exit_kind = exit_kind
        return result

    def _relocate_failures(
        self, clause: Stmt, scope: Scope, start_index: int, else_conditions: list[AbstractValue]
    ) -> bool:
        """Return whether `clause` fails the test. Its condition is then the assertion, and becomes the location."""
        state, assertions = self._state, self._trace.assertions[start_index:]
        outer_conditions = (*state.path_conditions, *else_conditions)
        if not any(
            assertion.path_conditions == outer_conditions and assertion.ineffective_reason != IneffectiveReason.LOGGED
            for assertion in assertions
        ):
            return False
        call_stack = (*state.caller_frames, (scope.module, clause))
        for assertion in assertions:
            if assertion.path_conditions == state.path_conditions and len(assertion.call_stack) == len(call_stack):
                assertion.call_stack = call_stack
        return True

    def _has_skipped(self, clause: Stmt) -> bool:
        return any(clause.start <= mark.start < clause.end for mark in self._trace.marks[-1:])

    def _execute_for(self, statement: Stmt, scope: Scope) -> None:
        state = self._state
        collection = self._environment.resolve_import(self._evaluate(statement.value, scope), scope.module)
        items = _get_loop_items(collection, scope)
        parameter_set, reason = state.parameter_set, state.ineffective_reason
        if items and self._check_iteration_limit(statement, collection, len(items)):
            for item, item_key in zip(items, _resolve_item_keys(collection, scope) or items, strict=False):
                state.parameter_set = item_key if parameter_set is None else ("tuple", "", parameter_set, item_key)
                self._environment.bind_target(statement.target, item, scope)
                self._execute_branch(statement.body, scope)
                if state.exit_kind in (ExitKind.BREAK, ExitKind.RETURN):
                    state.ineffective_reason = state.ineffective_reason or IneffectiveReason.UNREACHABLE
        else:
            self._environment.bind_target(statement.target, ("item", "", collection), scope)
            self._execute_branch(statement.body, scope, is_reachable=items != [])
        state.parameter_set, state.ineffective_reason, state.exit_kind = parameter_set, reason, None
        if get_last_name(collection) == "enumerate":
            collection = next(iter(get_arguments(collection)), collection)
        is_search = any(nested.kind == "return" for nested in walk_statements(statement.body, False))
        state.searched_collection = collection if is_search else None

    def _check_iteration_limit(self, loop: Stmt, collection: AbstractValue, item_count: int) -> bool:
        """Return whether `loop` may be unrolled, and record it as skipped if not. The first loop always may."""
        self._iteration_count += item_count
        if self._iteration_count == item_count or MAX_LOOP_ITERATIONS.is_within(self._iteration_count):
            return True
        self._trace.record_truncation(MAX_LOOP_ITERATIONS, ("pair", "", loop.key, collection))
        return False

    def _execute_with(self, statement: Stmt, scope: Scope) -> AbstractValue | None:
        state, manager = self._state, self._enter_context_manager(statement, scope)
        frame, start_index = state.current_frame, len(self._trace.assertions)
        state.last_action = MISSING
        state.handler_depth += 1
        result = self.execute_block(statement.body, scope)
        state.handler_depth -= 1
        if manager[KIND] == "context":
            state.current_frame = frame
            self._exit_assertion_context(statement, scope, manager, self._trace.assertions[start_index:])
        elif get_last_name(manager) in self._framework.get_words("suppressing_context_managers"):
            self._suppress_failures(get_arguments(manager), self._trace.assertions[start_index:])
        return result

    def _enter_context_manager(self, statement: Stmt, scope: Scope) -> AbstractValue:
        """Bind the target of `statement` and return its manager, as a `context` value if it asserts."""
        manager = self._evaluate(statement.value, scope)
        if manager[KIND] == "call" and get_last_name(manager) in self._framework.get_words("null_context_managers"):
            manager = next(iter(get_arguments(manager)), manager)
        self._environment.bind_target(statement.target, manager, scope)
        if manager[KIND] == "call" and self._is_assertion(get_last_name(manager)):
            return ("context", f"{get_last_name(manager)} $s $*", manager)
        return manager

    def _exit_assertion_context(
        self, statement: Stmt, scope: Scope, context: AbstractValue, body_assertions: list[Assertion]
    ) -> None:
        state, template, call = self._state, context[LABEL], get_operand(context)
        if "raises" in template:
            self._mark_unreachable_after_raise(statement.body, body_assertions)
            state.exit_kind = None
        self._suppress_failures(get_arguments(call)[:1], body_assertions)
        state.is_self_raised, action = ends_with_explicit_raise(statement.body), state.last_action
        if action is MISSING and body_assertions:
            action = body_assertions[0].raw_predicate.subject
        self._recorder.emit_assertions(apply_template(self._framework, template, action, call))
        if "raises" in template:
            self._environment.bind_target(statement.target, ("error", "", action), scope)

    def _suppress_failures(self, exception_types: Sequence[AbstractValue], assertions: list[Assertion]) -> None:
        if exception_types and can_catch_assertion_error(self._framework, exception_types):
            mark_ineffective(assertions, IneffectiveReason.CAUGHT)

    def _mark_unreachable_after_raise(self, body: Sequence[Stmt], assertions: list[Assertion]) -> None:
        """Mark the `assertions` that follow the last statement of `body` that could raise the expected exception."""
        depth = len(self._state.caller_frames)
        asserting_ids = {id(assertion.get_statement(depth)) for assertion in assertions}
        actions = [statement for statement in body if id(statement) not in asserting_ids]
        if actions and actions[-1].kind in ("expr", "assign") and self._state.last_action[KIND] == "call":
            for assertion in assertions:
                if assertion.get_statement(depth).start > actions[-1].start:
                    assertion.is_uncertain = True
                    mark_ineffective([assertion], IneffectiveReason.UNREACHABLE)

    def _execute_try(self, statement: Stmt, scope: Scope) -> AbstractValue | None:
        state, start_index = self._state, len(self._trace.assertions)
        handlers, else_clauses = _get_clauses(statement, "catch"), _get_clauses(statement, "else")
        state.last_action = MISSING
        state.handler_depth += len(handlers)
        result = self.execute_block(statement.body, scope)
        state.handler_depth -= len(handlers)
        action, exit_kind, body_assertions = state.last_action, state.exit_kind, self._trace.assertions[start_index:]
        for clause in else_clauses:
            self.execute_block(clause.body, scope)
        if handlers:
            expectation = self._extract_failure(start_index)
            if not expectation and not body_assertions and not else_clauses:
                # With a declared assertion count, a handler that holds the assertions must be reached.
                expectation = self._find_assertion_count(start_index)
            for handler in handlers:
                self._execute_handler(handler, scope, action, body_assertions, expectation)
        for clause in _get_clauses(statement, "finally"):
            self.execute_block(clause.body, scope)
            if state.exit_kind is ExitKind.RETURN:
                mark_ineffective(self._trace.assertions[start_index:], IneffectiveReason.CAUGHT)
        state.exit_kind = None if handlers else exit_kind
        return MISSING if handlers and result else result

    def _extract_failure(self, start_index: int) -> Assertion | None:
        """Remove the unconditional failures from `start_index` on, and return the first.

        A failure on the path that raises no exception means that an exception is expected.
        """
        assertions = self._trace.assertions[start_index:]
        self._trace.assertions[start_index:] = [
            assertion for assertion in assertions if assertion.predicate.relation != "fails"
        ]
        return next((assertion for assertion in assertions if assertion.predicate.relation == "fails"), None)

    def _find_assertion_count(self, end_index: int) -> Assertion | None:
        assertions = self._trace.assertions[:end_index] if self._trace.has_assertion_count else []
        return next((assertion for assertion in assertions if assertion.predicate.relation == "planned"), None)

    def _execute_handler(
        self,
        handler: Stmt,
        scope: Scope,
        action: AbstractValue,
        body_assertions: list[Assertion],
        expectation: Assertion | None,
    ) -> None:
        """`expectation` is the assertion that fails the test unless `action` raises, if there is one."""
        exception_types = [self._evaluate(expression, scope) for expression in get_children(handler.value)]
        self._state.current_frame = (scope.module, handler)
        if expectation:
            predicate = Predicate("raises", action, exception_types[0] if len(exception_types) == 1 else MISSING)
            self._recorder.emit_assertions([predicate], expectation.ineffective_reason)
        error: AbstractValue = ("error", "", action)
        self._environment.bind_target(handler.target, error, scope)
        start_index = len(self._trace.assertions)
        self._execute_branch(handler.body, scope, conditions=[] if expectation else [("other", "raised", action)])
        if not body_assertions or not can_catch_assertion_error(self._framework, exception_types):
            return
        asserts_on_error = any(
            canonicalize_value(error) in walk_expression(assertion.predicate.subject)
            for assertion in self._trace.assertions[start_index:]
        )
        if not asserts_on_error and not is_failure_propagated(self._framework, handler.body, handler.target):
            mark_ineffective(body_assertions, IneffectiveReason.CAUGHT)


def _get_clauses(statement: Stmt, kind: str) -> list[Stmt]:
    return [clause for clause in statement.clauses if clause.kind == kind]


def _has_recover_call(statement: Stmt, scope: Scope) -> bool:
    return b"recover()" in scope.module.source.data[statement.start : statement.end]


def _get_loop_items(collection: AbstractValue, scope: Scope) -> list[AbstractValue] | None:
    """Return the items of `collection`, or None if they are not statically known."""
    items = get_iteration_items(collection)
    if items is None and collection[KIND] == "held" and not get_children(get_operand(collection)):
        # An empty collection stays empty if only its definition and this loop refer to it.
        return [] if scope.module.source.text.count(collection[LABEL]) == 2 else None
    return items


def _resolve_item_keys(collection: AbstractValue, scope: Scope) -> Sequence[AbstractValue]:
    """For `enumerate(rows)` or `range(rows)`, return the items of `rows`, and otherwise nothing.

    A parameter set is identified by its values, since its index changes when another is removed. For `range`, the
    variable is rebound in `scope` to its literal, so that `rows[index]` evaluates to an item.
    """
    match collection:
        case ("call", _, _, argument) if (name := get_last_name(collection)) in ("enumerate", "range"):
            literal = dereference_variable(argument)
            if literal[KIND] == "list":
                if argument[KIND] == "held" and name == "range":
                    scope.values[argument[LABEL]] = literal
                return get_children(literal)
    return ()
