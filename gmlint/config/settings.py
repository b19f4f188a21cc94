"""Reads the configuration of one revision."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.config.files import CONFIG_PATH, GODMODE_POLICY_PATH, PYPROJECT_PATH
from gmlint.config.patterns import PathPatterns
from gmlint.findings import HIGH, MEDIUM

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from gmlint.vcs.source import SourceFile


class Config:
    """The settings of the validated `table` from `source`, with fallbacks from Godmode's policy file."""

    def __init__(
        self, table: dict[str, Any], source: SourceFile | None = None, godmode_source: SourceFile | None = None
    ) -> None:
        godmode_policy = parse_json_object(godmode_source)
        self.table = table
        self.source = source
        self.profile: str = table.get("profile", "standard")
        self.fail_on: str = table.get("fail-on", MEDIUM if self.profile == "strict" else HIGH)
        self.observe: bool = (
            table["mode"] == "observe" if "mode" in table else godmode_policy.get("gate_mode") == "observe"
        )
        self.post_edit = godmode_policy.get("post_edit_quality") is not False
        self.exclude = PathPatterns(table.get("exclude", ()))
        self.tests = PathPatterns(table.get("tests", ()))
        self.sources = PathPatterns(table.get("sources", ()))
        self.protected = PathPatterns(table.get("protected", ()))
        self.assertions = tuple(table.get("assertions", ()))
        self.rules: dict[str, str] = table.get("rules", {})

    def resolve_severity(self, rule: str, default_severity: str) -> str:
        """Return the configured level of `rule`, else that of its family, else `default_severity`."""
        return self.rules.get(rule) or self.rules.get(rule.partition("/")[0], default_severity)


def read_config(read_file: Callable[[str], SourceFile | None]) -> Config:
    source = read_file(CONFIG_PATH)
    if source is None and not _has_gmlint_table(source := read_file(PYPROJECT_PATH)):
        source = None
    if source is None:
        return Config({}, None, read_file(GODMODE_POLICY_PATH))
    from gmlint.config.schema import parse_config_table

    return Config(parse_config_table(source, source.path), source, read_file(GODMODE_POLICY_PATH))


def _has_gmlint_table(pyproject: SourceFile | None) -> bool:
    """Return whether `pyproject` may have a `tool.gmlint` table, without the cost of parsing TOML."""
    if pyproject is None or "gmlint" not in pyproject.text:
        return False
    return bool(
        re.search(
            r"""tool["' \t]*\.["' \t]*gmlint|gmlint["']?[ \t]*(?:=[ \t]*\{|\.[\w"'-]+[ \t]*[.=])""", pyproject.text
        )
    )


def parse_json_object(source: SourceFile | None) -> dict[str, Any]:
    """Parse another tool's file. A malformed `source` counts as empty, since that tool reports the error."""
    if source is None:
        return {}
    import json

    try:
        value = json.loads(source.text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
