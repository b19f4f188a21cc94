"""Parses commands that are called by name: package scripts, make, just and Task targets, and shell scripts."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs import conditions, hooks, pipelines
from gmlint.analysis.ci.jobs.arguments import convert_exec_form
from gmlint.analysis.ci.model import ConfigLocation, Job, Step, StepContext
from gmlint.analysis.ci.reasons import Reason
from gmlint.parsing.config_formats import as_list, as_mapping, get_nested, iter_scalars, make_located_string

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.model import ExecutionConstraint
    from gmlint.vcs.source import SourceFile


def parse_script_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job("", ConfigLocation(source, line=1), is_automatic=False)
    job.steps.append(Step(source.text, job.location, StepContext(errexit=False)))
    yield job


def parse_package_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    """Parse `package.json` or `composer.json`."""
    scripts = as_mapping(get_nested(document, "scripts"))
    context = StepContext(posixpath.dirname(source.path), errexit=False)
    for name in scripts:
        job = Job(name, ConfigLocation(source, f'"{name}":', f'"{name}"'), is_automatic=False)
        for key in (f"pre{name}", name, f"post{name}"):
            for command in iter_scalars(scripts.get(key)):
                command = re.sub(r"^@(?!php )", "composer ", command).removeprefix("@")
                job.steps.append(Step(command, ConfigLocation(source, f'"{key}":', f'"{key}"'), context))
        yield job
    hook_tables = [get_nested(document, key) for key in ("husky", "lint-staged", "simple-git-hooks")]
    yield from hooks.parse_lint_staged_jobs(source, hook_tables)


def parse_dockerfile_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job("", ConfigLocation(source, line=1), is_automatic=False)
    context = StepContext(errexit=False, pipefail="pipefail" in source.text)
    for line in _iter_logical_lines(source):
        if line.startswith("RUN "):
            job.steps.append(Step(convert_exec_form(line.removeprefix("RUN ")), ConfigLocation(source, line), context))
    yield job


def parse_taskfile_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    for name, task in as_mapping(get_nested(document, "tasks")).items():
        job = Job(name, ConfigLocation(source, name), is_automatic=False)
        context = StepContext(posixpath.dirname(source.path))
        callees = [
            *iter_scalars(get_nested(task, "deps")),
            *(get_nested(command, "task") for command in as_list(get_nested(task, "cmds"))),
        ]
        job.steps = [Step(f"task {callee}", job.location, context) for callee in callees if callee]
        pipelines.collect_steps(job, task if isinstance(task, dict) else {"cmds": task}, context)
        yield job


def parse_make_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    return _parse_targets(source, "make", ("\t",))


def parse_just_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    return _parse_targets(source, "just", ("\t", " "))


def _parse_targets(source: SourceFile, runner: str, recipe_indents: tuple[str, ...]) -> Iterator[Job]:
    context = StepContext(posixpath.dirname(source.path), errexit=False)
    jobs: dict[str, Job] = {}
    current_jobs: list[Job] = []
    open_conditionals: list[ExecutionConstraint | None] = []
    for line in _iter_logical_lines(source):
        location = ConfigLocation(source, line)
        if line.startswith(recipe_indents):
            command = line.strip().lstrip("@-+ ")
            has_dash_prefix = "-" in line[: line.index(command)]
            dash_constraint = conditions.make_dash_prefix_constraint(runner, location) if has_dash_prefix else None
            step_context = context.with_constraints(*open_conditionals, dash_constraint)
            for job in current_jobs:
                job.steps.append(Step(_convert_to_shell(command), location, step_context))
        elif line.startswith(("ifdef ", "ifndef ", "ifeq", "ifneq")):
            open_conditionals.append(conditions.parse_condition(line, line, source))
        elif line.startswith("endif"):
            del open_conditionals[-1:]
        elif assignment := re.match(r"(?:export +)?([\w.]+) *([:?+]*)=(.*)", line):
            name, value = assignment[1], assignment[3].partition(" #")[0].strip()
            previous_value = context.variables.get(name, "") if assignment[2] == "+" else ""
            context.variables[name] = f"{previous_value} {value}".strip()
            context.pipefail |= "pipefail" in value
        elif rule := re.match(r"([^\s:#=][^:#=]*+):(?!=)([^#;=]*+)", line):
            names = rule[1].lstrip("@").split()[: 1 if runner == "just" else 20]
            current_jobs = [jobs.setdefault(name, Job(name, location, is_automatic=False)) for name in names]
            for job in current_jobs:
                job.steps += [Step(f"{runner} {prerequisite}", location, context) for prerequisite in rule[2].split()]
    _apply_ignore_errors(source, jobs, context.variables.get("MAKEFLAGS", ""))
    targets = [job for job in jobs.values() if not job.name.startswith(".")]
    yield from targets
    if targets:
        default_job = Job("", targets[0].location, is_automatic=False)
        default_job.steps.append(Step(f"{runner} {targets[0].name}", default_job.location, context))
        yield default_job


def _apply_ignore_errors(source: SourceFile, jobs: dict[str, Job], make_flags: str) -> None:
    """Apply `.IGNORE` and the `-i` of `make_flags`, which ignore the failures of whole targets."""
    ignore_target, affected_jobs = jobs.get(".IGNORE"), list(jobs.values())
    if ignore_target:
        affected_jobs = [
            job for job in affected_jobs if any(step.text.endswith(f" {job.name}") for step in ignore_target.steps)
        ] or affected_jobs
    elif {"-i", "--ignore-errors"}.isdisjoint(make_flags.split()):
        return
    key = ".IGNORE" if ignore_target else "MAKEFLAGS"
    reason = Reason("make-ignores-errors", key=key)
    constraint = conditions.make_ignored_failure_constraint(reason, ConfigLocation(source, key))
    for step in (step for job in affected_jobs for step in job.steps):
        step.context = step.context.with_constraints(constraint)


def _convert_to_shell(recipe_line: str) -> str:
    """Rewrite make's variable references in shell syntax. A variable with a computed name becomes `$UNKNOWN`."""
    text = re.sub(r"\$\((\w+)\)", r"${\1}", recipe_line.replace("$(MAKE)", "make"))
    return re.sub(r"(?<!\$)\$\{\w*+\$\{[^{}]*+\}\w*+\}", "$UNKNOWN", text).replace("$$", "$")


def _iter_logical_lines(source: SourceFile) -> Iterator[str]:
    parts: list[str] = []
    for line_number, line in enumerate(source.lines, 1):
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield make_located_string(" ".join(parts), line_number + 1 - len(parts))
            parts = []
