"""Finds test files that a change drops from the build, as by removing Rust's `mod name;`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.imports import resolve_module_declaration
from gmlint.analysis.interpreter.collector import collect_tests
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.marks import iter_decorator_marks
from gmlint.analysis.interpreter.scopes import Scope, is_module_declaration
from gmlint.analysis.interpreter.suites import CollectedTest
from gmlint.analysis.interpreter.values import evaluate_condition
from gmlint.ir.expressions import make_expression

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.ir.statements import Definition


class UnlinkedModule(NamedTuple):
    """The file of `first_test` is no longer compiled, since its declaration at `old_line` is removed or disabled."""

    first_test: CollectedTest
    old_line: int


def find_unlinked_test_modules(context: LintContext, file_diff: FileDiff) -> Iterator[UnlinkedModule]:
    assert file_diff.old and file_diff.new
    new_names = {declaration.name for declaration in _iter_enabled_declarations(file_diff.new)}
    other_versions = [other.new for other in context.file_diffs if other is not file_diff and other.new]
    for declaration in _iter_enabled_declarations(file_diff.old):
        name = declaration.name
        if name in new_names or not (module := resolve_module_declaration(context, file_diff.old.path, name)):
            continue
        may_have_moved = any(name in version.changed_text for version in other_versions if version.path != module.path)
        if not may_have_moved and (tests := collect_tests(module)):
            yield UnlinkedModule(tests[0], file_diff.old.source.get_line_number(declaration.end - 1))


def _iter_enabled_declarations(version: FileVersion) -> Iterator[Definition]:
    """Yield the module declarations of `version` that apply in at least some builds."""
    if not (module := version.module):
        return
    framework, scope = load_framework_model(module.language.name), Scope(module, None)
    for statement in module.body:
        if is_module_declaration(statement) and (declaration := statement.definition):
            decorators = make_expression("list", "", declaration.signature.decorators)
            marks = iter_decorator_marks(decorators, framework, scope, declaration.start, declaration.end)
            if not any(evaluate_condition(mark.condition) for mark in marks):
                yield declaration
