"""`gmlint doctor`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gmlint.agents import installation
from gmlint.agents.hosts import HOSTS
from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.config.loader import load_policy
from gmlint.errors import GmlintError
from gmlint.report.escaping import escape_unprintable
from gmlint.vcs import scopes
from gmlint.vcs.git import Git
from gmlint.vcs.repository import Repository

_MIN_GIT_VERSION = (2, 25)
_NO_CONFIG = "no gmlint.toml or [tool.gmlint] at the root, so the defaults"


def run_command(options: Options) -> int:
    """Return 2 if gmlint cannot check this repository, and 1 if it can but a hook is misconfigured."""
    root, status = None, 0
    subject = "git"
    try:
        _print_row("ok", subject, _require_git_version())
        subject = "repository"
        root = Repository(options.project).wait().require_work_tree()
        _print_row("ok", subject, "found, with a work tree")
        subject = "base"
        change = scopes.read_change(project=options.project)
        _print_row("ok", subject, f"{change.scope.description} ({(change.scope.base or 'no commit')[:12]})")
        subject = "config"
        policy = load_policy(change, config=options.config)
        mode = "observe (nothing blocks)" if policy.observe else "enforce"
        source = next((config.source.path for config in policy.configs if config.source), _NO_CONFIG)
        settings = f"profile {policy.profile}, fail-on {policy.fail_on}, mode {mode}"
        _print_row("ok", subject, f"{options.config or source}: {settings}")
        for note in policy.notes:
            _print_row("note", subject, note)
        if not policy.post_edit:
            _print_row("note", subject, "advisories after an edit are turned off")
    except GmlintError as error:
        _print_row("error", subject, error.cause, error.remedy)
        status = 2
    for row in _check_installed_hooks(root) if root else ():
        _print_row(*row)
        status = max(status, int(row[0] == "error"))
    return status


def _require_git_version() -> str:
    version = Git(".").read_text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _MIN_GIT_VERSION:
        raise GmlintError(f"{version} is too old", f"Install git {'.'.join(map(str, _MIN_GIT_VERSION))} or later.")
    return version


def _check_installed_hooks(root: str) -> Iterator[tuple[str, ...]]:
    is_installed = False
    for host in HOSTS.values():
        try:
            problems = installation.find_installation_errors(root, host)
        except GmlintError as error:
            yield "error", host.name, error.cause, error.remedy
            continue
        is_installed |= problems is not None
        for problem in problems or ():
            yield "error", host.name, f"{host.settings_path}: {problem.cause}", problem.remedy
        if problems == []:
            yield "ok", host.name, f"wired in {host.settings_path}"
    if not is_installed:
        message = "no coding agent is wired in this repository's shared settings; personal ones are not read"
        yield "note", "hooks", message, "Run `gmlint hooks wire --host NAME`."
    elif not installation.is_command_on_path():
        yield "error", "hooks", installation.NOT_ON_PATH_MESSAGE, installation.NOT_ON_PATH_REMEDY


def _print_row(level: str, subject: str, text: str, remedy: str = "") -> None:
    console.write_stdout(f"{level:6}{subject:12}{escape_unprintable(text)}\n")
    if remedy:
        console.write_stdout(f"{'':18}help: {escape_unprintable(remedy)}\n")
