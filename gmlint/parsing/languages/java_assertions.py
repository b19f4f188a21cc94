"""Lowers the idioms of Truth, AssertJ and JUnit 5 to forms that the framework model describes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    NULL,
    TRUE,
    Expr,
    get_children,
    get_keyword_argument,
    get_last_name,
    get_positional_arguments,
)
from gmlint.parsing.desugaring import build_call
from gmlint.parsing.languages.shared_handlers import build_call_expression

if TYPE_CHECKING:
    from collections.abc import Sequence


_IMPLICIT_VALUES: dict[str, list[Expr]] = {
    "NullSource": [NULL],
    "EmptySource": [("str", "")],
    "NullAndEmptySource": [NULL, ("str", "")],
}
_NUMERIC_TYPES = ("int", "integer", "long", "short", "byte", "double", "float")
_ITEM: Expr = ("name", "item")


def lower_truth_call(name: str, receiver: Expr, arguments: list[Expr]) -> Expr:
    """Translate a Truth call to AssertJ. Some matchers take two calls, and `containsExactly` ignores the order."""
    match receiver:
        case ("call", _, ("attr", previous_name, opener), *previous_arguments):
            if (previous_name, name) == ("isWithin", "of"):
                return _build_method_call(opener, "isCloseTo", [*arguments, *previous_arguments])
            if name == "inOrder" and previous_name.startswith("containsExactlyInAnyOrder"):
                return _build_method_call(opener, previous_name.replace("InAnyOrder", ""), previous_arguments)
    if name == "containsExactly" and len(arguments) > 1:
        name = "containsExactlyInAnyOrder"
    elif name == "containsExactlyElementsIn":
        name = "containsExactlyInAnyOrderElementsOf"
    return _build_method_call(receiver, name, arguments)


def _build_method_call(receiver: Expr, name: str, arguments: Sequence[Expr] = ()) -> Expr:
    return build_call_expression(("attr", name, receiver), *arguments)


def lower_extracting_call(receiver: Expr, matcher: str, arguments: Sequence[Expr]) -> Expr:
    """Rewrite the `receiver` `assertThat(x).extracting(A::b)` to `assertThat(x.b())`. Return any other unchanged."""
    match receiver:
        case ("call", _, ("attr", "extracting", ("call", label, opener, subject)), *getters) if getters:
            if get_last_name(opener) == "assertThat" and all(getter[KIND] in ("attr", "str") for getter in getters):
                # Only the matcher shows whether the subject is a collection.
                has_tuples = any(argument[KIND] == "tuple" for argument in arguments)
                if matcher.startswith("contains") and (len(getters) == 1 or has_tuples):
                    return ("call", label, opener, ("each", "", _apply_getters(_ITEM, getters), subject, TRUE, _ITEM))
                return ("call", label, opener, _apply_getters(subject, getters))
    return receiver


def _apply_getters(subject: Expr, getters: Sequence[Expr]) -> Expr:
    """Apply each of `getters`, a method reference or a property name, to `subject`."""
    values: list[Expr] = [
        ("attr", getter[LABEL], subject) if getter[KIND] == "str" else _build_method_call(subject, getter[LABEL])
        for getter in getters
    ]
    return values[0] if len(values) == 1 else ("list", "", *values)


def lower_argument_source(annotation: Expr, method_name: str, parameter_types: Sequence[str]) -> Expr:
    """Make the parameter sets of a JUnit 5 source `annotation` explicit. Return any other annotation unchanged."""
    name = get_last_name(annotation)
    if name in _IMPLICIT_VALUES:
        return build_call("ValueSource", ("list", "", *_IMPLICIT_VALUES[name]))
    if name == "MethodSource" and annotation[KIND] != "call":
        return build_call(name, ("str", method_name))
    if name == "CsvSource" and annotation[KIND] == "call":
        return build_call(name, ("list", "", *_parse_csv_source(annotation, parameter_types)))
    return annotation


def _parse_csv_source(annotation: Expr, parameter_types: Sequence[str]) -> list[Expr]:
    content = get_keyword_argument(annotation, "textBlock") or next(iter(get_positional_arguments(annotation)), MISSING)
    items = get_children(content) if content[KIND] == "list" else [content]
    option = get_keyword_argument(annotation, "delimiter") or get_keyword_argument(annotation, "delimiterString")
    delimiter = (option and option[KIND] == "str" and option[LABEL]) or ","
    lines = [line for item in items if item[KIND] == "str" for line in item[LABEL].split("\n")]
    return [
        ("tuple", "", *map(_parse_csv_field, _split_csv_line(line, delimiter), parameter_types))
        for line in lines
        if line.strip() and not line.lstrip().startswith("#")
    ]


def _split_csv_line(line: str, delimiter: str) -> list[str]:
    fields: list[str] = []
    for text in line.split(delimiter):
        if fields and fields[-1].lstrip().startswith("'") and fields[-1].count("'") % 2:
            fields[-1] += delimiter + text
        else:
            fields.append(text)
    return fields


def _parse_csv_field(text: str, type_name: str) -> Expr:
    text = text.strip()
    if not text:
        return NULL
    if type_name == "String" or text[0] in "'\"":
        return ("str", text.strip("'\""))
    if text in ("true", "false"):
        return ("bool", text == "true")
    if type_name.lower() not in _NUMERIC_TYPES:
        return ("attr", text, ("name", type_name)) if text.isupper() else ("str", text)
    try:
        return ("num", float(text) if "." in text else int(text))
    except ValueError:
        return ("str", text)
