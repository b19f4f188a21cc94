"""The results of test collection: tests, and the context that they inherit from their suites."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

from gmlint.ir.statements import Definition, Signature, Stmt

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gmlint.analysis.interpreter.marks import Mark
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.ir.expressions import Expr

    #: The `style`, `source` and `targets` arguments of `expand_parameter_sets`.
    Parametrization: TypeAlias = tuple[str, Expr, Sequence[Expr]]

#: `example` is a doctest, `script` the top level of a file, and `helper` any function that is not a test.
TestKind: TypeAlias = Literal["test", "example", "script", "helper"]


class SuiteContext:
    """What a test inherits from its enclosing classes and suites."""

    __slots__ = ("marks", "names", "parametrizations", "scope", "uncollected_reason")

    def __init__(
        self,
        scope: Scope,
        names: tuple[str, ...] = (),
        marks: tuple[Mark, ...] = (),
        parametrizations: tuple[Parametrization, ...] = (),
        uncollected_reason: str = "",
    ) -> None:
        self.scope = scope
        self.names = names
        self.marks = marks
        self.parametrizations = parametrizations
        #: Why the runner does not collect the test, or "" if it does.
        self.uncollected_reason = uncollected_reason

    def create_child(
        self,
        scope: Scope | None = None,
        name: str = "",
        marks: Sequence[Mark] = (),
        parametrizations: Sequence[Parametrization] = (),
        uncollected_reason: str = "",
    ) -> SuiteContext:
        names = (*self.names, name) if name else self.names
        inherited = (*self.marks, *marks), (*self.parametrizations, *parametrizations)
        return SuiteContext(scope or self.scope, names, *inherited, self.uncollected_reason or uncollected_reason)


class DecoratedSuiteContext(SuiteContext):
    """The context of one function. Its decorators are lowered lazily, since parameter data can be most of a file."""

    __slots__ = ("_parse_decorators", "parent")

    def __init__(
        self,
        parent: SuiteContext,
        uncollected_reason: str,
        parse_decorators: Callable[[], tuple[list[Mark], list[Parametrization]]],
    ) -> None:
        self.parent, self._parse_decorators = parent, parse_decorators
        self.scope, self.names = parent.scope, parent.names
        self.uncollected_reason = parent.uncollected_reason or uncollected_reason

    def __getattr__(self, name: str) -> object:
        """Fill the `marks` and `parametrizations` slots on the first access to either."""
        marks, parametrizations = self._parse_decorators()
        self.marks = (*self.parent.marks, *marks)
        self.parametrizations = (*self.parent.parametrizations, *parametrizations)
        return object.__getattribute__(self, name)


class CollectedTest:
    """A test or helper function, with its suite and its byte range in `module`."""

    __slots__ = ("end", "function", "kind", "module", "name", "start", "suite")

    def __init__(
        self, kind: TestKind, name: str, function: Definition, suite: SuiteContext, start: int, end: int
    ) -> None:
        self.kind = kind
        self.name = name
        self.function = function
        self.suite = suite
        self.module = suite.scope.module
        self.start = start
        self.end = end

    @property
    def text(self) -> bytes:
        return self.module.source.data[self.start : self.end]

    def __repr__(self) -> str:
        return f"<{self.kind} {self.module.path} {self.name}>"


def build_synthetic_function(body: list[Stmt], start: int, end: int) -> Definition:
    return Definition("", start, end, Signature, lambda _: body)
