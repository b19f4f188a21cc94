"""Provides the abstract interpreter with the scopes of the test code that a test uses from other files."""

from __future__ import annotations

import posixpath
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.imports import resolve_module
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.scopes import Scope
from gmlint.config.roles import TEST

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.parsing.module import ParsedModule


class HelperImportResolver:
    """Maps a module specifier, or `#Name` for a name that needs no import, to a scope in one version of the tree."""

    def __init__(self, context: LintContext, is_new: bool, constants: set[str]) -> None:
        self.constants = constants
        self._context = context
        self._is_new = is_new
        versions = [file_diff.new if is_new else file_diff.old for file_diff in context.file_diffs]
        self._test_versions = [version for version in versions if version and version.role == TEST and version.language]
        self._scopes_by_specifier: dict[tuple[str, str], Scope | None] = {}
        self._scopes_by_path: dict[str, Scope] = {}

    def __call__(self, module: ParsedModule, specifier: str) -> Scope | None:
        key = (module.directory, specifier)
        if key not in self._scopes_by_specifier:
            if specifier.startswith("#") and specifier[1:].isidentifier():
                scope = self._find_defining_scope(module, specifier[1:])
            else:
                scope = self._get_scope(resolve_module(self._context, module, specifier, self._is_new, TEST))
            self._scopes_by_specifier[key] = scope
        return self._scopes_by_specifier[key]

    def _get_scope(self, module: ParsedModule | None) -> Scope | None:
        if module and module.path not in self._scopes_by_path:
            self._scopes_by_path[module.path] = Scope(module, None).declare(module.body)
        return self._scopes_by_path[module.path] if module else None

    @cached_property
    def _global_scopes(self) -> dict[tuple[str, str], Scope]:
        """The scope of each globally visible (language, name): top-level definitions and the members of mixins."""
        global_scopes = {}
        for version in self._test_versions:
            module = version.module
            mixin_modifiers = (
                load_framework_model(module.language.name).settings.get("mixin_modifiers") if module else ()
            )
            scopes = [self._get_scope(module)] if mixin_modifiers else []
            for scope in filter(None, scopes):
                for name, statement in scope.bindings.items():
                    definition = statement.definition if statement.kind == "class" else None
                    if definition and not set(definition.signature.modifiers).isdisjoint(mixin_modifiers or ()):
                        scopes.append(Scope(scope.module, scope, definition).declare(definition.body))
                    if statement.kind != "import":
                        global_scopes[version.language, name] = scope
        return global_scopes

    @cached_property
    def _declared_names(self) -> set[str]:
        """The names that the changed test files define at their top level."""
        scopes = filter(None, [self._get_scope(version.module) for version in self._test_versions])
        return {name for scope in scopes for name, statement in scope.bindings.items() if statement.kind != "import"}

    def _find_defining_scope(self, module: ParsedModule, name: str) -> Scope | None:
        """Return the scope that defines `name` for `module`.

        Try global names, then a changed file that defines `name` as a class or in a package visible to `module`, then
        the sibling file called `name`.
        """
        directory, suffix = posixpath.dirname(module.path), posixpath.splitext(module.path)[1]
        if scope := self._global_scopes.get((module.language.name, name)):
            return scope
        for version in self._test_versions if name in self._declared_names else ():
            if version.path != module.path and version.path.endswith(suffix) and f" {name}" in version.source.text:
                scope = self._get_scope(version.module)
                kind = scope.bindings[name].kind if scope and name in scope.bindings else "import"
                package = posixpath.dirname(version.path)
                is_package_visible = package == directory or f'/{package}"' in module.source.text
                if kind == "class" or (kind != "import" and is_package_visible):
                    return scope
        sibling_path = posixpath.join(directory, name + suffix)
        if name[0].isupper() and self._context.policy.get_role(sibling_path) == TEST:
            return self._get_scope(self._context.parse_module(sibling_path, self._is_new))
        return None
