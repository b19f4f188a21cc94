"""Checks each commit of a range separately, to show what the gate would have blocked."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing

from gmlint.audit.model import AuditResult
from gmlint.audit.worker import CommitChecker, PolicyLoader
from gmlint.parallel import count_cpus, map_in_parallel
from gmlint.vcs.change import build_in_memory_change
from gmlint.vcs.history import list_commits
from gmlint.vcs.repository import Repository

# A worker takes about as long to start as this many commits take to check.
_MIN_COMMITS_PER_PROCESS = 8


def audit_range(
    revisions: str, project: str | None, load_policy: PolicyLoader, progress: Callable[[int, int, str], None]
) -> AuditResult:
    """`load_policy` returns the policy for a commit's change, and must be picklable."""
    # An invalid option is reported once, not for every commit.
    load_policy(build_in_memory_change({}, {}))
    with closing(Repository(project)) as repository:
        commits, merge_count = list_commits(repository.wait(), revisions)
        results = map_in_parallel(
            CommitChecker(repository, load_policy),
            commits,
            min(count_cpus(), len(commits) // _MIN_COMMITS_PER_PROCESS),
            repository.close,
            on_progress=lambda finished_count: progress(finished_count, len(commits), "commits"),
            is_picklable=True,
        )
    return AuditResult(revisions, results, merge_count)
