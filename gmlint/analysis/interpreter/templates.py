"""Parses the assertion templates of `rules/languages/`, such as `eq len($s) $0`, and evaluates their operands.

A template is a list of clauses separated by `;`. Each is `[not] RELATION SUBJECT [EXPECTED [ABSOLUTE RELATIVE]]`, and
is omitted if the call lacks an argument that it needs. An operand is one of:

- `$s` (the receiver, or the subject of a chain), `$0` (a positional argument), `$name` (a keyword argument), `$*` (all
  arguments as a list), `$1*` (those from the second on), `$last`;
- a number, `true`, `false`, `null`, `undefined`, `any` (no particular value), `'text'`, `[]` or a `Name`;
- `a|b`: the first alternative that the call supplies;
- `x.member`, `at(x,key)`, `call(f,arguments)`, `times(a,b)`, `digits(n)` (half of 10 to the power of -n), `before(n)`
  (n - 1), `negated(flag)`, `only(x)` (0 if x is supplied), `without(map,keys)`, `masked(record,options)`;
- `KIND(x)`, an abstract value of that kind, such as `len(x)`, `list(x)` or `error(x)`.

Besides those of `Predicate`, there are three relations. `fits` applies a matcher that is passed as a value, `is` does
the same but also accepts a plain value, and `relaxed` records a flag that loosens a comparison.

An entry may also be a table of overloads, from argument kinds to templates: `"num str"`, with `_` for any kind and
`"*"` as the default.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeAlias, get_args

from gmlint.analysis.interpreter.predicates import ZERO
from gmlint.analysis.interpreter.values import dereference_variable, fold_operation, get_member
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    NULL,
    TRUE,
    WILDCARD,
    AbstractValue,
    ValueKind,
    get_arguments,
    get_children,
    get_keyword_argument,
    get_operand,
    get_positional_arguments,
    make_value,
    replace_children,
    walk_expression,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

TemplateEntry: TypeAlias = str | dict[str, str]

_CONSTANTS: dict[str, AbstractValue] = {
    "true": TRUE,
    "false": FALSE,
    "null": NULL,
    "undefined": ("null", "undefined"),
    "any": MISSING,
    "[]": ("list", ""),
}
_VALUE_KINDS: dict[str, ValueKind] = {kind: kind for kind in get_args(ValueKind)}


def select_template(entry: TemplateEntry, call: AbstractValue) -> str:
    if isinstance(entry, str):
        return entry
    kinds = tuple([dereference_variable(argument)[KIND] for argument in get_positional_arguments(call)])
    return entry.get(_resolve_overload(tuple(entry), kinds), "")


@lru_cache(maxsize=1024)
def _resolve_overload(signatures: tuple[str, ...], argument_kinds: tuple[str, ...]) -> str:
    kinds = ["str" if kind == "text" else kind for kind in argument_kinds]
    for signature in signatures:
        patterns = signature.split()
        if len(patterns) == len(kinds) and all(
            pattern in (kind, "_") for pattern, kind in zip(patterns, kinds, strict=True)
        ):
            return signature
    return "*"


def instantiate_template(
    template: str, subject: AbstractValue | None, call: AbstractValue
) -> Iterator[tuple[bool, str, list[AbstractValue]]]:
    """Yield the negation flag, the relation and the operands of each clause whose operands `call` supplies."""
    for negated, relation, sources in _parse_template(template):
        if (operands := _evaluate_operands(sources, subject, call)) is not None:
            yield negated, relation, operands


@cache
def _parse_template(template: str) -> list[tuple[bool, str, list[str]]]:
    clauses = []
    for tokens in filter(None, map(str.split, template.split(";"))):
        negated = tokens[0] == "not"
        relation, *operands = tokens[1:] if negated else tokens
        clauses.append((negated, relation, operands))
    return clauses


@cache
def _split_outside_parentheses(source: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    for character in source:
        depth += (character == "(") - (character == ")")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _evaluate_operands(
    sources: list[str], subject: AbstractValue | None, call: AbstractValue
) -> list[AbstractValue] | None:
    operands = [operand for source in sources if (operand := evaluate_template_operand(source, subject, call))]
    return operands if len(operands) == len(sources) else None


def evaluate_template_operand(source: str, subject: AbstractValue | None, call: AbstractValue) -> AbstractValue | None:
    """Return the value of the operand `source`, or None if it needs an argument that `call` lacks."""
    if source == "$s":
        return subject
    if "|" in source and len(choices := _split_outside_parentheses(source, "|")) > 1:
        return next(filter(None, (evaluate_template_operand(choice, subject, call) for choice in choices)), None)
    if source[0].isdigit() or source[0] == "-":
        return ("num", int(source) if source.lstrip("-").isdigit() else float(source))
    if "." in source and len(path := _split_outside_parentheses(source, ".")) > 1:
        receiver = evaluate_template_operand(".".join(path[:-1]), subject, call)
        return receiver and get_member(receiver, ("str", path[-1]))
    if source[0] == "$":
        return _get_argument(source[1:], call)
    if source[-1] == ")":
        name, _, argument_list = source[:-1].partition("(")
        arguments = _evaluate_operands(_split_outside_parentheses(argument_list, ","), subject, call)
        return _call_builtin(name, arguments) if arguments else None
    return ("name", source) if source[0].isupper() else _CONSTANTS.get(source) or ("str", source.strip("'"))


def _get_argument(name: str, call: AbstractValue) -> AbstractValue | None:
    if name.endswith("*"):
        return ("list", "", *get_arguments(call)[int(name[:-1] or 0) :])
    positional = get_positional_arguments(call)
    if name == "last":
        return positional[-1] if positional else None
    if name.isdigit():
        return positional[int(name)] if int(name) < len(positional) else None
    # An object in the first position is data, not options.
    options = [argument for index, argument in enumerate(get_arguments(call)) if index or argument[KIND] == "kw"]
    return get_keyword_argument(make_value("call", "", [MISSING, *options]), name)


def _call_builtin(name: str, arguments: list[AbstractValue]) -> AbstractValue:
    match name, arguments:
        case "at", [receiver, key]:
            if key[KIND] != "str":
                return get_member(receiver, key)
            for member_name in key[LABEL].split("."):
                receiver = get_member(receiver, ("str", member_name))
            return receiver
        case "call", [callee, argument_list]:
            return make_value("call", "", [callee, *get_children(argument_list)])
        case "masked", [record, options]:
            return _mask_fields(record, options)
        case "without", [mapping, keys]:
            return _remove_keys(mapping, get_children(keys))
        case "only", _:
            return ZERO
        case "before", [number]:
            return fold_operation("-", number, ("num", 1))
        case "negated", [flag]:
            return FALSE if flag == TRUE else TRUE
        case "digits", [count]:
            return fold_operation("/", fold_operation("**", ("num", 10), fold_operation("-", ZERO, count)), ("num", 2))
        case "times", [left, right]:
            return fold_operation("*", left, right)
    return make_value(_VALUE_KINDS[name], "", arguments)


def _mask_fields(value: AbstractValue, options: AbstractValue) -> AbstractValue:
    """Replace the fields of a record that `options` names by wildcards."""
    masked_keys, record = set(walk_expression(options)), dereference_variable(value)
    if record[KIND] != "map" or not get_children(options):
        return value
    entries = list(get_children(record))
    for index, entry in enumerate(entries):
        if get_children(entry) and get_operand(entry) in masked_keys:
            entries[index] = replace_children(entry, [get_operand(entry), WILDCARD])
    return replace_children(record, entries)


def _remove_keys(value: AbstractValue, keys: tuple[AbstractValue, ...]) -> AbstractValue:
    mapping = dereference_variable(value)
    if mapping[KIND] != "map":
        return value
    entries = [entry for entry in get_children(mapping) if entry[KIND] != "pair" or get_operand(entry) not in keys]
    return replace_children(mapping, entries)
