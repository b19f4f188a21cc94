"""A lenient parser for keys and list items nested by indentation: NEON, which is like YAML but allows tabs and `%`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.limits import MAX_DOCUMENT_DEPTH
from gmlint.parsing.config_formats import add_entry, make_depth_error, make_located_string

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> dict[str, Any]:
    stack: list[tuple[int, dict[str, Any]]] = [(-1, {})]
    for number, line in enumerate(source.lines, 1):
        content = line.strip()
        if not content or content[0] == "#":
            continue
        indent = len(line) - len(line.lstrip())
        while stack[-1][0] >= indent:
            stack.pop()
        pair = re.match(r"(\w+):(.*)", content)
        key, value = (pair[1], pair[2]) if pair else ("-", content[1:])
        children: dict[str, Any] = {}
        add_entry(
            stack[-1][1],
            make_located_string(key, number),
            make_located_string(value.strip(" \t'\""), number) or children,
        )
        stack.append((indent, children))
        if len(stack) > MAX_DOCUMENT_DEPTH.maximum:
            raise make_depth_error()
    return stack[0][1]
