"""Path patterns in gitignore syntax."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pathspec import GitIgnoreSpec


class PathPatterns:
    """A list of patterns. Importing pathspec doubles a typical run time, so a literal prefilter defers the import."""

    def __init__(self, lines: Sequence[str] = ()) -> None:
        self.lines = lines
        self._literals = [_extract_literal(line) for line in lines]

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(self.lines, backend="simple")

    def check_path(self, path: str) -> bool | None:
        """Return True if `path` matches, False if a `!` pattern negates the match, and None if no pattern applies."""
        if not any(literal in path for literal in self._literals):
            return None
        return self._spec.check_file(path, separators=("/",)).include

    def matches(self, path: str) -> bool:
        return self.check_path(path) is True


def _extract_literal(pattern: str) -> str:
    """Return a substring of every path that `pattern` matches."""
    prefix = pattern.removeprefix("!").partition("[")[0].partition("\\")[0]
    return max((fragment.strip("/ \t") for fragment in prefix.replace("?", "*").split("*")), key=len)


def is_valid_pattern(pattern: str) -> bool:
    if pattern.replace(" ", "").isprintable() and pattern.strip("!/ ") and not {"[", "\\"} & set(pattern):
        return True
    try:
        return bool(pattern.strip("!/ ")) and pattern.isprintable() and bool(PathPatterns([pattern])._spec)
    except (ValueError, re.error):
        return False
