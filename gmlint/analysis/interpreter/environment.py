"""Name resolution during one run of a test: variables, class members and imports."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from gmlint.analysis.interpreter.scopes import Closure, Scope, get_closure, is_module_declaration
from gmlint.analysis.interpreter.values import canonicalize_value, dereference_variable, get_member
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    SELF,
    TRUE,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    get_positional_arguments,
    is_larger_than,
    make_expression,
    make_value,
)

if TYPE_CHECKING:
    from collections.abc import Callable

    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt
    from gmlint.parsing.module import ParsedModule

_LITERAL_KINDS = SCALAR_KINDS | {"list", "tuple", "set", "map"}
# Each assignment can double the size of a value, so one with more nodes than this is replaced by its digest.
_MAX_VALUE_SIZE = 400


class ImportResolver(Protocol):
    """Resolves imports of test code."""

    #: The names of the imported values that justify the cost of parsing their module.
    constants: set[str]

    def __call__(self, module: ParsedModule, specifier: str, /) -> Scope | None:
        """Return the top-level scope of the file that `module` imports as `specifier`, if that file is test code."""


class Environment:
    """Binds and resolves names. `evaluate` is called on the first use of a binding that a scope has only declared."""

    def __init__(
        self, state: ExecutionState, import_resolver: ImportResolver, evaluate: Callable[[Expr, Scope], AbstractValue]
    ) -> None:
        self._trace = state.trace
        self._framework = state.framework
        self._settings = state.framework.settings
        self._import_resolver = import_resolver
        self._evaluate = evaluate
        #: What the setup and the test have assigned to variables of their suite and to members of `self`.
        self.suite_variables: dict[str, AbstractValue] = {}
        #: The closures that this run has created.
        self.closures: list[Closure] = []
        self._is_resolving_bases = False
        self._suite_scope = suite_scope = state.trace.test.suite.scope
        #: The suites whose definitions a nested suite may override, and the values of those definitions in this run.
        self._late_bound_scopes = suite_scope.get_scope_chain() if self._settings.get("late_binding") else []
        self._late_bound_cache = Scope(suite_scope.module, suite_scope)

    def resolve_name(self, name: str, scope: Scope) -> AbstractValue:
        """Return the value of `name` in `scope`, or a `name` value if it is unbound."""
        current: Scope | None = scope
        while current:
            if name in current.bindings or name in current.values:
                if name in current.bindings and name in self.suite_variables:
                    return self.suite_variables[name]
                if current in self._late_bound_scopes:
                    break
                # In a language without an implicit `self`, a class body is not an enclosing scope of its methods.
                if current is scope or not current.class_definition or self._settings.get("implicit_self"):
                    return self._resolve_binding(name, current)
            current = current.parent
        if self._late_bound_scopes and (statement := self._suite_scope.find_binding(name)):
            self._late_bound_cache.bindings[name] = statement
            return self._resolve_binding(name, self._late_bound_cache)
        method = self._resolve_inherited_method(name, scope) if self._settings.get("has_implicit_imports") else None
        return self.suite_variables.get(name) or method or ("name", name)

    def _resolve_inherited_method(self, name: str, scope: Scope) -> AbstractValue | None:
        """Return the method `name` of a base class, which may be in another file."""
        class_scope = scope.find_class_scope()
        if (
            not class_scope
            or not class_scope.class_definition
            or not class_scope.class_definition.signature.bases
            or not self._settings.get("implicit_self")
            # The name of a base class is not a member of that class.
            or self._is_resolving_bases
        ):
            return None
        self._is_resolving_bases = True
        member = self._resolve_class_member(name, class_scope, set())
        self._is_resolving_bases = False
        return member if member and member[KIND] == "fn" else None

    def _resolve_binding(self, name: str, scope: Scope) -> AbstractValue:
        if name not in scope.values:
            # The placeholder terminates a cyclic definition.
            scope.values[name] = ("name", name)
            self._trace.memoized_scopes.append(scope)
            statement = scope.bindings[name]
            if statement.definition:
                self.bind_definition(statement, scope)
            elif statement.value != MISSING:
                target: Expr = statement.target if statement.target[KIND] != "attr" else ("name", name)
                self.bind_target(target, self._evaluate(statement.value, scope), scope, track_variable=True)
                if statement.kind == "import" and get_last_name(scope.values[name]) in self._import_resolver.constants:
                    scope.values[name] = self.resolve_import(scope.values[name], scope.module)
        value = scope.values[name]
        if value[KIND] in ("fn", "class"):
            closure: Closure = value[LABEL]
            closure.is_referenced = True
        return value

    def bind_definition(self, statement: Stmt, scope: Scope) -> Closure:
        assert statement.definition
        closure, name = Closure(statement.definition, scope), statement.definition.name
        if is_module_declaration(statement):
            scope.values[name] = ("module", name)
        else:
            scope.values[name] = ("class" if statement.kind == "class" else "fn", closure)
        return closure

    def assign_target(self, target: Expr, value: AbstractValue, scope: Scope) -> None:
        """Bind `target` for an executed assignment, which may initialise a variable that the suite declares."""
        self.bind_target(target, value, scope, track_variable=True)
        if target[KIND] == "name" and scope.parent:
            name = target[LABEL]
            declaration = scope.parent.find_binding(name)
            if declaration and declaration.value == MISSING:
                self.suite_variables[name] = scope.values[name]

    def bind_target(self, target: Expr, value: AbstractValue, scope: Scope, track_variable: bool = False) -> None:
        """Bind the names of the pattern `target`. With `track_variable`, a literal becomes a `held` value."""
        kind = target[KIND]
        if kind != "name" and (kind != "attr" or get_operand(target) != SELF):
            self._destructure_value(target, value, scope, track_variable)
            return
        name = target[LABEL]
        if value[KIND] in _LITERAL_KINDS:
            value = ("held", name, value) if track_variable else value
        elif value[KIND] != "held" and is_larger_than(value, _MAX_VALUE_SIZE):
            # Few runs need `hashlib`, which is slow to import.
            from gmlint.analysis.interpreter.digests import compute_digest

            value = ("other", compute_digest(value), ("name", get_last_name(value)))
        self._trace.variable_names.setdefault(id(value), (name, value))
        if name in self._framework.get_words("error_names"):
            self._trace.precondition_subjects.add(canonicalize_value(value))
        (scope.values if kind == "name" else self.suite_variables)[name] = value

    def _destructure_value(self, pattern: Expr, value: AbstractValue, scope: Scope, track_variable: bool) -> None:
        match pattern:
            case ("list" | "tuple", _, *targets):
                for index, target in enumerate(targets):
                    item = get_member(dereference_variable(value), ("num", index))
                    self.bind_target(target, item, scope, track_variable)
            case ("map", _, *entries):
                for key, target in [get_children(entry) for entry in entries if entry[KIND] == "pair"]:
                    self.bind_target(target, get_member(dereference_variable(value), key), scope, track_variable)
            case ("call", _, _, *targets):
                if targets and (wrapper := self._framework.result_wrappers.get(get_last_name(pattern))):
                    self.bind_target(targets[0], ("error", "", value) if "error(" in wrapper["_"] else value, scope)
                else:
                    self.bind_target(make_expression("tuple", "", targets), value, scope)
            case ("spread", _, target, *_):
                self.bind_target(target, value, scope)

    def resolve_self_member(self, name: str, scope: Scope) -> AbstractValue | None:
        """Return the member `name` of the test's class or of a base class."""
        if name in self.suite_variables:
            return self.suite_variables[name]
        if class_scope := self._suite_scope.find_class_scope():
            return self._resolve_class_member(name, class_scope, set())
        # Outside a class, `self.rows` names a data provider in the scope of the test.
        return self.resolve_name(name, scope) if scope.find_binding(name) else None

    def _resolve_class_member(self, name: str, class_scope: Scope, visited: set[int]) -> AbstractValue | None:
        if name in class_scope.bindings:
            return self._resolve_binding(name, class_scope)
        definition, parent_scope = class_scope.class_definition, class_scope.parent
        if not definition or not parent_scope or id(definition) in visited:
            return None
        visited.add(id(definition))
        for base in definition.signature.bases:
            base_scope = _get_class_scope(self.resolve_import(self._evaluate(base, parent_scope), class_scope.module))
            if base_scope and (member := self._resolve_class_member(name, base_scope, visited)):
                return member
        return None

    def resolve_method(self, receiver: AbstractValue, name: str, module: ParsedModule) -> AbstractValue | None:
        """Return the member `name` of `receiver`, if that is a class of the test code or an instance of one."""
        class_value = self.resolve_import(get_callee(receiver) if receiver[KIND] == "call" else receiver, module)
        class_scope = _get_class_scope(class_value)
        return self._resolve_class_member(name, class_scope, set()) if class_scope else None

    def resolve_extension(self, name: str) -> Closure | None:
        """Return the function `name` of the test code, if it is an extension method or a custom matcher."""
        if not self._settings.get("mixin_modifiers"):
            return None
        closure = get_closure(self.resolve_import(self.resolve_name(name, self._suite_scope), self._trace.test.module))
        return closure if closure and "extension" in closure.function.signature.modifiers else None

    def instantiate_class(self, closure: Closure, call: AbstractValue) -> AbstractValue:
        """Return a `map` for a record class, a wildcard for a class that equals anything, and otherwise `call`."""
        definition, class_scope = closure.function, closure.get_class_scope()
        bindings, equality_name = class_scope.bindings, self._settings.get("equality_method")
        equality = bindings[equality_name].definition if equality_name in bindings else None
        if equality and [(statement.kind, statement.value) for statement in equality.body] == [("return", TRUE)]:
            return ("name", self._framework.get_words("wildcards")[0])
        markers = set(map(get_last_name, (*definition.signature.decorators, *definition.signature.bases)))
        is_record = not markers.isdisjoint(self._settings.get("record_markers", ()))
        if not is_record or any(statement.definition for statement in definition.body):
            return call
        arguments = dict(zip(bindings, get_positional_arguments(call), strict=False))
        arguments |= {keyword[LABEL]: get_operand(keyword) for keyword in get_arguments(call) if keyword[KIND] == "kw"}
        fields: list[AbstractValue] = [
            ("pair", "", ("str", name), arguments.get(name) or self._resolve_binding(name, class_scope))
            for name in bindings
        ]
        return make_value("map", definition.name, fields)

    def resolve_import(
        self, value: AbstractValue, module: ParsedModule, visited: set[tuple[str, str]] | None = None
    ) -> AbstractValue:
        """Return the definition of `value` if `module` imports it from test code, and otherwise `value` itself."""
        if value[KIND] not in ("name", "attr", "module"):
            return value
        if self._settings.get("has_implicit_imports"):
            return self._resolve_global_name(value, module)
        for specifier, name in self._get_import_candidates(value):
            scope, visited = self._import_resolver(module, specifier), set() if visited is None else visited
            if not scope or (scope.module.path, name) in visited:
                continue
            visited.add((scope.module.path, name))
            if name in scope.bindings:
                return self.resolve_import(self._resolve_binding(name, scope), scope.module, visited)
            # A module may re-export everything that other modules export.
            for statement in scope.module.body if "*" in scope.bindings else ():
                if statement.target == ("name", "*"):
                    reexport: Expr = ("attr", name, statement.value)
                    if (definition := self.resolve_import(reexport, scope.module, visited)) is not reexport:
                        return definition
        return value

    def _get_import_candidates(self, value: AbstractValue) -> list[tuple[str, str]]:
        """Return each module specifier and exported name that `value` may refer to."""
        match value:
            case ("attr", name, ("module", specifier)):
                return [(specifier, name)]
            case ("attr", name, ("attr", submodule, ("module", package))):
                return [(f"{package}{'' if package.endswith('.') else '.'}{submodule}", name)]
            case ("name", name) if wildcard_import := self._suite_scope.find_binding("*"):
                return [(wildcard_import.value[LABEL], name)]
            case ("module", specifier):
                return [(specifier, "default"), (specifier, "exports")]
        return []

    def _resolve_global_name(self, value: AbstractValue, module: ParsedModule) -> AbstractValue:
        """Resolve `value` in a language where a name needs no import, or an import does not name a file."""
        is_qualified = value[KIND] == "attr" and get_operand(value)[KIND] != "module"
        if value[KIND] == "module" or (is_qualified and not self._settings.get("mixin_modifiers")):
            return value
        name = value[LABEL]
        scope = self._import_resolver(module, "#" + name) if not is_qualified or name[:1].isupper() else None
        if scope and (statement := scope.bindings.get(name)) and (not is_qualified or statement.kind == "class"):
            return self._resolve_binding(name, scope)
        if is_qualified or value[KIND] != "attr":
            return value
        # A static import names a class, then its member.
        class_name = get_operand(value)[LABEL].rpartition(".")[2]
        member = self.resolve_method(("name", class_name), name, module) if class_name[:1].isupper() else None
        return member or value


def _get_class_scope(value: AbstractValue) -> Scope | None:
    if value[KIND] != "class":
        return None
    closure: Closure = value[LABEL]
    return closure.get_class_scope()
