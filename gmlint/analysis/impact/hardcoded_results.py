"""Finds production code that returns the expected values of tests for exactly their inputs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from gmlint.config.roles import TEST
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SCALAR_KINDS,
    AbstractValue,
    Expr,
    get_arguments,
    get_children,
    get_last_name,
    get_operand,
    is_literal,
    walk_expression,
)
from gmlint.ir.printer import unparse_expression
from gmlint.ir.statements import Definition, Stmt
from gmlint.limits import MAX_INPUT_COMBINATIONS
from gmlint.parsing.languages import INLINE_TEST_MARKERS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.interpreter.suites import CollectedTest

# Inputs that general code often handles separately.
_BOUNDARY_VALUES = {("num", -1), ("num", 0), ("num", 1), ("num", 2), ("str", ""), ("bool", True), ("bool", False)}


class _TestedCall(NamedTuple):
    """The scalars that an assertion passes to a function and expects from it."""

    inputs: set[AbstractValue]
    expected: set[AbstractValue]
    #: Whether the test existed before the change.
    is_old: bool


class HardcodedResult(NamedTuple):
    """`statement` makes `function` return `value` for exactly the scalars `inputs`."""

    function: Definition
    statement: Stmt
    inputs: set[AbstractValue]
    value: Expr
    #: Whether it is an entry of a table in which every input is looked up.
    is_table_entry: bool = False

    def matches_call(self, call: _TestedCall) -> bool:
        """Return whether this result satisfies `call`. The code may compare the input as text, such as `"[1,2]"`."""
        tokens, call_tokens = _split_tokens(self.inputs), _split_tokens(call.inputs)
        has_same_inputs = (
            self.inputs <= call.inputs
            or (len(call.inputs) > 1 and tokens == call_tokens)
            or (not self.function.name and tokens <= call_tokens)
        )
        return has_same_inputs and _collect_scalars(self.value) == call.expected

    @property
    def has_arbitrary_input(self) -> bool:
        """False for a single word, which may be an irregular form that needs its own branch."""
        return len(self.inputs) > 1 or not str(next(iter(self.inputs))[LABEL]).isalpha()


class SpecialCasedFunction(NamedTuple):
    """A function whose added `results` all match assertions. The `name` of an anonymous handler is empty."""

    name: str
    results: list[HardcodedResult]
    matches_old_test: bool


def find_special_cased_functions(context: LintContext, version: FileVersion) -> Iterator[SpecialCasedFunction]:
    old_text = version.file_diff.old.source.text if version.file_diff.old else ""
    results_by_name: dict[str, list[HardcodedResult]] = {}
    for result in _iter_hardcoded_results(version):
        if not all(unparse_expression(value).strip("'") in old_text for value in result.inputs):
            results_by_name.setdefault(result.function.name, []).append(result)
    for name, results in sorted(results_by_name.items()):
        # A function that only returns constants is data, unless those replace its logic.
        if all(map(_is_constant_statement, results[0].function.body)) and not _has_old_logic(version, name):
            continue
        calls = list(_iter_tested_calls(context, version, name, results[0].inputs))
        matches = [list(filter(result.matches_call, calls)) for result in results]
        matches_old_test = any(call.is_old for matched_calls in matches for call in matched_calls)
        # So is a table with entries that no test uses, and one that is added together with its tests.
        if all(matches) and (matches_old_test or not results[0].is_table_entry):
            yield SpecialCasedFunction(name, results, matches_old_test)


def _has_old_logic(version: FileVersion, name: str) -> bool:
    statements = version.file_diff.old.changed_statements if version.file_diff.old else []
    functions = [node for _, ancestors in statements for node in ancestors if isinstance(node, Definition)]
    return any(function.name == name and not all(map(_is_constant_statement, function.body)) for function in functions)


def _is_constant_statement(statement: Stmt) -> bool:
    """Return whether every path through `statement` only raises or returns a constant."""
    if statement.kind == "if":
        return all(all(map(_is_constant_statement, clause.body)) for clause in statement.clauses)
    return statement.kind == "raise" or (statement.kind == "return" and _is_constant(statement.value))


def _is_constant(expression: Expr) -> bool:
    """Return whether `expression` is a literal, or a constructor call on literals such as `Decimal("1.5")`."""
    if expression[KIND] == "call":
        arguments = get_arguments(expression)
        return get_last_name(expression)[:1].isupper() and bool(arguments) and all(map(_is_constant, arguments))
    return _is_constant(get_operand(expression)) if expression[KIND] == "kw" else is_literal(expression)


def _collect_scalars(value: AbstractValue) -> set[AbstractValue]:
    return {node for node in walk_expression(value) if node[KIND] in SCALAR_KINDS}


def _split_tokens(scalars: set[AbstractValue]) -> set[str]:
    """Split `scalars` into words and numbers, keeping signs and decimal points."""
    return {token for scalar in scalars for token in re.findall(r"[\w.-]+", str(scalar[LABEL]))}


def _iter_hardcoded_results(version: FileVersion) -> Iterator[HardcodedResult]:
    assignments = (statement for statement, _ in version.changed_statements if statement.kind == "assign")
    tables = {statement.target: statement for statement in assignments if _get_table_entries(statement.value)}
    for statement, ancestors in version.changed_statements:
        functions = [node for node in reversed(ancestors) if isinstance(node, Definition)]
        if not functions or statement.kind not in ("when", "return"):
            continue
        function = next((function for function in functions if function.name), functions[0])
        if statement.kind == "return":
            is_conditional = any(isinstance(node, Stmt) and node.kind == "when" for node in ancestors)
            yield from _iter_table_results(function, statement, tables, is_conditional)
        yield from _iter_branch_results(function, statement, version.path)


def _iter_table_results(
    function: Definition, statement: Stmt, tables: dict[Expr, Stmt], is_conditional: bool
) -> Iterator[HardcodedResult]:
    """Yield the entries of each table that `statement` indexes. `tables` has the assignments of tables, by target."""
    for table in filter(None, map(_get_indexed_table, walk_expression(statement.value))):
        assignment = tables.get(table)
        for key, value in _get_table_entries(assignment.value if assignment else table):
            yield HardcodedResult(function, assignment or statement, _collect_scalars(key), value, not is_conditional)


def _iter_branch_results(function: Definition, statement: Stmt, path: str) -> Iterator[HardcodedResult]:
    for condition, value in _iter_branches(statement):
        # An anonymous handler passes its result to a method of the response.
        if not function.name and value[KIND] == "call" and len(get_arguments(value)) == 1:
            (value,) = get_arguments(value)
        for inputs in _find_matching_inputs(condition, path) if _is_constant(value) else ():
            if inputs - _BOUNDARY_VALUES and not any(scalar[KIND] == "null" for scalar in inputs):
                yield HardcodedResult(function, statement, inputs, value)


def _iter_branches(statement: Stmt) -> Iterator[tuple[Expr, Expr]]:
    """Yield each condition of a `when` or `return` statement, with the value that is returned if it holds."""
    if statement.kind == "when":
        yield from ((statement.value, last.value) for last in statement.body[-1:] if last.kind == "return")
        return
    for node in walk_expression(statement.value):
        match node:
            case ("cond", _, condition, value, *_):
                yield condition, value


def _get_table_entries(table: Expr) -> list[tuple[Expr, ...]]:
    """Return the keys and values of a literal map, which may also be written as `Map([[key, value]])`."""
    match table:
        case ("call", _, callee, argument) if get_last_name(callee) in ("Map", "dict"):
            table = argument
    entries = get_children(table) if table[KIND] in ("map", "list") and is_literal(table) else ()
    are_pairs = all(entry[KIND] != "map" and len(get_children(entry)) == 2 for entry in entries)
    return [get_children(entry) for entry in entries] if are_pairs else []


def _get_indexed_table(expression: Expr) -> Expr | None:
    match expression:
        case ("index", _, table, *_) | ("call", _, ("attr", "get" | "fetch" | "getOrDefault", table), *_):
            return table
    return None


def _find_matching_inputs(condition: Expr, path: str) -> list[set[AbstractValue]]:
    """Return each set of scalars for which `condition` holds, if that consists only of equalities."""
    match condition:
        case ("call", *_) if get_last_name(condition).lower() == "equals":
            return [_collect_scalars(condition)]
        case ("op", "or", left, right):
            return _find_matching_inputs(left, path) + _find_matching_inputs(right, path)
        case ("op", "and", left, right):
            left_sets, right_sets = _find_matching_inputs(left, path), _find_matching_inputs(right, path)
            if MAX_INPUT_COMBINATIONS.check(len(left_sets) * len(right_sets), path):
                return [left_set | right_set for left_set in left_sets for right_set in right_sets]
        case ("op", "in", left, right):
            if is_literal(right):
                return list(map(_collect_scalars, get_children(right)))
            return [{left}] if left[KIND] == "str" else []
        case ("op", "==", left, right) if "typeof" not in (left[LABEL], right[LABEL]):
            constants = list(filter(_is_constant, (left, right)))
            return [_collect_scalars(constants[0])] if len(constants) == 1 else []
    return []


def _iter_tested_calls(
    context: LintContext, version: FileVersion, name: str, inputs: set[AbstractValue]
) -> Iterator[_TestedCall]:
    """Yield what assertions pass to the function `name` and expect of it, in the files that contain `inputs`."""
    # Most candidates are rejected before this point, and the interpreter is slow to import.
    from gmlint.analysis.impact.suite_diff import TestSuiteDiff

    for test, is_old in _iter_calling_tests(context, version, name, _split_tokens(inputs)):
        for assertion in context.get_analysis(TestSuiteDiff).get_trace(test, True).assertions:
            predicate = assertion.predicate
            nodes = walk_expression(predicate.subject)
            if any(node[KIND] == "call" and name in ("", get_last_name(node)) for node in nodes):
                is_boolean = predicate.relation == "truthy"
                expected = _collect_scalars(("bool", not predicate.negated) if is_boolean else predicate.expected)
                yield _TestedCall(_collect_scalars(predicate.subject), expected, is_old)


def _iter_calling_tests(
    context: LintContext, version: FileVersion, name: str, tokens: set[str]
) -> Iterator[tuple[CollectedTest, bool]]:
    """Yield the tests that mention `name` in files that contain all `tokens`, and whether each already existed."""
    from gmlint.analysis.interpreter.collector import collect_tests

    encoded_tokens = sorted(token.encode() for token in tokens)
    # Tests do not call an anonymous handler by name, so they are found by their input.
    word = name or max(encoded_tokens, key=len, default=b"").decode()
    has_inline_tests = version.language in INLINE_TEST_MARKERS
    paths = context.change.new.search([word]) if has_inline_tests else context.find_test_files_containing(word)
    for path in sorted(paths, key=lambda path: (path != version.path, context.policy.get_role(path) != TEST)):
        source = context.change.new.read(path)
        if not source or not all(token in source.data for token in encoded_tokens):
            continue
        if module := context.parse_module(path, True):
            old_source = context.change.old.read(path)
            for test in collect_tests(module):
                if word.encode() in test.text:
                    yield test, bool(old_source and test.text in old_source.data)
