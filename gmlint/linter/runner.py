"""Runs the enabled rules, in several processes if the change is large."""

from __future__ import annotations

import os
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from gmlint.analysis.context import LintContext
from gmlint.config.roles import TEST
from gmlint.errors import GmlintError
from gmlint.linter.file_diffs import build_file_diffs
from gmlint.linter.unchecked import collect_limit_reasons
from gmlint.parallel import lower_process_priority, map_in_parallel
from gmlint.rules.base import Requirement
from gmlint.rules.registry import list_enabled_rules, run_rule
from gmlint.vcs.source import READ_SOURCES

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding, Unchecked
    from gmlint.linter.postprocessing import DetectedValues
    from gmlint.linter.unchecked import LimitReasons
    from gmlint.rules.base import RuleSpec

# Below this many bytes of changed files, starting a process costs more than it saves.
_MIN_BYTES_FOR_WORKERS = 15_000
# With more files, the other families have too much work to wait for the tests to be parsed.
_MAX_FILES_FOR_PRELOAD = 50
# Fewer bytes of test files are parsed while their analysis is imported, with time to spare on the second core.
_MIN_BYTES_FOR_PRELOAD = 150_000
# With more tasks than `map_in_parallel` has batches, the main process would run some before the other families.
_MAX_PRESCANNED_FILES = 200


class TaskResult:
    """The picklable output of one task, or of several merged."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.unchecked: list[Unchecked] = []
        self.limit_reasons: LimitReasons = {}
        self.detected: DetectedValues = {}
        #: The path and content of each file that a worker read.
        self.read_files: list[tuple[str, bytes]] = []

    def merge(self, other: TaskResult) -> None:
        self.findings += other.findings
        # Rules that share an analysis fail on the same file for the same reason.
        entries = {(entry.path, entry.reason): entry for entry in (*self.unchecked, *other.unchecked)}
        self.unchecked = list(entries.values())
        self.limit_reasons |= other.limit_reasons
        self.detected |= other.detected
        self.read_files += other.read_files


class RuleRunner:
    """One run of the enabled rules. The rules of a family share analyses, so they form one task."""

    def __init__(self, context: LintContext, progress: Callable[[int, int, str], None] | None) -> None:
        self._context = context
        self._progress = progress
        self._main_pid = os.getpid()
        self._specs = [spec for spec in list_enabled_rules(context.policy) if spec.implementation]
        self._family_runs = list(self._plan_family_runs())
        self._unscanned_diffs = {file_diff.path: file_diff for file_diff in context.all_file_diffs}

    def run(self) -> TaskResult:
        context = self._context
        tasks: list[Callable[[], TaskResult]] = [
            partial(self._run_family, index) for index in range(len(self._family_runs))
        ]
        process_count = context.process_count if _estimate_bytes(context.file_diffs) >= _MIN_BYTES_FOR_WORKERS else 1
        if process_count > 1 and any(Requirement.TESTS in spec.requires for spec in self._specs):
            test_diffs = [file_diff for file_diff in context.file_diffs if file_diff.role == TEST]
            has_few_files = len(context.file_diffs) <= _MAX_FILES_FOR_PRELOAD
            if has_few_files and _estimate_bytes(test_diffs) >= _MIN_BYTES_FOR_PRELOAD:
                from gmlint.analysis.impact.preloading import preload_test_files

                # Before the fork both cores are free, and every process inherits the trees.
                preload_test_files(context)
            # The analysis of tests finishes last, so idle workers scan test files before their findings are known.
            tasks += [partial(self._prescan_files, file_diff.path) for file_diff in test_diffs[:_MAX_PRESCANNED_FILES]]
        merged = TaskResult()
        for result in map_in_parallel(lambda task: task(), tasks, process_count, context.change.close):
            merged.merge(result)
        return merged

    def _plan_family_runs(self) -> Iterator[tuple[list[RuleSpec], LintContext]]:
        change, policy = self._context.change, self._context.policy
        families = [list(specs) for _, specs in groupby(self._specs, key=lambda spec: spec.family)]
        for specs in sorted(families, key=lambda specs: not any(spec.is_expensive for spec in specs)):
            yield specs, self._context
            repeated_specs = [spec for spec in specs if spec.runs_under_proposed_policy]
            if repeated_specs and (proposed := policy.build_proposed_policy()):
                yield repeated_specs, LintContext(change, proposed, build_file_diffs(change, proposed))

    def _is_worker(self) -> bool:
        return os.getpid() != self._main_pid

    def _run_family(self, index: int) -> TaskResult:
        specs, context = self._family_runs[index]
        if self._is_worker():
            lower_process_priority()
        elif self._progress:
            self._progress(index, len(self._family_runs), f"{specs[0].family} rules")
        read_count = len(READ_SOURCES.get() or ())
        result = TaskResult()
        for spec in specs:
            result.findings += _run_isolated(spec, context, result.unchecked)
        result.detected = self._prescan_files(*[finding.path for finding in result.findings]).detected
        result.limit_reasons = collect_limit_reasons(self._context)
        if self._is_worker():
            result.read_files = [(source.path, source.raw) for source in (READ_SOURCES.get() or [])[read_count:]]
        return result

    def _prescan_files(self, *paths: str) -> TaskResult:
        """In a worker, detect the values to redact in `paths`, which the main process would otherwise do serially."""
        result = TaskResult()
        for path in paths if self._is_worker() else ():
            if file_diff := self._unscanned_diffs.pop(path, None):
                from gmlint.secrets.masking import detect_values

                for version in filter(None, (file_diff.old, file_diff.new)):
                    result.detected[version.path, version.is_new] = detect_values(version.source)
        return result


def _run_isolated(spec: RuleSpec, context: LintContext, unchecked: list[Unchecked]) -> list[Finding]:
    """Return the findings of one rule. If it crashes, add the files that cause the crash to `unchecked`."""
    try:
        return list(run_rule(spec, context, unchecked))
    except GmlintError:
        raise
    except Exception as error:
        if os.environ.get("GMLINT_DEBUG"):
            raise
        from gmlint.linter.recovery import recover_from_crash

        return recover_from_crash(spec, context, error, unchecked)


def _estimate_bytes(file_diffs: list[FileDiff]) -> int:
    """Return the size of `file_diffs`, weighted by cost: prose and data are much cheaper to check than code."""
    versions = filter(None, (file_diff.new or file_diff.old for file_diff in file_diffs))
    return sum(len(version.source.raw) // (1 if version.language else 16) for version in versions)
