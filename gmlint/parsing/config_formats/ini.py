"""Parses INI files. `configparser` would lose the line numbers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.parsing.config_formats import MalformedError, make_located_string

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> dict[str, Any]:
    """Return the sections by name. Each value is the list of its lines."""
    sections: dict[str, Any] = {}
    section: dict[str, Any] = sections
    value: list[str] = []
    key_indent = -1
    for number, line in enumerate(source.lines, 1):
        content = line.partition(" #")[0].strip()
        if not content or content[0] in "#;":
            continue
        line_indent = len(line) - len(line.lstrip())
        if 0 <= key_indent < line_indent:
            value.append(make_located_string(content, number))
        elif content[0] == "[" and "]" in content:
            section, key_indent = {}, -1
            sections[make_located_string(content[1 : content.rindex("]")], number)] = section
        elif pair := re.match(r"([^=:]+)[=:](.*)", content):
            value, key_indent = [make_located_string(pair[2].strip(), number)] if pair[2].strip() else [], line_indent
            section[make_located_string(pair[1].strip(), number)] = value
        else:
            raise MalformedError(number)
    return sections
