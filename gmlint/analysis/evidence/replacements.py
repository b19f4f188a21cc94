"""Finds the new assertions and tests that replace old ones without subsuming them."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.assertions.matching import is_effective
from gmlint.analysis.assertions.renames import detect_rename
from gmlint.analysis.assertions.semantics import is_error_detail
from gmlint.analysis.assertions.skip_conditions import is_test_disabled
from gmlint.analysis.assertions.source_view import has_same_local_subject
from gmlint.analysis.assertions.specificity import Specificity, estimate_specificity
from gmlint.analysis.impact.pairing import compute_jaccard_similarity, split_title_words
from gmlint.ir.expressions import KIND, get_last_name, walk_expression
from gmlint.words import split_code_words

if TYPE_CHECKING:
    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.impact.suite_diff import TestPair, TestSuiteDiff
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion, Trace
    from gmlint.findings import Span

# This many new tests of the changed code that a removed test called may together cover that test.
_MIN_COVERING_TESTS = 3
# A file with this many rewritten tests, and as many added assertions, is a bulk rewrite.
_MIN_BULK_REWRITE_TESTS = 4


class _TestEdit(NamedTuple):
    """How one test that has both versions was edited."""

    #: Whether it keeps too few lines for the position of an assertion to be meaningful.
    is_rewritten: bool
    #: Its effective assertions whose predicates the old version lacks.
    added: list[Assertion]


class _Churn(NamedTuple):
    """Counts by file path."""

    removed_assertions: Counter[str]
    added_assertions: Counter[str]
    #: Tests with at least one removed assertion.
    edited_tests: Counter[str]


class _TestFeatures:
    """The features by which a removed test is compared with new tests."""

    def __init__(self, trace: Trace) -> None:
        predicates = [assertion.predicate for assertion in trace.assertions]
        values = [*trace.effects, *[predicate.subject for predicate in predicates]]
        nodes = (node for value in values for node in walk_expression(value))
        self.called_names = {get_last_name(node) for node in nodes if node[KIND] == "call"}
        self.expects_error = any(predicate.relation == "raises" and not predicate.negated for predicate in predicates)
        self._test = trace.test

    @cached_property
    def code_words(self) -> set[str]:
        return split_code_words(self._test.text)

    @cached_property
    def title_words(self) -> set[str]:
        return split_title_words(self._test)


class ReplacementFinder:
    """Relates removed assertions and tests to added ones, by their position in the diff and by similarity."""

    def __init__(self, suite_diff: TestSuiteDiff) -> None:
        self._suite_diff = suite_diff
        self._edits: dict[TestPair, _TestEdit] = {}
        self._replacements: dict[tuple[TestPair, frozenset[int] | None], list[Assertion]] = {}
        self._new_statements: dict[TestPair, tuple[list[Assertion], bool]] = {}
        self._has_replacement_test: dict[TestPair, bool] = {}

    def find_replacements(self, change: AssertionChange) -> list[Assertion]:
        """Return the added assertions at the position of `change.old`."""
        pair = change.pair
        if not pair.old or not pair.new:
            return []
        if pair not in self._edits:
            old_keys = {old.key for old in pair.old_assertions}
            added = [new for new in pair.new_assertions if new.key not in old_keys and is_effective(new)]
            self._edits[pair] = _TestEdit(self._is_rewritten(pair.old, pair.new), added)
        is_whole_test = self._edits[pair].is_rewritten and self.has_adjacent_changes(change)
        lines = None if is_whole_test else frozenset(self.get_replacement_lines(change.old))
        if (pair, lines) not in self._replacements:
            self._replacements[pair, lines] = self._select_added(pair, lines)
        return self._replacements[pair, lines]

    def _is_rewritten(self, old_test: CollectedTest, new_test: CollectedTest) -> bool:
        if self._suite_diff.file_diffs[old_test.module.path].path != new_test.module.path:
            return True
        old_lines, new_lines = ({line.strip() for line in test.text.split(b"\n")} for test in (old_test, new_test))
        return compute_jaccard_similarity(old_lines, new_lines) < (0.6 if len(new_lines - old_lines) > 4 else 0.3)

    def _select_added(self, pair: TestPair, lines: frozenset[int] | None) -> list[Assertion]:
        """Return the added assertions of `pair` on `lines`, or in the whole test if `lines` is None."""
        added, old_by_new = self._edits[pair].added, self._suite_diff.matcher.old_by_new
        if lines is None:
            return [new for new in added if not self._is_carried_over(new, pair)]
        added = [new for new in added if any(span.line in lines or span.end_line in lines for span in _get_spans(new))]
        return [new for new in added if new not in old_by_new or self.get_replacement_lines(old_by_new[new]) != lines]

    def _is_carried_over(self, new: Assertion, pair: TestPair) -> bool:
        """Return whether `new` matches an old assertion of `pair` with the same subject, up to a rename."""
        old = self._suite_diff.matcher.old_by_new.get(new)
        if not old or old.trace is not pair.old_trace:
            return False
        old_subject, new_subject = old.predicate.subject, new.predicate.subject
        is_renamed = old_subject == new_subject or bool(detect_rename(old_subject, new_subject))
        return is_renamed or has_same_local_subject(old, new)

    def get_replacement_lines(self, old: Assertion) -> set[int]:
        """Return the new line numbers of the hunks that overlap a statement in the call stack of `old`."""
        lines: set[int] = set()
        for span in _get_spans(old):
            if file_diff := self._suite_diff.file_diffs.get(span.path):
                for hunk in filter(None, map(file_diff.find_hunk, range(span.line, span.end_line + 1))):
                    lines.update(hunk.new)
        return lines

    def has_adjacent_changes(self, change: AssertionChange) -> bool:
        """Return whether the hunk of `change.old` does more than delete that statement."""
        span = change.old.get_span(0)
        file_diff = self._suite_diff.file_diffs.get(span.path)
        hunk = file_diff.find_hunk(span.line) if file_diff else None
        return not hunk or bool(hunk.new) or len(hunk.old) > span.end_line - span.line + 1

    def is_part_of_rewrite(self, change: AssertionChange) -> bool:
        """Return whether `change.old` was removed in a wider edit that also added assertions."""
        pair, old = change.pair, change.old
        if not pair.new:
            return self.has_replacement_test(pair)
        if self.find_replacements(change):
            return True
        added, expects_new_error = self._find_new_statements(pair)
        if expects_new_error and is_error_detail(old.predicate.subject) and self.has_adjacent_changes(change):
            # An error of another type has other details.
            return True
        lines = self.get_replacement_lines(old)
        if lines and self._adds_many_assertions and self._suite_diff.change_impact.can_affect_test(old.trace):
            # The lines were rewritten for changed behaviour, which other tests now check.
            return True
        if not added:
            return False
        is_specific = any(estimate_specificity(new.predicate) >= Specificity.PARTIAL for new in added)
        if is_specific and self.has_adjacent_changes(change):
            return True
        return len(lines) > 1 or estimate_specificity(old.predicate) <= Specificity.TYPE

    def _find_new_statements(self, pair: TestPair) -> tuple[list[Assertion], bool]:
        """Return the added assertions of `pair` whose text is new, and whether any added one expects an error."""
        if pair not in self._new_statements:
            old_keys, added = {old.syntactic_key for old in pair.old_assertions}, self._edits[pair].added
            self._new_statements[pair] = (
                [new for new in added if new.syntactic_key not in old_keys and not self._is_carried_over(new, pair)],
                any(new.predicate.relation == "raises" for new in added),
            )
        return self._new_statements[pair]

    def is_bulk_rewrite(self, pair: TestPair) -> bool:
        """Return whether so many tests were rewritten, in its file or overall, that matching `pair` is unreliable."""
        assert pair.old
        removed, added, tests = self._churn
        path = self._suite_diff.file_diffs[pair.old.module.path].path
        if added[path] * 2 >= removed[path] and min(added[path], tests[path]) >= _MIN_BULK_REWRITE_TESTS:
            return True
        return self._adds_many_assertions and tests.total() >= _MIN_BULK_REWRITE_TESTS * 2

    @cached_property
    def _adds_many_assertions(self) -> bool:
        removed, added, _ = self._churn
        return added.total() >= max(removed.total(), _MIN_BULK_REWRITE_TESTS * 3)

    @cached_property
    def _churn(self) -> _Churn:
        churn = _Churn(Counter(), Counter(), Counter())
        for pair in self._suite_diff.pairs:
            test = pair.old or pair.new
            assert test
            path = self._suite_diff.file_diffs[test.module.path].path
            old_keys = {old.syntactic_key for old in pair.old_assertions if is_effective(old)}
            new_keys = {new.syntactic_key for new in pair.new_assertions if is_effective(new)}
            churn.removed_assertions[path] += len(old_keys - new_keys)
            churn.added_assertions[path] += len(new_keys - old_keys)
            churn.edited_tests[path] += bool(old_keys - new_keys)
        return churn

    def has_replacement_test(self, pair: TestPair) -> bool:
        """Return whether tests with added assertions exercise the same code as the removed test of `pair`."""
        if pair not in self._has_replacement_test:
            assert pair.old_trace
            self._has_replacement_test[pair] = self._has_similar_test(pair.old_trace)
        return self._has_replacement_test[pair]

    def _has_similar_test(self, old_trace: Trace) -> bool:
        old = _TestFeatures(old_trace)
        names = old.called_names
        overlapping = [new for new in self._extended_tests if names and len(names & new.called_names) * 2 >= len(names)]
        similar = []
        for new in overlapping:
            if new.expects_error or not old.expects_error:
                similarity = compute_jaccard_similarity(old.code_words, new.code_words)
                if similarity >= 0.45 or compute_jaccard_similarity(old.title_words, new.title_words) >= 0.5:
                    return True
                if similarity >= 0.25:
                    similar.append(new)
        change_impact = self._suite_diff.change_impact
        # A test of an API that the change adds replaces no old test.
        is_covered = len(overlapping) >= _MIN_COVERING_TESTS or any(
            not any(map(change_impact.api_diff.is_added, new.called_names - names)) for new in similar
        )
        return is_covered and change_impact.can_affect_test(old_trace)

    @cached_property
    def _extended_tests(self) -> list[_TestFeatures]:
        """The enabled tests that have an effective added assertion."""
        get_added = self._suite_diff.matcher.get_added_assertions
        return [
            _TestFeatures(pair.new_trace)
            for pair in self._suite_diff.pairs
            if pair.new_trace and any(map(is_effective, get_added(pair))) and not is_test_disabled(pair.new_trace)
        ]


def _get_spans(assertion: Assertion) -> list[Span]:
    return [assertion.get_span(depth) for depth in range(len(assertion.call_stack))]
