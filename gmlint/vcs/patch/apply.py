"""Applies a file's hunks, either to its known content or to a file of which only the hunks are known."""

from __future__ import annotations

from typing import NamedTuple

from gmlint.errors import GmlintError
from gmlint.limits import MAX_PATCH_LINES
from gmlint.vcs.patch.normalization import INVALID_PATCH_REMEDY
from gmlint.vcs.patch.sections import FilePatch, PatchHunk


class PatchResult(NamedTuple):
    """The patched `content`, and how many context and removed lines matched the input."""

    content: bytes
    matched_line_count: int


def apply_hunks(series: list[FilePatch], raw: bytes, reverse: bool = False) -> PatchResult | None:
    """Apply `series` to `raw`. Return None unless every hunk matches at exactly the line that it names."""
    text = raw.decode("utf-8", "surrogateescape").replace("\r\n", "\n").replace("\r\n", "\n")
    lines = text.removesuffix("\n").split("\n") if text else []
    matched_line_count = 0
    for patch in reversed(series) if reverse else series:
        patched_lines: list[str] = []
        position = 0
        for hunk in patch.hunks:
            start, old, new = (hunk.new_start, hunk.new, hunk.old) if reverse else (hunk.old_start, hunk.old, hunk.new)
            if not position <= start <= len(lines) or lines[start : start + len(old)] != old:
                return None
            patched_lines += lines[position:start] + new
            position = start + len(old)
            matched_line_count += len(old)
        lines = patched_lines + lines[position:]
    return PatchResult(_encode_lines(lines), matched_line_count)


def reconstruct_partial_file(series: list[FilePatch]) -> tuple[bytes, bytes] | None:
    """Return the old and new contents with the lines outside the hunks blank, or None past `MAX_PATCH_LINES`."""
    line_count = sum(max((hunk.old_start + len(hunk.old) for hunk in patch.hunks), default=0) for patch in series)
    if not MAX_PATCH_LINES.is_within(line_count):
        return None
    # An element is a line's text, or the index of an original line that no hunk has shown yet.
    lines: list[str | int] = [*range(line_count)]
    original_lines: dict[int, str] = {}
    for patch in series:
        patched_lines: list[str | int] = []
        position = 0
        for hunk in patch.hunks:
            if hunk.old_start < position or not _record_original_lines(hunk, lines, original_lines):
                cause = f"the patch's hunks for `{patch.path}` do not follow from one another"
                raise GmlintError(cause, INVALID_PATCH_REMEDY)
            patched_lines += [*lines[position : hunk.old_start], *hunk.new]
            position = hunk.old_start + len(hunk.old)
        lines = patched_lines + lines[position:]
    headings = _locate_headings(series[0], original_lines)
    original_lines |= headings
    old_lines = [original_lines.get(index, "") for index in range(max(original_lines, default=-1) + 1)]
    while lines and isinstance(last_line := lines[-1], int) and last_line >= len(old_lines):
        lines.pop()
    new_lines = [line if isinstance(line, str) else headings.get(line, "") for line in lines]
    return _encode_lines(old_lines), _encode_lines(new_lines)


def _locate_headings(patch: FilePatch, original_lines: dict[int, str]) -> dict[int, str]:
    """Map the index above each indented hunk to its heading, so that its code parses as part of a definition."""
    seen_lines = set(original_lines.values())
    headings = {}
    for hunk in patch.hunks:
        is_indented = next((line for line in hunk.old + hunk.new if line.strip()), "")[:1].isspace()
        index = hunk.old_start - 1
        if is_indented and hunk.heading not in seen_lines and hunk.old_start and index not in original_lines:
            seen_lines.add(hunk.heading)
            headings[index] = hunk.heading
    return headings


def _record_original_lines(hunk: PatchHunk, lines: list[str | int], original_lines: dict[int, str]) -> bool:
    """Add the original lines that `hunk` shows to `original_lines`. Return False if it contradicts `lines`."""
    for line, text in zip(lines[hunk.old_start : hunk.old_start + len(hunk.old)], hunk.old, strict=False):
        if isinstance(line, int):
            original_lines[line] = text
        elif line != text:
            return False
    return True


def _encode_lines(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode("utf-8", "surrogateescape")
