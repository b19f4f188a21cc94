"""The expression IR, which is the same for every language.

An expression is a tagged tuple `(kind, label, *children)`. Tuples make hashing and comparison cheap, and an expression
has no source position, so layout never changes it. Read one with `match`, the accessors, `[KIND]` or `[LABEL]`.

| Kind | Label | Children |
|---|---|---|
| `name` | the identifier; `self` for every spelling of it | |
| `str` `num` `bool` `null` `regex` | the value | |
| `module` | the module specifier of an import | |
| `attr` | the member name | the receiver |
| `index` | | the receiver, the key |
| `call` | | the callee, then the arguments. `new` is a call, and a macro's name ends in `!` |
| `kw` | the name of a keyword argument | its value |
| `list` `tuple` `set` | | the items |
| `map` | the type of a struct literal | `pair` and `spread` expressions |
| `pair` | | the key (a `str` for a bare identifier), the value |
| `text` | | the parts of an interpolated string |
| `op` | `==` `!=` `is` `is not` `in` `not in` `and` `or` `isinstance`, or the operator as written | left, right |
| `not` `await` `spread` `yield` | | the operand |
| `try` | | an expression whose error propagates to the caller, as with Rust's `?` |
| `each` | | a comprehension: the element, the iterable, the condition, the target |
| `item` | | a collection; the expression represents any one of its items |
| `cond` | | the condition, the true branch, the false branch |
| `assign` | the operator | the target, the value |
| `fn` | a `Definition` | |
| `do` | a `Definition` that runs immediately: a block, `if` or `match` used as a value | |
| `other` | the grammar's node type, or the source text | any subexpressions |

The abstract interpreter's values have the same shape and more kinds. mypy accepts an `Expr` as an `AbstractValue`, and
rejects the reverse.

| Kind | Label | Represents |
|---|---|---|
| `held` | a variable name | a variable initialised to the literal in its child; other code may have mutated it |
| `len` | | the length of its child |
| `each` | | a comprehension with `item` in place of the target, which is omitted |
| `given` | a parameter index | a parameter of a callback |
| `error` | | the error that its child raises |
| `like` | the text of a matcher's template | any value that the matcher accepts; the child is the matcher's call |
| `call` | `nullable` | a query that returns null when it finds nothing |
| `fn` `class` | a `Closure` | a function or class of the test code; digests and truncations use other labels |
| `chain` | an `AssertionChain` | a fluent assertion that is not complete yet |
| `context` | an assertion template | a context manager that asserts on its block; the child is the call that made it |
| `queries` | | the number of database queries that its child runs |
| `other` | `raised` | the path condition of an exception handler; the optional child is the action that raised |
| `other` | `unordered` `absolute` | a view of its child: its items in any order, or its absolute value |
| `other` | `variable` | the current value of the variable that its child names |
| `other` | `needs` | a skip condition on the environment; the children are the marker's name and its arguments |
| `other` | `too deep`, `other tests` or a digest | a value that the interpreter does not track |

The `repr` of some expressions is hashed into stored fingerprints, so the spelling of a kind is part of that format.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Final, Literal, TypeAlias, TypeVar

ExprKind: TypeAlias = Literal[
    "name", "str", "num", "bool", "null", "regex", "module", "attr", "index", "call", "kw", "list", "tuple", "set",
    "map", "pair", "text", "op", "not", "await", "spread", "yield", "try", "each", "cond", "assign", "fn", "do",
    "item", "other",
]  # fmt: skip
ValueKind: TypeAlias = Literal[
    ExprKind, "held", "len", "given", "error", "like", "class", "chain", "context", "queries"
]

Expr: TypeAlias = tuple[ExprKind, Any, *tuple["Expr", ...]]
AbstractValue: TypeAlias = tuple[ValueKind, Any, *tuple["AbstractValue", ...]]
#: For functions that return syntax when given syntax, and abstract values when given abstract values.
ExprT = TypeVar("ExprT", Expr, AbstractValue)

#: Tuple indexes. They are constants and not functions because the interpreter reads them millions of times.
KIND: Final = 0
LABEL: Final = 1

NULL: Expr = ("null", None)
TRUE: Expr = ("bool", True)
FALSE: Expr = ("bool", False)
SELF: Expr = ("name", "self")
#: In a pattern, matches any value.
WILDCARD: Expr = ("name", "_")
#: The value or target of a statement that has none.
MISSING: Expr = ("other", "")

SCALAR_KINDS: frozenset[ExprKind] = frozenset({"str", "num", "bool", "null", "regex"})
SEQUENCE_KINDS: frozenset[ExprKind] = frozenset({"list", "tuple", "set"})
_CONTAINER_KINDS = SEQUENCE_KINDS | {"map", "pair"}


def make_expression(kind: ExprKind, label: object, children: Iterable[Expr]) -> Expr:
    """Build an expression. mypy cannot infer a tuple display that unpacks more than one iterable."""
    return (kind, label, *children)


def make_value(kind: ValueKind, label: object, children: Iterable[AbstractValue]) -> AbstractValue:
    return (kind, label, *children)


def replace_children(expression: ExprT, children: Iterable[ExprT]) -> ExprT:
    return (expression[KIND], expression[LABEL], *children)  # type: ignore[return-value]


def get_children(expression: ExprT) -> tuple[ExprT, ...]:
    return expression[2:]


def get_operand(expression: ExprT) -> ExprT:
    """Return the first child: the operand of a unary kind, the receiver of `attr` or `index`, the value of `kw`."""
    return expression[2]  # type: ignore[misc, no-any-return]


def get_callee(call: ExprT) -> ExprT:
    return call[2]  # type: ignore[misc, no-any-return]


def get_arguments(call: ExprT) -> tuple[ExprT, ...]:
    """Return the positional and keyword arguments of `call`, in source order."""
    return call[3:]  # type: ignore[misc, no-any-return]


def get_positional_arguments(call: ExprT) -> list[ExprT]:
    return [argument for argument in get_arguments(call) if argument[KIND] != "kw"]


def get_keyword_argument(call: ExprT, name: str) -> ExprT | None:
    """Return the argument `name`, whether it is passed as a keyword or in an options object."""
    for argument in get_arguments(call):
        if argument[KIND] == "kw" and argument[LABEL] == name:
            return get_operand(argument)
        if argument[KIND] == "map" and (value := get_map_value(argument, ("str", name))):
            return value
    return None


def get_map_value(mapping: ExprT, key: AbstractValue) -> ExprT | None:
    for entry in get_children(mapping):
        match entry:
            case ("pair", _, entry_key, value) if entry_key == key:
                return value
    return None


def get_map_entries(mapping: ExprT) -> list[tuple[ExprT, ...]]:
    """Return the key and the value of each `pair` in `mapping`."""
    return [get_children(entry) for entry in get_children(mapping) if entry[KIND] == "pair"]


def walk_expression(expression: ExprT) -> Iterator[ExprT]:
    """Yield `expression` and its descendants in preorder, without entering the body of a `fn` or `do`."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        if len(node) > 2:
            stack += node[:1:-1]


def is_literal(expression: AbstractValue) -> bool:
    """Return whether `expression` is a scalar, or a container of literals."""
    kind = expression[KIND]
    return kind in SCALAR_KINDS or (kind in _CONTAINER_KINDS and all(map(is_literal, get_children(expression))))


def get_dotted_name(expression: AbstractValue) -> str:
    """Return `a.b.c` for a chain of names, `.c` if the chain starts at another kind, and otherwise ""."""
    kind = expression[KIND]
    if kind == "attr":
        return f"{get_dotted_name(get_operand(expression))}.{expression[LABEL]}"
    return expression[LABEL] if kind in ("name", "module") else ""


def get_last_name(expression: AbstractValue) -> str:
    """Return `c` for both `a.b.c` and `a.b.c(x)`."""
    while expression[KIND] in ("call", "await", "try"):
        expression = get_operand(expression)
    return expression[LABEL] if expression[KIND] in ("name", "attr", "module") else ""


def is_larger_than(expression: AbstractValue, node_count: int) -> bool:
    """Return whether `expression` has more than `node_count` nodes, without visiting the rest."""
    nodes = [expression]
    for node in nodes:
        nodes += node[2:]
        if len(nodes) > node_count:
            return True
    return False
