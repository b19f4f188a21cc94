"""A trace does not depend on the process that computes it."""

import os
from ast import literal_eval
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.analysis.impact import trace_cache
from gmlint.config.policy import Policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases
from gmlint.report import render
from gmlint.vcs.change import build_in_memory_change

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")

CASE_DIRECTORIES = [Path(FIXTURES_DIRECTORY) / "tests", Path(__file__).parents[2] / "benchmarks" / "cases" / "tests"]
CASE_FILES = [path for directory in CASE_DIRECTORIES for path in sorted(directory.glob("*.cases"))]


@pytest.fixture(autouse=True)
def always_use_workers(monkeypatch):
    monkeypatch.setattr(trace_cache, "_SAMPLING_SECONDS", 0)
    monkeypatch.setattr(trace_cache, "_MIN_SECONDS_FOR_WORKERS", 0)


def lint_files(old_files, new_files, jobs=1):
    versions = [{path: text.encode() for path, text in files.items()} for files in (old_files, new_files)]
    return linter.lint_change(build_in_memory_change(*versions), Policy(), jobs=jobs)


def map_in_forked_process(function, tasks, process_count, on_worker_exit):
    """Replace `map_in_parallel`: one forked process runs all `tasks`, in reverse order."""
    read_descriptor, write_descriptor = os.pipe()
    if not (pid := os.fork()):
        try:
            os.write(write_descriptor, repr([function(task) for task in reversed(tasks)][::-1]).encode())
        finally:
            os._exit(0)
    os.close(write_descriptor)
    with open(read_descriptor, "rb") as pipe:
        output = pipe.read()
    os.waitpid(pid, 0)
    return literal_eval(output.decode())


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_serialized_traces_give_the_same_report(path, monkeypatch):
    sampled_cases = cases.read_cases(path)[::4]
    expected = [render(linter.lint_change(case.build_change(), Policy()), "json") for case in sampled_cases]
    monkeypatch.setattr(trace_cache, "map_in_parallel", map_in_forked_process)
    assert [
        render(linter.lint_change(case.build_change(), Policy(), jobs=2), "json") for case in sampled_cases
    ] == expected


def test_quote_of_imported_value_does_not_depend_on_tracing_order(monkeypatch):
    template = "from helpers import ROWS\n\ndef test_{0}():\n    for row in ROWS:\n        assert {0}(row) {1}\n"
    helpers = {"tests/helpers.py": "CART = make()\nROWS = [CART]\n"}
    versions = [
        {f"tests/test_{name}.py": template.format(name, comparison) for name in ("total", "count")} | helpers
        for comparison in ("== 3", "is not None")
    ]
    expected = lint_files(*versions)
    assert [finding.message.split("`")[3] for finding in expected.findings] == ["count(row)", "total(row)"]
    monkeypatch.setattr(trace_cache, "map_in_parallel", map_in_forked_process)
    assert render(lint_files(*versions, jobs=2), "json") == render(expected, "json")


def test_code_too_deep_for_a_worker_is_reported_as_unchecked(monkeypatch):
    nested_source = "it('a', () => {\n" + "if (a) {\n" * 60 + "expect(a).toBe(1)\n" + "}\n" * 60 + "})\n"
    monkeypatch.setattr(trace_cache, "map_in_parallel", map_in_forked_process)
    monkeypatch.setattr(Policy, "is_family_enabled", lambda self, family: family == "tests")
    assert [entry.path for entry in lint_files({}, {"a.test.js": nested_source}, jobs=2).unchecked] == ["a.test.js"]


def test_many_tests_are_traced_in_a_real_worker(monkeypatch):
    template = "def test_total_{0}():\n    assert total({0}) {1}\n\n\n"
    versions = [
        {f"tests/test_{n}.py": "".join(template.format(n * 99 + k, comparison) for k in range(40)) for n in range(8)}
        for comparison in ("== 3", "is not None")
    ]
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: (forks.append(1), fork())[1])
    # The rules run in one process, so that only tracing forks.
    monkeypatch.setattr("gmlint.linter.runner._MIN_BYTES_FOR_WORKERS", float("inf"))
    assert render(lint_files(*versions, jobs=2), "json") == render(lint_files(*versions), "json")
    assert len(forks) == 1
