"""Finds the source text of an abstract value, so that a message quotes the user's code and never the IR.

This lowers code a second time, so call it only to format a finding.
"""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.scopes import Closure
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SCALAR_KINDS,
    get_children,
    get_last_name,
    get_operand,
    is_literal,
    walk_expression,
)
from gmlint.parsing.source_expressions import find_source_expressions

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable, Mapping

    from gmlint.ir.expressions import AbstractValue
    from gmlint.ir.statements import Definition
    from gmlint.parsing.module import ParsedModule

_NAME_SCORES = {"name": 2, "attr": 1}
# Lowering a larger file takes seconds, which a better quote does not justify.
_MAX_INDEXED_BYTES = 100_000
_INDEXED_NODE_COUNT = 6
_FUNCTION_KINDS = ("fn", "do", "class")


class SourceRange(NamedTuple):
    """The code of `module` between two byte offsets."""

    module: ParsedModule
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.module.source.slice(self.start, self.end)


def find_source_text(value: AbstractValue, ranges: Iterable[SourceRange]) -> str | None:
    """Return the expression that best matches the canonical `value`, from the first of `ranges` that has one."""
    for source_range in ranges:
        matcher = _ExpressionMatcher(load_framework_model(source_range.module.language.name).views)
        best_score, best_range = 0, None
        for candidate_range, expression in _list_candidates(source_range):
            score = matcher.score_match(expression, value) or 0
            if score > best_score:
                best_score, best_range = score, candidate_range
        if best_range:
            return best_range.text
    return None


def find_exact_source_text(value: AbstractValue, modules: Iterable[ParsedModule]) -> str | None:
    """Return an expression from anywhere in `modules` whose canonical form equals `value`."""
    for module in modules:
        if len(module.source.data) > _MAX_INDEXED_BYTES:
            continue
        for candidate_range, expression in _index_candidates(module).get(_get_index_key(value), ()):
            if expression == value:
                return candidate_range.text
    return None


def _get_index_key(value: AbstractValue) -> Hashable:
    """Hashing the whole of `value` would lower each function in it."""
    return tuple(
        (node[KIND], None if node[KIND] in _FUNCTION_KINDS else node[LABEL])
        for node in islice(walk_expression(value), _INDEXED_NODE_COUNT)
    )


@lru_cache(maxsize=4)
def _index_candidates(module: ParsedModule) -> dict[Hashable, list[tuple[SourceRange, AbstractValue]]]:
    index = defaultdict(list)
    for candidate_range, expression in _list_candidates(SourceRange(module, 0, len(module.source.data))):
        index[_get_index_key(expression)].append((candidate_range, expression))
    return index


@lru_cache(maxsize=16)
def _list_candidates(source_range: SourceRange) -> list[tuple[SourceRange, AbstractValue]]:
    return [
        (SourceRange(source_range.module, start, end), canonicalize_value(expression))
        for start, end, expression in find_source_expressions(*source_range)
    ]


class _ExpressionMatcher:
    """Matches lowered syntax with the value that the interpreter may have computed from it."""

    def __init__(self, views: Mapping[str, str]) -> None:
        self._views = views

    def score_match(self, expression: AbstractValue, value: AbstractValue) -> int | None:
        """Return a score for the names and literals that the two have in common, or None if they conflict."""
        match value:
            case ("like", _, operand, *_) | ("other", "variable" | "cell", operand, *_):
                return self.score_match(expression, operand)
            case ("other", int(), callee, *_):
                # The digest of a large call keeps only its callee.
                return self._score_operand(get_operand(expression), callee) if expression[KIND] == "call" else None
            case ("name", name):
                # The canonical form of an imported member is its bare name.
                return _NAME_SCORES.get(expression[KIND]) if expression[LABEL] == name else None
            case ("attr", name, receiver) if expression[KIND] == "call":
                return self._score_lookup(expression, name, receiver)
            case ("fn", function):
                # The condition of a mark is not interpreted, so a function in it has no closure.
                definition: Definition = function.function if isinstance(function, Closure) else function
                return 1 if expression[KIND] == "fn" and expression[LABEL].start == definition.start else None
            case ("len", _, operand):
                return self._score_length(expression, operand)
        return self._score_children(expression, value)

    def _score_children(self, expression: AbstractValue, value: AbstractValue) -> int | None:
        if expression[KIND] != value[KIND] or len(expression) != len(value) or expression[LABEL] != value[LABEL]:
            return None
        total = int(value[KIND] in (*SCALAR_KINDS, "attr") or not get_children(value))
        for child, child_value in zip(get_children(expression), get_children(value), strict=True):
            if (score := self._score_operand(child, child_value)) is None:
                return None
            total += score
        # A literal is quoted where it is written out, and not where it is assembled from variables.
        return None if is_literal(value) and not is_literal(expression) else total

    def _score_operand(self, expression: AbstractValue, value: AbstractValue) -> int | None:
        """Like `score_match`, but also accept, with a score of 0, what the interpreter resolves or folds."""
        if (score := self.score_match(expression, value)) is not None:
            return score
        match expression:
            case ("name", _) | ("attr", _, ("name", _)) if value[KIND] not in ("name", "attr"):
                return 0
            case ("name", _) if value[KIND] == "attr":
                return 0
            case ("op" | "text" | "index", *_) if value[KIND] in SCALAR_KINDS:
                return 0
            case ("call", _, ("attr", _, receiver)) if value[KIND] not in ("name", "attr"):
                # A conversion such as `.unwrap()` evaluates to its receiver.
                return self.score_match(receiver, value)
        return None

    def _score_lookup(self, call: AbstractValue, key: str, receiver: AbstractValue) -> int | None:
        """Match a call that the interpreter reads as a member, such as `environ.get("CI")`."""
        match call:
            case ("call", _, ("attr", _, operand), ("str", argument)) if argument == key:
                score = self._score_operand(operand, receiver)
                return None if score is None else score + 1
        return None

    def _score_length(self, expression: AbstractValue, collection: AbstractValue) -> int | None:
        if self._views.get(get_last_name(expression)) != "len":
            return None
        match expression:
            case ("attr", _, operand) | ("call", _, ("attr", _, operand)) | ("call", _, ("name", _), operand):
                score = self._score_operand(operand, collection)
                return None if score is None else score + 1
        return None
