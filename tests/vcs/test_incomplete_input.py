"""Input that cannot be checked in full: partial patches, unparsed files and corrupt waivers."""

import pytest

import gmlint

TESTS = [f"def test_{name}():\n    assert {name}([1, 2]) == 3\n\n\n" for name in ("total", "count", "mean", "peak")]
PATH = "tests/test_cart.py"


def create_patch(repo, old_files, new_files):
    repo.commit(old_files)
    repo.commit(new_files)
    return repo.run("diff", "HEAD~1", "HEAD", program="git").out


def remove_blob_ids(patch):
    return "".join(line for line in patch.splitlines(True) if not line.startswith("index "))


@pytest.fixture
def deletion_patch(repo):
    return create_patch(repo, {PATH: "".join(TESTS)}, {PATH: "".join(TESTS[:2] + TESTS[3:])})


def test_patch_without_its_files_is_incomplete(deletion_patch, cli):
    result = cli("--diff=-", "--format=json", stdin=deletion_patch)
    assert (result.status, result.json["verdict"]) == (2, "incomplete")
    assert "--base" in result.json["unchecked"][0]["reason"]
    assert cli("--diff=-", "--select=secret", stdin=deletion_patch).status == 0


@pytest.mark.parametrize(
    ("path", "expected_status"),
    [("a.py", 2), ("run.sh", 2), (".github/workflows/ci.yml", 2), ("gmlint.toml", 2), ("a.md", 0), ("a.csv", 0)],
)
def test_hunks_are_enough_only_for_prose_and_data(cli, path, expected_status):
    patch = f"--- a/{path}\n+++ b/{path}\n@@ -9 +9 @@\n-a\n+b\n"
    assert cli("--diff=-", stdin=patch).status == expected_status


@pytest.mark.parametrize(("content", "expected_status"), [("", 1), (TESTS[0] + TESTS[1], 0)])
def test_hunks_that_show_the_whole_file_are_enough(repo, cli, content, expected_status):
    old_content = TESTS[0].rstrip() + "\n"
    patch = create_patch(repo, {PATH: old_content}, {PATH: content})
    assert cli("--diff=-", stdin=patch).status == expected_status


def test_base_names_the_commit_that_a_patch_applies_to(repo, deletion_patch):
    patch = remove_blob_ids(deletion_patch)
    base = repo.git("rev-parse", "HEAD~1")
    repo.commit({PATH: None, "gmlint.toml": 'fail_on = "never"\n'})
    result = repo.check("--diff=-", "--base", base, stdin=patch)
    assert (result.status, result.rules, result.json["scope"]["base"]) == (1, ["tests/removed-test"], base)
    assert gmlint.check(diff=patch, base=base, project=repo.path).verdict == "block"
    assert gmlint.check(diff=patch, base="HEAD~1", project=repo.path).verdict == "incomplete"
    assert "`absent` is not a commit" in repo.check("--diff=-", "--base=absent", stdin=patch).err


@pytest.mark.parametrize("content", ["changed\n", None])
def test_every_unparsed_file_is_listed(repo, content):
    listed = ["a.bats", "build.kts", "a.feature", "a.ipynb", "tests/a.sh", "tests/api.yaml", "a.unknown", "bin/run"]
    unlisted = ["a.py", "a.md", "a.json", "LICENSE", ".gitignore"]
    repo.commit(dict.fromkeys(listed + unlisted, "original\n"))
    repo.write(dict.fromkeys(listed + unlisted, content))
    assert [entry["path"] for entry in repo.check().json["unchecked"]] == sorted(listed)


@pytest.fixture
def waiver_file(repo):
    repo.commit({PATH: "".join(TESTS)})
    repo.write({PATH: "".join(TESTS[1:])})
    [finding] = repo.check().json["findings"]
    assert repo.run("allow", finding["fingerprint"], "--reason", "The feature is gone").status == 0
    [path] = (repo.path / ".gmlint/waivers").iterdir()
    return path


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(("content", "cause"), [("{", "not valid JSON"), ('{"version": 1}', "gives no rule")])
def test_corrupt_waiver_is_an_error(repo, waiver_file, is_committed, content, cause):
    waiver_file.write_text(content)
    if is_committed:
        repo.git("commit", "--message=Waive", "--", waiver_file)
    result = repo.run()
    assert result.status == 2
    assert all(text in result.err for text in (waiver_file.name, cause, "gmlint allow"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_waiver_with_crlf_or_bom_is_honoured(repo, waiver_file, encoding):
    waiver_file.write_bytes(waiver_file.read_text().replace("\n", "\r\n").encode(encoding))
    assert repo.run().status == 0
