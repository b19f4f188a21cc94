"""Finds remaining tests that already cover everything that a removed test did."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import collect_literals, get_operand_chain
from gmlint.analysis.assertions.skip_conditions import is_test_disabled
from gmlint.analysis.assertions.source_view import get_framework
from gmlint.analysis.assertions.subsumption import SubsumptionChecker
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.impact.collection import has_collected_name
from gmlint.analysis.impact.pairing import compute_jaccard_similarity
from gmlint.analysis.interpreter.collector import collect_tests
from gmlint.analysis.interpreter.suites import CollectedTest
from gmlint.config.roles import TEST, TEST_PATH_SUBSTRINGS
from gmlint.ir.expressions import KIND, LABEL, SEQUENCE_KINDS, get_children, get_last_name, is_literal, walk_expression
from gmlint.parsing.background import BackgroundParser
from gmlint.words import extract_identifiers, split_code_words

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.impact.suite_diff import TestPair, TestSuiteDiff
    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.ir.expressions import AbstractValue
    from gmlint.parsing.module import ParsedModule

    WordsByTest = dict[CollectedTest, set[str]]


class DuplicateTestFinder:
    """Searches the changed files, then the rest of the repository, for duplicates of removed tests."""

    def __init__(self, suite_diff: TestSuiteDiff) -> None:
        self._suite_diff = suite_diff
        self._summarize_effects = suite_diff.matcher.setup_comparator.summarize_effects
        self._paths_by_word: dict[str, list[str]] = {}
        self._summaries: dict[CollectedTest, tuple[set[Hashable], set[AbstractValue]]] = {}
        self._tests_by_module: dict[ParsedModule, WordsByTest] = {}

    def is_covered(self, pair: TestPair, changes: list[AssertionChange]) -> bool:
        """Return whether remaining tests have the effects of `pair.old`, and together imply all of `changes`."""
        assert pair.old and pair.old_trace
        checker = SubsumptionChecker(get_framework(pair.old_trace))
        old_effects = self._summarize_effects(pair.old_trace.effects)
        uncovered = [change.old.predicate for change in changes]
        old_subjects = {subject for predicate in uncovered for subject in _get_subject_keys(predicate)}
        for test in self._iter_candidates(pair.old, changes):
            effects, subjects = self._summarize_test(test)
            if not old_effects <= effects or (changes and subjects.isdisjoint(old_subjects)):
                continue
            if not self._can_replace(pair.old, test):
                continue
            assertions = self._suite_diff.get_trace(test, True).assertions
            predicates = [assertion.predicate for assertion in assertions if not assertion.ineffective_reason]
            uncovered = [old for old in uncovered if checker.compute_verdict(old, predicates) is not Verdict.IMPLIED]
            if not uncovered and (changes or old_effects):
                return True
        return False

    def _can_replace(self, old_test: CollectedTest, test: CollectedTest) -> bool:
        """Return whether the runner executes `test` wherever it executed `old_test`."""
        if is_test_disabled(self._suite_diff.get_trace(test, True)) or test.suite.uncollected_reason:
            return False
        get_exclusion = self._suite_diff.selection.collector.get_exclusion
        return not get_exclusion(test.module, True) or bool(get_exclusion(old_test.module, False))

    def _summarize_test(self, test: CollectedTest) -> tuple[set[Hashable], set[AbstractValue]]:
        """Return the effects and the asserted subjects of `test`, which rule out most candidates cheaply."""
        if test not in self._summaries:
            trace = self._suite_diff.get_trace(test, True)
            subjects = {subject for assertion in trace.assertions for subject in _get_subject_keys(assertion.predicate)}
            self._summaries[test] = self._summarize_effects(trace.effects), subjects
        return self._summaries[test]

    def _iter_candidates(self, old_test: CollectedTest, changes: list[AssertionChange]) -> Iterator[CollectedTest]:
        words = split_code_words(old_test.text)
        yield from _rank_by_similarity(words, self._tests_in_changed_files)
        yield from _rank_by_similarity(words, self._find_tests_in_unchanged_files(changes))

    @cached_property
    def _tests_in_changed_files(self) -> WordsByTest:
        tests = (*self._suite_diff.unaffected_tests, *self._suite_diff.affected_tests)
        return {test: split_code_words(test.text) for test in tests if test.kind == "test"}

    def _find_tests_in_unchanged_files(self, changes: list[AssertionChange]) -> WordsByTest:
        """Return the tests of the unchanged files that contain the called names and expected strings of `changes`."""
        context, words = self._suite_diff.context, _get_search_words(changes)
        if not words:
            return {}
        sources = filter(None, [context.read_source(path, True) for path in self._find_paths(words[0])])
        paths = [source.path for source in sources if all(word in source.text for word in words)]
        modules = [context.parse_module(path, True) for path in paths]
        with BackgroundParser(
            [module for module in modules if module and has_collected_name(module)]
        ) as parsed_modules:
            for module in parsed_modules:
                if module not in self._tests_by_module:
                    self._tests_by_module[module] = {
                        test: split_code_words(test.text) for test in collect_tests(module)
                    }
        return dict(entry for module in parsed_modules for entry in self._tests_by_module[module].items())

    def _find_paths(self, word: str) -> list[str]:
        """Return the unchanged test files that contain `word`. One search serves all removed tests."""
        if word not in self._paths_by_word:
            changes_by_pair = defaultdict(list)
            for change in self._suite_diff.matcher.changes:
                if not change.pair.new and not change.old.is_fixture_assertion:
                    changes_by_pair[change.pair].append(change)
            words = {word}.union(*[_get_search_words(changes)[:1] for changes in changes_by_pair.values()])
            self._search_repository(words - self._paths_by_word.keys())
        return self._paths_by_word[word]

    def _search_repository(self, words: set[str]) -> None:
        context, policy = self._suite_diff.context, self._suite_diff.context.policy
        self._paths_by_word.update({word: [] for word in words})
        for path in context.change.new.search(words, () if policy.tests.lines else TEST_PATH_SUBSTRINGS):
            if path in self._suite_diff.file_diffs or policy.get_role(path) != TEST or policy.is_excluded(path):
                continue
            if source := context.read_source(path, True):
                identifiers = extract_identifiers(source.text)
                for word in words:
                    if word in identifiers or (not word.isidentifier() and word in source.text):
                        self._paths_by_word[word].append(path)


def _get_search_words(changes: list[AssertionChange]) -> list[str]:
    """Return the called names and expected strings of `changes`, longest first, or nothing if they call nothing."""
    predicates = [change.old.predicate for change in changes]
    nodes = (node for predicate in predicates for node in walk_expression(predicate.subject))
    called_names = {get_last_name(node) for node in nodes if node[KIND] == "call"} - {""}
    if not called_names:
        return []
    literals = (literal for predicate in predicates for literal in collect_literals(predicate.expected))
    strings = {literal[LABEL] for literal in literals if literal[KIND] == "str" and literal[LABEL].isalnum()}
    return sorted(called_names | strings, key=lambda word: (-len(word), word))


def _get_subject_keys(predicate: Predicate) -> list[AbstractValue]:
    """Return the values that the operands derive from. One predicate implies another only if they share one."""
    operands = [predicate.subject] if is_literal(predicate.expected) else [predicate.subject, predicate.expected]
    items = [item for operand in operands if operand[KIND] in SEQUENCE_KINDS for item in get_children(operand)]
    return [base for operand in (*operands, *items) for base in get_operand_chain(operand)]


def _rank_by_similarity(words: set[str], candidates: WordsByTest) -> list[CollectedTest]:
    """Return the `candidates` that contain about half of `words` or more, most similar first."""
    scores = {
        test: len(words & test_words) + compute_jaccard_similarity(words, test_words)
        for test, test_words in candidates.items()
    }
    return sorted((test for test in scores if scores[test] * 2 > len(words)), key=lambda test: -scores[test])
