"""`gmlint explain`."""

from __future__ import annotations

from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.errors import GmlintError, suggest_closest_match
from gmlint.manual.examples import load_examples
from gmlint.report.escaping import escape_unprintable
from gmlint.report.style import BLUE, BOLD, GREEN, RED, Style
from gmlint.rules.base import RuleSpec
from gmlint.rules.registry import list_rules

_COLORS = {"-": RED, "+": GREEN, "=": BLUE}
_DEFAULT_WIDTH = 100


def run_command(options: Options) -> int:
    [name] = options.arguments + options.trailing
    style = console.detect_style()
    wrapping_style = Style(style.color, style.width or _DEFAULT_WIDTH)
    console.write_stdout("\n".join(_format_rule(rule, wrapping_style) for rule in _find_rules(name)))
    return 0


def _find_rules(name: str) -> list[RuleSpec]:
    """Return the rules whose id, short name or family is `name`."""
    rules = list_rules()
    if matches := [rule for rule in rules if name in (rule.id, rule.name, rule.family)]:
        return matches
    names = [rule.id if "/" in name else rule.name for rule in rules]
    raise GmlintError(f"unknown rule `{name}`", suggest_closest_match(name, names) + "`gmlint rules` lists them all.")


def _format_rule(rule: RuleSpec, style: Style) -> str:
    blocks = [
        [f"{style.apply_color(rule.id, BOLD)} (usually {rule.severity})", *style.wrap_text(rule.summary)],
        style.wrap_text(rule.description),
        style.wrap_text(f"What to do: {rule.remedy}"),
    ]
    for title, case in load_examples(rule).items():
        blocks.append([style.apply_color(line, BOLD) for line in style.wrap_text(f"{title}: {case.headers['why']}")])
        blocks.append([_format_diff_line(line, style) for line in case.sections.expandtabs(4).split("\n")])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _format_diff_line(line: str, style: Style) -> str:
    text = escape_unprintable(f"    {line}").rstrip()
    return style.apply_color(text, _COLORS[line[0]]) if line[:1] in _COLORS else text
