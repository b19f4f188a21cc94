"""Builds the canonical assertions and stubs that the fluent call chains of matcher and mock libraries are lowered to.

A name that starts with `+` is synthetic and cannot occur in source code. `rules/languages/` defines its meaning.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_last_name,
    get_operand,
    is_larger_than,
    make_expression,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.desugaring import build_boolean_chain, build_call
from gmlint.parsing.languages.shared_handlers import build_call_expression

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    #: A member name in a call chain, and its arguments, or None if the member is not called.
    ChainLink = tuple[str, Sequence[Expr] | None]
    #: A comparison operator, and the number that the call count of a mock is compared with.
    CallCount = tuple[str, Expr]

NEVER: CallCount = ("==", ("num", 0))
ONCE: CallCount = ("==", ("num", 1))
TWICE: CallCount = ("==", ("num", 2))
AT_LEAST_ONCE: CallCount = (">=", ("num", 1))
# Each assertion repeats its subject, so nested chains could double the size of an expression at every level.
_MAX_SUBJECT_SIZE = 2000


def split_chain(expression: Expr) -> tuple[Expr, list[ChainLink]]:
    """Split `a.b(x).c` into its root and the links `a`, `b(x)` and `c`. The root is `MISSING` if `a` is a name."""
    links: list[ChainLink] = []
    while True:
        member, arguments = (
            (get_callee(expression), get_arguments(expression)) if expression[KIND] == "call" else (expression, None)
        )
        if member[KIND] not in ("attr", "name"):
            return expression, links[::-1]
        links.append((member[LABEL], arguments))
        expression = get_operand(member) if member[KIND] == "attr" else MISSING


def build_chain(root: Expr, links: Iterable[ChainLink]) -> Expr:
    """The inverse of `split_chain`."""
    chain = root
    for name, arguments in links:
        chain = ("name", name) if chain == MISSING else ("attr", name, chain)
        if arguments is not None:
            chain = build_call_expression(chain, *arguments)
    return chain


def limit_expression_size(subject: Expr) -> Expr:
    return ("other", "large") if is_larger_than(subject, _MAX_SUBJECT_SIZE) else subject


def build_matcher_assertion(
    subject: Expr, matcher: str, arguments: Sequence[Expr] | None, negated: bool = False
) -> Expr:
    """Build `+expect(subject).matcher(arguments)`, where `matcher` is a matcher of the framework model."""
    negation: list[ChainLink] = [("not", None)] if negated else []
    return build_chain(build_call("+expect", subject), [*negation, (matcher, arguments or ())])


def build_condition_assertion(condition: Expr, negated: bool = False) -> Expr:
    return build_matcher_assertion(condition, "+holds", (), negated)


def build_sequence_expression(effect: Expr, value: Expr) -> Expr:
    """Build an expression that evaluates `effect` and results in `value`, like C's comma operator."""
    return ("index", "", ("tuple", "", effect, value), ("num", 1))


def build_any_item(collection: Expr) -> Expr:
    """Return the subject of an assertion that applies to each item of `collection`."""
    return ("item", "", collection)


def call_if_function(expression: Expr) -> Expr:
    return ("call", "", expression) if expression[KIND] == "fn" else expression


def make_synthetic_name(kind: str, title: Expr) -> Expr:
    """Return the variable that holds the shared examples, dataset or matcher registered under the string `title`."""
    return ("name", "".join(char if char.isalnum() else "_" for char in f"{kind} {title[LABEL]}"))


def build_matcher_definition(
    title: Expr, block: Definition, subject: Expr, lower_body: Callable[[], list[Stmt]]
) -> Stmt:
    """Define the custom matcher `title` as a function of `subject` followed by the parameters of `block`."""

    def build_signature() -> Signature:
        return Signature([(subject, MISSING), *block.signature.parameters], modifiers=["extension"])

    name = make_synthetic_name("matcher", title)[LABEL]
    definition = Definition(name, block.start, block.end, build_signature, lambda range_filter: lower_body())
    return Stmt("def", block.start, block.end, definition=definition)


def build_call_assertion(mock: Expr, method: Expr, arguments: Sequence[Expr] | None, call_count: CallCount) -> Expr:
    """Assert that `method` of `mock` is called `call_count` times, and with `arguments` if there are any."""
    target: Expr = ("index", "", limit_expression_size(mock), method)
    operator, count = call_count
    count_condition: Expr = (
        ("attr", "called", target)
        if call_count == AT_LEAST_ONCE
        else ("op", operator, ("attr", "call_count", target), count)
    )
    if not arguments:
        return build_condition_assertion(count_condition)

    if call_count == NEVER:
        return build_condition_assertion(_build_called_with(target, arguments), negated=True)
    conditions = [] if call_count == AT_LEAST_ONCE else [count_condition]
    expected_arguments = list(arguments)
    for index, argument in enumerate(arguments):
        if not (predicate := _find_argument_predicate(argument)):
            continue
        definition: Definition = predicate[LABEL]
        if definition.body[0].value == TRUE:
            expected_arguments[index] = ("name", "anything")
        else:
            expected_arguments[index] = ("name", "fitting")
            conditions.append(("call", "", predicate, ("index", "", ("attr", "arguments", target), ("num", index))))
    conditions.append(_build_called_with(target, expected_arguments))
    return build_condition_assertion(build_boolean_chain("and", conditions))


def _build_called_with(target: Expr, arguments: Sequence[Expr]) -> Expr:
    return ("op", "in", make_expression("list", "", arguments), ("attr", "calls", target))


def _find_argument_predicate(argument: Expr) -> Expr | None:
    """Return the lambda in an argument matcher such as `It.Is(x => condition)`, if its body is a single `return`."""
    match argument:
        case ("call", _, _, ("fn", definition) as predicate, *_):
            is_matcher = get_last_name(argument) in load_table("languages/shared")["lowering"]["predicate_matchers"]
            if is_matcher and [statement.kind for statement in definition.body] == ["return"]:
                return predicate
    return None


def build_stub(receiver: Expr, method: Expr, *arguments: Expr) -> Expr:
    """Build the call that records that `method` of `receiver` is stubbed."""
    return build_call("+stub", receiver, method, *arguments)
