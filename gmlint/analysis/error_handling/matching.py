"""Matches each changed error handler with its old version, which may be in another file."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import collect_calls
from gmlint.analysis.error_handling.dispositions import Disposition
from gmlint.analysis.error_handling.handlers import ErrorHandler, HandlerKind, find_handlers
from gmlint.analysis.error_handling.prefilter import find_all_candidate_lines
from gmlint.analysis.range_filters import make_line_filter
from gmlint.analysis.statement_sites import find_changed_sites, find_changed_sites_in_functions, iter_defined_functions
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.ir.expressions import (
    KIND,
    Expr,
    get_last_name,
    walk_expression,
)
from gmlint.matching import Matching
from gmlint.parsing.stripped_source import find_lines_containing

if TYPE_CHECKING:
    from collections.abc import Sequence, Set

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.matching import MatchKey


class NewRegion:
    """The changed statements of the functions of a new `version` that contain one of `line_indexes`."""

    def __init__(self, version: FileVersion, line_indexes: Sequence[int]) -> None:
        self.version = version
        self.function_names = _find_outermost_function_names(version, line_indexes)
        self.sites = find_changed_sites_in_functions(version, self.function_names)

    @cached_property
    def old_region(self) -> OldRegion:
        old = self.version.file_diff.old
        return OldRegion(old, self.function_names | _find_functions_with_removed_handlers(old))


def find_new_regions(context: LintContext) -> dict[FileDiff, NewRegion]:
    candidates = context.get_analysis(find_all_candidate_lines)
    return {version.file_diff: NewRegion(version, line_indexes) for version, line_indexes in candidates.items()}


def _find_outermost_function_names(version: FileVersion, line_indexes: Sequence[int]) -> set[str]:
    """Return the names of the outermost functions at `line_indexes`, and "" if one of the lines is in no function."""
    source, line_filter = version.source, make_line_filter(version.source, line_indexes)
    sites = [
        site
        for site in find_changed_sites(version, line_filter)
        if not site.enclosing_functions and site.statement.kind != "class"
    ]
    names, top_level_indexes = set(), set(line_indexes)
    for site, function in iter_defined_functions(sites):
        if function.name and line_filter(function.start, function.end):
            first_line, last_line = source.get_line_number(function.start), source.get_line_number(function.end - 1)
            top_level_indexes.difference_update(range(first_line - 1, last_line))
            if not site.is_test_code:
                names.add(function.name)
    top_level_filter = make_line_filter(source, top_level_indexes)
    if any(top_level_filter(site.statement.start, site.statement.end) and not site.is_test_code for site in sites):
        names.add("")
    return names


def _find_functions_with_removed_handlers(old: FileVersion | None) -> set[str]:
    """Return the names of the functions of `old` from which a handler may have moved."""
    if old is None or old.role != SOURCE or not old.language:
        return set()
    triggers = load_word_lists("swallow", old.dialect)["handler-triggers"]
    positions = find_lines_containing(old.changed_text.replace(" ", ""), triggers)
    indexes = [old.stripped_source.changed_indexes[position] for position in positions]
    code_indexes = [
        index for index in indexes if contains_any(old.stripped_source.lines[index].replace(" ", ""), triggers)
    ]
    return _find_outermost_function_names(old, code_indexes) if code_indexes else set()


class OldRegion:
    """The changed statements and handlers of the functions of an old `version` that are named in `function_names`."""

    def __init__(self, version: FileVersion | None, function_names: Set[str]) -> None:
        self.sites = find_changed_sites_in_functions(version, function_names) if function_names else []
        self.handlers = find_handlers(self.sites)

    @cached_property
    def propagating_calls(self) -> set[tuple[str, str]]:
        """The function name and callee of each call whose errors no catch-all handler suppressed."""
        calls = {
            (site.function_name, get_last_name(node))
            for site in self.sites
            for node in walk_expression(site.statement.value)
            if node[KIND] == "call"
        }
        for function in {id(site.function): site.function for site in self.sites if site.function}.values():
            calls.update((function.name, get_last_name(call)) for call in collect_calls(function.body))
        return calls - self.suppressed_calls

    @cached_property
    def suppressed_calls(self) -> set[tuple[str, str]]:
        return {
            (handler.site.function_name, callee)
            for handler in self.handlers
            if handler.is_catch_all and handler.disposition <= Disposition.RECOVERED
            for callee in handler.callees
        }


class HandlerChange:
    """A changed handler and its old version, which is None for an added handler."""

    def __init__(self, new: ErrorHandler, old: ErrorHandler | None, old_region: OldRegion) -> None:
        self.new = new
        self.old = old
        self.old_region = old_region

    @cached_property
    def newly_guarded_calls(self) -> list[Expr]:
        """The guarded calls whose errors used to propagate."""
        return [
            call
            for call in self.new.guarded_calls
            if (self.new.site.function_name, get_last_name(call)) in self.old_region.propagating_calls
        ]

    @property
    def stopped_propagating(self) -> bool:
        if self.old is None or self.old.disposition < Disposition.SIGNALED:
            return False
        if self.old.disposition is Disposition.RAISED:
            return self.new.disposition < Disposition.RAISED
        return self.new.disposition < Disposition.SIGNALED

    @property
    def suppresses_more(self) -> bool:
        """Whether the handler was added, catches more errors than it did, or became silent."""
        new, old = self.new, self.old
        if old is None:
            return not new.callees or any(
                (new.site.function_name, callee) not in self.old_region.suppressed_calls for callee in new.callees
            )
        was_visible = old.disposition in (Disposition.LOGGED, Disposition.RECOVERED)
        became_silent = was_visible and new.disposition is Disposition.SILENT
        return not self.stopped_propagating and (new.catch_scope > old.catch_scope or became_silent)


def _get_try_key(handler: ErrorHandler) -> tuple[Expr, ...]:
    return tuple(statement.key for statement in handler.try_body)


def _get_location(handler: ErrorHandler) -> tuple[FileDiff, str]:
    return handler.version.file_diff, handler.site.function_name


_MATCH_KEYS: tuple[MatchKey[ErrorHandler], ...] = (
    lambda handler: (_get_location(handler), _get_try_key(handler), handler.caught_types, handler.disposition),
    lambda handler: (_get_location(handler), _get_try_key(handler), handler.caught_types),
    lambda handler: (_get_location(handler), handler.callees, handler.caught_types),
    lambda handler: (handler.callees, handler.catch_scope, handler.disposition) if handler.callees else None,
    lambda handler: (_get_location(handler), handler.catch_scope, handler.disposition),
    lambda handler: (_get_location(handler), handler.callees),
    lambda handler: (handler.version.file_diff, _get_try_key(handler)) if handler.callees else None,
    lambda handler: None if handler.kind is HandlerKind.ERROR_CHECK else (_get_location(handler), handler.caught_types),
    lambda handler: None if handler.kind is HandlerKind.ERROR_CHECK else (_get_location(handler), handler.disposition),
    lambda handler: (
        handler.caught_types,
        handler.kind,
        handler.disposition,
        *[statement.kind for statement in handler.body],
    ),
)


def match_handlers(context: LintContext) -> list[HandlerChange]:
    """Return the changed handlers that may suppress an error, each with its old version."""
    regions = context.get_analysis(find_new_regions)
    new_handlers = [handler for region in regions.values() for handler in find_handlers(region.sites)]
    if not (candidates := list(filter(_can_suppress_error, new_handlers))):
        return []
    old_regions = {handler.version.file_diff: regions[handler.version.file_diff].old_region for handler in candidates}
    old_handlers: list[ErrorHandler] = []
    for file_diff in context.file_diffs:
        region = old_regions.get(file_diff) or OldRegion(
            file_diff.old, _find_functions_with_removed_handlers(file_diff.old)
        )
        old_handlers += region.handlers
    old_by_new = {new: old for old, new in Matching(old_handlers, new_handlers).match_by_keys(*_MATCH_KEYS).pairs}
    return [HandlerChange(new, old_by_new.get(new), old_regions[new.version.file_diff]) for new in candidates]


def _can_suppress_error(handler: ErrorHandler) -> bool:
    if handler.disposition is Disposition.FORWARDED:
        # This matters only if the handler used to raise, which requires a removed line.
        old = handler.version.file_diff.old
        return bool(old and old.changed_text)
    return handler.disposition < Disposition.FORWARDED
