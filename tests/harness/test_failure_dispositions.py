"""The predicted failure disposition of a command agrees with the exit status of bash."""

import os
import shutil
import subprocess

import pytest

from gmlint.analysis import shell

pytestmark = pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs bash")

OPTIONS = ["", "set -e\n", "set -o pipefail\n", "set -euo pipefail\n", "set -e\nset +e\n"]
SCRIPTS = [
    "work",
    "work\necho done",
    "work; exit 0",
    "work\nexit $?",
    "work || true",
    "work || :",
    "work || echo failed",
    "work || exit 1",
    "work || exit 0",
    "work || { echo failed; exit 1; }",
    "work || [ $? -eq 1 ]",
    "work || [ $? -eq 5 ]",
    "work && echo passed",
    "work && echo passed\necho done",
    "work && echo passed || echo failed",
    "true && work",
    "false && work\ntrue",
    "work | cat",
    "work 2>&1 | cat\necho done",
    "work | cat\nexit ${PIPESTATUS[0]}",
    "work &\necho done",
    "work &\nwait $!",
    "(work)",
    "(work) || true",
    "(work; echo done)",
    "{ work; echo done; } || true",
    "if work; then echo passed; fi",
    "if ! work; then echo failed; fi",
    "if ! work; then exit 1; fi",
    "if work; then echo passed; else exit 1; fi",
    "if ! work >/dev/null; then echo failed; fi",
    "work\nif [ $? -ne 0 ]; then exit 1; fi",
    "work\nif [ $? -ne 0 ]; then echo failed; fi",
    "for item in a b; do work && exit 0; done\nexit 1",
    "for item in a b; do work && break; done\necho done",
    "if false; then work; fi",
    "for item in a b; do work; done",
    "for item in a b; do work || continue; done",
    "case a in a) work ;; esac",
    "output=$(work)",
    'echo "$(work)"',
    "work || status=$?\nexit $status",
    "work || status=$?\necho $status",
    "run() { work; }\nrun",
    "run() { work; }\nrun || true",
    "run() { work; }\nrun\necho done",
    "trap 'exit 0' EXIT\nwork",
    "exit 0\nwork",
    "work <<END || true\ninput\nEND",
]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    bin_directory = tmp_path_factory.mktemp("programs")
    (bin_directory / "work").write_text("#!/bin/sh\nexit 1\n")
    (bin_directory / "work").chmod(0o755)
    return {"PATH": f"{bin_directory}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_failure_is_ignored_exactly_when_bash_exits_with_zero(script, environment):
    predicted, observed = {}, {}
    for options in OPTIONS:
        text = f"{options}{script}\n"
        (command,) = [command for command in shell.ShellScript(text.encode()).commands if command.words == ["work"]]
        predicted[options] = (
            command.is_failure_ignored or command.failure_disposition == shell.FailureDisposition.UNREACHABLE
        )
        observed[options] = subprocess.run(["bash", "-c", text], env=environment, capture_output=True).returncode == 0
    assert predicted == observed
