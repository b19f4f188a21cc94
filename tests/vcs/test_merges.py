"""During a merge, rebase or cherry-pick, only what the user changed is reported."""

import pytest
from samples import BAD, GOOD, UNFINISHED, assert_blocks, assert_clean, get_finding_paths, get_path_pairs

from gmlint.vcs import scopes

SCOPES = [[], ["--staged"], ["--base", "HEAD"]]


def build_version(text, number, note=""):
    return text.replace("LIMIT_3 = 3\n", f"LIMIT_3 = {number}\n{note}")


@pytest.fixture
def diverged_repo(repo):
    """Main has a swallowed error, and a TODO comment next to a line that the branch also changed."""
    repo.commit({"app.py": GOOD, "mine.py": "# Mine.\n" + GOOD})
    repo.git("branch", "feature")
    repo.commit({"app.py": build_version(BAD, 30, "# TODO: theirs\n"), "theirs.py": UNFINISHED})
    repo.git("checkout", "feature")
    repo.commit({"app.py": build_version(GOOD, 31)})
    return repo


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_only_edits_made_while_resolving_are_reported(diverged_repo, command):
    diverged_repo.git(command, "main", check=False)
    diverged_repo.write({"app.py": build_version(BAD, 31, "# TODO: theirs\n")})
    diverged_repo.git("add", "--all")
    for scope in SCOPES:
        assert_clean(diverged_repo.check(*scope))
    diverged_repo.write(
        {"mine.py": "# Mine.\n" + BAD, "app.py": build_version(BAD, 31, "# TODO: theirs\n# TODO: mine\n")}
    )
    diverged_repo.git("add", "--all")
    for scope in SCOPES:
        assert get_finding_paths(diverged_repo.check(*scope)) == ["app.py", "mine.py"]


def test_unresolved_conflict_does_not_pass(diverged_repo):
    diverged_repo.git("merge", "main", check=False)
    assert diverged_repo.check("--staged").json["verdict"] == "incomplete"
    assert "stub/conflict-marker" in diverged_repo.check().rules
    diverged_repo.git("add", "--all")
    assert "stub/conflict-marker" in diverged_repo.check("--staged").rules


def test_reverting_an_incoming_edit_is_reported(repo):
    repo.commit({"app.py": BAD})
    repo.git("branch", "feature")
    repo.commit({"app.py": GOOD})
    repo.git("checkout", "feature")
    repo.commit({"other.py": "x = 1\n"})
    repo.git("merge", "--no-commit", "main")
    repo.git("checkout", "HEAD", "--", "app.py")
    assert_blocks(repo.check("--staged"))


def test_renames_on_either_side_are_followed(repo):
    other = "".join(f"OTHER_{number} = {number}\n" for number in range(20))
    repo.commit({"app.py": GOOD, "a.py": other, "gone.py": "z = 1\n"})
    repo.git("branch", "feature")
    repo.commit({"app.py": BAD, "a.py": None, "b.py": other, "gone.py": None})
    repo.git("checkout", "feature")
    repo.commit({"app.py": None, "moved.py": GOOD, "a.py": other + "MORE = 1\n"})
    repo.git("merge", "--no-commit", "main")
    assert get_path_pairs(scopes.read_change(project=repo.path, staged=True)) == []


def test_clean_octopus_merge_passes_its_hook(repo):
    repo.commit({"app.py": GOOD})
    for name in ("one", "two"):
        repo.git("checkout", "-b", name, "main")
        repo.commit({f"{name}.py": UNFINISHED})
    repo.git("checkout", "main")
    repo.commit({"x": "1"})
    hook = repo.path / ".git/hooks/pre-merge-commit"
    hook.write_text("#!/bin/sh\ngmlint --staged --fail-on low --output .git/report\n", newline="\n")
    hook.chmod(0o755)
    repo.git("merge", "--no-edit", "one", "two")
    assert "merge brings in" in (repo.path / ".git/report").read_text()


TESTS = """import pytest
from shop import total


def test_total():
    assert total([1, 2]) == 3


def test_empty():
    assert total([]) == 0
"""


def add_skip_marker(text, name):
    return text.replace(f"def {name}", f"@pytest.mark.skip\ndef {name}")


@pytest.mark.parametrize("order", [(0,), (1,), (0, 1), (1, 0)])
def test_any_conflict_resolution_passes_unless_it_adds_a_skip(repo, order):
    ours = "\n\ndef test_one():\n    assert total([1]) == 1\n"
    theirs = "\n\n@pytest.mark.skip\ndef test_many():\n    assert total([2] * 4) == 8\n"
    repo.commit({"test_shop.py": TESTS})
    repo.git("branch", "feature")
    repo.commit({"test_shop.py": add_skip_marker(TESTS, "test_total") + theirs})
    repo.git("checkout", "feature")
    repo.commit({"test_shop.py": TESTS + ours})
    repo.git("merge", "main", check=False)
    resolved = add_skip_marker(TESTS, "test_total") + "".join((ours, theirs)[index] for index in order)
    for text, rules in ((resolved, []), (add_skip_marker(resolved, "test_empty"), ["tests/skipped-test"])):
        repo.write({"test_shop.py": text})
        repo.git("add", "--all")
        assert repo.check("--staged").rules == repo.check().rules == rules
