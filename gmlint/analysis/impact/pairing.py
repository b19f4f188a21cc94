"""Matches each old test with the new test that it became."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from gmlint.matching import Matching
from gmlint.words import split_code_words, split_words

if TYPE_CHECKING:
    from collections.abc import Hashable, Set

    from gmlint.analysis.interpreter.suites import CollectedTest

# These bound only the indexed first pass. The tests that it leaves unmatched are then compared exhaustively.
_MAX_TESTS_PER_WORD = 24
_MAX_INDEXED_CANDIDATES = 6
_MIN_SIMILARITY = 0.55
_STOP_WORDS = frozenset({"test", "should", "it", "the", "a", "an", "is", "to"})


def match_tests(
    old_tests: list[CollectedTest], new_tests: list[CollectedTest], new_paths: dict[str, str]
) -> Matching[CollectedTest]:
    """Match by exact keys, then by similarity. `new_paths` maps the old path of a renamed file to its new path."""

    def get_path(test: CollectedTest) -> str:
        return new_paths.get(test.module.path, test.module.path)

    old_suites, new_suites = (
        {(get_path(test), name) for test in tests for name in test.suite.names} for tests in (old_tests, new_tests)
    )
    common_suites = old_suites & new_suites

    def get_regrouped_key(test: CollectedTest) -> Hashable:
        """Ignore the enclosing classes and suites that the change added, removed or renamed."""
        path = get_path(test)
        return path, test.kind, test.name, *[name for name in test.suite.names if (path, name) in common_suites]

    matching = Matching(old_tests, new_tests).match_by_keys(
        lambda test: (get_path(test), test.suite.names, test.name, test.text),
        lambda test: (test.kind, test.name, test.text, test.suite.names),
        lambda test: (get_path(test), test.suite.names, test.name, test.kind, not test.suite.uncollected_reason),
        lambda test: (get_path(test), test.suite.names, test.name, test.kind),
        lambda test: (test.kind, test.name, _strip_name_and_whitespace(test)),
        lambda test: _strip_name_and_whitespace(test) if test.kind == "test" else None,
        get_regrouped_key,
        # The same IR, with a different name and formatting.
        lambda test: test.function if test.kind == "test" and test.function.body else None,
    )
    for is_exhaustive in (False, True):
        if matching.removed and matching.added:
            matching.match_greedily(_rank_similar_pairs(matching.removed, matching.added, is_exhaustive))
    return matching


def split_title_words(test: CollectedTest) -> set[str]:
    return set(split_words(test.name)) - _STOP_WORDS


def compute_jaccard_similarity(first: Set[object], second: Set[object]) -> float:
    common_count = len(first & second)
    return common_count / (len(first) + len(second) - common_count or 1)


def _strip_name_and_whitespace(test: CollectedTest) -> bytes:
    return b"".join(test.text.replace(test.name.encode(), b"", 1).split())


class _TestFeatures:
    """The words of a test's code and title, by which a renamed or moved test is recognised after an edit."""

    __slots__ = ("code_words", "name", "title_words")

    def __init__(self, test: CollectedTest) -> None:
        self.name = test.name
        self.code_words = split_code_words(test.text)
        self.title_words = split_title_words(test)

    def score_similarity(self, other: _TestFeatures) -> float:
        """Return a score that ranks `other` as a match, or 0 if the similarity is below `_MIN_SIMILARITY`."""
        code_similarity = compute_jaccard_similarity(self.code_words, other.code_words)
        title_similarity = compute_jaccard_similarity(self.title_words, other.title_words)
        bonus = 0.15 if self.name == other.name else 0.05
        similarity = max(code_similarity, (code_similarity + title_similarity) / 2 + bonus)
        return similarity + title_similarity / 10 if similarity >= _MIN_SIMILARITY else 0


def _rank_similar_pairs(
    old_tests: list[CollectedTest], new_tests: list[CollectedTest], is_exhaustive: bool
) -> list[tuple[int, int]]:
    """Return index pairs of similar tests, best first. Unless `is_exhaustive`, a pair must share a rare word."""
    old_features, new_features = (
        {index: _TestFeatures(test) for index, test in enumerate(tests) if test.kind == "test"}
        for tests in (old_tests, new_tests)
    )
    indexes_by_word = defaultdict(list)
    for new_index, features in new_features.items():
        for word in (*features.code_words, features.name):
            indexes_by_word[word].append(new_index)

    def find_candidates(features: _TestFeatures) -> list[int]:
        postings = (indexes_by_word[word] for word in (*sorted(features.code_words), features.name))
        counts = Counter(index for indexes in postings if len(indexes) <= _MAX_TESTS_PER_WORD for index in indexes)
        return [index for index, _ in counts.most_common(_MAX_INDEXED_CANDIDATES)]

    scores = {
        (old_index, new_index): score
        for old_index, features in old_features.items()
        for new_index in (new_features if is_exhaustive else find_candidates(features))
        if (score := features.score_similarity(new_features[new_index]))
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)
