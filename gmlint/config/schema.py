"""Parses a config file, and rejects unknown keys and invalid values."""

from __future__ import annotations

import re
import tomllib
from typing import TYPE_CHECKING

from gmlint.config.files import CONFIG_PATH, PYPROJECT_PATH
from gmlint.config.patterns import is_valid_pattern
from gmlint.config.validation import FAIL_ON_LEVELS, RULE_LEVELS, require_choice, require_rule, require_version
from gmlint.errors import GmlintError, suggest_closest_match

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile

_CHOICES_BY_KEY = {
    "profile": ("standard", "novice", "strict"),
    "fail-on": FAIL_ON_LEVELS,
    "mode": ("enforce", "observe"),
}
_LIST_KEYS = ("exclude", "tests", "sources", "protected", "assertions")
_KEYS = (*_CHOICES_BY_KEY, *_LIST_KEYS, "rules", "version")
_RULE_SYNTAX_REMEDY = 'A rule is set as `"family/name" = "off"`, quotes included, under a `rules` heading.'


def parse_config_table(source: SourceFile, location: str) -> dict[str, Any]:
    """Return the settings of a `gmlint.toml`, or the `[tool.gmlint]` table of another file. Errors name `location`."""
    try:
        table = tomllib.loads(source.text)
    except (ValueError, RecursionError) as error:
        detail = error if isinstance(error, tomllib.TOMLDecodeError) else "a value is too large"
        raise GmlintError(
            f"{location} is not valid TOML: {detail}", f"Correct its syntax. {_RULE_SYNTAX_REMEDY}"
        ) from None
    tools = table.get("tool")
    if source.path != CONFIG_PATH and (source.path.endswith(PYPROJECT_PATH) or tools is not None):
        table = tools.get("gmlint", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise GmlintError(f"{location}: `tool.gmlint` is not a table", "Write the settings under `[tool.gmlint]`.")
    require_version(table.get("version", 1), location)
    for key, value in table.items():
        if key in _CHOICES_BY_KEY:
            require_choice(value, _CHOICES_BY_KEY[key], f"{location}: {key}")
        elif key in _LIST_KEYS:
            _require_patterns(key, value, location)
        elif key == "rules":
            _require_rules(value, location)
        elif key == "tool":
            raise GmlintError(
                f"{location}: unknown key 'tool'", "This file needs no `[tool.gmlint]` heading: remove it."
            )
        elif key not in _KEYS:
            remedy = f"{suggest_closest_match(key, _KEYS)}The keys are {', '.join(_KEYS)}."
            raise GmlintError(f"{location}: unknown key {key[:80]!r}", remedy)
    return table


def _require_patterns(key: str, value: object, location: str) -> None:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise GmlintError(f"{location}: {key} is not a list of strings", f'Write it as `{key} = ["one", "another"]`.')
    for pattern in value if key != "assertions" else ():
        # Git would accept `./tests` and `tests\unit`, and match nothing with them.
        if not is_valid_pattern(pattern) or re.search(r"^!?\.\.?/|\\\w", pattern):
            raise GmlintError(
                f"{location}: {key} has the invalid pattern {pattern[:80]!r}",
                "Use gitignore syntax, with `/` between directories. A path from the root starts with `/`, not `./`.",
            )


def _require_rules(rules: object, location: str) -> None:
    if not isinstance(rules, dict):
        raise GmlintError(f"{location}: rules is not a table", _RULE_SYNTAX_REMEDY)
    for name, severity in rules.items():
        if name in _KEYS and name != "tests":
            raise GmlintError(f"{location}: {name} stands among the rules", "Move it above the `rules` heading.")
        require_rule(name, location)
        if isinstance(severity, dict):
            raise GmlintError(f"{location}: {name} is a table", _RULE_SYNTAX_REMEDY)
        require_choice(severity, RULE_LEVELS, f"{location}: {name}")
