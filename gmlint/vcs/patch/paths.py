"""Parses the paths in a patch's headers, which may be quoted and may have any prefix or none."""

from __future__ import annotations

import re
from collections.abc import Callable

from gmlint.errors import GmlintError
from gmlint.limits import MAX_PATCH_HEADER_LENGTH, MAX_PATCH_PREFIX_DEPTH
from gmlint.vcs.git import decode_output
from gmlint.vcs.patch.normalization import INVALID_PATCH_REMEDY

_ESCAPES = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))


def unquote_path(name: str) -> str:
    raw = name.encode("utf-8", "surrogateescape")
    if len(raw) > 1 and raw[0] == raw[-1] == ord('"'):
        raw = re.sub(rb"\\([0-3][0-7]{2}|.)", _unescape_byte, raw[1:-1])
    return decode_output(raw)


def _unescape_byte(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if len(code) == 3 else _ESCAPES.get(code[0], code[0])])


def sanitize_path(path: str) -> str:
    """Return `path` without the components that could lead outside the repository."""
    return "/".join(part for part in path.replace("\0", "").split("/") if part not in ("", ".", ".."))


def _find_common_path(old: str, new: str) -> str:
    """Return the path that `old` and `new` share, with one prefix directory each or with none, else ""."""
    if old == new:
        return sanitize_path(new)
    unprefixed_path = new.partition("/")[2]
    return sanitize_path(unprefixed_path) if unprefixed_path == old.partition("/")[2] else ""


def _validate_length(header: str) -> str:
    limit = MAX_PATCH_HEADER_LENGTH
    if not limit.is_within(len(header)):
        raise GmlintError(f"the patch has more than {limit.maximum:,} {limit.unit}", INVALID_PATCH_REMEDY)
    return header


def parse_git_header_path(names: str) -> str:
    """Return PATH from `a/PATH b/PATH`. It may contain spaces, so each space is tried as the separator."""
    space_indexes = (space.start() for space in re.finditer(" ", _validate_length(names)))
    paths = (
        _find_common_path(unquote_path(names[:index]), unquote_path(names[index + 1 :])) for index in space_indexes
    )
    return next(filter(None, paths), "")


def resolve_label_path(old: str, new: str, has_file: Callable[[str], bool]) -> str:
    """Return the path of the `---` label `old` and `+++` label `new`. One may be empty, or a copy (`x.py.orig`)."""
    if path := _find_common_path(old, new):
        return path
    split_labels = [sanitize_path(_validate_length(label)).split("/") for label in (new, old) if label]
    suffixes = [
        "/".join(parts[start:])
        for parts in split_labels
        for start in range(min(len(parts), MAX_PATCH_PREFIX_DEPTH.maximum + 1))
    ]
    # A suffix of an added or deleted file's path may be another file.
    existing_paths = filter(has_file, sorted(suffixes, key=len, reverse=True) if old and new else ())
    return next(existing_paths, "") or sanitize_path(re.sub(r"^[ab]/", "", new or old))
