"""Compares the old and new versions of a function for error checks that were removed or never added."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import is_constant, is_logging, matches_name
from gmlint.analysis.error_handling import exemptions
from gmlint.analysis.error_handling.prefilter import get_status_check_literals
from gmlint.analysis.error_handling.results import ResultDisposition, ResultUse, ResultUseAnalysis
from gmlint.analysis.moves import MoveDetector, extract_changed_lines
from gmlint.analysis.statement_sites import StatementSite
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    get_children,
    get_last_name,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.error_handling.matching import NewRegion

_SIGNATURE_PATTERN = (
    r"(?m)(?:\b(?:def|fn|func|function|void)|^func \([^()]*\))\s+(\w+)|^\s*(?:\w+ )*(\w+)\([^()]*\)[^(){\n]*\{$"
)


class FunctionGroup:
    """The changed statements of the outermost functions with one name in a file version. The top level has no name."""

    def __init__(self, sites: Sequence[StatementSite]) -> None:
        self._sites = sites
        self.sites_by_offset = {site.statement.start: site for site in sites}
        self.first_site = sites[0]
        self.version = sites[0].file_version
        self.word_lists = load_word_lists("swallow", self.version.dialect)

    @cached_property
    def uses(self) -> list[ResultUse]:
        outermost = (site.enclosing_functions[0] for site in self._sites if site.enclosing_functions)
        functions = {id(function): function for function in outermost}.values()
        blocks = [(function.body, function.signature.return_type) for function in functions]
        top_level = [
            site.statement
            for site in self._sites
            if not site.ancestors and site.statement.kind not in ("def", "class") and site.statement.value[KIND] != "fn"
        ]
        return [
            use
            for body, return_type in blocks or [(top_level, "")]
            for use in ResultUseAnalysis(body, return_type, self.version.dialect).uses
        ]


def _group_sites(sites: Sequence[StatementSite]) -> dict[str, FunctionGroup]:
    production_sites = [site for site in sites if not site.is_test_code]
    groups: dict[str, list[StatementSite]] = {}
    for site in production_sites:
        groups.setdefault(site.outermost_function_name, []).append(site)
    # A function whose only changes are between its statements has no changed statement.
    for site in production_sites:
        statement = site.statement
        function: Definition | None = statement.definition if statement.kind == "def" else None
        function = function or (statement.value[LABEL] if statement.value[KIND] == "fn" else None)
        if function and function.name and not site.enclosing_functions:
            body_site = StatementSite(site.file_version, statement, (*site.ancestors, statement, function))
            groups.setdefault(function.name, [body_site])
    return {name: FunctionGroup(group) for name, group in groups.items()}


def match_function_groups(region: NewRegion) -> list[tuple[FunctionGroup | None, FunctionGroup]]:
    """Return each candidate function of `region` with its old version, if that can matter."""
    new_groups, old = _group_sites(region.sites), region.version.file_diff.old
    # Without a removed line, only a result that is explicitly suppressed can have lost its check.
    is_old_needed = old and new_groups and (old.changed_text or any(map(_has_suppressed_result, new_groups.values())))
    old_groups = _group_sites(region.old_region.sites) if is_old_needed else {}
    return [(old_groups.get(name), group) for name, group in new_groups.items() if name in region.function_names]


def _has_suppressed_result(group: FunctionGroup) -> bool:
    return any(use.disposition in (ResultDisposition.DEFAULTED, ResultDisposition.DISCARDED) for use in group.uses)


def iter_unchecked_uses(
    context: LintContext, old: FunctionGroup | None, new: FunctionGroup
) -> Iterator[tuple[StatementSite, ResultUse, ResultUse | None]]:
    """Yield each use in `new` that lost its check, with the old use, and each added one that discards an error."""
    new_checked, new_unchecked = _partition_uses(new.uses)
    old_checked, old_unchecked = _partition_uses(old.uses if old and new_unchecked else [])
    removed_checks = _count_surplus_callees(old_checked, new_checked)
    added_unchecked = _count_surplus_callees(new_unchecked, old_unchecked)
    old_use_by_callee = {use.callee: use for use in old_checked}
    old_bare_callees = {use.callee for use in old_unchecked if use.disposition is ResultDisposition.UNCHECKED}
    # Among several calls of one function, a changed one is reported first.
    for use in sorted(new_unchecked, key=lambda use: use.statement.start not in new.sites_by_offset):
        if added_unchecked[use.callee] <= 0 and use.callee not in old_bare_callees:
            continue
        added_unchecked[use.callee] -= 1
        site = new.sites_by_offset.get(use.statement.start)
        if removed_checks[use.callee] > 0 and added_unchecked[use.callee] >= 0:
            removed_checks[use.callee] -= 1
            if not _is_bare_call_to_changed_function(context, use):
                yield site or new.first_site, use, old_use_by_callee[use.callee]
        elif site and _is_added_discard(context, site, use):
            yield site, use, None


def _partition_uses(uses: Sequence[ResultUse]) -> tuple[list[ResultUse], list[ResultUse]]:
    return [use for use in uses if use.is_checked], [use for use in uses if not use.is_checked]


def _count_surplus_callees(uses: Sequence[ResultUse], other_uses: Sequence[ResultUse]) -> Counter[str]:
    return Counter(use.callee for use in uses) - Counter(use.callee for use in other_uses)


def _is_bare_call_to_changed_function(context: LintContext, use: ResultUse) -> bool:
    """Return whether `use` ignores the result of a function whose signature changed, which may no longer fail."""
    is_bare_call = use.disposition is ResultDisposition.UNCHECKED
    return is_bare_call and get_last_name(use.call) in context.get_analysis(_collect_changed_signature_names)


def _collect_changed_signature_names(context: LintContext) -> set[str]:
    return {
        name for groups in re.findall(_SIGNATURE_PATTERN, context.get_analysis(join_added_source)) for name in groups
    }


def _index_removed_lines(context: LintContext) -> MoveDetector[str]:
    return MoveDetector(context.file_diffs, extract_changed_lines)


def _is_added_discard(context: LintContext, site: StatementSite, use: ResultUse) -> bool:
    version, target = site.file_version, use.statement.target
    word_lists = load_word_lists("swallow", version.dialect)
    # At the top level of a file, an assignment to a blank identifier only asserts a type.
    if use.disposition is not ResultDisposition.DISCARDED or not site.ancestors:
        return False
    if is_ignorable(use, word_lists) or exemptions.is_in_finalizer(site):
        return False
    line = version.source.lines[version.source.get_line_number(use.statement.start) - 1]
    if line.strip() in context.get_analysis(_index_removed_lines):
        return False
    if target[KIND] == "tuple" and matches_name(
        get_children(target)[-1], load_word_lists("code", version.dialect)["blank-identifiers"]
    ):
        # Without type information, only the name of a call shows whether its last result is an error.
        is_fallible = not word_lists["fallible-words"].isdisjoint(split_words(get_last_name(use.call)))
        return is_fallible or exemptions.is_write(use.call, word_lists)
    return True


def is_ignorable(use: ResultUse, word_lists: dict[str, frozenset[str]]) -> bool:
    """Return whether the error of `use` is conventionally ignored."""
    is_cleanup = not word_lists["cleanup-calls"].isdisjoint(split_words(get_last_name(use.call)))
    return is_cleanup or matches_name(use.call, word_lists["ignorable-calls"] | word_lists["cleanup-calls"])


def find_removed_status_check(context: LintContext, old: FunctionGroup, new: FunctionGroup) -> tuple[Stmt, str] | None:
    """Return a removed `raise_for_status()` or status test whose response `new` still uses, and that variable."""
    function = new.first_site.function
    if not function or not (status_checks := list(_iter_status_checks(old))):
        return None
    literals, code = get_status_check_literals(old.word_lists), new.version.source.slice(function.start, function.end)
    if contains_any(code, literals) or contains_any(context.get_analysis(join_added_source), literals):
        return None
    for statement, variable in status_checks:
        # A function that now receives the response may check it.
        if re.search(rf"\b{re.escape(variable)}\b", code) and f"({variable}" not in new.version.changed_text:
            return statement, variable
    return None


def _iter_status_checks(group: FunctionGroup) -> Iterator[tuple[Stmt, str]]:
    """Yield each changed statement that raises for a failed response, and the variable that holds the response."""
    for statement in (site.statement for site in group.sites_by_offset.values()):
        is_condition = statement.kind == "when" and any(nested.kind == "raise" for nested in statement.body)
        members = group.word_lists["status-members" if is_condition else "raise-methods"]
        for node in walk_expression(statement.value) if is_condition or statement.kind == "expr" else ():
            match node:
                case ("attr", member, ("name", variable)) if member in members:
                    if not is_condition or not group.word_lists["response-words"].isdisjoint(split_words(variable)):
                        yield statement, variable


def find_removed_retry_raise(old: FunctionGroup, new: FunctionGroup) -> Stmt | None:
    """Return the removed `raise` after a retry loop that still catches the error of each attempt."""
    old_function, new_function = old.first_site.function, new.first_site.function
    if not old_function or not new_function or count_raises(new_function):
        return None
    new_tail, dialect = _get_statements_after_retry_loop(new_function), new.version.dialect
    if new_tail is None or not all(
        is_constant(statement.value, dialect) or is_logging(statement.value, dialect) for statement in new_tail
    ):
        return None
    old_tail = _get_statements_after_retry_loop(old_function) or ()
    return next((statement for statement in walk_statements(old_tail) if statement.kind == "raise"), None)


def _get_statements_after_retry_loop(function: Definition) -> Sequence[Stmt] | None:
    """Return what follows the first loop of `function` that returns from a `try`, or None if it has no such loop."""
    for index, loop in enumerate(function.body):
        if loop.kind in ("for", "while"):
            attempts = [statement for statement in walk_statements(loop.body) if statement.kind == "try"]
            if any(statement.kind == "return" for statement in walk_statements(attempts)):
                return function.body[index + 1 :]
    return None


def count_raises(function: Definition | None) -> int:
    return sum(statement.kind == "raise" for statement in walk_statements(function.body)) if function else 0


def join_added_source(context: LintContext) -> str:
    """Return the changed lines of all new production code, for substring searches."""
    versions = (file_diff.new for file_diff in context.file_diffs if file_diff.role == SOURCE)
    return "\n".join(version.changed_text for version in versions if version and version.language)
