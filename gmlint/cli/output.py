"""Writes a report to the destination and in the format that the options select."""

from __future__ import annotations

import os

from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.errors import GmlintError
from gmlint.findings import Report
from gmlint.report import render
from gmlint.report.escaping import escape_unprintable

EXIT_STATUSES = {"pass": 0, "block": 1, "incomplete": 2}
_MAX_LISTED_FILES = 10


def write_report(report: Report, options: Options) -> int:
    """Write `report` according to `--format` and `--output`, and return the exit status."""
    print_report(report, options)
    if options.format in ("github", "sarif") and (summary_path := os.environ.get("GITHUB_STEP_SUMMARY")):
        # GitHub shows neither annotations nor alerts on a deleted line, so removals need the job summary.
        _write_file(summary_path, "a", render(report, "markdown"))
    if unchecked := [entry for entry in report.unchecked if entry.fatal and report.verdict == "incomplete"]:
        cause = "\n".join(
            escape_unprintable(f"could not check {entry.path}: {entry.reason}")
            for entry in unchecked[:_MAX_LISTED_FILES]
        )
        remedy = "Fix or split the file, or accept it unchecked with `gmlint allow PATH --reason TEXT`."
        console.print_error(GmlintError(cause, remedy))
    return EXIT_STATUSES[report.verdict]


def print_report(report: Report, options: Options) -> None:
    writes_file = options.output not in (None, "-")
    if options.format == "text" and not writes_file:
        from gmlint.report import text

        console.write_stdout(text.render(report, console.detect_style()))
        return
    write_output(render(report, options.format), options)
    # These two formats cannot hold the scope or the unchecked files, and the user does not see a file at once.
    if writes_file or options.format in ("editor", "gitlab"):
        from gmlint.report import summary

        for line in summary.format_notes(report) + summary.format_footer(report):
            console.print_warning(line)


def write_output(text: str, options: Options) -> None:
    """Write `text` to `--output`, or to standard output by default."""
    if options.output is None or options.output == "-":
        console.write_stdout(text, utf8=options.format != "text")
    else:
        _write_file(options.output, "w", text)


def _write_file(path: str, mode: str, text: str) -> None:
    from gmlint.storage import try_replace_file

    data = text.encode("utf-8", "backslashreplace")
    try:
        if mode == "a" or not try_replace_file(path, data):
            with open(path, f"{mode}b") as file:
                file.write(data)
    except OSError as error:
        remedy = "Name a file that you may write, in a directory that exists."
        raise GmlintError(f"cannot write `{path}`: {error.strerror}", remedy) from error
