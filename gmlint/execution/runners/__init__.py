"""Test runner adapters. Each runs only the new tests and parses a result for each."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.model import NewTest, Outcome, RunResult
from gmlint.execution.runners import cargo, go, javascript, pytest
from gmlint.vcs.repository import Repository

RunFunction = Callable[[CommandRunner, Sequence[str], list[NewTest]], RunResult]

_JAVASCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_RUNNERS: dict[str, tuple[RunFunction, tuple[str, ...]]] = {
    **dict.fromkeys(("pytest", "py.test", "-mpytest"), (pytest.run_tests, (".py",))),
    "jest": (javascript.run_jest, _JAVASCRIPT_SUFFIXES),
    "vitest": (javascript.run_vitest, _JAVASCRIPT_SUFFIXES),
    "go": (go.run_tests, (".go",)),
    "cargo": (cargo.run_tests, (".rs",)),
}
# Programs that can precede a runner's name and forward the remaining arguments to it.
_LAUNCHERS = re.compile(
    r"python[\d.]*|pypy\d?|py|coverage|uvx?|poetry|pdm|pipenv|hatch|pixi|npx|npm|pnpm|yarn|bunx|node|(cross-)?env|nice|time"
)


@dataclass(frozen=True)
class RunnerAdapter:
    """A test command, with the function that runs it and parses its results."""

    command: Sequence[str]
    run: RunFunction
    #: The suffixes of the files whose tests it runs. Empty for a generic command, which has only an exit status.
    suffixes: tuple[str, ...] = ()
    #: The project files that a generic command names, which are treated as its tests.
    scripts: frozenset[str] = frozenset()


def detect_runner(command: Sequence[str], repository: Repository) -> RunnerAdapter:
    script = _resolve_package_script(command, Path(repository.directory))
    runner = _find_runner(command) or (_find_runner(script) if script else None)
    if runner and runner[1] == _JAVASCRIPT_SUFFIXES:
        # npm forwards only the arguments after `--`.
        return RunnerAdapter(
            [*command, "--"] if _get_program_name(command[0]) == "npm" and "--" not in command else command, *runner
        )
    if runner and not script:
        return RunnerAdapter(command, *runner)
    paths = (repository.to_relative_path(word) for argument in command for word in (argument, *argument.split()))
    return RunnerAdapter(command, _run_generic_command, scripts=frozenset(filter(None, paths)))


def _find_runner(command: Sequence[str]) -> tuple[RunFunction, tuple[str, ...]] | None:
    programs = [_get_program_name(program) for program in command]
    for index, program in enumerate(programs if _LAUNCHERS.fullmatch(programs[0]) else programs[:1]):
        if program in _RUNNERS and (program not in ("go", "cargo") or "test" in command[index + 1 : index + 4]):
            return _RUNNERS[program]
    return None


def _get_program_name(word: str) -> str:
    return re.sub(r"\.(exe|cmd|js|mjs)$|@.*", "", PureWindowsPath(word).name.lower())


def _resolve_package_script(command: Sequence[str], directory: Path) -> list[str]:
    """Return the package.json script that `command`, such as `npm test`, runs, if it is a single command."""
    if _get_program_name(command[0]) not in ("npm", "pnpm", "yarn"):
        return []
    name = next((word for word in command[1:] if word not in ("run", "run-script") and word[:1] != "-"), "")
    try:
        line = json.loads((directory / "package.json").read_bytes())["scripts"]["test" if name == "t" else name]
        return [] if re.search("[;&|]", line) else ["env", *shlex.split(line)]
    except (OSError, ValueError, KeyError, TypeError):
        # Running the command will report the error.
        return []


def _run_generic_command(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    run = command_runner.run(command)
    for test in tests:
        run.add_result(test, Outcome.FAILED if run.status else Outcome.PASSED, run.output)
    return run
