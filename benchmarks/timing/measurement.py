"""Runs a command several times, and takes its median time and peak memory."""

import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from projects import ENV, Project

# A child's peak memory starts from its parent's, so the parent is a bare interpreter and not this one.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
LIBRARY = """
import gmlint, time
for _ in range({runs} + 1):
    start = time.perf_counter()
    gmlint.check("main..HEAD")
    print(time.perf_counter() - start)
"""
SECONDS_PER_COMMAND = 10
RSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10


@dataclass
class Cost:
    ms: float
    mib: float = 0

    def __str__(self):
        return f"{self.ms:,.1f} ms" + (f", {self.mib:.0f} MiB" if self.mib else "")


@dataclass
class BenchmarkRunner:
    directory: Path
    runs: int
    scale_divisor: int
    miss_count: int = 0
    project_count: int = 0

    def scale_count(self, count):
        return max(2, count // self.scale_divisor)

    def create_project(self, before, *commits):
        self.project_count += 1
        return Project(self.directory / str(self.project_count), before, commits)

    def record_result(self, is_met):
        self.miss_count += not is_met
        return "met" if is_met else "**missed**"

    def measure_gmlint(self, project, *arguments, **options):
        return self.measure_command(project, "gmlint", *arguments, **options)

    def measure_command(self, project, *command, stdin="", prepare=None):
        """The first run warms the caches, and counts only if there was time for no other."""
        costs, deadline = [], time.monotonic() + SECONDS_PER_COMMAND
        while len(costs) <= self.runs * (self.scale_divisor == 1) and time.monotonic() < deadline:
            if prepare:
                prepare()
            process = _run_command([sys.executable, "-S", "-c", LAUNCHER, *command], project, stdin)
            seconds, rss, status = process.stdout.split()
            if status not in ("0", "1") or "gmlint: error" in process.stderr:
                sys.exit(f"`{' '.join(command)}` failed, so its time means nothing:\n{process.stderr}")
            costs.append(Cost(float(seconds) * 1000, int(rss) / RSS_PER_MIB))
        costs = costs[1:] or costs
        return Cost(statistics.median(cost.ms for cost in costs), max(cost.mib for cost in costs))

    def measure_hook(self, project, event, path, before, after):
        """A hook's answer to one edit, each time in a new conversation so that nothing is remembered."""
        common = {"session_id": "timing", "cwd": str(project.path), "transcript_path": ""}
        edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.path / path)}}

        def start_conversation():
            project.clear_hook_state()
            project.write({path: before})
            _run_command(["gmlint", "hooks", "run"], project, json.dumps({**common, "hook_event_name": "SessionStart"}))
            project.write({path: after})

        payload = {**common, "hook_event_name": event, **(edit if event == "PostToolUse" else {})}
        return self.measure_gmlint(project, "hooks", "run", stdin=json.dumps(payload), prepare=start_conversation)

    def measure_library(self, project):
        """`gmlint.check()` in a process that has called it before."""
        times = _run_command([sys.executable, "-c", LIBRARY.format(runs=min(self.runs, 5))], project, "").stdout.split()
        return Cost(statistics.median(map(float, times[1:])) * 1000)


def _run_command(command, project, stdin):
    return subprocess.run(command, cwd=project.path, env=ENV, input=stdin, capture_output=True, text=True, check=True)
