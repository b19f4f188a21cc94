"""Fingerprints, a waiver and a baseline as release 0.1.0 wrote them. Users store these, so never regenerate them."""

import shutil
from pathlib import Path

import pytest

import gmlint
from gmlint.manual.cases import read_cases
from gmlint.rules.registry import list_rules

DIRECTORY = Path(__file__).parent
CASES = read_cases(DIRECTORY / "fingerprints.cases")
SILENT_HANDLER = "def load(path):\n    try:\n        return open(path).read()\n    except Exception:\n        pass\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_fingerprints_are_unchanged(case, repo):
    repo.commit(case.old_files)
    repo.commit(dict.fromkeys(case.old_files) | case.new_files)
    rule_id = case.headers["rule"]
    report = gmlint.check("HEAD~1..HEAD", project=repo.path, deep=rule_id.startswith("minimal/"))
    fingerprints = sorted(finding.fingerprint for finding in report.findings if finding.rule == rule_id)
    assert fingerprints == case.headers["fingerprints"].split()


def test_every_released_rule_has_a_case():
    assert {case.headers["rule"] for case in CASES} >= {spec.id for spec in list_rules()} - {"tests/never-red"}


def test_stored_waiver_applies(repo):
    shutil.copytree(DIRECTORY / "version_1", repo.path / ".gmlint")
    repo.commit({"test_cart.py": "def test_total():\n    assert total([1, 2]) == 3\n"})
    repo.write({"test_cart.py": "def test_total():\n    assert total([1, 2])\n"})
    result = repo.check()
    assert (result.status, result.rules) == (0, [])
    assert [finding["reason"] for finding in result.json["waived"]] == ["The total now depends on live prices"]


def test_stored_baseline_applies(repo):
    shutil.copytree(DIRECTORY / "version_1", repo.path / ".gmlint")
    repo.commit({"legacy.py": SILENT_HANDLER})
    result = repo.check("--all", "--select", "swallow")
    assert (result.status, result.rules) == (0, [])
    assert [finding["rule"] for finding in result.json["waived"]] == ["swallow/silent-handler"]
