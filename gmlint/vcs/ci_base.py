"""Resolves the base commit of a pull request, merge queue entry or push in each supported CI service."""

from __future__ import annotations

import json
import os

from gmlint.errors import GmlintError
from gmlint.vcs.branches import LOCAL_PREFIX, MISSING_BASE_REMEDY, REMOTE_PREFIX, Branches, strip_ref_prefix
from gmlint.vcs.ci_services import Service, detect_service, get_variable, is_flag_set
from gmlint.vcs.repository import UNSHALLOW_REMEDY, Commit, Repository


def resolve_ci_base(repository: Repository, head: Commit) -> tuple[Commit | None, str]:
    """Return the base of `head`, or None if its whole history is new, and a description of the scope."""
    resolver = _BaseResolver(repository, head)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        base, description = resolver.find_github_base()
    elif os.environ.get("GITLAB_CI") != "true" and (service := detect_service()):
        base, description = resolver.find_service_base(service)
    else:
        base, description = resolver.find_gitlab_base()
    if base and base.id == head.id and not resolver.may_be_empty:
        raise GmlintError(
            f"{description} has no commit of its own in this checkout, so nothing would be checked", MISSING_BASE_REMEDY
        )
    return base, description


class _BaseResolver:
    def __init__(self, repository: Repository, head: Commit) -> None:
        self._repository = repository
        self._head = head
        #: Whether the build is for a tag or a non-default branch, which may have no commit of its own.
        self.may_be_empty = False
        self._full_clone_setting = "`fetch-depth: 0` (actions/checkout) or `GIT_DEPTH: 0` (GitLab)"

    def find_github_base(self) -> tuple[Commit | None, str]:
        env, event = os.environ, _load_github_event()
        default_branch = _get_field(event, "repository", "default_branch")
        if "merge_group" in event:
            return self._require_merge_base(_get_field(event, "merge_group", "base_sha")), "the merge queue's entry"
        if "pull_request" in event or env.get("GITHUB_BASE_REF"):
            return self._find_pull_request_base(event), "the pull request"
        if "before" in event:
            branch = (_get_field(event, "ref") or env.get("GITHUB_REF", "")).removeprefix(LOCAL_PREFIX)
            self._update_may_be_empty(branch, default_branch, env.get("GITHUB_SHA", ""))
            return self._find_push_base(_get_field(event, "before"), branch, default_branch), "the push"
        return self._find_branch_base(default_branch), "the branch"

    def find_gitlab_base(self) -> tuple[Commit | None, str]:
        env = os.environ
        default_branch = env.get("CI_DEFAULT_BRANCH", "")
        # In a merged-results pipeline HEAD contains the target's newer commits, which the diff base lacks.
        if env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train" and len(self._head.parents) == 2:
            return self._require_fetched_commit(self._head.parents[0]), "the merge request"
        if base := get_variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"):
            return self._require_merge_base(base), "the merge request"
        old_tip_id = env.get("CI_COMMIT_BEFORE_SHA", "")
        ref = get_variable("CI_COMMIT_TAG", "CI_COMMIT_BRANCH")
        self._update_may_be_empty(ref, default_branch, env.get("CI_COMMIT_SHA", ""))
        if not old_tip_id.strip("0") and (base := get_variable("CI_COMMIT_DEFAULT_BRANCH_BASE_SHA")):
            return self._require_merge_base(base), "the branch"
        if old_tip_id.strip("0") or env.get("CI_PIPELINE_SOURCE") == "push":
            return self._find_push_base(old_tip_id, env.get("CI_COMMIT_BRANCH", ""), default_branch), "the push"
        return self._find_branch_base(default_branch), "the branch"

    def find_service_base(self, service: Service) -> tuple[Commit | None, str]:
        self._full_clone_setting = service.full_clone_setting and f"`{service.full_clone_setting}`"
        ref = _to_branch_name(get_variable(*service.refs))
        has_target = not service.pull_request_flag or is_flag_set(service.pull_request_flag)
        if has_target and (target_branch := _to_branch_name(get_variable(*service.target_branches))):
            description = f"the pull request into {target_branch}"
            parents, is_merge_ref = self._head.parents, ref.startswith("refs/pull/") and ref.endswith("/merge")
            if len(parents) == 2 and (is_merge_ref or parents[1] == get_variable(service.source_commit)):
                return self._require_fetched_commit(parents[0]), description
            target = self._resolve_branch(target_branch, get_variable(service.target_commit))
            return self._require_merge_base(target), description
        is_default_branch = get_variable(service.default_branch_flag) == "true"
        default_branch = ref if is_default_branch else get_variable(service.default_branch)
        self._update_may_be_empty(ref, default_branch)
        if not self.may_be_empty and (previous_commit := get_variable(service.previous_commit)):
            return self._require_merge_base(previous_commit), "the push"
        if not self._head.parents:
            return None, "the first commit"
        base = self._find_branch_base(default_branch)
        if base.id == self._head.id and not self.may_be_empty:
            raise GmlintError(
                f"HEAD is on the default branch, and {service.name} does not name the commit before the push",
                "Give the pushed commits as a range, such as `HEAD~1..HEAD` for one merge, or use `--all`.",
            )
        assumed_target = strip_ref_prefix(self._resolve_default_branch(default_branch))
        return base, f"the branch against {assumed_target}, assumed because {service.name} names no target"

    def _update_may_be_empty(self, ref: str, default_branch: str, built_commit_id: str = "") -> None:
        """A checkout of a commit other than `built_commit_id` says nothing about `ref`, so it must not be empty."""
        built_commit = self._repository.find_commit(built_commit_id) if built_commit_id else self._head
        default_branch = default_branch or _to_branch_name(self._resolve_default_branch(""))
        is_checked_out = built_commit is not None and built_commit.id == self._head.id
        self.may_be_empty = bool(ref and default_branch and ref != default_branch and is_checked_out)

    def _find_pull_request_base(self, event: object) -> Commit:
        env, head = os.environ, self._head
        if env.get("GITHUB_EVENT_NAME") == "pull_request_target" and env.get("GITHUB_SHA") == head.id:
            remedy = "Run gmlint on `pull_request`, or fetch the pull request and give it as a range."
            raise GmlintError("`pull_request_target` has checked out the target, not the pull request", remedy)
        # The event's base can be older than the test merge's first parent, and would include unrelated commits.
        tip_id = _get_field(event, "pull_request", "head", "sha")
        is_on_merge_ref = env.get("GITHUB_REF", "").endswith("/merge") and env.get("GITHUB_SHA", head.id) == head.id
        if len(head.parents) == 2 and (head.parents[1] == tip_id or (is_on_merge_ref and tip_id != head.id)):
            return self._require_fetched_commit(head.parents[0])
        branch = env.get("GITHUB_BASE_REF") or _get_field(event, "pull_request", "base", "ref")
        return self._require_merge_base(self._resolve_branch(branch, _get_field(event, "pull_request", "base", "sha")))

    def _find_push_base(self, old_tip_id: str, branch: str, default_branch: str) -> Commit | None:
        repository, head = self._repository, self._head
        if not old_tip_id.strip("0"):
            is_first_push = not head.parents or (branch and branch == default_branch)
            return None if is_first_push else self._find_branch_base(default_branch)
        default_tip = (
            repository.find_commit(self._resolve_default_branch(default_branch)) if branch != default_branch else None
        )
        fork_point = repository.find_merge_base(default_tip, head) if default_tip else None
        if fork_point and fork_point.id == head.id and self.may_be_empty:
            return fork_point
        if fork_point and fork_point.id != head.id:
            # After a rebase on the default branch or a merge of it, its commits are not part of the push.
            old_tip = repository.find_commit(old_tip_id)
            merge_base = repository.find_merge_base(fork_point, old_tip) if old_tip else None
            if merge_base is None or merge_base.id != fork_point.id:
                return fork_point
        return self._require_merge_base(old_tip_id)

    def _find_branch_base(self, default_branch: str) -> Commit:
        if revision := self._resolve_default_branch(default_branch):
            return self._require_merge_base(revision)
        remedy = UNSHALLOW_REMEDY if self._repository.is_shallow else MISSING_BASE_REMEDY
        raise GmlintError("this build names no base, and the clone has no default branch", remedy)

    def _resolve_branch(self, branch: str, recorded_id: str = "") -> str:
        """Return the best revision for `branch` that this clone has, or else the one that the user must fetch."""
        remote_ref = REMOTE_PREFIX + branch
        revisions = filter(None, (remote_ref, recorded_id, LOCAL_PREFIX + branch))
        return next(filter(self._repository.find_commit, revisions), recorded_id or remote_ref)

    def _resolve_default_branch(self, default_branch: str) -> str:
        return self._resolve_branch(default_branch) if default_branch else Branches(self._repository).default

    def _require_merge_base(self, revision: str) -> Commit:
        commit = self._require_fetched_commit(revision)
        return self._repository.require_merge_base(strip_ref_prefix(revision), commit, self._head)

    def _require_fetched_commit(self, revision: str) -> Commit:
        if commit := self._repository.find_commit(revision):
            return commit
        branch, display_name = revision.removeprefix(REMOTE_PREFIX), strip_ref_prefix(revision)
        refspec = revision if branch == revision else f"{branch}:{revision}"
        if self._repository.is_shallow:
            alternative = self._full_clone_setting and f", or set {self._full_clone_setting}"
            remedy = f"Run `git fetch --unshallow origin {refspec}` first{alternative}."
            raise GmlintError(f"this clone is too shallow to hold the base, {display_name}", remedy)
        raise GmlintError(f"this clone lacks the base, {display_name}", f"Run `git fetch origin {refspec}` first.")


def _to_branch_name(ref: str) -> str:
    return strip_ref_prefix(ref).removeprefix("origin/")


def _load_github_event() -> dict[str, object]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return {}
    try:
        with open(path, "rb") as file:
            event = json.load(file)
    except (OSError, ValueError) as error:
        raise GmlintError("the event file that GITHUB_EVENT_PATH names cannot be read", MISSING_BASE_REMEDY) from error
    return event if isinstance(event, dict) else {}


def _get_field(value: object, *keys: str) -> str:
    """Return the string at the nested `keys` of the JSON `value`, or the empty string."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
