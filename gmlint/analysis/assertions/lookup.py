"""Indexes of assertions, which spare the matcher a comparison of every pair."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.candidates import PredicateIndex
from gmlint.analysis.assertions.renames import get_shape_key
from gmlint.analysis.assertions.semantics import get_operand_chain
from gmlint.analysis.assertions.source_view import get_local_predicate
from gmlint.analysis.assertions.verdicts import Verdict

if TYPE_CHECKING:
    from collections.abc import Callable, Container, Hashable, Iterable, Iterator

    from gmlint.analysis.assertions.subsumption import SubsumptionChecker
    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.ir.expressions import AbstractValue

    AssertionIndex = dict[Hashable, list[Assertion]]
    #: A verdict, and the new assertion that gives it.
    Comparison = tuple[Verdict, Assertion | None]

#: Up to this many assertions, a linear scan is faster than building an index. Both find a match if there is one.
MAX_LINEAR_SCAN_SIZE = 40


def index_assertions(
    assertions: Iterable[Assertion], get_keys: Callable[[Assertion], Iterable[Hashable]]
) -> AssertionIndex:
    index = defaultdict(list)
    for assertion in assertions:
        for key in get_keys(assertion):
            index[key].append(assertion)
    return dict(index)


class CandidateSet:
    """New assertions of one test, searchable by their resolved subject and by their local subject."""

    def __init__(
        self,
        assertions: list[Assertion],
        quantifiers: Container[str],
        count_comparisons: Callable[[Iterable[Assertion]], Iterator[Assertion]],
    ) -> None:
        self._assertions = assertions
        self._quantifiers = quantifiers
        self._count_comparisons = count_comparisons
        self._local_predicates = {assertion: get_local_predicate(assertion) for assertion in assertions}
        self._predicate_indexes: dict[bool, PredicateIndex] = {}

    def find_best_match(self, checker: SubsumptionChecker, old: Assertion) -> Comparison:
        verdict, new = self._compare_predicate(checker, old.predicate, is_local=False)
        if verdict is Verdict.UNRELATED and old.parameter_set is None:
            return self._compare_predicate(checker, get_local_predicate(old), is_local=True)
        return verdict, new

    def _compare_predicate(self, checker: SubsumptionChecker, old: Predicate, is_local: bool) -> Comparison:
        def get_predicates(assertions: list[Assertion]) -> list[Predicate]:
            return [self._local_predicates[new] if is_local else new.predicate for new in assertions]

        candidates = self._assertions
        if len(candidates) > MAX_LINEAR_SCAN_SIZE:
            if is_local not in self._predicate_indexes:
                self._predicate_indexes[is_local] = PredicateIndex(get_predicates(candidates), self._quantifiers)
            indexes = self._predicate_indexes[is_local].find_related(old)
            candidates = list(self._count_comparisons(self._assertions[index] for index in indexes))
        verdict, index = checker.compare(old, get_predicates(candidates))
        return verdict, candidates[index] if candidates and verdict is not Verdict.UNRELATED else None

    def find_same_shape(self, old: Assertion) -> Iterator[Assertion]:
        """Yield the assertions whose subject differs from that of `old` in names only."""
        return self._count_comparisons(self._by_shape.get(get_shape_key(old.predicate.subject), ()))

    def find_derived(self, subject: AbstractValue) -> Iterator[Assertion]:
        """Yield the assertions whose subject is `subject` or is derived from it."""
        return self._count_comparisons(self._by_operand.get(subject, ()))

    @cached_property
    def _by_shape(self) -> AssertionIndex:
        return index_assertions(self._assertions, lambda new: [get_shape_key(new.predicate.subject)])

    @cached_property
    def _by_operand(self) -> AssertionIndex:
        return index_assertions(self._assertions, lambda new: get_operand_chain(new.predicate.subject))
