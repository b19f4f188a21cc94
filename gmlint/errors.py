"""The exception for expected failures."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable


class GmlintError(Exception):
    """gmlint could not check. The command line prints both parts and exits with status 2."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}"


def suggest_closest_match(name: str, choices: Iterable[str]) -> str:
    """Return a "Did you mean" question for the item of `choices` closest to `name`, or "" if none is close."""
    from difflib import get_close_matches

    return "".join(f"Did you mean `{match}`? " for match in get_close_matches(name.lower()[:80], list(choices), n=1))
