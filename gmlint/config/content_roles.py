"""Decides from one revision's content whether a file with an ambiguous path is production code."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.config.import_scan import get_declared_keys, get_language_patterns, get_module_keys, scan_imports
from gmlint.config.roles import DOCS, GENERATED, SOURCE, TEST, classify_path, find_role_marker, is_prose_path
from gmlint.data import load_table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.change import Snapshot
    from gmlint.vcs.source import SourceFile

#: At the root of a project, these directory names are conclusive.
_CONVENTIONAL_AT_ROOT = ("test", "spec", "specs", "example", "examples", "benchmark", "benchmarks", "vendor")
#: Below the root, these are as often the name of a feature, so they need no importer to be production code.
_DOMAIN_WORDS = ("testing", "spec", "specs", "doc", "docs", "documentation", "samples")


class ContentClassifier:
    """Reads lazily and caches, so that the files below one marker share a single search of the repository."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._sources: dict[str, SourceFile | None] = {}
        self._matches: dict[tuple[str, str], bool] = {}
        self._imports: dict[tuple[str, str], set[str]] = {}
        self._searches: dict[str, list[str]] = {}
        self._members: dict[str, list[str]] = {}
        self._indexes: dict[tuple[str, str, bool], dict[str, set[str]]] = {}

    def read_source(self, path: str) -> SourceFile | None:
        if path not in self._sources:
            self._sources[path] = self._snapshot.read(path)
        return self._sources[path]

    def is_production(self, path: str, marker: str) -> bool:
        """`marker` is the result of `find_role_marker(path)`."""
        if not get_language_patterns(path) or self._is_conventional(marker):
            return False
        path_role = classify_path(path)
        if path_role == TEST and self._contains(path, "tests"):
            return False
        if path_role == GENERATED:
            return self._has_production_import(path)
        is_imported, dependents = self.trace_importers(path)
        return is_imported or self._is_library_module(path, marker, dependents)

    def trace_importers(self, path: str) -> tuple[bool, set[str]]:
        """Return whether production code imports `path` at any depth, and the ambiguous files that were visited."""
        dependents, pending = {path}, [path]
        while pending:
            imported = pending.pop()
            for importer in self._find_importers(imported, from_tests=False) - dependents:
                if self._contains(importer, "tests"):
                    continue
                if classify_path(importer) != SOURCE:
                    dependents.add(importer)
                    pending.append(importer)
                elif self._is_production_use(importer, imported):
                    return True, dependents
        return False, dependents

    def has_test_code(self, path: str) -> bool:
        return any(self._contains(path, name) for name in ("tests", "framework", "assertion"))

    def _contains(self, path: str, pattern_name: str) -> bool:
        if (path, pattern_name) not in self._matches:
            patterns = get_language_patterns(path)
            source = self.read_source(path) if patterns else None
            self._matches[path, pattern_name] = source is not None and bool(
                re.search(patterns.get(pattern_name) or load_table("roles")[pattern_name], source.text, re.M)
            )
        return self._matches[path, pattern_name]

    def _get_imports(self, path: str, statement_kind: str) -> set[str]:
        if (path, statement_kind) not in self._imports:
            source = self.read_source(path)
            self._imports[path, statement_kind] = scan_imports(source, statement_kind) if source else set()
        return self._imports[path, statement_kind]

    def _get_module_keys(self, path: str) -> set[str]:
        source = self.read_source(path)
        return get_module_keys(path) | (get_declared_keys(source) if source else set())

    def _is_project_root(self, directory: str) -> bool:
        return not directory or any(
            self.read_source(f"{directory}/{name}") for name in load_table("roles")["manifests"]
        )

    def _is_conventional(self, marker: str) -> bool:
        parent, name = posixpath.split(marker)
        return name.lower() in _CONVENTIONAL_AT_ROOT and self._is_project_root(parent)

    @cached_property
    def _paths(self) -> list[str]:
        return self._snapshot.list_paths()

    def _list_members(self, marker: str) -> list[str]:
        if marker not in self._members:
            prefix = marker + "/"
            self._members[marker] = [path for path in self._paths if path.startswith(prefix)] or [marker]
        return self._members[marker]

    def _find_importers(self, path: str, from_tests: bool) -> set[str]:
        """Return the importers that may be production code or, with `from_tests`, all the others."""
        marker, patterns = find_role_marker(path), get_language_patterns(path)
        cache_key = (marker, patterns["suffixes"][0], from_tests)
        if cache_key not in self._indexes:
            # An import from outside the marker has to spell its name.
            word = posixpath.basename(marker).partition(".")[0]
            if word not in self._searches:
                self._searches[word] = self._snapshot.search([word])
            index = self._indexes[cache_key] = {}
            for candidate in {*self._searches[word], *self._list_members(marker)}:
                if (
                    get_language_patterns(candidate) is patterns
                    and self._is_production_candidate(candidate) != from_tests
                ):
                    for key in self._get_imports(candidate, "imports") | self._get_imports(candidate, "reexports"):
                        index.setdefault(key, set()).add(candidate)
        return {importer for key in self._get_module_keys(path) for importer in self._indexes[cache_key].get(key, ())}

    def _is_production_candidate(self, path: str) -> bool:
        if (role := classify_path(path)) in (SOURCE, GENERATED):
            return role == SOURCE
        return bool(marker := find_role_marker(path)) and not self._is_conventional(marker)

    def _is_production_use(self, importer: str, imported: str) -> bool:
        if re.search(load_table("roles")["tooling_paths"], importer) or self._contains(importer, "framework"):
            return False
        # A package also re-exports its test helpers and examples, so there a re-export is no evidence.
        if not re.search("test|example|bench", posixpath.basename(find_role_marker(imported)).lower()):
            return True
        return not self._get_module_keys(imported).isdisjoint(self._get_imports(importer, "imports"))

    def _is_library_module(self, path: str, marker: str, dependents: set[str]) -> bool:
        """Whether a file that no production code imports is a public module, or one that a framework loads."""
        parent, name = posixpath.split(marker)
        if marker == path:
            is_domain_word = name.partition(".")[0].endswith("_test")
        else:
            is_domain_word = name.lower() in _DOMAIN_WORDS and not self._is_project_root(parent)
        settings = load_table("roles")
        if not is_domain_word or re.search(settings["tooling_paths"], path) or not self._contains(path, "definition"):
            return False
        members = self._list_members(marker)
        if any(is_prose_path(member) or posixpath.basename(member) in settings["manifests"] for member in members):
            return False
        if any(self._contains(member, "entry_point") for member in members):
            return False
        if classify_path(path) == DOCS:
            return not (self._contains(path, "tests") or self._contains(path, "framework"))
        related = {path for path in {*members, *dependents} if get_language_patterns(path) and find_role_marker(path)}
        return not (
            re.search(settings["support_paths"], path[len(parent) :])
            or any(map(self.has_test_code, {*members, *dependents}))
            or any(classify_path(importer) == TEST for importer in self._find_test_importers(related))
        )

    def _find_test_importers(self, paths: set[str]) -> Iterator[str]:
        for path in paths:
            yield from self._find_importers(path, from_tests=True)
            yield from (
                importer for importer in self._find_importers(path, from_tests=False) if self.has_test_code(importer)
            )

    def _has_production_import(self, path: str) -> bool:
        """Production code imports vendored code too, but vendored code does not import the project that holds it."""
        patterns = get_language_patterns(path)
        if patterns.get("namespaced"):
            return False
        keys = self._get_imports(path, "imports")
        candidates = (f"{key[1:]}.{suffix}" for key in keys if key[:1] == "/" for suffix in patterns["suffixes"])
        return any(candidate in self._path_set and classify_path(candidate) == SOURCE for candidate in candidates)

    @cached_property
    def _path_set(self) -> frozenset[str]:
        return frozenset(self._paths)
