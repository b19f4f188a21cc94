"""`gmlint digest`: what observe mode would have blocked."""

from __future__ import annotations

from collections import Counter

from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.linter import observe_log
from gmlint.report.summary import format_count

_MAX_FILES_PER_RULE = 3


def run_command(options: Options) -> int:
    entries, malformed_count = observe_log.read_log(options.project)
    counts_by_rule: dict[str, Counter[str]] = {}
    for entry in entries:
        counts_by_rule.setdefault(entry["rule"], Counter())[entry["path"]] += 1
    if entries:
        since = min(entry["time"] for entry in entries)[:10]
        lines = [f"Since {since}, {format_count(len(entries), 'finding')} would have blocked. Each counts once.", ""]
    else:
        lines = ['Nothing is recorded. With `mode = "observe"` in the base\'s config, what would block is logged.']
    for rule, paths in sorted(counts_by_rule.items(), key=lambda item: (-item[1].total(), item[0])):
        lines.append(f"{paths.total():5}  {rule}")
        lines += [f"{'':7}{count:5}  {path}" for path, count in paths.most_common(_MAX_FILES_PER_RULE)]
        if len(paths) > _MAX_FILES_PER_RULE:
            lines.append(f"{'':14}and {len(paths) - _MAX_FILES_PER_RULE} more")
    if malformed_count:
        lines += ["", f"Left out: {format_count(malformed_count, 'damaged line')} of the log."]
    console.write_lines(lines)
    return 0
