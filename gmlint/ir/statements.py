"""The statement and definition IR, which is the same for every language."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

from gmlint.ir.expressions import KIND, LABEL, MISSING, Expr, make_expression, walk_expression

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    #: Given start and end byte offsets, returns whether the statement there is needed.
    RangeFilter = Callable[[int, int], bool]

StmtKind: TypeAlias = Literal[
    "expr", "return", "raise", "defer", "assert", "assign", "import", "if", "when", "else", "for", "while", "with",
    "try", "catch", "finally", "def", "class", "pass", "break", "continue", "other",
]  # fmt: skip


class Stmt:
    """One statement; `start` and `end` are byte offsets in `SourceFile.data`.

    | Kind | Parts |
    |---|---|
    | `expr` `return` `raise` `defer` | `value`. A body's last expression, where that is its result, is a `return` |
    | `assert` | `value` is the condition |
    | `assign` | `target` (a name, a member or a pattern of `tuple`, `list` and `map`), `value` |
    | `import` | as `assign`; `value` is a `module` or an `attr` of one, and a wildcard's target is the name `*` |
    | `if` | `clauses`: each `when` has its condition as `value`, and an `else` may end them. Also switch and match |
    | `for` | `target`, `value` (the iterable), `body` |
    | `while` | `value`, `body`. Also a counting loop |
    | `with` | `value`, `target`, `body`. Several resources nest |
    | `try` | `body`, `clauses`: `catch` (`value` is a `tuple` of types, empty for all; `target`), `else`, `finally` |
    | `def` `class` | `definition` |
    | `pass` `break` `continue` | none. `pass` is also `...` |
    | `other` | `value` and `body` hold whatever it contains |
    """

    __slots__ = ("body", "clauses", "definition", "end", "kind", "start", "target", "value")

    def __init__(
        self,
        kind: StmtKind,
        start: int,
        end: int,
        value: Expr = MISSING,
        target: Expr = MISSING,
        body: Sequence[Stmt] = (),
        clauses: Sequence[Stmt] = (),
        definition: Definition | None = None,
    ) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.value = value
        self.target = target
        self.body = body
        self.clauses = clauses
        self.definition = definition

    @property
    def key(self) -> Expr:
        """An expression that is equal for equal statements, whatever their position and layout."""
        definition: Expr = ("fn", self.definition) if self.definition else MISSING
        nested_keys = [statement.key for statement in (*self.body, *self.clauses)]
        return make_expression("other", self.kind, (self.target, self.value, definition, *nested_keys))


class Signature:
    """The parameters, decorators, modifiers, bases and return type of a definition."""

    __slots__ = ("bases", "decorators", "modifiers", "parameters", "return_type")

    def __init__(
        self,
        parameters: Sequence[tuple[Expr, Expr]] = (),
        decorators: Sequence[Expr] = (),
        modifiers: Sequence[str] = (),
        bases: Sequence[Expr] = (),
        return_type: str = "",
    ) -> None:
        #: Each is a target (a `name`, a pattern, or a `spread` of a name) and its default, or `MISSING`.
        self.parameters = parameters
        #: Decorators, annotations and attributes: a name, or a call.
        self.decorators = decorators
        #: Keywords as written (`async`, `abstract`, `public`), with `interface` for interfaces and traits,
        #: `namespace` for modules, and `bodiless` for a bare signature.
        self.modifiers = modifiers
        self.bases = bases
        #: The declared result type, as written.
        self.return_type = return_type


class Definition:
    """A function, lambda or class. Its signature and body are lowered on first use, since most are never read.

    `start` is that of the first decorator. A lambda's `name` is empty.
    """

    __slots__ = ("_body", "_key", "_lower_body", "_lower_signature", "_signature", "end", "name", "start")

    def __init__(
        self,
        name: str,
        start: int,
        end: int,
        lower_signature: Callable[[], Signature],
        body: Callable[[RangeFilter | None], list[Stmt]],
    ) -> None:
        self.name = name
        self.start = start
        self.end = end
        self._lower_signature = lower_signature
        self._lower_body = body
        self._signature: Signature | None = None
        self._body: list[Stmt] | None = None
        self._key: tuple[object, int] | None = None

    @property
    def signature(self) -> Signature:
        if self._signature is None:
            self._signature = self._lower_signature()
        return self._signature

    @property
    def body(self) -> list[Stmt]:
        """The statements, without comments and docstrings."""
        if self._body is None:
            self._body = self._lower_body(None)
        return self._body

    def get_partial_body(self, range_filter: RangeFilter) -> list[Stmt]:
        """Return at least the statements that `range_filter` accepts, without lowering the others."""
        return self._lower_body(range_filter) if self._body is None else self._body

    def _get_key(self) -> tuple[object, int]:
        if self._key is None:
            key = (tuple(self.signature.parameters), *[statement.key for statement in self.body])
            self._key = key, hash(key)
        return self._key

    def __eq__(self, other: object) -> bool:
        """Definitions with equal parameters and bodies are equal, so the expressions that contain them are too."""
        return self is other or (isinstance(other, Definition) and self._get_key() == other._get_key())

    def __repr__(self) -> str:
        """The default contains a memory address, which would make messages and fingerprints differ between runs."""
        return f"<definition {self.name}>"

    def __hash__(self) -> int:
        return self._get_key()[1]


def iter_nested_definitions(statement: Stmt) -> Iterator[Definition]:
    """Yield the definition of `statement` and each `fn` or `do` in its value, but none in its body or clauses."""
    if statement.definition:
        yield statement.definition
    for expression in walk_expression(statement.value):
        if expression[KIND] in ("fn", "do"):
            yield expression[LABEL]


def walk_statements(body: Sequence[Stmt], enter_definitions: bool = True) -> Iterator[Stmt]:
    """Yield every statement and clause in preorder. Without `enter_definitions`, enter only `do` blocks."""
    stack = list(reversed(body))
    while stack:
        statement = stack.pop()
        yield statement
        stack += reversed(statement.clauses)
        stack += reversed(statement.body)
        if enter_definitions:
            definitions = list(iter_nested_definitions(statement))
        else:
            definitions = [
                expression[LABEL] for expression in walk_expression(statement.value) if expression[KIND] == "do"
            ]
        for definition in reversed(definitions):
            stack += reversed(definition.body)


def walk_all_expressions(body: Sequence[Stmt]) -> Iterator[Expr]:
    """Yield every expression in `body`, at any depth."""
    for statement in walk_statements(body):
        yield from walk_expression(statement.target)
        yield from walk_expression(statement.value)
