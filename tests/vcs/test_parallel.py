"""A parallel run gives the result of a serial run, even if a worker fails."""

import os
import random
import signal
import string

import pytest

from gmlint import fixes, linter
from gmlint.config.policy import Policy
from gmlint.parallel import map_in_parallel
from gmlint.report import render
from gmlint.secrets import masking
from gmlint.vcs.change import build_in_memory_change

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")


def map_with_workers(run_in_worker, run_in_parent=lambda task: task):
    """Run six tasks. The first waits until a worker has started another."""
    main_pid, (reader, writer) = os.getpid(), os.pipe()

    def run_task(task):
        if os.getpid() != main_pid:
            os.write(writer, b"x")
            return run_in_worker(task)
        if task == 0:
            os.read(reader, 1)
        return run_in_parent(task)

    try:
        return map_in_parallel(run_task, range(6), 3, lambda: None)
    finally:
        os.close(reader)
        os.close(writer)


def test_results_of_any_size_are_returned_in_order():
    results = map_with_workers(lambda task: (task, "x" * 300_000), lambda task: (task, ""))
    assert [task for task, _ in results] == list(range(6))
    assert {len(text) for _, text in results} == {0, 300_000}


@pytest.mark.parametrize(
    "failing_task",
    [
        lambda task: os.kill(os.getpid(), signal.SIGKILL),
        lambda task: os._exit(0),
        lambda task: 1 / 0,
        lambda task: lambda: "cannot be pickled",
    ],
)
def test_undelivered_results_are_recomputed(failing_task):
    assert map_with_workers(failing_task) == list(range(6))


def test_error_in_the_parent_propagates_and_terminates_the_workers():
    reader, writer = os.pipe()

    def block_forever(task):
        os.write(writer, b"%d " % os.getpid())
        signal.pause()

    pids = []
    with pytest.raises(ZeroDivisionError):
        map_with_workers(block_forever, lambda task: (pids.append(int(os.read(reader, 99).split()[0])), 1 / 0))
    with pytest.raises(ProcessLookupError):
        os.kill(pids[0], 0)


def test_tasks_run_serially_if_fork_fails(monkeypatch):
    def fail_to_fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", fail_to_fork)
    assert map_in_parallel(str, range(3), 2, lambda: None) == ["0", "1", "2"]


def test_large_change_gets_the_same_report_from_several_processes(monkeypatch):
    test = "def test_total_{0}():\n    assert total({0}) {1}\n\n\n"
    old = {"tests/test_cart.py": "".join(test.format(index, "== 3") for index in range(600)), "cart.py": "A = 1\n"}
    new = {
        "tests/test_cart.py": "".join(
            test.format(index, "== 3" if index % 99 else "is not None") for index in range(600)
        ),
        "cart.py": "try:\n    save()  # Not sure if this works.\nexcept Exception:\n    pass\n",
        "test_deep.py": "".join(" " * depth + "def test_a():\n" for depth in range(600)) + " " * 600 + "assert True\n",
    }
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: (forks.append(1), fork())[1])
    # Whether tracing forks too depends on the speed of the machine.
    monkeypatch.setattr("gmlint.analysis.impact.trace_cache._SAMPLING_SECONDS", float("inf"))

    def lint_with_jobs(jobs):
        versions = [{path: text.encode() for path, text in files.items()} for files in (old, new)]
        return linter.lint_change(build_in_memory_change(*versions), Policy(), jobs=jobs)

    serial_report = lint_with_jobs(1)
    assert not forks
    assert {finding.rule.split("/")[0] for finding in serial_report.findings} >= {"tests", "swallow", "hedge"}
    assert [entry.path for entry in serial_report.unchecked] == ["test_deep.py"]
    assert render(lint_with_jobs(3), "json") == render(serial_report, "json")
    assert len(forks) == 2


def test_secret_that_a_worker_found_is_masked(monkeypatch):
    secret = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=32))
    text = f'API_KEY = "{secret}"\n\ndef test_login():\n    assert login() {{}}\n' + "# A long file.\n" * 6000
    versions = [
        {"test_login.py": text.format(predicate).encode()} for predicate in (f'== "{secret[:12]}"', "is not None")
    ]

    def map_in_one_worker(function, tasks, process_count, on_worker_exit):
        results = [function(tasks[0]), *map_with_workers(lambda task: [*map(function, tasks[1:])], lambda task: None)]
        monkeypatch.setattr(masking, "detect_values", None)
        return [results[0], *next(filter(None, results[1:]))]

    serial_report = render(linter.lint_change(build_in_memory_change(*versions), Policy()), "json")
    assert "*" * 12 in serial_report and secret[:6] not in serial_report
    monkeypatch.setattr("gmlint.linter.runner.map_in_parallel", map_in_one_worker)
    assert render(linter.lint_change(build_in_memory_change(*versions), Policy(), jobs=2), "json") == serial_report


def test_many_fixes_are_the_same_from_several_processes(monkeypatch):
    test = "test('total', () => {{ expect(total({})).{} }})\n"
    versions = [
        {f"cart{index}.test.js": test.format(index, matcher).encode() for index in range(40)}
        for matcher in ("toBe(3)", "toBeDefined()")
    ]
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: (forks.append(1), fork())[1])

    def render_fixes(jobs):
        change = build_in_memory_change(*versions)
        report = linter.lint_change(change, Policy())
        fixes.attach_fixes(report, change, Policy(), jobs)
        assert [len(finding.fixes) for finding in report.findings] == [1] * 40
        return render(report, "sarif")

    assert render_fixes(1) == render_fixes(2)
    assert len(forks) == 1


def test_task_count_is_unlimited_and_progress_reaches_it():
    counts = []
    assert map_in_parallel(str, range(700), 3, lambda: None, on_progress=counts.append) == list(map(str, range(700)))
    assert counts == sorted(counts)
    assert counts[-1] == 700
