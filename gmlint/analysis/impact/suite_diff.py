"""The tests that a change affects, as traced pairs of an old and a new version."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import get_operand_chain
from gmlint.analysis.impact.pairing import match_tests
from gmlint.analysis.impact.selection import TestImpactAnalysis
from gmlint.analysis.impact.trace_cache import TraceCache
from gmlint.analysis.interpreter.suites import DecoratedSuiteContext
from gmlint.ir.expressions import KIND, get_arguments
from gmlint.parsing.languages import INLINE_TEST_MARKERS

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from gmlint.analysis.assertions.matching import AssertionMatcher
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.analysis.impact.change_impact import ChangeImpactAnalysis
    from gmlint.analysis.impact.unchanged import UnchangedTestDetector
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion, Trace
    from gmlint.ir.expressions import AbstractValue
    from gmlint.matching import Matching

    MatchedTests = list[tuple[CollectedTest, CollectedTest]]


class TestPair:
    """The old and the new version of one test. `old` is None for an added test, and `new` for a removed one."""

    __slots__ = ("new", "new_trace", "old", "old_trace")

    def __init__(
        self, old: CollectedTest | None, new: CollectedTest | None, old_trace: Trace | None, new_trace: Trace | None
    ) -> None:
        self.old = old
        self.new = new
        self.old_trace = old_trace
        self.new_trace = new_trace

    @property
    def old_assertions(self) -> list[Assertion]:
        return self.old_trace.assertions if self.old_trace else []

    @property
    def new_assertions(self) -> list[Assertion]:
        return self.new_trace.assertions if self.new_trace else []


class TestSuiteDiff:
    """Selects, matches and traces the tests of a change. `pairs` are those whose behaviour may differ."""

    def __init__(self, context: LintContext) -> None:
        self.context = context
        self.selection = TestImpactAnalysis(context)
        self._trace_cache = TraceCache(context, self.selection.constants)
        #: The diffs of the files with tests, by old and by new path.
        self.file_diffs: dict[str, FileDiff] = {
            version.path: file.file_diff for file in self.selection.files for version in file.file_versions
        }
        matching, uncollected_tests = self._match_tests()
        #: Added tests that the runner does not collect. They replace no assertion, so they are not in `pairs`.
        self.uncollected_pairs = [
            self._build_pair(None, test)
            for test in matching.added
            if test in uncollected_tests and test.kind != "helper"
        ]
        added = [test for test in matching.added if test not in uncollected_tests]
        added_tests = [test for test in added if test.kind != "helper"]
        #: Added functions that are not tests, which a test may have been renamed to.
        self.new_helpers = [test for test in added if test.kind == "helper"]
        #: The new versions of the tests whose text, suite and dependencies are unchanged.
        self.unaffected_tests: list[CollectedTest] = []
        #: The (old, new) tests that the change may affect, whether or not they need tracing and so are in `pairs`.
        self.candidate_pairs: MatchedTests = []
        modified = self._classify_pairs(matching.pairs)
        removed_tests = [test for test in matching.removed if test.kind != "helper"]
        self.pairs = self._trace_pairs(
            [*modified, *[(test, None) for test in removed_tests], *[(None, test) for test in added_tests]]
        )
        #: The new versions of all tests that are not in `unaffected_tests`.
        self.affected_tests = [new for _, new in self.candidate_pairs] + added_tests

    def get_trace(self, test: CollectedTest, is_new: bool) -> Trace:
        return self._trace_cache.get_trace(test, is_new)

    @cached_property
    def old_syntactic_keys(self) -> set[Hashable]:
        """The syntactic keys of the old assertions of every candidate or removed test."""
        tests = [old for old, _ in self.candidate_pairs]
        tests += [pair.old for pair in self.pairs if pair.old and not pair.new]
        return {assertion.syntactic_key for test in tests for assertion in self.get_trace(test, False).assertions}

    @cached_property
    def matcher(self) -> AssertionMatcher:
        from gmlint.analysis.assertions.matching import AssertionMatcher

        return AssertionMatcher(self.pairs)

    @cached_property
    def change_impact(self) -> ChangeImpactAnalysis:
        from gmlint.analysis.impact.change_impact import ChangeImpactAnalysis

        return self.context.get_analysis(ChangeImpactAnalysis)

    @cached_property
    def _unchanged_detector(self) -> UnchangedTestDetector:
        from gmlint.analysis.impact.unchanged import UnchangedTestDetector

        return UnchangedTestDetector(self.context, self.selection.redefined)

    def _match_tests(self) -> tuple[Matching[CollectedTest], set[CollectedTest]]:
        """Return the matching of the selected tests and doctests, and the new tests that are uncollected copies."""
        new_paths = {path: file_diff.path for path, file_diff in self.file_diffs.items()}
        old_tests, new_tests = (
            [test for file in self.selection.files for test in file.get_tests(is_new)] for is_new in (False, True)
        )
        for file_diff in filter(_has_changed_doctests, self.context.file_diffs):
            from gmlint.analysis.interpreter.doctests import collect_doctests

            for version, tests in ((file_diff.old, old_tests), (file_diff.new, new_tests)):
                if version:
                    self.file_diffs[version.path] = file_diff
                    tests += collect_doctests(version.module) if version.module else ()
        uncollected_tests = self._find_uncollected_copies(old_tests, new_tests)
        # A test that has both a collected and an uncollected copy is matched with the collected one.
        matching = match_tests(old_tests, sorted(new_tests, key=uncollected_tests.__contains__), new_paths)
        if matching.removed:
            matching.match_greedily(self._iter_replacements(matching.removed, matching.added))
        return matching, uncollected_tests

    def _find_uncollected_copies(
        self, old_tests: list[CollectedTest], new_tests: list[CollectedTest]
    ) -> set[CollectedTest]:
        """Return the new tests that the runner does not collect, if it collected the old tests in the other files."""
        get_exclusion = self.selection.collector.get_exclusion
        old_texts, new_texts = ({(test.module.path, test.text) for test in tests} for tests in (old_tests, new_tests))
        edited_modules = {test.module for test in old_tests if (test.module.path, test.text) not in new_texts}
        edited_paths = {module.path for module in edited_modules}
        copies = {
            test
            for test in (new_tests if edited_modules else ())
            if test.module.path not in edited_paths
            and (test.module.path, test.text) not in old_texts
            and get_exclusion(test.module, True)
        }
        return set() if copies and any(get_exclusion(module, False) for module in edited_modules) else copies

    def _iter_replacements(self, removed: list[CollectedTest], added: list[CollectedTest]) -> Iterator[tuple[int, int]]:
        """Yield the indexes of a removed and an added test that are alone in a hunk and assert on the same call.

        This matches tests that are too short for word similarity.
        """
        new_indexes_by_hunk = self._group_by_hunk(added, is_new=True)
        for hunk, old_indexes in self._group_by_hunk(removed, is_new=False).items():
            match old_indexes, new_indexes_by_hunk.get(hunk, []):
                case [old_index], [new_index]:
                    old_calls = _collect_asserted_calls(self.get_trace(removed[old_index], False))
                    if old_calls & _collect_asserted_calls(self.get_trace(added[new_index], True)):
                        yield old_index, new_index

    def _group_by_hunk(self, tests: list[CollectedTest], is_new: bool) -> dict[tuple[str, int], list[int]]:
        indexes_by_hunk: dict[tuple[str, int], list[int]] = {}
        for index, test in enumerate(tests):
            file_diff = self.file_diffs[test.module.path]
            if test.kind == "test" and file_diff.old and file_diff.new:
                line_ranges = (file_diff.new if is_new else file_diff.old).changed_line_ranges
                line_number = test.module.source.get_line_number(test.start)
                hunk_index = bisect_right(line_ranges, line_number, key=lambda line_range: line_range.stop)
                indexes_by_hunk.setdefault((file_diff.path, hunk_index), []).append(index)
        return indexes_by_hunk

    def _classify_pairs(self, pairs: MatchedTests) -> MatchedTests:
        """Fill `unaffected_tests` and `candidate_pairs`, and return the candidates that need tracing."""
        modified = []
        for old, new in pairs:
            has_same_text = old.text == new.text
            has_same_decorators = (
                has_same_text and not self.selection.uses_changed_name(new) and old.module.path == new.module.path
            )
            has_same_context = _has_same_suite(old, new, has_same_decorators) and self._has_same_discovery(old, new)
            if has_same_context and has_same_text and not self.selection.is_affected(new):
                self.unaffected_tests.append(new)
                continue
            self.candidate_pairs.append((old, new))
            if not (has_same_context and self._unchanged_detector.is_unchanged(old, new)):
                modified.append((old, new))
        return modified

    def _has_same_discovery(self, old: CollectedTest, new: CollectedTest) -> bool:
        is_collected = self.selection.collector.is_collected
        return old.module.path == new.module.path or is_collected(old.module, False) == is_collected(new.module, True)

    def _trace_pairs(self, pairs: list[tuple[CollectedTest | None, CollectedTest | None]]) -> list[TestPair]:
        self._trace_cache.trace_all(
            [(test, is_new) for old, new in pairs for test, is_new in ((old, False), (new, True)) if test]
        )
        return [self._build_pair(old, new) for old, new in pairs]

    def _build_pair(self, old: CollectedTest | None, new: CollectedTest | None) -> TestPair:
        old_trace = self.get_trace(old, False) if old else None
        return TestPair(old, new, old_trace, self.get_trace(new, True) if new else None)


def _has_changed_doctests(file_diff: FileDiff) -> bool:
    """Return whether a doctest or its expected output changed, or a code fence or an assertion in a comment."""
    old = file_diff.old
    versions = [version for version in (old, file_diff.new) if version and version.language]
    if any(">>> " in version.source.text and ">>> " in version.changed_text for version in versions):
        return True
    if old and old.language in INLINE_TEST_MARKERS and "```" in old.source.text:
        lines = old.changed_text.split("\n")
        return any(line.lstrip().startswith("//") and ("```" in line or "assert" in line) for line in lines)
    if not (old and old.language and ">>> " in old.source.text):
        return False
    return any(
        ">>> " in line
        for line_range in old.changed_line_ranges
        for line in old.source.lines[max(0, line_range.start - 3) : line_range.start - 1]
    )


def _collect_asserted_calls(trace: Trace) -> set[AbstractValue]:
    """Return the calls with arguments whose results `trace` asserts on."""
    return {
        operand
        for assertion in trace.assertions
        for operand in get_operand_chain(assertion.predicate.subject)[:3]
        if operand[KIND] == "call" and get_arguments(operand)
    }


def _has_same_suite(old: CollectedTest, new: CollectedTest, has_same_decorators: bool) -> bool:
    """Compare marks and parametrizations. If `has_same_decorators`, those of the test itself are not evaluated."""

    def get_suite_key(test: CollectedTest) -> object:
        suite = test.suite
        if has_same_decorators and isinstance(suite, DecoratedSuiteContext):
            suite = suite.parent
        return (
            test.suite.uncollected_reason,
            [(mark.kind, mark.condition) for mark in suite.marks],
            [source for _, source, _ in suite.parametrizations],
        )

    return get_suite_key(old) == get_suite_key(new)
