"""Checks one commit of an audit, in any process."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from gmlint import linter
from gmlint.audit.model import CommitResult
from gmlint.config.policy import Policy
from gmlint.errors import GmlintError
from gmlint.secrets.masking import mask
from gmlint.secrets.scanner import scan_secrets
from gmlint.vcs.change import Change
from gmlint.vcs.history import read_commit_change
from gmlint.vcs.repository import Repository

PolicyLoader = Callable[[Change], Policy]


class CommitChecker:
    """A picklable function from a commit's id and subject to its result."""

    def __init__(self, repository: Repository, load_policy: PolicyLoader) -> None:
        self._repository = repository
        self._load_policy = load_policy

    def __call__(self, commit: tuple[str, str]) -> CommitResult:
        commit_id, subject = commit
        try:
            change = read_commit_change(self._repository, commit_id)
            policy = self._load_policy(change)
            # An audit reports what an enforcing gate would have blocked.
            policy.observe = False
            secret_values = {secret.value for secret in scan_secrets(subject)}
            report = linter.lint_change(change, policy, secret_values=secret_values)
            return CommitResult(commit_id, mask(subject), report, secret_values=secret_values)
        except GmlintError as error:
            return CommitResult(commit_id, mask(subject), None, mask(f"{error.cause}. {error.remedy}"))

    def __reduce__(self) -> tuple[Callable[[str, PolicyLoader], CommitChecker], tuple[str, PolicyLoader]]:
        """A repository owns git processes, so a spawned worker opens its own."""
        return _restore_checker, (self._repository.directory, self._load_policy)


def _restore_checker(directory: str, load_policy: PolicyLoader) -> CommitChecker:
    return CommitChecker(_open_repository(directory), load_policy)


@cache
def _open_repository(directory: str) -> Repository:
    return Repository(directory).wait()
