"""The changes to production code that can explain a change to a test."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.impact.api_diff import ApiDiff, get_production_statements
from gmlint.analysis.imports import get_import_name
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.scopes import Closure, get_bound_names
from gmlint.config.roles import DOCS, TEST
from gmlint.ir.expressions import KIND, LABEL, get_callee, get_children, get_operand
from gmlint.ir.statements import Stmt, walk_all_expressions
from gmlint.limits import MAX_CALLER_FILES
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.words import extract_identifiers

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.interpreter.trace import Trace
    from gmlint.analysis.statement_sites import Ancestors
    from gmlint.ir.expressions import AbstractValue
    from gmlint.parsing.module import ParsedModule

_PROSE_SUFFIXES = (".md", ".rst", ".txt", ".adoc")
_PROJECT_DOCUMENT_PREFIXES = ("README", "CHANGE", "LICEN", "HISTORY", "AUTHORS", "CONTRIB")
# The bytes that a formatter may add or remove.
_FORMATTING_BYTES = b" \t\r\n\\(){},;'\"`"
#: The name of code that can run without being referenced, such as a top-level statement or a registered handler.
_IMPLICIT = ""


def collect_referenced_names(values: Iterable[AbstractValue]) -> set[str]:
    """Return the names, members, keys and strings in `values`. `name=` denotes one that is passed as an option."""
    names: set[str] = set()
    # Abstract values share most of their subtrees. `pending` keeps each value alive, so that its `id` stays unique.
    pending = list(values)
    visited_ids: set[int] = set()
    for value in pending:
        if id(value) in visited_ids:
            continue
        visited_ids.add(id(value))
        pending += get_children(value)
        kind, label = value[KIND], value[LABEL]
        if isinstance(label, Closure):
            if id(label.function) not in visited_ids:
                visited_ids.add(id(label.function))
                pending += walk_all_expressions(label.function.body)
        elif kind == "module":
            names.update(re.split(r"[./]", label))
        elif kind == "str":
            names.update((label, *label.split()))
        elif kind in ("name", "attr"):
            names.add(label)
        elif kind == "kw" or (kind == "pair" and get_operand(value)[KIND] == "str"):
            names.add(f"{label or get_operand(value)[LABEL]}=")
    return names


def collect_trace_names(trace: Trace) -> set[str]:
    """Return the names that the effects, variables, parameters and assertions of `trace` reference."""
    values: list[AbstractValue] = [*trace.effects]
    values += [value for _, value in trace.variable_names.values()]
    values += [parameter for parameter, _ in trace.test.function.signature.parameters]
    for assertion in trace.assertions:
        values += (assertion.raw_predicate.subject, assertion.raw_predicate.expected)
    return collect_referenced_names(values)


class ChangeImpactAnalysis:
    """Name-based reachability from the changed production code, computed only as far as each query needs."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._file_diffs = [
            file_diff
            for file_diff in context.all_file_diffs
            if file_diff.role != TEST and not file_diff.path.endswith(_PROSE_SUFFIXES)
        ]
        self._code_diffs = [
            file_diff
            for file_diff in context.file_diffs
            if file_diff.role != TEST
            and any(version and version.language for version in (file_diff.old, file_diff.new))
        ]
        self.api_diff = ApiDiff(self._file_diffs, self._code_diffs)
        #: The names of the changed definitions in the files scanned so far.
        self._changed_names: set[str] = set()
        #: A stack of (file_diff, deep). Only a class inside a function needs a deep scan to be found.
        self._pending_scans = [(file_diff, deep) for deep in (True, False) for file_diff in self._code_diffs[::-1]]
        #: The state of the search for callers, which each query resumes.
        self._reached_names: set[str] = set()
        self._searched_names: set[str] = set()
        self._pending_paths: list[str] = []
        self._visited_paths: set[str] = set()

    @property
    def has_non_test_changes(self) -> bool:
        return bool(self._file_diffs)

    @property
    def has_code_changes(self) -> bool:
        return bool(self._code_diffs)

    @cached_property
    def removes_deprecation(self) -> bool:
        def count_deprecations(version: FileVersion | None) -> int:
            return version.changed_text.lower().count("deprecat") if version else 0

        return any(
            count_deprecations(file_diff.old) > count_deprecations(file_diff.new) for file_diff in self._code_diffs
        )

    @cached_property
    def deprecated_names(self) -> set[str]:
        """The names of the definitions and parameters that the change marks as deprecated."""
        names: set[str] = set()
        for version in (file_diff.new for file_diff in self._code_diffs):
            if not version or "deprecat" not in version.changed_text.lower():
                continue
            notices = [line for line in version.changed_text.split("\n") if "deprecat" in line.lower()]
            quoted_names = set(re.findall(r"['`](\w+)['`]", "\n".join(notices)))
            names |= quoted_names | {f"{name}=" for name in quoted_names}
            for statement, _ in get_production_statements(version):
                function = statement.definition if statement.kind == "def" else None
                if function and any(line in version.source.slice(function.start, function.end) for line in notices):
                    names.add(function.name)
        return names

    def is_error_result_removed(self, name: str) -> bool:
        """Return whether the function `name` returned an error and now returns nothing."""
        file_diffs = [
            file_diff for file_diff in self._code_diffs if file_diff.old and f" {name}(" in file_diff.old.changed_text
        ]
        old_types = _find_return_types([file_diff.old for file_diff in file_diffs], name)
        new_types = _find_return_types([file_diff.new for file_diff in file_diffs], name)
        return old_types.count("error") > new_types.count("error") and "" in new_types

    def can_affect_test(self, trace: Trace) -> bool:
        """Return whether any change to production code can reach the test of `trace`."""
        if self._has_data_changes:
            return True
        scopes = trace.test.suite.scope.get_scope_chain()
        collection_calls = [statement for scope in scopes for statement in scope.collection_calls]
        setup_names = collect_referenced_names([*trace.setup_effects, *walk_all_expressions(collection_calls)])
        return self.is_reachable(collect_trace_names(trace) | setup_names)

    def is_reachable(self, names: set[str]) -> bool:
        """Return whether a definition with one of `names` changed, or transitively uses one that changed."""
        if self._has_data_changes or self._is_any_changed(names):
            return True
        self._reached_names |= self._changed_names
        target_names = {_IMPLICIT, *names}
        while target_names.isdisjoint(self._reached_names):
            if not self._pending_paths:
                unsearched_names = self._reached_names - self._searched_names
                if not unsearched_names:
                    return False
                self._searched_names |= unsearched_names
                paths = filter(get_language_by_suffix, self._context.change.new.search(unsearched_names))
                self._pending_paths = sorted(paths, key=lambda path: get_import_name(path) in names)
                continue
            self._visited_paths.add(self._pending_paths[-1])
            if not MAX_CALLER_FILES.is_within(len(self._visited_paths)):
                return True
            self._reached_names |= self._find_dependents(self._pending_paths.pop())
        return True

    @cached_property
    def _has_data_changes(self) -> bool:
        """Whether a data or configuration file changed. Such a file can affect a test that does not name it."""
        return any(
            file_diff.role != DOCS
            and not file_diff.path.startswith(".")
            and not file_diff.path.rpartition("/")[2].upper().startswith(_PROJECT_DOCUMENT_PREFIXES)
            for file_diff in set(self._file_diffs).difference(self._code_diffs)
        )

    def _is_any_changed(self, names: set[str]) -> bool:
        """Return whether implicitly run code or a definition with one of `names` changed. Stop at the first."""
        target_names = {_IMPLICIT, *names}
        if target_names.isdisjoint(self._changed_names):
            self._pending_scans.sort(key=lambda scan: (not scan[1], get_import_name(scan[0].path) in names))
        while self._pending_scans and target_names.isdisjoint(self._changed_names):
            file_diff, deep = self._pending_scans[-1]
            old_code = _index_changed_code(file_diff.old, deep) if file_diff.old else {}
            new_code = _index_changed_code(file_diff.new, deep) if file_diff.new else {}
            self._changed_names.update(
                name for name in {*old_code, *new_code} if old_code.get(name) != new_code.get(name)
            )
            self._pending_scans.pop()
        return not target_names.isdisjoint(self._changed_names)

    def _find_dependents(self, path: str) -> set[str]:
        """Return the names of the definitions in `path` that reference a name reached so far."""
        if not (module := self._context.parse_module(path, True)):
            return set()
        text = module.source.text
        identifiers = extract_identifiers(text)
        escaped_names = [
            re.escape(name.encode())
            for name in self._reached_names
            if name in identifiers or (not name.isidentifier() and name in text)
        ]
        # A regex that starts with a literal is many times faster, so the lookbehind follows the name.
        patterns = [re.compile(rb"%b(?<![\w$]%b)(?![\w$])" % (name, name)) for name in escaped_names]
        names = _find_matching_definitions(module, patterns)
        if self._context.policy.get_role(path) == TEST:
            return {name for name in names if name != _IMPLICIT and not name.lower().startswith("test")}
        return names - {"exports", "default", "__all__"}


def _find_return_types(versions: list[FileVersion | None], name: str) -> list[str]:
    return [
        statement.definition.signature.return_type
        for version in filter(None, versions)
        for statement, _ in get_production_statements(version)
        if statement.definition and statement.definition.name == name
    ]


def _get_entry_names(statement: Stmt, ancestors: Ancestors) -> list[str]:
    """Return the names through which other code reaches `statement`."""
    top, *nested = [node for node in (*ancestors, statement) if isinstance(node, Stmt)]
    if top.kind == "import":
        return []
    if not (definition := top.definition):
        return (get_bound_names(top.target) or [top.target[LABEL]]) if top.kind == "assign" else [_IMPLICIT]
    method = next((inner.definition for inner in nested if inner.definition), None) if top.kind == "class" else None
    decorators = (method or definition).signature.decorators
    if any(decorator[KIND] == "call" and get_callee(decorator)[KIND] == "attr" for decorator in decorators):
        return [_IMPLICIT]
    if not method:
        return [definition.name]
    is_called_implicitly = (
        method.name.startswith("__") or method.name in ("constructor", definition.name) or definition.signature.bases
    )
    return [method.name, definition.name] if is_called_implicitly else [method.name]


def _index_changed_code(version: FileVersion, deep: bool) -> dict[str, list[Hashable]]:
    """Map each entry name to comparison keys of its changed statements, which ignore formatting and comments."""
    keys: dict[str, list[Hashable]] = {}
    for statement, ancestors in get_production_statements(version, deep):
        definition = statement.definition
        if statement.kind == "class" and definition:
            signature = definition.signature
            keys.setdefault(definition.name, []).append((*signature.bases, *signature.decorators))
        elif not any(isinstance(node, Stmt) and node.kind != "class" for node in ancestors):
            decorators = definition.signature.decorators if definition else ()
            # The text comes first: if it differs, the comparison does not lower the function bodies in `key`.
            key = (_normalize_source(version, statement), statement.key, *decorators)
            for name in _get_entry_names(statement, ancestors) or get_bound_names(statement.target):
                keys.setdefault(name, []).append(key)
    return keys


def _normalize_source(version: FileVersion, statement: Stmt) -> Hashable:
    """Return the text of `statement` without formatting. The IR omits casts and types, which can change a result."""
    assert version.module
    start, definition, modifiers = statement.start, statement.definition, list[str]()
    if (
        definition
        and not definition.signature.decorators
        and load_framework_model(version.module.language.name).settings.get("erases_annotations")
    ):
        start = definition.body[0].start if definition.body else statement.end
        modifiers = [*definition.signature.modifiers]
    comments = version.find_comments(start, statement.end)
    offsets = [start, *[offset for comment in comments for offset in comment], statement.end]
    code = b"".join([version.source.data[first:last] for first, last in zip(offsets[::2], offsets[1::2], strict=True)])
    return (code.translate(None, _FORMATTING_BYTES), *modifiers)


def _find_matching_definitions(module: ParsedModule, patterns: list[re.Pattern[bytes]]) -> set[str]:
    """Return the entry names of the statements of `module` that contain a match of one of `patterns`."""
    spans = sorted([match.span() for pattern in patterns for match in pattern.finditer(module.source.data)])

    def contains_match(start: int, end: int) -> bool:
        index = bisect_left(spans, (start, start))
        return index < len(spans) and spans[index][1] <= end

    names: set[str] = set()
    pending: list[tuple[list[Stmt], Ancestors]] = [(module.get_partial_body(contains_match), ())]
    for body, ancestors in pending:
        for statement in body:
            if not contains_match(statement.start, statement.end):
                continue
            if statement.kind != "class":
                names.update(_get_entry_names(statement, ancestors))
            elif (owner := statement.definition) and contains_match(owner.start, owner.end):
                pending.append((owner.get_partial_body(contains_match), (*ancestors, statement, owner)))
    return names
