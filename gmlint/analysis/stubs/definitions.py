"""Finds the changed functions that may be stubs, and matches each with its old version."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.attached_comments import get_comments_above, get_comments_within
from gmlint.analysis.code_patterns import collect_names
from gmlint.analysis.comment_words import join_comment_words
from gmlint.analysis.range_filters import make_line_filter, make_name_filter
from gmlint.analysis.statement_sites import StatementSite, find_changed_sites, iter_defined_functions
from gmlint.analysis.stubs import bodies, prefilter
from gmlint.analysis.stubs.bodies import BodyKind
from gmlint.analysis.stubs.syntax import SyntaxChecker
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.validation import OFF
from gmlint.findings import HIGH
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    get_dotted_name,
    get_last_name,
    get_operand,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements
from gmlint.matching import Matching

if TYPE_CHECKING:
    from collections.abc import Iterator, Set

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.ir.statements import RangeFilter
    from gmlint.matching import MatchKey


class ChangedFunction:
    """One version of a function that overlaps the change."""

    def __init__(self, site: StatementSite, definition: Definition, name: str) -> None:
        self.site = site
        self.version = site.file_version
        self.dialect = site.file_version.dialect
        self.definition = definition
        #: For an anonymous function, the call that registers it: `app.get('/orders')`.
        self.name = name
        self.enclosing_class = site.enclosing_class
        receivers = definition.signature.bases
        #: The name of the enclosing class, or of the receiver type.
        self.class_name = (
            self.enclosing_class.name if self.enclosing_class else get_last_name(receivers[0]) if receivers else ""
        )
        self.word_lists = load_word_lists("stub", self.dialect)

    @property
    def body(self) -> list[Stmt]:
        return self.definition.body

    @property
    def scope(self) -> tuple[str, str]:
        """The names of the enclosing function and class."""
        return self.site.function_name, self.class_name

    @property
    def last_reachable_statement(self) -> Stmt | None:
        return next(reversed(bodies.get_reachable_statements(self.body, self.dialect)), None)

    @cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset(name for target, _ in self.definition.signature.parameters for name in collect_names(target))

    @cached_property
    def body_comments(self) -> str:
        return get_comments_within(self.version, self.definition.start, self.definition.end)

    @cached_property
    def comments(self) -> str:
        """The comments above the function and inside it, including its docstring."""
        return f"{get_comments_above(self.version, self.definition.start)}\n{self.body_comments}"

    @cached_property
    def todo_comments(self) -> set[str]:
        """The lines of `comments` that describe the function as unfinished."""
        return {line.strip() for line in self.comments.split("\n") if re.search(prefilter.TODO_COMMENT_PATTERN, line)}

    def classify_body(self, has_todo: bool = False) -> BodyKind:
        return bodies.classify_body(self.body, self.dialect, self.parameters, has_todo)

    @property
    def is_implemented(self) -> bool:
        return self.classify_body() is BodyKind.IMPLEMENTED

    @cached_property
    def modifiers_and_decorators(self) -> set[str]:
        signature = self.definition.signature
        return {*signature.modifiers, *map(get_last_name, signature.decorators)}

    @cached_property
    def class_signature_names(self) -> set[str]:
        """The modifiers, decorators and bases of the enclosing class."""
        if self.enclosing_class is None:
            return set()
        signature = self.enclosing_class.signature
        expressions = (*signature.decorators, *signature.bases)
        names = [get_last_name(get_operand(node) if node[KIND] in ("index", "kw") else node) for node in expressions]
        return {*signature.modifiers, *names}

    @property
    def is_constructor(self) -> bool:
        return self.name in self.word_lists["constructors"] or self.name == self.class_name

    @property
    def is_declaration(self) -> bool:
        """Whether the function has no body by design."""
        word_lists = self.word_lists
        conditions = (get_last_name(statement.value) for statement in self.site.enclosing_statements)
        return (
            self.version.path.endswith(tuple(word_lists["declaration-suffixes"]))
            or not word_lists["declaration-markers"].isdisjoint(self.modifiers_and_decorators)
            or not word_lists["type-checking-flags"].isdisjoint(conditions)
            or not word_lists["protocol-bases"].isdisjoint(self.class_signature_names)
        )

    def contains_phrase(self, list_name: str) -> bool:
        """Return whether a word of the comments, decorators or strings starts a phrase of the word list `list_name`."""
        markers = self.modifiers_and_decorators - self.word_lists["override-markers"]
        text = " ".join([self.comments, *markers, bodies.join_string_literals(self.body)])
        return contains_any("-" + join_comment_words(text), ("-" + phrase for phrase in self.word_lists[list_name]))


def _get_function_name(site: StatementSite, definition: Definition) -> str:
    if definition.name:
        return definition.name
    match site.statement.value:
        case ("call", _, callee, ("str", route), *_, callback) if callback[LABEL] is definition:
            return f"{get_dotted_name(callee)}({route!r})"
    return ""


def _find_functions(version: FileVersion, range_filter: RangeFilter) -> list[ChangedFunction]:
    return [
        ChangedFunction(site, definition, name)
        for site, definition in iter_defined_functions(find_changed_sites(version, range_filter))
        if (name := _get_function_name(site, definition)) and not site.is_test_code
    ]


def find_changed_functions(version: FileVersion | None, names: Set[str]) -> list[ChangedFunction]:
    """Return the changed functions of `version`, outside test code, whose name is in `names`."""
    # An anonymous function is found by the name of the call that registers it.
    identifiers = {name.partition("(")[0].rpartition(".")[2] for name in names}
    if version is None or not contains_any(version.source.text, identifiers):
        return []
    functions = _find_functions(version, make_name_filter(version.source, identifiers))
    return [function for function in functions if function.name in names]


_MATCH_KEYS: tuple[MatchKey[ChangedFunction], ...] = (
    lambda function: (function.scope, function.name, function.definition),
    lambda function: (function.scope, function.name, len(function.definition.signature.parameters)),
    lambda function: (function.scope, function.name),
    lambda function: function.name,
)


class StubCandidates:
    """The functions that may be stubs and that differ from their old version, computed once for each file."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._pairs: dict[FileVersion, list[tuple[ChangedFunction, ChangedFunction | None]]] = {}

    def is_analyzable(self, version: FileVersion) -> bool:
        """Return False if `stub/broken-syntax` reports `version`, whose functions may then only look empty."""
        is_enabled = self._context.policy.resolve_severity("stub/broken-syntax", HIGH) != OFF
        return not (is_enabled and self._context.get_analysis(SyntaxChecker).find_new_error(version))

    def get_pairs(self, version: FileVersion) -> list[tuple[ChangedFunction, ChangedFunction | None]]:
        """Return each candidate of the new `version` with its old version, or with None if it was added."""
        if version not in self._pairs:
            self._pairs[version] = list(self._match_candidates(version)) if self.is_analyzable(version) else []
        return self._pairs[version]

    def _match_candidates(self, version: FileVersion) -> Iterator[tuple[ChangedFunction, ChangedFunction | None]]:
        line_indexes = self._context.get_analysis(prefilter.find_all_candidate_lines)[version]
        functions = _find_functions(version, make_line_filter(version.source, line_indexes))
        names = {function.name for function in functions if _is_candidate(function)}
        new_functions = find_changed_functions(version, names)
        matching = Matching(find_changed_functions(version.file_diff.old, names), new_functions)
        old_by_new = {new: old for old, new in matching.match_by_keys(*_MATCH_KEYS).pairs}
        for new in filter(_is_candidate, new_functions):
            old = old_by_new.get(new)
            is_stub = new.classify_body(bool(new.todo_comments)) is not BodyKind.IMPLEMENTED
            if old is None and (is_stub or _has_unimplemented_path(new)):
                old = _find_move_source(self._context, new)
            if old is None or old.definition != new.definition:
                yield new, old


def _is_candidate(function: ChangedFunction) -> bool:
    if not function.is_implemented:
        return not function.is_declaration
    return (
        any(bodies.iter_unreachable_statements(function.body, function.dialect))
        or bodies.is_constant_factory(function.body, function.parameters)
        or _has_unimplemented_path(function)
        or bool(function.todo_comments)
    )


def _has_unimplemented_path(function: ChangedFunction) -> bool:
    return any(bodies.is_not_implemented(statement, function.dialect) for statement in walk_statements(function.body))


def _find_move_source(context: LintContext, new: ChangedFunction) -> ChangedFunction | None:
    """Return the function with the name of `new` that the change removed from another file."""
    for version in context.get_analysis(prefilter.index_removed_function_names).get(new.name.rstrip("?!"), ()):
        if version.file_diff is new.version.file_diff:
            continue
        for old in find_changed_functions(version, {new.name}):
            remaining = find_changed_functions(version.file_diff.new, {new.name})
            is_removed = all(function.scope != old.scope for function in remaining)
            if is_removed and (old.definition == new.definition or old.scope == new.scope):
                return old
    return None


def is_renamed(context: LintContext, new: ChangedFunction) -> bool:
    """Return whether the change removed a function that equals `new`, under another name, from the same file."""
    old_version = new.version.file_diff.old
    versions_by_name = context.get_analysis(prefilter.index_removed_function_names)
    names = {name for name, versions in versions_by_name.items() if old_version in versions}
    old_names = {old.name for old in find_changed_functions(old_version, names) if old.definition == new.definition}
    return bool(old_names - {function.name for function in find_changed_functions(new.version, old_names)})
