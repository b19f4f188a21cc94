"""Finds authorization checks that the change removed from a function, class or route that still exists."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    Expr,
    get_last_name,
    get_positional_arguments,
    walk_expression,
)
from gmlint.ir.statements import Stmt, iter_nested_definitions, walk_all_expressions

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion

    WordLists = dict[str, frozenset[str]]
    #: Maps the qualified name of each function, class or route to its guards, and each guard to its statement.
    GuardsByOwner = dict[tuple[str, ...], dict[str, Stmt]]

_DENIAL_STATUSES = (("num", 401), ("num", 403))
_MAX_GUARD_NAME_LENGTH = 59
_MAX_DENIAL_STATEMENTS = 4


class GuardRemoval(NamedTuple):
    """The first guard removed from `owner`, which is empty for the top level of the file."""

    owner: tuple[str, ...]
    name: str
    old_line_number: int


def iter_guard_removals(context: LintContext, old: FileVersion, new: FileVersion) -> Iterator[GuardRemoval]:
    if not _has_guard_literal(old) or not old.module or not new.module:
        return
    old_guards, new_guards = _index_guards(old), _index_guards(new)
    for owner, guards in old_guards.items():
        name = next((name for name in guards if name not in new_guards.get(owner, guards)), None)
        # A guard added to the same owner or to an enclosing one is a replacement.
        scopes = (owner[:length] for length in range(len(owner) + 1))
        if name is None or any(new_guards.get(scope, {}).keys() - old_guards.get(scope, {}).keys() for scope in scopes):
            continue
        line_number = _find_guard_line(old, guards[name], name)
        if line_number and not _is_delegated(context, new):
            yield GuardRemoval(owner, name, line_number)


def _normalize_name(text: str) -> str:
    return text.lower().replace("_", "")


def _has_guard_literal(version: FileVersion) -> bool:
    word_lists = load_word_lists("harden", version.dialect)
    literals = word_lists["guard-substrings"] | word_lists["guard-names"] | word_lists["denial-substrings"]
    return contains_any(_normalize_name(version.changed_text), literals | {"401", "403"})


def _find_guard_line(version: FileVersion, statement: Stmt, name: str) -> int:
    source = version.source
    for line_number in range(source.get_line_number(statement.start), source.get_line_number(statement.end - 1) + 1):
        if name in source.lines[line_number - 1] and version.is_line_changed(line_number):
            return line_number
    return 0


def _index_newly_guarded(context: LintContext) -> dict[str, str]:
    """Map each definition that gained a guard to its path. The key "" is a whole file or a middleware."""
    paths_by_name = {}
    for file_diff in context.file_diffs:
        if not (new := file_diff.new) or file_diff.role != SOURCE:
            continue
        word_lists = load_word_lists("harden", new.dialect)
        if contains_any(new.lowercase_changed_text, word_lists["guard-triggers"]) and new.module:
            old_guards = _index_guards(file_diff.old) if file_diff.old else {}
            for owner, guards in _index_guards(new).items():
                if guards.keys() - old_guards.get(owner, {}).keys():
                    is_middleware = contains_any(_normalize_name(" ".join(owner)), word_lists["middleware-substrings"])
                    paths_by_name["" if not owner or is_middleware else owner[-1]] = file_diff.path
    return paths_by_name


def _is_delegated(context: LintContext, version: FileVersion) -> bool:
    """Return whether a guard was added to a whole file, a middleware or a function that the added lines call."""
    paths_by_name = context.get_analysis(_index_newly_guarded)
    call_counts = Counter(re.findall(r"\b(\w++)\(", version.changed_text))
    # In the file that defines a function, one occurrence is its signature.
    return "" in paths_by_name or any(
        call_counts[name] > (path == version.path) for name, path in paths_by_name.items()
    )


def _index_guards(version: FileVersion) -> GuardsByOwner:
    guards_by_owner: GuardsByOwner = {}
    word_lists = load_word_lists("harden", version.dialect)
    stack: list[tuple[tuple[str, ...], Sequence[Stmt]]] = [((), version.module.body if version.module else ())]
    while stack:
        scope, body = stack.pop()
        guards_by_owner.setdefault(scope, {})
        for statement in body:
            owner = (*scope, name) if (name := _get_owner_name(statement)) else scope
            guards = guards_by_owner.setdefault(owner, {})
            for guard in _iter_statement_guards(statement, word_lists):
                guards.setdefault(guard, statement)
            stack.append((owner, [*statement.body, *statement.clauses]))
            for definition in iter_nested_definitions(statement):
                has_same_owner = definition is statement.definition or not definition.name
                stack.append((owner if has_same_owner else (*owner, definition.name), definition.body))
    return guards_by_owner


def _get_owner_name(statement: Stmt) -> str:
    """Return the name that `statement` defines, or the method and path of the route that it registers, or ""."""
    if statement.definition:
        return statement.definition.name
    for call in walk_expression(statement.value) if statement.kind == "expr" else ():
        if call[KIND] == "call" and "redirect" not in get_last_name(call).lower():
            path = next(iter(get_positional_arguments(call)), MISSING)
            if path[KIND] == "str" and path[LABEL].startswith("/"):
                return f"{get_last_name(call)} {path[LABEL]}"
    return ""


def _iter_statement_guards(statement: Stmt, word_lists: WordLists) -> Iterator[str]:
    """Yield the guards that take effect: on a definition, as a statement, or in a branch that denies access."""
    if statement.definition:
        signature = statement.definition.signature
        for expression in (*signature.decorators, *signature.bases, *[default for _, default in signature.parameters]):
            yield from _iter_guard_names(expression, word_lists)
    elif (
        statement.kind in ("expr", "assert")
        or _normalize_name(get_last_name(statement.target)) in word_lists["guard-list-variables"]
    ):
        yield from _iter_guard_names(statement.value, word_lists)
    elif statement.kind == "when" and len(statement.body) <= _MAX_DENIAL_STATEMENTS:
        denials = [str(node[LABEL]) for node in walk_all_expressions(statement.body) if _is_denial(node, word_lists)]
        if denials or any(nested.kind in ("raise", "return") for nested in statement.body):
            yield from [*_iter_guard_names(statement.value, word_lists), *denials][:1]


def _is_denial(expression: Expr, word_lists: WordLists) -> bool:
    if expression[KIND] in ("name", "attr"):
        return contains_any(_normalize_name(expression[LABEL]), word_lists["denial-substrings"])
    return expression in _DENIAL_STATUSES


def _iter_guard_names(expression: Expr, word_lists: WordLists) -> Iterator[str]:
    # Ruby and PHP name their filters in symbols and strings.
    for label in (node[LABEL] for node in walk_expression(expression) if node[KIND] in ("name", "attr", "str")):
        if len(label) <= _MAX_GUARD_NAME_LENGTH and " " not in label and "/" not in label:
            name = _normalize_name(label).rstrip("!?")
            if name in word_lists["guard-names"] or contains_any(name, word_lists["guard-substrings"]):
                yield label
