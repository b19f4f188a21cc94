"""Matches each tool invocation that the changed files lost with a new one, and finds what got weaker."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from gmlint.analysis.ci import patterns
from gmlint.analysis.ci.model import IGNORED_FAILURE, NARROWED_RUN, ConfigRegression, ConstraintKind, get_min_severity
from gmlint.analysis.ci.programs import infer_check_kind
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.setting_comparison import compare_tool_configs
from gmlint.analysis.ci.word_lists import contains_listed_word
from gmlint.findings import ADVISORY, HIGH, LOW, MEDIUM, SEVERITIES
from gmlint.limits import MAX_REPLACEMENT_CANDIDATES
from gmlint.matching import Matching
from gmlint.words import split_alphanumeric_words

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.config_index import FilePair, HarnessFile, HarnessIndex
    from gmlint.analysis.ci.model import Job, ToolInvocation

# A task with one of these words in its name may run any kind of check.
_GENERIC_TASK_WORDS = frozenset({"ci", "check", "verify", "tox", "nox", "cov", "coverage"})


class InvocationMatcher:
    """Compares the invocations of the old and new files in `pairs`.

    In the methods, `old` is an invocation with no identical new one, and `new_job` is the new version of its job.
    """

    def __init__(self, index: HarnessIndex, pairs: list[FilePair]) -> None:
        self._index = index
        #: Each with the new version of its file.
        self._removed: list[tuple[ToolInvocation, HarnessFile | None]] = []
        self._added_by_job: dict[Job, list[ToolInvocation]] = defaultdict(list)
        self._added_by_kind: dict[str, list[ToolInvocation]] = defaultdict(list)
        self._added_by_tool: dict[str, list[ToolInvocation]] = defaultdict(list)
        self._added_automatic_keys: set[tuple[object, ...]] = set()
        #: The change in the number of effective invocations, by (tool, is_automatic).
        self._count_deltas: Counter[tuple[str, bool]] = Counter()
        self._kinds_by_new_job: dict[Job, set[str]] = defaultdict(set)
        for old_file, new_file in pairs:
            self._index_files(old_file, new_file)
        old_commands = _collect_unknown_commands([old_file for old_file, _ in pairs])
        self._adds_unknown_command = not _collect_unknown_commands([new_file for _, new_file in pairs]) <= old_commands

    def _index_files(self, old_file: HarnessFile | None, new_file: HarnessFile | None) -> None:
        old_invocations, new_invocations = (file.invocations if file else [] for file in (old_file, new_file))
        matching = Matching(
            _sort_by_shared_entry(old_invocations, new_invocations),
            _sort_by_shared_entry(new_invocations, old_invocations),
        ).match_by_keys(lambda invocation: (invocation.job.name, invocation.key))
        for old in matching.removed:
            self._removed.append((old, new_file))
            self._count_deltas[old.config.tool, old.job.is_automatic] -= old.is_effective
        for new in matching.added:
            self._added_by_job[new.job].append(new)
            self._added_by_kind[new.config.kind].append(new)
            self._added_by_tool[new.config.tool].append(new)
            self._count_deltas[new.config.tool, new.job.is_automatic] += new.is_effective
            if new.job.is_automatic:
                self._added_automatic_keys.add(new.key)
        for new in new_invocations:
            self._kinds_by_new_job[new.job].add(new.config.kind)

    def find_regressions(self) -> Iterator[ConfigRegression]:
        # A regression in a script occurs in all its callers. Report it at the script, and at a caller only if worse.
        reported_severities: dict[tuple[object, ...], str] = {}
        for old, new_file in sorted(self._removed, key=lambda entry: not entry[0].is_direct):
            for regression in self._check_invocation(old, new_file):
                origin = (regression.rule, old.name, old.location.source.path, old.location.line or old.location.hints)
                reported_severity = reported_severities.get(origin, ADVISORY)
                if old.is_direct or SEVERITIES.index(regression.severity) < SEVERITIES.index(reported_severity):
                    reported_severities[origin] = regression.severity
                    yield regression

    def _check_invocation(self, old: ToolInvocation, new_file: HarnessFile | None) -> Iterator[ConfigRegression]:
        """Yield the regressions of `old`, with severities that reflect the importance of its job."""
        new_job = new_file.jobs.get(old.job.name) if new_file else None
        is_moved = old.key in self._added_automatic_keys and not self._find_in_same_job(old, new_job)
        if is_moved or _is_disabled(old) or not (job_severity := _get_job_severity(old)):
            return
        # The tool may still run in the part of the job that was not analysed.
        is_truncated = new_file and new_job and new_file.expanded_jobs[new_job.name].limit_reason
        for regression in self._compare_with_replacement(old, new_job):
            if job_severity != HIGH and regression.severity == HIGH and new_job and self._is_run_by_ci(old, new_job):
                job_severity = HIGH
            ignores_failure = regression.rule == IGNORED_FAILURE
            # Whatever the name of a script, a check that it runs is meant to be able to fail.
            if not ignores_failure or old.job.is_automatic or old.config.kind == "format":
                regression.limit_severity(job_severity)
            if is_truncated or not (old.is_effective or ignores_failure):
                regression.limit_severity(MEDIUM)
            yield regression

    def _is_run_by_ci(self, old: ToolInvocation, new_job: Job) -> bool:
        """Return whether an automatic job calls the task `new_job`, which makes it a gate whatever its name."""
        if new_job.is_automatic or old.config.kind not in ("test", "types"):
            return False
        return any(
            file.jobs[name].is_automatic and (new_job.path, new_job.name) in expanded_job.reached_jobs
            for file in self._index.active_files
            for name, expanded_job in file.expanded_jobs.items()
        )

    def _find_in_same_job(self, old: ToolInvocation, new_job: Job | None) -> list[ToolInvocation]:
        added = self._added_by_job.get(new_job, []) if new_job else []
        return [new for new in added if new.config.tool == old.config.tool]

    def _compare_with_replacement(self, old: ToolInvocation, new_job: Job | None) -> list[ConfigRegression]:
        kind = old.config.kind
        in_same_job = self._find_in_same_job(old, new_job)
        in_any_job = [
            new
            for new in self._added_by_tool.get(old.config.tool, [])
            if new.config.kind == kind and _can_replace_job(new.job, old.job, new_job)
        ]
        candidates = [new for new in in_same_job if new.config.kind == kind] or in_same_job or in_any_job
        if not candidates:
            return self._compare_with_other_tools(old, new_job)
        if all(new.config.is_dry_run for new in candidates) and self._find_equivalent(old, new_job):
            return self._classify_removal(old, new_job)
        is_split = (
            self._count_deltas[old.config.tool, old.job.is_automatic] > 0
            and len({new.key for new in in_same_job + in_any_job if new.is_effective}) > 1
        )
        same_command = [new for new in candidates if new.config.command == old.config.command]
        return self._compare_with_best_candidate(old, same_command or candidates, is_split)

    def _compare_with_other_tools(self, old: ToolInvocation, new_job: Job | None) -> list[ConfigRegression]:
        results = [
            [*self._compare_constraints(old, new), *_compare_task_names(old, new)]
            for new in (*self._added_by_job.get(new_job or old.job, ()), *self._added_by_kind.get(old.config.kind, ()))
            if _can_replace_tool(new, old) and (new.job is new_job or _can_replace_job(new.job, old.job, new_job))
        ]
        return min(results, key=len) if results else self._classify_removal(old, new_job)

    def _compare_with_best_candidate(
        self, old: ToolInvocation, candidates: list[ToolInvocation], is_split: bool
    ) -> list[ConfigRegression]:
        """Return the regressions against the candidate that preserves most of `old`; on a tie, the first candidate."""
        distinct: dict[tuple[object, ...], ToolInvocation] = {}
        for new in candidates:
            distinct.setdefault((new.key, new.job.is_automatic), new)
        old_words = set(old.config.command)
        ranked = sorted(
            enumerate(distinct.values()), key=lambda entry: len(old_words.symmetric_difference(entry[1].config.command))
        )
        results = {}
        for index, new in ranked[: MAX_REPLACEMENT_CANDIDATES.maximum]:
            results[index] = self._compare_invocations(old, new, is_split)
            if not results[index]:
                return []
        best_result = min(
            (results[index] for index in sorted(results)),
            key=lambda result: sorted((-SEVERITIES.index(regression.severity) for regression in result), reverse=True),
        )
        if not MAX_REPLACEMENT_CANDIDATES.is_within(len(ranked)):
            for regression in best_result:
                regression.limit_severity(MEDIUM)
        return best_result

    def _compare_invocations(self, old: ToolInvocation, new: ToolInvocation, is_split: bool) -> list[ConfigRegression]:
        """Compare two runs of one tool. With `is_split`, `new` is one of several runs that replace `old` together."""
        regressions = list(self._compare_settings(old, new, is_split))
        if not is_split:
            regressions += _compare_task_names(old, new)
        for regression in self._compare_constraints(old, new):
            if is_split and regression.rule == NARROWED_RUN and regression.severity != HIGH:
                continue
            if regression.new_location and not self._index.is_changed(regression.new_location.source.path):
                regression.new_location = new.entry_location
            regressions.append(regression)
        return regressions

    def _compare_settings(self, old: ToolInvocation, new: ToolInvocation, is_split: bool) -> Iterator[ConfigRegression]:
        is_changed = self._index.is_changed
        uses_other_config = bool(old.config.extends) and old.config.extends != new.config.extends
        for regression in compare_tool_configs(self._index, old.config, new.config, _describe_invocation(new)):
            if is_split and regression.affects_selection and regression.severity == LOW:
                # Another part of the split run was found to cover the excluded tests.
                continue
            regression.old_location = old.entry_location
            if not regression.new_location or not is_changed(regression.new_location.source.path):
                regression.new_location = new.location if is_changed(new.location.source.path) else new.entry_location
            may_be_covered = uses_other_config or (is_split and not regression.other_runs_searched)
            if (is_split and regression.severity != HIGH) or (regression.affects_selection and may_be_covered):
                regression.severity = LOW
            yield regression

    def _compare_constraints(self, old: ToolInvocation, new: ToolInvocation) -> Iterator[ConfigRegression]:
        old_keys, new_keys = old.constraint_keys, new.constraint_keys
        replaced_rules = {constraint.rule for constraint in old.constraints if constraint.key not in new_keys}
        for constraint in new.constraints:
            if constraint.key in old_keys:
                continue
            severity = constraint.severity
            reason = Reason("added-constraint", subject=_describe_invocation(new), constraint=constraint.reason)
            is_minor = severity != HIGH and (constraint.rule in replaced_rules or new.config.kind != "test")
            if is_minor or (constraint.rule == NARROWED_RUN and new.config.kind == "build"):
                severity = LOW
            elif constraint.kind is ConstraintKind.POST_MERGE and (equivalent := self._find_equivalent(old, new.job)):
                severity, reason = MEDIUM, Reason("runs-elsewhere", regression=reason, job=equivalent.job)
            yield ConfigRegression(constraint.rule, severity, reason, constraint.location, old.entry_location)

    def _classify_removal(self, old: ToolInvocation, new_job: Job | None) -> list[ConfigRegression]:
        kind = old.config.kind
        if kind == "build" or self._is_checked_code_deleted(old):
            return []
        severity = HIGH if kind in ("test", "types", "lint") and not self._adds_unknown_command else MEDIUM
        if not old.job.is_automatic and not new_job:
            # A remaining caller of the deleted task fails, so no check is skipped silently.
            if kind != "test" or old.job.name != "test":
                return []
            if not self._index.is_changed(old.job.path):
                severity = MEDIUM
        removal = Reason("removed-invocation", job=old.job, name=old.name)
        reason = Reason("runs-nowhere", regression=removal)
        if equivalent := self._find_equivalent(old, new_job):
            max_severity = self._get_severity_with_equivalent(old, new_job, equivalent.job)
            severity = get_min_severity(severity, max_severity)
            if max_severity != HIGH:
                template_id = "runs-in-other-step" if equivalent.job is new_job else "runs-elsewhere"
                reason = Reason(template_id, regression=removal, job=equivalent.job)
        elif kind != "test" and any(other.config.kind == kind for other in self._iter_active_invocations(old)):
            severity = MEDIUM
        return [ConfigRegression(NARROWED_RUN, severity, reason, None, old.entry_location)]

    def _get_severity_with_equivalent(self, old: ToolInvocation, new_job: Job | None, equivalent_job: Job) -> str:
        """Return the maximum severity for the removal of `old`, given that `equivalent_job` runs the same check."""
        kind = old.config.kind
        if new_job:
            remaining_kinds = self._kinds_by_new_job.get(new_job, set())
            is_existing_run = equivalent_job not in self._added_by_job
            # A job that is named for its tests still reports success, whichever other job runs them too.
            is_emptied = new_job.is_automatic and "test" not in remaining_kinds and "test" in new_job.name.lower()
            if is_emptied and kind == "test" and is_existing_run:
                return HIGH
            # Only a manually called task runs it now, and the check was not just extracted into that task.
            if not equivalent_job.is_automatic and (not remaining_kinds or is_existing_run):
                return HIGH if kind in ("test", "types") else MEDIUM
        return MEDIUM if kind == "test" and equivalent_job.path == old.job.path else LOW

    def _iter_active_invocations(self, old: ToolInvocation) -> Iterator[ToolInvocation]:
        """Yield the invocations that could substitute for `old`. A task that nothing calls is no substitute for CI."""
        for file in self._index.active_files:
            yield from (other for other in file.invocations if other.is_effective and other.job.is_automatic)
        if not old.job.is_automatic and (own_file := self._index.load_file(old.job.path, is_new=True)):
            yield from (other for other in own_file.invocations if other.is_effective and _get_job_severity(other))

    def _find_equivalent(self, old: ToolInvocation, new_job: Job | None) -> ToolInvocation | None:
        """Return a remaining invocation that checks everything that `old` did."""
        for other in self._iter_active_invocations(old):
            if _can_substitute(old, other, new_job) and not (
                _is_same_tool(old, other) and _can_select_less(old, other)
            ):
                return other
        return None

    def _is_checked_code_deleted(self, old: ToolInvocation) -> bool:
        index, config = self._index, old.config
        if not index.deleted_paths:
            return False
        if config.directory and not index.is_retained_directory(config.directory):
            return True
        suffixes = tuple(config.tool_spec.get("suffixes", ()))
        if suffixes and not any(path.endswith(suffixes) for path in index.paths):
            return any(path.endswith(suffixes) for path in index.deleted_paths)
        targets = [patterns.get_literal_part(word) for word in config.command[1:] if word[:1] not in "-$"]
        name_words = split_alphanumeric_words(f"{old.job.name} {old.name}")
        targets += [word for word in name_words if len(word) > 2 and not infer_check_kind(word)]
        deleted_text = "\n".join(index.deleted_paths)
        return any(
            target in deleted_text and not any(target in path for path in index.paths)
            for target in filter(None, targets)
        )


def _sort_by_shared_entry(invocations: list[ToolInvocation], others: list[ToolInvocation]) -> list[ToolInvocation]:
    """Two steps may reach the same command under different variables, so match the steps on both sides first."""
    entries = {other.entry_location.hints for other in others}
    return sorted(invocations, key=lambda invocation: invocation.entry_location.hints not in entries)


def _collect_unknown_commands(files: list[HarnessFile | None]) -> set[tuple[str, str]]:
    return {
        (file.source.path, command)
        for file in filter(None, files)
        for expanded_job in file.expanded_jobs.values()
        for command in expanded_job.unknown_commands
    }


def _describe_invocation(invocation: ToolInvocation) -> Reason:
    return Reason("invocation", name=invocation.name, job=invocation.job)


def _is_disabled(invocation: ToolInvocation) -> bool:
    return invocation.config.is_dry_run or any(
        constraint.kind in (ConstraintKind.FAILURE_IGNORED, ConstraintKind.UNREACHABLE) and constraint.severity == HIGH
        for constraint in invocation.constraints
    )


def _get_job_severity(invocation: ToolInvocation) -> str | None:
    """Return the maximum severity that the name of the invocation's job implies, or None for an interactive task."""
    job, kind = invocation.job, invocation.config.kind
    name = job.name or job.path.rpartition("/")[2].partition(".")[0]
    if not job.is_automatic:
        if contains_listed_word(name, "interactive-tasks"):
            return None
        if not infer_check_kind(name) and not contains_listed_word(name, "gate-tasks"):
            return MEDIUM if kind == "test" else LOW
    elif contains_listed_word(name, "experimental"):
        return MEDIUM
    return MEDIUM if kind == "format" else HIGH


def _can_replace_job(other_job: Job, old_job: Job, new_job: Job | None) -> bool:
    """Return whether a check can have moved from `old_job` to `other_job`. A task can only replace a deleted task."""
    return other_job.is_automatic or not (new_job or old_job.is_automatic)


def _can_replace_tool(new: ToolInvocation, old: ToolInvocation) -> bool:
    kinds = {new.config.kind, old.config.kind}
    if len(kinds) == 1 or kinds in ({"types", "build"}, {"lint", "format"}):
        return old.config.kind != "lint" or new.config.kind == "lint"
    if "task" in (new.config.tool, old.config.tool):
        opaque_task = new if new.config.tool == "task" else old
        return not _GENERIC_TASK_WORDS.isdisjoint(split_alphanumeric_words(opaque_task.name))
    if new.config.tool == "pre-commit":
        return old.config.kind != "test"
    return old.config.kind == "coverage" and new.config.min_threshold is not None


def _can_substitute(old: ToolInvocation, other: ToolInvocation, new_job: Job | None) -> bool:
    if other.config.directory not in (old.config.directory, ""):
        return False
    if _is_hook(old.job):
        return _is_same_tool(old, other) and (other.job is new_job or other.job.path != old.job.path)
    if old.config.kind == "test":
        # A hook can be skipped, so it does not enforce the tests.
        return _is_same_tool(old, other) and not _is_hook(other.job)
    return _is_same_tool(old, other) or (other.config.tool == "pre-commit" and old.config.kind != "types")


def _is_hook(job: Job) -> bool:
    return "pre-commit" in job.name or job.path.startswith((".husky", ".githooks"))


def _compare_task_names(old: ToolInvocation, new: ToolInvocation) -> list[ConfigRegression]:
    """Report `new` if it is an opaque task whose name suggests a smaller run than `old`."""
    old_words, new_words = (
        set(re.findall("unit|smoke|fast|quick", " ".join(config.command).lower()))
        for config in (old.config, new.config)
    )
    if new.config.tool != "task" or new_words <= old_words:
        return []
    reason = Reason("smaller-task", job=new.job, new_name=new.name, old_name=old.name)
    return [ConfigRegression(NARROWED_RUN, MEDIUM, reason, new.entry_location, old.entry_location)]


def _is_same_tool(old: ToolInvocation, other: ToolInvocation) -> bool:
    """Return True for `mvn verify` and `mvn deploy`, but False for two opaque tasks with different names."""
    if old.config.tool != other.config.tool or old.config.tool == "task":
        return old.name == other.name
    return old.name.split()[0] == other.name.split()[0]


def _can_select_less(old: ToolInvocation, other: ToolInvocation) -> bool:
    """Return whether the filters of `other` may exclude some of the tests that `old` ran."""
    old_filters, other_filters = (
        {
            (key, *setting.static_values)
            for key, setting in config.settings.items()
            if setting.semantics.affects_selection and setting.static_values
        }
        for config in (old.config, other.config)
    )
    lacks_tags = old.config.get_global_setting("tags") and not other.config.get_global_setting("tags")
    return not other_filters <= old_filters or bool(lacks_tags)
