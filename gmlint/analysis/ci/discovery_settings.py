"""Decides whether the configuration of Jest, Vitest or PHPUnit excludes a test file.

A project can have several configurations, so a file is excluded only if all of them exclude it. A setting that is
computed at run time excludes nothing.
"""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.ci.patterns import expand_alternatives, matches_path
from gmlint.config.patterns import PathPatterns, is_valid_pattern
from gmlint.parsing import config_formats
from gmlint.parsing.config_formats import UNKNOWN_PREFIX, as_list, as_mapping, get_nested, iter_scalars
from gmlint.vcs.change import is_within_path

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.vcs.source import SourceFile

_JAVASCRIPT_CONFIG = re.compile(
    r"package\.json|(?:.*[.-])?(?:jest|vitest|vite)\b(?:.*\.json|.*\b(?:config|workspace|projects)\b.*\.[cm]?[jt]s)"
    r"|\.mocharc\..*|(?:karma|wdio)\.conf\..*|jasmine\.json"
)
_PHP_CONFIG = re.compile(r"composer\.json|.*phpunit.*\.xml(?:\.dist)?|codeception.*\.yml")
_MANIFESTS = ("package.json", "composer.json")
# The settings of Jest and Vitest do not apply to a test for another runner, or to a type test.
_OTHER_RUNNER = r"""["'](?:@playwright/|node:test|bun:test|ava["']|tape?["']|mocha["'])|\b(?:cy|Deno)\.|expectTypeOf"""
# `matches_path` can miss a path that these constructs match.
_UNSUPPORTED_PATTERN = r"\(\?[!=<]|[!*]\((?!\\?\.|/)|\)[*{]|\{\d|\.\./"


class DiscoverySettings:
    """The runner configurations of one version of the repository."""

    def __init__(self, context: LintContext, is_new: bool) -> None:
        self._context = context
        self._is_new = is_new
        self._documents: dict[str, object] = {}

    def find_excluding_config(self, path: str) -> str:
        """Return the path of a configuration that excludes `path`, or the empty string if any may collect it."""
        is_php = path.endswith(".php")
        config_paths = self._config_paths[is_php]
        directories = [
            directory for directory in map(posixpath.dirname, config_paths) if is_within_path(path, directory)
        ]
        if not directories or (not is_php and self._uses_other_runner(path)):
            return ""
        nearest_directory = max(directories, key=len)
        verdicts = {
            config_path: verdict
            for config_path in config_paths
            if self._is_applicable(config_path, path)
            and (verdict := self._can_collect(config_path, path, is_php)) is not None
        }
        if any(verdicts.values()):
            return ""
        # A nested package without a configuration may run its tests with the default settings.
        return next(
            (config_path for config_path in verdicts if posixpath.dirname(config_path) == nearest_directory), ""
        )

    @cached_property
    def _config_paths(self) -> dict[bool, list[str]]:
        """Map True to the paths of the PHP configurations and manifests, and False to those of JavaScript."""
        change = self._context.change
        paths = (change.new if self._is_new else change.old).list_paths()
        return {
            is_php: [path for path in paths if pattern.fullmatch(posixpath.basename(path))]
            for is_php, pattern in ((True, _PHP_CONFIG), (False, _JAVASCRIPT_CONFIG))
        }

    def _uses_other_runner(self, path: str) -> bool:
        source = self._context.read_source(path, self._is_new)
        return source is None or bool(re.search(_OTHER_RUNNER, source.text))

    def _is_applicable(self, config_path: str, path: str) -> bool:
        """Return whether `path` is in the package of `config_path`, which may be in a subdirectory of that package."""
        directory = posixpath.dirname(config_path)
        while directory and not any(
            self._context.read_source(f"{directory}/{name}", self._is_new) for name in _MANIFESTS
        ):
            directory = posixpath.dirname(directory)
        return is_within_path(path, directory)

    def _can_collect(self, config_path: str, path: str, is_php: bool) -> bool | None:
        """Return None if the file at `config_path` does not configure a test runner."""
        directory, name = posixpath.split(config_path)
        if name == "composer.json":
            return None
        if config_path not in self._documents:
            self._documents[config_path] = _parse_document(self._context.read_source(config_path, self._is_new))
        document = self._documents[config_path]
        if document is None:
            return True
        if is_php:
            return _can_phpunit_collect(document, directory, path)
        if name == "package.json":
            settings = get_nested(document, "jest")
            return None if settings is None else _can_jest_collect(settings, directory, path)
        if "jest" in name:
            return _can_jest_collect(document, directory, path)
        # `mergeConfig(base, overrides)` evaluates to a list.
        sections = [section for section in as_list(document) if "test" in as_mapping(section)]
        if name.startswith("vite.") and not sections:
            return None
        return len(sections) != 1 or "workspace" in name or _can_vitest_collect(sections[0], directory, path)


def _parse_document(source: SourceFile | None) -> object:
    """Return None if `source` is missing, malformed, or the configuration of a runner that is not modelled."""
    if source is None or not re.search("jest|vite|phpunit|package", name := posixpath.basename(source.path)):
        return None
    format_name = "xml" if ".xml" in name else "json" if name.endswith(".json") else "code"
    try:
        return config_formats.parse_config(source, format_name)
    except (config_formats.MalformedError, config_formats.LimitError):
        return None


def _can_jest_collect(document: object, directory: str, path: str) -> bool:
    settings = as_mapping(document)
    root_setting = settings.get("rootDir", ".")
    if not settings.keys().isdisjoint(("projects", "extends")) or not _is_literal(root_setting):
        return True
    root = _join_path(directory, root_setting)
    roots = [value.replace("<rootDir>", ".") for value in iter_scalars(settings.get("roots", "."))]
    if all(map(_is_literal, roots)) and not any(is_within_path(path, _join_path(root, value)) for value in roots):
        return False
    relative_path = posixpath.relpath(f"/{path}", f"/{root}")
    for pattern in iter_scalars(settings.get("testPathIgnorePatterns")):
        literal = pattern.replace("\\.", ".").replace("<rootDir>/", "<rootDir>//")
        if literal and literal in f"<rootDir>//{relative_path}":
            return False
    patterns = list(iter_scalars([settings.get("testMatch"), settings.get("testRegex")]))
    # A pattern is matched against the absolute path, so it can also name the directories above `root`.
    return _can_include(patterns, path)


def _can_vitest_collect(document: object, directory: str, path: str) -> bool:
    settings = as_mapping(get_nested(document, "test"))
    root_setting = settings.get("root", as_mapping(document).get("root", "."))
    directory_setting = settings.get("dir", ".")
    if not settings.keys().isdisjoint(("projects", "workspace", "extends", "includeSource")) or not (
        _is_literal(root_setting) and _is_literal(directory_setting)
    ):
        return True
    root = _join_path(_join_path(directory, root_setting), directory_setting)
    if not is_within_path(path, root):
        # A pattern can leave `root`, and `root` is relative to the working directory of the command.
        return directory_setting == "." or any(".." in pattern for pattern in iter_scalars(settings.get("include")))
    relative_path = posixpath.relpath(f"/{path}", f"/{root}")
    patterns = list(iter_scalars(settings.get("exclude")))
    if not any("!" in pattern for pattern in patterns):
        globs = [f"/{glob.removeprefix('./')}" for pattern in patterns for glob in expand_alternatives(pattern)]
        if PathPatterns(list(filter(is_valid_pattern, globs))).matches(relative_path):
            return False
    return _can_include(list(iter_scalars(settings.get("include"))), relative_path)


def _can_phpunit_collect(document: object, directory: str, path: str) -> bool:
    suites = list(_iter_phpunit_suites(get_nested(document, "phpunit")))

    def is_listed(entries: object) -> bool:
        globs = [_join_path(directory, entry) for entry in iter_scalars(entries)]
        return any(is_within_path(path, glob) or fnmatchcase(path, f"{glob}/*") for glob in globs)

    return not suites or any(
        is_listed(get_nested(suite, "file"))
        or (is_listed(get_nested(suite, "directory")) and not is_listed(get_nested(suite, "exclude")))
        for suite in suites
    )


def _iter_phpunit_suites(root_element: object) -> Iterator[object]:
    for parent in (root_element, *as_list(get_nested(root_element, "testsuites"))):
        yield from as_list(get_nested(parent, "testsuite"))


def _can_include(patterns: list[str], path: str) -> bool:
    return not patterns or any(
        not _is_literal(pattern) or re.search(_UNSUPPORTED_PATTERN, pattern) or matches_path(pattern, path)
        for pattern in patterns
    )


def _is_literal(value: object) -> bool:
    return isinstance(value, str) and not value.startswith(UNKNOWN_PREFIX)


def _join_path(directory: str, relative_path: str) -> str:
    """Return the normalised path, which is empty for the root of the repository."""
    return posixpath.normpath(f"/{directory}/{relative_path}").lstrip("/")
