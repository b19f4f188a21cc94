"""The base of a build in each CI service, from simulated environment variables."""

import json

import pytest

TEST_FILE = "def test_total():\n    assert total([1, 2]) == 3\n"
WEAK_TEST_FILE = TEST_FILE.replace("== 3", "is not None")
#: Maps a service to its marker variables, and to its variables for the branch, the tag and the target branch.
SERVICES = {
    "azure": ({"TF_BUILD": "True"}, "BUILD_SOURCEBRANCH", "BUILD_SOURCEBRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH"),
    "bitbucket": (
        {"BITBUCKET_BUILD_NUMBER": "7"},
        "BITBUCKET_BRANCH",
        "BITBUCKET_TAG",
        "BITBUCKET_PR_DESTINATION_BRANCH",
    ),
    "buildkite": ({"BUILDKITE": "true"}, "BUILDKITE_BRANCH", "BUILDKITE_TAG", "BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
    "jenkins": ({"JENKINS_URL": "x", "BUILD_NUMBER": "7"}, "BRANCH_NAME", "TAG_NAME", "CHANGE_TARGET"),
    "circleci": ({"CIRCLECI": "true"}, "CIRCLE_BRANCH", "CIRCLE_TAG", ""),
}


def build_environment(service, branch="", tag="", target=""):
    markers, *names = SERVICES[service]
    prefixes = ("refs/heads/", "refs/tags/", "refs/heads/") if service == "azure" else ("", "", "")
    rows = zip(names, prefixes, (branch, tag, target), strict=True)
    return markers | {name: prefix + value for name, prefix, value in rows if value}


@pytest.fixture
def checkout(repo):
    """A detached checkout of origin/main, whose last commit weakens a test."""
    repo.commit({"tests/test_a.py": TEST_FILE, "tests/test_b.py": TEST_FILE.replace("total", "count")})
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit({"tests/test_a.py": WEAK_TEST_FILE}))
    repo.git("checkout", "--detach")
    return repo


@pytest.mark.parametrize("service", [name for name in SERVICES if name != "circleci"])
def test_pull_request_is_compared_with_its_target(checkout, service):
    develop = checkout.commit({"tests/test_b.py": None})
    checkout.git("update-ref", "refs/remotes/origin/develop", develop)
    checkout.commit({"a.py": "x = 1\n"})
    result = checkout.check(env=build_environment(service, branch="feature", target="develop"))
    assert (result.status, result.json["scope"]["base"]) == (0, develop)


@pytest.mark.parametrize("service", SERVICES)
def test_default_branch_is_not_compared_with_itself(checkout, service):
    result = checkout.check(env=build_environment(service, branch="main"))
    assert result.status == 2
    assert "HEAD~1..HEAD" in result.err


@pytest.mark.parametrize("service", SERVICES)
def test_branch_without_target_reports_the_assumed_base(checkout, service):
    checkout.commit({"tests/test_b.py": None})
    result = checkout.run(env=build_environment(service, branch="feature"))
    assert result.status == 1
    assert "against origin/main, assumed" in result.out


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("ref", [{"tag": "v1"}, {"branch": "feature"}])
def test_ref_without_own_commits_passes(checkout, service, ref):
    assert checkout.check(env=build_environment(service, **ref)).status == 0


def test_jenkins_compares_the_default_branch_with_its_last_successful_build(checkout):
    env = {"JENKINS_URL": "x", "GIT_BRANCH": "origin/main"}
    for revision, expected_status in [("HEAD~1", 1), ("HEAD", 2)]:
        env["GIT_PREVIOUS_SUCCESSFUL_COMMIT"] = checkout.git("rev-parse", revision)
        assert checkout.check(env=env).status == expected_status


def test_jenkins_url_alone_is_not_a_build(checkout):
    assert checkout.check(env={"JENKINS_URL": "x"}).json["scope"]["head"] == "worktree"


def test_missing_target_is_an_error(checkout):
    result = checkout.check(env=build_environment("buildkite", branch="feature", target="develop"))
    assert result.status == 2
    assert "git fetch origin develop" in result.err


@pytest.mark.parametrize("ref", ["refs/tags/v1", "refs/heads/feature"])
@pytest.mark.parametrize("is_new_ref", [True, False])
def test_github_push_without_own_commits_passes(checkout, tmp_path, ref, is_new_ref):
    before = "0" * 40 if is_new_ref else checkout.git("rev-parse", "HEAD~1")
    event_file = tmp_path / "event.json"
    event_file.write_text(json.dumps({"before": before, "ref": ref, "repository": {"default_branch": "main"}}))
    assert checkout.check(env={"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(event_file)}).status == 0


@pytest.mark.parametrize("variable", ["CI_COMMIT_TAG", "CI_COMMIT_BRANCH"])
def test_gitlab_push_without_own_commits_passes(checkout, variable):
    env = {"GITLAB_CI": "true", "CI_PIPELINE_SOURCE": "push", "CI_DEFAULT_BRANCH": "main", variable: "v1"}
    assert checkout.check(env=env).status == 0
    # The pipeline is for a commit other than the one that is checked out.
    assert checkout.check(env=env | {"CI_COMMIT_SHA": checkout.git("rev-parse", "HEAD~1")}).status == 2
