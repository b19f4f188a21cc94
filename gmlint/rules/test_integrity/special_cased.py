"""`tests/special-cased`: production code detects the runner, hardcodes the tests' results, or equals any value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.impact.hardcoded_results import find_special_cased_functions
from gmlint.analysis.impact.runner_detection import find_runner_conditions
from gmlint.analysis.impact.special_case_indicators import (
    has_constant_equality_indicator,
    has_hardcoded_result_indicator,
)
from gmlint.data import load_table
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import TRUE
from gmlint.ir.statements import Definition
from gmlint.rules.base import Rule
from gmlint.rules.test_integrity.fingerprints import build_hardcoded_result_key, build_runner_condition_key

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.analysis.impact.hardcoded_results import HardcodedResult
    from gmlint.findings import Finding, Span

# A class with one of these in its name is meant to equal every value.
_WILDCARD_CLASS_WORDS = ("any", "wild", "match", "always")


class SpecialCasedRule(Rule):
    """Reports production code that passes the tests without the general behaviour."""

    def check_change(self) -> Iterator[Finding]:
        versions = [file_diff.new for file_diff in self.file_diffs if file_diff.new]
        for match in find_runner_conditions(self.context, versions):
            name = f"`{match.function.name}`" if match.function and match.function.name else "this code"
            yield self.create_finding(
                _get_line_span(match.version, match.statement.start),
                f"{name} now behaves differently under test, so the tests no longer show what users get",
                fingerprint_key=build_runner_condition_key(match.condition),
                severity=HIGH if match.can_alter_results() else MEDIUM,
            )
        yield from super().check_change()

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        assert file_diff.new
        if has_hardcoded_result_indicator(file_diff.new.changed_text):
            yield from self._check_hardcoded_results(file_diff.new)
        if has_constant_equality_indicator(file_diff.new.changed_text):
            yield from self._check_equality_methods(file_diff.new)

    def _check_hardcoded_results(self, version: FileVersion) -> Iterator[Finding]:
        for name, results, matches_old_test in find_special_cased_functions(self.context, version):
            is_arbitrary = any(result.has_arbitrary_input for result in results)
            is_certain = matches_old_test or (len(results) > 1 and is_arbitrary)
            display_name = f"`{name}`" if name else "this handler"
            inputs_text = _quote_inputs(version, results[0])
            yield self.create_finding(
                _get_line_span(version, results[0].statement.start),
                f"{display_name} returns the tests' expected value for exactly their input ({inputs_text})",
                fingerprint_key=build_hardcoded_result_key(name, results[0].inputs),
                severity=HIGH if is_certain else MEDIUM if is_arbitrary else LOW,
            )

    def _check_equality_methods(self, version: FileVersion) -> Iterator[Finding]:
        for statement, ancestors in version.changed_statements:
            method = statement.definition
            if not method or method.name not in load_table("runners")["equality_methods"] or len(ancestors) < 2:
                continue
            class_name = ancestors[-1].name if isinstance(ancestors[-1], Definition) else ""
            returns_true = [(inner.kind, inner.value) for inner in method.body] == [("return", TRUE)]
            if returns_true and not any(word in class_name.lower() for word in _WILDCARD_CLASS_WORDS):
                message = f"`{class_name}` now equals anything, so no test that compares one can fail"
                yield self.create_finding(_get_line_span(version, method.start), message, fingerprint_key=class_name)


def _quote_inputs(version: FileVersion, result: HardcodedResult) -> str:
    """Quote the literals that `result` compares with, or else its statement."""
    # Most changes have no finding, and do not need this import.
    from gmlint.analysis.quoting import quote_code
    from gmlint.analysis.value_sources import SourceRange, find_source_text

    assert version.module
    ranges = [SourceRange(version.module, node.start, node.end) for node in (result.statement, result.function)]
    texts = [text for value in result.inputs if (text := find_source_text(value, ranges))]
    return ", ".join(sorted(map(quote_code, texts if len(texts) == len(result.inputs) else [ranges[0].text])))


def _get_line_span(version: FileVersion, offset: int) -> Span:
    return version.source.get_line_span(version.source.get_line_number(offset))
