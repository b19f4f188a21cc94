"""A terminated run leaves no worker, and a failed write leaves the previous report."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The tests use /proc, FIFOs and resource limits.")
CHECK = ["gmlint", "check", "--format", "json", "--output"]
BUSY_WORKERS = (
    "import time; from gmlint.parallel import map_in_parallel; map_in_parallel(time.sleep, [600] * 3, 3, lambda: None)"
)


@pytest.fixture
def project(repo):
    repo.commit({"cart.py": "LIMIT = 1\n"})
    repo.write({"cart.py": "LIMIT = 2\n"})
    return repo


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def list_group_commands(group_id):
    commands = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            command, _, fields = path.read_text().partition("(")[2].rpartition(")")
        except (FileNotFoundError, ProcessLookupError):
            continue
        state, _, group = fields.split()[:3]
        if int(group) == group_id and state != "Z" and command != "git":
            commands.append(command)
    return commands


def assert_workers_exit(command, directory, process_count):
    with subprocess.Popen(command, cwd=directory, start_new_session=True, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: len(list_group_commands(process.pid)) >= process_count)
            process.terminate()
            assert process.wait() == -signal.SIGTERM
            wait_until(lambda: not list_group_commands(process.pid))
        finally:
            if list_group_commands(process.pid):
                os.killpg(process.pid, signal.SIGKILL)


def test_sigterm_terminates_audit_workers(project):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("An audit starts no worker on one core.")
    for index in range(25):
        tests = [f"def test_{number}():\n    assert total({number}) == {index}\n" for number in range(200)]
        project.commit({"tests/test_cart.py": "".join(tests)})
    assert_workers_exit(["gmlint", "audit", "HEAD~24..HEAD"], project.path, process_count=2)


def test_sigterm_terminates_busy_forked_workers(tmp_path):
    assert_workers_exit([sys.executable, "-c", BUSY_WORKERS], tmp_path, process_count=3)


@pytest.mark.parametrize("name", ["report.json", "link.json"])
def test_failed_write_preserves_previous_report(project, tmp_path, name):
    import resource

    directory = tmp_path / "reports"
    directory.mkdir()
    (directory / "report.json").write_text("previous")
    (directory / "link.json").symlink_to("report.json")
    result = subprocess.run(
        [*CHECK, directory / name],
        cwd=project.path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
    )
    assert result.returncode == 2
    assert b"cannot write" in result.stderr
    assert (directory / "report.json").read_text() == "previous"
    assert sorted(os.listdir(directory)) == ["link.json", "report.json"]


def test_output_follows_symlink_and_preserves_mode(project, tmp_path):
    report, link = tmp_path / "report.json", tmp_path / "link.json"
    report.touch(0o600)
    link.symlink_to(report)
    assert project.check("--output", link).status == 0
    assert link.is_symlink()
    assert report.stat().st_mode & 0o777 == 0o600
    assert json.loads(report.read_text())["findings"] == []


def test_output_to_dev_stdout_writes_to_the_open_file(project, tmp_path):
    assert project.check("--output", "/dev/stdout").json["findings"] == []
    with (tmp_path / "log").open("w+") as log:
        subprocess.run([*CHECK, "/dev/stdout"], cwd=project.path, stdout=log, check=True)
        assert json.load(log)["findings"] == []


def test_output_to_fifo_reaches_the_reader(project, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert project.check("--output", fifo).status == 0
        assert json.load(reader)["findings"] == []
