"""Recognizes harness files, by the entries of `rules/harness/file_types.toml`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmlint.config.roles import TEST
from gmlint.data import load_table

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.vcs.source import SourceFile

_SHELL_SCRIPT = {"jobs": "script"}


def detect_file_type(source: SourceFile) -> dict[str, Any]:
    """Return `get_file_type_by_path`, or the type of a shell script if `source` is one."""
    file_type = get_file_type_by_path(source.path)
    if not file_type and ("." not in source.path.rpartition("/")[2] or source.path.endswith("sh")):
        from gmlint.analysis.shell import is_shell_script

        return _SHELL_SCRIPT if is_shell_script(source) else {}
    return file_type


def get_file_type_by_path(path: str) -> dict[str, Any]:
    """Return the entry for `path` with its `format` filled in, or an empty dict if it has none."""
    table = load_table("harness/file_types")
    file_types = table["files"]
    directory, _, name = path.rpartition("/")
    stem, _, suffix = name.rpartition(".")
    file_format = table["formats"].get(suffix, "")
    if file_type := file_types.get(name) or file_types.get(f".{suffix}"):
        return {"format": file_format, **file_type}
    if (file_format or suffix == "dist") and (file_type := file_types.get(stem)):
        # A single word such as `codecov` can also be the name of a source file.
        if file_format == "code" and "." not in stem:
            return {}
        return {**file_type, "format": file_format or file_type.get("format", "")}
    if name.startswith("tsconfig") and file_format == "json":
        return {"format": file_format, **file_types["tsconfig"]}
    return _get_file_type_by_directory(directory, stem, file_format) if directory.startswith(".") else {}


def _get_file_type_by_directory(directory: str, stem: str, file_format: str) -> dict[str, Any]:
    file_types = load_table("harness/file_types")["files"]
    parts = directory.split("/")
    file_type = file_types.get("/".join(parts[:2]) + "/") or file_types.get(parts[0] + "/")
    if not file_type or (len(parts) > 2 and not file_type.get("recursive", True)):
        return {}
    is_hook = file_type["jobs"] == "hook" and not stem and len(parts) == 1
    return {"format": file_format, **file_type} if file_format == "yaml" or is_hook else {}


def load_triggers(name: str) -> tuple[str, ...]:
    return tuple(load_table("harness/file_types")["triggers"][name])


def is_test_setup_file(file_diff: FileDiff) -> bool:
    """Return whether a test runner may execute the code of `file_diff`."""
    name = file_diff.path.rpartition("/")[2].lower()
    return file_diff.role == TEST or any(part in name for part in load_triggers("setup-names"))
