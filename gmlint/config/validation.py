"""Validates the rule ids and values in a config, a waiver or a command-line option."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.data import load_table
from gmlint.errors import GmlintError, suggest_closest_match
from gmlint.findings import SEVERITIES

if TYPE_CHECKING:
    from collections.abc import Sequence

FAMILIES = ("tests", "harness", "stub", "swallow", "hedge", "secret", "untrusted", "harden", "minimal", "guard")
#: These report suppressions to the reviewer, so they cannot be suppressed themselves.
UNWAIVABLE_RULES = ("guard/new-waiver", "guard/weakened-policy")
OFF = "off"
#: The values of a `rules` entry, most severe first.
RULE_LEVELS = (*SEVERITIES, OFF)
#: The values of `fail-on`, from the most lenient to the strictest.
FAIL_ON_LEVELS = ("never", *SEVERITIES)


def is_rule_id(name: str) -> bool:
    family, _, rule = name.partition("/")
    return family in FAMILIES and rule in load_table(f"catalog/{family}")


def require_rule(name: str, location: str) -> None:
    """Raise an error that names `location` if `name` is neither a rule id nor a family."""
    if name not in FAMILIES and not is_rule_id(name):
        from difflib import get_close_matches

        rule_ids = [f"{family}/{rule}" for family in FAMILIES for rule in load_table(f"catalog/{family}")]
        # The family may be missing or wrong.
        ids_by_name = {rule.partition("/")[2]: rule for rule in rule_ids}
        suggestion = suggest_closest_match(name, [*FAMILIES, *rule_ids])
        for close_name in get_close_matches(name.rpartition("/")[2][:80], ids_by_name, n=1, cutoff=0.85):
            suggestion = f"Did you mean `{ids_by_name[close_name]}`? "
        raise GmlintError(f"{location}: unknown rule {name[:80]!r}", f"{suggestion}`gmlint rules` lists them all.")


def require_choice(value: object, choices: Sequence[str], location: str) -> None:
    if value not in choices:
        remedy = f"The choices are {', '.join(choices)}."
        if not isinstance(value, str):
            raise GmlintError(f"{location}: the value is not a string", remedy)
        raise GmlintError(f"{location}: unknown value {value[:80]!r}", suggest_closest_match(value, choices) + remedy)


def require_version(version: object, location: str) -> None:
    """Raise unless `version` is 1, the current version of every stored format."""
    if version != 1 or version is True:
        raise GmlintError(
            f"{location} is not in format version 1",
            "Upgrade gmlint if a later release wrote it; else set `version` to 1.",
        )
