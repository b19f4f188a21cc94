"""Parses JSON, with the comments and trailing commas that files such as `tsconfig.json` allow."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from gmlint.parsing.config_formats import MalformedError, convert_scalars_to_strings

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'


def parse_document(source: SourceFile) -> Any:
    try:
        return convert_scalars_to_strings(json.loads(source.text))
    except ValueError:
        uncommented = re.sub(
            _STRING + r"|//.*|/\*(?s:.*?)(?:\*/|\Z)", lambda match: match[1] or "\n" * match[0].count("\n"), source.text
        )
    try:
        return convert_scalars_to_strings(
            json.loads(re.sub(_STRING + r"|,(?=\s*+[\]}])", r"\1", uncommented).strip() or "{}")
        )
    except ValueError as error:
        raise MalformedError(getattr(error, "lineno", 0)) from None
