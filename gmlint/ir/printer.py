"""Prints the IR. The output is hashed into stored fingerprints, so it must not change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, AbstractValue, get_children

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.ir.statements import Stmt

_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "map": "{}"}
_TEMPLATES = {
    "attr": "{1}.{0}",
    "kw": "{0}={1}",
    "index": "{1}[{2}]",
    "pair": "{1}: {2}",
    "op": "{1} {0} {2}",
    "assign": "{1} {0} {2}",
    "cond": "{2} if {1} else {3}",
    "each": "{1} for each of {2}",
    "regex": "/{0}/",
}


def unparse_expression(expression: AbstractValue) -> str:
    kind, label = expression[KIND], expression[LABEL]
    if kind in ("fn", "do"):
        parameters = ", ".join(unparse_expression(target) for target, _ in label.signature.parameters)
        return f"({parameters}) => {{{'; '.join(line.strip() for line in unparse_statements(label.body))}}}"
    parts = [unparse_expression(child) for child in get_children(expression)]
    if kind in _TEMPLATES:
        return _TEMPLATES[kind].format(label, *parts)
    if kind in _BRACKETS:
        return f"{label}{_BRACKETS[kind][0]}{', '.join(parts)}{_BRACKETS[kind][1]}"
    if kind == "call":
        return f"{parts[0]}({', '.join(parts[1:])})"
    if kind == "str":
        return repr(label)
    if kind in ("bool", "null"):
        return str("null" if label is None else label).lower()
    return f"{label or kind}({', '.join(parts)})" if parts else str(label)


def unparse_statements(body: Sequence[Stmt], indent: str = "") -> Iterator[str]:
    """Yield a line for each statement of `body`, indented by its nesting depth."""
    for statement in body:
        words: list[str] = [statement.kind]
        if statement.target != MISSING:
            words += [unparse_expression(statement.target), "="]
        if statement.value != MISSING:
            words.append(unparse_expression(statement.value))
        nested = [*statement.body, *statement.clauses]
        if definition := statement.definition:
            signature = definition.signature
            parameters = [
                unparse_expression(target) + ("" if default == MISSING else f"={unparse_expression(default)}")
                for target, default in signature.parameters
            ]
            words.append(f"{definition.name}({', '.join([*parameters, *map(unparse_expression, signature.bases)])})")
            words += [
                *signature.modifiers,
                *[f"@{unparse_expression(decorator)}" for decorator in signature.decorators],
            ]
            nested = definition.body
        yield indent + " ".join(words)
        yield from unparse_statements(nested, indent + "  ")
