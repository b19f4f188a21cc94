"""Describes assertions and values for messages, in the test's own source text. No fingerprint depends on this."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.assertions.source_view import get_framework, get_local_predicate, restore_variable_names
from gmlint.analysis.interpreter.trace import IneffectiveReason
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.analysis.quoting import quote_code
from gmlint.analysis.value_sources import SourceRange, find_exact_source_text, find_source_text
from gmlint.ir.expressions import KIND, LABEL, MISSING, AbstractValue, get_children, get_operand

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Assertion, Trace

MAX_STATEMENT_LENGTH = 100
_MAX_TEST_NAME_LENGTH = 80
_MAX_LISTED_ITEMS = 4
_DEFINABLE_KINDS = ("str", "num", "regex", "list", "set", "map", "call", "op", "text")
# The noun phrase for each kind that the interpreter derives from one operand.
_DERIVED_VALUE_TEXTS = {"len": "the length of", "error": "the error from", "item": "each item of"}
# The affirmative and the negated text of each relation.
_RELATION_TEXTS = {
    "eq": ("equals", "is not"),
    "near": ("is close to", "is not close to"),
    "unordered": ("has the items", "does not have the items"),
    "includes": ("includes", "does not include"),
    "contains": ("contains", "does not contain"),
    "starts": ("starts with", "does not start with"),
    "ends": ("ends with", "does not end with"),
    "matches": ("matches", "does not match"),
    "has": ("has", "lacks"),
    "among": ("is one of", "is none of"),
    "within": ("is a subset of", "is not a subset of"),
    "truthy": ("is true", "is false"),
    "type": ("is a", "is not a"),
    "raises": ("raises", "does not raise"),
    "warns": ("warns of", "does not warn of"),
    "snapshot": ("matches its snapshot", "differs from its snapshot"),
    "<": ("is less than", ""),
    "<=": ("is at most", ""),
    ">": ("is greater than", ""),
    ">=": ("is at least", ""),
}
#: Each completes the sentence "The assertion ...".
INEFFECTIVE_REASON_TEXTS = {
    IneffectiveReason.UNREACHABLE: "is never reached",
    IneffectiveReason.CAUGHT: "has its failure caught",
    IneffectiveReason.UNAWAITED: "is not awaited",
    IneffectiveReason.MATCHER_NOT_CALLED: "never calls a matcher",
    IneffectiveReason.DISCARDED: "is a comparison whose result is discarded",
    IneffectiveReason.LOGGED: "only logs its failure",
    IneffectiveReason.SELF_RAISED: "expects an error that the test raises itself",
    IneffectiveReason.MISSPELLED: "calls a method that the mock creates on demand",
    IneffectiveReason.TAUTOLOGY: "is always true",
    IneffectiveReason.SELF_COMPARISON: "compares a value with itself",
    IneffectiveReason.SELF_SUPPLIED: "compares a value that the test itself supplies",
    IneffectiveReason.SUBJECT_MOCKED: "now reads a mock or the test's own logic, not the code under test",
    IneffectiveReason.SLICED: "sees only a slice of the items",
    IneffectiveReason.AFTER_TEST_END: "runs after the test has ended",
    IneffectiveReason.NULL_IS_DEFINED: "passes when nothing is found, since null is defined",
    IneffectiveReason.MATCHES_ANY_TEXT: "matches any text",
    IneffectiveReason.DEFAULTS_TO_EXPECTED: "defaults to the expected value",
}


def format_test_name(test: CollectedTest) -> str:
    return quote_code(test.name, _MAX_TEST_NAME_LENGTH)


class ValueFormatter:
    """Describes the values of `trace` by their source text, searching `ranges` and then the test."""

    def __init__(self, trace: Trace, ranges: Sequence[SourceRange] = ()) -> None:
        self._trace = trace
        self._ranges = [*ranges, SourceRange(trace.test.module, trace.test.start, trace.test.end)]
        self._modules = dict.fromkeys(source_range.module for source_range in self._ranges)

    def quote_value(self, value: AbstractValue) -> str | None:
        """Quote the expression that evaluates to the canonical `value`, or return None if there is none."""
        text = find_source_text(value, self._ranges)
        # Lowering whole files is slow, so it is only done for what a constant, a table or a fixture may define.
        if text is None and value[KIND] in _DEFINABLE_KINDS and value not in (("num", 0), ("num", 1)):
            text = find_exact_source_text(value, self._modules)
        return text and quote_code(text)

    def describe_value(self, value: AbstractValue) -> str | None:
        """Quote `value`, or describe it by its parts if a matcher implies it, as in "the length of `rows`"."""
        if text := self.quote_value(value):
            return text
        match value:
            case ("null" | "bool", constant):
                name = "null" if constant is None else str(constant).lower()
                return quote_code(get_framework(self._trace).settings.get("literal_names", {}).get(name, name))
            case ("num", number):
                return str(number)
            case ("str", string):
                return self._describe_string(string)
            case ("name", name) if self._is_in_source(name):
                return quote_code(name)
            case (kind, _, operand) if kind in _DERIVED_VALUE_TEXTS:
                text = self.describe_value(operand)
                return text and f"{_DERIVED_VALUE_TEXTS[kind]} {text}"
            case ("like", _, operand, *_) | ("other", "variable" | "cell", operand, *_):
                return self.describe_value(operand)
            case ("list", _, *items):
                return self._describe_items(items)
        return None

    def _describe_string(self, string: str) -> str | None:
        """Describe a string that is no literal of the test: a part of a pattern, or a computed value."""
        if text := self.quote_value(("regex", string)):
            return text
        if not string:
            return "the empty string"
        return f"the text {quote_code(string)}" if self._is_in_source(string) else None

    def _is_in_source(self, text: str) -> bool:
        return any(text in module.source.text for module in self._modules)

    def _describe_items(self, items: Sequence[AbstractValue]) -> str | None:
        texts = [text for item in items[:_MAX_LISTED_ITEMS] if (text := self.describe_value(item))]
        if len(texts) < len(items[:_MAX_LISTED_ITEMS]):
            return None
        return f"[{', '.join(texts)}{', ...' if len(items) > _MAX_LISTED_ITEMS else ''}]"

    def describe_condition(self, condition: AbstractValue, is_negated: bool = False) -> str | None:
        """Describe `condition` as a clause, such as "if `debug`" or "if `os.environ.get("CI")` is false"."""
        for value in (restore_variable_names(condition, self._trace), condition):
            if text := self.quote_value(canonicalize_value(value)):
                return f"if {text} is false" if is_negated else f"if {text}"
        match condition:
            case ("not", _, operand):
                return self.describe_condition(operand, not is_negated)
            case ("op", "and", left, right) if not is_negated:
                clauses = self.describe_condition(left), self.describe_condition(right)
                return None if None in clauses else " and ".join(filter(None, clauses))
            case ("name", _) if text := self.describe_value(condition):
                return f"if {text} is false" if is_negated else f"if {text}"
        return None


def create_formatter(assertion: Assertion) -> ValueFormatter:
    frames = reversed(assertion.call_stack)
    return ValueFormatter(assertion.trace, [SourceRange(module, frame.start, frame.end) for module, frame in frames])


def quote_assertion(assertion: Assertion) -> str:
    """Quote the statement of `assertion`, or only its header if it is compound."""
    module, statement = assertion.call_stack[-1]
    children = statement.body or statement.clauses
    end = children[0].start if children and children[0].start > statement.start else statement.end
    return quote_code(module.source.slice(statement.start, end).rstrip().rstrip(";:{"), MAX_STATEMENT_LENGTH)


def describe_subject(assertion: Assertion) -> str | None:
    formatter = create_formatter(assertion)
    return formatter.describe_value(get_local_predicate(assertion).subject) or formatter.describe_value(
        assertion.predicate.subject
    )


def _describe_predicate(predicate: Predicate, formatter: ValueFormatter) -> str | None:
    """Describe `predicate` without its subject, as in "equals `3`"."""
    if predicate.relation not in _RELATION_TEXTS:
        return None
    text = _RELATION_TEXTS[predicate.relation][predicate.negated]
    if predicate.expected == MISSING:
        return text
    if not (expected_text := formatter.describe_value(predicate.expected)):
        return None
    bounds = [
        f"{bound[LABEL]:g}{suffix}"
        for suffix, bound in zip(("", " (relative)"), predicate.tolerance, strict=True)
        if bound[KIND] == "num" and bound[LABEL]
    ]
    return f"{text} {expected_text}" + (f" within {' plus '.join(bounds)}" if bounds else "")


def describe_assertion(assertion: Assertion, previous_subject: str | None = None) -> str:
    """Describe `assertion` as a clause, such as "`total` equals `3`". A repeated `previous_subject` becomes "it"."""
    subject = describe_subject(assertion)
    predicate = subject and _describe_predicate(assertion.predicate, create_formatter(assertion))
    if not predicate:
        return f"{quote_assertion(assertion)} passes"
    return f"{'it' if subject == previous_subject else subject} {predicate}"


def describe_replacement(old: Assertion, new: Assertion) -> str:
    """Describe `new` for a sentence that has just described `old`, with their difference if the quotes hide it."""
    old_text = describe_assertion(old)
    is_old_quoted_whole = old_text.startswith(quote_assertion(old))
    text = describe_assertion(new, None if is_old_quoted_whole else describe_subject(old))
    if old_text == describe_assertion(new) and (difference := describe_difference(old, new)):
        return f"{text} ({difference})"
    return text


def describe_difference(old: Assertion, new: Assertion) -> str | None:
    """Describe the first part of the expected value or the subject that differs, as in "`2` is now `3`"."""
    old_value, new_value = old.predicate.expected, new.predicate.expected
    if old_value == new_value:
        old_value, new_value = old.predicate.subject, new.predicate.subject
    old_formatter, new_formatter, difference = create_formatter(old), create_formatter(new), None
    while old_value != new_value:
        old_text, new_text = old_formatter.describe_value(old_value), new_formatter.describe_value(new_value)
        if old_text and new_text and old_text != new_text:
            difference = f"{old_text} is now {new_text}"
        if not _has_same_shape(old_value, new_value):
            break
        children = zip(get_children(old_value), get_children(new_value), strict=True)
        old_value, new_value = next((pair for pair in children if pair[0] != pair[1]), (MISSING, MISSING))
    return difference


def _has_same_shape(old: AbstractValue, new: AbstractValue) -> bool:
    """Return whether the children of `old` and `new` correspond by index."""
    if old[KIND] != new[KIND] or len(old) != len(new):
        return False
    if old[KIND] == "map":
        old_keys, new_keys = (
            [get_operand(entry) for entry in get_children(value) if entry[KIND] == "pair"] for value in (old, new)
        )
        return old_keys == new_keys
    return True
