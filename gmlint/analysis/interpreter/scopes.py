"""Lexical scopes of files, classes, suites and function calls, and the closures that capture them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, get_children, get_operand, walk_expression

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.ir.expressions import AbstractValue, Expr, ExprT
    from gmlint.ir.statements import Definition, Stmt
    from gmlint.parsing.module import ParsedModule

#: The object that the runner passes to a test, such as Go's `*testing.T`, whatever the parameter is named.
TEST_CONTEXT: Expr = ("name", "t")


class Scope:
    """A lexical scope. `values` maps names to evaluated values, and `bindings` to statements to evaluate on demand."""

    __slots__ = (
        "bindings",
        "class_definition",
        "collection_calls",
        "hooks",
        "module",
        "parent",
        "setup_statements",
        "values",
    )

    def __init__(self, module: ParsedModule, parent: Scope | None, class_definition: Definition | None = None) -> None:
        self.module = module
        self.parent = parent
        #: The class whose body this scope is.
        self.class_definition = class_definition
        self.values: dict[str, AbstractValue] = {}
        self.bindings: dict[str, Stmt] = {}
        #: The setup and teardown functions of each test in this scope.
        self.hooks: Sequence[Definition] = ()
        #: The calls that run once, during test collection.
        self.collection_calls: Sequence[Stmt] = ()
        #: The statements of any kind that skip or mock during test collection.
        self.setup_statements: Sequence[Stmt] = ()

    def declare(self, body: Sequence[Stmt]) -> Scope:
        """Add the bindings of `body`. The last binding of a name wins, and among branches the first branch does."""
        for statement in body:
            if statement.definition:
                self.bindings[statement.definition.name] = statement
            elif statement.kind in ("assign", "import"):
                self.bindings.update(dict.fromkeys(get_bound_names(statement.target), statement))
            elif statement.kind in ("if", "try", "with", "other"):
                for clause in reversed(statement.clauses):
                    self.declare(clause.body)
                self.declare(statement.body)
        return self

    def get_scope_chain(self) -> list[Scope]:
        """Return this scope and its ancestors, innermost first."""
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain

    def find_class_scope(self) -> Scope | None:
        """Return the body of the innermost enclosing class."""
        scope: Scope | None = self
        while scope and not scope.class_definition:
            scope = scope.parent
        return scope

    def find_binding(self, name: str) -> Stmt | None:
        scope: Scope | None = self
        while scope and name not in scope.bindings:
            scope = scope.parent
        return scope.bindings[name] if scope else None

    def resolve_alias(self, expression: ExprT) -> ExprT:
        """Substitute imports and plain aliases at the root of `expression`, without evaluating anything."""
        visited = set()
        while expression not in visited:
            visited.add(expression)
            if expression[KIND] == "attr":
                return ("attr", expression[LABEL], self.resolve_alias(get_operand(expression)))
            statement = self.find_binding(expression[LABEL]) if expression[KIND] == "name" else None
            if not statement or statement.definition or statement.value == MISSING:
                break
            if statement.target[KIND] == "map":
                return _resolve_destructured_import(statement, expression) or expression
            if statement.target != expression or expression in walk_expression(statement.value):
                break
            if statement.kind == "import" or statement.value[KIND] != "name":
                return statement.value
            expression = statement.value
        return expression


def _resolve_destructured_import(statement: Stmt, name: AbstractValue) -> Expr | None:
    for entry in get_children(statement.target) if statement.kind == "import" else ():
        match entry:
            case ("pair", _, key, target) if target == name:
                return ("attr", key[LABEL], statement.value)
    return None


def get_bound_names(target: Expr) -> list[str]:
    """Return the names that an assignment to `target` binds. An export counts as a name of the module."""
    if target[KIND] == "name":
        return [target[LABEL]]
    if target[KIND] == "attr":
        receiver = get_operand(target)
        is_export = (receiver[KIND], receiver[LABEL]) in (("name", "exports"), ("attr", "exports"), ("name", "module"))
        return [target[LABEL]] if is_export else []
    return [] if target[KIND] == "index" else [node[LABEL] for node in walk_expression(target) if node[KIND] == "name"]


def is_module_declaration(statement: Stmt) -> bool:
    """Return whether `statement` adds another file to the build, as Rust's `mod name;` does."""
    return statement.kind == "class" and bool(
        statement.definition and "bodiless" in statement.definition.signature.modifiers
    )


class Closure:
    """A function or class with its defining scope: the label of a `fn` or `class` value."""

    __slots__ = ("class_scope", "function", "is_referenced", "scope", "was_called")

    def __init__(self, function: Definition, scope: Scope) -> None:
        self.function = function
        self.scope = scope
        self.class_scope: Scope | None = None
        self.is_referenced = False
        self.was_called = False

    def get_class_scope(self) -> Scope:
        if self.class_scope is None:
            self.class_scope = Scope(self.scope.module, self.scope, self.function).declare(self.function.body)
        return self.class_scope

    def select_overload(self, argument_count: int) -> Closure:
        """Return the method of the same name that has `argument_count` parameters, or else this one."""
        class_definition = self.scope.class_definition
        if not class_definition or len(self.function.signature.parameters) == argument_count:
            return self
        for statement in class_definition.body:
            method = statement.definition
            if method and method.name == self.function.name and len(method.signature.parameters) == argument_count:
                return Closure(method, self.scope)
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Closure) and self.function == other.function

    def __hash__(self) -> int:
        return hash(self.function)


def get_closure(value: AbstractValue) -> Closure | None:
    """Return the closure of a `fn` value, or None for any other kind."""
    closure: Closure | None = value[LABEL] if value[KIND] == "fn" else None
    return closure
