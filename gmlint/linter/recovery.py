"""Recovers from a crash in a rule, so that the failing file neither passes as clean nor hides other findings."""

from __future__ import annotations

import os
from traceback import extract_tb
from typing import TYPE_CHECKING

from gmlint.analysis.context import LintContext
from gmlint.errors import GmlintError
from gmlint.findings import Unchecked
from gmlint.rules.registry import run_rule

if TYPE_CHECKING:
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding
    from gmlint.rules.base import RuleSpec


def recover_from_crash(
    spec: RuleSpec, context: LintContext, original_error: Exception, unchecked: list[Unchecked]
) -> list[Finding]:
    """Return the findings of the rule `spec` without the files that it crashes on, and add those to `unchecked`."""

    def try_files(file_diffs: list[FileDiff]) -> tuple[list[Finding], Exception | None]:
        findings: list[Finding] = []
        try:
            for finding in run_rule(spec, LintContext(context.change, context.policy, file_diffs), unchecked):
                findings.append(finding)
        except GmlintError:
            raise
        except Exception as error:
            return findings, error
        return findings, None

    def bisect_failing_files(file_diffs: list[FileDiff], error: Exception) -> dict[str, Exception]:
        """Halve `file_diffs` until neither half crashes alone, and return the error for each remaining path."""
        errors_by_path: dict[str, Exception] = {}
        middle = len(file_diffs) // 2
        for half in (file_diffs[:middle], file_diffs[middle:]) if middle else ():
            _, half_error = try_files(half)
            if half_error:
                errors_by_path |= bisect_failing_files(half, half_error)
        return errors_by_path or {file_diff.path: error for file_diff in file_diffs}

    errors_by_path = bisect_failing_files(context.all_file_diffs, original_error)
    remaining = [file_diff for file_diff in context.all_file_diffs if file_diff.path not in errors_by_path]
    findings, error = try_files(remaining)
    if error:
        errors_by_path |= {file_diff.path: error for file_diff in remaining}
    if not errors_by_path:
        raise original_error
    unchecked += [Unchecked(path, _describe_crash(spec.family, error)) for path, error in errors_by_path.items()]
    return findings


def _describe_crash(family: str, error: Exception) -> str:
    # The exception's message is omitted, because it may quote a secret from the file.
    frame = extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
    return f"the {family} rules failed on it ({cause}); this is a bug in gmlint, and GMLINT_DEBUG=1 shows the traceback"
