"""The harness files on both sides of a change. An unchanged file is parsed only when a comparison needs it."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.ci import jobs, settings
from gmlint.analysis.ci.file_types import detect_file_type, get_file_type_by_path
from gmlint.analysis.ci.model import ToolConfig
from gmlint.config.roles import DOCS, GENERATED
from gmlint.data import load_table
from gmlint.limits import MAX_INHERITED_CONFIGS
from gmlint.parsing import config_formats

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.ci.job_expander import JobExpander
    from gmlint.analysis.ci.model import Job, Setting, ToolInvocation
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.vcs.source import SourceFile

    #: The old and new version of a changed file.
    FilePair = tuple["HarnessFile | None", "HarnessFile | None"]


class HarnessFile:
    """The jobs and tool configs of one version of a harness file."""

    def __init__(self, index: HarnessIndex, source: SourceFile, is_new: bool) -> None:
        self.source = source
        self.jobs: dict[str, Job] = {}
        self.tool_configs: dict[str, ToolConfig] = {}
        self.error: config_formats.MalformedError | config_formats.LimitError | None = None
        self._index, self._is_new = index, is_new
        try:
            self._parse()
        except (config_formats.MalformedError, config_formats.LimitError) as error:
            self.error = error

    def _parse(self) -> None:
        source, file_type = self.source, detect_file_type(self.source)
        file_format = file_type.get("format")
        document = config_formats.parse_config(source, file_format) if file_format else None
        if "jobs" in file_type:
            self.jobs = jobs.parse_jobs(file_type["jobs"], source, document)
        directory = posixpath.dirname(source.path)
        configures_parent = directory.rpartition("/")[2] in (".config", ".mvn", ".github")
        if (configures_parent or file_format in ("lines", "blocks")) and not source.path.endswith(
            (".gradle", ".kts", "ignore")
        ):
            directory = posixpath.dirname(directory)
        for section, tool in file_type.get("tools", {}).items():
            for scope, table in settings.iter_tool_sections(document, section):
                config = self.tool_configs.setdefault(tool, ToolConfig(tool, source, directory, self._is_new))
                settings.read_document(config, table, scope)

    @cached_property
    def expanded_jobs(self) -> dict[str, JobExpander]:
        if not self.jobs:
            return {}
        # This loads the shell parser, which most changes do not need.
        from gmlint.analysis.ci.job_expander import JobExpander

        return {name: JobExpander(job, self._load_jobs, self._is_new) for name, job in self.jobs.items()}

    def _load_jobs(self, path: str) -> dict[str, Job] | None:
        file = self._index.load_file(path, self._is_new)
        return file.jobs if file and not file.error else None

    @cached_property
    def invocations(self) -> list[ToolInvocation]:
        return [invocation for expanded_job in self.expanded_jobs.values() for invocation in expanded_job.invocations]

    @property
    def all_tool_configs(self) -> list[ToolConfig]:
        return [*self.tool_configs.values(), *(invocation.config for invocation in self.invocations)]


class HarnessIndex:
    """Loads and caches harness files, and resolves the settings that one config takes from another."""

    def __init__(self, context: LintContext, file_diffs: Iterable[FileDiff]) -> None:
        self.context = context
        self._files: dict[tuple[str, bool], HarnessFile | None] = {}
        self._versions = {(version.path, version.is_new): version for version in context.file_versions}
        #: Each of `file_diffs`, with its old and new version.
        self.changed_files = [
            (file_diff, self._load_version(file_diff.old), self._load_version(file_diff.new))
            for file_diff in file_diffs
        ]

    def _load_version(self, version: FileVersion | None) -> HarnessFile | None:
        return self.load_file(version.path, version.is_new) if version else None

    def _read_snapshot(self, path: str, is_new: bool) -> SourceFile | None:
        change = self.context.change
        return (change.new if is_new else change.old).read(path)

    def load_file(self, path: str, is_new: bool) -> HarnessFile | None:
        if (path, is_new) not in self._files:
            version = self._versions.get((path, is_new))
            source = version.source if version else self._read_snapshot(path, is_new)
            self._files[path, is_new] = (
                HarnessFile(self, source, is_new) if source and detect_file_type(source) else None
            )
        return self._files[path, is_new]

    def is_changed(self, path: str) -> bool:
        return (path, True) in self._versions

    def is_added(self, path: str) -> bool:
        version = self._versions.get((path, True))
        return version is not None and version.file_diff.old is None

    @cached_property
    def paths(self) -> list[str]:
        """All paths of the new side."""
        return self.context.change.new.list_paths()

    @cached_property
    def deleted_paths(self) -> list[str]:
        return [path for path, is_new in self._versions if not is_new and not self.is_changed(path)]

    @cached_property
    def _retained_directories(self) -> set[str]:
        directories: set[str] = set()
        for path in self.paths:
            if not self.is_added(path):
                while path and (path := posixpath.dirname(path)) not in directories:
                    directories.add(path)
        return directories

    def is_retained_directory(self, directory: str) -> bool:
        """Return whether `directory` contains a file that exists on both sides."""
        return directory in self._retained_directories

    @cached_property
    def active_files(self) -> list[HarnessFile]:
        """The CI files, top-level configs and changed harness files of the new side."""
        files = [
            self.load_file(path, True)
            for path in self.paths
            if path.count("/") <= (3 if path.startswith(".") else 0)
            and get_file_type_by_path(path)
            and self.context.policy.get_role(path) not in (DOCS, GENERATED)
        ]
        return list(dict.fromkeys(filter(None, [*files, *(new for _, _, new in self.changed_files)])))

    @cached_property
    def _moved_settings(self) -> dict[tuple[bool, str, str], Setting]:
        """The global settings that a changed file has on one side only, by (is_new, tool, name).

        A coverage threshold is also stored under (is_new, "", tool).
        """
        moved_settings = {}
        for _, old, new in self.changed_files:
            old_settings, new_settings = _index_global_settings(old), _index_global_settings(new)
            for is_new, own, opposite in ((False, old_settings, new_settings), (True, new_settings, old_settings)):
                for (tool, name, values), setting in own.items():
                    if (tool, name, values) not in opposite:
                        moved_settings[is_new, tool, name] = setting
                        if setting.semantics.is_min_threshold:
                            moved_settings[is_new, "", tool] = setting
        return moved_settings

    def find_inherited_setting(self, config: ToolConfig, name: str) -> Setting | None:
        """Return the setting `name` from a base of `config`, or from another changed file on the same side."""
        for base in self.iter_base_configs(config):
            if setting := base.get_global_setting(name):
                return setting
        moved = self._moved_settings.get((config.is_new, config.tool, name))
        # Sibling configs of one tool are separate projects, unless one extends the other.
        if moved and (config.command or not _is_sibling(moved.location.source, config.source)):
            return moved
        return None

    def find_moved_threshold(self, config: ToolConfig) -> Setting | None:
        """Return a coverage threshold that another tool has only on the side of `config`."""
        other_tools = (tool for tool in load_table("harness/tools") if tool != config.tool)
        return next(filter(None, (self._moved_settings.get((config.is_new, "", tool)) for tool in other_tools)), None)

    def find_configured_setting(self, config: ToolConfig, name: str, is_min_threshold: bool) -> Setting | None:
        """Return the setting `name` from any active config file. With `is_min_threshold`, other tools count too."""
        if is_min_threshold and (moved := self.find_moved_threshold(config)):
            return moved
        for active_file in self.active_files:
            file = self.load_file(active_file.source.path, config.is_new)
            if not file or _is_sibling(active_file.source, config.source):
                continue
            for other in file.tool_configs.values():
                if other.tool == config.tool and (setting := other.get_global_setting(name)):
                    return setting
                is_same_language = other.tool_spec.get("suffixes") == config.tool_spec.get("suffixes")
                if is_min_threshold and config.command and is_same_language and (threshold := other.min_threshold):
                    return threshold
        return None

    def is_on_by_default(self, config: ToolConfig, name: str) -> bool:
        """Return whether the nearest manifest that lists the tool requires a version in which `name` defaults to on."""
        requirement = config.tool_spec.get("default-on-since", {}).get(name)
        parts = config.directory.split("/")
        for depth in range(len(parts), -1, -1) if requirement else ():
            file = self.load_file(posixpath.join(*parts[:depth], requirement["manifest"]), config.is_new)
            if file and (match := re.search(requirement["version"], file.source.text)):
                return bool(int(match[1]) >= requirement["major"])
        return False

    def can_resolve_base(self, config: ToolConfig, base_name: str) -> bool:
        return any(self._load_base(config, path) for path in _list_base_paths(config, base_name))

    def iter_base_configs(self, config: ToolConfig, visited_paths: set[str] | None = None) -> Iterator[ToolConfig]:
        """Yield the configs that `config` extends, nearest first."""
        visited_paths = visited_paths or {config.source.path}
        for base_name in reversed(config.extends):
            for path in _list_base_paths(config, base_name):
                if path not in visited_paths and (base := self._load_base(config, path)):
                    if not MAX_INHERITED_CONFIGS.check(len(visited_paths), config.source.path):
                        return
                    visited_paths.add(path)
                    yield base
                    yield from self.iter_base_configs(base, visited_paths)

    def _load_base(self, config: ToolConfig, path: str) -> ToolConfig | None:
        """A JSON file that `config` extends configures the same tool, whatever its name."""
        if file := self.load_file(path, config.is_new):
            return file.tool_configs.get(config.tool)
        source = self._read_snapshot(path, config.is_new) if path.endswith(".json") else None
        if source is None:
            return None
        base = ToolConfig(config.tool, source, posixpath.dirname(path), config.is_new)
        try:
            settings.read_document(base, config_formats.parse_config(source, "json"), "")
        except (config_formats.MalformedError, config_formats.LimitError):
            return None
        return base


def _index_global_settings(file: HarnessFile | None) -> dict[tuple[str, str, tuple[str, ...]], Setting]:
    return {
        (config.tool, name, tuple(setting.values)): setting
        for config in (file.all_tool_configs if file else ())
        for (scope, name), setting in config.settings.items()
        if not scope
    }


def _list_base_paths(config: ToolConfig, base_name: str) -> tuple[str, str]:
    path = posixpath.normpath(posixpath.join(config.directory, base_name))
    return path, f"{path}.json"


def _is_sibling(first: SourceFile, second: SourceFile) -> bool:
    """Return whether the file names start with the same word, as `tsconfig.json` and `tsconfig.build.json` do."""
    return len({posixpath.basename(source.path).lstrip(".").partition(".")[0] for source in (first, second)}) == 1
