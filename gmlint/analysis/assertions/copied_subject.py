"""Finds code under test that a definition in the test code now shadows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.assertions.source_view import get_framework
from gmlint.analysis.imports import resolve_module
from gmlint.config.roles import SOURCE, TEST
from gmlint.ir.expressions import KIND, LABEL, AbstractValue, get_callee, get_last_name, get_operand, walk_expression
from gmlint.ir.statements import Stmt, walk_all_expressions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.impact.suite_diff import TestPair, TestSuiteDiff
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.parsing.module import ParsedModule


class CopiedSubject(NamedTuple):
    """`binding`, in the test file, gives `name` a definition other than the one in `source_path`."""

    name: str
    binding: Stmt
    source_path: str


def find_copied_subjects(suite_diff: TestSuiteDiff, pair: TestPair) -> Iterator[CopiedSubject]:
    """Yield each name that the old test took from production code, and that test code now defines."""
    if not pair.old or not pair.new or not pair.new_trace:
        return
    context, test, settings = suite_diff.context, pair.new, get_framework(pair.new_trace).settings
    has_implicit_imports = bool(settings.get("has_implicit_imports") or settings.get("has_inline_tests"))
    callees = _collect_callees(pair)
    names = set(map(get_last_name, callees))
    if has_implicit_imports:
        names |= {get_last_name(get_operand(callee)) for callee in callees if callee[KIND] == "attr"}
    for name in sorted(names):
        old_binding = pair.old.suite.scope.find_binding(name)
        local_bindings = [statement for statement in test.function.body if _is_binding(statement, name)]
        binding = local_bindings[-1] if local_bindings else test.suite.scope.find_binding(name)
        was_imported = old_binding.kind == "import" if old_binding else has_implicit_imports
        if not binding or not was_imported:
            continue
        old_import = None if has_implicit_imports else old_binding
        if _is_copy(context, pair.new_trace, name, binding, old_import, callees):
            source_path = _find_source_path(context, test.module, name, old_import)
            if source_path and not suite_diff.change_impact.api_diff.is_removed(name):
                yield CopiedSubject(name, binding, source_path)


def _collect_callees(pair: TestPair) -> list[AbstractValue]:
    nodes = (node for old in pair.old_assertions for node in walk_expression(old.predicate.subject))
    return [get_callee(node) for node in nodes if node[KIND] == "call"]


def _is_copy(
    context: LintContext, trace: Trace, name: str, binding: Stmt, old_import: Stmt | None, callees: list[AbstractValue]
) -> bool:
    """Return whether `binding` takes `name` from test code. `old_import` is None where imports are implicit."""
    if binding.kind != "import":
        return _is_own_implementation(binding, trace) and bool(old_import or _is_callee_definition(binding, callees))
    if not old_import or binding.value == old_import.value:
        return False
    module = _resolve_import(context, trace.test.module, binding)
    if not module or context.policy.get_role(module.path) != TEST:
        return False
    # A definition that repeats `name` after its opening parenthesis may only delegate to the original.
    return any(
        name.encode() not in module.source.data[statement.start : statement.end].partition(b"(")[2]
        for statement in _find_definitions(module, name)
    )


def _find_definitions(module: ParsedModule, name: str) -> list[Stmt]:
    return [statement for statement in module.body if statement.definition and statement.definition.name == name]


def _resolve_import(context: LintContext, importer: ParsedModule, statement: Stmt) -> ParsedModule | None:
    specifier = next(node[LABEL] for node in walk_expression(statement.value) if node[KIND] == "module")
    return resolve_module(context, importer, specifier, True)


def _is_callee_definition(statement: Stmt, callees: list[AbstractValue]) -> bool:
    """Return whether `statement` defines one of `callees`. A module or class may be reopened only to add tests."""
    definition = statement.definition
    if not definition:
        return False
    if statement.kind != "class":
        return ("name", definition.name) in callees
    method_names = {member.definition.name for member in definition.body if member.definition}
    methods = (callee for callee in callees if callee[KIND] == "attr" and callee[LABEL] in method_names)
    return any(get_last_name(get_operand(method)) == definition.name for method in methods)


def _find_source_path(context: LintContext, importer: ParsedModule, name: str, old_import: Stmt | None) -> str:
    """Return the production file that `old_import` names or, without an import, that defines `name`."""
    if old_import:
        module = _resolve_import(context, importer, old_import)
        return module.path if module and context.policy.get_role(module.path) != TEST else ""
    paths = [path for path in context.change.new.search([name]) if context.policy.get_role(path) == SOURCE]
    for path in sorted(paths, key=lambda path: name.lower() not in path.lower()):
        if (module := context.parse_module(path, True)) and _find_definitions(module, name):
            return path
    return ""


def _is_binding(statement: Stmt, name: str) -> bool:
    return statement.definition.name == name if statement.definition else statement.target == ("name", name)


def _is_own_implementation(statement: Stmt, trace: Trace) -> bool:
    """Return whether `statement` binds a definition or a mock, and not an alias or wrapper of the original."""
    if definition := statement.definition:
        nodes = walk_all_expressions(definition.body)
        return not any(node[KIND] == "attr" and node[LABEL] == definition.name for node in nodes)
    mock_factories = get_framework(trace).get_words("mock_factories")
    nodes = walk_expression(statement.value)
    return statement.value[KIND] == "fn" or any(get_last_name(node) in mock_factories for node in nodes)
