"""The fingerprint keys of the `tests` family.

This is a stored format: waivers and baselines contain hashes of these strings, so their bytes must not change. That
includes the `repr` of tuples and lists, and the output of `unparse_expression`. Messages are formatted separately, in
`analysis/assertions/formatting.py`, so that they can be reworded. A plain name or path is its own key.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.ir.expressions import get_children, replace_children
from gmlint.ir.printer import unparse_expression

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion
    from gmlint.findings import Finding
    from gmlint.ir.expressions import AbstractValue, Expr

DELETED_SNAPSHOT_KEY = "deleted"
_MAX_VALUE_LENGTH = 60


def build_assertion_key(change: AssertionChange) -> str:
    assert change.pair.old
    new_key = f"{_serialize_assertion(change.new)} {change.new.predicate.tolerance!r}" if change.new else ""
    return f"{change.pair.old.name} {_serialize_assertion(change.old)} {new_key}"


def build_ineffective_assertion_key(test: CollectedTest, assertion: Assertion) -> str:
    return f"{test.name} {_serialize_assertion(assertion)}"


def build_mark_key(test: CollectedTest, mark_kind: str, condition: AbstractValue) -> str:
    return f"{test.name} {mark_kind} {_serialize_value(condition, test)}"


def build_parameter_sets_key(test: CollectedTest, parameter_sets: Iterable[AbstractValue]) -> str:
    return f"{test.name} {sorted(_serialize_value(values, test) for values in parameter_sets)!r}"


def build_test_detail_key(test: CollectedTest, detail: str | float | list[str]) -> str:
    """Return the key for a mocked name, an example count or the added input filters of `test`."""
    return f"{test.name} {detail}"


def build_loosened_snapshot_key(file_diff: FileDiff) -> str:
    assert file_diff.new
    return file_diff.new.changed_text


def build_rewritten_snapshot_key(file_diff: FileDiff) -> str:
    assert file_diff.old and file_diff.new
    return file_diff.new.changed_text + file_diff.old.changed_text


def build_runner_condition_key(condition: Expr) -> str:
    return unparse_expression(condition)


def build_hardcoded_result_key(function_name: str, inputs: Iterable[AbstractValue]) -> str:
    return f"{function_name} {', '.join(sorted(map(unparse_expression, inputs)))}"


def build_summary_key(findings: Iterable[Finding]) -> str:
    """Return the key of a finding that represents `findings`, so that its waiver covers no other set of them."""
    return " ".join(finding.fingerprint_key for finding in findings)


def _serialize_assertion(assertion: Assertion) -> str:
    module, statement = assertion.call_stack[-1]
    return "".join(module.source.slice(statement.start, statement.end).split())


def _serialize_value(value: AbstractValue, test: CollectedTest) -> str:
    literal_names = load_framework_model(test.module.language.name).settings.get("literal_names", {})
    text = " ".join(unparse_expression(_normalize_value(value, literal_names)).split())
    return f"`{text if len(text) <= _MAX_VALUE_LENGTH else text[: _MAX_VALUE_LENGTH - 3] + '...'}`"


def _normalize_value(value: AbstractValue, literal_names: dict[str, str]) -> AbstractValue:
    match value:
        case ("null" | "bool", *_):
            text = unparse_expression(value)
            return ("name", literal_names.get(text, text))
        case ("not", _, ("not", _, operand)) | ("like", _, operand, *_) | ("other", "variable" | "cell", operand, *_):
            return _normalize_value(operand, literal_names)
        case ("fn" | "class" | "chain" | "context", *_):
            return ("name", "function")
        case ("other", int(), callee, *_):
            return ("call", "", callee, ("name", "..."))
        case ("given", *_):
            return ("name", "argument")
    return replace_children(value, [_normalize_value(child, literal_names) for child in get_children(value)])
