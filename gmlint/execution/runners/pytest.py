"""pytest, through the plugin in `probe/`."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gmlint.errors import GmlintError
from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.model import NewTest, Outcome, RunResult

_OPTIONS = ("-p", "gmlint_pytest", "--continue-on-collection-errors", "--maxfail=0")


def run_tests(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    request_path = command_runner.checkout.temporary_directory / "tests.json"
    request_path.write_text(
        json.dumps(
            {
                "results_directory": str(command_runner.results_directory),
                "tests": [[test.path, *test.names] for test in tests],
            }
        )
    )
    # pytest treats the arguments after its own `--` as paths.
    separator_indexes = (
        index
        for index, argument in enumerate(command)
        if argument == "--" and any("pytest" in previous for previous in command[:index])
    )
    insert_index = next(separator_indexes, len(command))
    run = command_runner.run(
        [*command[:insert_index], *_OPTIONS, *command[insert_index:]], GMLINT_PROVE_TESTS=str(request_path)
    )
    records = [
        json.loads(line)
        for file in sorted(command_runner.results_directory.iterdir())
        for line in file.read_text().splitlines()
    ]
    for record in records:
        if record.get("test") is not None:
            run.add_result(tests[record["test"]], Outcome[record["outcome"]], record["error"])
        elif modules := record.get("external_modules"):
            raise GmlintError(
                f"the tests loaded `{modules[0]}` from outside the copy, so the base's source is not what ran",
                "Let the tests import it by name, not from a fixed path.",
            )
    # The plugin cannot verify the imports of a subprocess that a test starts.
    spawn_flags = [record["spawned"] for record in records if "spawned" in record]
    run.is_source_verified = bool(spawn_flags) and not any(spawn_flags)
    return run
