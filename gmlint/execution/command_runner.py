"""Runs the user's test command in the temporary checkout, and terminates every process that it starts."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gmlint.errors import GmlintError
from gmlint.execution.checkout import TemporaryCheckout
from gmlint.execution.model import RunResult
from gmlint.vcs.export import build_detached_environment

_PROBE_DIRECTORY = Path(__file__).with_name("probe")
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class CommandRunner:
    """Runs commands in `checkout`. `changed_paths` lists the changed source files, and `timeout` is in seconds."""

    def __init__(self, checkout: TemporaryCheckout, changed_paths: Collection[str], timeout: float) -> None:
        self.checkout = checkout
        self.timeout = timeout
        #: The directory for the test runner's result files. It is emptied before each run.
        self.results_directory = checkout.temporary_directory / "results"
        probe_directory = shutil.copytree(
            _PROBE_DIRECTORY, checkout.temporary_directory / "probe", ignore=shutil.ignore_patterns("__*")
        )
        python_paths = [path for path in changed_paths if path.endswith(".py")]
        settings = {
            "original": str(checkout.original_root),
            "copy": str(checkout.root),
            "changed": python_paths,
            "roots": sorted({root for path in python_paths for root in _find_import_roots(checkout.root, path)}),
        }
        (probe_directory / "settings.json").write_text(json.dumps(settings))
        self.env = {name: checkout.redirect_paths(value) for name, value in build_detached_environment().items()}
        self.env |= {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(probe_directory), self.env.get("PYTHONPATH")])),
            # Python does not detect stale bytecode when a file is replaced within one second.
            "PYTHONDONTWRITEBYTECODE": "1",
            # `uv run` would install the checkout into the user's environment.
            "UV_NO_SYNC": "1",
            "CARGO_TARGET_DIR": str(checkout.temporary_directory / "target"),
            "GIT_CEILING_DIRECTORIES": str(checkout.temporary_directory),
            "PWD": str(checkout.working_directory),
            "NO_COLOR": "1",
        }
        for name in ("FORCE_COLOR", "RUST_TEST_NOCAPTURE"):
            self.env.pop(name, None)

    def run(self, command: Sequence[str], **variables: str) -> RunResult:
        shutil.rmtree(self.results_directory, ignore_errors=True)
        self.results_directory.mkdir(exist_ok=True)
        # Output goes to a file, since a server that the tests leave running would keep a pipe open.
        log = self.checkout.temporary_directory / "output"
        with log.open("wb") as file:
            process = self._start_process(
                [self.checkout.redirect_paths(argument) for argument in command], self.env | variables, file.fileno()
            )
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                raise GmlintError(
                    f"the test command timed out after {self.timeout:g} seconds",
                    "Allow more with `--timeout SECONDS`, or give a command that runs fewer tests.",
                ) from None
            finally:
                _kill_process_tree(process)
        return RunResult(status, _ANSI_ESCAPE.sub("", log.read_text("utf-8", "replace")))

    def _start_process(self, command: list[str], env: dict[str, str], log_descriptor: int) -> subprocess.Popen[bytes]:
        name = command[0]
        if os.path.dirname(name):
            # Git-ignored programs, such as those of a tox environment, exist only in the original work tree.
            original_directory = self.checkout.original_root / self.checkout.working_directory.relative_to(
                self.checkout.root
            )
            candidates = [
                os.path.normpath(directory / name)
                for directory in (self.checkout.working_directory, original_directory)
            ]
        else:
            candidates = [name]
        program = next(filter(None, (shutil.which(candidate, path=env.get("PATH")) for candidate in candidates)), None)
        try:
            return subprocess.Popen(
                [program or name, *command[1:]],
                cwd=self.checkout.working_directory,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log_descriptor,
                stderr=log_descriptor,
                start_new_session=True,
            )
        except OSError as error:
            raise GmlintError(
                f"cannot start the test command `{name}`: {error.strerror}",
                "Give the program and its arguments as separate words, as in `gmlint prove -- pytest -q`. No shell "
                "runs it, so set any variables before `gmlint`.",
            ) from None


def _kill_process_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill `process`, which `_start_process` created, and its descendants."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        # The process group may no longer exist, which macOS reports as EPERM.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _find_import_roots(root: Path, path: str) -> list[str]:
    """Return the directories that may be the import root of the Python file at `path`."""
    directories = PurePosixPath(path).parents
    package_parents = [directory.parent for directory in directories if (root / directory / "__init__.py").exists()][
        -1:
    ]
    return [
        str(directory)
        for directory in directories
        if directory.name in ("", "src", "lib") or directory in package_parents
    ]
