"""The environment variables of the CI services that describe a build by branch names."""

from __future__ import annotations

import os
from typing import NamedTuple


class Service(NamedTuple):
    """A CI service. Every field but `name` and `full_clone_setting` names environment variables."""

    name: str
    marker: str
    #: The tag or branch being built. The first one that is set applies.
    refs: tuple[str, ...]
    full_clone_setting: str = ""
    #: If `marker` is also set outside builds, one of these must be set as well.
    build_markers: tuple[str, ...] = ()
    #: Set only in the build of a pull request or a merge queue entry.
    target_branches: tuple[str, ...] = ()
    #: If given, `target_branches` apply only while this is set and is not "false".
    pull_request_flag: str = ""
    #: The tip of the pull request, for a service that checks out a merge of it into the target.
    source_commit: str = ""
    target_commit: str = ""
    default_branch: str = ""
    #: "true" if the branch being built is the default branch.
    default_branch_flag: str = ""
    #: The last commit of this branch whose build passed.
    previous_commit: str = ""


SERVICES = (
    Service(
        "Azure Pipelines",
        marker="TF_BUILD",
        refs=("BUILD_SOURCEBRANCH",),
        full_clone_setting="fetchDepth: 0",
        target_branches=("SYSTEM_PULLREQUEST_TARGETBRANCH",),
    ),
    Service(
        "Bitbucket Pipelines",
        marker="BITBUCKET_BUILD_NUMBER",
        refs=("BITBUCKET_TAG", "BITBUCKET_BRANCH"),
        full_clone_setting="clone: {depth: full}",
        target_branches=("BITBUCKET_PR_DESTINATION_BRANCH",),
        target_commit="BITBUCKET_PR_DESTINATION_COMMIT",
    ),
    Service(
        "Buildkite",
        marker="BUILDKITE",
        refs=("BUILDKITE_TAG", "BUILDKITE_BRANCH"),
        target_branches=("BUILDKITE_PULL_REQUEST_BASE_BRANCH", "BUILDKITE_MERGE_QUEUE_BASE_BRANCH"),
        default_branch="BUILDKITE_PIPELINE_DEFAULT_BRANCH",
    ),
    Service("CircleCI", marker="CIRCLECI", refs=("CIRCLE_TAG", "CIRCLE_BRANCH")),
    Service(
        "Jenkins",
        marker="JENKINS_URL",
        refs=("TAG_NAME", "BRANCH_NAME", "GIT_BRANCH"),
        # The Jenkins command-line client reads JENKINS_URL, so developers set it in their own shells.
        build_markers=("BUILD_NUMBER", "CHANGE_TARGET", "BRANCH_NAME", "GIT_BRANCH"),
        target_branches=("CHANGE_TARGET",),
        default_branch_flag="BRANCH_IS_PRIMARY",
        previous_commit="GIT_PREVIOUS_SUCCESSFUL_COMMIT",
    ),
    Service("TeamCity", marker="TEAMCITY_VERSION", refs=()),
    Service(
        "Travis CI",
        marker="TRAVIS",
        refs=("TRAVIS_TAG", "TRAVIS_BRANCH"),
        full_clone_setting="git: {depth: false}",
        target_branches=("TRAVIS_BRANCH",),
        pull_request_flag="TRAVIS_PULL_REQUEST",
        source_commit="TRAVIS_PULL_REQUEST_SHA",
    ),
    # Last, because other services can run their jobs on CodeBuild.
    Service(
        "AWS CodeBuild",
        marker="CODEBUILD_BUILD_ID",
        refs=("CODEBUILD_WEBHOOK_HEAD_REF",),
        target_branches=("CODEBUILD_WEBHOOK_BASE_REF",),
    ),
)


def get_variable(*names: str) -> str:
    """Return the first non-empty value of the environment variables `names`, or the empty string."""
    return next((value for name in names if name and (value := os.environ.get(name))), "")


def is_flag_set(name: str) -> bool:
    return get_variable(name).lower() not in ("", "0", "false")


def is_supported_ci() -> bool:
    return "true" in (get_variable("GITHUB_ACTIONS"), get_variable("GITLAB_CI")) or detect_service() is not None


def detect_service() -> Service | None:
    for service in SERVICES:
        if is_flag_set(service.marker) and (not service.build_markers or get_variable(*service.build_markers)):
            return service
    return None
