"""Parses configuration files of any format into dicts, lists and strings.

Every scalar is a string (`true`, `90`). One whose value is known only at run time starts with `UNKNOWN_PREFIX`.
The parser of each format is the submodule of that name, which is imported on demand.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from gmlint.limits import MAX_DOCUMENT_DEPTH

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gmlint.vcs.source import SourceFile

UNKNOWN_PREFIX = "$"


class LocatedString(str):
    """A scalar or key with its line number, for the formats that report one."""

    line = 0


class MalformedError(Exception):
    """The file has a syntax error. The only argument is its line number, or 0."""


class LimitError(Exception):
    """The file exceeds a limit. The only argument describes the limit."""


def make_located_string(value: str, line: int) -> LocatedString:
    string = LocatedString(value)
    string.line = line
    return string


def get_first_line(*values: object) -> int:
    """Return the line number of the first `LocatedString` in `values`, or 0."""
    return next((value.line for value in values if isinstance(value, LocatedString)), 0)


def parse_config(source: SourceFile, format_name: str) -> Any:
    module = import_module(f"{__name__}.{format_name}")
    try:
        return module.parse_document(source)
    except RecursionError:
        raise make_depth_error() from None


def make_depth_error() -> LimitError:
    return LimitError(f"it is nested more than {MAX_DOCUMENT_DEPTH.maximum} levels deep")


def convert_scalars_to_strings(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DOCUMENT_DEPTH.maximum:
        raise make_depth_error()
    if isinstance(value, dict):
        return {
            convert_scalars_to_strings(key): convert_scalars_to_strings(item, depth + 1) for key, item in value.items()
        }
    if isinstance(value, list):
        return [convert_scalars_to_strings(item, depth + 1) for item in value]
    if isinstance(value, str):
        # A JSON escape can produce a lone surrogate, which no later stage could encode.
        return value.encode(errors="replace").decode()
    return "" if value is None else str(value).lower()


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Return a list unchanged, None as an empty list, and any other `value` as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def get_nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_mapping(value).get(key)
    return value


def iter_scalars(value: Any) -> Iterator[str]:
    """Yield every string nested in `value`, except keys."""
    if isinstance(value, str):
        yield value
    elif value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_scalars(item)


def add_entry(table: dict[str, Any], key: str, value: Any) -> None:
    """Set `table[key]` to `value`, collecting the values of a repeated `key` in a list."""
    if key not in table:
        table[key] = value
    elif isinstance(table[key], list):
        table[key] += as_list(value)
    else:
        table[key] = [table[key], *as_list(value)]
