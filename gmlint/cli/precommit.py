"""`gmlint pre-commit`: infers the scope from the environment, since pre-commit passes it to a hook only in part."""

from __future__ import annotations

import os

from gmlint.cli.check import run_check
from gmlint.cli.commands import Options
from gmlint.cli.output import write_report
from gmlint.findings import Report

_STAGED_ONLY_NOTE = "Only the staged changes were checked, even under `--all-files`. `gmlint --all` checks every file."
_WHOLE_TREE_NOTE = (
    "Nothing is staged, so every file was checked as if it were new. That cannot show a weakened test: to check a "
    "change, give pre-commit `--from-ref` and `--to-ref`. `gmlint baseline` accepts the findings that exist today."
)


def run_command(options: Options) -> int:
    return write_report(_check_inferred_scope(options), options)


def _check_inferred_scope(options: Options) -> Report:
    if options.base or options.staged or options.diff or options.everything:
        return run_check(options)
    from_ref, to_ref = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    is_push = "PRE_COMMIT_REMOTE_NAME" in os.environ
    if from_ref and to_ref:
        return run_check(options, f"{from_ref}...{to_ref}", unpushed=is_push)
    # pre-commit gives no range for a push that includes a root commit.
    if is_push and (ref := os.environ.get("PRE_COMMIT_LOCAL_BRANCH")):
        return run_check(options, ref, unpushed=True)
    options.staged = True
    report = run_check(options)
    # Git sets this variable for commit hooks. Outside a commit, `run` and `run --all-files` are indistinguishable.
    if "GIT_INDEX_FILE" in os.environ:
        return report
    if report.scope.files:
        report.notes.append(_STAGED_ONLY_NOTE)
        return report
    options.staged, options.everything = False, True
    report = run_check(options)
    report.notes.append(_WHOLE_TREE_NOTE)
    return report
