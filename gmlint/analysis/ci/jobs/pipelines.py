"""Parses the YAML files of CI services. They all nest steps in jobs, and differ mostly in the names of their keys."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs import conditions
from gmlint.analysis.ci.jobs.arguments import is_argument_list, join_arguments
from gmlint.analysis.ci.jobs.triggers import parse_github_triggers
from gmlint.analysis.ci.model import ConfigLocation, ConstraintKind, ExecutionConstraint, Job, Step, StepContext
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.findings import MEDIUM
from gmlint.limits import MAX_INHERITED_CONFIGS
from gmlint.parsing.config_formats import (
    LimitError,
    as_list,
    as_mapping,
    get_first_line,
    get_nested,
    iter_scalars,
    make_located_string,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.source import SourceFile

_AFTER_SCRIPT_KEYS = ("after_script", "after_success")
_SCRIPT_KEYS = {"run", "script", "before_script", "test_script", "build_script", *_AFTER_SCRIPT_KEYS}
_SCRIPT_KEYS |= {"command", "commands", "cmd", "cmds", "bash", "pwsh", "powershell"}
_ALLOW_FAILURE_KEYS = ("continue-on-error", "continueOnError", "allow_failure", "soft_fail", "ignore_error", "failure")
_CONDITION_KEYS = ("if", "condition", "when", "enabled", "only")
_RETRY_KEYS = ("retry", "max_attempts", "retryCountOnTaskFailure")
_VARIABLE_KEYS = ("env", "environment", "variables")
_NON_STEP_KEYS = (*_VARIABLE_KEYS, "services", "strategy", "matrix", "on", "rules", "inputs", "outputs", "defaults")
_GITLAB_KEYWORDS = ("default", "include", "stages", "variables", "workflow")


def collect_steps(job: Job, node: Any, outer_context: StepContext) -> None:
    """Append the steps at any depth of `node` to `job`."""
    for table in map(as_mapping, as_list(node)):
        context = _enter_table(table, outer_context, job.location.source)
        job.matrix_values = context.matrix_values or job.matrix_values
        for key, value in table.items():
            if key in _SCRIPT_KEYS:
                _collect_scripts(job, key, value, context)
            elif key == "uses" and isinstance(value, str):
                _add_action(job, value, as_mapping(table.get("with")), context)
            elif key == "task" and str(value).partition("@")[0] in load_word_list("actions"):
                _add_action(job, value, as_mapping(table.get("inputs")), context)
            elif key not in _NON_STEP_KEYS and isinstance(value, dict | list):
                collect_steps(job, value, context)


def _collect_scripts(job: Job, key: str, value: Any, context: StepContext) -> None:
    source = job.location.source
    if key in _AFTER_SCRIPT_KEYS:
        reason, location = Reason("after-script", key=key), ConfigLocation(source, key)
        context = context.with_constraints(conditions.make_ignored_failure_constraint(reason, location))
    if key in ("command", "cmd") and is_argument_list(value):
        value = join_arguments(value)
    for entry in as_list(value):
        if isinstance(entry, list):
            _collect_scripts(job, "", entry, context)
        elif not isinstance(entry, str):
            collect_steps(job, entry, context)
        elif entry == "exit 0":
            context = context.with_constraints(conditions.make_unreachable_constraint(ConfigLocation(source, entry)))
        else:
            job.steps += [Step(text, ConfigLocation(source, entry), context) for text in _expand_matrix(entry, context)]


def _expand_matrix(script: str, context: StepContext) -> list[str]:
    """Return `script` once for each matrix value, if the matrix selects the command and not only the platform."""
    script = re.sub(r"\$\{\{ *+env\.(\w++) *+\}\}", r"${\1}", script) if "env." in script else script
    for reference in re.finditer(r"\$\{\{ *+matrix\.([\w-]++) *+\}\}", script) if "matrix." in script else ():
        values = list(dict.fromkeys(context.matrix_values.get(reference[1], ())))
        if reference[1] in load_word_list("task-axes") and values and "$" not in "".join(values):
            return [script.replace(reference[0], value) for value in values]
    return [script]


def _enter_table(table: dict[str, Any], outer_context: StepContext, source: SourceFile) -> StepContext:
    """Return the context of the steps in `table`."""
    context = outer_context.with_constraints()
    for key in _VARIABLE_KEYS:
        if variables := {name: value for name, value in as_mapping(table.get(key)).items() if isinstance(value, str)}:
            context.variables = context.variables | variables
    matrix = table.get("matrix") or get_nested(table, "strategy", "matrix") or get_nested(table, "parallel", "matrix")
    if matrix:
        context.matrix_values = _parse_matrix(matrix)
    for options in (as_mapping(get_nested(table, "defaults", "run")), table):
        if isinstance(directory := options.get("working-directory"), str) and "$" not in directory:
            context.directory = "" if directory in (".", "./") else directory.removeprefix("./").rstrip("/")
        if isinstance(shell := options.get("shell"), str):
            is_custom = "{0}" in shell
            context.errexit = not is_custom or bool(re.search(r" -\w*e", shell))
            context.pipefail = "pipefail" in shell if is_custom else shell != "sh"
    return context.with_constraints(*_iter_constraints(table, context, source))


def _iter_constraints(
    table: dict[str, Any], context: StepContext, source: SourceFile
) -> Iterator[ExecutionConstraint | None]:
    for key, value in table.items():
        if key in _ALLOW_FAILURE_KEYS:
            # A later step may read the outcome, and fail instead of this one.
            is_deferred = f"steps.{table.get('id')}.outcome" in source.text and "exit 1" in source.text
            yield None if is_deferred else conditions.parse_allow_failure(key, value, source)
        elif key in _CONDITION_KEYS:
            yield conditions.parse_condition(key, " || ".join(iter_scalars(value)), source, context)
        elif key == "skip" and value == "true":
            yield conditions.parse_condition(key, "false", source)
        elif key == "except" and "branches" in iter_scalars(value):
            yield conditions.make_on_demand_constraint(ConfigLocation(source, key))
        elif key == "rules":
            yield from conditions.parse_gitlab_rules(key, value, source)
        elif key in _RETRY_KEYS and "_failure" not in str(value):
            yield ExecutionConstraint(ConstraintKind.RETRY, MEDIUM, Reason("retried-step"), ConfigLocation(source, key))


def _add_action(job: Job, reference: str, inputs: dict[str, Any], context: StepContext) -> None:
    name, location = reference.partition("@")[0], ConfigLocation(job.location.source, reference)
    if template := load_word_list("actions").get(name):
        command = re.sub(r"\{(\w+)\}", lambda match: " ".join(iter_scalars(inputs.get(match[1]))), template)
        job.steps.append(Step(command, location, context))
    elif name.startswith("./") or not any(word in name for word in load_word_list("non-check-actions")):
        job.steps.append(Step(name, location, context, is_include=True))


def _parse_matrix(matrix: Any) -> dict[str, list[str]]:
    """Return the values of each axis. An item of `exclude` is the values of one combination, joined by spaces."""
    axes: dict[str, list[str]] = {}
    for table in map(as_mapping, as_list(matrix)):
        for key, items in table.items():
            if key == "exclude":
                axes[key] = [
                    make_located_string(" ".join(iter_scalars(item)), get_first_line(*iter_scalars(item)))
                    for item in as_list(items)
                ]
                continue
            for item in as_list(items):
                for axis, value in item.items() if isinstance(item, dict) else [(key, item)]:
                    axes.setdefault(axis, []).extend(iter_scalars(value))
    return axes


def parse_github_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    workflow = as_mapping(document)
    context = _enter_table(workflow, StepContext(), source)
    # The document's own key has the line number, which a literal would lack.
    for key in workflow:
        if key == "on":
            context = context.with_constraints(*parse_github_triggers(key, workflow[key], source))
    for name, table in (as_mapping(workflow.get("jobs")) or {"runs": workflow.get("runs")}).items():
        job = Job(name, ConfigLocation(source, name), is_automatic=True)
        collect_steps(job, table, context)
        job.needs = _parse_needs(table)
        yield job


def _parse_needs(table: Any) -> list[str]:
    """Return the names of the jobs whose failure skips or fails the job `table`."""
    always_starts = re.search(r"always\(|!\s*cancelled\(", str(get_nested(table, "if")))
    if always_starts and not re.search(r"result|\(needs\)", str(table)):
        return []
    inputs = [get_nested(step, "with", "allowed-failures") for step in as_list(get_nested(table, "steps"))]
    allowed_failures = re.split(r"[,\s]+", " ".join(iter_scalars(inputs)))
    return [name for name in iter_scalars(get_nested(table, "needs")) if name not in allowed_failures]


def parse_gitlab_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    pipeline = as_mapping(document)
    shared = {"variables": pipeline.get("variables"), "rules": get_nested(pipeline, "workflow", "rules") or [{}]}
    context = _enter_table(shared, StepContext(pipefail=True), source)
    for name, table in pipeline.items():
        if isinstance(table, dict) and name not in _GITLAB_KEYWORDS and not name.startswith("."):
            job = Job(name, ConfigLocation(source, name), is_automatic=True)
            merged = as_mapping(pipeline.get("default")) | _resolve_extends(pipeline, name, set())
            collect_steps(job, {key: _resolve_references(pipeline, value) for key, value in merged.items()}, context)
            job.steps += [
                Step(base, ConfigLocation(source, base), _enter_table(merged, context, source), is_include=True)
                for base in iter_scalars(table.get("extends"))
                if base not in pipeline
            ]
            yield job
    for path in iter_scalars(pipeline.get("include")):
        job = Job(f"include {path}", ConfigLocation(source, path), is_automatic=True)
        job.steps.append(Step(path.lstrip("/"), job.location, context, is_include=True))
        yield job


def _resolve_extends(pipeline: dict[str, Any], name: str, visited_names: set[str]) -> dict[str, Any]:
    table, inherited = as_mapping(pipeline.get(name)), {}
    visited_names.add(name)
    for base in iter_scalars(table.get("extends")):
        if base not in visited_names:
            if not MAX_INHERITED_CONFIGS.is_within(len(visited_names)):
                raise LimitError(MAX_INHERITED_CONFIGS.reason)
            inherited.update(_resolve_extends(pipeline, base, visited_names))
    return inherited | table


def _resolve_references(pipeline: dict[str, Any], value: Any) -> Any:
    if isinstance(value, list):
        return [resolved for item in value for resolved in as_list(_resolve_references(pipeline, item))]
    return get_nested(pipeline, *iter_scalars(value["!reference"])) if "!reference" in as_mapping(value) else value


def parse_pipeline_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    """Parse the file of any other CI service as a single job."""
    job = Job("pipeline", ConfigLocation(source, line=1), is_automatic=True)
    if workflows := get_nested(document, "workflows"):
        # CircleCI runs only the jobs that a workflow references.
        names = set(re.findall(r"[\w.-]+", str(workflows)))
        jobs = {name: table for name, table in as_mapping(document.get("jobs")).items() if name.split(" ")[0] in names}
        document = {**document, "jobs": jobs}
    # The shell's options are unknown, so assume `pipefail` to avoid false positives.
    collect_steps(job, document, StepContext(pipefail=True))
    yield job
