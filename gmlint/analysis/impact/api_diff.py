"""The names that a change removes from, or adds to, the API of production code.

`name=` denotes an option or parameter. A file is parsed only when a queried name occurs in its changed lines.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.imports import get_import_name
from gmlint.analysis.interpreter.inline_tests import is_test_code
from gmlint.analysis.interpreter.scopes import get_bound_names
from gmlint.ir.expressions import KIND, LABEL, SELF, Expr, get_last_name, get_operand, walk_expression
from gmlint.ir.statements import Definition, Stmt
from gmlint.parsing.languages import INLINE_TEST_MARKERS
from gmlint.words import extract_identifiers

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.analysis.statement_sites import Ancestors

    #: The name of the enclosing definition, and the declared name.
    QualifiedName = tuple[str, str]
    #: The value is None for anything but a function or class.
    Declarations = dict[QualifiedName, Definition | None]

_OPTION_CONTAINERS = ("option", "opts", "config", "cfg", "setting", "param", "kwargs", "props", "args", "flags", "env")
_GENERIC_NAMES = frozenset({"", "index", "__init__", "main", "default", "exports"})
# A command-line flag, a route, an environment variable or an HTTP header.
_EXTERNAL_NAME_PATTERN = r"--\w[\w-]+|/\w[\w/.-]*|[A-Z]+(_[A-Z0-9]+)+|X-[\w-]+"


class ApiDiff:
    """Lazy API queries over the non-test `file_diffs`, of which `code_diffs` are in a supported language."""

    def __init__(self, file_diffs: list[FileDiff], code_diffs: list[FileDiff]) -> None:
        self._file_diffs = file_diffs
        self._code_diffs = code_diffs
        self._declarations: dict[FileVersion, Declarations] = {}
        self._used_names: dict[FileVersion, set[str]] = {}
        self._is_removed: dict[str, bool] = {}

    def is_removed(self, name: str) -> bool:
        """Return whether a function, class, field, option or module called `name` existed and no longer does."""
        if name not in self._is_removed:
            is_removed = (
                name in self._removed_file_names or self._is_use_removed(name) or self._is_declaration_removed(name)
            )
            self._is_removed[name] = is_removed and name not in _GENERIC_NAMES
        return self._is_removed[name]

    def is_added(self, name: str) -> bool:
        """Return whether a function or class called `name` is new."""
        existed = any(self._find_declarations(name, is_new=False).values())
        return not existed and any(self._find_declarations(name, is_new=True).values())

    @cached_property
    def _removed_file_names(self) -> set[str]:
        old_names = {get_import_name(file_diff.old.path) for file_diff in self._file_diffs if file_diff.old}
        new_names = {get_import_name(file_diff.new.path) for file_diff in self._file_diffs if file_diff.new}
        deleted = {file_diff.path.rpartition("/")[2] for file_diff in self._file_diffs if not file_diff.new}
        return (old_names - new_names) | deleted

    @cached_property
    def _versions_by_identifier(self) -> dict[tuple[str, bool], list[FileVersion]]:
        versions: dict[tuple[str, bool], list[FileVersion]] = {}
        for file_diff in self._code_diffs:
            for version in filter(None, (file_diff.old, file_diff.new)):
                identifiers = extract_identifiers(version.changed_text)
                if "$" in version.changed_text:
                    # A property declared as `$total` is read as `total`.
                    identifiers |= {identifier.lstrip("$") for identifier in identifiers}
                for identifier in identifiers:
                    versions.setdefault((identifier, version.is_new), []).append(version)
        return versions

    def _find_versions(self, name: str, is_new: bool) -> list[FileVersion]:
        """Return the file versions whose changed lines contain `name`."""
        text = name.removesuffix("=")
        identifier = max(re.findall(r"[\w$]+", text), key=len, default="")
        candidates = self._versions_by_identifier.get((identifier, is_new), ())
        return [version for version in candidates if text == identifier or text in version.changed_text]

    def _get_declarations(self, version: FileVersion | None) -> Declarations:
        if version and version not in self._declarations:
            self._declarations[version] = dict(_iter_declarations(version))
        return self._declarations[version] if version else {}

    def _find_declarations(self, name: str, is_new: bool) -> Declarations:
        return {
            (owner, name): definition
            for version in self._find_versions(name, is_new)
            for (owner, declared_name), definition in self._get_declarations(version).items()
            if declared_name == name
        }

    def _get_used_names(self, version: FileVersion) -> set[str]:
        if version not in self._used_names:
            self._used_names[version] = set(_iter_used_names(version))
        return self._used_names[version]

    def _is_use_removed(self, name: str) -> bool:
        return not self._find_versions(name, is_new=True) and any(
            not _contains_word(version.file_diff.new, name.removesuffix("=")) and name in self._get_used_names(version)
            for version in self._find_versions(name, is_new=False)
        )

    def _is_declaration_removed(self, name: str) -> bool:
        removed = [
            (version, (owner, name))
            for version in self._find_versions(name, is_new=False)
            for owner, declared_name in self._get_declarations(version)
            if declared_name == name and (owner, name) not in self._get_declarations(version.file_diff.new)
        ]
        if not removed:
            return False
        new_declarations = self._find_declarations(name, is_new=True)
        if new_declarations.keys() - self._find_declarations(name, is_new=False).keys():
            return False
        return any(key not in new_declarations and not self._is_renamed(version, key) for version, key in removed)

    def _is_renamed(self, old_version: FileVersion, key: QualifiedName) -> bool:
        """Return whether an added function has the body of `key`, or the function of parameter `key` was renamed."""
        old_declarations = self._get_declarations(old_version)
        new_declarations = self._get_declarations(old_version.file_diff.new)
        if definition := old_declarations[key]:
            return any(
                new_definition == definition and bool(definition.body)
                for new_key, new_definition in new_declarations.items()
                if new_key not in old_declarations
            )
        owner, name = key
        return (
            name.endswith("=")
            and ("", owner) not in old_declarations
            and not any(new_name == owner for _, new_name in new_declarations)
        )


def get_production_statements(version: FileVersion, deep: bool = True) -> list[tuple[Stmt, Ancestors]]:
    """Return the changed statements outside inline tests. `deep` is as in `ParsedModule.iter_statements`."""
    module = version.module
    changed = (
        version.changed_statements if deep or not module else [*module.iter_statements(version.overlaps_change, deep)]
    )
    if version.language not in INLINE_TEST_MARKERS or not module:
        return changed
    tests = [top for top, ancestors in changed if not ancestors and top.definition and is_test_code(top, module)]
    return [
        (statement, ancestors)
        for statement, ancestors in changed
        if not any(test.start <= statement.start < test.end for test in tests)
    ]


def _contains_word(version: FileVersion | None, word: str) -> bool:
    if not version or word not in version.source.text:
        return False
    return not word.isidentifier() or word in extract_identifiers(version.source.text)


def _find_owner(ancestors: Ancestors) -> tuple[str, bool]:
    """Return the name of the innermost definition in `ancestors`, and whether it is a function."""
    for index in range(len(ancestors) - 1, 0, -1):
        node, parent = ancestors[index], ancestors[index - 1]
        if isinstance(node, Definition) and isinstance(parent, Stmt):
            return node.name, parent.kind != "class"
    return "", False


def _iter_declarations(version: FileVersion) -> Iterator[tuple[QualifiedName, Definition | None]]:
    """Yield the definitions, parameters, fields and variables that the changed statements expose to callers."""
    # Only a package's index file re-exports what it imports.
    is_index_file = get_import_name(version.path) != version.path.rpartition("/")[2].partition(".")[0]
    for statement, ancestors in get_production_statements(version):
        owner, is_local = _find_owner(ancestors)
        named_closures = _find_named_closures(statement.value)
        for definition in [statement.definition] if statement.definition else named_closures:
            if not is_local or not statement.definition:
                yield (owner, definition.name), definition
            for parameter, _ in definition.signature.parameters:
                for name in get_bound_names(parameter):
                    yield (definition.name, f"{name}="), None
        if is_local:
            continue
        if statement.kind == "assign" and statement.target[KIND] == "attr":
            yield ("", statement.target[LABEL]), None
        elif not named_closures and (statement.kind == "assign" or (statement.kind == "import" and is_index_file)):
            for name in get_bound_names(statement.target):
                yield (owner, name), None
                yield (owner, f"{name}="), None


def _find_named_closures(expression: Expr) -> list[Definition]:
    return [node[LABEL] for node in walk_expression(expression) if node[KIND] == "fn" and node[LABEL].name]


def _iter_used_names(version: FileVersion) -> Iterator[str]:
    """Yield the fields that the changed statements set, the options they read, and the flags and routes they name."""
    for statement, _ in get_production_statements(version):
        decorators = statement.definition.signature.decorators if statement.definition else ()
        for root in (statement.value, statement.target, *decorators):
            for expression in walk_expression(root):
                match expression:
                    case ("pair", _, ("str", key), _):
                        yield from (key, f"{key}=")
                    case ("str", text) if re.fullmatch(_EXTERNAL_NAME_PATTERN, text):
                        yield text
                    case ("attr", field, _) if expression is statement.target and get_operand(expression) == SELF:
                        yield field
                    case _ if option := _get_option_name(expression):
                        yield from (option, f"{option}=")


def _get_option_name(expression: Expr) -> str:
    """Return `x` for `options.x`, `options["x"]`, `options.get("x")` or `option("x")`, and otherwise ""."""
    match expression:
        case (
            ("attr", name, container)
            | ("call", _, ("attr", _, container), ("str", name), *_)
            | ("call" | "index", _, container, ("str", name), *_)
        ) if get_last_name(container).lower().lstrip("_").startswith(_OPTION_CONTAINERS):
            return str(name)
    return ""
