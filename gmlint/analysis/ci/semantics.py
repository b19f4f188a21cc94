"""What a tool's setting means, and in which direction a change loosens it."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import NamedTuple

from gmlint.data import load_table


class Comparator(Enum):
    """How two values of a setting are compared."""

    NONE = "none"
    SWITCH = "switch"
    NUMBER = "number"
    PATHS = "paths"
    NAMES = "names"
    RULES = "rules"
    LEVELS = "levels"


class SettingSemantics(NamedTuple):
    """An entry of `rules/harness/setting_semantics.toml`, which documents the fields."""

    name: str
    comparator: Comparator
    rule: str = ""
    severity: str = ""
    effect: str = ""
    loose_value: bool = False
    on_by_default: bool = False
    default_from: str = ""
    loosening_sign: int = 0
    default_number: float | None = None
    minor_delta: float = 0
    is_allowlist: bool = False
    is_opt_in: bool = False
    is_dry_run: bool = False
    lists_tasks: bool = False
    affects_selection: bool = False
    affects_coverage: bool = False

    @property
    def is_min_threshold(self) -> bool:
        return self.affects_coverage and self.comparator is Comparator.NUMBER

    @property
    def enables_coverage(self) -> bool:
        return self.affects_coverage and self.comparator is Comparator.SWITCH


@cache
def get_semantics(name: str) -> SettingSemantics:
    fields = {key.replace("-", "_"): value for key, value in load_table("harness/setting_semantics")[name].items()}
    return SettingSemantics(name, Comparator(fields.pop("comparator")), **fields)
