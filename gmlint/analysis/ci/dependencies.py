"""Finds added and unpinned dependencies on the changed lines of a manifest, without parsing the file."""

from __future__ import annotations

import re
from enum import IntEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from gmlint.analysis.ci.prefilter import get_section_titles
from gmlint.data import load_table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Span


class Dependency(NamedTuple):
    """A declaration in a manifest. `name` is normalized, and `specifier` is its version requirement."""

    name: str
    specifier: str
    span: Span


class ManifestDiff(NamedTuple):
    """The added dependencies, and the (old, new) pairs whose specifier became less strict."""

    added: list[Dependency]
    unpinned: list[tuple[Dependency, Dependency]]


class _Strictness(IntEnum):
    UNBOUNDED = auto()
    RANGE = auto()
    EXACT = auto()


def compare_manifests(file_diff: FileDiff) -> Iterator[ManifestDiff]:
    """Yield a result for each syntax in `rules/harness/dependencies.toml` that applies to the file."""
    old, new = file_diff.old, file_diff.new
    if old and new:
        for spec in load_table("harness/dependencies")["manifest"]:
            if new.path.endswith(tuple(spec["names"])) and spec.get("path-contains", "") in new.path:
                yield _compare_dependencies(spec, old, new)


def _compare_dependencies(spec: dict[str, Any], old: FileVersion, new: FileVersion) -> ManifestDiff:
    new_by_name = _parse_changed_dependencies(spec, new)
    old_by_name = _parse_changed_dependencies(spec, old) if new_by_name else {}
    if added := [dependency for name, dependency in new_by_name.items() if name not in old_by_name]:
        # A name that occurs anywhere in the old file, such as in another group, is not new to the project.
        old_names = set(re.findall(r"[\w@./:-]+", _normalize_name(old.source.text)))
        added = [dependency for dependency in added if dependency.name not in old_names]
    unpinned = [
        (old_by_name[name], dependency)
        for name, dependency in new_by_name.items()
        if name in old_by_name and _get_strictness(dependency.specifier) < _get_strictness(old_by_name[name].specifier)
    ]
    return ManifestDiff(added, unpinned)


def _normalize_name(text: str) -> str:
    return text.lower().replace("_", "-")


def _get_strictness(specifier: str) -> _Strictness:
    if "workspace" in specifier or "catalog" in specifier or specifier.startswith("=="):
        return _Strictness.EXACT
    if not any(map(str.isdigit, specifier)):
        return _Strictness.UNBOUNDED
    return _Strictness.RANGE if specifier[0] in "^~<>!" else _Strictness.EXACT


def _parse_changed_dependencies(spec: dict[str, Any], version: FileVersion) -> dict[str, Dependency]:
    source = version.source
    line_numbers = [line_number for line_range in version.changed_line_ranges for line_number in line_range]
    titles = _get_qualified_titles(version, line_numbers[-1]) if line_numbers and "section" in spec else None
    dependencies = {}
    for line_number in line_numbers:
        if titles is None or any(word in titles[line_number - 1].lower() for word in spec["section"]):
            for match in re.finditer(spec["pattern"], source.lines[line_number - 1][:500]):
                name, specifier = _normalize_name(match["name"]), (match["version"] or "").strip()
                dependencies[name] = Dependency(name, specifier, source.get_line_span(line_number))
    return dependencies


def _get_qualified_titles(version: FileVersion, line_count: int) -> list[str]:
    """Return the section title of each of the first `line_count` lines, followed by the key of its enclosing array."""
    lines, is_json = version.source.lines, version.path.endswith(".json")
    titles, array_key = get_section_titles(lines, is_json, line_count), ""
    for index, line in enumerate(() if is_json else lines[:line_count]):
        if line[:1].isalpha() or line[:1] == "[":
            key, _, value = line.partition("=")
            array_key = key if "[" in value else ""
        titles[index] += f" {array_key}"
    return titles
