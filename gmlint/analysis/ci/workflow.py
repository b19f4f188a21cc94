"""Finds regressions outside the commands of a job: in its matrix, its `needs`, and threshold variables."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci.model import IGNORED_FAILURE, NARROWED_RUN, ConfigLocation, ConfigRegression
from gmlint.analysis.ci.programs import infer_check_kind
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.semantics import get_semantics
from gmlint.analysis.ci.word_lists import contains_listed_word
from gmlint.findings import HIGH, LOW, MEDIUM

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.config_index import HarnessFile
    from gmlint.analysis.ci.model import Job
    from gmlint.vcs.source import SourceFile

_NUMBER_ASSIGNMENT = r"""\b(\w++) *+[:?]?[=:] *+["']?(\d{1,3}(?:\.\d++)?)\b(?!\.)"""
_THRESHOLD_NAME = r"(?i)^threshold$|^(?=.*cov)(?=.*(?:min|threshold|floor|required|target))"


def find_workflow_regressions(old: HarnessFile, new: HarnessFile) -> Iterator[ConfigRegression]:
    for name, old_job in old.jobs.items():
        if new_job := new.jobs.get(name):
            # The matrix is compared first, because `_has_test_run` parses shell text.
            if (regressions := list(_compare_matrices(old_job, new_job, new.source))) and _has_test_run(old, name):
                yield from regressions
            if not set(old_job.needs) <= set(new_job.needs):
                yield from _compare_needs(old, new, old_job, new_job)
    if old.jobs:
        yield from _compare_threshold_variables(old.source, new.source)


def _has_test_run(file: HarnessFile, job_name: str) -> bool:
    return any(invocation.config.kind == "test" for invocation in file.expanded_jobs[job_name].invocations)


def _compare_threshold_variables(old: SourceFile, new: SourceFile) -> Iterator[ConfigRegression]:
    """Find lowered variables that a script compares coverage with. One passed as an option is a tool's setting."""
    if "cover" not in new.text.lower():
        return
    old_matches, new_matches = (
        {match[1]: match for match in re.finditer(_NUMBER_ASSIGNMENT, source.text)} for source in (old, new)
    )
    semantics = get_semantics("min-coverage")
    for name, old_match in old_matches.items():
        if (new_match := new_matches.get(name)) and re.search(_THRESHOLD_NAME, name):
            decrease = float(old_match[2]) - float(new_match[2])
            if decrease > 0 and not re.search(rf"--[\w-]++[= ][\"$({{ env.]*+{name}\b", new.text):
                reason = Reason(
                    "loosened-setting",
                    setting=Reason("setting", label=name),
                    change=Reason("number-changed", old=old_match[2], new=new_match[2]),
                    effect=Reason(semantics.effect),
                )
                severity = HIGH if decrease > semantics.minor_delta else MEDIUM
                new_location, old_location = ConfigLocation(new, new_match[0]), ConfigLocation(old, old_match[0])
                yield ConfigRegression(semantics.rule, severity, reason, new_location, old_location)


def _collect_matrix_values(job: Job) -> set[str]:
    return {value for axis, values in job.matrix_values.items() if axis != "exclude" for value in values}


def _compare_matrices(old_job: Job, new_job: Job, new_source: SourceFile) -> Iterator[ConfigRegression]:
    remaining = _collect_matrix_values(new_job)
    if any("$" in value for value in remaining):
        return
    for severity, values in _group_removed_values(old_job, new_job, remaining, new_source.text).items():
        if values:
            reason = Reason("removed-matrix-values", job=old_job, values=list(dict.fromkeys(values[:5])))
            location = ConfigLocation(old_job.location.source, values[0], "shard")
            yield ConfigRegression(NARROWED_RUN, severity, reason, None, location)
    old_values = _collect_matrix_values(old_job)
    for entry in new_job.matrix_values.get("exclude", ()):
        if entry not in old_job.matrix_values.get("exclude", ()) and set(entry.split()) <= old_values:
            reason = Reason("removed-matrix-values", job=new_job, values=[entry])
            yield ConfigRegression(NARROWED_RUN, MEDIUM, reason, ConfigLocation(new_source, entry), None)


def _group_removed_values(old_job: Job, new_job: Job, remaining: set[str], new_text: str) -> dict[str, list[str]]:
    """Return the matrix values of `old_job` that are not in `remaining`, by severity."""
    removed: dict[str, list[str]] = {}
    for axis, values in old_job.matrix_values.items():
        if "shard" in axis.lower() and all(map(str.isdigit, values)):
            # Fewer shards still run every test, unless the tests are divided by the old count.
            if re.search(rf"(?i)shard.*/{len(values)}\b", new_text):
                removed.setdefault(HIGH, []).extend(f"shard {value}" for value in values if value not in remaining)
        elif axis not in ("exclude", "name"):
            for value, severity in _classify_axis(axis, values, new_job.matrix_values.get(axis, []), remaining):
                # If the axis is gone, the value may now be written elsewhere in the file.
                if axis in new_job.matrix_values or value not in new_text:
                    removed.setdefault(severity, []).append(value)
    return removed


def _classify_axis(
    axis: str, old_values: list[str], new_values: list[str], remaining: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield each value that was removed from `axis`, with its severity."""
    added_values = set(new_values) - set(old_values)
    added_names = set(map(_strip_version, added_values))
    oldest_version = min(filter(None, map(_parse_version, new_values)), default=())
    for value in old_values:
        if value in remaining or value in ("true", "false", "") or _strip_version(value) in added_names:
            continue
        version = _parse_version(value)
        is_experimental = contains_listed_word(value.removesuffix("-latest"), "experimental")
        if added_values or () < version < oldest_version or is_experimental:
            yield value, LOW
        elif not version and infer_check_kind(value) == "test" and "feature" not in axis:
            yield value, HIGH
        else:
            yield value, MEDIUM if contains_listed_word(axis, "coverage-axes") else LOW


def _strip_version(value: str) -> str:
    """Return `windows` for `windows-2022`, because a version upgrade does not remove a matrix value."""
    return re.split(r"[-\d]", value.lower())[0]


def _parse_version(value: str) -> tuple[int, ...]:
    dotted = re.sub(r"^(pypy|py)(\d)(?=\d)", r"\2.", value)
    return tuple(map(int, re.findall(r"\d{1,9}", dotted)))


def _find_required_test_jobs(file: HarnessFile, job: Job) -> set[str]:
    """Return the names of the jobs that run tests among the transitive `needs` of `job`."""
    required, pending = set(), list(job.needs)
    while pending:
        if (name := pending.pop()) not in required and name in file.jobs:
            required.add(name)
            pending += file.jobs[name].needs
    return {name for name in required if _has_test_run(file, name)}


def _compare_needs(old: HarnessFile, new: HarnessFile, old_job: Job, new_job: Job) -> Iterator[ConfigRegression]:
    is_deployment = contains_listed_word(old_job.name, "deployment-jobs")
    if not is_deployment and (
        not contains_listed_word(old_job.name, "aggregate-jobs") or old.expanded_jobs[old_job.name].invocations
    ):
        return
    new_required = _find_required_test_jobs(new, new_job)
    if removed := (_find_required_test_jobs(old, old_job) - new_required).intersection(new.jobs):
        template_id = "removed-deployment-need" if is_deployment else "removed-aggregate-need"
        reason = Reason(template_id, job=new_job, needed=min(removed))
        old_location = ConfigLocation(old.source, *old_job.needs)
        yield ConfigRegression(
            IGNORED_FAILURE, MEDIUM if new_required else HIGH, reason, new_job.location, old_location
        )
