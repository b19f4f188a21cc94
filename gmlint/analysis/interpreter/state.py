"""The mutable state of one run of the abstract interpreter."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.ir.expressions import KIND, LABEL, MISSING

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.trace import Assertion, IneffectiveReason, StackFrame, Trace
    from gmlint.ir.expressions import AbstractValue
    from gmlint.ir.statements import Stmt


class ExitKind(Enum):
    """How control left a block before its end."""

    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()
    RAISE = auto()


class ExecutionState:
    """The state that the parts of the interpreter share during one run of one test. Its output goes to `trace`."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.framework = load_framework_model(trace.test.module.language.name)
        self.parameter_set: AbstractValue | None = None
        self.path_conditions: tuple[AbstractValue, ...] = ()
        #: Why no assertion at this point can fail the test, or None.
        self.ineffective_reason: IneffectiveReason | None = None
        #: The statements that called the active helpers, outermost first.
        self.caller_frames: tuple[StackFrame, ...] = ()
        self.current_frame: StackFrame | None = None
        #: The assertions of the current statement that are effective only if its promise is awaited.
        self.unawaited_assertions: list[Assertion] = []
        #: The value of the last statement that could raise: the subject of an expected exception.
        self.last_action: AbstractValue = MISSING
        #: Whether the test's own `raise` follows `last_action`.
        self.is_self_raised = False
        #: The result that the current statement last unwrapped.
        self.last_unwrapped: AbstractValue = MISSING
        #: The collection of the previous statement, if that is a loop that returns on finding an item.
        self.searched_collection: AbstractValue | None = None
        #: The number of exception handlers and context managers that enclose the current statement.
        self.handler_depth = 0
        #: How the last statement or block exited, or None if it completed normally.
        self.exit_kind: ExitKind | None = None
        #: The values that the current function has yielded.
        self.yielded_values: list[AbstractValue] = []
        #: Each `context` value that asserts on an exception which the rest of the test must raise, with its statement.
        self.expected_exceptions: list[tuple[AbstractValue, Stmt]] = []
        self.in_callback = False
        #: Whether the current statement runs during test collection.
        self.is_collecting = False

    @property
    def receives_test_context(self) -> bool:
        """Whether the first parameter of the test is the runner's context object."""
        return bool(self.framework.settings.get("has_context_parameter")) and not self.trace.test.suite.parametrizations

    @property
    def in_exception_handler(self) -> bool:
        """Whether the innermost path condition is that an exception was raised."""
        if not self.path_conditions:
            return False
        condition = self.path_conditions[-1]
        return condition[KIND] == "other" and condition[LABEL] == "raised"


class AssertionChain:
    """The state of a fluent assertion: the label of a `chain` value."""

    __slots__ = (
        "expected_call_count",
        "expects_rejection",
        "has_asserted",
        "is_async",
        "matcher",
        "negated",
        "stub_assertions",
        "subject",
    )

    def __init__(self, subject: AbstractValue) -> None:
        self.subject = subject
        self.negated = False
        #: Whether the result of the chain is a promise.
        self.is_async = False
        self.expects_rejection = False
        #: The name of a matcher that has been accessed and not yet called.
        self.matcher = ""
        self.has_asserted = False
        #: If the next link is a method of a mock, how often that method must have been called.
        self.expected_call_count: AbstractValue | None = None
        #: If the chain configures a mock and does not only verify one, the assertions that it has emitted.
        self.stub_assertions: list[Assertion] | None = None
