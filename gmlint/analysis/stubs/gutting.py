"""Detects that a function's implementation was replaced by a stub or became unreachable, and rates the evidence."""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.attached_comments import get_comments_within
from gmlint.analysis.code_patterns import collect_calls, is_constant, is_logging, uses_any_name
from gmlint.analysis.comment_words import split_comment_words
from gmlint.analysis.moves import MoveDetector
from gmlint.analysis.stubs import bodies
from gmlint.analysis.stubs.bodies import BodyKind
from gmlint.analysis.stubs.definitions import find_changed_functions
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SELF,
    Expr,
    get_arguments,
    get_children,
    get_last_name,
    get_operand,
    is_literal,
    walk_expression,
)
from gmlint.ir.statements import Stmt, walk_all_expressions, walk_statements
from gmlint.words import find_identifiers, split_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.stubs.definitions import ChangedFunction

# A body has moved if this fraction of its lines appears elsewhere in the change.
_MIN_MOVED_FRACTION = 0.6


class GuttingKind(Enum):
    """Which part of a function no longer does its work."""

    UNREACHABLE_CODE = auto()
    WHOLE_BODY = auto()
    BRANCH = auto()
    #: Everything after the opening checks.
    TAIL = auto()


class Gutting(NamedTuple):
    """A removed implementation. `statement` is the unreachable statement or the stub, or None for an empty body."""

    kind: GuttingKind
    statement: Stmt | None
    severity: str


def detect_gutting(context: LintContext, new: ChangedFunction, old: ChangedFunction) -> Gutting | None:
    if new.is_declaration or not old.is_implemented:
        return None
    if unreachable := _find_newly_unreachable(new, old):
        return Gutting(GuttingKind.UNREACHABLE_CODE, unreachable, MEDIUM if _is_reimplemented(new, old) else HIGH)
    has_todo = bool(new.todo_comments - old.todo_comments)
    body_kind = new.classify_body(has_todo)
    if body_kind is BodyKind.IMPLEMENTED:
        if not _is_new_constant_factory(new, old):
            return _find_gutted_branch(new, old) or _find_gutted_tail(new, old, has_todo)
        body_kind = BodyKind.RETURNS_CONSTANT
    severity = _get_severity(context, new, old, body_kind, has_todo)
    return Gutting(GuttingKind.WHOLE_BODY, new.last_reachable_statement, severity) if severity else None


def _is_new_constant_factory(new: ChangedFunction, old: ChangedFunction) -> bool:
    return (
        _uses_parameters(old)
        and bodies.is_constant_factory(new.body, new.parameters)
        and not bodies.is_constant_factory(old.body, old.parameters)
    )


def _iter_statement_keys(body: Sequence[Stmt]) -> Iterator[Expr]:
    return (statement.key for statement in walk_statements(body))


def _find_newly_unreachable(new: ChangedFunction, old: ChangedFunction) -> Stmt | None:
    unreachable = list(bodies.iter_unreachable_statements(new.body, new.dialect))
    # Under conditional compilation, one `return` can follow another.
    if not unreachable or re.search(r"(?m)^\s*#(?:if |else$|\[cfg)", _get_stripped_code(new)):
        return None
    # For each statement, the number of reachable copies in `old` minus the number in `new`.
    surplus = Counter(_iter_statement_keys(old.body))
    surplus.subtract(_iter_statement_keys(list(bodies.iter_unreachable_statements(old.body, new.dialect))))
    surplus.subtract(_iter_statement_keys(new.body))
    surplus.update(_iter_statement_keys(unreachable))
    for statement in unreachable:
        if surplus[statement.key] > 0 and not is_logging(statement.value, new.dialect):
            return statement
    return None


def _is_reimplemented(new: ChangedFunction, old: ChangedFunction) -> bool:
    """Return whether `new` returns the result of a new implementation above the old one, which was not deleted."""
    statement = new.last_reachable_statement
    if not statement or statement.kind != "return" or statement.value[KIND] not in ("call", "await"):
        return False
    body_kind = bodies.classify_body([statement], new.dialect, new.parameters, has_todo=True)
    return body_kind is BodyKind.IMPLEMENTED and statement.key not in _iter_statement_keys(old.body)


def _get_stripped_code(function: ChangedFunction) -> str:
    """Return the lines of `function` without comments and strings."""
    source, definition = function.version.source, function.definition
    first_line, last_line = source.get_line_number(definition.start), source.get_line_number(definition.end - 1)
    return "\n".join(function.version.stripped_source.lines[first_line - 1 : last_line])


def _find_gutted_branch(new: ChangedFunction, old: ChangedFunction) -> Gutting | None:
    was_implemented: dict[Expr, bool] = {}
    for clause in walk_statements(old.body):
        if clause.kind == "when":
            is_implemented = bodies.classify_body(clause.body, new.dialect, old.parameters) is BodyKind.IMPLEMENTED
            was_implemented[clause.value] = is_implemented and was_implemented.get(clause.value, True)
    for clause in walk_statements(new.body, enter_definitions=False):
        if clause.kind != "when" or not was_implemented.get(clause.value):
            continue
        if new.version.overlaps_change(clause.start, clause.end):
            comments = get_comments_within(new.version, clause.start, clause.end)
            has_todo = contains_any(comments, new.todo_comments - old.todo_comments)
            body_kind = bodies.classify_body(clause.body, new.dialect, new.parameters, has_todo)
            if body_kind is BodyKind.NOT_IMPLEMENTED or (has_todo and body_kind is not BodyKind.IMPLEMENTED):
                return Gutting(
                    GuttingKind.BRANCH, clause, MEDIUM if new.contains_phrase("deprecation-phrases") else HIGH
                )
    return None


def _find_gutted_tail(new: ChangedFunction, old: ChangedFunction, has_todo: bool) -> Gutting | None:
    last = new.body[-1]
    is_stub = bodies.is_not_implemented(last, new.dialect) or (
        has_todo and last.kind == "return" and is_constant(last.value, new.dialect)
    )
    if not is_stub or last.key == old.body[-1].key:
        return None
    old_callees, new_callees = ({*map(get_last_name, collect_calls(function.body))} for function in (old, new))
    added_callees = new_callees - old_callees - {*map(get_last_name, walk_expression(last.value))}
    return Gutting(GuttingKind.TAIL, last, HIGH) if old_callees - new_callees and not added_callees else None


def _get_severity(
    context: LintContext, new: ChangedFunction, old: ChangedFunction, body_kind: BodyKind, has_todo: bool
) -> str:
    """Return the severity for a body that became a stub of `body_kind`, or "" if no work was removed."""
    if _has_moved(context, new, old):
        # If the old body has a new name and a stub has the old name, existing callers still get the stub.
        if has_todo and not new.contains_phrase("overridable-phrases"):
            return HIGH
        return "" if new.enclosing_class or body_kind is BodyKind.EMPTY else MEDIUM
    if _is_harmless_removal(new, old, body_kind):
        return ""
    if not has_todo and _is_deprecated(new, old):
        return LOW
    if has_todo or body_kind is BodyKind.NOT_IMPLEMENTED:
        return MEDIUM if new.contains_phrase("overridable-phrases") and new.enclosing_class else HIGH
    if _is_feature_flag_removal(new, old) or _is_member_removal(new, old):
        return LOW
    if body_kind is BodyKind.LOGS_ONLY and (is_logging(("name", new.name), new.dialect) or not _has_side_effects(old)):
        return ""
    return MEDIUM if _has_added_explanation(new, old) or _is_plausibly_intentional(new, old, body_kind) else HIGH


def _is_harmless_removal(new: ChangedFunction, old: ChangedFunction, body_kind: BodyKind) -> bool:
    # The fields of a constructor can be set by its signature, or where they are declared.
    if new.is_constructor and all(
        statement.kind == "assign" or get_last_name(statement.value) == "super" for statement in old.body
    ):
        return True
    return _is_entry_removal(new, old) or (
        body_kind is BodyKind.EMPTY and all(bodies.has_noop_call(function.body, new.dialect) for function in (old, new))
    )


def _is_deprecated(new: ChangedFunction, old: ChangedFunction) -> bool:
    """Return whether `new` has a deprecation decorator, or a deprecation notice that `old` lacks."""
    is_decorated = contains_any(" ".join(new.modifiers_and_decorators).lower(), new.word_lists["deprecation-phrases"])
    return new.contains_phrase("deprecation-phrases") and (
        is_decorated or not old.contains_phrase("deprecation-phrases")
    )


def _has_added_explanation(new: ChangedFunction, old: ChangedFunction) -> bool:
    old_words = split_comment_words(old.comments + _get_stripped_code(old))
    added_words = set(split_comment_words(new.body_comments)).difference(old_words)
    return len(added_words) > 2 and not new.contains_phrase("invalid-reason-phrases")


def _uses_parameters(function: ChangedFunction) -> bool:
    parameters = function.parameters - {"self", "cls"}
    return any(uses_any_name(statement.value, parameters) for statement in walk_statements(function.body))


def _has_side_effects(function: ChangedFunction) -> bool:
    """Return whether `function` does more than build and log a message."""
    return any(
        statement.kind not in ("assign", "if", "when", "else", "for")
        and not is_logging(statement.value, function.dialect)
        for statement in walk_statements(function.body)
    )


def _is_plausibly_intentional(new: ChangedFunction, old: ChangedFunction, body_kind: BodyKind) -> bool:
    """Return whether the removal is so small, or so explicit, that only a reviewer can classify it."""
    if body_kind is BodyKind.RAISES_ONLY:
        return bool(bodies.join_string_literals(new.body))
    if body_kind is BodyKind.LOGS_ONLY:
        return any(get_arguments(call) and not is_logging(call, new.dialect) for call in collect_calls(new.body))
    if body_kind is BodyKind.RETURNS_ARGUMENT:
        removed_one_case = len(old.body) == 2 and old.body[0].kind == "if" and old.body[1].key == new.body[-1].key
        return removed_one_case and new.word_lists["input-verbs"].isdisjoint(split_words(new.name))
    if body_kind is BodyKind.RETURNS_CONSTANT and len(old.body) == 1 and old.body[0].kind == "return":
        return _is_getter(old)
    was_trivial_hook = len(old.body) == 1 and not new.word_lists["hook-words"].isdisjoint(split_words(new.name)[:1])
    return new.is_constructor or was_trivial_hook


def _is_getter(function: ChangedFunction) -> bool:
    """Return whether the single statement of `function` only reads a field or a setting."""
    calls = collect_calls(function.body)
    is_lookup = len(calls) < 2 and all(is_literal(argument) for call in calls for argument in get_arguments(call))
    return is_lookup and not _uses_parameters(function) and function.body[0].value[KIND] != "op"


def _is_entry_removal(new: ChangedFunction, old: ChangedFunction) -> bool:
    """Return whether `old` returned a record or a list, and `new` returns a non-empty subset of its entries."""
    if len(old.body) != 1 or len(new.body) != 1:
        return False
    old_value, new_value = old.body[0].value, new.body[0].value
    if new_value[KIND] not in ("map", "list") or (new_value[KIND], new_value[LABEL]) != (
        old_value[KIND],
        old_value[LABEL],
    ):
        return False
    return set() < set(get_children(new_value)) < set(get_children(old_value))


def _is_feature_flag_removal(new: ChangedFunction, old: ChangedFunction) -> bool:
    """Return whether the removed code is a branch for another version, platform or feature flag."""
    first = old.body[0]
    if first.kind != "if" and len(old.body) > 1:
        return False
    condition = first.clauses[0].value if first.kind == "if" and first.clauses else first.value
    labels = [node[LABEL] for node in walk_expression(condition) if node[KIND] in ("name", "attr", "str")]
    tests_flag = not new.word_lists["feature-flag-words"].isdisjoint(split_words(" ".join(labels)))
    return tests_flag and not uses_any_name(condition, old.parameters - {"self"})


def _is_member_removal(new: ChangedFunction, old: ChangedFunction) -> bool:
    """Return whether the change removes every member of `self` that `old` used from the whole class."""
    if not new.enclosing_class or not old.enclosing_class:
        return False
    members = {
        node[LABEL] for node in walk_all_expressions(old.body) if node[KIND] == "attr" and get_operand(node) == SELF
    }
    source = old.version.source
    rest_of_class = source.slice(old.enclosing_class.start, old.definition.start)
    rest_of_class += source.slice(old.definition.end, old.enclosing_class.end)
    return (
        bool(members)
        and members.issubset(find_identifiers(rest_of_class))
        and members.isdisjoint(find_identifiers(new.version.stripped_source.text))
        and new.word_lists["input-verbs"].isdisjoint(split_words(new.name))
    )


def _has_moved(context: LintContext, new: ChangedFunction, old: ChangedFunction) -> bool:
    old_lines = [line.strip() for line in _get_stripped_code(old).split("\n")[1:] if contains_any(line, "(=.")]
    own_counts = Counter(line.strip() for line in _get_stripped_code(new).split("\n"))
    added_counts = context.get_analysis(_index_added_code).counts
    moved_count = sum(added_counts[line] > own_counts[line] for line in old_lines)
    if old_lines and moved_count >= _MIN_MOVED_FRACTION * len(old_lines):
        return True
    # Subclasses may now implement the method with different code.
    return (
        bool(new.enclosing_class)
        and new.classify_body() in (BodyKind.NOT_IMPLEMENTED, BodyKind.RAISES_ONLY)
        and _has_changed_implementation(context, new.name)
    )


def _index_added_code(context: LintContext) -> MoveDetector[str]:
    return MoveDetector(context.file_diffs, _extract_added_code, is_new=True)


def _extract_added_code(version: FileVersion) -> list[str]:
    """Return the production code lines of `version` that were added, or that have an added signature above them."""
    if not version.language or version.role != SOURCE:
        return []
    stripped_source = version.stripped_source
    changed_indexes = set(stripped_source.changed_code_indexes)
    indexes = set(changed_indexes)
    if version.file_diff.old:
        for index in stripped_source.find_context_lines(load_word_lists("stub", version.dialect)["function-triggers"]):
            if index in changed_indexes and stripped_source.find_next_code_line(index) not in changed_indexes:
                indexes.update(stripped_source.get_block_indexes(index))
    return [stripped_source.lines[index].strip() for index in indexes]


def _has_changed_implementation(context: LintContext, name: str) -> bool:
    """Return whether the change overlaps an implemented method called `name`."""
    return any(
        function.enclosing_class and function.is_implemented
        for file_diff in context.file_diffs
        if file_diff.new and file_diff.role == SOURCE and name in file_diff.new.changed_text
        for function in find_changed_functions(file_diff.new, {name})
    )
