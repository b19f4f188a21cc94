"""Measures the speed and memory targets."""

import sys

from editor import measure_keystrokes
from scaling import TESTS, build_lines_added
from sources import PYTHON, build_unchanged_files

# With five lines to a test, a file of 500 lines.
COUNT = 100
OLD_TESTS, NEW_TESTS = (PYTHON.build_test_file(0, range(COUNT), weakened) for weakened in ([], [COUNT // 2]))


def build_rows(runner):
    yield "Target", "Measured", "Limit", ""
    for name, value, limit, unit in _measure_targets(runner):
        yield name, f"{value:,.2f}{unit}", f"{limit:,.4g}{unit}", runner.record_result(value <= limit)


def _measure_targets(runner):
    files = PYTHON.build_module(0, COUNT)
    small, large = (
        runner.create_project(build_unchanged_files(runner.scale_count(count)) | files) for count in (200, 20_000)
    )
    python = runner.measure_command(small, sys.executable, "-c", "pass").ms
    for name, project, limit in (("200", small, 6), ("20,000", large, 8)):
        measure_hook = runner.measure_hook(project, "PostToolUse", TESTS, OLD_TESTS, NEW_TESTS)
        yield f"edit hook, {name} files, over `python -c pass` ({python:.1f} ms)", measure_hook.ms / python, limit, "x"
    yield (
        "language server, one edit",
        measure_keystrokes(small, TESTS, (OLD_TESTS, NEW_TESTS), runner.runs).ms,
        20,
        " ms",
    )

    large.write(PYTHON.build_module(0, COUNT, edited=True))
    yield "`--deep`, 20,000 files", runner.measure_gmlint(large, "--deep").ms, 1000, " ms"

    count = runner.scale_count(100)
    history = runner.create_project(
        PYTHON.build_modules(count, 40), *(PYTHON.build_module(n, 40, edited=True) for n in range(count))
    )
    audit, one = runner.measure_gmlint(history, "audit", "main..HEAD"), runner.measure_gmlint(history, "HEAD~..HEAD")
    yield f"`audit` of {count} commits, over `check` for each", audit.ms / (count * one.ms), 1 / 3, "x"
    yield "peak memory, one commit", one.mib, 60, " MiB"
    many = runner.create_project(*build_lines_added(runner.scale_count(100_000)))
    yield "peak memory, 100,000 changed lines", runner.measure_gmlint(many, "main..HEAD").mib, 400, " MiB"
