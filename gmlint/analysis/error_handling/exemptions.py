"""Recognizes the legitimate reasons for not propagating an error."""

from __future__ import annotations

from bisect import bisect_right

from gmlint.analysis.attached_comments import get_comments_above, get_comments_within
from gmlint.analysis.code_patterns import collect_calls, is_constant, is_logging, matches_name
from gmlint.analysis.comment_words import join_comment_words, split_comment_words
from gmlint.analysis.error_handling.dispositions import is_cleanup_call
from gmlint.analysis.error_handling.handlers import ErrorHandler, HandlerKind
from gmlint.analysis.statement_sites import StatementSite
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    MISSING,
    TRUE,
    Expr,
    get_children,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_all_expressions, walk_statements
from gmlint.words import split_words

_MIN_WORDS_IN_REASON = 2


def is_exempt(handler: ErrorHandler) -> bool:
    """Return whether `handler` may suppress its error without a finding."""
    return handler.kind is not HandlerKind.CONTEXT_EXIT and (
        is_in_finalizer(handler.site)
        or is_cleanup_only(handler)
        or is_failure_the_result(handler)
        or has_fallback(handler)
    )


def is_in_finalizer(site: StatementSite) -> bool:
    """Return whether `site` runs during shutdown or while another error propagates, and so cannot report an error."""
    word_lists = load_word_lists("swallow", site.file_version.dialect)
    first_words = [word for function in site.enclosing_functions for word in split_words(function.name)[:1]]
    if not word_lists["finalizer-words"].isdisjoint(first_words):
        words = split_words(site.function_name)
        return len(words) == 1 or not word_lists["resource-words"].isdisjoint(words[-1:])
    return any(
        clause.kind == "finally"
        or (clause.kind == "catch" and any(statement.kind == "raise" for statement in clause.body))
        for clause in site.enclosing_statements
    )


def is_cleanup_only(handler: ErrorHandler) -> bool:
    """Return whether `handler` guards only cleanup calls or an optional import."""
    statements = [
        statement
        for statement in walk_statements(handler.try_body)
        if statement.kind in ("expr", "return", "assign", "import")
    ]
    if any(statement.kind == "import" or _find_first_node(statement.value, "module") for statement in statements):
        return not has_guarded_write(handler)
    outermost_calls = (_find_first_node(statement.value, "call") for statement in statements)
    calls = [call for call in outermost_calls if call and not is_logging(call, handler.dialect)]
    reports_success = any(TRUE in walk_expression(value) for value in get_fallback_values(handler))
    return (
        handler.kind is not HandlerKind.FINALLY_CLAUSE
        and not reports_success
        and bool(calls)
        and all(is_cleanup_call(call, handler) for call in calls)
    )


def _find_first_node(expression: Expr, kind: str) -> Expr | None:
    return next((node for node in walk_expression(expression) if node[KIND] == kind), None)


def has_guarded_write(handler: ErrorHandler) -> bool:
    """Return whether `handler` guards a call that is made for its side effect, so that a failure loses data or work."""
    return any(is_write(call, handler.word_lists) for call in handler.guarded_calls)


def is_write(call: Expr, word_lists: dict[str, frozenset[str]]) -> bool:
    return not word_lists["write-verbs"].isdisjoint(split_words(get_last_name(call).removeprefix("file_"))[:1])


def is_probe(handler: ErrorHandler) -> bool:
    """Return whether `handler` guards an operation that is expected to fail sometimes and cannot be tested first."""
    probes = handler.word_lists["probes"]
    nodes = (node for statement in walk_statements(handler.try_body) for node in walk_expression(statement.value))
    if not any(node[KIND] in ("name", "attr") and matches_name(node, probes) for node in nodes):
        return False
    # Parsing a response does not exempt the request that fetched it.
    awaited = (
        get_operand(node)
        for node in walk_all_expressions(handler.try_body)
        if node[KIND] == "await" and get_children(node)
    )
    return all(matches_name(node, probes) for node in awaited) and not has_guarded_write(handler)


def get_fallback_values(handler: ErrorHandler) -> list[Expr]:
    """Return the values that `handler` returns or assigns in place of the result."""
    return [
        statement.value
        for statement in walk_statements(handler.body)
        if statement.kind in ("return", "assign") and statement.value != MISSING
    ]


def is_sentinel(value: Expr, word_lists: dict[str, frozenset[str]]) -> bool:
    """Return whether a caller can distinguish `value` from a real result."""
    if value[KIND] == "tuple":
        return FALSE in get_children(value)
    return value in (FALSE, ("num", -1)) or value[KIND] == "null" or matches_name(value, word_lists["sentinels"])


def is_failure_the_result(handler: ErrorHandler) -> bool:
    """Return whether the enclosing function tests whether an operation succeeds, or has an optional result."""
    site, word_lists = handler.site, handler.word_lists
    values = get_fallback_values(handler) or [
        statement.value for statement in _get_following_statements(handler)[:1] if statement.kind == "return"
    ]
    words = split_words(site.function_name)
    if not word_lists["best-effort-words"].isdisjoint(words[:1] + words[-1:]) or "or" in words[-2:-1]:
        return bool(values) or not has_guarded_write(handler)
    if not values or not all(is_sentinel(value, word_lists) for value in values):
        return False
    if not word_lists["predicate-words"].isdisjoint(words[:1] + words[-1:]) or site.function_name.endswith("?"):
        return True
    return FALSE in values and any(
        map(_is_true_result, walk_statements(site.function.body if site.function else site.siblings))
    )


def _is_true_result(statement: Stmt) -> bool:
    return statement.kind in ("return", "assign") and TRUE in (statement.value, *get_children(statement.value))


def _get_following_statements(handler: ErrorHandler) -> list[Stmt]:
    """Return what runs if `handler` falls through: the rest of each enclosing block, up to the function."""
    following: list[Stmt] = []
    start = handler.site.statement.start
    for ancestor in (*reversed(handler.site.ancestors), None):
        block = ancestor.body if ancestor else handler.site.siblings
        following += block[bisect_right(block, start, key=lambda statement: statement.start) :]
        if not isinstance(ancestor, Stmt):
            break
        start = ancestor.start
    return following


def has_fallback(handler: ErrorHandler) -> bool:
    """Return whether success exits early, so that the following code handles the failure by retrying or raising."""
    if not _has_success_exit(handler):
        return False
    following = _get_following_statements(handler)
    return (
        _is_in_infinite_loop(handler.site)
        or any(
            statement.kind == "raise"
            or (statement.kind == "return" and not is_constant(statement.value, handler.dialect))
            for statement in walk_statements(following)
        )
        or any(get_last_name(call) in handler.callees for call in collect_calls(following))
    )


def _has_success_exit(handler: ErrorHandler) -> bool:
    try_statement = handler.site.statement
    if try_statement.kind not in ("try", "with") or any(
        statement.kind == "return" for statement in walk_statements(handler.body)
    ):
        return False
    else_body = [statement for clause in try_statement.clauses if clause.kind == "else" for statement in clause.body]
    success_path = walk_statements([*handler.try_body, *else_body], enter_definitions=False)
    return any(statement.kind in ("return", "break") for statement in success_path)


def _is_in_infinite_loop(site: StatementSite) -> bool:
    parent = site.ancestors[-1] if site.ancestors else None
    return isinstance(parent, Stmt) and parent.kind == "while" and parent.value in (TRUE, MISSING)


def has_explanatory_comment(site: StatementSite, start: int, end: int) -> bool:
    """Return whether a comment gives a reason. Between `start` and `end` any words do; elsewhere only listed ones."""
    version, statement = site.file_version, site.statement
    word_lists = load_word_lists("swallow", version.dialect)
    comments = get_comments_within(version, start, end).lower()
    if contains_any(join_comment_words(comments), word_lists["invalid-reason-phrases"]):
        return False
    lines = [line.split("noqa")[0].split("pylint:")[0].split("eslint-")[0] for line in comments.split("\n")]
    words = [word for word in split_comment_words(" ".join(lines)) if word not in word_lists["filler-words"]]
    if len(words) >= _MIN_WORDS_IN_REASON or not word_lists["reason-words"].isdisjoint(words):
        return True
    if site.function and _is_documented_not_to_raise(site, site.function):
        return True
    nearby = get_comments_above(version, statement.start) + get_comments_within(version, statement.start, statement.end)
    has_reason_word = not word_lists["reason-words"].isdisjoint(split_comment_words(nearby))
    return has_reason_word or contains_any(join_comment_words(nearby), word_lists["no-raise-phrases"])


def _is_documented_not_to_raise(site: StatementSite, function: Definition) -> bool:
    version = site.file_version
    word_lists, documentation = load_word_lists("swallow", version.dialect), get_comments_above(version, function.start)
    if function.body and function.body[0].start > function.start:
        documentation += version.source.slice(function.start, function.body[0].start).partition("\n")[2]
    phrases = word_lists["no-raise-phrases"]
    if version.overlaps_change(function.start, function.start + 1):
        phrases |= word_lists["fallback-phrases"]
    return contains_any(join_comment_words(documentation), phrases)
