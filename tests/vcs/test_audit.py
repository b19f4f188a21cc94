"""`gmlint audit` gives each commit the verdict that `check` would."""

import random
import string

import pytest
from samples import BAD, GOOD, RULE, UNFINISHED, assert_refused, clone

from gmlint.audit import audit_range
from gmlint.audit.formats import render_json
from gmlint.config.loader import load_policy


def run_audit(repo, *arguments):
    return repo.run("audit", "--format", "json", *arguments)


def test_finding_is_reported_although_a_later_commit_fixes_it(repo):
    repo.commit({"app.py": GOOD, "gmlint.toml": 'mode = "observe"\n'})
    bad_commit = repo.commit({"app.py": BAD}, "Tidy \x1b[31m<b>saving</b>")
    repo.git("checkout", "-b", "side")
    repo.commit({"app.py": GOOD, "new.py": UNFINISHED})
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    result = repo.run("audit", f"{bad_commit}~..HEAD")
    assert (result.status, result.err) == (1, "")
    assert f"{bad_commit[:10]} Tidy \\x1b[31m" in result.out
    assert "blocked 1 of 2 commits (50.0%)" in result.out
    assert "1 merge commit" in result.out
    rules = [
        (rule["rule"], rule["blocked"], rule["commits"]) for rule in run_audit(repo, f"{bad_commit}~..").json["rules"]
    ]
    assert rules == [(RULE, 1, 1), ("stub/unfinished-marker", 0, 1)]
    assert f"| {RULE} | 1 | 1 | 1 | 0 | 0 | 0 |" in repo.run("audit", "--format", "markdown", f"{bad_commit}~..").out
    assert run_audit(repo, "--fail-on", "never", f"{bad_commit}~..").status == run_audit(repo, "HEAD..").status == 0
    assert not (repo.path / ".git/gmlint").exists()


def test_workers_agree_with_check_and_keep_the_order(repo):
    commit_ids = [repo.commit({"app.py": (GOOD, BAD)[number % 2]}) for number in range(21)]
    commits = run_audit(repo, f"{commit_ids[0]}..").json["commits"]
    assert [(entry["commit"], entry["verdict"]) for entry in commits] == list(
        zip(commit_ids[1:], ["block", "pass"] * 10, strict=True)
    )
    assert commits[-2]["findings"] == repo.check("HEAD~2..HEAD~").json["findings"]


def test_commit_that_cannot_be_checked_is_not_a_pass(repo):
    repo.commit()
    repo.commit({"gmlint.toml": "no-such-key = 1\n"})
    repo.commit({"gmlint.toml": None})
    result = run_audit(repo, "HEAD~2..")
    assert_refused(result, "no-such-key")
    assert result.json["counts"] == {"pass": 1, "block": 0, "incomplete": 1}


def test_shallow_boundary_is_not_a_root_commit(repo, make_repo):
    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BAD})
    full_range = "4b825dc642cb6eb9a060e54bf8d69288fbee4904..HEAD"
    assert run_audit(repo, full_range).json["counts"] == {"pass": 1, "block": 1, "incomplete": 0}
    assert run_audit(repo, "HEAD").json["commits"] == run_audit(repo, full_range).json["commits"]
    assert_refused(run_audit(clone(make_repo, repo, "--depth=1"), full_range), "--unshallow")


def test_secret_in_a_subject_is_masked(repo):
    token = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    repo.commit()
    repo.commit(message=f"Use ghp_{token}")
    subject = run_audit(repo, "HEAD~..").json["commits"][0]["subject"]
    assert subject.startswith("Use ") and token[:8] not in subject


@pytest.mark.parametrize(
    ("arguments", "word"),
    [([], "RANGE"), (["HEAD~200.."], "`HEAD~0`"), (["x..y"], "not a commit"), (["..", "--select", "tets"], "tets")],
)
def test_invalid_arguments_are_rejected(repo, arguments, word):
    repo.commit()
    assert_refused(repo.run("audit", *arguments), word)


def test_spawned_workers_match_forked_workers(repo, monkeypatch):
    commit_ids = [repo.commit({"app.py": (GOOD, BAD)[number % 2]}) for number in range(17)]
    monkeypatch.setattr("gmlint.audit.count_cpus", lambda: 2)

    def render_audit():
        updates = []
        result = audit_range(f"{commit_ids[0]}..", str(repo.path), load_policy, lambda *update: updates.append(update))
        assert updates[-1] == (16, 16, "commits")
        return render_json(result)

    expected = render_audit()
    monkeypatch.delattr("os.fork", raising=False)
    assert render_audit() == expected
