"""Bounds the number of findings that one edit to a shared constant or helper produces in unedited tests."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from gmlint.rules.test_integrity.fingerprints import build_summary_key

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.impact.suite_diff import TestSuiteDiff
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.findings import Finding

# For each severity, the findings of this many tests are listed. One more finding represents the remainder.
_MAX_LISTED_TESTS = 24


def merge_indirect_findings(suite_diff: TestSuiteDiff, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield the `findings` of one rule, with those beyond `_MAX_LISTED_TESTS` unedited tests merged."""
    findings = list(findings)
    unedited_tests = _index_unedited_tests(suite_diff) if len(findings) > _MAX_LISTED_TESTS else {}
    listed_tests: dict[str, set[CollectedTest]] = defaultdict(set)
    remainders: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        test, listed = unedited_tests.get((finding.path, finding.line)), listed_tests[finding.severity]
        if test and len(listed) < _MAX_LISTED_TESTS:
            listed.add(test)
        if test and test not in listed:
            remainders[finding.severity].append(finding)
        else:
            yield finding
    for summary, *others in remainders.values():
        if others:
            summary.message += f"; the same applies to {len(others)} more in tests that were not edited"
            summary.fingerprint_key = build_summary_key([summary, *others])
        yield summary


def _index_unedited_tests(suite_diff: TestSuiteDiff) -> dict[tuple[str, int], CollectedTest]:
    """Return the unedited tests that use a changed name, by the path and number of each of their lines."""
    tests_by_line: dict[tuple[str, int], CollectedTest] = {}
    for pair in suite_diff.pairs:
        test = pair.new
        if pair.old and test and pair.old.text == test.text and suite_diff.selection.uses_changed_name(test):
            source = test.module.source
            lines = range(source.get_line_number(test.start), source.get_line_number(test.end - 1) + 1)
            tests_by_line.update({(source.path, line): test for line in lines})
    return tests_by_line
