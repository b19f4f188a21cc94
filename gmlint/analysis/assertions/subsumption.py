"""Decides whether new predicates subsume an old one. The order is partial, so `UNKNOWN` is a common verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.candidates import PredicateIndex
from gmlint.analysis.assertions.numeric import compare_bounds, compare_tolerances, is_within_tolerance
from gmlint.analysis.assertions.semantics import (
    ERROR_RELATIONS,
    apply_accessor,
    collect_literals,
    evaluate_predicate,
    find_call_with_arguments,
    find_recording_mock,
    get_index_key,
    get_operand_chain,
    get_status_owner,
    is_method_call,
    split_container_equality,
    split_tuple_equality,
)
from gmlint.analysis.assertions.specificity import (
    EXACT_RELATIONS,
    Specificity,
    compare_specificity,
    estimate_specificity,
    get_specificity,
)
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.interpreter.normalization import apply_template, derive_predicates
from gmlint.analysis.interpreter.predicates import ZERO, Predicate, is_tautology
from gmlint.analysis.interpreter.values import ORDERING_OPERATORS, is_named_constant
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    SEQUENCE_KINDS,
    TRUE,
    WILDCARD,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    is_literal,
    make_value,
    walk_expression,
)

if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

    from gmlint.analysis.interpreter.framework import FrameworkModel

_EMPTY_VALUES = (("list", ""), ("map", ""), ("str", ""), ("set", ""))
_COMPOSITE_KINDS = ("map", "list", "set", "call", "kw")


class SubsumptionChecker:
    """Compares canonical predicates, with the word lists and settings of one language's `framework`."""

    def __init__(self, framework: FrameworkModel) -> None:
        self._framework = framework

    def compare(self, old: Predicate, candidates: Sequence[Predicate]) -> tuple[Verdict, int]:
        """Return the best verdict that `candidates` give for `old`, and the index of the candidate that gives it."""
        results = ((self._compare_pair(old, new), index) for index, new in enumerate(candidates))
        verdict, index = min(results, default=(Verdict.UNRELATED, 0))
        if verdict <= Verdict.EQUIVALENT or any(new.subject == old.subject for new in candidates):
            return verdict, index
        if verdict > Verdict.CHANGED:
            if result := self._compare_tuple_items(old, candidates):
                return result
            for new_index, new in enumerate(candidates):
                for part in split_tuple_equality(new):
                    verdict, index = min((verdict, index), (self._compare_pair(old, part), new_index))
        if verdict > Verdict.EQUIVALENT and (result := self._compare_container_items(old, candidates)):
            return result
        return verdict, index

    def compute_verdict(self, old: Predicate, candidates: Sequence[Predicate]) -> Verdict:
        verdict, _ = self.compare(old, candidates)
        return verdict

    def _compare_tuple_items(self, old: Predicate, candidates: Sequence[Predicate]) -> tuple[Verdict, int] | None:
        """Compare each item of `old`, if that has the form `(a, b) == (1, 2)`."""
        results = [self.compare(part, candidates) for part in split_tuple_equality(old)]
        related = [(verdict, index) for verdict, index in results if verdict is not Verdict.UNRELATED]
        if not related:
            return None
        _, best_index = min(related)
        return max(related) if len(related) == len(results) else (Verdict.WEAKER, best_index)

    def _compare_container_items(self, old: Predicate, candidates: Sequence[Predicate]) -> tuple[Verdict, int] | None:
        """Compare each item of the container that `old` expects, since the equality may be split into one per item."""
        parts = split_container_equality(old)
        derived = [new for new in candidates if old.subject in get_operand_chain(new.subject)] if parts else []
        if not derived:
            return None
        find_related = PredicateIndex(derived, self._framework.quantifiers).find_related
        verdicts = [self.compute_verdict(part, [derived[index] for index in find_related(part)]) for part in parts]
        if min(verdicts) is Verdict.UNRELATED:
            return None
        is_length_kept = old.relation != "eq" or any(new.subject == ("len", "", old.subject) for new in derived)
        verdict = max(*verdicts, Verdict.IMPLIED if is_length_kept else Verdict.EQUIVALENT)
        return Verdict.WEAKER if verdict is Verdict.UNRELATED else verdict, candidates.index(derived[0])

    def _compare_pair(self, old: Predicate, new: Predicate) -> Verdict:
        if new.relation == "either":
            return self._compare_with_disjunction(old, new)
        if old.relation == "either":
            return min(max(self._compare_pair(part, new) for part in parts) for parts in old.alternatives if parts)
        if old.subject == new.subject:
            return self._compare_same_subject(old, new)
        if old.relation == "eq" and old.key == Predicate(new.relation, new.expected, new.subject, new.negated).key:
            return Verdict.IMPLIED
        if new.subject[KIND] == "call" and self._is_quantifier_weakened(old, new):
            return Verdict.WEAKER
        if (mock := find_recording_mock(old.subject)) and mock == find_recording_mock(new.subject):
            return self._compare_mock_calls(old, new)
        if new.subject in (operands := get_operand_chain(old.subject)):
            return self._compare_with_base(old, new, operands[: operands.index(new.subject)])
        if old.subject in (operands := get_operand_chain(new.subject)):
            return self._compare_with_derived(old, new, operands[operands.index(old.subject) - 1])
        match new.subject:
            case ("attr", name, receiver) if receiver == get_status_owner(old.subject):
                # A success flag such as `response.ok` accepts several status codes.
                return Verdict.WEAKER if name in self._framework.get_words("success_properties") else Verdict.UNRELATED
        return Verdict.UNRELATED

    def _is_quantifier_weakened(self, old: Predicate, new: Predicate) -> bool:
        """Return whether `old` has a universal quantifier where `new`, a call, has the existential one."""
        callee = get_callee(new.subject)
        universal_name = self._framework.quantifiers.get(callee[LABEL]) if callee[KIND] in ("name", "attr") else None
        if not universal_name or new.negated or (new.relation, new.expected) not in (("truthy", MISSING), ("eq", TRUE)):
            return False
        universal_callee = make_value(callee[KIND], universal_name, get_children(callee))
        call = make_value("call", "", [universal_callee, *get_arguments(new.subject)])
        universal_predicates = [*derive_predicates(call, self._framework), Predicate("eq", call, TRUE)]
        return any(predicate.canonicalize().key == old.key for predicate in universal_predicates)

    def _compare_with_disjunction(self, old: Predicate, new: Predicate) -> Verdict:
        verdicts = [self.compute_verdict(old, parts) for parts in new.alternatives]
        if min(verdicts) is Verdict.UNRELATED:
            return Verdict.UNRELATED
        if old.relation == "either":
            return self._compare_disjunctions(old, new)
        return Verdict.IMPLIED if max(verdicts) is Verdict.IMPLIED else Verdict.WEAKER

    def _compare_disjunctions(self, old: Predicate, new: Predicate) -> Verdict:
        """Compare each alternative that only `new` has with those that only `old` has."""
        old_alternatives, new_alternatives = _flatten_alternatives(old), _flatten_alternatives(new)
        removed = [parts for key, parts in old_alternatives.items() if key not in new_alternatives]
        added = [parts for key, parts in new_alternatives.items() if key not in old_alternatives]
        if added and not removed:
            return Verdict.WEAKER
        verdicts = [
            min(
                max((self.compute_verdict(part, new_parts) for part in old_parts), default=Verdict.IMPLIED)
                for old_parts in removed
            )
            for new_parts in added
        ]
        return max(
            (Verdict.UNKNOWN if verdict is Verdict.UNRELATED else verdict for verdict in verdicts),
            default=Verdict.IMPLIED,
        )

    def _compare_same_subject(self, old: Predicate, new: Predicate) -> Verdict:
        if old.key == new.key:
            return Verdict.IMPLIED
        if new.relation in EXACT_RELATIONS and not new.negated and _is_self_referential(old, new):
            return Verdict.SELF_REFERENTIAL
        if is_tautology(new):
            return Verdict.WEAKER
        if old.relation == new.relation:
            if old.negated == new.negated:
                return self._compare_same_relation(old, new)
            if old.expected == new.expected or old.relation == "raises":
                return Verdict.CHANGED
        if new.relation == "eq" and not new.negated:
            return self._compare_with_new_equality(old, new.expected)
        if old.relation == "eq" and not old.negated:
            return self._compare_with_old_equality(old, new)
        if "raises" in (old.relation, new.relation):
            return Verdict.IMPLIED if old.negated else Verdict.UNKNOWN
        return compare_specificity(old, new)

    def _compare_with_new_equality(self, old: Predicate, value: AbstractValue) -> Verdict:
        """Compare `old` with a predicate that its subject equals `value`."""
        if old.relation == "raises":
            return Verdict.IMPLIED if old.negated else Verdict.CHANGED
        if old.relation in ("near", "includes") and not old.negated:
            verdict = self._compare_values(old.expected, value, is_partial=old.relation == "includes")
            return Verdict.IMPLIED if verdict is Verdict.CHANGED and is_within_tolerance(old, value) else verdict
        return Verdict.CHANGED if evaluate_predicate(old, value) is False else Verdict.IMPLIED

    def _compare_with_old_equality(self, old: Predicate, new: Predicate) -> Verdict:
        """Compare the equality `old` with `new`, which has another relation or is negated."""
        value = old.expected
        is_falsy = value in (*_EMPTY_VALUES, ZERO) or value[KIND] == "null"
        match new.relation, new.negated:
            case "truthy", _ if value in (TRUE, FALSE):
                return Verdict.IMPLIED if (value == FALSE) == new.negated else Verdict.CHANGED
            case "truthy", True if is_falsy:
                is_only_falsy_value = value in _EMPTY_VALUES or self._framework.settings.get("is_statically_typed")
                return Verdict.EQUIVALENT if is_only_falsy_value else Verdict.SLIGHTLY_WEAKER
            case "truthy", False if is_falsy:
                return Verdict.CHANGED
            case "raises", _:
                return Verdict.WEAKER if new.negated else Verdict.CHANGED
            case "near", False:
                return self._compare_approximate(old, new, is_within_tolerance(new, value))
            case "unordered" | "includes", False:
                return self._compare_with_collection_matcher(value, new)
            case "snapshot", _:
                return Verdict.EQUIVALENT
        return _compare_value_with_predicate(value, new, is_falsy)

    def _compare_with_collection_matcher(self, value: AbstractValue, new: Predicate) -> Verdict:
        if new.relation == "unordered":
            has_same_items = collect_literals(value) <= collect_literals(new.expected) or not is_literal(value)
            return Verdict.SLIGHTLY_WEAKER if has_same_items else Verdict.CHANGED
        # Extra fields of an object are often irrelevant, but extra items of a sequence are not.
        if value[KIND] in SEQUENCE_KINDS:
            return Verdict.WEAKER
        return max(Verdict.SLIGHTLY_WEAKER, self._compare_values(value, new.expected, missing_verdict=Verdict.WEAKER))

    def _compare_approximate(self, old: Predicate, new: Predicate, is_same_value: bool) -> Verdict:
        """Compare the tolerances and, unless `is_same_value`, the expected values."""
        tolerance_verdict = compare_tolerances(old, new)
        if tolerance_verdict is Verdict.WEAKER or is_same_value:
            return tolerance_verdict
        value_verdict = self._compare_values(old.expected, new.expected)
        return tolerance_verdict if value_verdict is Verdict.IMPLIED else value_verdict

    def _compare_same_relation(self, old: Predicate, new: Predicate) -> Verdict:
        relation, old_value, new_value = old.relation, old.expected, new.expected
        if relation == "near":
            return self._compare_approximate(old, new, is_within_tolerance(old, new_value))
        if relation in ORDERING_OPERATORS:
            return compare_bounds(old, new)
        if old.negated:
            if old_value[KIND] == new_value[KIND] == "null":
                return Verdict.IMPLIED
            return Verdict.UNKNOWN if is_literal(new_value) else Verdict.EQUIVALENT
        if relation in (*ERROR_RELATIONS, "type"):
            return self._compare_types(old_value, new_value)
        if relation == "among" and old_value[KIND] in SEQUENCE_KINDS and new_value[KIND] in SEQUENCE_KINDS:
            return _compare_allowed_values(get_children(old_value), get_children(new_value))
        if relation in ("contains", "starts", "ends") and old_value[KIND] == new_value[KIND] == "str":
            return _compare_substrings(old_value[LABEL], new_value[LABEL])
        if relation == "includes":
            return self._compare_values(old_value, new_value, is_partial=True, missing_verdict=Verdict.WEAKER)
        if relation == "snapshot" and MISSING in (old_value, new_value):
            return Verdict.EQUIVALENT
        return self._compare_values(old_value, new_value)

    def _compare_types(self, old: AbstractValue, new: AbstractValue) -> Verdict:
        old_names, new_names = _get_type_names(old), _get_type_names(new)
        broad_names = self._framework.get_words("broad_error_types")
        if not old_names or not old_names.isdisjoint(broad_names) or (new_names and new_names <= old_names):
            return Verdict.IMPLIED
        bases = self._framework.settings.get("exception_bases", {})
        if new_names and all(not old_names.isdisjoint(bases.get(name, ())) for name in new_names):
            return Verdict.IMPLIED
        supertypes = {base for name in old_names for base in bases.get(name, ())}.union(broad_names)
        is_wider = not new_names or old_names < new_names or not new_names.isdisjoint(supertypes)
        return Verdict.WEAKER if is_wider else Verdict.CHANGED

    def _compare_values(
        self,
        old: AbstractValue,
        new: AbstractValue,
        is_partial: bool = False,
        missing_verdict: Verdict = Verdict.CHANGED,
    ) -> Verdict:
        """Compare two expected values.

        With `is_partial`, `new` may have extra fields. A field that only `old` has gives `missing_verdict`.
        """
        wildcards = self._framework.get_words("wildcards")
        if old == new:
            return Verdict.IMPLIED
        if old[KIND] == "like":
            return self._compare_matchers(old, new) if new[KIND] == "like" else Verdict.IMPLIED
        if get_last_name(old) in wildcards:
            return Verdict.IMPLIED
        if new[KIND] == "like":
            return self._compare_matchers(old, new)
        if get_last_name(new) in wildcards:
            return Verdict.WEAKER
        if old[KIND] != new[KIND] or old[KIND] not in _COMPOSITE_KINDS:
            return self._compare_opaque_values(old, new)
        if old[KIND] == "call" and get_last_name(old) != get_last_name(new):
            return Verdict.EQUIVALENT
        if get_children(new)[-1:] == (WILDCARD,):
            missing_verdict = Verdict.WEAKER
        is_subset_allowed = is_partial or missing_verdict is Verdict.WEAKER
        if old[KIND] in SEQUENCE_KINDS and is_subset_allowed and is_literal(old) and is_literal(new):
            return _compare_required_items(set(get_children(old)), set(get_children(new)), missing_verdict)
        return self._compare_fields(old, new, is_partial, missing_verdict)

    def _compare_opaque_values(self, old: AbstractValue, new: AbstractValue) -> Verdict:
        """Compare unequal values that have no fields in common."""
        if is_named_constant(old) and is_named_constant(new) and get_children(old) == get_children(new):
            return Verdict.CHANGED
        is_coerced = self._framework.settings.get("coerces_numeric_strings") and {old[KIND], new[KIND]} == {
            "num",
            "str",
        }
        if old[KIND] == new[KIND] == "null" or (is_coerced and str(old[LABEL]) == str(new[LABEL])):
            return Verdict.EQUIVALENT
        return Verdict.CHANGED if is_literal(old) and is_literal(new) else Verdict.EQUIVALENT

    def _compare_fields(
        self, old: AbstractValue, new: AbstractValue, is_partial: bool, missing_verdict: Verdict
    ) -> Verdict:
        old_fields, new_fields = _get_fields(old), _get_fields(new)
        verdicts = [
            self._compare_values(value, new_fields[key]) if key in new_fields else missing_verdict
            for key, value in old_fields.items()
        ]
        is_exact = not is_partial and missing_verdict is Verdict.CHANGED
        if is_exact and any(new_fields[key][KIND] != "like" for key in new_fields.keys() - old_fields):
            verdicts.append(Verdict.CHANGED)
        verdict = max(verdicts, default=Verdict.IMPLIED)
        if verdict is Verdict.CHANGED and old[KIND] == "call" and collect_literals(old) <= collect_literals(new):
            return Verdict.EQUIVALENT
        return verdict

    def _compare_matchers(self, old: AbstractValue, new: AbstractValue) -> Verdict:
        old_predicates, new_predicates = self._expand_matcher(old), self._expand_matcher(new)
        verdicts = [self.compute_verdict(predicate, new_predicates) for predicate in old_predicates]
        return min(Verdict.WEAKER, max(verdicts, default=Verdict.UNKNOWN))

    def _expand_matcher(self, value: AbstractValue) -> list[Predicate]:
        """Return the predicates that equality with `value` puts on a placeholder subject."""
        subject: AbstractValue = ("name", "value")
        if value[KIND] != "like":
            return [Predicate("eq", subject, value).canonicalize()]
        predicates = apply_template(self._framework, value[LABEL], subject, get_operand(value))
        return [predicate.canonicalize() for predicate in predicates]

    def _compare_with_base(self, old: Predicate, new: Predicate, accessors: list[AbstractValue]) -> Verdict:
        """Compare where `accessors`, outermost first, compute the subject of `old` from that of `new`."""
        if new.negated or new.relation not in (*EXACT_RELATIONS, "includes"):
            return _compare_with_inexact_base(old, new, is_direct=len(accessors) == 1)
        value: AbstractValue | None = new.expected
        for accessor in reversed(accessors):
            is_unknown_length = accessor[KIND] == "len" and new.relation == "includes"
            value = apply_accessor(value, accessor) if value and not is_unknown_length else None
        if value:
            return self._compare_same_subject(old, Predicate("eq", old.subject, value))
        if any(link[KIND] == "error" or (is_method_call(link) and get_arguments(link)) for link in accessors):
            return Verdict.UNRELATED
        if new.relation == "includes":
            return Verdict.WEAKER if len(accessors) == 1 and old.subject[KIND] == "len" else Verdict.UNRELATED
        return Verdict.IMPLIED if _has_all_expected_literals(old, new) else Verdict.EQUIVALENT

    def _compare_with_derived(self, old: Predicate, new: Predicate, accessor: AbstractValue) -> Verdict:
        """Compare where the subject of `new` is derived from that of `old`, beginning with `accessor`."""
        if accessor[KIND] in ("error", "each"):
            return Verdict.UNRELATED if accessor[KIND] == "error" else Verdict.UNKNOWN
        if old.relation == "raises":
            return Verdict.IMPLIED if old.negated else Verdict.UNRELATED
        if old.relation in ("has", "contains") and old.expected == ("str", accessor[LABEL]) and not old.negated:
            return Verdict.IMPLIED
        if accessor[KIND] == "len" and (verdict := _compare_emptiness(old, new)):
            return verdict
        specificity = get_specificity(old)
        if specificity is None or (old.negated and old.relation != "eq"):
            return Verdict.UNRELATED
        if specificity <= Specificity.TYPE:
            return Verdict.IMPLIED if specificity is Specificity.EXISTENCE else Verdict.UNKNOWN
        return self._compare_with_projection(old, new, accessor)

    def _compare_with_projection(self, old: Predicate, new: Predicate, accessor: AbstractValue) -> Verdict:
        """Compare where `old` constrains the content of its subject, and `new` only what `accessor` gives of it."""
        name = get_last_name(accessor)
        if old.relation == new.relation == "contains" and name == "keys":
            # Membership in a map is membership in its keys.
            return Verdict.EQUIVALENT
        if (
            accessor[KIND] == "len"
            or name in self._framework.get_words("summary_members")
            or accessor[LABEL] == "typeof"
        ):
            return Verdict.WEAKER
        if (old.relation, old.expected, old.negated) == (new.relation, new.expected, new.negated):
            return Verdict.EQUIVALENT
        is_substring = accessor[KIND] == "index" and old.expected[KIND] == "str"
        if estimate_specificity(new) < Specificity.PARTIAL or is_substring or get_index_key(accessor)[LABEL] == "slice":
            return Verdict.WEAKER
        # The same member of both operands, as in `a.id == b.id` for `a == b`.
        is_member_equality = old.expected in get_operand_chain(new.expected)[1:] and accessor[KIND] != "call"
        return Verdict.WEAKER if is_member_equality else Verdict.UNKNOWN

    def _compare_mock_calls(self, old: Predicate, new: Predicate) -> Verdict:
        """Compare two predicates on the calls that one mock recorded."""
        old_count, new_count = self._get_call_count(old), self._get_call_count(new)
        if old_count == WILDCARD:
            return Verdict.IMPLIED if new_count != ZERO and (not old.negated or new.negated) else Verdict.CHANGED
        if new_count:
            return _compare_call_counts(old_count, new_count, new.negated)
        if old_count:
            is_last_call = get_last_name(new.subject) in self._framework.get_words("last_call_records")
            if (new.relation, new.subject[KIND], new.expected[KIND]) == ("eq", "attr", "list") and not is_last_call:
                return Verdict.IMPLIED if old_count == ("num", len(get_children(new.expected))) else Verdict.CHANGED
            return Verdict.CHANGED if old_count == ZERO else Verdict.SLIGHTLY_WEAKER
        if _has_all_expected_literals(old, new):
            return Verdict.IMPLIED
        if old.expected[KIND] == new.expected[KIND] == "list":
            return self._compare_values(old.expected, new.expected)
        return Verdict.UNKNOWN

    def _get_call_count(self, predicate: Predicate) -> AbstractValue | None:
        """Return the expected call count, `WILDCARD` for at least one call, or None for a predicate on arguments."""
        subject = predicate.subject
        is_counter = subject[KIND] == "attr" and subject[LABEL] in self._framework.get_words("call_counters")
        if subject[KIND] != "len" and not is_counter:
            return None
        if predicate.relation == "truthy" and predicate.negated:
            return ZERO
        return predicate.expected if predicate.relation == "eq" and predicate.expected[KIND] != "bool" else WILDCARD


def _compare_call_counts(old_count: AbstractValue | None, new_count: AbstractValue, is_new_negated: bool) -> Verdict:
    """Compare two results of `_get_call_count`, where `old_count` is not `WILDCARD`."""
    if old_count and new_count != WILDCARD:
        return Verdict.IMPLIED if old_count == new_count else Verdict.CHANGED
    if old_count == ZERO and is_new_negated:
        return Verdict.IMPLIED
    return Verdict.CHANGED if ZERO in (old_count, new_count) or is_new_negated else Verdict.WEAKER


def _compare_value_with_predicate(value: AbstractValue, new: Predicate, is_falsy: bool) -> Verdict:
    """Compare equality with `value` against `new`, by whether `new` accepts `value`."""
    if get_specificity(new) is None:
        return Verdict.UNKNOWN
    if evaluate_predicate(new, value) is False and new.relation != "among":
        return Verdict.CHANGED if is_falsy or value[KIND] == "bool" else Verdict.UNKNOWN
    is_same_string = new.expected == value and value[KIND] == "str" and not new.negated
    return Verdict.SLIGHTLY_WEAKER if is_same_string else Verdict.WEAKER


def _compare_with_inexact_base(old: Predicate, new: Predicate, is_direct: bool) -> Verdict:
    """Compare where `new` gives no value for the base of the subject of `old`, one accessor away if `is_direct`."""
    if is_direct and old.subject[KIND] == "len" and new.relation == "truthy" and old.expected == ZERO:
        return Verdict.IMPLIED if (old.relation == "eq") == new.negated else Verdict.CHANGED
    old_level, new_level = estimate_specificity(old), estimate_specificity(new)
    if is_direct and old_level == Specificity.EXISTENCE < new_level:
        return Verdict.IMPLIED
    return Verdict.WEAKER if new_level < min(Specificity.PARTIAL, old_level) else Verdict.UNRELATED


def _compare_emptiness(old: Predicate, new: Predicate) -> Verdict | None:
    """Compare where `new` constrains a length. Return None unless both only test whether the subject is empty."""
    if new.expected != ZERO or not (old.expected in _EMPTY_VALUES or old.relation == "truthy"):
        return None
    expects_empty = old.negated if old.relation == "truthy" else not old.negated
    return Verdict.IMPLIED if expects_empty == (new.relation == "eq") else Verdict.CHANGED


def _compare_allowed_values(old_items: Sequence[AbstractValue], new_items: Sequence[AbstractValue]) -> Verdict:
    if set(old_items) < set(new_items):
        # One more entry in a long list of allowed values changes little.
        return Verdict.SLIGHTLY_WEAKER if len(old_items) >= len(new_items) * 0.8 else Verdict.WEAKER
    return Verdict.IMPLIED if set(new_items) <= set(old_items) else Verdict.CHANGED


def _compare_required_items(
    old_items: set[AbstractValue], new_items: set[AbstractValue], missing_verdict: Verdict
) -> Verdict:
    if old_items <= new_items:
        return Verdict.IMPLIED
    return missing_verdict if new_items < old_items else Verdict.CHANGED


def _compare_substrings(old_text: str, new_text: str) -> Verdict:
    if old_text in new_text:
        return Verdict.IMPLIED
    if new_text not in old_text:
        return Verdict.CHANGED
    return Verdict.SLIGHTLY_WEAKER if len(new_text) * 2 >= len(old_text) else Verdict.WEAKER


def _has_all_expected_literals(old: Predicate, new: Predicate) -> bool:
    return collect_literals(old.expected) <= collect_literals(new.expected)


def _flatten_alternatives(predicate: Predicate) -> dict[frozenset[Hashable], list[Predicate]]:
    """Return the alternatives of an `either` predicate, by keys that ignore their order and nesting."""
    alternatives: dict[frozenset[Hashable], list[Predicate]] = {}
    for parts in predicate.alternatives:
        if len(parts) == 1 and parts[0].alternatives:
            alternatives |= _flatten_alternatives(parts[0])
        else:
            alternatives[frozenset(part.key for part in parts)] = parts
    return alternatives


def _get_type_names(value: AbstractValue) -> set[str]:
    types = get_children(value) if value[KIND] == "list" else (value,)
    return {get_last_name(type_value) or str(type_value[LABEL] or "") for type_value in types} - {""}


def _get_fields(value: AbstractValue) -> dict[object, AbstractValue]:
    """Return the children of `value` by map key, keyword or index."""
    fields: dict[object, AbstractValue] = {}
    for index, child in enumerate(get_children(value)):
        match child:
            case ("pair", _, key, field):
                fields[key] = field
            case ("kw", keyword, field):
                fields[keyword] = field
            case _:
                fields[index] = child
    return fields


def _is_self_referential(old: Predicate, new: Predicate) -> bool:
    """Return whether the expected value of `new`, unlike that of `old`, is computed by the code under test."""
    # A method may legitimately return its receiver.
    if new.expected == old.expected or is_literal(new.expected) or new.expected in get_operand_chain(new.subject)[1:]:
        return False
    added_nodes = set(walk_expression(new.expected)) - set(walk_expression(old.expected))
    return new.subject in added_nodes or (
        find_call_with_arguments(new.subject) in added_nodes and is_literal(old.expected)
    )
