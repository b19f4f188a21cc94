"""Locates the data that ships with the package: `rules/` and `fixtures/`."""

from __future__ import annotations

import marshal
import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_PACKAGE_DIRECTORY = os.path.dirname(__file__)
_CHECKOUT_DIRECTORY = os.path.dirname(_PACKAGE_DIRECTORY)
_IS_WHEEL = os.path.isdir(os.path.join(_PACKAGE_DIRECTORY, "_rules"))

FIXTURES_DIRECTORY = (
    os.path.join(_PACKAGE_DIRECTORY, "_fixtures") if _IS_WHEEL else os.path.join(_CHECKOUT_DIRECTORY, "fixtures")
)


@cache
def load_table(name: str) -> dict[str, Any]:
    """Return the content of `rules/NAME.toml`, which a wheel holds already parsed. Callers must not mutate it."""
    if _IS_WHEEL:
        with open(os.path.join(_PACKAGE_DIRECTORY, "_rules", name + ".marshal"), "rb") as file:
            table: dict[str, Any] = marshal.loads(file.read())
            return table
    import tomllib

    with open(os.path.join(_CHECKOUT_DIRECTORY, "rules", name + ".toml"), "rb") as file:
        return tomllib.load(file)
