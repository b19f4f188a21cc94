"""The conditions under which a runner collects a class or function of a test file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import FALSE, KIND, LABEL, get_last_name

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.ir.statements import Definition


class CollectionRules:
    """The runner's rules for one file, and the hierarchy of the classes that have been added so far."""

    def __init__(self, framework: FrameworkModel, module_scope: Scope) -> None:
        self._framework, self._settings, self._module_scope = framework, framework.settings, module_scope
        self._classes: dict[str, Definition] = {}
        self.base_names: set[str] = set()

    def add_class(self, definition: Definition) -> None:
        self._classes[definition.name] = definition
        self.base_names.update(map(get_last_name, definition.signature.bases))

    def get_ancestors(self, definition: Definition) -> list[Definition]:
        """Return the base classes that the file defines, in breadth-first order."""
        classes = [definition]
        for subclass in classes:
            bases = [self._classes.get(base[LABEL]) for base in subclass.signature.bases if base[KIND] == "name"]
            classes += [base for base in bases if base and not any(base is visited for visited in classes)]
        return classes[1:]

    def get_class_exclusion(self, definition: Definition, class_scope: Scope) -> str:
        """Return why the runner does not collect the class `definition`, or "" if it does."""
        if _is_collection_disabled(class_scope):
            return "its class sets `__test__ = False`"
        if "abstract" in definition.signature.modifiers:
            return f"`{definition.name}` is abstract"
        annotation, is_nested = (
            self._settings.get("nested_class_annotation"),
            class_scope.parent and class_scope.parent.class_definition,
        )
        if annotation and is_nested and {annotation, "static"}.isdisjoint(_get_qualifiers(definition)):
            return f"the inner class `{definition.name}` lacks `@{annotation}`"
        if self._has_external_base(definition):
            return ""
        if not definition.name.startswith(tuple(self._settings.get("class_prefixes", ("",)))):
            return f"the runner does not collect a class named `{definition.name}`"
        return "the runner passes over a class with `__init__`" if "__init__" in class_scope.bindings else ""

    def _has_external_base(self, definition: Definition) -> bool:
        classes = (definition, *self.get_ancestors(definition))
        base_names = {get_last_name(base) for subclass in classes for base in subclass.signature.bases}
        return bool(base_names.difference(self._classes, self._framework.get_words("root_classes"), [""]))

    def get_function_exclusion(self, function: Definition, class_definition: Definition | None) -> str:
        """Return why the runner does not collect the test `function`, or "" if it does."""
        if _is_collection_disabled(self._module_scope):
            return "its file sets `__test__ = False`"
        if any(
            modifier in function.signature.modifiers for modifier in self._settings.get("uncollected_modifiers", ())
        ):
            return "it is not public"
        # Some runners search only the classes that are public or have a certain attribute.
        requirements = self._settings.get("required_class_qualifiers")
        if not requirements or not class_definition or "partial" in class_definition.signature.modifiers:
            return ""
        qualifiers = _get_qualifiers(class_definition)
        for decorator in function.signature.decorators:
            for required in requirements.get(get_last_name(decorator), ()):
                if required not in qualifiers:
                    return f"`{class_definition.name}` is not marked `{required}`"
        return ""

    def is_collected_by_prefix(self, function: Definition, class_definition: Definition | None) -> bool:
        """JUnit 3 also requires a certain base class, no parameters, and a file that imports no test annotation."""
        if not (base_suffixes := self._settings.get("base_class_suffixes")):
            return True
        data = self._module_scope.module.source.data
        if not class_definition or any(f".{name};".encode() in data for name in self._settings["decorator_roles"]):
            return False
        has_base = any(get_last_name(base).endswith(tuple(base_suffixes)) for base in class_definition.signature.bases)
        return has_base and not function.signature.parameters


def _is_collection_disabled(scope: Scope) -> bool:
    binding = scope.bindings.get("__test__")
    return binding is not None and binding.value == FALSE


def _get_qualifiers(definition: Definition) -> set[str]:
    """Return the modifiers and the decorator names of `definition`."""
    return {*definition.signature.modifiers, *map(get_last_name, definition.signature.decorators)}
