"""`gmlint baseline`, observe mode and `gmlint digest`."""

import json

import pytest
from sample_changes import LEAK, OTHER_TOKEN, SILENT, TOKEN

BASELINE_PATH = ".gmlint/baseline.json"
TWO_LEAKS = LEAK + LEAK.replace(TOKEN, OTHER_TOKEN)


def read_baseline(repo):
    return json.loads((repo.path / BASELINE_PATH).read_text())


@pytest.fixture
def baselined_repo(repo):
    repo.commit({"b.py": SILENT, "a.py": LEAK})
    assert repo.run("baseline").status == 0
    return repo


def test_baseline_applies_once_committed_and_fails_only_on_growth(baselined_repo):
    assert read_baseline(baselined_repo) == {
        "version": 1,
        "ceilings": {"a.py": {"secret/token": 1}, "b.py": {"swallow/silent-handler": 1}},
    }
    assert baselined_repo.run("--all").status == 1
    baselined_repo.commit()
    baselined_repo.write({"a.py": "import os\n" + LEAK})
    assert baselined_repo.run("--all").status == 0
    baselined_repo.write({"a.py": TWO_LEAKS})
    result = baselined_repo.check("--all")
    assert (result.status, result.rules) == (1, ["secret/token"] * 2)
    assert "above its ceiling of 1" in result.json["notes"][0]


def test_findings_within_the_baseline_are_summarized(repo):
    repo.commit({f"m{number:02}.py": "# TODO: one\nx = 1\n# TODO: two\n" for number in range(30)})
    repo.run("baseline")
    repo.commit()
    output = repo.run("--all").out
    assert output.startswith("waived: m00.py:1 and 1 more: stub/unfinished-marker: within the ceiling of 2\n")
    assert (output.count("waived:"), "60 waived" in output) == (21, True)


def test_file_that_cannot_be_written_is_named(repo):
    repo.commit({".gmlint": "a file in the way"})
    result = repo.run("baseline")
    assert (result.status, f"cannot write {BASELINE_PATH}" in result.err) == (2, True)


def test_baseline_does_not_apply_to_a_diff(baselined_repo):
    baselined_repo.commit()
    baselined_repo.write({"a.py": LEAK.replace(TOKEN, OTHER_TOKEN)})
    assert baselined_repo.run().status == 1


def test_rerun_only_lowers_counts(baselined_repo):
    baselined_repo.commit()
    baselined_repo.write({"a.py": TWO_LEAKS, "b.py": "", BASELINE_PATH: None})
    result = baselined_repo.run("baseline")
    assert (result.status, "--reason" in result.out) == (1, True)
    assert read_baseline(baselined_repo)["ceilings"] == {"a.py": {"secret/token": 1}}
    baselined_repo.write({"a.py": LEAK, "b.py": SILENT})
    assert baselined_repo.check("--all").rules == ["swallow/silent-handler"]


def test_increase_records_and_reports_its_reason(baselined_repo):
    baselined_repo.commit({"a.py": TWO_LEAKS})
    assert baselined_repo.run("baseline", "--reason", "keys of the old importer").status == 0
    (finding,) = baselined_repo.check().json["findings"]
    assert (finding["rule"], "keys of the old importer" in finding["message"]) == ("guard/weakened-policy", True)
    baselined_repo.commit()
    old_content = (baselined_repo.path / BASELINE_PATH).read_bytes()
    assert baselined_repo.run("baseline").status == 0
    assert (baselined_repo.path / BASELINE_PATH).read_bytes() == old_content
    assert "keys of the old importer" in baselined_repo.check("--all").json["waived"][0]["reason"]


@pytest.mark.parametrize("text", ["<<<<<<< ours", '{"version": 2}', '{"version": 1, "ceilings": {"a": {"b": "1"}}}'])
def test_corrupt_baseline_is_rejected_and_unchanged(repo, text):
    repo.commit({BASELINE_PATH: text})
    for command in ("--all", "baseline"):
        result = repo.run(command)
        assert (result.status, BASELINE_PATH in result.err) == (2, True)
    assert (repo.path / BASELINE_PATH).read_text() == text
    repo.write({BASELINE_PATH: '{"version": 1, "ceilings": {}}'})
    assert repo.run("--all").status == 0


def test_observe_mode_never_blocks_and_digest_summarizes_it(repo):
    repo.commit({"gmlint.toml": 'mode = "observe"\n', "c.py": "A = 1\n"})
    assert "Nothing is recorded" in repo.run("digest").out
    repo.write({"a.py": TWO_LEAKS, "b.py": SILENT, "c.py": b"\0" * 64})
    for options in ([], ["--fail-on", "low"]):
        result = repo.check(*options)
        assert (result.status, result.json["counts"]["high"]) == (0, 3)
    log = repo.path / ".git/gmlint/observed.jsonl"
    assert [word for word in (TOKEN[8:], "store.write", "save") if word in log.read_text()] == []
    with log.open("a") as file:
        file.write('{"version": 1, "ti')
    digest = " ".join(repo.run("digest").out.split())
    assert "3 findings would have blocked" in digest
    assert "2 secret/token 2 a.py 1 swallow/silent-handler 1 b.py Left out: 1 damaged line" in digest
