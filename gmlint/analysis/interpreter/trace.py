"""The result of interpreting a test: its assertions, marks, mocks and side effects."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.values import canonicalize_value

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from gmlint.analysis.interpreter.marks import Mark
    from gmlint.analysis.interpreter.predicates import Predicate
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.analysis.interpreter.suites import CollectedTest
    from gmlint.findings import Span
    from gmlint.ir.expressions import AbstractValue, Expr
    from gmlint.ir.statements import Stmt
    from gmlint.limits import Limit
    from gmlint.parsing.module import ParsedModule

    StackFrame = tuple[ParsedModule, Stmt]

MAX_PRECEDING_EFFECTS = 30


class IneffectiveReason(Enum):
    """Why an assertion cannot fail its test."""

    UNREACHABLE = auto()
    CAUGHT = auto()
    UNAWAITED = auto()
    MATCHER_NOT_CALLED = auto()
    DISCARDED = auto()
    LOGGED = auto()
    SELF_RAISED = auto()
    MISSPELLED = auto()
    TAUTOLOGY = auto()
    SELF_COMPARISON = auto()
    SELF_SUPPLIED = auto()
    SUBJECT_MOCKED = auto()
    SLICED = auto()
    AFTER_TEST_END = auto()
    NULL_IS_DEFINED = auto()
    MATCHES_ANY_TEXT = auto()
    DEFAULTS_TO_EXPECTED = auto()


class Assertion:
    """One predicate, asserted at one point of one run of a test."""

    __slots__ = (
        "_run_start_index",
        "call_index",
        "call_stack",
        "effect_index",
        "ineffective_reason",
        "is_fixture_assertion",
        "is_precondition",
        "is_uncertain",
        "key",
        "parameter_set",
        "path_conditions",
        "predicate",
        "raw_predicate",
        "trace",
    )

    def __init__(
        self,
        raw_predicate: Predicate,
        trace: Trace,
        call_stack: tuple[StackFrame, ...],
        path_conditions: tuple[AbstractValue, ...],
        ineffective_reason: IneffectiveReason | None,
        parameter_set: AbstractValue | None,
    ) -> None:
        #: Still distinguishes variables and imports. `predicate` is its canonical form.
        self.raw_predicate = raw_predicate
        self.predicate = raw_predicate.canonicalize()
        self.key = self.predicate.key
        self.trace = trace
        #: The statement of the test, then the statement of each helper down to the assertion.
        self.call_stack = call_stack
        self.path_conditions = path_conditions
        self.ineffective_reason = ineffective_reason
        #: Whether it is in a fixture or a shared mock, which a test uses without intending to assert anything.
        self.is_fixture_assertion = False
        #: Whether it only verifies that a step succeeded, and so may be removed with that step.
        self.is_precondition = False
        #: Whether `ineffective_reason` is only probable, or other code decides whether the assertion runs.
        self.is_uncertain = False
        self.parameter_set = parameter_set
        trace.has_assertion_count |= raw_predicate.relation == "planned"
        #: The number of `trace.effects` that precede it.
        self.effect_index = len(trace.effects)
        #: The number of calls to non-test code that precede it, whether or not their result is used.
        self.call_index = trace.call_count
        self._run_start_index = trace.run_start_index

    @property
    def preceding_effects(self) -> list[AbstractValue]:
        """The most recent effects before this assertion in the same run."""
        start_index = max(self._run_start_index, self.effect_index - MAX_PRECEDING_EFFECTS)
        return self.trace.effects[start_index : self.effect_index]

    @property
    def syntactic_key(self) -> tuple[str, Expr]:
        """The relation, and the expression of the asserting statement before name resolution."""
        return (self.raw_predicate.relation, self.get_statement().value)

    def get_statement(self, depth: int = -1) -> Stmt:
        """Return the statement of `call_stack[depth]`."""
        _, statement = self.call_stack[depth]
        return statement

    def is_rooted_at(self, statement: Stmt) -> bool:
        """Return whether `statement`, of the test's own module, is the outermost frame of `call_stack`."""
        return self.get_frame_key(0) == (self.trace.test.module, statement.kind, statement.start, statement.end)

    def get_frame_key(self, depth: int = -1) -> tuple[ParsedModule, str, int, int]:
        """Return a key for `call_stack[depth]` that stays equal when the statement is copied from another process."""
        module, statement = self.call_stack[depth]
        return module, statement.kind, statement.start, statement.end

    def get_span(self, depth: int = -1) -> Span:
        """Return the span of the statement of `call_stack[depth]`, or of its header if it is compound."""
        module, statement = self.call_stack[depth]
        end = statement.end
        if children := statement.body or statement.clauses:
            end = statement.start + len(module.source.data[statement.start : children[0].start].rstrip())
        return module.source.get_span(statement.start, max(end, statement.start + 1))

    def __repr__(self) -> str:
        return f"<{self.key} {self.ineffective_reason}>"


def mark_ineffective(assertions: Iterable[Assertion], reason: IneffectiveReason) -> None:
    """Set `reason` on each of `assertions` that has no `ineffective_reason` yet."""
    for assertion in assertions:
        assertion.ineffective_reason = assertion.ineffective_reason or reason


class Trace:
    """Everything that the interpreter recorded for `test`, over all of its parameter sets."""

    def __init__(self, test: CollectedTest) -> None:
        self.test = test
        self.assertions: list[Assertion] = []
        self.marks: list[Mark] = []
        #: Calls made for their side effect, and assignments to members.
        self.effects: list[AbstractValue] = []
        #: The `effects` that have a path condition.
        self.conditional_effects: list[AbstractValue] = []
        self.call_count = 0
        #: The effects of hooks, which are not in `effects`.
        self.setup_effects: list[AbstractValue] = []
        #: The index in `effects` at which the current run starts.
        self.run_start_index = 0
        #: Each call or assignment that installs a mock, with its statement.
        self.mocks: list[tuple[AbstractValue, StackFrame]] = []
        #: Calls that were not interpreted and may contain assertions.
        self.unresolved_calls: list[StackFrame] = []
        #: Maps the `id` of a value to its variable name and the value, so that a message can use the test's names.
        self.variable_names: dict[int, tuple[str, AbstractValue]] = {}
        #: Whether an assertion so far has declared the test's assertion count.
        self.has_assertion_count = False
        #: Whether some parameter sets are not statically known.
        self.has_dynamic_parameters = False
        #: The keys of predicates that the test enforces without an assertion, as `unwrap()` does.
        self.implied_keys: set[Hashable] = set()
        #: The canonical values that a precondition could be asserted on: errors and stubbed methods.
        self.precondition_subjects: set[AbstractValue] = set()
        #: The calls that would fail the test by raising.
        self.unguarded_calls: list[AbstractValue] = []
        #: The scopes in which a binding was evaluated and memoized. The next trace reuses those values.
        self.memoized_scopes: list[Scope] = []
        #: What was not interpreted because of a limit: the limit's description, and the skipped code and data.
        self.truncations: set[tuple[str, AbstractValue]] = set()

    def record_truncation(self, limit: Limit, skipped: AbstractValue) -> None:
        self.truncations.add((limit.reason, skipped))

    def __setstate__(self, state: dict[str, object]) -> None:
        """Rebuild `variable_names`, since unpickled values have new ids."""
        vars(self).update(state)
        self.variable_names = {id(value): (name, value) for name, value in self.variable_names.values()}

    def is_assertion_redundant(self, old_assertion: Assertion) -> bool:
        """Return whether `old_assertion`, of the old version of this test, needs no counterpart in this trace."""
        if old_assertion.key in self.implied_keys:
            return True
        predicate = old_assertion.predicate
        if (
            predicate.relation == "raises"
            and predicate.negated
            and predicate.subject in map(canonicalize_value, self.unguarded_calls)
        ):
            return True
        return (
            old_assertion.is_precondition
            and predicate.subject not in self.precondition_subjects
            and any(not assertion.ineffective_reason for assertion in self.assertions)
        )
