"""Parsers that turn a harness file into jobs. The `jobs` key of `file_types.toml` selects one."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gmlint.analysis.ci.model import Job
    from gmlint.vcs.source import SourceFile

# The module and function of each parser. A module is imported on first use, to keep start-up fast.
_PARSERS = {
    "github": ("pipelines", "parse_github_jobs"),
    "gitlab": ("pipelines", "parse_gitlab_jobs"),
    "pipeline": ("pipelines", "parse_pipeline_jobs"),
    "jenkins": ("jenkins", "parse_jenkins_jobs"),
    "hook": ("hooks", "parse_hook_jobs"),
    "pre_commit": ("hooks", "parse_pre_commit_jobs"),
    "lint_staged": ("hooks", "parse_lint_staged_jobs"),
    "make": ("recipes", "parse_make_jobs"),
    "just": ("recipes", "parse_just_jobs"),
    "script": ("recipes", "parse_script_jobs"),
    "taskfile": ("recipes", "parse_taskfile_jobs"),
    "dockerfile": ("recipes", "parse_dockerfile_jobs"),
    "package": ("recipes", "parse_package_jobs"),
    "tox": ("python", "parse_tox_jobs"),
    "pyproject": ("python", "parse_pyproject_jobs"),
    "nox": ("nox", "parse_nox_jobs"),
}


def parse_jobs(parser_name: str, source: SourceFile, document: Any) -> dict[str, Job]:
    """Return the jobs of `source`, whose parsed content is `document`, by name. The default job has the empty name."""
    module_name, function_name = _PARSERS[parser_name]
    parse = getattr(import_module(f"{__name__}.{module_name}"), function_name)
    return {job.name: job for job in parse(source, document)}
