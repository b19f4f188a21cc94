"""`go test`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.model import CompileError, NewTest, Outcome, RunResult

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_COMPILE_ERROR = re.compile(r"^(?:vet: )?(\S.*\.go):(\d+):\d+: (.*)", re.MULTILINE)


def run_tests(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    tests_by_id = {
        (_get_import_path(command_runner.checkout.root, test.path), "/".join(test.names).replace(" ", "_")): test
        for test in tests
    }
    insert_index = command.index("test") + 1
    run_filter = f"-run=^({'|'.join(sorted({test.names[0] for test in tests}))})$"
    run = command_runner.run([*command[:insert_index], "-json", "-count=1", run_filter, *command[insert_index:]])
    output_parts = []
    for line in run.output.splitlines(keepends=True):
        try:
            event = dict(json.loads(line))
        except (ValueError, TypeError):
            # Before Go 1.24 the compiler's errors are plain text.
            event = {"Output": line}
        output_parts.append(event.get("Output", ""))
        test_id = event.get("Package", ""), event.get("Test", "")
        if (test := tests_by_id.get(test_id)) and event["Action"] in _OUTCOMES:
            run.add_result(test, _OUTCOMES[event["Action"]])
    run.output = "".join(output_parts)
    run.compile_errors = [
        CompileError(
            command_runner.checkout.to_relative_path(path),
            int(line),
            message,
            is_unused_code=bool(re.match('".*not used', message)),
        )
        for path, line, message in _COMPILE_ERROR.findall(run.output)
    ]
    return run


def _get_import_path(root: Path, path: str) -> str:
    """Return the import path of the package that contains the file at `path`."""
    directories = PurePosixPath(path).parents
    for directory in directories:
        manifest = root / directory / "go.mod"
        if manifest.is_file() and (
            module := re.search(rb'module\s+"?([^\s"]+)"?\s*(//.*)?$', manifest.read_bytes(), re.M)
        ):
            return str(module[1].decode() / directories[0].relative_to(directory))
    return ""
