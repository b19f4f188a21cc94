"""`git push` to a local bare repository, through the published hook under real pre-commit."""

import pytest
import yaml


def push_refs(repo, *arguments):
    return repo.run("push", "origin", *arguments, program="git")


@pytest.fixture
def clone(sample_repo, make_repo, tmp_path, monkeypatch, pytestconfig):
    [hook] = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_bytes())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    sample_repo.commit({".pre-commit-config.yaml": yaml.safe_dump(config)})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    sample_repo.git("remote", "add", "origin", make_repo("remote", "--bare").path)
    assert sample_repo.run("-m", "pre_commit", "install", "--hook-type=pre-push", program="python").status == 0
    return sample_repo


@pytest.fixture
def diverged_repo(clone):
    """On `feature`, which has one commit. Since it forked, origin/main has weakened a test."""
    clone.git("branch", "feature")
    clone.weaken_assertion()
    clone.commit()
    clone.git("push", "--no-verify", "origin", "main")
    clone.git("checkout", "feature")
    clone.commit({"feature.py": "x = 1\n"})
    return clone


@pytest.mark.parametrize("command", ["merge", "rebase"])
@pytest.mark.parametrize("is_published", [True, False])
def test_only_own_commits_are_checked_after_updating_from_main(diverged_repo, command, is_published):
    if is_published:
        diverged_repo.git("push", "--no-verify", "origin", "feature")
    diverged_repo.git(command, "main")
    updated = diverged_repo.git("rev-parse", "HEAD")
    diverged_repo.add_silent_handler()
    diverged_repo.commit()
    result = push_refs(diverged_repo, "--force", "feature")
    assert result.status == 1
    assert "swallow/silent-handler" in result.out
    assert "test_cart.py" not in result.out

    diverged_repo.git("reset", "--hard", updated)
    assert push_refs(diverged_repo, "--force", "feature").status == 0


def test_edit_in_a_merge_commit_is_checked(diverged_repo):
    diverged_repo.git("push", "--no-verify", "origin", "feature")
    diverged_repo.git("merge", "--no-commit", "main")
    diverged_repo.add_silent_handler()
    diverged_repo.commit()
    assert push_refs(diverged_repo, "feature").status == 1


def test_published_commits_of_the_branch_are_not_checked_again(diverged_repo):
    diverged_repo.add_silent_handler()
    diverged_repo.commit()
    diverged_repo.git("push", "--no-verify", "origin", "feature")
    diverged_repo.git("merge", "main")
    assert push_refs(diverged_repo, "feature").status == 0


def test_refs_without_own_commits_pass(diverged_repo):
    diverged_repo.git("tag", "--annotate", "--message=Release", "v1", "main")
    for refspec in ["v1", "main~1:refs/heads/empty", "main:refs/heads/empty"]:
        assert push_refs(diverged_repo, refspec).status == 0


def test_first_push_checks_the_pushed_ref(clone):
    clone.git("checkout", "-b", "faulty")
    clone.add_silent_handler()
    clone.commit()
    clone.git("checkout", "main")
    assert push_refs(clone, "faulty").status == 1
    assert push_refs(clone, "main").status == 0
