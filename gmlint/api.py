"""The public `check` function: it reads a change, loads its policy and runs the linter."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gmlint.errors import GmlintError
from gmlint.vcs import scopes

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from gmlint.findings import Report

    AnyPath = str | os.PathLike[str]

_MIN_FILES_FOR_PROGRESS = 200


def check(
    revisions: str | None = None,
    *,
    project: AnyPath | None = None,
    base: str | None = None,
    staged: bool = False,
    diff: bytes | str | None = None,
    everything: bool = False,
    unpushed: bool = False,
    paths: Iterable[AnyPath] = (),
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    fail_on: str | None = None,
    deep: bool = False,
    config: AnyPath | None = None,
    fixes: bool = False,
    jobs: int = 1,
    progress: Callable[[int, int, str], None] | None = None,
) -> Report:
    """Check one change, as `gmlint check` does, and raise `GmlintError` if it cannot.

    Give at most one scope: `revisions` ("A..B"), `base`, `staged`, `diff` (the text of a patch) or `everything`. With
    none, the change is the current branch with its uncommitted work. `project` is a directory of the repository, by
    default the working directory. A long run calls `progress` with the number of finished steps, their total and the
    next step's name. With `fixes`, findings include suggested edits. With `jobs` above 1, a large change is checked in
    forked processes, which is safe only in a program without threads. The other arguments are the command's options.

    With `diff`, `base` names the commit that the patch applies to. With `unpushed`, `revisions` excludes the commits
    that a remote-tracking branch has.
    """
    finish_reading = scopes.start_reading_change(
        project=project,
        revisions=revisions,
        base=base,
        staged=staged,
        diff=diff.encode("utf-8", "surrogateescape") if isinstance(diff, str) else diff,
        everything=everything,
        unpushed=unpushed,
        paths=_to_strings(paths),
    )
    # These imports overlap with the running git processes.
    from gmlint import linter
    from gmlint.config.files import WAIVERS_DIRECTORY
    from gmlint.config.loader import load_policy

    change = finish_reading()
    try:
        policy = load_policy(
            change,
            config=None if config is None else os.fspath(config),
            select=_to_strings(select),
            ignore=_to_strings(ignore),
            fail_on=fail_on,
            deep=deep,
        )
        shows_progress = policy.deep or len(change.files) >= _MIN_FILES_FOR_PROGRESS
        report = linter.lint_change(change, policy, progress if shows_progress else None, jobs)
        if report.findings or report.unchecked or any(file.path.startswith(WAIVERS_DIRECTORY) for file in change.files):
            from gmlint.suppression.waivers import validate_waivers

            validate_waivers(change, report)
        if fixes and report.findings:
            from gmlint.fixes import attach_fixes

            attach_fixes(report, change, policy, jobs)
    finally:
        change.close()
    if report.observed:
        _log_observed_findings(project, report)
    return report


def _log_observed_findings(project: AnyPath | None, report: Report) -> None:
    from gmlint.linter import observe_log

    try:
        observe_log.record_findings(project, report.observed)
    except (OSError, GmlintError):
        # Observe mode never blocks, not even in a read-only checkout.
        report.notes.append("The observe log could not be written, so `gmlint digest` will not count this run.")


def _to_strings(values: Iterable[AnyPath]) -> tuple[str, ...]:
    """A single string is one value, not a sequence of characters."""
    return tuple(os.fspath(value) for value in ([values] if isinstance(values, (str, os.PathLike)) else values))
