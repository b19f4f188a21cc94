"""Recognises a change that touches nothing but policy and waivers."""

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
    get_base_version,
)
from gmlint.parsing.markers import has_marker_keyword, parse_marker

if TYPE_CHECKING:
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile

_POLICY_FILES = (CONFIG_PATH, GODMODE_POLICY_PATH, BASELINE_PATH, SECRETS_BASELINE_PATH)


def is_policy_only_change(change: Change) -> bool:
    return not change.unchecked and all(
        _strip_policy(get_base_version(change, file.old, file.path)) == _strip_policy(file.new) for file in change.files
    )


def _strip_policy(source: SourceFile | None) -> object:
    """Return a comparable form of the content of `source` that is not policy, or None if there is none."""
    if source is None or source.path in _POLICY_FILES or source.path.startswith(WAIVERS_DIRECTORY):
        return None
    if source.path.rpartition("/")[2] == GITATTRIBUTES_NAME:
        return [line for line in source.lines if line.strip() and "linguist-" not in line] or None
    if source.path == PYPROJECT_PATH:
        return _strip_gmlint_settings(source)
    if source.is_binary:
        return source.path, source.raw
    return source.path, [code for line in source.lines if (code := _strip_marker(line)) is not None]


def _strip_gmlint_settings(pyproject: SourceFile) -> object:
    import tomllib

    try:
        table = tomllib.loads(pyproject.text)
    except (ValueError, RecursionError):
        return pyproject.text
    tools = table.pop("tool", {})
    other_tools = {name: tool for name, tool in tools.items() if name != "gmlint"} if isinstance(tools, dict) else tools
    return (table, other_tools) if table or other_tools else None


def _strip_marker(line: str) -> str | None:
    """Return `line` without its marker, or None if nothing remains."""
    marker = parse_marker(line) if has_marker_keyword(line) else None
    # Code may follow a block comment, or a marker that is not in a comment.
    if marker is None or not marker.opener or line[marker.column :].partition("*/")[2].strip(" }"):
        return line.rstrip()
    return line[: marker.column].rstrip() or None
