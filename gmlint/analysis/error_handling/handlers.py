"""Finds the code that intercepts errors, in every form that the supported languages have."""

from __future__ import annotations

from bisect import bisect_left
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import (
    collect_calls,
    collect_names,
    is_logging,
    matches_name,
    strip_await,
    uses_any_name,
)
from gmlint.analysis.error_handling.dispositions import Disposition, classify_disposition, is_call_to
from gmlint.analysis.statement_sites import StatementSite, iter_defined_functions
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    get_positional_arguments,
    make_expression,
    replace_children,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


_MIN_TYPES_FOR_BROAD_SCOPE = 4
_MAX_STATEMENTS_BEFORE_CHECK = 3


class CatchScope(IntEnum):
    """How many errors a handler catches, in increasing order."""

    SPECIFIC = auto()
    #: A whole category, such as I/O errors.
    BROAD = auto()
    ALL = auto()


class HandlerKind(Enum):
    """The construct that intercepts the error."""

    #: A `catch` clause, an error callback or a suppressing context manager.
    CATCH_CLAUSE = auto()
    #: A test of an error value.
    ERROR_CHECK = auto()
    #: A `finally` clause that jumps out of its block.
    FINALLY_CLAUSE = auto()
    #: The exit method of a context manager that returns true.
    CONTEXT_EXIT = auto()


class ErrorHandler:
    """`body` runs when `try_body` fails, with the error in `error_variables`."""

    def __init__(
        self,
        site: StatementSite,
        byte_range: tuple[int, int],
        try_body: Sequence[Stmt],
        body: Sequence[Stmt],
        error_variables: frozenset[str] = frozenset(),
        caught_types: Sequence[Expr] = (),
        kind: HandlerKind = HandlerKind.CATCH_CLAUSE,
    ) -> None:
        self.site = site
        self.version = site.file_version
        self.dialect = site.file_version.dialect
        self.start, self.end = byte_range
        self.try_body = try_body
        self.body = body
        self.error_variables = error_variables - {"_"}
        self.caught_types = tuple(map(get_last_name, caught_types))
        self.kind = kind
        self.word_lists = _load_site_word_lists(site)

    @cached_property
    def catch_scope(self) -> CatchScope:
        types = self.caught_types
        if not types or not self.word_lists["catch-all-types"].isdisjoint(types):
            return CatchScope.ALL
        is_broad = len(types) >= _MIN_TYPES_FOR_BROAD_SCOPE or not self.word_lists["broad-types"].isdisjoint(types)
        return CatchScope.BROAD if is_broad else CatchScope.SPECIFIC

    @property
    def is_catch_all(self) -> bool:
        return self.catch_scope is CatchScope.ALL

    @cached_property
    def disposition(self) -> Disposition:
        return classify_disposition(self)

    @cached_property
    def guarded_calls(self) -> list[Expr]:
        """The calls in `try_body`, except log calls."""
        return [call for call in collect_calls(self.try_body) if not is_logging(call, self.dialect)]

    @cached_property
    def callees(self) -> frozenset[str]:
        return frozenset(map(get_last_name, self.guarded_calls))

    @property
    def caught_description(self) -> str:
        type_names = " and ".join(f"`{name}`" for name in self.caught_types if name)
        return "every error" if self.is_catch_all else type_names or "some errors"

    @property
    def guarded_description(self) -> str:
        name = next(filter(None, map(get_last_name, self.guarded_calls)), "")
        return f"`{name}`" if name else "the code that it guards"

    @property
    def fingerprint_key(self) -> str:
        return " ".join([self.site.function_name, *self.caught_types, *sorted(self.callees)])


def find_handlers(sites: Sequence[StatementSite]) -> list[ErrorHandler]:
    handlers: list[ErrorHandler] = []
    for site in sites:
        statement = site.statement
        if statement.kind == "try":
            handlers += _iter_try_clauses(site)
        elif statement.kind == "if":
            handlers += _iter_error_checks(site)
        elif statement.kind == "return" and statement.value == TRUE and _is_in_unconditional_exit(site):
            handlers.append(ErrorHandler(site, (statement.start, statement.end), (), (), kind=HandlerKind.CONTEXT_EXIT))
        calls = (node for node in walk_expression(statement.value) if node[KIND] == "call")
        handlers += filter(None, (_match_handler_call(site, call) for call in calls))
    handlers += _iter_panic_recoveries(sites)
    return [handler for handler in handlers if not handler.site.is_test_code]


def is_error_name(name: str, word_lists: dict[str, frozenset[str]]) -> bool:
    return name[:1].islower() and name.lower().rstrip("0123456789").endswith(tuple(word_lists["error-name-suffixes"]))


def collect_parameter_names(function: Definition, first_index: int = 0) -> frozenset[str]:
    return frozenset(
        name for target, _ in function.signature.parameters[first_index:] for name in collect_names(target)
    )


def _load_site_word_lists(site: StatementSite) -> dict[str, frozenset[str]]:
    return load_word_lists("swallow", site.file_version.dialect)


def _make_block(statement: Stmt, expression: Expr) -> list[Stmt]:
    """Return a block that evaluates `expression` at the location of `statement`."""
    return [Stmt("expr", statement.start, statement.end, expression)]


def _iter_try_clauses(site: StatementSite) -> Iterator[ErrorHandler]:
    try_body, is_fully_handled = site.statement.body, False
    for clause in site.statement.clauses:
        if clause.kind == "catch":
            variables, types = collect_names(clause.target), get_children(clause.value)
            handler = ErrorHandler(site, (clause.start, clause.end), try_body, clause.body, variables, types)
            is_fully_handled |= handler.is_catch_all and not any(
                statement.kind == "raise" for statement in walk_statements(clause.body)
            )
            yield handler
        elif clause.kind == "finally" and not is_fully_handled and (jump := _find_jump(clause.body)):
            yield ErrorHandler(site, (jump.start, jump.end), try_body, (), kind=HandlerKind.FINALLY_CLAUSE)


def _is_in_unconditional_exit(site: StatementSite) -> bool:
    """Return whether `site` is directly in the exit method of a context manager that never reads the error."""
    function = site.function
    if not function or site.ancestors[-1] is not function:
        return False
    parameters = collect_parameter_names(function, first_index=1)
    return function.name in _load_site_word_lists(site)["context-exit-methods"] and not any(
        uses_any_name(statement.value, parameters) for statement in walk_statements(function.body)
    )


def _find_jump(body: Sequence[Stmt]) -> Stmt | None:
    """Return the first statement that jumps out of `body`."""
    statements = list(walk_statements(body, enter_definitions=False))
    has_loop = any(statement.kind in ("for", "while") for statement in statements)
    jump_kinds = ("return",) if has_loop else ("return", "break", "continue")
    return next((statement for statement in statements if statement.kind in jump_kinds), None)


def _iter_error_checks(site: StatementSite) -> Iterator[ErrorHandler]:
    """Yield the clauses of the forms `if err != nil`, `if (err)` and `Err(e) =>`."""
    word_lists = _load_site_word_lists(site)
    for clause in (clause for clause in site.statement.clauses if clause.kind == "when"):
        match clause.value:
            case ("name", name) | ("op", "!=", ("name", name), ("null", None)) if is_error_name(name, word_lists):
                variables = frozenset([name])
                try_body = _find_error_source(site, variables)
                if any(matches_name(call, word_lists["recover-calls"]) for call in collect_calls(try_body)):
                    continue
            case ("op", _, subject, pattern) if is_call_to(pattern, word_lists["error-constructors"]):
                if not all(map(_is_irrefutable, get_arguments(pattern))):
                    continue
                variables = collect_names(make_expression("tuple", "", get_arguments(pattern)))
                try_body = _make_block(clause, subject)
            case _:
                continue
        yield ErrorHandler(
            site, (clause.start, clause.end), try_body, clause.body, variables, kind=HandlerKind.ERROR_CHECK
        )


def _is_irrefutable(pattern: Expr) -> bool:
    return pattern[KIND] == "other" or (pattern[KIND] == "name" and not pattern[LABEL][0].isupper())


def _find_error_source(site: StatementSite, error_variables: frozenset[str]) -> list[Stmt]:
    """Return the assignment just before the check at `site`, or the call whose callback contains it."""
    block = site.siblings
    index = bisect_left(block, site.statement.end, key=lambda statement: statement.end)
    for previous in reversed(block[max(0, index - _MAX_STATEMENTS_BEFORE_CHECK) : index]):
        if previous.kind == "assign" and uses_any_name(previous.target, error_variables):
            return _make_block(previous, previous.value)
    outer = site.ancestors[-2] if len(site.ancestors) > 1 else None
    if isinstance(outer, Stmt) and outer.value[KIND] == "call":
        # An immediately invoked function has no other children.
        children = [child for child in get_children(outer.value) if child[KIND] != "fn"]
        return _make_block(outer, replace_children(outer.value, children)) if children else []
    return []


def _match_handler_call(site: StatementSite, call: Expr) -> ErrorHandler | None:
    """Match `suppress(...)` around a block, and methods that take a handler, such as a promise's `catch`."""
    statement, word_lists = site.statement, _load_site_word_lists(site)
    name, arguments, callee = get_last_name(call), get_positional_arguments(call), get_callee(call)
    receiver = get_operand(callee) if callee[KIND] == "attr" else MISSING
    if name in word_lists["suppressors"]:
        return _make_suppressor(site, arguments)
    if (
        name in word_lists["listener-methods"]
        and len(arguments) == 2
        and arguments[0][LABEL] in word_lists["error-events"]
    ):
        return _make_callback_handler(site, ("call", "", receiver), arguments[1])
    if arguments and (
        name in word_lists["catch-methods"] or (name in word_lists["then-methods"] and len(arguments) == 2)
    ):
        # A promise that is stored in a variable still rejects for the code that awaits it.
        is_stored = (
            receiver[KIND] in ("name", "attr") and statement.value[KIND] != "await" and statement.kind != "return"
        )
        if not is_stored and arguments[-1][KIND] != "str":
            return _make_callback_handler(site, receiver, arguments[-1])
    return None


def _make_suppressor(site: StatementSite, arguments: Sequence[Expr]) -> ErrorHandler | None:
    statement = site.statement
    blocks: list[Definition] = [argument[LABEL] for argument in arguments if argument[KIND] == "fn"]
    try_body = statement.body or (blocks[0].body if blocks else ())
    types = [argument for argument in arguments if argument[KIND] in ("name", "attr", "spread")]
    return ErrorHandler(site, (statement.start, statement.end), try_body, (), caught_types=types) if try_body else None


def _make_callback_handler(site: StatementSite, guarded: Expr, callback: Expr) -> ErrorHandler:
    statement = site.statement
    try_body = _make_block(statement, strip_await(guarded))
    if callback[KIND] == "fn":
        function: Definition = callback[LABEL]
        return ErrorHandler(
            site, (function.start, function.end), try_body, function.body, collect_parameter_names(function)
        )
    name = get_last_name(callback)
    start = site.file_version.source.data.rfind(name.encode(), statement.start, statement.end) if name else -1
    is_noop = not _load_site_word_lists(site)["noop-callback-words"].isdisjoint(split_words(name))
    body = [] if is_noop else _make_block(statement, ("call", "", callback, ("name", "error")))
    return ErrorHandler(site, (max(start, statement.start), statement.end), try_body, body, frozenset(["error"]))


def _iter_panic_recoveries(sites: Sequence[StatementSite]) -> Iterator[ErrorHandler]:
    """Yield each function that calls `recover()`, which handles every panic of the function that defers it."""
    recover_calls = _load_site_word_lists(sites[0])["recover-calls"] if sites else frozenset()
    for site, function in iter_defined_functions(sites) if recover_calls else ():
        for statement in walk_statements(function.body, enter_definitions=False):
            if any(is_call_to(node, recover_calls) for node in walk_expression(statement.value)):
                try_body = (
                    [] if function.name else [sibling for sibling in site.siblings if sibling.start >= function.end]
                )
                yield ErrorHandler(
                    site, (function.start, function.end), try_body, function.body, collect_names(statement.target)
                )
                break
