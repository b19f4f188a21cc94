"""Runs tasks in parallel, in forked processes that inherit the caller's state."""

from __future__ import annotations

import os
import threading
from functools import cache
from typing import TYPE_CHECKING, Generic, NoReturn, TypeVar

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

T = TypeVar("T")
R = TypeVar("R")

# The queue is a pipe with one byte for each batch, because reading one byte is atomic.
_MAX_BATCHES = 256
# Windows cannot wait on more processes.
_MAX_SPAWNED_PROCESSES = 61


def count_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def lower_process_priority() -> None:
    """Let the main process, which is on the critical path, run before this worker if the cores are oversubscribed."""
    os.nice(5)


def map_in_parallel(
    function: Callable[[T], R],
    tasks: Sequence[T],
    process_count: int,
    on_worker_exit: Callable[[], None],
    *,
    on_progress: Callable[[int], None] | None = None,
    is_picklable: bool = False,
) -> list[R]:
    """Return `function(task)` for each of `tasks`, in order. A free process takes the next, so put the longest first.

    The calling process counts towards `process_count`, runs the first task, and must have no other threads. It repeats
    any task whose result a worker fails to deliver, so exceptions propagate as usual. A forked worker calls
    `on_worker_exit` last. `on_progress` receives the number of finished tasks, in the calling process.

    Without `os.fork`, as on Windows, the tasks run serially unless `is_picklable` says that `function` and `tasks` can
    be sent to spawned processes.
    """
    results: dict[int, R] = {}
    if (process_count := min(process_count, len(tasks))) > 1:
        if hasattr(os, "fork"):
            results = _ForkedMap(function, tasks, on_worker_exit, on_progress).run(process_count)
        elif is_picklable:
            results = _map_in_spawned_processes(function, tasks, process_count, on_progress)
    for index, task in enumerate(tasks):
        if index not in results:
            results[index] = function(task)
            if on_progress:
                on_progress(len(results))
    return [results[index] for index in range(len(tasks))]


class _ForkedMap(Generic[T, R]):
    """One run of `map_in_parallel` with forked workers. Each sends all its results when the queue is empty."""

    def __init__(
        self,
        function: Callable[[T], R],
        tasks: Sequence[T],
        on_worker_exit: Callable[[], None],
        on_progress: Callable[[int], None] | None,
    ) -> None:
        import mmap

        self._function = function
        self._tasks = tasks
        self._on_worker_exit = on_worker_exit
        self._on_progress = on_progress
        self._results: dict[int, R] = {}
        #: Shared memory with one byte for each task, which is set when the task is finished.
        self._finished_flags = mmap.mmap(-1, len(tasks))
        #: The read end of each worker's result pipe, by process id.
        self._result_readers: dict[int, int] = {}
        self._queue_reader, queue_writer = os.pipe()
        os.write(queue_writer, bytes(range(1, min(len(tasks), _MAX_BATCHES))))
        os.close(queue_writer)
        # Only the parent keeps the write end open, so a read returns when the parent exits.
        self._liveness_reader, self._liveness_writer = os.pipe()

    def run(self, process_count: int) -> dict[int, R]:
        """Return the results that were delivered, by task index."""
        import pickle

        try:
            for _ in range(process_count - 1):
                if not self._start_worker():
                    break
            self._run_batch(0)
            self._drain_queue()
            for pid, reader in list(self._result_readers.items()):
                with open(reader, "rb", closefd=False) as pipe:
                    payload = pipe.read()
                if self._join_worker(pid) == 0 and payload:
                    self._results |= pickle.loads(payload)
            if self._on_progress:
                self._on_progress(len(self._results))
            return self._results
        finally:
            self._close()

    def _start_worker(self) -> bool:
        reader, writer = os.pipe()
        try:
            pid = os.fork()
        except OSError:
            # The system is out of processes or memory, so the running processes do all the tasks.
            os.close(reader)
            os.close(writer)
            return False
        if pid == 0:
            self._run_worker(reader, writer)
        os.close(writer)
        self._result_readers[pid] = reader
        return True

    def _run_worker(self, result_reader: int, result_writer: int) -> NoReturn:
        """Exits with `os._exit`, so that it neither returns into the parent's code nor flushes the parent's buffers."""
        exit_status = 1
        try:
            import pickle

            for descriptor in (result_reader, self._liveness_writer, *self._result_readers.values()):
                os.close(descriptor)
            _exit_with_parent(lambda: os.read(self._liveness_reader, 1))
            self._on_progress = None
            self._drain_queue()
            payload = pickle.dumps(self._results)
            self._on_worker_exit()
            with open(result_writer, "wb") as pipe:
                pipe.write(payload)
            exit_status = 0
        finally:
            os._exit(exit_status)

    def _drain_queue(self) -> None:
        while batch := os.read(self._queue_reader, 1):
            self._run_batch(batch[0])

    def _run_batch(self, batch_index: int) -> None:
        for index in range(batch_index, len(self._tasks), _MAX_BATCHES):
            self._results[index] = self._function(self._tasks[index])
            self._finished_flags[index] = 1
            if self._on_progress:
                self._on_progress(self._finished_flags[:].count(1))

    def _join_worker(self, pid: int) -> int:
        """Wait for a worker, and return its wait status."""
        os.close(self._result_readers.pop(pid))
        return os.waitpid(pid, 0)[1]

    def _close(self) -> None:
        for pid in list(self._result_readers):
            from signal import SIGKILL

            os.kill(pid, SIGKILL)
            self._join_worker(pid)
        for descriptor in (self._queue_reader, self._liveness_reader, self._liveness_writer):
            os.close(descriptor)
        self._finished_flags.close()


def _map_in_spawned_processes(
    function: Callable[[T], R], tasks: Sequence[T], process_count: int, on_progress: Callable[[int], None] | None
) -> dict[int, R]:
    """Return the results by task index, up to the first that is lost because a worker died."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    results: dict[int, R] = {}
    pool = ProcessPoolExecutor(
        min(process_count, _MAX_SPAWNED_PROCESSES), get_context("spawn"), _initialize_spawned_worker
    )
    try:
        for index, result in enumerate(pool.map(function, tasks, chunksize=2)):
            results[index] = result
            if on_progress:
                on_progress(len(results))
    except BrokenExecutor:
        # `map_in_parallel` repeats the remaining tasks.
        return results
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _initialize_spawned_worker() -> None:
    import signal
    from multiprocessing import parent_process

    # Ctrl-C reaches every process, and the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := parent_process():
        _exit_with_parent(parent.join)


def _exit_with_parent(wait_for_parent: Callable[[], object]) -> None:
    """Terminate this worker when `wait_for_parent` returns. Unlike a signal handler, this also covers SIGKILL."""

    def wait_and_exit() -> None:
        wait_for_parent()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
