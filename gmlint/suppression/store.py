"""Reads and writes the JSON files under `.gmlint/`."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from gmlint.config.validation import require_version
from gmlint.errors import GmlintError
from gmlint.storage import write_atomically

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile


def make_corruption_error(path: str, detail: str) -> GmlintError:
    return GmlintError(f"{path} is corrupt: {detail}", "Fix it, or restore an earlier version from git.")


def read_json(source: SourceFile) -> dict[str, Any]:
    try:
        table = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        line = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise make_corruption_error(source.path, f"it is not valid JSON{line}") from None
    if not isinstance(table, dict):
        raise make_corruption_error(source.path, "it is not a JSON object")
    require_version(table.get("version"), source.path)
    return table


def resolve_path(root: str, path: str) -> str:
    """Return the absolute form of `path`. A checked-out symbolic link must not redirect a write or a deletion."""
    target = os.path.join(os.path.realpath(root), *path.split("/"))
    if os.path.realpath(target) != target:
        raise GmlintError(
            f"{path} is reached through a symbolic link", "Replace the link with a real directory or file."
        )
    return target


def write_json(root: str, path: str, table: dict[str, Any]) -> None:
    """Replace the file atomically, so that an interrupted run leaves the old content."""
    text = json.dumps({"version": 1, **table}, indent=2, ensure_ascii=False) + "\n"
    try:
        # A lone surrogate, from a file name that is not UTF-8, is written as the escape that JSON reads back.
        write_atomically(resolve_path(root, path), text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise GmlintError(f"cannot write {path}: {error.strerror}", "Check permissions and free space.") from None
