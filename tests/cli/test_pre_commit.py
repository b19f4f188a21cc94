"""The published hook under real pre-commit. `.ci/run` also lets pre-commit install it, which needs the network."""

import pytest
import yaml


@pytest.fixture
def hooked_repo(sample_repo, tmp_path, monkeypatch, pytestconfig):
    [hook] = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_bytes())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    sample_repo.commit({".pre-commit-config.yaml": yaml.safe_dump(config)})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    sample_repo.pre_commit = lambda *arguments: sample_repo.run("-m", "pre_commit", *arguments, program="python")
    sample_repo.try_commit = lambda *arguments: sample_repo.run("commit", "--message=Change", *arguments, program="git")
    assert sample_repo.pre_commit("install").status == 0
    return sample_repo


def test_commit_all_checks_what_it_would_commit(hooked_repo):
    hooked_repo.add_silent_handler()
    result = hooked_repo.try_commit("--all")
    assert result.status == 1
    assert "swallow/silent-handler" in result.err


def test_a_commit_that_only_deletes_a_test_file_is_checked(hooked_repo):
    hooked_repo.git("rm", "tests/test_cart.py")
    result = hooked_repo.try_commit()
    assert result.status == 1
    assert "tests/removed-test" in result.err


def test_a_passing_commit_shows_its_advisories_and_ignores_unstaged_work(hooked_repo):
    hooked_repo.add_hedge_comment()
    hooked_repo.git("add", "--all")
    hooked_repo.add_silent_handler()
    result = hooked_repo.try_commit()
    assert result.status == 0
    assert "hedge/unverified" in result.err


def test_a_range_is_checked_and_so_is_the_tree_under_all_files(hooked_repo):
    hooked_repo.add_silent_handler()
    assert hooked_repo.try_commit("--all", "--no-verify").status == 0
    for arguments, expected_text in [
        ("--from-ref HEAD~1 --to-ref HEAD", "HEAD~1...HEAD"),
        ("--all-files", "Nothing is staged"),
    ]:
        result = hooked_repo.pre_commit("run", *arguments.split())
        assert result.status == 1
        assert "swallow/silent-handler" in result.out
        assert expected_text in result.out

    # Rewording a commit stages nothing, and is not a request to check the whole tree.
    result = hooked_repo.try_commit("--amend")
    assert result.status == 0
    assert "nothing to check" in result.err


def test_all_files_says_so_when_it_checked_only_what_is_staged(hooked_repo):
    hooked_repo.add_hedge_comment()
    hooked_repo.git("add", "--all")
    assert "Only the staged changes were checked" in hooked_repo.pre_commit("run", "--all-files").out
