"""`--help` and `--version`."""

from __future__ import annotations

import textwrap

import gmlint
from gmlint.cli import console
from gmlint.cli.commands import COMMANDS, OPTIONS, Options

_OVERVIEW = """\
gmlint reads what a git change introduced and reports weakened tests, stubs, swallowed
errors, hedges and secrets, worst first.

Usage: gmlint [COMMAND] [OPTIONS]

Examples:
  gmlint                    this branch, with staged and untracked files
  gmlint --staged           what you are about to commit
  gmlint main..feature      a range of commits
  git diff | gmlint --diff -
"""

_CHECK_EPILOG = """\
With no scope, the change is this branch since it left the default branch, with staged and
untracked files; in CI, the pull request or the push. RANGE is A..B or A...B. A PATH limits
what is reported.

Exit status: 0 passed, 1 a finding is at or above --fail-on, 2 could not check.
"""


def run_command(options: Options) -> int:
    if options.version:
        console.write_stdout(f"gmlint {gmlint.__version__}\n")
    else:
        console.write_stdout(_format_command_help(options.name) if options.name else _format_overview())
    return 0


def _format_overview() -> str:
    commands = _format_table({name: command.summary for name, command in COMMANDS.items()})
    epilog = "With no command, gmlint runs `check`. `gmlint COMMAND --help` describes one command.\n"
    check_options = _format_options([*COMMANDS["check"].options, "--help", "--version"])
    return "\n".join([_OVERVIEW, f"Commands:\n{commands}", f"Options of `check`:\n{check_options}", epilog])


def _format_command_help(name: str) -> str:
    command = COMMANDS[name]
    usage = f"Usage: gmlint {name} {'[OPTIONS] ' * bool(command.options)}{command.arguments}".strip()
    parts = [command.summary + "\n", usage + "\n", f"Options:\n{_format_options([*command.options, '--help'])}"]
    if command.preset:
        parts.append(f"It is `gmlint check --select {','.join(command.preset)}`.\n")
    if command.module == "check":
        parts.append(_CHECK_EPILOG)
    return "\n".join(parts)


def _format_options(flags: list[str]) -> str:
    rows = {}
    for flag in flags:
        option = OPTIONS[flag]
        choices = f" One of {', '.join(option.choices)}." if option.choices else ""
        rows[f"{flag} {option.metavar}".strip()] = option.help + choices
    return _format_table(rows)


def _format_table(rows: dict[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "".join(
        textwrap.fill(text, 92, initial_indent=f"  {name:{width}}", subsequent_indent=" " * (width + 2)) + "\n"
        for name, text in rows.items()
    )
