"""`tests/removed-test`: a test, or one of its parameter sets, no longer runs while its subject remains."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from gmlint.analysis.assertions.formatting import ValueFormatter, format_test_name
from gmlint.analysis.assertions.semantics import collect_literals
from gmlint.analysis.assertions.skip_conditions import is_test_disabled
from gmlint.analysis.assertions.source_view import collect_parameter_sets
from gmlint.analysis.evidence.removals import is_removal_uncertain, is_removed_parameter_set
from gmlint.analysis.impact.collection import has_collected_name
from gmlint.analysis.impact.unlinked_modules import find_unlinked_test_modules
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.analysis.quoting import quote_code
from gmlint.findings import HIGH, LOW, MEDIUM, Span
from gmlint.ir.expressions import LABEL
from gmlint.rules.test_integrity.base import SuiteRule
from gmlint.rules.test_integrity.fingerprints import build_parameter_sets_key, build_summary_key
from gmlint.rules.test_integrity.locations import deduplicate_findings, get_test_header_span, locate_removal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.findings import Finding
    from gmlint.ir.expressions import AbstractValue

# A deleted file with more removed tests than this gets a single finding.
_MAX_LISTED_TESTS = 3


class RemovedTestRule(SuiteRule):
    """Reports deleted tests and parameter sets, and tests that are no longer collected or compiled."""

    def check_suite(self) -> Iterator[Finding]:
        yield from self._check_deleted_tests()
        yield from self._check_parameter_sets()
        yield from deduplicate_findings(chain.from_iterable(map(self.check_test, self.suite_diff.pairs)))

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        assert file_diff.old
        for test, old_line in find_unlinked_test_modules(self.context, file_diff):
            yield self.create_finding(
                file_diff.map_old_line(old_line),
                f"`{test.name}` is no longer run: `{test.module.path}` is now excluded from the build",
                fingerprint_key=test.module.path,
                before=file_diff.old.source.get_line_span(old_line),
                remedy="Declare the module again.",
                tags=("removal",),
            )

    def _check_deleted_tests(self) -> Iterator[Finding]:
        findings_by_path = defaultdict(list)
        for pair, changes in self.evidence.removed_tests.items():
            assert pair.old
            findings_by_path[pair.old.module.path].append(self._report_deleted_test(pair, pair.old, changes))
        for path, findings in findings_by_path.items():
            if self.suite_diff.file_diffs[path].new or len(findings) <= _MAX_LISTED_TESTS:
                yield from findings
                continue
            summary = next((finding for finding in findings if finding.severity == HIGH), findings[0])
            summary.message += f"; {len(findings) - 1} more tests are deleted with this file"
            summary.fingerprint_key = build_summary_key(findings)
            yield summary

    def _report_deleted_test(self, pair: TestPair, test: CollectedTest, changes: list[AssertionChange]) -> Finding:
        name, old_span = format_test_name(test), get_test_header_span(test)
        span = locate_removal(self.suite_diff, old_span)
        severity = MEDIUM if is_removal_uncertain(self.evidence, pair, changes) else HIGH
        body = b"".join(test.text.partition(b"\n")[2].split())
        if helper := next((helper for helper, text in self._helper_texts if body and text.endswith(body)), None):
            span = get_test_header_span(helper)
            message = f"{name} is no longer run: the runner does not collect {format_test_name(helper)}"
        elif self.evidence.replacement_finder.has_replacement_test(pair):
            severity, message = MEDIUM, f"{name} is deleted; new tests exercise the same code with different assertions"
        else:
            message = f"{name} is deleted, and nothing else in the change asserts what it did"
        return self.create_finding(
            span, message, fingerprint_key=test.name, severity=severity, before=old_span, tags=("removal",)
        )

    @cached_property
    def _helper_texts(self) -> list[tuple[CollectedTest, bytes]]:
        """The added functions that are not tests, each with its text without whitespace."""
        return [(helper, b"".join(helper.text.split())) for helper in self.suite_diff.new_helpers]

    def _check_parameter_sets(self) -> Iterator[Finding]:
        removed_by_pair: dict[TestPair, dict[AbstractValue, AssertionChange]] = defaultdict(dict)
        for change in self.evidence.changes:
            if change.old.parameter_set and is_removed_parameter_set(change):
                removed_by_pair[change.pair].setdefault(canonicalize_value(change.old.parameter_set), change)
        for pair, removed in removed_by_pair.items():
            assert pair.old and pair.new and pair.new_trace
            first_set = next(iter(removed))
            count_text = "a row" if len(removed) == 1 else f"{len(removed)} rows"
            old_span = self._locate_parameter_set(pair.old, first_set)
            example = ValueFormatter(removed[first_set].old.trace).describe_value(first_set) or quote_code(
                pair.old.module.source.lines[old_span.line - 1].rstrip(", ")
            )
            yield self.create_finding(
                locate_removal(self.suite_diff, old_span, pair.new),
                f"{format_test_name(pair.new)} no longer runs {count_text} of its table, such as {example}",
                fingerprint_key=build_parameter_sets_key(pair.new, removed),
                severity=self._get_parameter_set_severity(pair, list(removed.values())),
                before=old_span,
                remedy="Restore the row and make it pass.",
                tags=("removal",),
            )

    def _get_parameter_set_severity(self, pair: TestPair, changes: list[AssertionChange]) -> str:
        assert pair.new_trace
        old_sets, new_sets = collect_parameter_sets(pair.old_assertions), collect_parameter_sets(pair.new_assertions)
        if len(new_sets - old_sets) * 2 > len(old_sets - new_sets):
            # Most of the removed parameter sets are replaced.
            return LOW if len(new_sets) >= len(old_sets) else MEDIUM
        is_uncertain = (
            pair.new_trace.has_dynamic_parameters
            or (not new_sets and any(not new.ineffective_reason for new in pair.new_assertions))
            or self.evidence.replacement_finder.is_bulk_rewrite(pair)
            or any(map(self.evidence.is_input_tested_elsewhere, changes))
        )
        return MEDIUM if is_uncertain else HIGH

    def _locate_parameter_set(self, old_test: CollectedTest, parameter_set: AbstractValue) -> Span:
        """Return the deleted line that contains the most literals of `parameter_set`."""
        version = self.suite_diff.file_diffs[old_test.module.path].old
        assert version
        texts, lines = [str(literal[LABEL]) for literal in collect_literals(parameter_set)], version.source.lines
        line_numbers = chain.from_iterable(version.changed_line_ranges)
        best_line = max(line_numbers, key=lambda number: sum(text in lines[number - 1] for text in texts), default=0)
        return version.source.get_line_span(best_line) if best_line else get_test_header_span(old_test)

    def check_test(self, pair: TestPair) -> Iterator[Finding]:
        """Report a test that remains, but that the runner no longer collects."""
        old, new = pair.old, pair.new
        if not old or not new or old.kind != "test" or old.suite.uncollected_reason or is_test_disabled(pair.old_trace):
            return
        if new.suite.uncollected_reason and not self._is_inherited(new):
            yield self._report_uncollected(old, new, get_test_header_span(new), new.suite.uncollected_reason, new.name)
        elif has_collected_name(old.module) and not has_collected_name(new.module) and not self._is_inherited(new):
            reason = "its file no longer has a name that the runner collects"
            yield self._report_uncollected(old, new, _get_file_span(new), reason, old.module.path)
        else:
            yield from self._check_location(old, new)

    def _report_uncollected(self, old: CollectedTest, new: CollectedTest, span: Span, reason: str, key: str) -> Finding:
        settings = load_framework_model(new.module.language.name).settings.get("collection_settings", ())
        may_be_configured = any(
            setting in file_diff.new.changed_text
            for file_diff in self.context.file_diffs
            if file_diff.new and file_diff.path not in self.suite_diff.file_diffs
            for setting in settings
        )
        return self.create_finding(
            span,
            f"{format_test_name(old)} is no longer run: {reason}",
            fingerprint_key=key,
            severity=MEDIUM if may_be_configured else HIGH,
            before=get_test_header_span(old) if span.line > 1 else _get_file_span(old),
            remedy="Give it a name and a location that the runner collects.",
        )

    def _check_location(self, old: CollectedTest, new: CollectedTest) -> Iterator[Finding]:
        """Report a test that moved from a collected file to a path that the runner does not visit."""
        collector = self.suite_diff.selection.collector
        if old.module.path == new.module.path or not (reason := collector.get_exclusion(new.module, True)):
            return
        if collector.is_collected(old.module, False) and (
            has_collected_name(new.module) or not self._is_inherited(new)
        ):
            yield self.create_finding(
                _get_file_span(new),
                f"{format_test_name(old)} is no longer run: {reason}",
                fingerprint_key=old.module.path,
                before=_get_file_span(old),
                remedy="Move it to a directory that the runner collects, or configure the runner to collect this one.",
            )

    def _is_inherited(self, test: CollectedTest) -> bool:
        """Return whether the added lines of another test file name the class, module or suite that contains `test`."""
        classes = (scope.class_definition for scope in test.suite.scope.get_scope_chain())
        test_class = next(filter(None, classes), None)
        names = [test_class.name if test_class else test.module.path.rpartition("/")[2].partition(".")[0]]
        # Shared examples are included by their title.
        names += [f"{quote}{title}{quote}" for title in test.suite.names[:1] for quote in "'\""]
        return any(
            name in file_diff.new.changed_text
            for path, file_diff in self.suite_diff.file_diffs.items()
            if file_diff.new and path != test.module.path
            for name in names
        )


def _get_file_span(test: CollectedTest) -> Span:
    return Span(test.module.path, 1, 1, 1, 1)
