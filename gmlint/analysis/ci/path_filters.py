"""The comparator for settings that select files: which files they now exclude, and whether another run covers them."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from gmlint.analysis.ci import patterns
from gmlint.analysis.ci.model import get_min_severity
from gmlint.analysis.ci.other_runs import compute_max_severity, get_included_values, iter_other_runs
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.semantics import Comparator
from gmlint.analysis.ci.setting_pair import Loosening, get_static_values
from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.config.roles import SOURCE, TEST
from gmlint.findings import HIGH, LOW, MEDIUM, SEVERITIES
from gmlint.words import split_alphanumeric_words

if TYPE_CHECKING:
    from gmlint.analysis.ci.model import ToolConfig
    from gmlint.analysis.ci.setting_pair import SettingPair

_CODE_SUFFIXES = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php")
_MATCH_ALL_PATTERNS = (".*", "^.*$", ".+", "*", "**", "**/*")


class _PathFilter:
    """The files that `config` checks, given `values` as the patterns to include (`is_allowlist`) or to exclude."""

    def __init__(self, config: ToolConfig, values: list[str], is_allowlist: bool) -> None:
        self._config = config
        self._is_allowlist = is_allowlist
        self._patterns = [value for value in values if not value.startswith("!")]
        self._negated_patterns = [value[1:] for value in values if value.startswith("!")]

    def is_selected(self, path: str) -> bool:
        path = path.removeprefix(f"{self._config.directory}/")
        is_listed = self._matches_any(self._patterns, path) or (self._is_allowlist and not self._patterns)
        return (is_listed and not self._matches_any(self._negated_patterns, path)) == self._is_allowlist

    def _matches_any(self, path_patterns: list[str], path: str) -> bool:
        return any(self._matches(pattern, path) for pattern in path_patterns)

    def _matches(self, pattern: str, path: str) -> bool:
        if self._config.tool_spec.get("non-recursive") and "..." not in pattern:
            return posixpath.normpath(pattern) in (path, posixpath.dirname(path) or ".")
        if self._is_allowlist and re.fullmatch(r"[\w./-]+/[\w.-]*\*\.[\w.]+", pattern) and ".*" not in pattern:
            # A single `*` does not match subdirectories.
            glob = posixpath.normpath(pattern)
            return fnmatchcase(path, glob) and path.count("/") == glob.count("/")
        # Selecting one test of a file excludes the rest of that file.
        return not (self._is_allowlist and "::" in pattern) and patterns.matches_path(pattern.partition("::")[0], path)


def is_test_path(path: str) -> bool:
    """Return False for a file whose name does not mark it as a test, in a language whose runners require that."""
    name = posixpath.basename(path).lower()
    return "test" in name or "spec" in name or not name.endswith((".py", ".go", ".rb", ".php", ".java", ".cs"))


def compare_path_filters(pair: SettingPair) -> Loosening | None:
    old_values, new_values = get_static_values(pair.old_setting), get_static_values(pair.new_setting)
    added_values = [value for value in new_values if value not in old_values]
    if not pair.new_setting or not _can_exclude_more(pair, old_values, new_values, added_values):
        return None
    if old_values != new_values:
        for pattern in (*old_values, *new_values):
            patterns.check_limits(pattern, pair.new_setting.location.source.path)
    is_allowlist = pair.semantics.is_allowlist
    old_filter = _PathFilter(pair.old, old_values, is_allowlist)
    new_filter = _PathFilter(pair.new, new_values, is_allowlist)
    checked_paths = [
        path
        for path in _list_candidates(pair)
        if old_filter.is_selected(path) and _is_selected(pair.old, path, pair.name)
    ]
    if excluded_paths := [path for path in checked_paths if not new_filter.is_selected(path)]:
        causes = [value for value in added_values if patterns.matches_path(value.lstrip("!"), excluded_paths[0])]
        classify = _classify_excluded_tests if _is_test_filter(pair) else _classify_excluded_sources
        return classify(pair, excluded_paths, checked_paths, [*causes, *added_values, ""][0])
    # No existing file is affected, so only the patterns can be compared.
    if is_allowlist:
        return None if checked_paths else _compare_included_patterns(pair, old_values, new_values)
    return _compare_excluded_patterns(pair, new_values, added_values, bool(checked_paths))


def _can_exclude_more(pair: SettingPair, old_values: list[str], new_values: list[str], added_values: list[str]) -> bool:
    if not new_values or (pair.semantics.is_opt_in and not old_values):
        return False
    if pair.semantics.is_allowlist:
        # A computed value may include anything.
        return all(
            setting.static_values == setting.values for setting in (pair.old_setting, pair.new_setting) if setting
        )
    return bool(added_values)


def _is_test_filter(pair: SettingPair) -> bool:
    return pair.new.kind == "test" and not pair.semantics.affects_coverage


def _get_suffixes(config: ToolConfig) -> tuple[str, ...]:
    return tuple(config.tool_spec.get("suffixes", _CODE_SUFFIXES))


def _list_candidates(pair: SettingPair) -> list[str]:
    """Return the paths that the tool would check without any filter."""
    index, config, for_tests = pair.index, pair.new, _is_test_filter(pair)
    prefix = f"{config.directory}/" if config.directory else ""
    suffixes = _get_suffixes(config)
    paths = [
        path
        for path in index.paths
        if path.startswith(prefix)
        and path.endswith(suffixes)
        and index.context.policy.get_role(path) == (TEST if for_tests else SOURCE)
        and not patterns.is_non_project_path(path[len(prefix) :], for_tests)
    ]
    if for_tests:
        return [path for path in paths if not index.is_added(path) and is_test_path(path)]
    # A subdirectory that gains its own config is no longer checked under this one.
    added_configs = [new.tool_configs.get(config.tool) for _, old, new in index.changed_files if new and not old]
    subprojects = tuple(
        f"{added.directory}/" for added in added_configs if added and len(added.directory) > len(prefix)
    )
    return [path for path in paths if not path.startswith(subprojects)]


def _is_selected(config: ToolConfig, path: str, ignored_setting: str = "") -> bool:
    """Return whether the global path filters of `config`, except `ignored_setting`, all accept `path`."""
    return all(
        _PathFilter(config, setting.static_values, setting.semantics.is_allowlist).is_selected(path)
        for (scope, name), setting in config.settings.items()
        if setting.semantics.comparator is Comparator.PATHS
        and not scope
        and name != ignored_setting
        and not setting.semantics.affects_coverage
    )


def _describe_paths(paths: list[str]) -> Reason:
    return Reason("paths" if len(paths) > 1 else "path", path=paths[0], other_count=len(paths) - 1)


def _classify_excluded_sources(
    pair: SettingPair, excluded_paths: list[str], checked_paths: list[str], value: str
) -> Loosening:
    # A directory of the main source tree matters more than a single file or a directory of tools.
    [(main_directory, _)] = Counter(path.partition("/")[0] for path in checked_paths).most_common(1)
    names_one_file = posixpath.basename(excluded_paths[0]).partition(".")[0] in value
    is_main_source = excluded_paths[0].partition("/")[0] == main_directory and not names_one_file
    severity = HIGH if is_main_source or any(map(pair.index.is_changed, excluded_paths)) else MEDIUM
    return Loosening(severity, _describe_paths(excluded_paths), value)


def _classify_excluded_tests(
    pair: SettingPair, excluded_paths: list[str], checked_paths: list[str], value: str
) -> Loosening:
    pair.other_runs_searched = True
    severities = dict.fromkeys(excluded_paths, HIGH)
    for other, max_severity in iter_other_runs(pair):
        for path in _find_covered_paths(pair.new, other, excluded_paths, checked_paths):
            severities[path] = get_min_severity(severities[path], max_severity)
    severity = min(severities.values(), key=SEVERITIES.index)
    if "::" in value and not pair.semantics.is_allowlist:
        return Loosening(severity, Reason("pattern", pattern=value), value)
    return Loosening(
        severity, _describe_paths([path for path in excluded_paths if severities[path] == severity]), value
    )


def _find_covered_paths(
    config: ToolConfig, other: ToolConfig, excluded_paths: list[str], checked_paths: list[str]
) -> list[str]:
    """Return those of `excluded_paths`, which `config` excludes, that the run `other` covers."""
    is_same_runner = other.tool_spec.get("runner", other.tool) == config.tool_spec.get("runner", config.tool)
    uses_default_paths = other.directory == config.directory and not get_included_values(other, Comparator.PATHS)
    if uses_default_paths and not (is_same_runner and other.command):
        return _infer_default_paths(other, excluded_paths)
    covered_paths = [
        path
        for path in excluded_paths
        if path.startswith(other.directory) and path.endswith(_get_suffixes(other)) and _is_selected(other, path)
    ]
    if is_same_runner and not config.command and not other.extends:
        # A run of the same tool obeys `config` too, unless it selects exactly such files.
        selected_count = sum(_is_selected(other, path) for path in checked_paths)
        return covered_paths if selected_count == len(covered_paths) < len(checked_paths) else []
    return [] if is_same_runner and not other.command else covered_paths


def _infer_default_paths(config: ToolConfig, paths: list[str]) -> list[str]:
    """Return those of `paths` that `config`, which names no paths, probably covers."""
    if not config.command:
        # A runner of end-to-end tests may discover them by default.
        return [path for path in paths if config.tool in ("playwright", "cypress") and "e2e" in path]
    words = [word for word in split_alphanumeric_words(config.command[0]) if word not in ("test", "tests")]
    return [path for path in paths if any(f"/{word}" in f"/{path}" for word in words)]


def _compare_included_patterns(pair: SettingPair, old_values: list[str], new_values: list[str]) -> Loosening | None:
    old_literals = list(map(patterns.get_literal_part, old_values))
    new_literals = tuple(map(patterns.get_literal_part, new_values))
    removed = tuple(
        old for old in old_literals or [""] if not old.startswith(new_literals) and not old.endswith(new_literals)
    )
    narrower_values = [
        value
        for value, literal in zip(new_values, new_literals, strict=True)
        if literal.startswith(removed) and literal not in load_word_list("default-targets")
    ]
    is_deleted = any(literal in path for literal in filter(None, removed) for path in pair.index.deleted_paths)
    if not removed or is_deleted or not (narrower_values or set(new_literals) < set(old_literals)):
        return None
    value = narrower_values[0] if narrower_values else ""
    is_certain = bool(old_values) or "/" in patterns.get_literal_part(value)
    severity = get_min_severity(_get_pattern_severity(pair, is_certain), pair.semantics.severity)
    return Loosening(severity, Reason("outside-patterns", patterns=new_values), value)


def _compare_excluded_patterns(
    pair: SettingPair, new_values: list[str], added_values: list[str], has_checked_paths: bool
) -> Loosening | None:
    if match_all := next((value for value in added_values if value in _MATCH_ALL_PATTERNS), ""):
        has_negation = any(value.startswith("!") for value in new_values)
        return None if has_negation else Loosening(HIGH, Reason("any-file"), match_all)
    pattern = next((value for value in added_values if _is_unmatched_project_pattern(pair, value)), None)
    if pattern is None:
        return None
    severity = LOW if has_checked_paths else _get_pattern_severity(pair, bool(re.search(r"(?i)test|spec", pattern)))
    literal = patterns.get_literal_part(pattern)
    max_severity = compute_max_severity(
        pair, lambda other: any(literal in value for value in get_included_values(other, Comparator.PATHS))
    )
    return Loosening(get_min_severity(severity, max_severity), Reason("pattern", pattern=pattern), pattern)


def _is_unmatched_project_pattern(pair: SettingPair, pattern: str) -> bool:
    """Return whether `pattern` could match project files, but matches no existing path."""
    alternatives = patterns.expand_alternatives(pattern)
    return (
        not pattern.startswith("!")
        and not all(patterns.is_non_project_path(alternative, _is_test_filter(pair)) for alternative in alternatives)
        and not any(patterns.matches_path(pattern.partition("::")[0], path) for path in pair.index.paths)
    )


def _get_pattern_severity(pair: SettingPair, is_certain: bool) -> str:
    if not pair.index.is_retained_directory(pair.new.directory):
        return LOW
    return HIGH if is_certain and _is_test_filter(pair) else MEDIUM
