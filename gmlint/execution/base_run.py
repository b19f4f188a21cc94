"""Determines the outcome of each new test on the base revision's source."""

from __future__ import annotations

import re
from collections import defaultdict

from gmlint.analysis.context import LintContext
from gmlint.analysis.interpreter.collector import collect_tests
from gmlint.config.roles import TEST
from gmlint.errors import GmlintError
from gmlint.execution import overlays
from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.discovery import get_qualified_name
from gmlint.execution.model import CaseResult, CompileError, NewTest, Outcome, RunResult
from gmlint.execution.runners import RunnerAdapter
from gmlint.fixes.drafts import make_standalone_version
from gmlint.secrets.masking import mask
from gmlint.vcs.source import SourceFile
from gmlint.words import find_identifiers

_IMPORT_ERROR = re.compile(
    r"^(E +)?(ModuleNotFoundError|ImportError)\b|Cannot find (module|package)|Failed to (load url|resolve import)"
    r"|does not provide an export|has no exported member|^undefined: |no required module provides"
    r"|is not in (std|GOROOT)|^error\[E04(05|12|22|25|32|33)\]",
    re.MULTILINE,
)
# Such an error can be the bug that the change fixes, so it counts only if it mentions a name that the change adds.
_MISSING_NAME_ERROR = re.compile(
    r"^(?!.*Assert).*(has no attribute|not have the attribute|is not a (function|constructor)|is not defined"
    r"|unexpected keyword argument|does not exist|has no field or method|unknown field"
    r"|no (method|field|variant|function)\b.* (named|on type)).*",
    re.MULTILINE,
)
_MISSING_FILE_ERROR = re.compile(r"^(?!.*Assert).*(FileNotFoundError|ENOENT).*", re.MULTILINE)
_MAX_OUTPUT_LINES = 12


class BaseTestRun:
    """Runs tests in a temporary checkout, with `base_overlay` applied and then, as a control, without it."""

    def __init__(
        self,
        context: LintContext,
        adapter: RunnerAdapter,
        command_runner: CommandRunner,
        base_overlay: overlays.FileContents,
    ) -> None:
        self._context = context
        self._adapter = adapter
        self._command_runner = command_runner
        self._base_overlay = base_overlay
        #: The most recent run, whose output is quoted in errors.
        self._last_run = RunResult(0, "")
        self._is_source_verified = True

    def collect_outcomes(self, tests: list[NewTest]) -> dict[NewTest, Outcome | None]:
        """Map each executed test to its outcome on the base, or to None if it also fails with the change."""
        undo_overlay = self._command_runner.checkout.write_files(self._base_overlay)
        results = self._run_tests(tests, undo_overlay)
        output, is_source_verified = self._last_run.output, self._is_source_verified
        passed = [test for test, result in results.items() if result.outcome == Outcome.PASSED]
        outcomes: dict[NewTest, Outcome | None] = dict.fromkeys(passed, Outcome.PASSED)
        # Control run: a failure is evidence only if the test passes in the same checkout with the change applied.
        self._command_runner.checkout.write_files(undo_overlay)
        for test, control in self._run_tests([test for test in tests if test not in outcomes], {}).items():
            if control.outcome == Outcome.PASSED:
                # An inline test has no result if its file does not exist in the base.
                default_outcome = Outcome.MISSING if self._base_overlay.get(test.path, b"") is None else Outcome.BROKEN
                outcomes[test] = self._classify_result(results.get(test) or CaseResult(default_outcome, output))
            elif control.outcome != Outcome.SKIPPED:
                outcomes[test] = None
        if not any(outcomes.values()):
            cause = "fail in the copy even with the change" if outcomes else "were not run by the command"
            raise self._build_error(
                f"the new tests {cause}", "Give a command that builds what it needs, runs them and passes."
            )
        if passed and not is_source_verified and set(filter(None, outcomes.values())) == {Outcome.PASSED}:
            self._require_checkout_is_used(passed)
        return outcomes

    def _require_checkout_is_used(self, passed: list[NewTest]) -> None:
        """Raise if the `passed` tests also pass with invalid source files, as they then do not use the checkout."""
        self._command_runner.checkout.write_files(self._base_overlay)
        self._command_runner.checkout.write_files(
            overlays.build_invalid_source_overlay(self._context, self._base_overlay, self._adapter.scripts)
        )
        results = self._adapter.run(self._command_runner, self._adapter.command, passed).results
        if all(test in results and results[test].outcome == Outcome.PASSED for test in passed):
            raise GmlintError(
                "cannot establish that the copy's source is what runs: the new tests pass even when it is unreadable",
                "They use an installed or prebuilt version, or none of the project's code. Give a command that builds "
                "and tests the source in the current directory.",
            )

    def _run_tests(self, tests: list[NewTest], undo_overlay: overlays.FileContents) -> dict[NewTest, CaseResult]:
        """Run `tests`, repeating while a crash or a compile error in one prevents others from running."""
        results: dict[NewTest, CaseResult] = {}
        while pending := [test for test in tests if test not in results]:
            run = self._last_run = self._adapter.run(self._command_runner, self._adapter.command, pending)
            self._is_source_verified &= run.is_source_verified
            overlay = self._exclude_uncompilable_tests(run, [test for test in pending if test not in run.results])
            for path, content in self._command_runner.checkout.write_files(overlay).items():
                undo_overlay.setdefault(path, content)
            results |= run.results
            if not run.status or not (run.results or overlay):
                break
        return results

    def _exclude_uncompilable_tests(self, run: RunResult, pending: list[NewTest]) -> overlays.FileContents:
        """Record in `run` the `pending` tests that do not compile, and return their files' contents without them."""
        errors_by_path: dict[str, list[CompileError]] = defaultdict(list)
        for error in run.compile_errors if pending else ():
            errors_by_path[error.path].append(error)
        changed_files = {file.path: file for file in self._context.change.files if file.new}
        overlay: overlays.FileContents = {}
        for path in sorted(errors_by_path.keys() & changed_files.keys()):
            source = SourceFile(path, (self._command_runner.checkout.root / path).read_bytes())
            file_tests = [test for test in pending if test.path == path]
            ranges = _attribute_compile_errors(source, errors_by_path[path], file_tests, run)
            if ranges is None:
                old_source = changed_files[path].old
                content = old_source.data if old_source and old_source.path == path else None
            else:
                content = overlays.mask_ranges(source.data, ranges)
            if content != source.data:
                overlay[path] = content
        return overlay

    def _classify_result(self, result: CaseResult) -> Outcome:
        """Return the outcome of `result`, or `MISSING` if its error is about a name or file that the change adds."""
        if result.outcome == Outcome.SKIPPED:
            return result.outcome
        # The later lines of an assertion failure quote arbitrary values, which could match the patterns.
        error = (
            result.error.partition("\n")[0]
            if self._adapter.suffixes and result.outcome == Outcome.FAILED
            else result.error
        )
        missing_names = {name for line in _MISSING_NAME_ERROR.finditer(error) for name in find_identifiers(line[0])}
        is_import_error = _IMPORT_ERROR.search(error) and not error.startswith("Assert")
        missing_files = {
            name for line in _MISSING_FILE_ERROR.finditer(error) for name in re.findall(r"[\w.-]+", line[0])
        }
        added_files = {path.rpartition("/")[2] for path, content in self._base_overlay.items() if content is None}
        is_missing = (
            is_import_error
            or missing_names & self._context.get_analysis(_find_added_names)
            or missing_files & added_files
        )
        return Outcome.MISSING if is_missing else result.outcome

    def _build_error(self, cause: str, remedy: str) -> GmlintError:
        output = self._last_run.output.replace(str(self._command_runner.checkout.root), ".")
        lines = [line.expandtabs(4)[:200] for line in mask(output[-20_000:]).splitlines() if line.strip()]
        tail = lines[-_MAX_OUTPUT_LINES:]
        return GmlintError("\n".join([f"{cause} (exit status {self._last_run.status})", *tail]), remedy)


def _attribute_compile_errors(
    source: SourceFile, errors: list[CompileError], tests: list[NewTest], run: RunResult
) -> list[tuple[int, int]] | None:
    """Record in `run` the `tests` that `errors` break, and return the byte ranges to remove from `source`.

    Return None if an error is outside every test, as in an import or a helper, which breaks the whole file.
    """
    module = make_standalone_version(source).module
    collected_tests = collect_tests(module) if module else []
    ranges, breaks_file = [], False
    for error in errors:
        start, end = source.get_line_offset(error.line), source.get_line_offset(error.line + 1)
        if error.is_unused_code:
            ranges.append((start, end))
            continue
        enclosing_tests = [test for test in collected_tests if test.start < end and start < test.end]
        ranges += [(test.start, test.end) for test in enclosing_tests]
        breaks_file |= not enclosing_tests
        for test in tests:
            if not enclosing_tests or test.names in map(get_qualified_name, enclosing_tests):
                run.add_result(test, Outcome.BROKEN, error.message)
    return None if breaks_file else ranges


def _find_added_names(context: LintContext) -> set[str]:
    """Return the identifiers that the changed source files define or use for the first time."""
    names: set[str] = set()
    for file_diff in context.file_diffs:
        if file_diff.new and file_diff.role != TEST:
            old_names = set(find_identifiers(file_diff.old.source.text)) if file_diff.old else set()
            names |= set(re.findall(r"(\w+)\s*(?:[(:={<]|\w+$)", file_diff.new.changed_text, re.MULTILINE)) - old_names
    return names
