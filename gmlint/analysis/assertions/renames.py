"""Detects subjects that differ in one renamed identifier."""

from __future__ import annotations

from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.ir.expressions import KIND, LABEL, AbstractValue, get_children, make_value, walk_expression

_IDENTIFIER_KINDS = ("name", "attr")
_RENAMED_KINDS = (*_IDENTIFIER_KINDS, "kw", "str")


def detect_rename(old: AbstractValue, new: AbstractValue) -> tuple[str, str] | None:
    """Return the old and the new name, if `old` and `new` differ in exactly one name."""
    renames = set()
    for old_node, new_node in zip(walk_expression(old), walk_expression(new), strict=False):
        if old_node[KIND] != new_node[KIND] or len(old_node) != len(new_node):
            return None
        if old_node[LABEL] != new_node[LABEL]:
            if old_node[KIND] not in _IDENTIFIER_KINDS:
                return None
            renames.add((old_node[LABEL], new_node[LABEL]))
    return renames.pop() if len(renames) == 1 else None


def get_shape_key(value: AbstractValue) -> tuple[object, ...]:
    """Return a key that is equal for two values if `detect_rename` can relate them."""
    return tuple(
        (node[KIND], len(node), None if node[KIND] in _IDENTIFIER_KINDS else node[LABEL])
        for node in walk_expression(value)
    )


def apply_rename(predicate: Predicate, old_name: str, new_name: str) -> Predicate:
    def rename_value(value: AbstractValue) -> AbstractValue:
        label = new_name if value[KIND] in _RENAMED_KINDS and value[LABEL] == old_name else value[LABEL]
        return make_value(value[KIND], label, map(rename_value, get_children(value)))

    subject, expected = rename_value(predicate.subject), rename_value(predicate.expected)
    alternatives = tuple([apply_rename(part, old_name, new_name) for part in parts] for parts in predicate.alternatives)
    return Predicate(predicate.relation, subject, expected, predicate.negated, predicate.tolerance, alternatives)
