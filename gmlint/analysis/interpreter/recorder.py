"""Records assertions, skips and mocks in the trace, under the current execution state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.marks import build_mark
from gmlint.analysis.interpreter.normalization import derive_predicates
from gmlint.analysis.interpreter.predicates import Predicate, is_contradiction
from gmlint.analysis.interpreter.trace import Assertion, IneffectiveReason
from gmlint.ir.expressions import KIND, MISSING, NULL, TRUE, get_children

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.analysis.interpreter.state import ExecutionState
    from gmlint.ir.expressions import AbstractValue


class TraceRecorder:
    """Turns predicates into assertions that carry the current call stack, path conditions and parameter set."""

    def __init__(self, state: ExecutionState) -> None:
        self._state = state
        self._trace = state.trace

    def emit_assertions(
        self, predicates: Sequence[Predicate], reason: IneffectiveReason | None = None, is_async: bool = False
    ) -> list[Assertion]:
        """Record and return an assertion for each of `predicates`. `reason` is why they are ineffective."""
        state = self._state
        if (
            len(predicates) == 1
            and predicates[0].subject[KIND] == "bool"
            and not reason
            and is_contradiction(predicates[0])
        ):
            return self.emit_failure()
        if state.is_self_raised and predicates and predicates[0].relation == "raises" and not predicates[0].negated:
            reason = reason or IneffectiveReason.SELF_RAISED
        state.is_self_raised = False
        if not state.current_frame:
            return []
        call_stack, reason = (*state.caller_frames, state.current_frame), state.ineffective_reason or reason
        assertions = [
            Assertion(predicate, self._trace, call_stack, state.path_conditions, reason, state.parameter_set)
            for predicate in predicates
        ]
        self._trace.assertions += assertions
        if is_async:
            state.unawaited_assertions += assertions
        return assertions

    def emit_fixture_assertions(self, predicates: Sequence[Predicate]) -> list[Assertion]:
        assertions = self.emit_assertions(predicates)
        for assertion in assertions:
            assertion.is_fixture_assertion = True
        return assertions

    def emit_stub_assertions(self, predicates: Sequence[Predicate]) -> list[Assertion]:
        """A mock that accepts only certain calls asserts on them, but only while the code under test makes them."""
        assertions = self.emit_assertions(predicates)
        for assertion in assertions:
            assertion.is_precondition = True
            self._trace.precondition_subjects.add(assertion.predicate.subject)
        return assertions

    def emit_failure(self) -> list[Assertion]:
        """Record an explicit failure. `if actual != expected: fail()` asserts the negation of its condition."""
        state = self._state
        conditions, in_handler = state.path_conditions, state.in_exception_handler
        state.path_conditions = conditions[:-1]
        predicates = []
        if in_handler:
            actions = get_children(conditions[-1])
            predicates = [Predicate("raises", action, negated=True) for action in actions if action != MISSING]
            self.record_implied(predicates)
        elif conditions:
            predicates = derive_predicates(conditions[-1], state.framework, negated=True)
        elif state.searched_collection:
            predicates = [Predicate("truthy", ("call", "", ("name", "found"), state.searched_collection))]
        predicates = [predicate for predicate in predicates if not is_contradiction(predicate)]
        # The default branch after several cases validates the test's own data.
        is_default_branch = len(conditions) > 2 and all(condition[KIND] == "not" for condition in conditions[-3:])
        emit = self.emit_fixture_assertions if is_default_branch else self.emit_assertions
        assertions = emit(predicates or [Predicate("fails", MISSING)])
        state.path_conditions = conditions
        return assertions

    def record_implied(self, predicates: Sequence[Predicate]) -> None:
        if not self._state.ineffective_reason and not self._state.path_conditions:
            self._trace.implied_keys.update(predicate.canonicalize().key for predicate in predicates)

    def record_unwrap(self, result: AbstractValue) -> AbstractValue:
        """Return `result`. It already represents its wrapped value, so unwrapping only implies that one exists."""
        self.record_implied(
            [
                Predicate("raises", result, negated=True),
                Predicate("eq", result, NULL, negated=True),
                Predicate(">", ("len", "", result), ("num", 0)),
            ]
        )
        self._state.last_unwrapped = result
        return result

    def record_skip(self, entry: str, call: AbstractValue, marker_name: str) -> None:
        """Record the mark that `entry`, of the framework's `skips` table, describes."""
        state = self._state
        assert state.current_frame
        module, statement = state.current_frame
        mark = build_mark(entry, call, marker_name, module, statement.start, statement.end)
        for condition in state.path_conditions:
            mark.condition = condition if mark.condition == TRUE else ("op", "and", condition, mark.condition)
        mark.parameter_set = state.parameter_set
        if not state.ineffective_reason:
            self._trace.marks.append(mark)

    def record_mock(self, installation: AbstractValue) -> None:
        """Record `installation`, a call or assignment that installs a mock."""
        if self._state.current_frame:
            self._trace.mocks.append((installation, self._state.current_frame))
