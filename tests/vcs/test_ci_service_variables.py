"""The base of a build in CodeBuild, TeamCity, Travis CI and an unrecognised service."""

import pytest

CODEBUILD = {"CODEBUILD_BUILD_ID": "shop:1"}
TRAVIS = {"TRAVIS": "true", "TRAVIS_PULL_REQUEST": "false", "TRAVIS_BRANCH": "main"}
TRAVIS_PULL_REQUEST = TRAVIS | {"TRAVIS_PULL_REQUEST": "7", "TRAVIS_BRANCH": "develop"}


@pytest.fixture
def checkout(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit({"a.py": "x = 2\n"}))
    repo.git("checkout", "--detach")
    return repo


@pytest.mark.parametrize("env", [CODEBUILD, TRAVIS, {"TEAMCITY_VERSION": "2024.1"}])
def test_default_branch_is_not_compared_with_itself(checkout, env):
    assert checkout.run(env=env).status == 2


@pytest.mark.parametrize(
    "env", [CODEBUILD | {"CODEBUILD_WEBHOOK_HEAD_REF": "refs/tags/v1"}, TRAVIS | {"TRAVIS_TAG": "v1"}]
)
def test_tag_on_default_branch_passes(checkout, env):
    assert checkout.run(env=env).status == 0


@pytest.mark.parametrize("env", [CODEBUILD | {"CODEBUILD_WEBHOOK_BASE_REF": "refs/heads/develop"}, TRAVIS_PULL_REQUEST])
def test_pull_request_is_compared_with_its_target(checkout, env):
    develop = checkout.commit({"b.py": "y = 1\n"})
    checkout.git("update-ref", "refs/remotes/origin/develop", develop)
    checkout.commit({"c.py": "z = 1\n"})
    assert checkout.check(env=env).json["scope"]["base"] == develop


def test_travis_merge_needs_no_target_ref(checkout):
    source = checkout.commit({"b.py": "y = 1\n"})
    checkout.git("checkout", "HEAD~1")
    target = checkout.commit({"c.py": "z = 1\n"})
    checkout.git("merge", "--no-edit", source)
    result = checkout.check(env=TRAVIS_PULL_REQUEST | {"TRAVIS_PULL_REQUEST_SHA": source})
    assert result.json["scope"]["base"] == target


def test_unrecognised_service_reports_the_assumed_base(checkout):
    checkout.commit({"b.py": "y = 1\n"})
    assert "origin/main, assumed" in checkout.check(env={"CI": "true"}).json["scope"]["description"]
