"""Detects added functions without an implementation, unimplemented branches and dummy values."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis import added_text
from gmlint.analysis.attached_comments import get_comments_above, get_comments_within
from gmlint.analysis.comment_words import join_comment_words, split_comment_words
from gmlint.analysis.range_filters import make_line_filter, make_name_filter
from gmlint.analysis.statement_sites import StatementSite, find_changed_sites
from gmlint.analysis.stubs import bodies, prefilter
from gmlint.analysis.stubs.bodies import BodyKind
from gmlint.analysis.stubs.definitions import is_renamed
from gmlint.analysis.word_lists import contains_any
from gmlint.config.roles import SOURCE
from gmlint.data import load_table
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SELF,
    get_children,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements
from gmlint.words import find_identifiers, split_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.stubs.definitions import ChangedFunction

_DOCSTRING_QUOTES = ('"""', "'''")


class PlaceholderFunction(NamedTuple):
    """An added function without an implementation."""

    #: Changed production code that calls the function or passes it as an argument.
    caller: StatementSite | None
    #: False if the function may be overridden or rebound, or if logging may be all that it has to do.
    is_certain: bool


class DummyValue(NamedTuple):
    """A line with a literal that `comment` describes as a dummy."""

    site: StatementSite
    line_number: int
    comment: str
    #: Whether `comment` is an explanation that does not mark the value as temporary.
    is_intentional: bool


def detect_placeholder(context: LintContext, function: ChangedFunction) -> PlaceholderFunction | None:
    has_todo = bool(function.todo_comments)
    body_kind = function.classify_body(has_todo)
    if body_kind is BodyKind.IMPLEMENTED or function.is_declaration or _is_mock(function):
        return None
    if not _is_unfinished(context, function, body_kind) or is_renamed(context, function):
        return None
    is_certain = body_kind is BodyKind.NOT_IMPLEMENTED or not (
        _is_overridable(function) or (body_kind is BodyKind.LOGS_ONLY and not has_todo)
    )
    return PlaceholderFunction(_find_caller(context, function), is_certain and not _is_rebound(function))


def _is_rebound(function: ChangedFunction) -> bool:
    """Return whether the enclosing class replaces `function` by assignment or with `setattr`."""
    owner, name = function.enclosing_class, function.name
    class_text = function.version.source.slice(owner.start, owner.end) if owner else ""
    return contains_any(class_text, (f".{name} = ", f'setattr(self, "{name}"', f"setattr(self, '{name}'"))


def _is_mock(function: ChangedFunction) -> bool:
    """Return whether the name of `function`, its class or its file marks it as a mock or a null object."""
    site, word_lists = function.site, function.word_lists
    container_words = split_words(f"{function.class_name} {function.version.path}")
    words = (
        split_words(f"{function.name} {site.function_name} {get_last_name(site.statement.target)}") + container_words
    )
    return not (
        word_lists["mock-words"].isdisjoint([*words, *map("".join, pairwise(words))])
        and word_lists["null-object-words"].isdisjoint(container_words)
    )


def _is_unfinished(context: LintContext, function: ChangedFunction, body_kind: BodyKind) -> bool:
    has_todo = bool(function.todo_comments)
    has_todo_string = bool(re.search(prefilter.UNFINISHED_PATTERN, bodies.join_string_literals(function.body)))
    only_reports = body_kind in (BodyKind.LOGS_ONLY, BodyKind.RAISES_ONLY)
    if body_kind is BodyKind.NOT_IMPLEMENTED:
        if function.contains_phrase("overridable-phrases"):
            return False
        if function.contains_phrase("unsupported-phrases") and not (has_todo or has_todo_string):
            return False
        return not (_is_in_base_class(function) or _has_subclass(context, function))
    if has_todo or (has_todo_string and only_reports):
        return not function.contains_phrase("overridable-phrases")
    return not only_reports and _needs_implementation(context, function, body_kind)


def _needs_implementation(context: LintContext, function: ChangedFunction, body_kind: BodyKind) -> bool:
    """Classify a `function` with an empty or constant body that nothing marks as unfinished."""
    if bodies.has_noop_call(function.body, function.dialect) or _is_intentionally_empty(function):
        return False
    if body_kind in (BodyKind.RETURNS_CONSTANT, BodyKind.RETURNS_ARGUMENT):
        # A constant is a valid result, unless the name implies that the result depends on an argument.
        has_input = any(not name.startswith("_") for name in function.parameters - {"self", "cls"})
        if not has_input or function.word_lists["input-verbs"].isdisjoint(split_words(function.name)[:1]):
            return False
    if _is_overridable(function) and not (body_kind is BodyKind.EMPTY and _is_used_private_method(context, function)):
        return False
    return not _has_subclass(context, function)


def _is_intentionally_empty(function: ChangedFunction) -> bool:
    """Return whether `function` is a hook, a constructor or a callback, or a comment explains its empty body."""
    if _is_hook_or_callback(function):
        return True
    owner, comments = function.enclosing_class, function.body_comments.strip()
    has_docstring = comments.startswith(_DOCSTRING_QUOTES)
    # A constructor function, or a method that only marks a type.
    if not function.definition.signature.parameters and (
        function.name[:1].isupper() or split_words(function.name)[:1] == ["is"] or owner is None
    ):
        return not has_docstring or function.contains_phrase("intentional-phrases")
    if owner:
        class_comments = get_comments_above(function.version, owner.start)
        class_comments += get_comments_within(function.version, owner.start, owner.body[0].start)
        if contains_any(join_comment_words(class_comments), function.word_lists["intentional-phrases"]):
            return True
    return (
        function.contains_phrase("intentional-phrases")
        or function.contains_phrase("overridable-phrases")
        or (bool(comments) and not has_docstring)
    )


def _is_hook_or_callback(function: ChangedFunction) -> bool:
    site, words = function.site, split_words(function.name)
    is_top_level_lambda = site.statement.value[LABEL] is function.definition and not site.ancestors
    return (
        (site.statement.kind != "def" and not is_top_level_lambda)
        or function.is_constructor
        or function.name.startswith("__")
        or bool(site.enclosing_functions or function.definition.signature.decorators)
        or not function.word_lists["hook-words"].isdisjoint(words[:1] + words[-1:])
    )


def _is_in_base_class(function: ChangedFunction) -> bool:
    """Return whether the class of `function` is designed for subclassing."""
    owner = function.enclosing_class
    if owner is None:
        return False
    words = split_words(owner.name)
    if not function.word_lists["base-class-markers"].isdisjoint(
        [*function.class_signature_names, *words[:1], *words[-1:]]
    ):
        return True
    methods = [statement.definition for statement in owner.body if statement.kind == "def" and statement.definition]
    body_kinds = [bodies.classify_body(method.body, function.dialect, frozenset()) for method in methods]
    is_added_class = function.version.overlaps_change(owner.start, owner.start + 1)
    return (
        is_added_class
        and len(body_kinds) > 1
        and BodyKind.IMPLEMENTED not in body_kinds
        and not owner.signature.bases
        and not function.todo_comments
    )


def _is_overridable(function: ChangedFunction) -> bool:
    """Return whether `function` may be a default for subclasses, or a method that an interface requires."""
    if not function.word_lists["override-markers"].isdisjoint(function.modifiers_and_decorators):
        return not function.todo_comments
    may_implement_interface = (
        function.enclosing_class.signature.bases if function.enclosing_class else function.class_name
    )
    return _is_in_base_class(function) or bool(may_implement_interface and not function.todo_comments)


def _is_used_private_method(context: LintContext, function: ChangedFunction) -> bool:
    is_private = function.name.startswith(("_", "#")) or "private" in function.modifiers_and_decorators
    return is_private and not _is_in_base_class(function) and _find_caller(context, function) is not None


def _has_subclass(context: LintContext, function: ChangedFunction) -> bool:
    """Return whether a source file of the repository extends the class of `function` and mentions its name."""
    if function.enclosing_class is None:
        return False
    subclass_pattern = re.compile(rf"(?m)^.*\bclass \w+[^\n{{]*[(:<, .\\]{re.escape(function.class_name)}\b")
    for path in context.change.new.search([function.class_name]):
        source = context.change.new.read(path)
        if (
            source
            and function.name in source.text
            and subclass_pattern.search(source.text)
            and context.policy.get_role(path) == SOURCE
        ):
            return True
    return False


def _find_caller(context: LintContext, function: ChangedFunction) -> StatementSite | None:
    definition = function.definition
    for site, is_member, is_call in _iter_uses(context, function.name):
        if site.file_version is function.version and definition.start <= site.statement.start < definition.end:
            continue
        # A one-word method name is too common to identify the class.
        if (
            not function.class_name
            or is_member
            or (is_call and (len(split_words(function.name)) > 1 or _has_class_name_word(site, function.class_name)))
        ):
            return site
    return None


def _has_class_name_word(site: StatementSite, class_name: str) -> bool:
    """Return whether the statement at `site` shares a word with `class_name`, as `mailer.send` does with `Mailer`."""
    words = split_words(site.file_version.source.slice(site.statement.start, site.statement.end))
    return not set(split_words(class_name)).isdisjoint(words)


def _iter_uses(context: LintContext, name: str) -> Iterator[tuple[StatementSite, bool, bool]]:
    """Yield each use of `name` in changed production code, whether it is on `self`, and whether it is a call."""
    for version in context.get_analysis(_index_added_identifiers).get(name.strip("#?!"), ()):
        for site in find_changed_sites(version, make_name_filter(version.source, [name])):
            statement = site.statement
            if statement.kind == "import" or site.is_test_code:
                continue
            if statement.kind in ("expr", "return") and statement.value == ("name", name) and site.enclosing_functions:
                yield site, True, False
            for call in walk_expression(statement.value):
                for index, child in enumerate(get_children(call) if call[KIND] == "call" else ()):
                    if child[KIND] in ("name", "attr") and child[LABEL] == name:
                        is_callee = index == 0
                        yield site, get_operand(child) == SELF if child[KIND] == "attr" else is_callee, is_callee


def _index_added_identifiers(context: LintContext) -> dict[str, list[FileVersion]]:
    """Map each identifier to the new source files whose changed lines contain it."""
    versions_by_identifier: dict[str, list[FileVersion]] = {}
    for file_diff in context.file_diffs:
        if file_diff.new and file_diff.new.language and file_diff.role == SOURCE:
            for identifier in set(find_identifiers(file_diff.new.changed_text)):
                versions_by_identifier.setdefault(identifier, []).append(file_diff.new)
    return versions_by_identifier


def iter_unimplemented_paths(new: ChangedFunction, old: ChangedFunction | None) -> Iterator[tuple[Stmt, str]]:
    """Yield each added statement of an implemented function that fails as a TODO, with its strings and error name."""
    if not new.is_implemented:
        return
    old_keys = {statement.key for statement in walk_statements(old.body)} if old else set()
    for statement in walk_statements(new.body, enter_definitions=False):
        if bodies.is_not_implemented(statement, new.dialect) and statement.key not in old_keys:
            error_text = f"{bodies.join_string_literals([statement])}\n{get_last_name(statement.value)}"
            if re.search(r"(?im)\byet\b|^\W*(?:todo|tbd)\b|implement me", error_text):
                yield statement, error_text


def iter_dummy_values(
    context: LintContext, version: FileVersion, excluded: Sequence[Definition]
) -> Iterator[DummyValue]:
    """Yield the dummy values that an added comment describes, outside the functions in `excluded`."""
    if not prefilter.has_dummy_value_comment(version):
        return
    patterns, source, code_lines = load_table("stub")["dummy-values"], version.source, version.stripped_source.lines
    excluded_ranges = sorted((definition.start, definition.end) for definition in excluded)
    previous_line_number = 0
    for block, match in added_text.find_added_matches(
        context, version, prefilter.compile_dummy_value_pattern().finditer
    ):
        line_number = block.get_span(*match.span()).line
        if not code_lines[line_number - 1]:
            line_number = block.lines[-1][0] + 1
        if line_number == previous_line_number or line_number > len(source.lines):
            continue
        if not re.search(patterns["literal"], code_lines[line_number - 1]):
            continue
        previous_line_number, offset = line_number, source.get_line_offset(line_number + 1) - 1
        range_index = bisect_right(excluded_ranges, (offset, offset)) - 1
        is_excluded = range_index >= 0 and offset <= excluded_ranges[range_index][1]
        site = next(reversed(find_changed_sites(version, make_line_filter(source, [line_number - 1]))), None)
        if site and not site.is_test_code and not is_excluded:
            is_temporary = re.search(patterns["temporary"], block.text, re.IGNORECASE)
            yield DummyValue(
                site, line_number, block.text, len(split_comment_words(block.text)) > 4 and not is_temporary
            )
