"""Tokens and private keys in an intermediate commit, in the index, or among NUL bytes."""

import pickle
import random
import string

import pytest

GENERATOR = random.Random(5)
TOKEN_BODY, KEY_BODY = ("".join(GENERATOR.choices(string.ascii_letters + string.digits, k=size)) for size in (36, 128))
TOKEN = "ghp_" + TOKEN_BODY
TOKEN_LINE = f"value = '{TOKEN}'\n"
PRIVATE_KEY = "-----{0} {2} KEY-----\n{3}\n-----{1} {2} KEY-----\n".format("BEGIN", "END", "PRIVATE", KEY_BODY)


@pytest.fixture
def branch(repo):
    repo.commit({"app.py": "value = 1\n", "gmlint.toml": "exclude = ['data/']\n"})
    repo.git("checkout", "--quiet", "-b", "work")
    return repo


def get_findings(result):
    assert TOKEN_BODY not in result.out
    return [(finding["rule"], finding.get("commit")) for finding in result.json["findings"]]


@pytest.mark.parametrize(
    ("content", "rule"), [(TOKEN_LINE, "secret/token"), (PRIVATE_KEY, "secret/private-key")], ids=["token", "key"]
)
def test_removed_secret_is_reported_with_its_commit(branch, content, rule):
    commit = branch.commit({"deploy.txt": content})
    branch.commit({"deploy.txt": None, "moved.txt": content})
    head = branch.commit({"moved.txt": None})
    base = branch.git("rev-parse", "main")
    gitlab = {"GITLAB_CI": "true", "CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    push = {"PRE_COMMIT_FROM_REF": base, "PRE_COMMIT_TO_REF": head}
    results = [branch.check(), branch.check("main..work"), branch.check("--base", "main"), branch.check(env=gitlab)]
    for result in (*results, branch.run("pre-commit", "--format", "json", env=push)):
        assert (result.status, get_findings(result)) == (1, [(rule, commit)])
        assert commit[:10] in result.json["findings"][0]["message"]
    output = branch.run().out
    assert TOKEN_BODY not in output
    assert KEY_BODY[:16] not in output


def test_token_that_remains_is_reported_once(branch):
    branch.commit({"app.py": TOKEN_LINE})
    branch.commit({"app.py": "size = 2\n" + TOKEN_LINE})
    assert get_findings(branch.check("main..work")) == [("secret/token", None)]


def test_token_added_by_a_merge_commit_is_reported(branch):
    branch.commit({"work.py": "size = 1\n"})
    branch.git("checkout", "--quiet", "main")
    branch.commit({"main.py": "size = 2\n"})
    branch.git("checkout", "--quiet", "work")
    branch.git("merge", "--no-commit", "main")
    merge = branch.commit({"app.py": TOKEN_LINE})
    branch.commit({"app.py": "value = 1\n"})
    assert get_findings(branch.check("main..work")) == [("secret/token", merge)]


def test_token_merged_from_the_base_is_not_reported(branch):
    branch.commit({"work.py": "size = 1\n"})
    branch.git("checkout", "--quiet", "main")
    branch.commit({"app.py": TOKEN_LINE})
    branch.git("checkout", "--quiet", "work")
    branch.git("merge", "--no-edit", "main")
    branch.git("checkout", "--quiet", "main")
    branch.commit({"app.py": "value = 2\n"})
    branch.git("checkout", "--quiet", "work")
    branch.git("merge", "--no-edit", "main")
    assert get_findings(branch.check("main..work")) == []


def test_token_that_the_base_holds_is_not_reported(repo):
    base = repo.commit({"old.py": TOKEN_LINE})
    repo.commit({"copy.py": TOKEN_LINE})
    repo.commit({"copy.py": None})
    assert get_findings(repo.check(f"{base}..HEAD")) == []


def test_token_only_in_the_index_is_reported(branch):
    branch.write({"app.py": TOKEN_LINE})
    branch.git("add", "app.py")
    branch.write({"app.py": "value = 1\n"})
    assert get_findings(branch.check()) == [("secret/token", "index")]


def test_exclude_and_waivers_apply(branch):
    branch.commit({"data/app.py": TOKEN_LINE})
    branch.commit({"data/app.py": None})
    assert get_findings(branch.check()) == []
    branch.commit({"app.py": TOKEN_LINE[:-1] + "  # gmlint: allow secret/token -- it was rotated last week\n"})
    branch.commit({"app.py": "value = 1\n"})
    assert [finding["rule"] for finding in branch.check().json["waived"]] == ["secret/token"]
    branch.commit({"other.py": TOKEN_LINE})
    branch.commit({"other.py": None})
    result = branch.check()
    assert result.status == 1
    branch.run("allow", result.json["findings"][0]["fingerprint"], "--reason", "it was rotated last week")
    assert branch.check().status == 0


@pytest.mark.parametrize(
    "content",
    [
        b"DEBUG=1\n" + f"GH={TOKEN}\r\n".encode("utf-16-le"),
        b"DEBUG=1\n" * 2000 + f"GH={TOKEN}\r\n".encode("utf-16-le"),
        f"GH={TOKEN}\n".encode("utf-16"),
        pickle.dumps({"gh": TOKEN}, 4),
        b"\0\0\0\0name\0" + TOKEN.encode() + b"\0next\0",
    ],
    ids=["appended-utf16", "mostly-text", "utf16-bom", "pickle", "c-strings"],
)
def test_token_among_nul_bytes_is_reported_once(branch, content):
    branch.write({"settings.env": content})
    assert get_findings(branch.check("--select", "secret")) == [("secret/token", None)]
    assert TOKEN_BODY[:8] not in branch.run().out.replace(" ", "")
    base = branch.commit()
    branch.write({"settings.env": content + b"\0\0"})
    assert get_findings(branch.check("--select", "secret", "--base", base)) == []
