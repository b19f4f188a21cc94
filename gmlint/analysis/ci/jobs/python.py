"""Parses tox environments, and the task tables of `pyproject.toml`."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs import conditions
from gmlint.analysis.ci.jobs.arguments import join_arguments
from gmlint.analysis.ci.model import ConfigLocation, Job, Step, StepContext
from gmlint.analysis.ci.patterns import check_limits, expand_alternatives
from gmlint.parsing.config_formats import (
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

_PYTHON_FACTOR = r"(?:py|pypy|cpython)?[\d.]*t?(?:-|$)"


def parse_tox_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    """Parse both layouts: `[testenv:NAME]` sections, and TOML's `env.NAME` tables."""
    sections = as_mapping(document)
    base = as_mapping(sections.get("testenv") or sections.get("env_run_base"))
    environments = {"testenv": base} | as_mapping(sections.get("env"))
    for title, table in sections.items():
        if title.startswith("testenv:"):
            check_limits(title, source.path)
            environments |= dict.fromkeys(expand_alternatives(title.removeprefix("testenv:")), table)
    for name, table in environments.items():
        yield _parse_environment(source, name, base | as_mapping(table), sections)
    core_section = as_mapping(sections.get("tox")) or sections
    entries = list(iter_scalars(core_section.get("envlist") or core_section.get("env_list")))
    for entry in entries:
        check_limits(entry, source.path)
    listed_names: list[str] = [
        make_located_string(name, get_first_line(entry)) for entry in entries for name in expand_alternatives(entry)
    ]
    default_job = Job("", ConfigLocation(source, *entries, "env_list", "envlist"), is_automatic=False)
    default_job.matrix_values = {"envlist": [name for name in listed_names if re.match(_PYTHON_FACTOR, name)]}
    names = dict.fromkeys(name if name in environments else "testenv" for name in listed_names or ["testenv"])
    context = StepContext(posixpath.dirname(source.path))
    default_job.steps = [Step(f"tox -e {name}", default_job.location, context) for name in names]
    yield default_job


def _parse_environment(source: SourceFile, name: str, table: dict[str, Any], sections: dict[str, Any]) -> Job:
    job = Job(name, ConfigLocation(source, name), is_automatic=False)
    constraints = [
        conditions.parse_allow_failure(key, "".join(iter_scalars(value)), source)
        for key, value in table.items()
        if key == "ignore_outcome"
    ]
    context = StepContext(posixpath.dirname(source.path)).with_constraints(*constraints)
    setenv = table.get("setenv") or table.get("set_env")
    assignments = (
        [line.partition("=")[::2] for line in iter_scalars(setenv)]
        if isinstance(setenv, list)
        else as_mapping(setenv).items()
    )
    context.variables = {key.strip(): value.strip() for key, value in assignments if isinstance(value, str)}
    for key in ("commands_pre", "commands", "commands_post"):
        job.steps += [_parse_tox_command(source, line, context) for line in _iter_commands(table.get(key), sections)]
    return job


def _parse_tox_command(source: SourceFile, line: str, context: StepContext) -> Step:
    location = ConfigLocation(source, line, line.rpartition(" ")[2].strip("'"), "commands")
    # A line may start with the factors that it applies to.
    command = re.sub(r"^[\w!,{}.-]+: ", "", line)
    if command.lstrip("'").startswith("-"):
        context = context.with_constraints(conditions.make_dash_prefix_constraint("tox", location))
    command = re.sub(r"\{posargs:?([^{}]*+)\}", r"\1", command.removeprefix("'-'").lstrip("- "))
    command = re.sub(r"\{[^{}]*+\}", "$UNKNOWN", re.sub(r"\{(?:toxinidir|tox_root)\}", ".", command))
    return Step(command, location, context)


def _iter_commands(value: Any, sections: dict[str, Any]) -> Iterator[str]:
    """Yield the command lines of `value`, with continuation lines joined and references to `sections` resolved."""
    continued = ""
    for line in as_list(value):
        if not isinstance(line, str):
            words = [word for part in as_list(line) for word in iter_scalars(get_nested(part, "default") or [part])]
            yield " ".join(f"'{word}'" for word in words if word not in ("posargs", "true"))
        elif reference := re.fullmatch(r"\{\[(.+)\](\w+)\}", line):
            yield from iter_scalars(get_nested(sections, *reference.groups()))
        elif line.endswith("\\"):
            continued = make_located_string(continued + line[:-1], get_first_line(continued, line))
        else:
            yield make_located_string(continued + line, get_first_line(continued, line))
            continued = ""


def parse_pyproject_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    tools = as_mapping(get_nested(document, "tool"))
    if "tox" in tools:
        yield from parse_tox_jobs(source, tools["tox"])
    tables = [get_nested(tools, *keys) for keys in (("poe", "tasks"), ("pdm", "scripts"), ("taskipy", "tasks"))]
    for environment, table in as_mapping(get_nested(tools, "hatch", "envs")).items():
        prefix = "" if environment == "default" else f"{environment}:"
        tables.append({prefix + name: task for name, task in as_mapping(get_nested(table, "scripts")).items()})
    context = StepContext(posixpath.dirname(source.path))
    tasks = {name: task for table in tables for name, task in as_mapping(table).items()}
    for name, task in tasks.items():
        job = Job(name, ConfigLocation(source, name), is_automatic=False)
        commands = [task]
        if as_mapping(task):
            # PDM's `cmd` array is one command's arguments. Any other array is a sequence of commands.
            commands = [
                join_arguments(value) if key == "cmd" and isinstance(value, list) else value
                for key, value in task.items()
                if key != "help"
            ]
        for command in iter_scalars(commands):
            text = f"poe {command}" if command in tasks and command != name else command
            text = re.sub(r"\{args:?([^{}]*+)\}", r"\1", text)
            job.steps.append(Step(text, ConfigLocation(source, command, name), context))
        yield job
