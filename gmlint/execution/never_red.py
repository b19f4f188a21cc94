"""The `tests/never-red` rule: reports new tests that also pass without the change."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from gmlint import linter
from gmlint.analysis.context import LintContext
from gmlint.config.policy import Policy
from gmlint.execution.base_run import BaseTestRun
from gmlint.execution.checkout import TemporaryCheckout
from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.discovery import find_new_tests, find_unparsed_test_files
from gmlint.execution.model import NewTest, Outcome
from gmlint.execution.overlays import build_base_overlay
from gmlint.execution.runners import RunnerAdapter, detect_runner
from gmlint.findings import MEDIUM, Finding, Report, Unchecked
from gmlint.linter.file_diffs import build_file_diffs
from gmlint.linter.unchecked import iter_unchecked_files
from gmlint.secrets.masking import mask
from gmlint.vcs.change import Change
from gmlint.vcs.repository import Repository

RULE = "tests/never-red"
_NOTES = {
    Outcome.FAILED: "fails on its assertion without the change, and passes with it",
    Outcome.MISSING: (
        "fails without the change only because a new name cannot be imported or used; its assertion never ran"
    ),
    Outcome.BROKEN: "cannot be built or set up without the change; its assertion never ran",
    Outcome.SKIPPED: "is skipped without the change; its assertion never ran",
}
_MAX_LISTED_TESTS = 3


def prove_change(
    change: Change, policy: Policy, repository: Repository, command: Sequence[str], timeout: float
) -> Report:
    context = LintContext(change, policy, build_file_diffs(change, policy))
    adapter = detect_runner(command, repository)
    tests = find_new_tests(context) or ([] if adapter.suffixes else find_unparsed_test_files(context, adapter.scripts))
    runnable = [test for test in tests if not adapter.suffixes or test.path.endswith(adapter.suffixes)]
    outcomes = _run_on_base(context, repository, adapter, runnable, timeout) if runnable else {}
    # Without per-test results, all tests form one group and get one line in the report.
    groups = [[test] for test in tests] if adapter.suffixes else [tests] * bool(tests)
    findings, unchecked = [], []
    notes = [] if tests else ["The change adds no test, so there was nothing to prove and the command was not run."]
    for group in groups:
        first = group[0]
        subject = mask(_describe_tests(group, adapter))
        if first not in outcomes:
            unchecked.append(Unchecked(first.path, f"{subject} was skipped, or not run by the command", not runnable))
        elif (outcome := outcomes[first]) is None:
            unchecked.append(Unchecked(first.path, f"{subject} fails in the copy even with the change"))
        elif outcome == Outcome.PASSED:
            findings.append(_build_finding(group, subject))
        else:
            notes.append(f"{first.path}:{first.line}: {subject} {_NOTES[outcome]}.")
    # `prove` runs a test file in any language, so the notes on unparsed structure do not apply.
    unreadable = iter_unchecked_files(context, lists_unparsed=False)
    return linter.build_report(context, findings, [*unchecked, *unreadable], notes)


def build_worst_case_report(change: Change, policy: Policy) -> Report:
    """Return every finding that `prove` could report, so that `gmlint allow` gets fingerprints without a test run."""
    context = LintContext(change, policy, build_file_diffs(change, policy))
    tests = find_new_tests(context)
    groups = [*([test] for test in tests), tests or find_unparsed_test_files(context, ())]
    return linter.build_report(
        context, [_build_finding(group, f"a run of {len(group)}") for group in groups if group], []
    )


def _build_finding(group: list[NewTest], subject: str) -> Finding:
    message = f"{subject} also passes without the change, so it does not show that the change works"
    return Finding(RULE, MEDIUM, group[0].span, message, fingerprint_key="\0".join(test.display_name for test in group))


def _run_on_base(
    context: LintContext, repository: Repository, adapter: RunnerAdapter, tests: list[NewTest], timeout: float
) -> dict[NewTest, Outcome | None]:
    base_overlay = build_base_overlay(context, adapter.scripts)
    with TemporaryDirectory(prefix="gmlint-prove-", ignore_cleanup_errors=True) as temporary_directory:
        checkout = TemporaryCheckout(repository, context.change.scope.head, Path(temporary_directory).resolve())
        return BaseTestRun(
            context, adapter, CommandRunner(checkout, base_overlay, timeout), base_overlay
        ).collect_outcomes(tests)


def _describe_tests(group: list[NewTest], adapter: RunnerAdapter) -> str:
    names = ", ".join(f"`{test.display_name}`" for test in group[:_MAX_LISTED_TESTS])
    suffix = f" and {len(group) - _MAX_LISTED_TESTS} more" if len(group) > _MAX_LISTED_TESTS else ""
    return names if adapter.suffixes else f"the run with {names}{suffix}"
