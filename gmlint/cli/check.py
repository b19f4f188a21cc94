"""`gmlint check` and its presets."""

from __future__ import annotations

import sys

from gmlint import api
from gmlint.cli.commands import Options
from gmlint.cli.output import write_report
from gmlint.cli.parser import is_revision_range
from gmlint.errors import GmlintError
from gmlint.findings import Report
from gmlint.parallel import count_cpus
from gmlint.progress import ProgressBar


def run_command(options: Options) -> int:
    arguments = options.arguments
    revisions = arguments[0] if arguments and is_revision_range(arguments[0]) else None
    return write_report(run_check(options, revisions, arguments[bool(revisions) :] + options.trailing), options)


def run_check(
    options: Options, revisions: str | None = None, paths: tuple[str, ...] = (), unpushed: bool = False
) -> Report:
    with ProgressBar() as progress:
        return api.check(
            revisions,
            project=options.project,
            base=options.base,
            staged=options.staged,
            diff=None if options.diff is None else _read_patch(options.diff),
            everything=options.everything,
            unpushed=unpushed,
            paths=paths,
            select=options.select or options.command.preset,
            ignore=options.ignore,
            fail_on=options.fail_on,
            deep=options.deep,
            config=options.config,
            fixes=options.format == "sarif",
            jobs=count_cpus(),
            progress=progress.show,
        )


def _read_patch(name: str) -> bytes:
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise GmlintError("no patch is being piped in", "Run `git diff | gmlint --diff -`, or name a file.")
        return sys.stdin.buffer.read()
    try:
        with open(name, "rb") as file:
            return file.read()
    except OSError as error:
        raise GmlintError(f"cannot read the patch `{name}`: {error.strerror}", "Check the path.") from error
