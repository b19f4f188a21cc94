"""Finds the changed statements of a file version, with their enclosing functions and classes."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import has_decorator
from gmlint.analysis.range_filters import make_name_filter
from gmlint.analysis.word_lists import load_word_lists
from gmlint.config.roles import TEST
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, iter_nested_definitions

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence, Set

    from gmlint.analysis.file_diff import FileVersion
    from gmlint.ir.statements import RangeFilter

    Ancestors = tuple[Stmt | Definition, ...]


class StatementSite:
    """A statement of `file_version` with its `ancestors`, outermost first."""

    def __init__(self, file_version: FileVersion, statement: Stmt, ancestors: Ancestors) -> None:
        self.file_version = file_version
        self.statement = statement
        self.ancestors = ancestors

    @cached_property
    def enclosing_functions(self) -> list[Definition]:
        """The enclosing named functions, outermost first."""
        pairs = zip(self.ancestors, self.ancestors[1:], strict=False)
        return [
            inner
            for outer, inner in pairs
            if isinstance(inner, Definition) and inner.name and isinstance(outer, Stmt) and outer.kind != "class"
        ]

    @property
    def enclosing_statements(self) -> list[Stmt]:
        """The enclosing statements and clauses, outermost first."""
        return [ancestor for ancestor in self.ancestors if isinstance(ancestor, Stmt)]

    @property
    def function(self) -> Definition | None:
        return self.enclosing_functions[-1] if self.enclosing_functions else None

    @property
    def function_name(self) -> str:
        return self.function.name if self.function else ""

    @property
    def outermost_function_name(self) -> str:
        return self.enclosing_functions[0].name if self.enclosing_functions else ""

    @property
    def display_name(self) -> str:
        """The name of the enclosing function, or else of the file, quoted for a message."""
        return f"`{self.function_name or self.file_version.path.rpartition('/')[2]}`"

    @property
    def enclosing_class(self) -> Definition | None:
        """The class of which the statement is a direct member."""
        outer = self.ancestors[-2] if len(self.ancestors) > 1 else None
        return outer.definition if isinstance(outer, Stmt) and outer.kind == "class" else None

    @property
    def siblings(self) -> Sequence[Stmt]:
        """The statements of the enclosing block."""
        if self.ancestors:
            return self.ancestors[-1].body
        return self.file_version.module.body if self.file_version.module else ()

    @property
    def is_test_code(self) -> bool:
        """Whether the statement is test code, which some languages keep inside source files."""
        if self.file_version.role == TEST:
            return True
        decorator_names = load_word_lists("code", self.file_version.dialect)["test-attributes"]
        definitions = [
            *[ancestor for ancestor in self.ancestors if isinstance(ancestor, Definition)],
            self.statement.definition,
        ]
        return bool(decorator_names) and any(
            has_decorator(definition, decorator_names) for definition in definitions if definition
        )


def find_changed_sites(version: FileVersion | None, range_filter: RangeFilter | None = None) -> list[StatementSite]:
    """Like `FileVersion.changed_statements`, but code adjacent to a hunk counts in both versions or in neither.

    With `range_filter`, only the statements that it accepts are lowered.
    """
    return list(_iter_changed_sites(version, range_filter))


def _iter_changed_sites(version: FileVersion | None, range_filter: RangeFilter | None) -> Iterator[StatementSite]:
    if version is None or version.module is None:
        return
    data = version.source.data

    def is_selected(start: int, end: int) -> bool:
        if range_filter and not range_filter(start, end):
            return False
        following = data[end : end + 200]
        return version.overlaps_change(start, end + len(following) - len(following.lstrip()) + 1)

    yield from (
        StatementSite(version, statement, ancestors)
        for statement, ancestors in version.module.iter_statements(is_selected)
    )


def find_changed_sites_in_functions(version: FileVersion | None, names: Set[str]) -> list[StatementSite]:
    """Return the changed statements in the outermost functions called `names`. An empty name selects the whole file."""
    if version is None or "" in names:
        return find_changed_sites(version)
    sites, function_end, contains_name = [], 0, make_name_filter(version.source, names)

    def is_selected(start: int, end: int) -> bool:
        return start < function_end or contains_name(start, end)

    # A statement is yielded before its body is lowered, so `function_end` is set in time to select that body.
    for site in _iter_changed_sites(version, is_selected):
        if site.outermost_function_name in names:
            sites.append(site)
        elif not site.enclosing_functions:
            ends = [function.end for _, function in iter_defined_functions([site]) if function.name in names]
            function_end = max([function_end, *ends])
            sites += [site] * bool(ends)
    return sites


def iter_defined_functions(sites: Sequence[StatementSite]) -> Iterator[tuple[StatementSite, Definition]]:
    """Yield the named and anonymous functions that the statements of `sites` define."""
    for site in sites:
        if site.statement.kind != "class":
            block_ids = {
                id(expression[LABEL])
                for expression in walk_expression(site.statement.value)
                if expression[KIND] == "do"
            }
            yield from (
                (site, definition)
                for definition in iter_nested_definitions(site.statement)
                if id(definition) not in block_ids
            )
