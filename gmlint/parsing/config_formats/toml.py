"""Parses TOML."""

from __future__ import annotations

import re
import tomllib
from typing import TYPE_CHECKING

from gmlint.parsing.config_formats import MalformedError, convert_scalars_to_strings

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> Any:
    try:
        return convert_scalars_to_strings(tomllib.loads(source.text))
    except ValueError as error:
        line_match = re.search(r"at line (\d+)", str(error))
        raise MalformedError(int(line_match[1]) if line_match else 0) from None
