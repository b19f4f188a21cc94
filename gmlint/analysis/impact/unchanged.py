"""Proves, without tracing a test, that its old and new versions have the same trace.

That holds for most tests near a change, which only reformats them or edits a helper that they do not use. Every word
of the source counts as a referenced name, so the analysis is conservative: when in doubt, the test is traced.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from gmlint.analysis.imports import collect_imports, get_import_name, resolve_symbol_paths
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.ir.expressions import KIND, LABEL, SEQUENCE_KINDS, get_children, walk_expression
from gmlint.ir.statements import Definition, Stmt, iter_nested_definitions, walk_all_expressions, walk_statements
from gmlint.words import extract_identifiers

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.ir.expressions import Expr

    CodeNode = Stmt | Definition
    #: The words of code that is equal in both versions, or None if the versions differ.
    ReferencedNames = frozenset[str] | None

# The interpreter always looks these up: a runner that the project has extended, and names with no word, such as `*`.
_IMPLICIT_NAMES = ("test", "")
# These are imported by the name of their file.
_DEFAULT_EXPORT_NAMES = ("default", "exports")


class UnchangedTestDetector:
    """Compares a test and its dependencies. `redefined` is as in `TestImpactAnalysis`."""

    def __init__(self, context: LintContext, redefined: Iterable[tuple[str, Scope]]) -> None:
        self._context = context
        self._defining_scopes: dict[str, list[Scope]] = defaultdict(list)
        for name, scope in redefined:
            imported_name = get_import_name(scope.module.path) if name in _DEFAULT_EXPORT_NAMES else name
            for word in _get_lookup_words(imported_name):
                self._defining_scopes[word].append(scope)
        self._scope_diffs: dict[tuple[Scope, Scope], _ScopeDiff] = {}
        self._import_paths: dict[tuple[Scope, str], set[str]] = {}

    def is_unchanged(self, old: CollectedTest, new: CollectedTest) -> bool:
        """Return whether the test, its setup and all that they transitively reference are equal in both versions."""
        old_scopes, new_scopes = old.suite.scope.get_scope_chain(), new.suite.scope.get_scope_chain()
        if (
            (old.kind, old.name, len(old_scopes)) != (new.kind, new.name, len(new_scopes))
            or new.kind not in ("test", "helper")
            or old.suite.parametrizations != new.suite.parametrizations
            or not _has_same_header(old.function, new.function)
        ):
            return False
        scope_diffs = list(map(self._get_scope_diff, old_scopes, new_scopes))
        names = _collect_transitive_names(old, new, scope_diffs)
        return names is not None and not any(
            self._can_import(old, name, defining_scope, names)
            for name in self._defining_scopes.keys() & names
            if not any(name in scope_diff.defined_names for scope_diff in scope_diffs)
            for defining_scope in self._defining_scopes[name]
        )

    def _get_scope_diff(self, old: Scope, new: Scope) -> _ScopeDiff:
        if (old, new) not in self._scope_diffs:
            self._scope_diffs[old, new] = _ScopeDiff(old, new)
        return self._scope_diffs[old, new]

    def _can_import(self, test: CollectedTest, name: str, defining_scope: Scope, referenced_names: set[str]) -> bool:
        """Return whether `name` in `test` may refer to the binding in `defining_scope`, the scope of another file."""
        module = defining_scope.module
        if module is test.module:
            return False
        settings, import_name = load_framework_model(module.language.name).settings, get_import_name(module.path)
        if import_name == settings.get("fixture_module"):
            return f"{name}(".encode() in test.text or import_name in referenced_names
        bindings = defining_scope.bindings.items()
        binding = next((statement for bound, statement in bindings if name in _get_lookup_words(bound)), None)
        is_visible = (
            binding.kind != "import" and settings.get("has_implicit_imports")
            if binding
            else settings.get("mixin_modifiers")
        )
        # The file's name covers every form of direct import. Only a re-export needs to be resolved.
        if is_visible or not referenced_names.isdisjoint(_get_lookup_words(import_name)):
            return True
        return any(module.path in self._resolve_import(scope, name) for scope in test.suite.scope.get_scope_chain())

    def _resolve_import(self, scope: Scope, name: str) -> set[str]:
        """Return the paths that the imports of `name` in the old `scope` visit."""
        if (scope, name) not in self._import_paths:
            paths = self._import_paths[scope, name] = set()
            for value in collect_imports(scope.bindings.values()).values():
                match value:
                    case ("attr", member, ("module", specifier)) if member == name:
                        paths |= resolve_symbol_paths(self._context, scope.module, specifier, name, is_new=False)
        return self._import_paths[scope, name]


class _ScopeDiff:
    """The old and the new scope of one file, class or suite."""

    def __init__(self, old: Scope, new: Scope) -> None:
        self._old_source, self._new_source = old.module.source, new.module.source
        self._is_context_sensitive = new.module.language.is_context_sensitive
        self._old_bindings, self._new_bindings = _index_bindings(old), _index_bindings(new)
        self._names_by_binding: dict[str, ReferencedNames] = {}
        self.bound_names = self._old_bindings.keys() | self._new_bindings.keys()
        #: The bound names that are not imported.
        self.defined_names = {
            name
            for name, statements in self._new_bindings.items()
            if all(statement.kind != "import" for statement in statements)
        }
        setup_names = self.compare_code([*old.hooks, *old.setup_statements], [*new.hooks, *new.setup_statements])
        header_names = _compare_class_headers(old.class_definition, new.class_definition)
        #: The names that the class header and the code that runs around each test reference.
        self.setup_names = None if setup_names is None or header_names is None else setup_names | header_names

    def compare_binding(self, name: str) -> ReferencedNames:
        if name not in self._names_by_binding:
            old_nodes, new_nodes = self._old_bindings.get(name, ()), self._new_bindings.get(name, ())
            self._names_by_binding[name] = self.compare_code(old_nodes, new_nodes)
        return self._names_by_binding[name]

    def compare_code(self, old_nodes: Sequence[CodeNode], new_nodes: Sequence[CodeNode]) -> ReferencedNames:
        if len(old_nodes) != len(new_nodes):
            return None
        texts = []
        for old, new in zip(old_nodes, new_nodes, strict=True):
            if type(old) is not type(new) or _is_empty_collection(new):
                return None
            text = self._new_source.slice(new.start, new.end)
            if isinstance(old, Stmt) and isinstance(new, Stmt) and new.kind == "import" and new.target[KIND] == "name":
                # One source statement may import many names, which are compared separately.
                is_equal, text = old.key == new.key, _join_labels(walk_expression(new.value))
            elif self._is_context_sensitive:
                is_equal = _has_same_ir(old, new)
                text += f" {_join_labels(walk_all_expressions([_to_statement(new)]))}"
            else:
                is_equal = self._old_source.slice(old.start, old.end) == text or _has_same_ir(old, new)
            if not is_equal:
                return None
            texts.append(text)
        return _extract_words(" ".join(texts))


def _collect_transitive_names(old: CollectedTest, new: CollectedTest, scope_diffs: list[_ScopeDiff]) -> set[str] | None:
    """Return the names that the test transitively references in its own file, or None if any of that code differs."""
    inputs = [*new.function.signature.decorators, *[source for _, source, _ in new.suite.parametrizations]]
    pending = [
        frozenset(_IMPLICIT_NAMES),
        scope_diffs[0].compare_code([old.function], [new.function]),
        _collect_label_words(inputs),
        *[scope_diff.setup_names for scope_diff in scope_diffs],
    ]
    names: set[str] = set()
    while pending:
        added_names: set[str] = set()
        for words in pending:
            if words is None:
                return None
            added_names |= words - names
        names |= added_names
        pending = [
            scope_diff.compare_binding(name)
            for scope_diff in scope_diffs
            for name in scope_diff.bound_names & added_names
        ]
    return names


def _compare_class_headers(old: Definition | None, new: Definition | None) -> ReferencedNames:
    if not old and not new:
        return frozenset()
    if old and new and _has_same_header(old, new):
        return _collect_label_words([*new.signature.decorators, *new.signature.bases])
    return None


def _index_bindings(scope: Scope) -> dict[str, list[Stmt]]:
    """Map each lookup word to the statements of `scope` that bind it."""
    settings, bindings = load_framework_model(scope.module.language.name).settings, list(scope.bindings.items())
    if scope.class_definition and settings.get("has_overloads"):
        bindings += [(member.definition.name, member) for member in scope.class_definition.body if member.definition]
    statements_by_word = defaultdict(list)
    for name, statement in bindings:
        # The interpreter ignores wildcard imports in a language whose names need no import.
        if name != "*" or not settings.get("has_implicit_imports"):
            for word in _get_lookup_words(name):
                statements_by_word[word].append(statement)
    return statements_by_word


def _extract_words(text: str) -> frozenset[str]:
    return extract_identifiers(text.replace("$", " "))


def _get_lookup_words(name: str) -> set[str]:
    """Return words of which one occurs at every use of `name`, such as `$rows`, `valid?` or a custom matcher."""
    return {
        spelling if spelling.isidentifier() else max(sorted(_extract_words(spelling)), key=len, default="")
        for spelling in (name, name.removeprefix("matcher_"))
    }


def _collect_label_words(expressions: list[Expr]) -> ReferencedNames:
    """Return the words in the labels of `expressions`, or None if they contain a function, which hides its words."""
    nodes = [node for expression in expressions for node in walk_expression(expression)]
    return None if any(isinstance(node[LABEL], Definition) for node in nodes) else _extract_words(_join_labels(nodes))


def _join_labels(expressions: Iterable[Expr]) -> str:
    return " ".join([expression[LABEL] for expression in expressions if isinstance(expression[LABEL], str)])


def _to_statement(node: CodeNode) -> Stmt:
    return node if isinstance(node, Stmt) else Stmt("def", node.start, node.end, definition=node)


def _is_empty_collection(node: CodeNode) -> bool:
    """The contents of a collection that starts empty depend on other code, so its definition proves nothing."""
    if not isinstance(node, Stmt) or get_children(node.value):
        return False
    return node.value[KIND] in SEQUENCE_KINDS or node.value[KIND] == "map"


def _has_same_ir(old: CodeNode, new: CodeNode) -> bool:
    old_statement, new_statement = _to_statement(old), _to_statement(new)
    if old_statement.key != new_statement.key:
        return False
    # Equal keys may still contain functions that differ in name, decorators or modifiers.
    old_definitions, new_definitions = (
        [definition for statement in walk_statements([root]) for definition in iter_nested_definitions(statement)]
        for root in (old_statement, new_statement)
    )
    return all(map(_has_same_header, old_definitions, new_definitions))


def _has_same_header(old: Definition, new: Definition) -> bool:
    def get_header(definition: Definition) -> object:
        signature = definition.signature
        return definition.name, [*signature.decorators], [*signature.modifiers], [*signature.bases]

    return get_header(old) == get_header(new)
