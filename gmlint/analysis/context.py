"""The input of every rule: the change, the policy and cached analyses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.file_diff import FileDiff
from gmlint.config.roles import GENERATED, TEST, TEST_PATH_SUBSTRINGS
from gmlint.parsing.languages import detect_language, get_language_by_suffix, has_extension

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from gmlint.config.policy import Policy
    from gmlint.parsing.module import ParsedModule
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile

    T = TypeVar("T")


class LintContext:
    """The state of one lint run, shared by all rules."""

    def __init__(self, change: Change, policy: Policy, file_diffs: list[FileDiff], process_count: int = 1) -> None:
        self.change = change
        self.policy = policy
        #: The maximum number of processes that a rule may use.
        self.process_count = process_count
        #: Every changed text file that the policy does not exclude.
        self.all_file_diffs = file_diffs
        #: `all_file_diffs` without generated, vendored and lock files, which only the `secret` rules read.
        self.file_diffs = [file_diff for file_diff in file_diffs if file_diff.role != GENERATED]
        self.file_versions = [
            version for file_diff in file_diffs for version in (file_diff.old, file_diff.new) if version
        ]
        self._versions_by_key = {(version.path, version.is_new): version for version in self.file_versions}
        self._unchanged_sources: dict[str, SourceFile | None] = {}
        self._unchanged_modules: dict[str, ParsedModule | None] = {}
        self._test_files_by_word: dict[tuple[str, bool], list[str]] = {}
        self._analyses: dict[object, Any] = {}

    def get_analysis(self, analyze: Callable[[LintContext], T]) -> T:
        """Return `analyze(self)`, which is computed once however many rules request it."""
        if analyze not in self._analyses:
            self._analyses[analyze] = analyze(self)
        result: T = self._analyses[analyze]
        return result

    def read_source(self, path: str, is_new: bool) -> SourceFile | None:
        """Return the old or new version of any file in the repository, changed or not."""
        if version := self._versions_by_key.get((path, is_new)):
            return version.source
        if (path, not is_new) in self._versions_by_key:
            return None
        if path not in self._unchanged_sources:
            self._unchanged_sources[path] = (self.change.new if is_new else self.change.old).read(path)
        return self._unchanged_sources[path]

    def get_unchanged_paths_read(self) -> list[str]:
        """Return the paths outside the change that were passed to `read_source` so far, in order."""
        return list(self._unchanged_sources)

    def find_test_files_containing(self, word: str, is_new: bool = True) -> list[str]:
        """Return the sorted paths of the repository's test files that contain `word` as a whole word."""
        if (word, is_new) not in self._test_files_by_word:
            # Decompressing blobs dominates the search, so skip the paths that cannot be tests.
            path_substrings = () if self.policy.tests.lines else TEST_PATH_SUBSTRINGS
            paths = (self.change.new if is_new else self.change.old).search([word], path_substrings)
            self._test_files_by_word[word, is_new] = [path for path in paths if self.policy.get_role(path) == TEST]
        return self._test_files_by_word[word, is_new]

    def parse_module(self, path: str, is_new: bool) -> ParsedModule | None:
        """Return `read_source` as a module, or None if it is missing, unsupported or exceeds the parser's limits."""
        if version := self._versions_by_key.get((path, is_new)):
            return version.module
        if (has_extension(path) and not get_language_by_suffix(path)) or not (source := self.read_source(path, is_new)):
            return None
        if not (language_name := detect_language(path, source.raw)):
            return None
        if path not in self._unchanged_modules:
            from gmlint.parsing.module import ParsedModule, load_language

            language = load_language(language_name)
            exceeds_limits = language.check_parser_limits and language.check_parser_limits(source.data)
            self._unchanged_modules[path] = (
                None if exceeds_limits else ParsedModule(source, language, get_changed_ranges=tuple)
            )
        return self._unchanged_modules[path]
