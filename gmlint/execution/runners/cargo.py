"""`cargo test`, whose results come only as text on a stable toolchain."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.model import CompileError, NewTest, Outcome, RunResult

_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
# These suppress or split the per-test result lines. Cargo rejects the last one if it is repeated.
_REMOVED_FLAGS = ("-q", "--quiet", "--nocapture", "--no-capture", "--no-fail-fast")
_TARGET = re.compile(r"\s+Running (?:unittests )?(.+\.rs) \(")
_RESULT = re.compile(r"test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)")
_COMPILE_ERROR = re.compile(r"^(\S.*\.rs):(\d+):\d+: (error.*)", re.MULTILINE)


def run_tests(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    arguments = [argument for argument in command if argument not in _REMOVED_FLAGS]
    insert_index = arguments.index("test") + 1
    by_name = defaultdict(list)
    for test in tests:
        by_name[test.names[-1]].append(test)
    filters = [*([] if "--" in arguments else ["--"]), *by_name]
    run = command_runner.run(
        [*arguments[:insert_index], "--no-fail-fast", "--message-format=short", *arguments[insert_index:], *filters]
    )
    target = ""
    for line in run.output.splitlines():
        if target_match := _TARGET.match(line):
            target = target_match[1].replace("\\", "/")
        elif result := _RESULT.match(line):
            parts = result[1].split("::")
            for test in (test for part in parts for test in by_name.get(part, ())):
                if _matches_test(test, target, parts):
                    run.add_result(test, _OUTCOMES[result[2]])
    run.compile_errors = [
        CompileError(_resolve_source_path(command_runner, path), int(line), message)
        for path, line, message in _COMPILE_ERROR.findall(run.output)
    ]
    return run


def _matches_test(test: NewTest, target: str, parts: list[str]) -> bool:
    """Return whether the module path `parts` in `target` names `test`, or a case that a macro adds below it."""
    file = PurePosixPath(test.path)
    if file.match(target or "-"):
        return tuple(parts[: len(test.names)]) == test.names
    module = file.parent.name if file.name == "mod.rs" else file.stem
    return f"::{'::'.join([module, *test.names])}::" in f"::{'::'.join(parts)}::"


def _resolve_source_path(command_runner: CommandRunner, path: str) -> str:
    """Resolve `path`, which is relative to the workspace root. That may be above the working directory."""
    directories = [command_runner.checkout.working_directory, *command_runner.checkout.working_directory.parents]
    return command_runner.checkout.to_relative_path(
        str(next((directory / path for directory in directories if (directory / path).is_file()), path))
    )
