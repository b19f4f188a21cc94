"""Runs git so that the user's configuration cannot alter its output and it never fetches."""

from __future__ import annotations

import os
import subprocess
import sys
import weakref
from contextlib import suppress

from gmlint.errors import GmlintError

#: The environment variables that tell git where a repository is.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")

_GLOBAL_OPTIONS = ("--no-replace-objects", "-c", "core.fsmonitor=false")
_FORCED_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
_UNSET_VARIABLES = ("GIT_DIFF_OPTS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
_ENCODING = sys.getfilesystemencoding()

MISSING_BLOBS_REMEDY = (
    "This clone lacks some file contents, and gmlint never uses the network. Run `git fetch --refetch --no-filter`, "
    "or clone without `--filter`. If it is not a partial clone, run `git fsck`."
)
_REMEDIES_BY_STDERR_TEXT = {
    "cannot change to": "Give `--project` a directory that exists.",
    "dubious ownership": "If you trust this repository, run `git config --global --add safe.directory PATH`.",
    "promisor remote": MISSING_BLOBS_REMEDY,
}


class NotARepositoryError(GmlintError):
    """Git ran in a directory that belongs to no repository."""


def decode_output(raw: bytes) -> str:
    """Decode git's output. Invalid bytes survive a round trip through `encode_input`."""
    return raw.decode(_ENCODING, "surrogateescape")


def encode_input(text: str) -> bytes:
    return text.encode(_ENCODING, "surrogateescape")


def split_nul_fields(output: bytes) -> list[str]:
    """Return the NUL-terminated fields of `-z` output."""
    return decode_output(output).split("\0")[:-1]


class GitProcess:
    """A running git command. It is terminated and reaped by `close`, or when this object is garbage collected."""

    def __init__(self, subcommand: str, popen: subprocess.Popen[bytes]) -> None:
        self.subcommand = subcommand
        self.popen = popen
        #: Set by `read_output`.
        self.stderr = b""
        self._finalizer = weakref.finalize(self, _terminate_process, popen, os.getpid())

    def read_output(self, stdin: bytes = b"", allowed_statuses: tuple[int, ...] = (0,)) -> bytes:
        """Send `stdin`, wait for the exit and return stdout. Raise if the status is not in `allowed_statuses`."""
        try:
            stdout, self.stderr = self.popen.communicate(stdin)
        finally:
            self.close()
        if self.popen.returncode not in allowed_statuses:
            raise self._build_error()
        return stdout

    def close(self) -> None:
        self._finalizer()

    def _build_error(self) -> GmlintError:
        lines = self.stderr.decode("utf-8", "replace").splitlines()
        errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
        detail = "; ".join((errors or lines)[-3:]) or f"exit status {self.popen.returncode}"
        cause = f"`git {self.subcommand}` failed: {detail}"
        if "not a git repository" in detail:
            return NotARepositoryError(cause, "Run gmlint inside a git repository, or name one with `--project DIR`.")
        remedies = (remedy for text, remedy in _REMEDIES_BY_STDERR_TEXT.items() if text in detail)
        return GmlintError(cause, next(remedies, "Fix what git reports, then run again."))


def _terminate_process(popen: subprocess.Popen[bytes], owner_pid: int) -> None:
    for pipe in filter(None, (popen.stdin, popen.stdout, popen.stderr)):
        # Closing flushes, which fails if git has already exited.
        with suppress(OSError):
            pipe.close()
    if os.getpid() == owner_pid:
        popen.terminate()
        popen.wait()
    else:
        # A forked worker leaves the process to its parent. With a return code, `Popen` does not try to reap it.
        popen.returncode = 0


def _find_executable() -> str:
    """Return the command for git. Windows would search the current directory first, which the repository controls."""
    if os.name != "nt":
        return "git"
    for directory in filter(os.path.isabs, os.get_exec_path()):
        for name in ("git.exe", "git"):
            if os.path.isfile(path := os.path.join(directory, name)):
                return path
    raise FileNotFoundError("git")


class Git:
    """Runs git in `directory`. A user's argument must follow `--` or be resolved by `Repository.find_commit`."""

    def __init__(self, directory: str, env: dict[str, str] | None = None) -> None:
        self.directory = directory
        self.env = {**(os.environ if env is None else env), **_FORCED_VARIABLES}
        for name in _UNSET_VARIABLES:
            self.env.pop(name, None)

    def with_environment(self, **variables: str) -> Git:
        """Return a copy that also sets `variables`, such as `GIT_INDEX_FILE`."""
        return Git(self.directory, {**self.env, **variables})

    def start(
        self, subcommand: str, *args: str, literal_pathspecs: bool = True, stderr: int = subprocess.PIPE
    ) -> GitProcess:
        """Start `subcommand` without waiting for it, so that several commands can run concurrently."""
        pathspec_option = "--literal-pathspecs" if literal_pathspecs else "--no-literal-pathspecs"
        try:
            command = [_find_executable(), "-C", self.directory, *_GLOBAL_OPTIONS, pathspec_option, subcommand, *args]
            popen = subprocess.Popen(
                command, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
            )
        except OSError as error:
            raise GmlintError(f"cannot start git: {error}", "Install git 2.25 or later and put it on PATH.") from None
        return GitProcess(subcommand, popen)

    def run(self, subcommand: str, *args: str, stdin: bytes = b"", allowed_statuses: tuple[int, ...] = (0,)) -> bytes:
        return self.start(subcommand, *args).read_output(stdin, allowed_statuses)

    def read_text(self, subcommand: str, *args: str, allowed_statuses: tuple[int, ...] = (0,)) -> str:
        """Return the decoded output of `subcommand` without its trailing newline."""
        return decode_output(self.run(subcommand, *args, allowed_statuses=allowed_statuses)).removesuffix("\n")
