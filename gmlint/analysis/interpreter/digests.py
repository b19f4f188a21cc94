"""A digest of an abstract value that is the same in every process, unlike the salted `hash()`."""

from __future__ import annotations

from functools import lru_cache
from hashlib import blake2b

from gmlint.analysis.interpreter.scopes import Closure
from gmlint.analysis.interpreter.state import AssertionChain
from gmlint.ir.expressions import KIND, LABEL, AbstractValue, make_value, walk_expression
from gmlint.ir.statements import Definition


def compute_digest(value: AbstractValue) -> int:
    """Return a 64-bit digest of `value`. Equal values have equal digests."""
    nodes = [(node[KIND], _encode_label(node[LABEL]), len(node)) for node in walk_expression(value)]
    return int.from_bytes(blake2b(ascii(nodes).encode(), digest_size=8).digest(), "big")


def _encode_label(label: object) -> object:
    if isinstance(label, str) or label is None:
        return label
    if isinstance(label, int | float):
        # `1 == 1.0`, and Python refuses to format a very long integer in decimal.
        return label if isinstance(label, float) and not label.is_integer() else (hex(int(label)),)
    if isinstance(label, Closure | Definition):
        return _compute_function_digest(label.function if isinstance(label, Closure) else label)
    return compute_digest(label.subject) if isinstance(label, AssertionChain) else repr(label)


@lru_cache(maxsize=256)
def _compute_function_digest(function: Definition) -> int:
    parameters = [make_value("pair", "", parameter) for parameter in function.signature.parameters]
    return compute_digest(make_value("fn", "", parameters + [statement.key for statement in function.body]))
