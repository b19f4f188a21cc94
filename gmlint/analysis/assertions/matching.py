"""Matches each old assertion with a new one anywhere in the change, and lists those that are not preserved."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.assertions.lookup import MAX_LINEAR_SCAN_SIZE, CandidateSet, index_assertions
from gmlint.analysis.assertions.renames import apply_rename, detect_rename
from gmlint.analysis.assertions.semantics import (
    collect_literals,
    find_recording_mock,
    get_operand_chain,
    implies_predicate,
)
from gmlint.analysis.assertions.setup_comparison import SetupComparator
from gmlint.analysis.assertions.source_view import (
    get_framework,
    get_local_predicate,
    get_statement,
    has_same_local_subject,
)
from gmlint.analysis.assertions.specificity import Specificity, get_specificity
from gmlint.analysis.assertions.subsumption import SubsumptionChecker
from gmlint.analysis.assertions.vacuity import find_vacuity_reason
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.interpreter.predicates import is_tautology
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    NULL,
    AbstractValue,
    get_children,
    get_last_name,
    is_literal,
    replace_children,
    walk_expression,
)
from gmlint.limits import MAX_ASSERTION_COMPARISONS
from gmlint.matching import Matching
from gmlint.words import extract_identifiers

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Iterator

    from gmlint.analysis.assertions.lookup import AssertionIndex, Comparison
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.matching import MatchKey


class AssertionChange(NamedTuple):
    """An old assertion of `pair` that the change does not preserve. `new` is its counterpart, if it has one."""

    verdict: Verdict
    pair: TestPair
    old: Assertion
    new: Assertion | None = None
    #: Why `new` cannot fail, if `verdict` is `DISABLED`.
    ineffective_reason: IneffectiveReason | None = None


class AssertionMatcher:
    """Matches the assertions of `pairs` by equal keys within each test, then by subsumption across all tests."""

    def __init__(self, pairs: list[TestPair]) -> None:
        self.changes: list[AssertionChange] = []
        self.old_by_new: dict[Assertion, Assertion] = {}
        self.setup_comparator = SetupComparator()
        #: The tests whose matching stopped at `MAX_ASSERTION_COMPARISONS`, so that their changes are unreliable.
        self.truncated_pairs: set[TestPair] = set()
        self._comparison_count = 0
        # For each test: the old and the new assertions that no key matched, and the old ones that a key matched.
        self._removed: dict[TestPair, list[Assertion]] = {}
        self._added: dict[TestPair, list[Assertion]] = {}
        self._kept: dict[TestPair, list[Assertion]] = defaultdict(list)
        for pair in pairs:
            self._match_unchanged(pair)
        # Every test is matched against itself first, so that no other test can take its added assertions.
        for pair in pairs:
            self._match_by_keys(pair, lambda assertion: get_local_predicate(assertion).key)
        if unmatched_pairs := [pair for pair in pairs if self._removed[pair]]:
            self._index_added_assertions()
            for pair in unmatched_pairs:
                self._match_by_subsumption(pair)

    def get_added_assertions(self, pair: TestPair) -> list[Assertion]:
        """Return the new assertions of `pair` that match no old one."""
        return [new for new in self._added[pair] if new not in self.old_by_new]

    def _match_unchanged(self, pair: TestPair) -> None:
        removed = self._removed[pair] = list(filter(is_effective, pair.old_assertions))
        # An assertion that was already ineffective is not an addition, and preserves no other.
        ineffective_keys = {old.key for old in pair.old_assertions if old.ineffective_reason}
        if ineffective_keys:
            ineffective_keys -= {old.key for old in removed}
        self._added[pair] = [
            new for new in pair.new_assertions if not (new.ineffective_reason and new.key in ineffective_keys)
        ]
        if any(old.parameter_set for old in removed):
            # Parameter sets often give equal predicates, and the unmatched one must be that of the removed set.
            self._match_by_keys(pair, lambda assertion: (_get_execution_key(assertion), _get_source_key(assertion)))
        self._match_by_keys(
            pair,
            lambda assertion: (_get_execution_key(assertion), assertion.syntactic_key),
            lambda assertion: (assertion.key, assertion.ineffective_reason),
            lambda assertion: assertion.key,
        )
        if pair.new_trace:
            self._removed[pair] = [old for old in self._removed[pair] if not pair.new_trace.is_assertion_redundant(old)]

    def _match_by_keys(self, pair: TestPair, *keys: MatchKey[Assertion]) -> None:
        if self._removed[pair] and self._added[pair]:
            matching = Matching(self._removed[pair], self._added[pair]).match_by_keys(*keys)
            self._removed[pair], self._added[pair] = matching.removed, matching.added
            for old, new in matching.pairs:
                self._kept[pair].append(old)
                self._record_match(pair, old, new)

    def _record_match(self, pair: TestPair, old: Assertion, new: Assertion) -> None:
        """Record that `new` preserves the predicate of `old`, and a change if it is no longer as effective."""
        self.old_by_new[new] = old
        if reason := new.ineffective_reason or find_vacuity_reason(old, new):
            self.changes.append(AssertionChange(Verdict.DISABLED, pair, old, new, reason))
        elif len(new.path_conditions) > len(old.path_conditions):
            self.changes.append(AssertionChange(Verdict.CONDITIONAL, pair, old, new))
        elif _has_different_inputs(old.predicate.subject, new.predicate.subject):
            self.changes.append(AssertionChange(Verdict.INPUT_CHANGED, pair, old, new))

    def _index_added_assertions(self) -> None:
        added = [new for new in chain.from_iterable(self._added.values()) if new.trace.test.kind != "helper"]
        self._by_key = index_assertions(added, lambda new: [new.key])
        frequent = [new for copies in self._by_key.values() if len(copies) > MAX_LINEAR_SCAN_SIZE for new in copies]
        self._by_setup = index_assertions(frequent, lambda new: [(new.key, self.setup_comparator.get_key(new))])
        self._by_subject = index_assertions(added, lambda new: [new.predicate.subject])
        self._by_operand = index_assertions(
            added, lambda new: [*get_operand_chain(new.predicate.subject), find_recording_mock(new.predicate.subject)]
        )
        self._by_expectation = index_assertions(added, lambda new: [_get_expectation_key(new.predicate)])

    def _count_comparisons(self, pair: TestPair, candidates: Iterable[Assertion]) -> Iterator[Assertion]:
        """Yield `candidates` until the change exceeds `MAX_ASSERTION_COMPARISONS`."""
        assert pair.old
        path = (pair.new or pair.old).module.path
        for candidate in candidates:
            self._comparison_count += 1
            if not MAX_ASSERTION_COMPARISONS.check(self._comparison_count, path):
                self.truncated_pairs.add(pair)
                return
            yield candidate

    def _match_by_subsumption(self, pair: TestPair) -> None:
        assert pair.old_trace
        framework = get_framework(pair.old_trace)
        checker, count_comparisons = SubsumptionChecker(framework), partial(self._count_comparisons, pair)
        added = [new for new in self._added[pair] if new.predicate.relation != "relaxed"]
        # The number of kept assertions before each assertion. A removal in one gap is not an addition in another.
        kept = set(self._kept[pair])
        gap_indexes = _compute_gap_indexes(pair.old_assertions, kept.__contains__)
        gap_indexes |= _compute_gap_indexes(pair.new_assertions, lambda new: self.old_by_new.get(new) in kept)

        candidates = CandidateSet(added, framework.quantifiers, count_comparisons)
        pending, matched, weakened = self._match_equivalent(pair, checker, added, candidates)
        by_expectation = index_assertions(
            (new for new in reversed(added) if new not in matched and not new.is_fixture_assertion),
            lambda new: [None if new in weakened else _get_expectation_key(new.predicate)],
        )
        pending = [old for old in pending if not self._match_by_expectation(pair, old, by_expectation, gap_indexes)]

        # A new assertion that preserves one old assertion cannot also be the weaker form of another.
        unmatched = set(chain.from_iterable(by_expectation.values()))
        candidates = CandidateSet([new for new in added if new in unmatched], framework.quantifiers, count_comparisons)
        for old in pending:
            self._classify_unmatched(pair, checker, old, candidates)

    def _match_equivalent(
        self, pair: TestPair, checker: SubsumptionChecker, added: list[Assertion], candidates: CandidateSet
    ) -> tuple[list[Assertion], set[Assertion], set[Assertion]]:
        """Match each removed assertion of `pair` that is implied by a new one, or equivalent to it.

        Return the old assertions that stay unmatched, the new ones that matched, and the new ones that have the
        expectation of an old one on a weaker subject.
        """
        kept_by_position = index_assertions(self._kept[pair], lambda old: [(old.effect_index, old.parameter_set)])
        by_source = index_assertions(reversed(added), lambda new: [_get_source_key(new)])
        pending, matched, weakened = [], set(), set()
        for old in self._removed[pair]:
            verdict, new = candidates.find_best_match(checker, old)
            if verdict > Verdict.EQUIVALENT:
                if self._match_moved(pair, old) or _is_redundant(old, kept_by_position):
                    continue
                other_verdict, other = self._compare_with_other_tests(pair, checker, old)
                if other_verdict <= Verdict.EQUIVALENT:
                    verdict, new = other_verdict, other
            if verdict is Verdict.UNRELATED and (unedited := by_source.get(_get_source_key(old))):
                # The statement is unchanged, and only the computation of its operands differs.
                verdict, new = Verdict.EQUIVALENT, unedited.pop()
            if new and verdict <= Verdict.EQUIVALENT:
                self._record_match(pair, old, new)
                matched.add(new)
                continue
            pending.append(old)
            is_weaker = verdict is Verdict.WEAKER
            if new and is_weaker and _get_expectation_key(new.predicate) == _get_expectation_key(old.predicate):
                weakened.add(new)
        return pending, matched, weakened

    def _classify_unmatched(
        self, pair: TestPair, checker: SubsumptionChecker, old: Assertion, candidates: CandidateSet
    ) -> None:
        """Record the final verdict on `old`, against the `candidates` that no other old assertion matched."""
        verdict, new = candidates.find_best_match(checker, old)
        if verdict is Verdict.UNRELATED and pair.new:
            verdict, new = _compare_after_rename(checker, old, candidates.find_same_shape(old))
        elif verdict is Verdict.UNRELATED:
            verdict, new = self._compare_with_other_tests(pair, checker, old)
        if new and verdict is Verdict.WEAKER and _has_stronger_companion(old, new, candidates):
            verdict = Verdict.UNKNOWN
        if verdict is Verdict.UNRELATED and (copy := self._find_unreachable_copy(pair, old)):
            verdict, new = Verdict.EQUIVALENT, copy
        if new and verdict <= Verdict.EQUIVALENT:
            self._record_match(pair, old, new)
            return
        self.changes.append(AssertionChange(verdict, pair, old, None if verdict is Verdict.UNRELATED else new))
        if new and verdict not in (Verdict.UNKNOWN, Verdict.UNRELATED):
            self.old_by_new[new] = old

    def _can_substitute(self, pair: TestPair, old: Assertion, new: Assertion) -> bool:
        """Return whether `new` is in a test other than `pair`, can fail, and has the setup of `old`."""
        return (
            new.trace is not pair.new_trace
            and not new.ineffective_reason
            and self.setup_comparator.has_same_setup(old, new, bool(pair.new))
        )

    def _match_moved(self, pair: TestPair, old: Assertion) -> bool:
        """Match `old` with an equal predicate in another test, and return whether there is one."""
        same_setup = self._by_setup.get((old.key, self.setup_comparator.get_key(old)), []) if self._by_setup else []
        for copies in (same_setup, self._by_key.get(old.key, [])):
            for index, new in enumerate(self._count_comparisons(pair, copies)):
                if self._can_substitute(pair, old, new):
                    self._record_match(pair, old, new)
                    # Later assertions with this key try the other copies first.
                    copies.append(copies.pop(index))
                    return True
        return False

    def _find_unreachable_copy(self, pair: TestPair, old: Assertion) -> Assertion | None:
        for new in self._by_key.get(old.key, ()):
            is_unreachable = new.ineffective_reason is IneffectiveReason.UNREACHABLE
            if is_unreachable and new.trace is not pair.new_trace and new.syntactic_key == old.syntactic_key:
                return new
        return None

    def _compare_with_other_tests(self, pair: TestPair, checker: SubsumptionChecker, old: Assertion) -> Comparison:
        subject = old.predicate.subject
        on_bases = [self._by_subject.get(operand, ()) for operand in get_operand_chain(subject)[1:]]
        related = chain(*on_bases, self._by_operand.get(find_recording_mock(subject) or subject, ()))
        candidates = [new for new in self._count_comparisons(pair, related) if self._can_substitute(pair, old, new)]
        verdict, index = checker.compare(old.predicate, [new.predicate for new in candidates])
        return verdict, candidates[index] if candidates else None

    def _match_by_expectation(
        self, pair: TestPair, old: Assertion, by_expectation: AssertionIndex, gap_indexes: dict[Assertion, int]
    ) -> bool:
        """Match `old` with the same expectation on a subject that is computed differently, as after an API change."""
        key = _get_expectation_key(old.predicate)
        candidates = by_expectation.get(key, [])
        for new in self._count_comparisons(pair, reversed(candidates)):
            if gap_indexes[old] == gap_indexes[new] or _has_similar_subject(old, new):
                candidates.remove(new)
                self._record_match(pair, old, new)
                return True
        old_trace, new_trace = pair.old_trace, pair.new_trace
        keeps_effects = old_trace and new_trace and len(new_trace.effects) >= len(old_trace.effects)
        if keeps_effects and len(self._removed[pair]) == 1:
            # A test that loses one assertion and no effect was not split.
            return False
        for new in self._count_comparisons(pair, self._by_expectation.get(key, ())):
            if self._can_substitute(pair, old, new) and _has_similar_subject(old, new):
                self._record_match(pair, old, new)
                return True
        return False


def is_effective(assertion: Assertion) -> bool:
    """Return whether `assertion` can fail, and constrains the code under test."""
    return (
        not assertion.ineffective_reason
        and assertion.predicate.relation not in ("planned", "relaxed", "fails")
        and not is_tautology(assertion.predicate)
    )


def _get_execution_key(assertion: Assertion) -> Hashable:
    return assertion.key, assertion.ineffective_reason, len(assertion.path_conditions)


def _get_source_key(assertion: Assertion) -> Hashable:
    """Return a key for the statement of `assertion` as written, and the parameter set that it runs with."""
    parameter_set = assertion.parameter_set and canonicalize_value(assertion.parameter_set)
    return assertion.syntactic_key, assertion.predicate.negated, parameter_set


def _get_expectation_key(predicate: Predicate) -> Hashable:
    """Return a key for all of `predicate` but its subject."""
    alternatives = frozenset([_get_expectation_key(part) for parts in predicate.alternatives for part in parts])
    return predicate.relation, predicate.negated, predicate.expected, predicate.tolerance, alternatives


def _compute_gap_indexes(assertions: list[Assertion], is_kept: Callable[[Assertion], bool]) -> dict[Assertion, int]:
    return dict(zip(assertions, accumulate(map(int, map(is_kept, assertions))), strict=True))


def _is_redundant(old: Assertion, kept_by_position: AssertionIndex) -> bool:
    """Return whether a kept assertion at the same point of the test already implied `old`."""
    return any(
        (kept.call_index == old.call_index or (kept.key != old.key and _are_adjacent(kept, old)))
        and kept.path_conditions == old.path_conditions[: len(kept.path_conditions)]
        and (
            # A predicate omits detail, so statements with equal keys may differ if their names or literals do.
            _collect_leaf_nodes(kept) == _collect_leaf_nodes(old)
            if kept.key == old.key
            else implies_predicate(kept.predicate, old.predicate)
        )
        for kept in kept_by_position.get((old.effect_index, old.parameter_set), ())
    )


def _collect_leaf_nodes(assertion: Assertion) -> set[AbstractValue]:
    return {node for node in walk_expression(get_statement(assertion).value) if not get_children(node)}


def _are_adjacent(assertion: Assertion, other: Assertion) -> bool:
    """Return whether only whitespace separates the test's statements for `assertion` and `other`."""
    module, statement = assertion.call_stack[0]
    first, second = sorted((statement, get_statement(other, 0)), key=lambda statement: statement.start)
    return not module.source.data[first.end : second.start].strip()


def _compare_after_rename(checker: SubsumptionChecker, old: Assertion, candidates: Iterable[Assertion]) -> Comparison:
    """Compare `old` with the first of `candidates` whose subject differs in a name that the whole file renamed."""
    for new in candidates:
        if rename := detect_rename(old.predicate.subject, new.predicate.subject):
            old_name, new_name = rename
            old_identifiers = extract_identifiers(old.trace.test.module.source.text)
            new_identifiers = extract_identifiers(new.trace.test.module.source.text)
            if old_name not in new_identifiers and new_name not in old_identifiers:
                return checker.compute_verdict(apply_rename(old.predicate, old_name, new_name), [new.predicate]), new
    return Verdict.UNRELATED, None


def _has_stronger_companion(old: Assertion, new: Assertion, candidates: CandidateSet) -> bool:
    """Return whether the weaker assertion `new` may only be the precondition of an exact one among `candidates`."""
    if old.predicate.relation == "raises":
        # A separate assertion may now check the type of the error.
        predicates = [other.predicate for other in candidates.find_derived(("error", "", old.predicate.subject))]
        return any(other.relation in ("type", "truthy") and other.subject[KIND] == "call" for other in predicates)
    if old.predicate.subject == new.predicate.subject or has_same_local_subject(old, new):
        return False
    return any(
        get_specificity(other.predicate) is Specificity.EXACT and other.predicate.subject != new.predicate.subject
        for other in candidates.find_derived(new.predicate.subject)
    )


def _has_similar_subject(old: Assertion, new: Assertion) -> bool:
    """Return whether the subjects have the same inputs or the same last name, or the expected value is distinctive."""
    old_inputs, new_inputs = collect_literals(old.predicate.subject), collect_literals(new.predicate.subject)
    has_same_name = get_last_name(old.predicate.subject) == get_last_name(new.predicate.subject)
    if old_inputs:
        return old_inputs <= new_inputs or (has_same_name and old.trace.test.name == new.trace.test.name)
    expected_literals = collect_literals(old.predicate.expected)
    return has_same_name or any(literal[KIND] == "str" and len(literal[LABEL]) > 3 for literal in expected_literals)


def _has_different_inputs(old_subject: AbstractValue, new_subject: AbstractValue) -> bool:
    """Return whether the subjects are the same call with different literals."""
    return (
        old_subject != new_subject
        and not collect_literals(old_subject) <= collect_literals(new_subject)
        and _mask_literals(old_subject) == _mask_literals(new_subject)
    )


def _mask_literals(value: AbstractValue) -> AbstractValue:
    return NULL if is_literal(value) else replace_children(value, map(_mask_literals, get_children(value)))
