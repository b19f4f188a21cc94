"""Decides whether the rules can check a changed file's structure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import (
    BASELINE_PATH,
    CONFIG_PATH,
    GITATTRIBUTES_NAME,
    GODMODE_POLICY_PATH,
    PYPROJECT_PATH,
    SECRETS_BASELINE_PATH,
    WAIVERS_DIRECTORY,
)
from gmlint.config.roles import SOURCE, TEST, is_prose_path
from gmlint.rules.base import Requirement
from gmlint.vcs.change import is_media

if TYPE_CHECKING:
    from collections.abc import Collection

    from gmlint.analysis.file_diff import FileDiff, FileVersion

# These list the exemptions, so that a file of an unknown type is reported.
_DATA_SUFFIXES = (
    *(".txt", ".json", ".jsonc", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml"),
    *(".env", ".csv", ".tsv", ".svg", ".css", ".po", ".pot", ".pem", ".mod", ".typed"),
)
_POLICY_PATHS = (
    GITATTRIBUTES_NAME,
    BASELINE_PATH,
    CONFIG_PATH,
    GODMODE_POLICY_PATH,
    PYPROJECT_PATH,
    SECRETS_BASELINE_PATH,
)


def is_data(path: str) -> bool:
    """Return whether `path` names prose or a data format, which has no tests, functions or error handlers."""
    name = path.rpartition("/")[2]
    is_dotfile = name.startswith(".") and (name.count(".") == 1 or name.startswith(".env."))
    is_notice = name.isupper() and "." not in name and name != "BUILD"
    return is_dotfile or is_notice or is_prose_path(name) or name.lower().endswith(_DATA_SUFFIXES)


def has_unparsed_structure(file_diff: FileDiff) -> bool:
    """Return whether `file_diff` changes code or tests that no parser reads."""
    version = file_diff.new or file_diff.old
    if version is None or version.language or is_prose_path(version.path) or is_media(version.path):
        return False
    is_test = _is_test(file_diff)
    # A tool config in a data format is parsed, but of a script only the commands and settings are read.
    if is_data(version.path) and (not is_test or _is_tool_config(version)):
        return False
    return bool(file_diff.hunks) or (is_test and file_diff.old is not None and file_diff.old.path != version.path)


def needs_whole_file(file_diff: FileDiff, requirements: Collection[Requirement]) -> bool:
    """Return whether a blocking finding could depend on lines of `file_diff` that a patch's hunks do not show."""
    versions = [version for version in (file_diff.old, file_diff.new) if version and version.role in (SOURCE, TEST)]
    if Requirement.WHOLE_POLICY in requirements and any(
        version.path in _POLICY_PATHS or version.path.startswith(WAIVERS_DIRECTORY) for version in versions
    ):
        return True
    if Requirement.WHOLE_TOOL_CONFIG in requirements and any(
        _is_tool_config(version) or _is_shell_script(version) for version in versions
    ):
        return True
    is_code = any(version.language or _is_shell_script(version) for version in versions)
    return is_code and Requirement.WHOLE_CODE in requirements and (bool(file_diff.hunks) or _is_test(file_diff))


def _is_test(file_diff: FileDiff) -> bool:
    return any(version and version.role == TEST for version in (file_diff.old, file_diff.new))


def _is_tool_config(version: FileVersion) -> bool:
    from gmlint.analysis.ci.file_types import get_file_type_by_path

    return bool(get_file_type_by_path(version.path))


def _is_shell_script(version: FileVersion) -> bool:
    from gmlint.analysis.shell import is_shell_script

    return is_shell_script(version.source)
