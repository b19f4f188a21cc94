"""Puts the rule data and the fixtures into the wheel."""

from __future__ import annotations

import marshal
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Every supported Python reads this version of the format.
MARSHAL_VERSION = 4


class RuleData(BuildHookInterface):  # type: ignore[type-arg]
    """Ships each TOML file already parsed: importing a TOML parser would cost a fifth of a typical run."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        self.temporary_directory = tempfile.TemporaryDirectory()
        rules = Path(self.root, "rules")
        for source in sorted(rules.rglob("*.toml")):
            parsed = Path(self.temporary_directory.name, source.relative_to(rules).with_suffix(".marshal"))
            parsed.parent.mkdir(parents=True, exist_ok=True)
            parsed.write_bytes(marshal.dumps(tomllib.loads(source.read_text("utf-8")), MARSHAL_VERSION))
        build_data["force_include"][self.temporary_directory.name] = "gmlint/_rules"
        build_data["force_include"][str(Path(self.root, "fixtures"))] = "gmlint/_fixtures"
