"""Without a scope option, the base comes from the CI environment."""

import json

import pytest
from samples import BAD, GOOD, UNFINISHED, assert_blocks, assert_refused, clone, get_finding_paths

NULL_ID = "0" * 40


@pytest.fixture
def commit_ids(repo):
    """The commit ids of a branch with a finding and of later work on main. Their test merge is checked out."""
    commit_ids = {"fork": repo.commit({"app.py": GOOD})}
    repo.git("checkout", "-b", "feature")
    commit_ids["first"] = repo.commit({"app.py": BAD})
    commit_ids["tip"] = repo.commit({"notes.txt": "Later.\n"})
    repo.git("checkout", "main")
    commit_ids["main"] = repo.commit({"theirs.py": UNFINISHED})
    repo.git("checkout", "-b", "merge")
    repo.git("merge", "--no-edit", "feature")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    return commit_ids


@pytest.fixture
def build_github_env(tmp_path):
    def build_environment(**event):
        (tmp_path / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        return {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}

    return build_environment


def build_gitlab_env(**variables):
    names = {f"CI_{name.upper()}": value for name, value in variables.items()}
    return {"CI": "true", "GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", **names}


def test_pull_request_ignores_the_events_stale_base(repo, commit_ids, build_github_env, make_repo):
    env = build_github_env(
        pull_request={"base": {"sha": commit_ids["fork"], "ref": "main"}, "head": {"sha": commit_ids["tip"]}}
    )
    repo.write({"built.py": UNFINISHED})
    assert_blocks(repo.check(env=env))
    assert_blocks(clone(make_repo, repo, "--depth=2").check(env=env))
    shallow = clone(make_repo, repo, "--depth=1", name="shallow")
    assert_refused(shallow.check(env=env), f"git fetch --unshallow origin {commit_ids['main']}")
    shallow.git("fetch", "--unshallow", "origin", commit_ids["main"])
    assert_blocks(shallow.check(env=env))
    repo.git("checkout", "feature")
    assert_blocks(repo.check(env=env))
    repo.git("checkout", "main")
    assert_refused(repo.check(env=env), "nothing would be checked")
    target = {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": commit_ids["main"]}
    assert_refused(repo.check(env=env | target), "pull_request_target")


def test_merge_queue_uses_its_base(repo, commit_ids, build_github_env):
    assert_blocks(repo.check(env=build_github_env(merge_group={"base_sha": commit_ids["main"]})))


def test_push_is_compared_with_the_previous_tip(repo, commit_ids, build_github_env):
    assert_blocks(repo.check(env=build_github_env(before=commit_ids["main"], ref="refs/heads/main")))
    repo.git("checkout", "feature")
    assert (
        get_finding_paths(repo.check(env=build_github_env(before=commit_ids["first"], ref="refs/heads/feature"))) == []
    )
    for before in (NULL_ID, "1" * 40):
        assert_blocks(repo.check(env=build_github_env(before=before, ref="refs/heads/feature")))
    assert_refused(repo.check(env=build_github_env(before="1" * 40, ref="refs/heads/main")), "git fetch origin 1111")


def test_push_that_merges_main_excludes_its_commits(repo, commit_ids, build_github_env):
    assert_blocks(repo.check(env=build_github_env(before=commit_ids["tip"], ref="refs/heads/feature")))


def test_first_push_of_the_default_branch_is_all_new(repo, build_github_env):
    repo.commit({"a.py": UNFINISHED})
    repo.commit()
    assert get_finding_paths(repo.check(env=build_github_env(before=NULL_ID, ref="refs/heads/main"))) == ["a.py"]


def test_gitlab_base_in_each_pipeline_type(repo, commit_ids):
    request = {"merge_request_diff_base_sha": commit_ids["fork"], "commit_before_sha": NULL_ID}
    assert_blocks(repo.check(env=build_gitlab_env(**request, merge_request_target_branch_sha=commit_ids["main"])))
    assert_blocks(repo.check(env=build_gitlab_env(**request, merge_request_event_type="merge_train")))
    repo.git("checkout", "feature")
    assert_blocks(repo.check(env=build_gitlab_env(**request, merge_request_target_branch_sha="")))
    assert_blocks(
        repo.check(env=build_gitlab_env(commit_before_sha=NULL_ID, commit_branch="feature", pipeline_source="push"))
    )
    assert (
        get_finding_paths(
            repo.check(env=build_gitlab_env(commit_before_sha=commit_ids["first"], commit_branch="feature"))
        )
        == []
    )


def test_build_never_compares_head_with_itself(repo, commit_ids, build_github_env):
    repo.git("checkout", "feature")
    assert_blocks(repo.check(env={"CI": "1"}))
    repo.git("checkout", "main")
    for env in (
        {"CI": "1"},
        build_github_env(schedule="daily"),
        build_gitlab_env(commit_before_sha=NULL_ID, pipeline_source="schedule"),
    ):
        assert_refused(repo.check(env=env), "--base")
        assert repo.check("--base", "HEAD", env=env).status == 0
    assert repo.check(env={"CI": "false"}).status == 0
    assert_refused(repo.check(env=build_github_env() | {"GITHUB_EVENT_PATH": "missing"}), "GITHUB_EVENT_PATH")
