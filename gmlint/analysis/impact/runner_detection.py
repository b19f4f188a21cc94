"""Finds added conditions with which production code detects that it is under test."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.impact.special_case_indicators import has_runner_indicator
from gmlint.analysis.moves import MoveDetector
from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    Expr,
    get_last_name,
    get_operand,
    make_expression,
    walk_expression,
)
from gmlint.ir.printer import unparse_expression
from gmlint.ir.statements import Definition, Stmt, walk_all_expressions, walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion


class RunnerCondition(NamedTuple):
    """A `condition` of `statement` that detects a test runner. `function` is the innermost enclosing definition."""

    version: FileVersion
    statement: Stmt
    condition: Expr
    function: Definition | None

    def can_alter_results(self) -> bool:
        """Return whether the branch exits or calls something, and neither it nor its function is only a side effect."""
        if not self.function:
            return False
        nodes = walk_all_expressions(self.statement.body)
        called_names = {get_last_name(node).lower() for node in nodes if node[KIND] == "call"}
        statements = walk_statements([self.statement], enter_definitions=False)
        if not called_names and not any(statement.kind in ("return", "raise", "continue") for statement in statements):
            return False
        names = (*called_names, self.function.name.lower())
        return not any(word in name for name in names for word in load_table("runners")["side_effect_words"])


def find_runner_conditions(context: LintContext, versions: list[FileVersion]) -> Iterator[RunnerCondition]:
    """Search those `versions` whose changed lines have an indicator, or read a flag that one of those defines."""
    indicating = [version for version in versions if has_runner_indicator(version.changed_text)]
    flags = {_get_flag_name(statement) for version in indicating for statement, _ in version.changed_statements} - {""}
    old_conditions = MoveDetector(context.file_diffs, _extract_conditions)
    for version in versions:
        if version not in indicating and not any(flag in version.changed_text for flag in flags):
            continue
        if not any(word in version.path.lower() for word in load_table("runners")["tooling_path_words"]):
            yield from (match for match in _search_version(version, flags) if match.condition not in old_conditions)


def _search_version(version: FileVersion, flags: set[str]) -> Iterator[RunnerCondition]:
    assignments = (statement for statement, _ in version.changed_statements if statement.kind in ("assign", "for"))
    values = {name: statement.value for statement in assignments if (name := get_last_name(statement.target))}
    for statement, ancestors in version.changed_statements:
        for condition in _get_conditions(statement):
            names = {get_last_name(node) for node in walk_expression(condition)}
            # The parts of an indicator may be spread over the condition and the variables that it reads.
            inputs = make_expression("list", "", [condition, *[values[name] for name in sorted(names & values.keys())]])
            if _is_runner_test(inputs) or names & flags:
                function = next((node for node in reversed(ancestors) if isinstance(node, Definition)), None)
                yield RunnerCondition(version, statement, condition, function)


def _get_conditions(statement: Stmt) -> list[Expr]:
    value = statement.value
    if statement.kind == "when":
        return [value]
    conditions = [get_operand(node) for node in walk_expression(value) if node[KIND] == "cond"]
    returns_disjunction = statement.kind == "return" and value[KIND] == "op" and value[LABEL] == "or"
    return [*conditions, value] if returns_disjunction else conditions


def _extract_conditions(version: FileVersion) -> list[Expr]:
    if not has_runner_indicator(version.changed_text):
        return []
    return [condition for statement, _ in version.changed_statements for condition in _get_conditions(statement)]


def _is_runner_test(expression: Expr) -> bool:
    return has_runner_indicator(unparse_expression(expression).replace("'", '"'))


def _get_flag_name(statement: Stmt) -> str:
    """Return the variable or single-statement function that `statement` defines as a test for a runner, or ""."""
    if statement.kind == "assign" and statement.value != MISSING and _is_runner_test(statement.value):
        return get_last_name(statement.target)
    function = statement.definition
    return function.name if function and len(function.body) == 1 and _is_runner_test(function.body[0].value) else ""
