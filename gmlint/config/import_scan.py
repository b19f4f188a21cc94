"""Finds the imports of a file with the patterns of `rules/roles.toml`, which costs far less than parsing it."""

from __future__ import annotations

import posixpath
import re
from functools import cache
from typing import TYPE_CHECKING

from gmlint.data import load_table
from gmlint.words import find_identifiers

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gmlint.vcs.source import SourceFile

_PACKAGE_STEMS = ("index", "__init__", "mod")
_NAMESPACE_DECLARATION = r"^(?:<\?php )?namespace ([\w.\\]+)"


def get_language_patterns(path: str) -> dict[str, Any]:
    """Return the table of `rules/roles.toml` for the suffix of `path`, or an empty table."""
    return _get_patterns_by_suffix().get(path.rpartition(".")[2], {})


@cache
def _get_patterns_by_suffix() -> dict[str, dict[str, Any]]:
    return {suffix: table for table in load_table("roles")["languages"].values() for suffix in table["suffixes"]}


def get_module_keys(path: str) -> set[str]:
    """Return the keys by which an import can name `path`. A key is `/` and a whole path, or the end of a path."""
    patterns = get_language_patterns(path)
    directory, stem = posixpath.split(posixpath.splitext(path)[0])
    modules = {posixpath.join(directory, stem)}
    if stem in _PACKAGE_STEMS or patterns.get("directory_modules"):
        modules.add(directory)
    if patterns.get("namespaced"):
        return set(map(_get_namespace_key, modules))
    keys = {f"/{module}" for module in modules}
    for module in modules:
        segments = module.split("/")
        # A single segment, such as `testing`, is too often the name of a third-party package.
        keys.update("/".join(segments[start:]) for start in range(len(segments) - 1))
    return keys


def get_declared_keys(source: SourceFile) -> set[str]:
    """Return the keys for the namespace that `source` declares, which need not match its directory (PSR-4)."""
    if not get_language_patterns(source.path).get("namespaced"):
        return set()
    stem = posixpath.splitext(posixpath.basename(source.path))[0]
    namespaces = re.findall(_NAMESPACE_DECLARATION, source.text, re.M)
    return {_get_namespace_key(namespace.replace("\\", "/") + f"/{stem}") for namespace in namespaces}


def scan_imports(source: SourceFile, statement_kind: str) -> set[str]:
    """Return the keys of the modules that `source` names. `statement_kind` is "imports" or "reexports"."""
    patterns = get_language_patterns(source.path)
    text = re.sub(patterns["ignored"], "", source.text, flags=re.M) if "ignored" in patterns else source.text
    keys: set[str] = set()
    for pattern in patterns.get(statement_kind, ()):
        for match in re.finditer(pattern, text, re.M):
            module = _convert_to_path(match["module"], patterns)
            names = find_identifiers(match.groupdict().get("names") or "")
            modules = [module, *(posixpath.join(module, name) for name in names)]
            if patterns["separator"] != "/" and not patterns.get("directory_modules") and "/" in module.strip("./"):
                # The last segment may be a member of the module.
                modules.append(posixpath.dirname(module))
            for module in modules:
                keys.update(_resolve_module(module, source.path, patterns))
    return keys


def _convert_to_path(module: str, patterns: dict[str, Any]) -> str:
    separator = patterns["separator"]
    if separator == "/":
        stem, suffix = posixpath.splitext(module)
        return stem if suffix[1:] in patterns["suffixes"] else module
    name = module.lstrip(".")
    dot_count = len(module) - len(name)
    return ("./" + "../" * (dot_count - 1) if dot_count else "") + name.replace(separator, "/")


def _resolve_module(module: str, importer_path: str, patterns: dict[str, Any]) -> Iterator[str]:
    if patterns.get("namespaced"):
        yield _get_namespace_key(module)
        return
    directory = posixpath.dirname(importer_path)
    prefix = next((prefix for prefix in patterns.get("root_prefixes", ()) if module.startswith(prefix)), "")
    module = module.removeprefix(prefix)
    yield posixpath.normpath(posixpath.join("/", directory, module))
    if not module.startswith("."):
        yield module
        # The source root is not known, so each ancestor of the importer is a candidate.
        while directory:
            directory = posixpath.dirname(directory)
            yield posixpath.join("/", directory, module)


def _get_namespace_key(module: str) -> str:
    return "/".join(module.lower().replace(".", "/").split("/")[-2:])
