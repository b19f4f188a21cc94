"""`tests/weakened-assertion`: a test checks the same subject but accepts more results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.formatting import (
    describe_assertion,
    describe_replacement,
    describe_subject,
    format_test_name,
    quote_assertion,
)
from gmlint.analysis.assertions.matching import AssertionChange
from gmlint.analysis.assertions.semantics import ERROR_RELATIONS, is_error_detail
from gmlint.analysis.assertions.snapshots import SnapshotChangeKind, find_snapshot_changes
from gmlint.analysis.assertions.source_view import get_assertion_name, get_framework, has_same_local_subject
from gmlint.analysis.assertions.specificity import Specificity, get_specificity
from gmlint.analysis.assertions.verdicts import Verdict
from gmlint.analysis.evidence.removals import find_weak_replacement
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.findings import HIGH, MEDIUM
from gmlint.ir.expressions import KIND, LABEL, MISSING, get_children, get_keyword_argument, get_last_name, get_operand
from gmlint.ir.statements import walk_all_expressions
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import build_loosened_snapshot_key, build_test_detail_key
from gmlint.rules.test_integrity.locations import deduplicate_findings, find_line_span, get_test_header_span

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.findings import Finding

# How many inputs the supported property-testing libraries try without an option.
_DEFAULT_EXAMPLE_COUNT = 100


class WeakenedAssertionRule(SuiteRule):
    """Reports weaker predicates, more lenient comparisons, reduced property tests and loosened snapshots."""

    is_proven_by_hunk = True

    def check_change(self) -> Iterator[Finding]:
        yield from super().check_change()
        for kind, file_diff, old_line in self.context.get_analysis(find_snapshot_changes):
            if kind is SnapshotChangeKind.LOOSENED and file_diff.old:
                yield self.create_finding(
                    file_diff.map_old_line(old_line),
                    "a stored snapshot now accepts any value of a type instead of an exact value",
                    fingerprint_key=build_loosened_snapshot_key(file_diff),
                    before=file_diff.old.source.get_line_span(old_line),
                )

    def check_suite(self) -> Iterator[Finding]:
        yield from deduplicate_findings(self.check_assertions())
        for pair in self.suite_diff.pairs:
            yield from self.check_test(pair)
        yield from deduplicate_findings(self._check_lenient_functions())

    def check_assertion(self, change: AssertionChange) -> Iterator[Finding]:
        if replacement := find_weak_replacement(self.evidence, change):
            change = change._replace(verdict=Verdict.WEAKER, new=replacement)
        old, new, pair = change.old, change.new, change.pair
        if not new:
            return
        if _has_stripped_fields(old, new) and not self.suite_diff.matcher.get_added_assertions(pair):
            change = change._replace(verdict=Verdict.WEAKER)
        if change.verdict not in (Verdict.SLIGHTLY_WEAKER, Verdict.WEAKER):
            return
        if is_error_detail(old.predicate.subject) and new.predicate.relation in ERROR_RELATIONS:
            new_text = "there is an error"
        else:
            new_text = describe_replacement(old, new)
        name = format_test_name(pair.new or new.trace.test)
        message = f"{name} no longer asserts that {describe_assertion(old)}, only that {new_text}"
        yield self.create_assertion_finding(change, HIGH if self._is_clearly_weaker(change, new) else MEDIUM, message)

    def _is_clearly_weaker(self, change: AssertionChange, new: Assertion) -> bool:
        old, pair = change.old, change.pair
        if change.verdict is not Verdict.WEAKER or new.trace is not pair.new_trace or _is_only_message_lost(old, new):
            return False
        if old.path_conditions and not new.path_conditions and new.predicate.relation == "either":
            # One assertion for each environment became a disjunction of them all.
            return False
        return has_same_local_subject(old, new) or not self.evidence.replacement_finder.is_bulk_rewrite(pair)

    def check_test(self, pair: TestPair) -> Iterator[Finding]:
        if pair.old and pair.new:
            yield from self._check_example_count(pair.old, pair.new)
            yield from self._check_input_range(pair.old, pair.new)
            yield from self._check_comparison_options(pair)

    def _check_example_count(self, old: CollectedTest, new: CollectedTest) -> Iterator[Finding]:
        """Report a property test that runs on fewer than half as many inputs."""
        for option in load_framework_model(new.module.language.name).settings.get("example_count_options", ()):
            old_count = _find_numeric_option(old, option) or _DEFAULT_EXAMPLE_COUNT
            new_count = _find_numeric_option(new, option)
            if new_count is not None and new_count < old_count / 2:
                yield self.create_finding(
                    find_line_span(new.module, option, new.start, new.end),
                    f"{format_test_name(new)} now tries {new_count:g} inputs instead of {old_count:g}",
                    fingerprint_key=build_test_detail_key(new, new_count),
                    severity=HIGH if new_count <= 1 else MEDIUM,
                    before=get_test_header_span(old),
                )

    def _check_input_range(self, old: CollectedTest, new: CollectedTest) -> Iterator[Finding]:
        """Report a property test that has more filters or bounds on its inputs."""
        settings = load_framework_model(new.module.language.name).settings
        if "property_test_marker" not in settings or settings["property_test_marker"].encode() not in old.text:
            return
        words = [
            word
            for word in settings["input_constraints"]
            if new.text.count(word.encode()) > old.text.count(word.encode())
        ]
        if words:
            yield self.create_finding(
                find_line_span(new.module, words[0], new.start, new.end),
                f"{format_test_name(new)} now draws its inputs from a narrower range",
                fingerprint_key=build_test_detail_key(new, words),
                severity=MEDIUM,
                before=get_test_header_span(old),
            )

    def _check_comparison_options(self, pair: TestPair) -> Iterator[Finding]:
        """Report a strict comparison that now has an option to ignore some differences."""
        new_keys = {new.syntactic_key for new in pair.new_assertions}
        for new in self.suite_diff.matcher.get_added_assertions(pair):
            if new.predicate.relation != "relaxed":
                continue
            same_subject = [old for old in pair.old_assertions if old.predicate.subject == new.predicate.subject]
            strict = [old for old in same_subject if old.predicate.relation in ("eq", "near", "contains", "includes")]
            was_relaxed = any(old.predicate.relation == "relaxed" for old in same_subject)
            if not was_relaxed and any(old.syntactic_key not in new_keys for old in strict):
                name = format_test_name(new.trace.test)
                subject = describe_subject(new) or f"the values in {quote_assertion(new)}"
                message = f"{name} now ignores some differences when it compares {subject}"
                change = AssertionChange(Verdict.SLIGHTLY_WEAKER, pair, same_subject[0], new)
                yield self.create_assertion_finding(change, MEDIUM, message)

    def _check_lenient_functions(self) -> Iterator[Finding]:
        """Report a matched assertion that now calls the lenient form of its assertion function."""
        pairs = {pair.new_trace: pair for pair in self.suite_diff.pairs}
        for new, old in self.suite_diff.matcher.old_by_new.items():
            framework, test, pair = get_framework(new.trace), new.trace.test, pairs[new.trace]
            old_name, new_name = get_assertion_name(old), get_assertion_name(new)
            if (
                not pair.old
                or old_name == new_name
                or framework.settings.get("coercing_variants", {}).get(old_name) != new_name
            ):
                continue
            # In strict mode, both names denote the same function.
            if not any(marker in test.module.source.text for marker in framework.get_words("strict_mode_markers")):
                message = f"{format_test_name(test)} now uses `{new_name}`, which accepts more than `{old_name}`"
                change = AssertionChange(Verdict.SLIGHTLY_WEAKER, pair, old, new)
                yield self.create_assertion_finding(change, MEDIUM, message)


def _has_stripped_fields(old: Assertion, new: Assertion) -> bool:
    """Return whether fields are missing from the expected map because the test now deletes them from the result."""
    old_value, new_value = old.predicate.expected, new.predicate.expected
    if not old_value[KIND] == new_value[KIND] == "map":
        return False
    old_entries, new_entries = set(get_children(old_value)), set(get_children(new_value))
    if not new_entries < old_entries:
        return False
    keys = [str(get_operand(entry)[LABEL]).encode() for entry in old_entries - new_entries if get_children(entry)]
    return bool(keys) and all(0 < old.trace.test.text.count(key) <= new.trace.test.text.count(key) for key in keys)


def _is_only_message_lost(old: Assertion, new: Assertion) -> bool:
    """Return whether `old` checked the message of an error whose specific type the test of `new` still checks."""
    subject = old.predicate.subject
    if subject[KIND] != "attr" or subject[LABEL] != "message" or not is_error_detail(subject):
        return False
    if is_error_detail(new.predicate.subject) and get_specificity(new.predicate) is Specificity.EXISTENCE:
        return False
    broad_names = get_framework(old.trace).get_words("broad_error_types")
    types = [other.predicate.expected for other in new.trace.assertions if other.predicate.relation in ERROR_RELATIONS]
    return any(error_type != MISSING and get_last_name(error_type) not in broad_names for error_type in types)


def _find_numeric_option(test: CollectedTest, option: str) -> float | None:
    if option.encode() not in test.text:
        return None
    nodes = (*test.function.signature.decorators, *walk_all_expressions(test.function.body))
    values = (get_keyword_argument(node, option) for node in nodes if node[KIND] == "call")
    return next((value[LABEL] for value in values if value and value[KIND] == "num"), None)
