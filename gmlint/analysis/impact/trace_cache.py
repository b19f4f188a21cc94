"""Traces each test once, in parallel processes when there is enough work."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from time import process_time
from typing import TYPE_CHECKING

from gmlint.analysis.impact.import_resolver import HelperImportResolver
from gmlint.analysis.interpreter.tracer import trace_test
from gmlint.limits import get_exceeded
from gmlint.parallel import map_in_parallel

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.parsing.module import ParsedModule

    #: The tests of one file version, and its `is_new`.
    Batch = tuple[list[CollectedTest], bool]

# Parameter sets and helpers make a test's size a poor estimate of its cost, so tracing is first timed for this long.
_SAMPLING_SECONDS = 0.015
# For less work than this, starting a worker costs more than it saves.
_MIN_SECONDS_FOR_WORKERS = 0.02
# Enough for the workers to finish together, and few enough that shared helpers are seldom serialized twice.
_MAX_TASKS = 48


class TraceCache:
    """The trace of each test, computed on first use or in bulk by `trace_all`."""

    def __init__(self, context: LintContext, constants: set[str]) -> None:
        self._context = context
        self._import_resolvers = {is_new: HelperImportResolver(context, is_new, constants) for is_new in (False, True)}
        self._traces: dict[CollectedTest, Trace] = {}
        self._parent_pid = os.getpid()

    def get_trace(self, test: CollectedTest, is_new: bool) -> Trace:
        if test not in self._traces:
            self._traces[test] = self._trace_test(test, is_new)
        return self._traces[test]

    def trace_all(self, tests: Iterable[tuple[CollectedTest, bool]]) -> None:
        """Trace each (test, is_new) of `tests`.

        A file's variables are evaluated by the first test that reads them, and appear only in that trace. So each file
        starts with no memoized values and keeps its order, and a trace does not depend on the process that computed it.
        """
        _clear_memoized_values(self._traces.values())
        batches_by_module: dict[ParsedModule, Batch] = {}
        for test, is_new in sorted(tests, key=lambda entry: entry[0] not in self._traces):
            batches_by_module.setdefault(test.module, ([], is_new))[0].append(test)
        batches = sorted(batches_by_module.values(), key=_get_batch_size, reverse=True)
        if self._context.process_count > 1:
            self._trace_serially_while_cheap(batches)
        tasks = [batches[start::_MAX_TASKS] for start in range(min(len(batches), _MAX_TASKS))]
        results = map_in_parallel(self._run_task, tasks, self._context.process_count, self._context.change.close)
        for task, result in zip(tasks, results, strict=True):
            if isinstance(result, bytes):
                from gmlint.analysis.impact.serialization import deserialize_traces

                result = deserialize_traces(result, [test for batch, _ in task for test in batch], self._context)
            self._store_traces(result or self._trace_batches(task))

    def _trace_serially_while_cheap(self, batches: list[Batch]) -> None:
        """Trace and pop the last of `batches` until the estimated remaining time justifies workers."""
        start_time, traced_size = process_time(), 0
        # The first and largest batch takes the same time with any number of processes.
        parallelizable_size = sum(map(_get_batch_size, batches[1:]))
        while batches:
            tests, is_new = batches[-1]
            traces: list[Trace] = []
            batch_start_time = process_time()
            for test in tests:
                current_time = process_time()
                elapsed = current_time - start_time
                # An interrupted batch must be traced again from its start.
                overhead = _MIN_SECONDS_FOR_WORKERS + current_time - batch_start_time
                is_parallel_faster = elapsed * (parallelizable_size - traced_size) >= overhead * traced_size
                if elapsed >= _SAMPLING_SECONDS and is_parallel_faster:
                    _clear_memoized_values(traces)
                    return
                traces.append(self._trace_test(test, is_new))
                traced_size += test.end - test.start
            _clear_memoized_values(traces)
            self._store_traces(traces)
            batches.pop()

    def _run_task(self, task: list[Batch]) -> list[Trace] | bytes | None:
        """Return the traces of `task`, serialized if this is a worker, or None if the parent must trace it again."""
        exceeded_limits = get_exceeded()
        traces = self._trace_batches(task)
        if os.getpid() == self._parent_pid:
            return traces
        from gmlint.analysis.impact.serialization import serialize_traces

        # Serialization lowers function bodies, which can also exceed a limit.
        data = serialize_traces(traces, self._context)
        modules = (version.cached_module for version in self._context.file_versions)
        # Only the reporting process can record an exceeded limit, so it must trace that code itself.
        if get_exceeded() != exceeded_limits or any(module and module.exceeds_max_depth for module in modules):
            return None
        return data

    def _trace_batches(self, batches: list[Batch]) -> list[Trace]:
        traces = []
        for tests, is_new in batches:
            batch_traces = [self._trace_test(test, is_new) for test in tests]
            _clear_memoized_values(batch_traces)
            traces += batch_traces
        return traces

    def _trace_test(self, test: CollectedTest, is_new: bool) -> Trace:
        return trace_test(test, self._import_resolvers[is_new], self._is_assertion_name)

    def _store_traces(self, traces: list[Trace]) -> None:
        self._traces.update({trace.test: trace for trace in traces})

    def _is_assertion_name(self, name: str) -> bool:
        if name.lstrip("_").lower().startswith("assert") and not name.endswith(("Error", "Exception")):
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._context.policy.assertions)


def _clear_memoized_values(traces: Iterable[Trace]) -> None:
    for trace in traces:
        while trace.memoized_scopes:
            trace.memoized_scopes.pop().values.clear()


def _get_batch_size(batch: Batch) -> int:
    tests, _ = batch
    return sum(test.end - test.start for test in tests)
