"""Chooses the span of a finding about a test, and keeps one finding for each span."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.findings import SEVERITIES

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.impact.suite_diff import TestSuiteDiff
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.findings import Finding, Span
    from gmlint.parsing.module import ParsedModule


def find_line_span(module: ParsedModule, word: str, start: int, end: int) -> Span:
    """Return the first line between the offsets `start` and `end` that contains `word`, or else the line of `start`."""
    offset = module.source.data.find(word.encode(), start, end)
    return module.source.get_line_span(module.source.get_line_number(offset if offset >= 0 else start))


def get_test_header_span(test: CollectedTest) -> Span:
    return find_line_span(test.module, test.name, test.start, test.end)


def locate_changed_frame(suite_diff: TestSuiteDiff, assertion: Assertion, *, is_new: bool) -> Span:
    """Return the span of the innermost changed statement in the call stack of `assertion`."""
    for depth in reversed(range(len(assertion.call_stack))):
        module, statement = assertion.call_stack[depth]
        file_diff = suite_diff.file_diffs.get(module.path)
        version = file_diff and (file_diff.new if is_new else file_diff.old)
        if version and version.overlaps_change(statement.start, statement.end - 1):
            return assertion.get_span(depth)
    test_module, _ = assertion.call_stack[0]
    return assertion.get_span(0 if test_module.path in suite_diff.file_diffs else -1)


def locate_removal(suite_diff: TestSuiteDiff, old_span: Span, new_test: CollectedTest | None = None) -> Span:
    """Return the remaining line nearest to `old_span`, or the header of `new_test` if that moved to another file."""
    file_diff = suite_diff.file_diffs.get(old_span.path)
    if new_test and (not file_diff or file_diff.path != new_test.module.path or not file_diff.new):
        return get_test_header_span(new_test)
    return file_diff.map_old_line(old_span.line) if file_diff else old_span


def deduplicate_findings(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Keep the most severe finding for each statement, which may run for several parameter sets and tests."""
    most_severe: dict[tuple[str, int, int], Finding] = {}
    for finding in findings:
        span = finding.before or finding
        key = (span.path, span.line, span.column)
        if key not in most_severe or SEVERITIES.index(finding.severity) < SEVERITIES.index(most_severe[key].severity):
            most_severe[key] = finding
    return iter(most_severe.values())


def deduplicate_by_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Keep the first finding on each line."""
    first_findings: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        first_findings.setdefault((finding.path, finding.line), finding)
    return iter(first_findings.values())
