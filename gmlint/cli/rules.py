"""`gmlint rules`."""

from __future__ import annotations

from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.config.validation import FAMILIES, require_choice
from gmlint.rules.registry import list_rules


def run_command(options: Options) -> int:
    families = options.arguments + options.trailing or FAMILIES
    require_choice(families[0], FAMILIES, "the family")
    rules = [rule for rule in list_rules() if rule.family in families]
    width = max(len(rule.id) for rule in rules)
    console.write_stdout("".join(f"{rule.id:{width}}  {rule.severity:8}  {rule.summary}\n" for rule in rules))
    return 0
