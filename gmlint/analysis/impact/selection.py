"""Selects the tests that a change can affect. Tracing is the expensive step, so other tests are never lowered."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from typing import TYPE_CHECKING

from gmlint.analysis.file_diff import FileDiff
from gmlint.analysis.impact.collection import Collector
from gmlint.analysis.interpreter.collector import TestCollector
from gmlint.analysis.interpreter.scopes import get_bound_names
from gmlint.analysis.interpreter.suites import CollectedTest
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.config.roles import TEST
from gmlint.ir.expressions import KIND, LABEL, is_literal
from gmlint.parsing.languages import INLINE_TEST_MARKERS, get_language_by_suffix
from gmlint.vcs.change import FileChange

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import RangeFilter, Stmt

    #: A name, and a key that is equal for equal definitions of it.
    Binding = tuple[str, Hashable]

# A changed line with one of these, or with `/*` or `*/`, can turn unchanged lines into a comment or a string.
_BLOCK_DELIMITERS = ('"""', "'''", "=begin", "=end", "#if", "#endif", "__END__")
_TEST_CODE_WORDS = ("test", "fake", "mock", "stub", "helper")
#: The pseudo-name of a binding that every test of its file depends on.
ALL_TESTS = "*"


class TestFileDiff:
    """The tests of both versions of a changed file. Where that is safe, only those near the change are collected."""

    def __init__(self, file_diff: FileDiff, collector: Collector) -> None:
        self.file_diff = file_diff
        self.file_versions = [version for version in (file_diff.old, file_diff.new) if version and version.module]
        self.has_both_versions = len(self.file_versions) == 2
        self.is_fully_collected = (
            not self.has_both_versions
            or any(map(_has_unbalanced_delimiters, self.file_versions))
            or self._is_discovery_changed(collector)
        )
        self._collectors = self._collect_tests(())
        if not self.is_fully_collected and self._is_restructured():
            self.collect_all()

    def get_tests(self, is_new: bool) -> list[CollectedTest]:
        return self._collectors[is_new].tests if is_new in self._collectors else []

    def get_scope(self, is_new: bool) -> Scope:
        return self._collectors[is_new].scope

    def collect_all(self) -> None:
        if not self.is_fully_collected:
            self.is_fully_collected = True
            self._collectors = self._collect_tests(())

    def collect_dependents(self, names: set[str]) -> None:
        """Also collect the tests that mention one of `names`."""
        if ALL_TESTS in names:
            self.collect_all()
        elif not self.is_fully_collected:
            self._collectors = self._collect_tests(tuple(name.encode() for name in names))

    def get_changed_constants(self, is_new: bool) -> dict[str, Expr]:
        """Return the literals that changed lines assign, if this file has no tests and so only serves other files."""
        if any(test.kind == "test" for test in self.get_tests(is_new)):
            return {}
        return {
            name: statement.value
            for statement, _ in self._iter_changed_statements(is_new)
            if statement.kind == "assign" and is_literal(statement.value)
            for name in get_bound_names(statement.target)
        }

    def get_changed_bindings(self, is_new: bool) -> set[Binding]:
        """Return the bindings of the changed statements outside tests and assertion helpers."""
        return {
            binding
            for statement, version in self._iter_changed_statements(is_new)
            for binding in _iter_bindings(statement, self._collectors[is_new].framework, version)
        }

    def can_affect_unchanged_code(self, name: str) -> bool:
        """Return False for a name that only changed lines mention. Requires `has_both_versions`."""
        _, new = self.file_versions
        return name == ALL_TESTS or new.source.text.count(name) > new.changed_text.count(name) or self._is_hook(name)

    def expand_dependents(self, names: set[str]) -> set[str]:
        """Return `names` with the helpers and constants that mention them. Requires `has_both_versions`."""
        expanded = {*names, ALL_TESTS} if any(map(self._is_hook, names)) else set(names)
        words = [name.encode() for name in names if name != ALL_TESTS]
        _, new = self.file_versions
        data = new.source.data
        for statement in self._collectors[True].non_test_statements if words else ():
            if statement.kind == "import" or all(data.find(word, statement.start, statement.end) < 0 for word in words):
                continue
            expanded.update([statement.definition.name] if statement.definition else get_bound_names(statement.target))
        return expanded

    def _collect_tests(self, words: tuple[bytes, ...]) -> dict[bool, TestCollector]:
        return {
            version.is_new: TestCollector(
                version.module, None if self.is_fully_collected else _build_range_filter(version, words)
            )
            for version in self.file_versions
            if version.module
        }

    def _iter_changed_statements(self, is_new: bool) -> Iterator[tuple[Stmt, FileVersion]]:
        for version in self.file_versions:
            for statement in self._collectors[is_new].non_test_statements if version.is_new == is_new else ():
                if version.overlaps_change(statement.start, statement.end):
                    yield statement, version

    def _is_hook(self, name: str) -> bool:
        return name in self._collectors[True].framework.settings.get("hook_names", ()) or any(
            name in collector.implicit_dependencies for collector in self._collectors.values()
        )

    def _is_discovery_changed(self, collector: Collector) -> bool:
        """Return whether the file was renamed so that the runner starts or stops collecting it."""
        old, new = self.file_versions
        assert old.module and new.module
        return old.path != new.path and (
            collector.is_collected(old.module, False) != collector.is_collected(new.module, True)
        )

    def _is_restructured(self) -> bool:
        """Return whether partial collection is unsafe: a test may be removed, shadowed, or in a changed suite."""
        old_tests, new_tests = (
            Counter((test.suite.names, test.name) for test in self.get_tests(is_new) if test.kind == "test")
            for is_new in (False, True)
        )
        if old_tests - new_tests:
            return True
        old, new = self.file_versions
        if self._collectors[True].framework.settings.get("has_shadowing"):
            added_names = {name for suites, test_name in new_tests - old_tests for name in (*suites, test_name)}
            text = new.source.text
            if any(text.count(f" {name}(") + text.count(f" {name}:") > 1 for name in added_names):
                return True
        if any(_has_changed_bytes(old, start, end) for start, end in self._collectors[False].suite_header_ranges):
            return True
        # A header whose last line is unchanged belongs to an existing suite that has gained a decorator.
        return any(
            _has_changed_bytes(new, start, end) and (old_tests or not _has_changed_bytes(new, end - 1, end))
            for start, end in self._collectors[True].suite_header_ranges
        )


class TestImpactAnalysis:
    """The test files that a change affects, and the names in them that it redefines."""

    def __init__(self, context: LintContext) -> None:
        self.collector = context.get_analysis(Collector)
        self.files = [
            TestFileDiff(file_diff, self.collector) for file_diff in context.file_diffs if _contains_tests(file_diff)
        ]
        #: The names that the change assigns a literal in files that only support tests.
        self.constants: set[str] = set()
        modified_constants: set[str] = set()
        for file in self.files:
            old_values, new_values = file.get_changed_constants(False), file.get_changed_constants(True)
            self.constants.update(old_values, new_values)
            modified_constants.update(
                name for name, value in old_values.items() if new_values.get(name, value) != value
            )
        self.files += [
            TestFileDiff(file_diff, self.collector) for file_diff in _iter_dependent_files(context, modified_constants)
        ]
        self._changed_names: dict[str, list[str]] = {}
        #: Each name that the change redefines or removes, with the old top-level scope of its file.
        self.redefined: list[tuple[str, Scope]] = []
        self._propagate_changed_bindings(modified_constants)

    def uses_changed_name(self, test: CollectedTest) -> bool:
        """Return whether `test` mentions a name whose definition changed."""
        text = test.text
        return any(name.encode() in text for name in self._changed_names.get(test.module.path, ()))

    def is_affected(self, test: CollectedTest) -> bool:
        """Return whether `test` may assert something else even if its text is unchanged."""
        return ALL_TESTS in self._changed_names.get(test.module.path, ()) or self.uses_changed_name(test)

    def _propagate_changed_bindings(self, modified_constants: set[str]) -> None:
        """Record the changed names of each file and collect their dependents. A moved binding is not a change."""
        old_bindings = [file.get_changed_bindings(False) for file in self.files]
        new_bindings = [file.get_changed_bindings(True) for file in self.files]
        all_old_bindings = {binding for bindings in old_bindings for binding in bindings}
        all_new_bindings = {binding for bindings in new_bindings for binding in bindings}
        for file, old, new in zip(self.files, old_bindings, new_bindings, strict=True):
            redefined_names = {name for name, _ in old - all_new_bindings}
            changed_names = redefined_names | {name for name, _ in new - all_old_bindings} | modified_constants
            if file.has_both_versions:
                redefined_names = file.expand_dependents(redefined_names)
                changed_names = file.expand_dependents(set(filter(file.can_affect_unchanged_code, changed_names)))
            self.redefined += [(name, file.get_scope(False)) for name in redefined_names - {ALL_TESTS}]
            if changed_names:
                file.collect_dependents(changed_names)
            self._changed_names[file.file_diff.path] = sorted(changed_names)


def _contains_tests(file_diff: FileDiff) -> bool:
    return any(
        version and version.language and (version.role == TEST or _has_changed_inline_tests(version))
        for version in (file_diff.old, file_diff.new)
    )


def _has_changed_inline_tests(version: FileVersion) -> bool:
    """Return whether a production file changed at or below its first inline test marker."""
    offsets = [version.source.text.find(marker) for marker in INLINE_TEST_MARKERS.get(version.language, ())]
    first_offset = min((offset for offset in offsets if offset >= 0), default=-1)
    return (
        first_offset >= 0
        and bool(version.changed_line_ranges)
        and version.changed_line_ranges[-1].stop >= version.source.text.count("\n", 0, first_offset)
    )


def _iter_dependent_files(context: LintContext, names: set[str]) -> Iterator[FileDiff]:
    """Yield an empty diff for each unchanged test file that mentions one of `names`."""
    changed_paths = {file_diff.path for file_diff in context.all_file_diffs}
    for path in context.change.new.search(names) if names else ():
        is_test = path not in changed_paths and context.policy.get_role(path) == TEST and get_language_by_suffix(path)
        if is_test and (source := context.change.new.read(path)):
            yield FileDiff(FileChange(source, source), TEST, TEST)


def _has_unbalanced_delimiters(version: FileVersion) -> bool:
    if not any(delimiter in version.changed_text for delimiter in ("/*", "*/", *_BLOCK_DELIMITERS)):
        return False
    hunks = (version.source.slice(start, end) for start, end in version.changed_byte_ranges)
    return any(
        hunk.count("/*") != hunk.count("*/") or any(hunk.count(delimiter) % 2 for delimiter in _BLOCK_DELIMITERS)
        for hunk in hunks
    )


def _has_changed_bytes(version: FileVersion, start: int, end: int) -> bool:
    """Like `overlaps_change`, but ignore the empty ranges that mark where the other version has lines."""
    return version.overlaps_change(start, end) and any(
        range_start < end and range_end > start and range_start < range_end
        for range_start, range_end in version.changed_byte_ranges
    )


def _iter_bindings(statement: Stmt, framework: FrameworkModel, version: FileVersion) -> Iterator[Binding]:
    text = version.source.slice(statement.start, statement.end)
    key: Hashable = "".join(text.split())
    is_import = statement.kind == "import"
    if not is_import and any(
        word in text and word in version.changed_text for word in framework.get_words("setup_keywords")
    ):
        yield ALL_TESTS, key
    if statement.definition:
        yield statement.definition.name, key
    elif is_import or statement.kind == "assign":
        value = canonicalize_value(statement.value) if is_import else key
        # A name that is now imported from test code may refer to something else.
        is_from_test_code = is_import and any(word in text for word in _TEST_CODE_WORDS)
        for name in get_bound_names(statement.target) or [str(statement.target[LABEL])]:
            affects_file = name == "__test__" or name in framework.settings.get("mark_variables", ())
            name_key = is_from_test_code, ("map", name) if statement.target[KIND] == "map" else value
            yield ALL_TESTS if affects_file else name, name_key
    else:
        yield ALL_TESTS, key


def _build_range_filter(version: FileVersion, words: tuple[bytes, ...]) -> RangeFilter:
    """Accept the ranges that contain one of `words`, a changed line, or an adjacent line, which both versions have."""
    data = version.source.data
    starts, ends = [], []
    for start, end in version.changed_byte_ranges:
        while start and data[start - 1 : start].isspace():
            start -= 1
        while data[end : end + 1].isspace():
            end += 1
        starts.append(start - 1)
        ends.append(end + 1)

    def accept_range(start: int, end: int) -> bool:
        index = bisect_right(ends, start)
        return (index < len(ends) and starts[index] < end) or any(data.find(word, start, end) >= 0 for word in words)

    return accept_range
