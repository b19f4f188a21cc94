"""`gmlint prove`."""

from __future__ import annotations

import math
import signal

from gmlint.cli.commands import Options
from gmlint.cli.output import write_report
from gmlint.cli.parser import is_revision_range
from gmlint.config.loader import load_policy
from gmlint.errors import GmlintError
from gmlint.execution.never_red import RULE, prove_change
from gmlint.vcs import scopes
from gmlint.vcs.repository import Repository

_DEFAULT_TIMEOUT = "600"


def run_command(options: Options) -> int:
    ranges = options.arguments
    if not options.trailing or len(ranges) > 1 or not all(map(is_revision_range, ranges)):
        raise GmlintError("the test command must follow `--`", "For example: `gmlint prove -- pytest -q`.")
    timeout = _parse_timeout(options.timeout or _DEFAULT_TIMEOUT)
    # The test command runs in its own session, so these signals must raise for the cleanup to terminate it.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    change = scopes.read_change(
        project=options.project, revisions=ranges[0] if ranges else None, base=options.base, staged=options.staged
    )
    policy = load_policy(change, config=options.config, select=[RULE], fail_on=options.fail_on)
    return write_report(
        prove_change(change, policy, Repository(options.project).wait(), options.trailing, timeout), options
    )


def _parse_timeout(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise GmlintError(f"`{text}` is not a value of `--timeout`", "Give a number of seconds above 0.")
    return seconds
