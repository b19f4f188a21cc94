"""Returns the text of the comments that belong to a statement, in which rules look for an explanation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.parsing.markers import has_marker_keyword, parse_marker
from gmlint.parsing.stripped_source import measure_indent

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileVersion


def get_comments_within(version: FileVersion, start: int, end: int) -> str:
    """Return the comments and docstrings from `start` to `end`, on the last line, and indented below that line."""
    source, code_lines = version.source, version.stripped_source.lines
    indent, last_line = measure_indent(source.lines[source.get_line_number(start) - 1]), source.get_line_number(end - 1)
    while (
        last_line < len(source.lines) and not code_lines[last_line] and measure_indent(source.lines[last_line]) > indent
    ):
        last_line += 1
    comments = version.find_comments(start, source.get_line_offset(last_line + 1) - 1)
    return _strip_waivers("\n".join(source.slice(*comment) for comment in comments))


def get_comments_above(version: FileVersion, start: int) -> str:
    """Return the comment lines directly above the line of the offset `start`."""
    source, code_lines = version.source, version.stripped_source.lines
    first_index = line = source.get_line_number(start) - 1
    while first_index and not code_lines[first_index - 1] and source.lines[first_index - 1].strip():
        first_index -= 1
    return _strip_waivers("\n".join(source.lines[first_index:line]))


def _strip_waivers(text: str) -> str:
    """Remove inline waivers. If a reason counted as an explanation, it would suppress where waivers are disabled."""
    if not has_marker_keyword(text):
        return text
    return "\n".join(line[: marker.column] if (marker := parse_marker(line)) else line for line in text.split("\n"))
