"""Marks that skip, focus or retry a test, or expect it to fail."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.values import evaluate_condition
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    TRUE,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_keyword_argument,
    get_positional_arguments,
    make_value,
    replace_children,
    walk_expression,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.parsing.module import ParsedModule

MarkKind: TypeAlias = Literal["skip", "xfail", "only", "retry", "todo"]
_MARK_KINDS: dict[str, MarkKind] = {kind: kind for kind in get_args(MarkKind)}


class Mark:
    """A mark on a test, which applies if `condition` is true."""

    __slots__ = ("condition", "end", "kind", "marker_name", "module", "parameter_set", "reason", "start")

    def __init__(
        self,
        kind: MarkKind,
        condition: AbstractValue,
        marker_name: str,
        reason: str,
        module: ParsedModule,
        start: int,
        end: int,
    ) -> None:
        self.kind = kind
        self.condition = condition
        #: The name in the source, which locates the mark between `start` and `end`.
        self.marker_name = marker_name
        self.reason = reason
        self.module = module
        self.start = start
        self.end = end
        #: The one parameter set that the mark applies to, or None for all.
        self.parameter_set: AbstractValue | None = None


def build_mark(entry: str, call: AbstractValue, marker_name: str, module: ParsedModule, start: int, end: int) -> Mark:
    """`entry` is `KIND [MODE]` from the framework model. The mode says how `call` gives the condition."""
    kind, _, mode = entry.partition(" ")
    condition = _build_condition(mode, call, marker_name)
    if flags := load_framework_model(module.language.name).settings.get("build_flags"):
        condition = _substitute_build_flags(condition, flags)
    return Mark(_MARK_KINDS[kind], condition, marker_name, join_string_literals(call), module, start, end)


def _build_condition(mode: str, call: AbstractValue, marker_name: str) -> AbstractValue:
    if mode == "needs":
        return make_value("other", "needs", [("str", marker_name), *get_arguments(call)])
    if mode in ("with", "without"):
        variable: AbstractValue = ("call", "", ("name", "getenv"), get_keyword_argument(call, "named") or MISSING)
        return variable if mode == "with" else ("not", "", variable)
    if not mode or call[KIND] != "call":
        return TRUE
    condition = get_keyword_argument(call, "condition") or next(iter(get_positional_arguments(call)), MISSING)
    if condition == MISSING or (mode == "maybe" and condition[KIND] in ("str", "text")):
        return TRUE
    if condition[KIND] == "str" and condition[LABEL] != "True":
        # pytest evaluates a string condition as code.
        return ("other", condition[LABEL])
    return ("not", "", condition) if mode == "unless" else condition


def _substitute_build_flags(condition: AbstractValue, flags: dict[str, bool]) -> AbstractValue:
    """`flags` are the build flags that have the same value in every test run."""
    match condition:
        case ("name", name) if name in flags:
            return ("bool", flags[name])
        case ("not", _, *operands) | ("op", "and" | "or", *operands):
            return replace_children(condition, [_substitute_build_flags(operand, flags) for operand in operands])
    return condition


def join_string_literals(value: AbstractValue) -> str:
    return " ".join(node[LABEL] for node in walk_expression(value) if node[KIND] == "str")


def iter_decorator_marks(
    decorator: AbstractValue, framework: FrameworkModel, scope: Scope, start: int, end: int
) -> Iterator[Mark]:
    """Yield the marks of `decorator`, which may be a list of decorators."""
    if decorator[KIND] in ("list", "tuple"):
        for item in get_children(decorator):
            yield from iter_decorator_marks(item, framework, scope, start, end)
        return
    is_call = decorator[KIND] == "call"
    callee = get_callee(decorator) if is_call else decorator
    if callee[KIND] not in ("name", "attr"):
        return
    resolved = scope.resolve_alias(callee)
    marker = scope.resolve_alias(get_callee(resolved)) if resolved[KIND] == "call" else resolved
    if entry := framework.find_entry(framework.marks, marker):
        mark = build_mark(entry, decorator if is_call else resolved, callee[LABEL], scope.module, start, end)
        if evaluate_condition(mark.condition) is not False:
            yield mark
    elif is_call:
        yield from iter_option_marks(decorator, framework, scope.module, start, end)


def iter_option_marks(
    call: AbstractValue, framework: FrameworkModel, module: ParsedModule, start: int, end: int
) -> Iterator[Mark]:
    """Yield the marks among the options of a `call` that declares a test: `{skip: true}`, `Skip = "reason"`."""
    for option, entry in framework.settings.get("mark_options", {}).items():
        value = get_keyword_argument(call, option)
        if value is None or value == ("num", 0):
            continue
        kind, _, mode = entry.partition(" ")
        condition: AbstractValue = TRUE if value[KIND] in ("str", "text", "num") else value
        if mode == "unless":
            condition = TRUE if value == FALSE else ("not", "", value)
        yield Mark(_MARK_KINDS[kind], condition, option, join_string_literals(value), module, start, end)
