"""Real git repositories, and the installed command to run in them."""

import faulthandler
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
_SCRUBBED = ("GIT_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT", "CLAUDE_", "GROK_")
_SCRUBBED += ("TF_BUILD", "BUILD_", "SYSTEM_PULLREQUEST_", "BITBUCKET_", "BUILDKITE", "CIRCLE")
_SCRUBBED += ("JENKINS_", "CHANGE_", "BRANCH_", "TAG_NAME", "CODEBUILD_", "TEAMCITY_", "TRAVIS")
_HANG_SECONDS = 120


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.out = process.stdout.decode("utf-8", "replace")
        self.err = process.stderr.decode("utf-8", "replace")

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """The rule of each finding, in order, from a run with `--format json`."""
        return [finding["rule"] for finding in self.json["findings"]]

    def __repr__(self):
        return f"status {self.status}\n{self.out}\n{self.err}"


def run_command(*arguments, cwd=None, env=None, stdin=b"", program="gmlint"):
    """Runs a program of this environment. `env` adds variables."""
    process = subprocess.run(
        [shutil.which(program, path=BIN) or program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        timeout=300,
    )
    result = Result(process)
    if program in ("gmlint", "godmode"):
        assert "Traceback (most recent call last)" not in result.err, result
    return result


class Repo:
    def __init__(self, path):
        self.path = path

    def git(self, *arguments, check=True):
        process = subprocess.run(["git", *map(str, arguments)], cwd=self.path, capture_output=True)
        assert not (check and process.returncode), process.stderr.decode()
        return process.stdout.decode("utf-8", "surrogateescape").strip()

    def write(self, files):
        """Writes text or bytes to each path, exactly as given. None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        """Writes the files, commits everything and returns the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, cwd=".", **options):
        """Runs the installed `gmlint` here, or in a subdirectory."""
        return run_command(*arguments, cwd=self.path / cwd, **options)

    def check(self, *arguments, **options):
        return self.run("check", "--format", "json", *arguments, **options)


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    """No test sees the CI that runs it, or the user's git settings."""
    home = tmp_path_factory.mktemp("settings")
    (home / "gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
        f"[core]\nexcludesFile = {home.as_posix()}/none\nattributesFile = {home.as_posix()}/none\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_SCRUBBED) or name in ("CI", "NO_COLOR", "FORCE_COLOR", "PYTEST_ADDOPTS"):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
        patch.setenv("PATH", str(BIN), prepend=os.pathsep)
        yield


@pytest.fixture
def make_repo(tmp_path):
    """Makes a repository with no commit, on the branch `main`. Further arguments go to `git init`."""

    def create_repo(name="repo", *arguments):
        repo = Repo(tmp_path / name)
        repo.path.mkdir(parents=True)
        repo.git("init", "--quiet", *arguments)
        return repo

    return create_repo


@pytest.fixture
def repo(make_repo):
    return make_repo()


@pytest.fixture
def cli(tmp_path):
    """Runs the installed `gmlint`, by default in a directory that is not a repository."""
    return lambda *arguments, cwd=tmp_path, **options: run_command(*arguments, cwd=cwd, **options)


@pytest.fixture
def rounds(record_property):
    """A fuzzer's inputs, as seeds with their generators: `count` of them, and more until GMLINT_FUZZ_SECONDS are up."""
    seconds = float(os.environ.get("GMLINT_FUZZ_SECONDS", "0"))
    first, input_count = int(os.environ.get("GMLINT_FUZZ_SEED", "0")), 0

    def generate_seeds(count):
        nonlocal input_count
        end = time.monotonic() + seconds
        while input_count < count or time.monotonic() < end:
            seed, input_count = first + input_count, input_count + 1
            faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True, file=sys.__stderr__)
            yield seed, random.Random(seed)

    yield generate_seeds
    faulthandler.cancel_dump_traceback_later()
    record_property("fuzzed", f"{input_count:,} inputs, seeds {first} to {first + input_count - 1}")


def pytest_terminal_summary(terminalreporter):
    # Pytest files the report of a teardown that went well under no name.
    for report in terminalreporter.getreports(""):
        if input_count := dict(report.user_properties).get("fuzzed"):
            terminalreporter.line(f"{report.nodeid}: {input_count}")
