"""Decides whether a test runner collects a file, from its name, its directory and the runner's configuration."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from gmlint.analysis.imports import get_import_name
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.config.roles import is_prose_path
from gmlint.parsing.languages import get_language_by_suffix

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.discovery_settings import DiscoverySettings
    from gmlint.analysis.context import LintContext
    from gmlint.parsing.module import ParsedModule
    from gmlint.vcs.change import Snapshot

    CollectionSpec = dict[str, Any]
    #: The directory of a configuration file, and the values of each of its settings.
    Config = tuple[str, dict[str, list[str]]]

_SCRIPT_NAMES = ("noxfile.py", "tasks.py", "Rakefile")
_YAML_SUFFIXES = (".yml", ".yaml")
_LANGUAGES_WITH_DISCOVERY_SETTINGS = ("javascript", "php")
_EXCLUDING_OPTION = r"--(?:ignore|exclude|deselect|cov)[\w-]*[= ]\S+"
_DIRECTORY_CHANGE = r"(?:\bcd|working[-_]directory:|changedir ?=)\s+(\S+)"
# A matrix entry, or an argument on its own line.
_YAML_PATHS = r"\s*(?:- )?(?:[\w-]+: )?(\[.*\]|\S+)\s*"
_YAML_FOLDED_SCALAR = r">[+-]?[ \t]*\n(([ \t]+)\S.*(?:\n\2.*)*)"
# `{posargs:tests}` in tox, and `${1:-tests}` in a shell.
_DEFAULT_VALUE = r"\$?\{(?:posargs:|[\w@*]+:?[-=])([^{}]*)\}"
_VARIABLE_REFERENCE = r"\$[({]*\s*(?:\w+\.)*(\w+)"
_QUOTED_OR_BARE_WORD = r""""[^"]*"|'[^']*'|\S+"""


def has_collected_name(module: ParsedModule) -> bool:
    """Return whether a runner with default settings collects a file with the name of `module`."""
    settings = load_framework_model(module.language.name).settings
    *directories, name = module.path.split("/")
    return _matches_any_glob(name, settings.get("file_patterns", ["*"])) or not set(directories).isdisjoint(
        settings.get("test_directories", ())
    )


class Collector:
    """A model of test discovery. It reads runner configuration lazily, for the queried files only."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._exclusions: dict[tuple[str, bool], str] = {}
        self._configs: dict[tuple[str, str, bool], Config] = {}
        self._arguments: dict[tuple[str, bool], set[str]] = {}
        self._discovery_settings: dict[bool, DiscoverySettings] = {}

    def is_collected(self, module: ParsedModule, is_new: bool) -> bool:
        return has_collected_name(module) and not self.get_exclusion(module, is_new)

    def get_exclusion(self, module: ParsedModule, is_new: bool) -> str:
        """Return why the runner does not visit the path of `module`, or the empty string if it does."""
        key = module.path, is_new
        if key not in self._exclusions:
            language = module.language.name
            reasons = (
                reason
                for prefix, reason in self._find_exclusions(module.path, language, is_new)
                if not self._is_named_explicitly(module.path, prefix, language, is_new)
            )
            self._exclusions[key] = next(reasons, "") or self._find_configured_exclusion(module.path, language, is_new)
        return self._exclusions[key]

    def _find_configured_exclusion(self, path: str, language: str, is_new: bool) -> str:
        if language not in _LANGUAGES_WITH_DISCOVERY_SETTINGS:
            return ""
        from gmlint.analysis.ci.discovery_settings import DiscoverySettings

        settings = self._discovery_settings.setdefault(is_new, DiscoverySettings(self._context, is_new))
        if not (config_path := settings.find_excluding_config(path)):
            return ""
        # The configuration's own paths are already accounted for, so only a command line can override it.
        arguments = set(self._find_arguments(_get_collection_spec(language), is_new, skipped_path=config_path))
        is_overridden = not arguments.isdisjoint(_list_prefixes(path)[1:])
        return "" if is_overridden else f"`{config_path}` does not select its file"

    def _get_snapshot(self, is_new: bool) -> Snapshot:
        return self._context.change.new if is_new else self._context.change.old

    def _find_exclusions(self, path: str, language: str, is_new: bool) -> Iterator[tuple[str, str]]:
        """Yield each reason, after the shortest prefix of `path` that a command must name to override it."""
        spec = _get_collection_spec(language)
        root, settings = self._find_config(posixpath.dirname(path), language, is_new)
        targets = [posixpath.normpath(posixpath.join(root, value)) for value in settings.get("roots", ())]
        # `**/` also matches no directory at all.
        targets += [target.replace("**/", "") for target in targets if "**/" in target]
        prefixes = _list_prefixes(path)
        selected = [prefix for prefix in prefixes if _matches_any_glob(prefix, targets)]
        # The runner starts at a configured directory, whatever the names of that directory and its parents.
        start = max([root, *selected], key=len)
        depth = prefixes.index(start or ".")
        ignored: list[str] = (spec | settings).get("ignored_directories", [])
        patterns = [f"*/{pattern}" for pattern in ignored if "/" in pattern]
        for prefix in prefixes[depth + 1 : -1]:
            if _matches_any_glob(posixpath.basename(prefix), ignored) or _matches_any_glob(f"/{prefix}", patterns):
                yield prefix, f"the runner does not collect tests in `{prefix}/`"
        if _matches_any_glob(posixpath.basename(path), spec.get("ignored_files", ())):
            yield path, "the runner ignores a file of that name"
        if targets and not selected and self._has_any_path(targets, is_new):
            yield ".", f"its file is outside `{spec['settings']['roots']}`"
        if "roots" in spec and not _matches_any_glob(f"/{path}", spec["roots"]):
            yield prefixes[1], "its file is outside the directories that the runner collects"
        if "entry_points" in spec and not self._is_linked(path, spec, is_new):
            yield prefixes[1], "no module declaration includes its file in the build"

    def _has_any_path(self, targets: list[str], is_new: bool) -> bool:
        """A runner whose configured directories are all missing collects from the root."""
        patterns = [*targets, *[f"{target}/*" for target in targets]]
        return any(_matches_any_glob(path, patterns) for path in self._get_snapshot(is_new).list_paths())

    def _is_linked(self, path: str, spec: CollectionSpec, is_new: bool) -> bool:
        if re.search(spec["entry_points"], path):
            return True
        name = get_import_name(path)
        pattern = spec["module_declaration"].replace("NAME", re.escape(name))
        paths = self._get_snapshot(is_new).search([name, *spec["module_macros"]], [posixpath.splitext(path)[1]])
        sources = [
            self._context.read_source(other_path, is_new)
            for other_path in paths
            if get_language_by_suffix(other_path) == get_language_by_suffix(path)
        ]
        return any(source and re.search(pattern, source.text) for source in sources)

    def _find_config(self, directory: str, language: str, is_new: bool) -> Config:
        """Return the nearest configuration at or above `directory`."""
        key = directory, language, is_new
        if key not in self._configs:
            settings = self._read_settings(directory, _get_collection_spec(language), is_new)
            if settings is None and directory:
                self._configs[key] = self._find_config(posixpath.dirname(directory), language, is_new)
            else:
                self._configs[key] = directory, settings or {}
        return self._configs[key]

    def _read_settings(self, directory: str, spec: CollectionSpec, is_new: bool) -> dict[str, list[str]] | None:
        for config in spec.get("configs", ()):
            if not (source := self._context.read_source(posixpath.join(directory, config["name"]), is_new)):
                continue
            from gmlint.parsing import config_formats

            try:
                document = config_formats.parse_config(source, config["format"])
            except (config_formats.MalformedError, config_formats.LimitError):
                # The settings are unknown, so no directory is known to be excluded.
                return {"ignored_directories": []}
            section = config_formats.get_nested(document, *config["section"])
            if section is not None or config.get("always"):
                table = config_formats.as_mapping(section)
                return {
                    setting: _split_values(
                        list(config_formats.iter_scalars(table[name])),
                        is_array=config["format"] == "toml" and isinstance(table[name], list),
                    )
                    for setting, name in spec["settings"].items()
                    if name in table
                }
        return None

    def _is_named_explicitly(self, path: str, shortest_prefix: str, language: str, is_new: bool) -> bool:
        """Return whether a CI, script or build file passes the runner `path`, or a parent up to `shortest_prefix`."""
        if (language, is_new) not in self._arguments:
            self._arguments[language, is_new] = set(self._find_arguments(_get_collection_spec(language), is_new))
        prefixes = _list_prefixes(path)
        arguments = self._arguments[language, is_new]
        return any(prefix in arguments for prefix in prefixes[prefixes.index(shortest_prefix) :])

    def _find_arguments(self, spec: CollectionSpec, is_new: bool, skipped_path: str = "") -> Iterator[str]:
        """Yield the paths on the runner's command lines, relative to the root and to the file that has them."""
        commands = spec.get("commands", ())
        for path in self._get_snapshot(is_new).search([*commands, *map(str.upper, commands)]):
            if is_prose_path(path) or (get_language_by_suffix(path) and not path.endswith(_SCRIPT_NAMES)):
                continue
            # `package.json` holds scripts as well as settings.
            if path == skipped_path and not path.endswith("package.json"):
                continue
            source = self._context.read_source(path, is_new)
            for text in _find_argument_texts(source.text if source else "", commands, path):
                text = re.sub(_DEFAULT_VALUE, r" \1 ", text)
                for word in re.findall(r"[\w./*-]+", re.sub(r"\$?\{[^}]*\}/?|\$\w+/?", " ", text)):
                    argument = word.partition("*")[0].removesuffix("...")
                    for base in ("", posixpath.dirname(path)) if argument else ():
                        yield posixpath.normpath(posixpath.join(base, argument))


def _split_values(values: list[str], is_array: bool) -> list[str]:
    """Split `values` as a shell would, unless they are the items of an array, which may contain spaces."""
    return values if is_array else [word.strip("\"'") for word in re.findall(_QUOTED_OR_BARE_WORD, " ".join(values))]


def _join_continuation_lines(text: str, path: str) -> str:
    """Return `text` without comments, and with each command on one line."""
    text = re.sub(r"#.*", "", "\n".join(text.splitlines())).replace("\\\n", " ")
    if path.endswith(_YAML_SUFFIXES):
        return re.sub(_YAML_FOLDED_SCALAR, lambda match: " ".join(match[1].split()), text)
    return re.sub(r"(?<=[(\[,])[ \t]*\n", " ", text) if path.endswith(_SCRIPT_NAMES) else text


def _find_variable_values(arguments: str, text: str) -> Iterator[str]:
    """Yield what `text` assigns to the variables and matrix keys in `arguments`, with any list items below."""
    for name in re.findall(_VARIABLE_REFERENCE, arguments):
        assignment = rf"(?<![\w.-]){name}[ \t]*(?:[:?+]?=|:| in )(.*(?:\n[ \t]*- [^:\n]*$)*)"
        for value in re.findall(assignment, text, re.M):
            yield re.sub(_EXCLUDING_OPTION, "", value)


def _find_argument_texts(text: str, commands: list[str], path: str) -> Iterator[str]:
    # The upper-case name is a variable that holds the command, as in `$(PYTEST)`.
    command = "|".join(map(re.escape, [*commands, *map(str.upper, commands)]))
    is_yaml = path.endswith(_YAML_SUFFIXES)
    text = _join_continuation_lines(text, path)
    for line in text.splitlines():
        line = re.sub(_EXCLUDING_OPTION, "", line)
        yield from (directory for directory in re.findall(_DIRECTORY_CHANGE, line) if directory.strip("./"))
        if match := re.search(rf"\b(?:{command})(?![\w.-])([^;&|]*)", line):
            if " install " not in line[: match.start()]:
                yield match[1]
                yield from _find_variable_values(match[1], text)
        elif is_yaml and (match := re.fullmatch(_YAML_PATHS, line)):
            # A bare word is more often a job name than a directory.
            yield " ".join(word for word in re.findall(r"[\w./*-]+", match[1]) if "/" in word.lstrip("./"))


def _get_collection_spec(language: str) -> CollectionSpec:
    spec: CollectionSpec = load_framework_model(language).settings.get("collection", {})
    return spec


def _list_prefixes(path: str) -> list[str]:
    """Return `.`, each parent directory of `path` from the outermost, and `path`."""
    parts = path.split("/")
    return [".", *["/".join(parts[: index + 1]) for index in range(len(parts))]]


def _matches_any_glob(text: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)
