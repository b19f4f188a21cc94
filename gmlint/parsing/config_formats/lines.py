"""Parses files with one entry on each line, such as `.rspec` and `.eslintignore`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.parsing.config_formats import make_located_string

if TYPE_CHECKING:
    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> dict[str, list[str]]:
    entries = [make_located_string(line.strip(), number) for number, line in enumerate(source.lines, 1)]
    return {"lines": [entry for entry in entries if entry and entry[0] != "#"]}
