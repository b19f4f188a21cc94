"""Jest and Vitest, which write the same JSON report."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from gmlint.execution.command_runner import CommandRunner
from gmlint.execution.model import NewTest, Outcome, RunResult

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}


def run_jest(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    # Jest takes regular expressions. A dot matches any special character, and needs no quoting in any shell.
    files = [re.sub(r"[^\w-]", ".", name) for name in _list_file_names(tests)]
    options = ["--json", "--testLocationInResults", "--coverage=false", "--watchAll=false", "--watchman=false"]
    return _run_with_json_report(command_runner, [*command, *options], files, tests)


def run_vitest(command_runner: CommandRunner, command: Sequence[str], tests: list[NewTest]) -> RunResult:
    options = ["--reporter=json", "--includeTaskLocation", *([] if "--run" in command else ["--run"])]
    return _run_with_json_report(command_runner, [*command, *options], _list_file_names(tests), tests)


def _list_file_names(tests: list[NewTest]) -> list[str]:
    return sorted({PurePosixPath(test.path).name for test in tests})


def _run_with_json_report(
    command_runner: CommandRunner, command: list[str], files: list[str], tests: list[NewTest]
) -> RunResult:
    report_path = command_runner.results_directory / "report.json"
    run = command_runner.run([*command, f"--outputFile={report_path}", *files])
    by_file = defaultdict(list)
    for test in tests:
        by_file[test.path].append(test)
    for file in json.loads(report_path.read_bytes())["testResults"] if report_path.exists() else ():
        file_tests = by_file[command_runner.checkout.to_relative_path(file["name"])]
        by_name = {test.names: test for test in file_tests}
        by_line = {line: test for test in file_tests for line in range(test.span.line, test.span.end_line + 1)}
        for case in file["assertionResults"]:
            case_line = (case.get("location") or {}).get("line", 0)
            if matched_test := by_name.get(_get_qualified_name(case)) or by_line.get(case_line):
                run.add_result(
                    matched_test,
                    _OUTCOMES.get(case["status"], Outcome.SKIPPED),
                    "\n".join(case["failureMessages"] or ()),
                )
        if file["status"] == "failed" and not any(case["status"] in _OUTCOMES for case in file["assertionResults"]):
            for test in file_tests:
                run.add_result(test, Outcome.BROKEN, file["message"])
    return run


def _get_qualified_name(case: dict[str, Any]) -> tuple[str, ...]:
    return (*filter(None, case["ancestorTitles"]), case["title"])
