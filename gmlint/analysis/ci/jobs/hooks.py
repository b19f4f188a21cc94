"""Parses Git hooks, and the configs of the tools that manage them."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.model import ConfigLocation, ConstraintKind, ExecutionConstraint, Job, Step, StepContext
from gmlint.analysis.ci.reasons import Reason
from gmlint.findings import HIGH
from gmlint.parsing.config_formats import as_list, as_mapping, get_nested, iter_scalars

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.source import SourceFile


def parse_hook_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job(posixpath.basename(source.path), ConfigLocation(source, line=1), is_automatic=True)
    # Husky runs its hooks with `sh -e`.
    job.steps.append(Step(source.text, job.location, StepContext(errexit=source.path.startswith(".husky"))))
    yield job


def parse_pre_commit_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job("pre-commit", ConfigLocation(source, line=1), is_automatic=True)
    for repository in as_list(get_nested(document, "repos")):
        for hook in map(as_mapping, as_list(get_nested(repository, "hooks"))):
            command = next(iter_scalars(hook.get("entry") or hook.get("id")), "")
            arguments = [f"'{argument}'" for argument in iter_scalars(hook.get("args"))]
            stages = list(iter_scalars(hook.get("stages") or get_nested(document, "default_stages")))
            context = StepContext()
            if stages == ["manual"]:
                location = ConfigLocation(source, *stages)
                constraint = ExecutionConstraint(ConstraintKind.ON_DEMAND, HIGH, Reason("manual-hook"), location)
                context = context.with_constraints(constraint)
            job.steps.append(Step(" ".join([command, *arguments]), ConfigLocation(source, command), context))
    yield job


def parse_lint_staged_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    job = Job("hooks", ConfigLocation(source, line=1), is_automatic=True)
    job.steps = [Step(command, ConfigLocation(source, command), StepContext()) for command in iter_scalars(document)]
    yield job
