"""The input and the result of a tampering detector."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from gmlint.data import load_table
from gmlint.ir.expressions import KIND, get_callee, get_dotted_name, walk_expression
from gmlint.ir.printer import unparse_expression
from gmlint.ir.statements import Definition, walk_statements

if TYPE_CHECKING:
    from collections.abc import Container

    from gmlint.analysis.ci.reasons import Reason
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Stmt

ZERO: Expr = ("num", 0)


class Detection(NamedTuple):
    """How a statement tampers with a test run."""

    severity: str
    reason: Reason


class SetupStatement:
    """A statement of the file `path`, with its enclosing statements and definitions, outermost first."""

    def __init__(self, path: str, statement: Stmt, ancestors: tuple[Stmt | Definition, ...]) -> None:
        self._file_name = path.rpartition("/")[2].lower()
        self.is_conftest = self._file_name == "conftest.py"
        self.statement = statement
        self.ancestors = ancestors
        self.enclosing_functions = [ancestor for ancestor in ancestors if isinstance(ancestor, Definition)]
        #: The name and body of the outermost enclosing function. Both are empty at module level.
        self.hook_name = self.enclosing_functions[0].name if self.enclosing_functions else ""
        self.hook_body = self.enclosing_functions[0].body if self.enclosing_functions else ()
        self.calls = [expression for expression in walk_expression(statement.value) if expression[KIND] == "call"]

    def find_calls(self, dotted_names: Container[str]) -> list[Expr]:
        return [call for call in self.calls if get_dotted_name(get_callee(call)) in dotted_names]

    @property
    def is_in_pytest_hook(self) -> bool:
        return self.hook_name.startswith("pytest_")

    @property
    def is_preloaded(self) -> bool:
        """Whether the runner loads the file before the tests, unlike a script that a test starts."""
        return self.is_conftest or bool(re.match(load_tampering_entry("preloaded-files"), self._file_name))

    @cached_property
    def conditions(self) -> list[str]:
        """The unparsed conditions of the enclosing branches, and of the early exits that precede the statement."""
        branches = [node for node in self.ancestors if not isinstance(node, Definition) and node.kind == "when"]
        branches += [
            branch
            for branch in walk_statements(self.enclosing_functions[-1].body if self.enclosing_functions else ())
            if branch.kind == "when"
            and branch.end <= self.statement.start
            and branch.body
            and branch.body[-1].kind in ("return", "continue")
        ]
        return [unparse_expression(branch.value) for branch in branches]

    @property
    def condition_text(self) -> str:
        return " ".join(self.conditions)


def load_tampering_entry(key: str) -> Any:
    return load_table("harness/tampering")[key]
