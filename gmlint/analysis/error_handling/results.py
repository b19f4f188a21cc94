"""Classifies what a function does with the calls that report failure through their result."""

from __future__ import annotations

from bisect import bisect_right
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.code_patterns import collect_names, is_logging, matches_name, strip_await, uses_any_name
from gmlint.analysis.error_handling.dispositions import get_last_item, is_call_to
from gmlint.analysis.error_handling.handlers import collect_parameter_names, is_error_name
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_keyword_argument,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, iter_nested_definitions, walk_statements
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class ResultDisposition(Enum):
    """What happens to the failure of a call."""

    CHECKED = auto()
    #: The call is made, and its result is not used.
    UNCHECKED = auto()
    #: A default value replaces the failure.
    DEFAULTED = auto()
    #: The error is discarded explicitly.
    DISCARDED = auto()


class CheckKind(Enum):
    """How a checked call is checked."""

    #: The error result is read, propagated or unwrapped.
    RESULT = auto()
    #: A condition on the result leads to an error.
    CONDITION = auto()
    AWAIT = auto()


class ResultUse(NamedTuple):
    """One call. `check_kind` applies only if `disposition` is `CHECKED`."""

    call: Expr
    callee: str
    disposition: ResultDisposition
    statement: Stmt
    check_kind: CheckKind

    @property
    def is_checked(self) -> bool:
        return self.disposition is ResultDisposition.CHECKED


class ResultUseAnalysis:
    """The `uses` in `body`, which is one function or the top level of a file."""

    def __init__(self, body: Sequence[Stmt], return_type: str, dialect: str) -> None:
        self._dialect = dialect
        self._word_lists = load_word_lists("swallow", dialect)
        has_error_results = bool(self._word_lists["error-result-types"])
        self._blank_identifiers = (
            load_word_lists("code", dialect)["blank-identifiers"] if has_error_results else frozenset()
        )
        self._return_type = return_type
        self._statements = list(walk_statements(body))
        self.uses = [
            use for index, statement in enumerate(self._statements) for use in self._iter_uses(index, statement)
        ]

    @cached_property
    def _references(self) -> dict[str, list[tuple[int, Stmt]]]:
        """The statements that read or assign each variable, with their indexes in `_statements`."""
        references: dict[str, list[tuple[int, Stmt]]] = {}
        for index, statement in enumerate(self._statements):
            for name in collect_names(statement.value) | collect_names(statement.target):
                references.setdefault(name, []).append((index, statement))
        return references

    @cached_property
    def _block_ids(self) -> dict[int, int]:
        """The id of the block that contains each nested statement, by the id of the statement."""
        return {
            id(statement): id(block)
            for parent in self._statements
            for block in (parent.body, *[function.body for function in iter_nested_definitions(parent)])
            for statement in block
        }

    def _make_use(
        self,
        expression: Expr,
        disposition: ResultDisposition,
        statement: Stmt,
        check_kind: CheckKind = CheckKind.RESULT,
    ) -> Iterator[ResultUse]:
        """Yield the use of the call at the root of `expression`, if any, skipping calls that only convert its error."""
        call = strip_await(expression)
        while (method := _get_method(call)) and method[LABEL] in self._word_lists["error-adapters"]:
            call = strip_await(get_operand(method))
        if call[KIND] != "call" or is_logging(call, self._dialect):
            return
        callee, name = get_dotted_name(get_callee(call)), get_last_name(call)
        for strict, lenient in (variants.split(">") for variants in self._word_lists["lenient-variants"]):
            if name == strict:
                callee = callee.removesuffix(strict) + lenient
                disposition, check_kind = ResultDisposition.CHECKED, CheckKind.RESULT
            elif name == lenient and disposition is ResultDisposition.CHECKED and statement.kind == "expr":
                disposition = ResultDisposition.UNCHECKED
        if callee:
            yield ResultUse(call, callee, disposition, statement, check_kind)

    def _iter_uses(self, index: int, statement: Stmt) -> Iterator[ResultUse]:
        for node in walk_expression(statement.value):
            if node[KIND] == "try":
                yield from self._make_use(get_operand(node), ResultDisposition.CHECKED, statement)
            elif node[KIND] == "call":
                yield from self._iter_call_uses(node, statement)
        if statement.kind == "assign":
            yield from self._iter_assignment_uses(index, statement)
        elif statement.kind == "when":
            yield from self._iter_condition_uses(index, statement)
        elif statement.kind in ("expr", "defer"):
            yield from self._iter_expression_uses(statement)
        elif statement.kind == "return" and self._word_lists["error-result-types"].intersection(
            split_words(self._return_type)
        ):
            yield from self._make_use(statement.value, ResultDisposition.CHECKED, statement)

    def _iter_call_uses(self, call: Expr, statement: Stmt) -> Iterator[ResultUse]:
        """Yield the uses that `call` expresses as a silence operator, a method of a result or an error callback."""
        is_unused = call is statement.value and statement.kind == "expr"
        suppression = ResultDisposition.DISCARDED if is_unused else ResultDisposition.DEFAULTED
        if (operand := self._strip_silence_operator(call)) is not call:
            yield from self._make_use(operand, suppression, statement)
        elif method := _get_method(call):
            if method[LABEL] in self._word_lists["unwrap-methods"]:
                yield from self._make_use(get_operand(method), ResultDisposition.CHECKED, statement)
            elif method[LABEL] in self._word_lists["default-methods"] and not _is_error_handled_by_fallback(call):
                yield from self._make_use(get_operand(method), suppression, statement)
        if error_callback := self._find_error_callback(call):
            callback, parameter = error_callback
            is_read = any(
                callback.start <= reader.start < callback.end for _, reader in self._references.get(parameter, ())
            )
            yield from self._make_use(
                call, ResultDisposition.CHECKED if is_read else ResultDisposition.DISCARDED, statement
            )

    def _strip_silence_operator(self, expression: Expr) -> Expr:
        """Return `f()` for `@f()`, and otherwise `expression`."""
        if is_call_to(expression, self._word_lists["silence-operators"]) and len(get_arguments(expression)) == 1:
            return get_arguments(expression)[0]
        return expression

    def _iter_expression_uses(self, statement: Stmt) -> Iterator[ResultUse]:
        value, word_lists = statement.value, self._word_lists
        match value:
            case ("op", "or", left, right) if matches_name(right, word_lists["abort-calls"]):
                yield from self._make_use(left, ResultDisposition.CHECKED, statement, CheckKind.CONDITION)
        call = strip_await(get_operand(value) if (value[KIND], value[LABEL]) == ("other", "void") else value)
        if call[KIND] != "call" or self._find_error_callback(call) or self._strip_silence_operator(call) is not call:
            return
        if any(get_keyword_argument(call, option) == TRUE for option in word_lists["strict-options"]):
            yield from self._make_use(call, ResultDisposition.CHECKED, statement)
        elif any(get_keyword_argument(call, option) == TRUE for option in word_lists["lenient-options"]):
            yield from self._make_use(call, ResultDisposition.DISCARDED, statement)
        elif matches_name(call, word_lists["drop-calls"]) and len(arguments := get_arguments(call)) == 1:
            yield from self._make_use(arguments[0], ResultDisposition.UNCHECKED, statement)
        elif statement.value[KIND] == "await":
            yield from self._make_use(call, ResultDisposition.CHECKED, statement, CheckKind.AWAIT)
        else:
            yield from self._make_use(call, ResultDisposition.UNCHECKED, statement)

    def _iter_assignment_uses(self, index: int, statement: Stmt) -> Iterator[ResultUse]:
        target, last_target = statement.target, get_last_item(statement.target)
        last_name = last_target[LABEL] if last_target[KIND] == "name" else ""
        error_names = [name for name in sorted(collect_names(target)) if is_error_name(name, self._word_lists)]
        if last_name in self._blank_identifiers and not error_names:
            yield from self._make_use(statement.value, ResultDisposition.DISCARDED, statement)
        elif error_names and (target[KIND] != "name" or self._blank_identifiers):
            yield from self._make_use(
                statement.value, self._classify_variable(error_names[0], index, statement), statement
            )
        elif (last_name.startswith("_") and self._blank_identifiers) or target[KIND] == "map":
            yield from self._make_use(statement.value, ResultDisposition.UNCHECKED, statement)

    def _iter_condition_uses(self, index: int, clause: Stmt) -> Iterator[ResultUse]:
        """A result is checked by a match with an arm that handles failure, or by a condition that leads to a raise."""
        condition, parent = clause.value, self._statements[index - 1]
        success_constructors = self._word_lists["success-constructors"]
        pattern = get_children(condition)[-1] if condition[KIND] == "op" else MISSING
        if is_call_to(pattern, success_constructors | self._word_lists["error-constructors"]):
            only_success = (
                len(parent.clauses) == 1 and condition[LABEL] == "==" and matches_name(pattern, success_constructors)
            )
            # An arm that ignores the failure is a handler, and is classified as one.
            if parent.kind == "if" and (only_success or self._has_failure_arm(parent)):
                disposition = ResultDisposition.DEFAULTED if only_success else ResultDisposition.CHECKED
                yield from self._make_use(get_operand(condition), disposition, clause)
        elif any(statement.kind == "raise" for statement in clause.body):
            subject = self._strip_silence_operator(
                get_operand(condition) if condition[KIND] in ("op", "not") else condition
            )
            yield from self._make_use(subject, ResultDisposition.CHECKED, clause, CheckKind.CONDITION)

    def _has_failure_arm(self, match_statement: Stmt) -> bool:
        """Return whether an arm for a failed result uses the error or fails with its own."""
        for arm in match_statement.clauses:
            pattern = get_children(arm.value)[-1] if (arm.value[KIND], arm.value[LABEL]) == ("op", "==") else MISSING
            if not matches_name(pattern, self._word_lists["success-constructors"]):
                names = (
                    collect_names(pattern) | self._word_lists["error-constructors"] | self._word_lists["abort-calls"]
                )
                if _has_raise_or_use(arm.body, names):
                    return True
        return False

    def _classify_variable(self, name: str, index: int, assignment: Stmt) -> ResultDisposition:
        """Classify the error variable `name` by whether it is read before it is overwritten or goes out of scope."""
        references, disposition = self._references[name], ResultDisposition.DISCARDED
        for position in range(bisect_right(references, index, key=lambda reference: reference[0]), len(references)):
            statement_index, statement = references[position]
            tests_success = statement.value == ("op", "==", ("name", name), NULL)
            if tests_success and len(self._statements[statement_index - 1].clauses) == 1:
                disposition = ResultDisposition.DEFAULTED
            elif name in collect_names(statement.value):
                if statement.target[KIND] != "name" or statement.target[LABEL] not in self._blank_identifiers:
                    return ResultDisposition.CHECKED
            elif self._block_ids.get(id(statement)) == self._block_ids.get(id(assignment)):
                return disposition
        is_read_by_loop = any(
            loop.kind in ("while", "for") and loop.start <= assignment.start < loop.end for _, loop in references
        )
        is_named_result = name in self._return_type.replace("(", " ").split()
        return ResultDisposition.CHECKED if is_read_by_loop or is_named_result else disposition

    def _find_error_callback(self, call: Expr) -> tuple[Definition, str] | None:
        """Return a last argument such as `(err, data) => ...`, with the name of its error parameter."""
        arguments, excluded_methods = get_arguments(call), self._word_lists["non-error-callback-methods"]
        if (
            not arguments
            or arguments[-1][KIND] != "fn"
            or not excluded_methods
            or get_last_name(call) in excluded_methods
        ):
            return None
        callback: Definition = arguments[-1][LABEL]
        parameter = next((target for target, _ in callback.signature.parameters), MISSING)
        is_error_first = parameter[KIND] == "name" and is_error_name(parameter[LABEL], self._word_lists)
        return (callback, parameter[LABEL]) if is_error_first else None


def _get_method(expression: Expr) -> Expr | None:
    """Return the callee of `expression` if it is a method call."""
    return callee if expression[KIND] == "call" and (callee := get_callee(expression))[KIND] == "attr" else None


def _is_error_handled_by_fallback(call: Expr) -> bool:
    """Return whether the callback of a `call` such as `unwrap_or_else(|e| ...)` uses the error or raises."""
    callbacks: list[Definition] = [argument[LABEL] for argument in get_arguments(call) if argument[KIND] == "fn"]
    return any(_has_raise_or_use(callback.body, collect_parameter_names(callback)) for callback in callbacks)


def _has_raise_or_use(body: Sequence[Stmt], names: frozenset[str]) -> bool:
    return any(
        statement.kind == "raise" or uses_any_name(statement.value, names) for statement in walk_statements(body)
    )
