"""Evaluates expressions of the IR to abstract values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.scopes import Closure, Scope, get_closure
from gmlint.analysis.interpreter.state import AssertionChain
from gmlint.analysis.interpreter.values import (
    build_comprehension_result,
    dereference_variable,
    evaluate_condition,
    fold_operation,
    get_iteration_items,
    get_member,
)
from gmlint.ir.expressions import KIND, LABEL, SELF, get_arguments, get_callee, get_children, get_operand
from gmlint.limits import MAX_EXPRESSION_DEPTH

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.analysis.interpreter.assertion_chains import ChainInterpreter
    from gmlint.analysis.interpreter.calls import CallInterpreter
    from gmlint.analysis.interpreter.environment import Environment
    from gmlint.analysis.interpreter.functions import FunctionInvoker
    from gmlint.analysis.interpreter.recorder import TraceRecorder
    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr, ExprKind


class ExpressionEvaluator:
    """Resolves names, folds constants and evaluates operands. It passes each call to `CallInterpreter`."""

    def __init__(
        self,
        state: ExecutionState,
        recorder: TraceRecorder,
        environment: Environment,
        invoker: FunctionInvoker,
        chains: ChainInterpreter,
        calls: CallInterpreter,
    ) -> None:
        self._state = state
        self._framework = state.framework
        self._recorder = recorder
        self._environment = environment
        self._invoker = invoker
        self._chains = chains
        self._calls = calls
        self._depth = 0

    def evaluate(self, expression: Expr, scope: Scope) -> AbstractValue:
        kind = expression[KIND]
        if kind == "name":
            value = self._environment.resolve_name(expression[LABEL], scope)
            return self._evaluate_function_reference(value) if value[KIND] == "fn" else value
        is_leaf = len(expression) == 2
        if is_leaf:
            if kind == "fn":
                closure = Closure(expression[LABEL], scope)
                self._environment.closures.append(closure)
                return ("fn", closure)
            if kind == "do":
                return self._invoker.call_closure(Closure(expression[LABEL], scope), [], is_callback=True)
            return expression
        if self._depth > MAX_EXPRESSION_DEPTH.maximum:
            self._state.trace.record_truncation(MAX_EXPRESSION_DEPTH, expression)
            return ("other", "too deep")
        self._depth += 1
        if kind == "call":
            value = self._evaluate_call(expression, scope)
        elif kind == "attr":
            value = self._evaluate_member(self.evaluate(get_operand(expression), scope), expression[LABEL], scope)
        elif kind == "op":
            value = self._evaluate_operation(expression, scope)
        elif kind == "each":
            value = self._evaluate_comprehension(expression, scope)
        else:
            value = self._evaluate_compound(expression, scope)
        self._depth -= 1
        return value

    def _evaluate_function_reference(self, function: AbstractValue) -> AbstractValue:
        """In some languages, naming a function calls it."""
        closure: Closure = function[LABEL]
        modifier = self._framework.settings.get("implicit_call_modifier")
        if modifier and modifier in closure.function.signature.modifiers:
            return self._invoker.call_helper(closure, ("call", "", function))
        return function

    def _evaluate_call(self, expression: Expr, scope: Scope) -> AbstractValue:
        callee_expression, unawaited_index = get_callee(expression), len(self._state.unawaited_assertions)
        if callee_expression[KIND] == "name":
            callee = self._environment.resolve_name(callee_expression[LABEL], scope)
        else:
            callee = self.evaluate(callee_expression, scope)
        operands = [callee]
        for argument_expression in get_arguments(expression):
            argument = self.evaluate(argument_expression, scope)
            if argument[KIND] == "spread":
                operands += _expand_spread(argument, "call")
            else:
                operands.append(argument)
        return self._calls.interpret_call(("call", "", *operands), callee_expression, scope, unawaited_index)

    def _evaluate_member(self, receiver: AbstractValue, name: str, scope: Scope) -> AbstractValue:
        framework, kind = self._framework, receiver[KIND]
        if kind == "chain":
            self._chains.apply_member(receiver[LABEL], name)
            return receiver
        if framework.chain_links.get(name) == "start":
            return ("chain", AssertionChain(receiver))
        if receiver == SELF:
            return self._environment.resolve_self_member(name, scope) or ("attr", name, SELF)
        member: AbstractValue = ("attr", name, receiver)
        if kind == "module" and framework.constants and (constant := framework.find_entry(framework.constants, member)):
            return ("str" if isinstance(constant, str) else "num", constant)
        view = framework.views.get(name)
        if view is None and kind != "map":
            return member
        if view == "len":
            return ("len", "", receiver)
        if kind == "error" and view == "error":
            return receiver
        return get_member(receiver, ("str", "message" if kind == "error" and view == "message" else name))

    def _evaluate_operation(self, expression: Expr, scope: Scope) -> AbstractValue:
        operator, (left_expression, right_expression) = expression[LABEL], get_children(expression)
        left = self.evaluate(left_expression, scope)
        if operator not in ("and", "or"):
            return fold_operation(operator, left, self.evaluate(right_expression, scope))
        # Short-circuiting makes the left operand a path condition of the right one.
        conditions = self._state.path_conditions
        self._state.path_conditions = (*conditions, left if operator == "and" else ("not", "", left))
        right = self.evaluate(right_expression, scope)
        self._state.path_conditions = conditions
        return ("op", operator, left, right)

    def _evaluate_comprehension(self, expression: Expr, scope: Scope) -> AbstractValue:
        element, iterable, condition, target = get_children(expression)
        collection, inner_scope = self.evaluate(iterable, scope), Scope(scope.module, scope)
        items, results = get_iteration_items(collection), []
        any_item: AbstractValue = ("item", "", collection)
        for item in [any_item] if items is None else items:
            self._environment.bind_target(target, item, inner_scope)
            results.append((self.evaluate(element, inner_scope), self.evaluate(condition, inner_scope)))
        return build_comprehension_result(collection, results, items is not None)

    def _evaluate_compound(self, expression: Expr, scope: Scope) -> AbstractValue:
        """Evaluate a kind whose children are all evaluated first, in order."""
        kind, unawaited_index = expression[KIND], len(self._state.unawaited_assertions)
        operands = [self.evaluate(child, scope) for child in get_children(expression)]
        match kind:
            case "pair" | "list" | "tuple" | "map":
                operands = _build_container_items(kind, operands)
            case "index":
                return get_member(*operands)
            case "await":
                del self._state.unawaited_assertions[unawaited_index:]
                return operands[0]
            case "try":
                return self._recorder.record_unwrap(operands[0])
            case "yield" if not self._state.ineffective_reason:
                value = get_children(operands[0])[1] if operands[0][KIND] == "pair" else operands[0]
                self._state.yielded_values += _expand_spread(value, "list")
            case "assign":
                self._environment.assign_target(get_operand(expression), operands[1], scope)
                return operands[1]
            case "cond" if (is_true := evaluate_condition(dereference_variable(operands[0]))) is not None:
                return operands[1 if is_true else 2]
        return (kind, expression[LABEL], *operands)


def _build_container_items(kind: ExprKind, operands: list[AbstractValue]) -> list[AbstractValue]:
    """Expand the spreads in `operands`. A function in a list or a map entry escapes, so other code may call it."""
    has_spread = False
    for operand in operands:
        if operand[KIND] == "spread":
            has_spread = kind != "pair"
        elif operand[KIND] == "fn" and kind in ("pair", "list") and (closure := get_closure(operand)):
            closure.is_referenced = True
    return [item for operand in operands for item in _expand_spread(operand, kind)] if has_spread else operands


def _expand_spread(value: AbstractValue, parent_kind: ExprKind) -> Sequence[AbstractValue]:
    """Return the items that `value` contributes to its parent: those of a spread literal, or else `value` itself."""
    if value[KIND] != "spread" or not get_children(value):
        return (value,)
    operand = get_operand(value)
    container = dereference_variable(operand)
    items = get_children(container)
    if container[KIND] == "map" and items and parent_kind == "call" and all(item[KIND] == "pair" for item in items):
        return [("kw", key[LABEL], argument) for key, argument in map(get_children, items)]
    # A variable that was initialised empty has probably been filled since.
    has_known_items = bool(items) or operand[KIND] != "held"
    is_compatible = container[KIND] in (("map",) if parent_kind == "map" else ("list", "tuple"))
    return items if has_known_items and is_compatible else (value,)
