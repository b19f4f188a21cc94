"""Pickles traces in a forked worker for its parent process.

Tests and modules exist in both processes, so they are pickled by reference. Everything else is copied, except scopes,
which only tracing needs.
"""

from __future__ import annotations

import pickle
from io import BytesIO
from typing import TYPE_CHECKING, Any

from gmlint.analysis.interpreter.scopes import Closure
from gmlint.analysis.interpreter.suites import CollectedTest
from gmlint.ir.statements import Definition
from gmlint.parsing.module import ParsedModule

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.ir.statements import Signature, Stmt


def serialize_traces(traces: list[Trace], context: LintContext) -> bytes:
    test_indexes = {trace.test: index for index, trace in enumerate(traces)}
    tests_by_module = {test.module: test for test in test_indexes}

    def reduce_module(module: ParsedModule) -> tuple[Any, ...]:
        if module in tests_by_module:
            return getattr, (tests_by_module[module], "module")
        return ParsedModule, (module.path, context.parse_module(module.path, True) is module)

    buffer = BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {
        CollectedTest: lambda test: (CollectedTest, (test_indexes[test],)),
        ParsedModule: reduce_module,
        Definition: _reduce_definition,
        Closure: lambda closure: (Closure, (closure.function, None)),
    }
    pickler.dump((traces, context.get_unchanged_paths_read()))
    return buffer.getvalue()


def deserialize_traces(data: bytes, tests: list[CollectedTest], context: LintContext) -> list[Trace]:
    """Restore the result of `serialize_traces`. `tests` are the tests of the traces, in the same order."""
    lookups = {CollectedTest: tests.__getitem__, ParsedModule: context.parse_module}

    class TraceUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str, /) -> Any:
            constructor = super().find_class(module, name)
            return lookups.get(constructor, constructor)

    payload: tuple[list[Trace], list[str]] = TraceUnpickler(BytesIO(data)).load()
    traces, read_paths = payload
    # Redaction covers the files that this process has read, and a trace can quote any file that the worker read.
    for path in read_paths:
        context.read_source(path, True)
    return traces


def _reduce_definition(definition: Definition) -> tuple[Any, ...]:
    arguments = definition.name, definition.start, definition.end, definition.signature, definition.body
    return _restore_definition, arguments


def _restore_definition(name: str, start: int, end: int, signature: Signature, body: list[Stmt]) -> Definition:
    return Definition(name, start, end, lambda: signature, lambda range_filter: body)
