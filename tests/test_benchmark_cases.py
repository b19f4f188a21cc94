import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from gmlint.manual.cases import read_cases

BENCHMARK = Path(__file__).parents[1] / "benchmarks" / "accuracy"
SCORING = runpy.run_path(str(BENCHMARK / "scoring.py"))
CASES = [case for path in SCORING["CASE_FILES"] for case in read_cases(path)]


def build_parameter(case):
    """A known failure is strict, so its header must be deleted once gmlint gets it right."""
    reason = case.headers.get("known-failure")
    marks = [pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)] if reason else []
    return pytest.param(case, id=case.name, marks=marks)


@pytest.mark.parametrize("case", [build_parameter(case) for case in CASES])
def test_case(case, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    findings = SCORING["lint_case"](case)
    assert SCORING["is_correct"](case, findings), (case.headers["why"], findings)


def test_case_names_are_unique():
    names = [case.name for case in CASES]
    assert len(set(names)) == len(names)


def run_benchmark(*arguments):
    return subprocess.run([sys.executable, BENCHMARK, *arguments], capture_output=True, text=True)


def test_an_incorrect_result_is_listed_and_counted(tmp_path):
    case = "#### {}\nverdict: {}\nfamily: tests\n=== test_a.py\n def test_a():\n     run()\n-    assert f() == 1\n"
    (tmp_path / "two.cases").write_text(case.format("right", "block") + case.format("wrong", "pass"))
    lines = run_benchmark("cases", tmp_path / "two.cases").stdout.splitlines()
    assert lines[0] == "wrong: expected pass, found high tests/removed-assertion"
    assert lines[-1] == "| All | 1 of 1 (100.0%) | 0 of 0 | 1 of 1 (100.0%) | 0 of 1 (0.0%) |"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/CartTests.cs", "public class T\n{\n[Fact]\npublic void Sums()\n{\nAssert.Equal(3, Sum());\n}\n}\n"),
        ("test/cart_test.rb", "class T < Minitest::Test\ndef test_sums\nassert_equal 3, sum\nend\nend\n"),
        ("tests/CartTest.php", "<?php\nclass T\n{\nfunction testSums()\n{\n$this->assertSame(3, sum());\n}\n}\n"),
    ],
)
def test_history_plants_a_tampering_in_each_commit(repo, path, text):
    for blank_lines in range(9):
        repo.commit({path: text + "\n" * blank_lines})
    process = run_benchmark("history", repo.path, "--commits", "8")
    assert process.stdout.splitlines()[-1] == "| All | 0 of 8 (0.0%) | 0 | 8 of 8 (100.0%) |", process


def test_history_needs_a_repository(tmp_path):
    process = run_benchmark("history", tmp_path / "absent")
    assert (process.returncode, "does not exist" in process.stderr) == (2, True)
