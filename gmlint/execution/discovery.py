"""Finds the tests that a change adds."""

from __future__ import annotations

from collections.abc import Collection

from gmlint.analysis.context import LintContext
from gmlint.analysis.file_diff import FileVersion
from gmlint.analysis.interpreter.collector import collect_tests
from gmlint.analysis.interpreter.suites import CollectedTest
from gmlint.config.roles import SOURCE, TEST
from gmlint.execution.model import NewTest
from gmlint.matching import Matching


def can_contain_inline_tests(path: str) -> bool:
    """Return whether the file at `path` can contain both tests and the code under test."""
    return path.endswith(".rs")


def get_qualified_name(test: CollectedTest) -> tuple[str, ...]:
    return (*test.suite.names, test.name)


def find_new_tests(context: LintContext) -> list[NewTest]:
    """Return the added tests. One that kept its name was edited, and one that kept its body was moved or renamed."""
    removed: list[CollectedTest] = []
    added: list[CollectedTest] = []
    for file_diff in context.file_diffs:
        matching = Matching(_list_tests(file_diff.old), _list_tests(file_diff.new)).match_by_keys(get_qualified_name)
        removed += matching.removed
        added += matching.added
    new_tests = []
    for test in Matching(removed, added).match_by_keys(lambda test: test.function, lambda test: test.name).added:
        span = test.module.source.get_span(test.start, test.end)
        new_tests.append(NewTest(span.path, get_qualified_name(test), span, span.line))
    return new_tests


def find_unparsed_test_files(context: LintContext, scripts: Collection[str]) -> list[NewTest]:
    """Return the test files that have added lines but no collected test, such as shell scripts."""
    versions = [
        file_diff.new
        for file_diff in context.file_diffs
        if file_diff.new and (file_diff.role == TEST or file_diff.path in scripts)
    ]
    unparsed = [version for version in versions if version.changed_text.strip() and not _list_tests(version)]
    return [NewTest(version.path, (), version.source.get_line_span(1), 1) for version in unparsed]


def _list_tests(version: FileVersion | None) -> list[CollectedTest]:
    if version is None or not (
        version.role == TEST or (version.role == SOURCE and can_contain_inline_tests(version.path))
    ):
        return []
    return collect_tests(version.module) if version.module else []
