"""The symbols that a change adds, and those that it removes or changes incompatibly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.symbols.declarations import Symbol, iter_symbols
from gmlint.config.roles import SOURCE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion


class BreakingChange:
    """A function or class that was removed (no `new_overloads`), or whose overloads all require more arguments."""

    def __init__(self, old: Symbol, new_overloads: list[Symbol]) -> None:
        self.old = old
        self.new_overloads = new_overloads
        is_constructor = old.name in (*old.word_lists["constructors"], old.class_name)
        #: Set for a constructor, which is called by the name of its class.
        self.constructed_class = old.owner if is_constructor else None
        self.name = old.class_name if self.constructed_class else old.name


class SymbolDiff:
    """The symbols of production code that are new to the whole change, and its breaking changes."""

    def __init__(self, context: LintContext) -> None:
        self.breaking_changes: list[BreakingChange] = []
        old_names: set[tuple[str, str]] = set()
        candidates: list[Symbol] = []
        for file_diff in context.file_diffs:
            old_symbols = _find_changed_symbols(file_diff.old)
            old_names.update(symbol.qualified_name for symbol in old_symbols)
            self.breaking_changes += _find_breaking_changes(file_diff, old_symbols)
            candidates += _find_added_symbols(file_diff)
        removed = [change.old for change in self.breaking_changes if not change.new_overloads]
        removed_names = {symbol.name for symbol in removed}
        removed_definitions = {symbol.definition for symbol in removed if symbol.definition}
        #: Excludes the symbols that were only moved or renamed.
        self.added = [
            symbol
            for symbol in candidates
            if symbol.qualified_name not in old_names
            and symbol.name not in removed_names
            and symbol.definition not in removed_definitions
        ]


def _find_changed_symbols(version: FileVersion | None) -> list[Symbol]:
    if not version or version.role != SOURCE or version.file_diff.is_partial:
        return []
    if version.path.endswith((".pyi", ".d.ts")) or not version.module:
        return []
    return list(iter_symbols(version.module, version.overlaps_change))


def _find_added_symbols(file_diff: FileDiff) -> list[Symbol]:
    symbols = _find_changed_symbols(file_diff.new)
    if not (symbols and file_diff.old and file_diff.old.module):
        return symbols
    old_names = {symbol.qualified_name for symbol in iter_symbols(file_diff.old.module)}
    return [symbol for symbol in symbols if symbol.qualified_name not in old_names]


def _find_breaking_changes(file_diff: FileDiff, old_symbols: list[Symbol]) -> Iterator[BreakingChange]:
    old, new = file_diff.old, file_diff.new
    if old and new and old.path != new.path and file_diff.role == SOURCE and old.module:
        # Renaming a file removes all its top-level symbols from the old path.
        top_level = (symbol for symbol in iter_symbols(old.module) if symbol.definition and not symbol.class_name)
        yield from (BreakingChange(symbol, []) for symbol in top_level)
    elif old_symbols:
        yield from _compare_signatures(old_symbols, list(iter_symbols(new.module)) if new and new.module else [])


def _compare_signatures(old_symbols: list[Symbol], new_symbols: list[Symbol]) -> Iterator[BreakingChange]:
    overloads_by_name: dict[tuple[str, str], list[Symbol]] = {}
    for new in new_symbols:
        overloads_by_name.setdefault(new.qualified_name, []).append(new)
    broken_names = set()
    for old in old_symbols:
        if not old.definition or old.qualified_name in broken_names:
            continue
        overloads = overloads_by_name.get(old.qualified_name, [])
        if all(
            new.definition and not new.is_class and len(new.required_parameters) > len(old.required_parameters)
            for new in overloads
        ):
            broken_names.add(old.qualified_name)
            change = BreakingChange(old, overloads)
            if overloads or not change.constructed_class:
                yield change
