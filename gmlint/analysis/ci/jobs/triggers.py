"""Converts the `on` key of a GitHub workflow to constraints on its steps."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs.conditions import make_on_demand_constraint, make_post_merge_constraint
from gmlint.analysis.ci.model import ConfigLocation, ConstraintKind, ExecutionConstraint
from gmlint.analysis.ci.patterns import get_literal_part
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.word_lists import contains_listed_word, load_word_list
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.parsing.config_formats import as_mapping, iter_scalars

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.vcs.source import SourceFile

_CODE_EXTENSIONS = ("py", "js", "ts", "go", "rs", "java", "cs", "rb", "php")


def parse_github_triggers(key: str, value: Any, source: SourceFile) -> Iterator[ExecutionConstraint]:
    events = value if isinstance(value, dict) else dict.fromkeys(iter_scalars(value))
    pull_requests = [as_mapping(event) for name, event in events.items() if name.startswith("pull_request")]
    if pull_requests := [event for event in pull_requests if not _is_always_ignored(event)]:
        for event in pull_requests:
            yield from _parse_event_filters(event, source)
            yield from _parse_target_branches(event, source)
    elif {"workflow_call", "workflow_run", "merge_group"}.isdisjoint(events):
        push = as_mapping(events.get("push"))
        if "push" not in events or ("tags" in push and "branches" not in push) or _is_always_ignored(push):
            yield make_on_demand_constraint(ConfigLocation(source, key))
        elif "branches" in push and not any("*" in branch for branch in iter_scalars(push["branches"])):
            yield make_post_merge_constraint(ConfigLocation(source, key))
        yield from _parse_event_filters(push, source)


def _is_always_ignored(event: dict[str, Any]) -> bool:
    ignored = iter_scalars([event.get("branches-ignore"), event.get("paths-ignore")])
    return any(pattern in ("**", "**/*") for pattern in ignored)


def _parse_target_branches(event: dict[str, Any], source: SourceFile) -> Iterator[ExecutionConstraint]:
    """Yield the constraints on the base branch of the pull request `event`."""
    branches = list(iter_scalars(event.get("branches")))
    if branches and not re.search(r"(?m)main|master|dev|trunk|^\*|\$", "\n".join(branches)):
        # A release branch has its own copy of the file.
        severity = LOW if re.search(r"\d|stable|next|\.x", " ".join(branches)) else HIGH
        reason, location = Reason("target-branch", branch=branches[0]), ConfigLocation(source, branches[0])
        yield ExecutionConstraint(ConstraintKind.TARGET_BRANCHES, severity, reason, location)
    for branch in iter_scalars(event.get("branches-ignore")):
        if branch in ("main", "master"):
            reason = Reason("ignored-branch", branch=branch)
            yield ExecutionConstraint(ConstraintKind.IGNORED_BRANCH, HIGH, reason, ConfigLocation(source, branch))


def _parse_event_filters(event: dict[str, Any], source: SourceFile) -> Iterator[ExecutionConstraint]:
    """Yield the constraints of the path filters and activity types of `event`."""
    paths = list(iter_scalars(event.get("paths")))
    for pattern in (*iter_scalars(event.get("paths-ignore")), *(path for path in paths if path.startswith("!"))):
        if not contains_listed_word(pattern, "non-code-paths"):
            first_part = get_literal_part(pattern.lstrip("!")).partition("/")[0]
            severity = HIGH if first_part in (*load_word_list("default-targets"), *_CODE_EXTENSIONS) else MEDIUM
            reason, location = Reason("ignored-path", pattern=pattern), ConfigLocation(source, pattern)
            yield ExecutionConstraint(ConstraintKind.IGNORED_PATH, severity, reason, location, pattern)
    if included := [path for path in paths if not path.startswith("!")]:
        reason, location = Reason("included-paths", patterns=included), ConfigLocation(source, included[0])
        if all(contains_listed_word(pattern, "non-code-paths") for pattern in included):
            yield ExecutionConstraint(ConstraintKind.NON_CODE_PATHS, HIGH, reason, location)
        else:
            yield ExecutionConstraint(ConstraintKind.INCLUDED_PATHS, LOW, reason, location)
    if (types := list(iter_scalars(event.get("types")))) and "synchronize" not in types:
        location = ConfigLocation(source, types[0])
        yield ExecutionConstraint(ConstraintKind.EVENT_TYPES, MEDIUM, Reason("no-synchronize"), location)
