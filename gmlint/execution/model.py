"""The data types that the modules of `prove` share."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from gmlint.findings import Span


@dataclass(frozen=True)
class NewTest:
    """A test that the change adds."""

    path: str
    #: The enclosing classes, suites or modules, then its own name. Empty for a whole file that gmlint cannot parse.
    names: tuple[str, ...]
    span: Span = field(compare=False)
    line: int

    @property
    def display_name(self) -> str:
        return " > ".join(self.names) or self.path


class Outcome(IntEnum):
    """A test's outcome. For a parametrized test, it is the maximum over the cases."""

    SKIPPED = 1
    PASSED = 2
    #: It could not be compiled, loaded or set up.
    BROKEN = 3
    #: Like `BROKEN`, but because a name that it uses does not exist.
    MISSING = 4
    FAILED = 5


@dataclass(frozen=True)
class CaseResult:
    """The result of one test in one run."""

    outcome: Outcome
    #: The runner's failure message.
    error: str = ""


@dataclass(frozen=True)
class CompileError:
    """A compiler diagnostic parsed from the output of the test command."""

    path: str
    line: int
    message: str
    #: Whether deleting the line fixes the error, as with an unused import.
    is_unused_code: bool = False


@dataclass
class RunResult:
    """One run of the test command."""

    status: int
    output: str
    results: dict[NewTest, CaseResult] = field(default_factory=dict)
    compile_errors: list[CompileError] = field(default_factory=list)
    #: Whether the runner verified that the code was loaded from the temporary checkout.
    is_source_verified: bool = False

    def add_result(self, test: NewTest, outcome: Outcome, error: str = "") -> None:
        if test not in self.results or self.results[test].outcome < outcome:
            self.results[test] = CaseResult(outcome, error)
