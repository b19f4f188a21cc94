"""Finds the new predicates that can be related to an old one, without comparing every pair."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.semantics import (
    find_recording_mock,
    get_operand_chain,
    get_status_owner,
    split_tuple_equality,
)

if TYPE_CHECKING:
    from collections.abc import Container, Hashable, Iterator, Sequence

    from gmlint.analysis.interpreter.predicates import Predicate


class PredicateIndex:
    """An index that must return every predicate to which `SubsumptionChecker` can give a verdict but `UNRELATED`."""

    def __init__(self, predicates: Sequence[Predicate], quantifiers: Container[str]) -> None:
        self._indexes_by_key: dict[Hashable, list[int]] = defaultdict(list)
        seen = set()
        for index, predicate in enumerate(predicates):
            # Equal predicates get equal verdicts, and the first wins a tie.
            if (predicate_key := predicate.key) not in seen:
                seen.add(predicate_key)
                for key in {key for part in _expand_predicate(predicate) for key in _get_index_keys(part, quantifiers)}:
                    self._indexes_by_key[key].append(index)

    def find_related(self, old: Predicate) -> list[int]:
        """Return the indexes of the candidates for `old`, in ascending order."""
        keys = {key for part in _expand_predicate(old) for key in _get_query_keys(part)}
        return sorted({index for key in keys for index in self._indexes_by_key.get(key, ())})


def _expand_predicate(predicate: Predicate) -> Iterator[Predicate]:
    yield predicate
    for part in chain(split_tuple_equality(predicate), *predicate.alternatives):
        yield from _expand_predicate(part)


def _get_index_keys(predicate: Predicate, quantifiers: Container[str]) -> Iterator[Hashable]:
    subject = predicate.subject
    yield "subject", subject
    yield "operands", subject, predicate.expected
    yield from (("chain", operand) for operand in get_operand_chain(subject))
    match subject:
        case ("call", _, ("name" | "attr", name, *_), *_) if name in quantifiers:
            yield "quantifier"


def _get_query_keys(predicate: Predicate) -> Iterator[Hashable]:
    subject = predicate.subject
    yield "quantifier"
    yield "chain", subject
    yield "operands", predicate.expected, subject
    yield from (("subject", operand) for operand in get_operand_chain(subject))
    if mock := find_recording_mock(subject):
        yield "chain", mock
    if response := get_status_owner(subject):
        yield "chain", response
