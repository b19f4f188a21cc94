"""Reads git objects through one long-lived `git cat-file --batch` process."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from typing import IO, NamedTuple

from gmlint.errors import GmlintError
from gmlint.limits import MAX_FILE_BYTES
from gmlint.vcs.git import Git, GitProcess, encode_input

#: Of a larger file, only the first `SAMPLE_BYTES` are read, to tell text from media.
MAX_BLOB_BYTES = MAX_FILE_BYTES.maximum
SAMPLE_BYTES = 8000
# A batch of requests that fits into an empty pipe is written without blocking, even while git waits for its replies
# to be read. That prevents a deadlock without a writer thread, which would make forking unsafe.
_MIN_PIPE_CAPACITY = 4096


class GitObject(NamedTuple):
    """A git object or a file on disk. If a blob's `size` exceeds `MAX_BLOB_BYTES`, `data` is truncated."""

    id: str
    kind: str
    size: int
    data: bytes


class ObjectReader:
    """Looks up objects by id or revision. A name is passed on stdin, so git never parses it as an option."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: GitProcess | None = None
        self._owner_pid = 0

    def start(self) -> GitProcess:
        # A forked worker must not share its parent's pipes.
        if self._process is None or self._owner_pid != os.getpid():
            # Nothing would drain a stderr pipe, so enough warnings would block git.
            self._process = self._git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
            self._owner_pid = os.getpid()
        return self._process

    def close(self) -> None:
        """Terminate the process. The next lookup starts a new one."""
        process, self._process = self._process, None
        if process:
            process.close()

    def get(self, name: str) -> GitObject | None:
        return None if "\n" in name or "\0" in name else self.get_all([name])[0]

    def get_all(self, names: list[str]) -> list[GitObject | None]:
        requests = [encode_input(name + "\n") for name in names]
        batch_size = max(1, _MIN_PIPE_CAPACITY // max(map(len, requests), default=1))
        objects: list[GitObject | None] = []
        try:
            while len(objects) < len(requests):
                objects += self._read_batch(requests[len(objects) : len(objects) + batch_size])
        except BaseException:
            # Unread replies would be attributed to the next request.
            self.close()
            raise
        return objects

    def _read_batch(self, requests: list[bytes]) -> list[GitObject | None]:
        """Return the replies to `requests`, up to and including the first truncated blob."""
        popen = self.start().popen
        assert popen.stdin and popen.stdout
        # If git has exited, reading the reply reports it.
        with suppress(OSError):
            popen.stdin.write(b"".join(requests))
            popen.stdin.flush()
        objects = []
        for request in requests:
            try:
                objects.append(git_object := _read_reply(popen.stdout))
            except EOFError:
                # The error message was discarded, so repeat the request in a process that raises with it.
                self._git.run("cat-file", "--batch", stdin=request)
                remedy = "Run `git fsck`, then run again."
                raise GmlintError("`git cat-file` stopped before it had answered", remedy) from None
            if git_object and len(git_object.data) < git_object.size:
                # Restarting is faster than draining the rest of the blob.
                self.close()
                break
        return objects


def _read_reply(stdout: IO[bytes]) -> GitObject | None:
    header = stdout.readline()
    if not header.endswith(b"\n"):
        raise EOFError
    *fields, last_field = header[:-1].decode("ascii", "replace").split(" ")
    if not last_field.isdigit():
        return None
    (object_id, kind), size = fields, int(last_field)
    data = stdout.read(SAMPLE_BYTES if size > MAX_BLOB_BYTES and kind == "blob" else size)
    # A newline terminates the content.
    if not stdout.read(1):
        raise EOFError
    return GitObject(object_id, kind, size, data)
