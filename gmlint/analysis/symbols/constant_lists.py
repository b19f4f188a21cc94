"""Finds the lists of constants that a change adds, and their duplicates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector
from gmlint.analysis.statement_sites import find_changed_sites
from gmlint.analysis.symbols.index import SymbolIndex, get_search_word, iter_statements_containing
from gmlint.config.roles import SOURCE
from gmlint.ir.expressions import KIND, LABEL, SEQUENCE_KINDS, get_children, get_last_name, walk_expression

if TYPE_CHECKING:
    from collections.abc import Iterator, Set

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.ir.statements import Stmt
    from gmlint.parsing.module import ParsedModule

    ConstantValues = frozenset[str | float]

_MIN_STRING_COUNT = 3
_MIN_NUMBER_COUNT = 4
# A list with no number above this is probably indexes or sample data.
_MAX_TRIVIAL_NUMBER = 16
# Testing for one added or removed item is quadratic, so only shorter lists are tested.
_MAX_EDITED_LENGTH = 100
_SEARCH_WORD_COUNT = 3


class ConstantList:
    """A literal sequence of strings or numbers in `statement`."""

    def __init__(self, file_version: FileVersion, statement: Stmt, values: ConstantValues) -> None:
        self.file_version = file_version
        self.statement = statement
        self.values = values
        self.location = file_version.path, statement.start
        words = filter(None, {get_search_word(str(value)) for value in values})
        self.search_words = sorted(words, key=lambda word: (-len(word), word))[:_SEARCH_WORD_COUNT]


def find_added_constant_lists(context: LintContext) -> list[ConstantList]:
    """Return the lists that the change adds. A list that moved, or gained or lost one item, is not added."""
    new_lists = [new for file_diff in context.file_diffs if file_diff.new for new in _iter_changed_lists(file_diff.new)]
    if not new_lists:
        return []
    old_lists = MoveDetector(context.file_diffs, lambda version: [old.values for old in _iter_changed_lists(version)])
    shortened = {subset for values in old_lists.counts for subset in _iter_subsets_without_one(values)}
    return [
        new
        for new in new_lists
        if not old_lists.consume(new.values)
        and new.search_words
        and new.values not in shortened
        and not any(subset in old_lists for subset in _iter_subsets_without_one(new.values))
    ]


def find_duplicate_list(
    index: SymbolIndex, new: ConstantList, added_locations: Set[tuple[str, int]]
) -> tuple[ParsedModule, Stmt] | None:
    """Return another statement that lists the values of `new`. Of two added lists, the later is the duplicate."""
    for module in index.iter_modules_containing(new.search_words, new.file_version.path, new.file_version.dialect):
        for statement, _ in iter_statements_containing(module, new.search_words[:1]):
            location = module.path, statement.start
            if (location not in added_locations or location < new.location) and new.values in _iter_values(statement):
                return module, statement
    return None


def _iter_subsets_without_one(values: ConstantValues) -> Iterator[ConstantValues]:
    return (values - {value} for value in values if len(values) < _MAX_EDITED_LENGTH)


def _iter_changed_lists(version: FileVersion) -> Iterator[ConstantList]:
    for site in find_changed_sites(version) if version.role == SOURCE else ():
        if not site.is_test_code:
            yield from (ConstantList(version, site.statement, values) for values in _iter_values(site.statement))


def _iter_values(statement: Stmt) -> Iterator[ConstantValues]:
    """Yield the values of each constant list in `statement`."""
    # `__all__` and `__slots__` describe their own module or class.
    if get_last_name(statement.target).startswith("__"):
        return
    for expression in walk_expression(statement.value):
        items = get_children(expression) if expression[KIND] in SEQUENCE_KINDS else ()
        kinds = {item[KIND] for item in items}
        if kinds == {"str"} or (kinds == {"num"} and any(item[LABEL] > _MAX_TRIVIAL_NUMBER for item in items)):
            values = frozenset(item[LABEL] for item in items)
            texts = list(map(str, values))
            # Command-line arguments, and single letters used as sample data, are not a source of truth.
            is_incidental = any(text.startswith("-") for text in texts) or max(map(len, texts)) < 2
            if len(values) >= (_MIN_STRING_COUNT if "str" in kinds else _MIN_NUMBER_COUNT) and not is_incidental:
                yield values
