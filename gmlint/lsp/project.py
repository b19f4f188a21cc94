"""A repository's change, with the editor's buffers overlaid on the files on disk."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from copy import copy

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.config.policy import Policy
from gmlint.errors import GmlintError
from gmlint.findings import Finding, Report, Span
from gmlint.fixes.drafts import has_new_parse_errors
from gmlint.vcs import scopes
from gmlint.vcs.change import Change, FileChange, Snapshot
from gmlint.vcs.objects import MAX_BLOB_BYTES
from gmlint.vcs.repository import Repository
from gmlint.vcs.source import SourceFile

_BROKEN_SYNTAX = "stub/broken-syntax"
_SYNTAX_DEPENDENT_FAMILIES = ("tests", "harness", "stub", "swallow", "harden")


class BufferSnapshot(Snapshot):
    """The `disk` snapshot, overlaid with the editor's `buffers`."""

    def __init__(self, disk: Snapshot, buffers: dict[str, FileChange]) -> None:
        self._disk = disk
        self._buffers = buffers

    def read(self, path: str) -> SourceFile | None:
        return self._buffers[path].new if path in self._buffers else self._disk.read(path)

    def list_paths(self) -> list[str]:
        return sorted({*self._disk.list_paths(), *self._buffers})

    def search(self, words: Iterable[str], path_substrings: Sequence[str] = ()) -> list[str]:
        words = list(words)
        unsaved = Snapshot({path: file.new.raw for path, file in self._buffers.items() if file.new})
        return sorted(
            {*unsaved.search(words), *(set(self._disk.search(words, path_substrings)) - self._buffers.keys())}
        )


class Project:
    """The lint state of one repository. Git runs on open, on save and when HEAD moves, never on a keystroke."""

    def __init__(self, repository: Repository) -> None:
        self.root = repository.require_work_tree()
        self._ref_paths = [os.path.join(repository.git_dir, name) for name in ("HEAD", "logs/HEAD", "FETCH_HEAD")]
        self._texts: dict[str, str] = {}
        self._buffers: dict[str, FileChange] = {}
        self._saved_change: Change | None = None
        self._ref_mtimes: list[int] = []
        #: By path: the fingerprints from linting the file alone, and its findings from linting the whole change.
        self._findings_cache: dict[str, tuple[set[str], list[Finding]]] = {}

    def invalidate(self) -> None:
        """Discard the data cached from git and the disk."""
        if self._saved_change:
            self._saved_change.close()
        self._saved_change = None
        self._findings_cache.clear()

    def set_buffer(self, path: str, text: str | None) -> None:
        """Set the buffer at `path` to `text`, or close it if `text` is None."""
        if text is None:
            self._texts.pop(path, None)
        else:
            self._texts[path] = text
        self._buffers.pop(path, None)
        self._findings_cache = {path: self._findings_cache[path]} if path in self._findings_cache else {}

    def get_change_and_policy(self) -> tuple[Change, Policy]:
        ref_mtimes = [os.stat(ref_path).st_mtime_ns for ref_path in self._ref_paths if os.path.exists(ref_path)]
        if self._saved_change is None or ref_mtimes != self._ref_mtimes:
            self.invalidate()
            self._buffers.clear()
            saved = scopes.read_change(project=self.root, only=[self.root])
            # The policy comes from saved files only, since an incomplete config would fail every check.
            try:
                self._policy = load_policy(saved)
            except GmlintError:
                saved.close()
                raise
            self._saved_change, self._ref_mtimes = saved, ref_mtimes
            self._files = {file.path: file for file in saved.files}
            self._old_sources = {file.path: file.old for file in saved.files}
        for path in self._texts.keys() - self._buffers.keys():
            if file := self._build_buffer_change(path, self._saved_change):
                self._buffers[path] = file
        files = (self._files | self._buffers).values()
        change = self._saved_change.with_files([file for file in files if _is_modified(file)])
        change.new = BufferSnapshot(self._saved_change.new, self._buffers)
        return change, self._policy

    def _build_buffer_change(self, path: str, saved: Change) -> FileChange | None:
        if path not in self._old_sources:
            self._old_sources[path] = saved.old.read(path)
        old = self._old_sources[path]
        if old is None and path not in self._files and os.path.lexists(os.path.join(self.root, path)):
            # The file is git-ignored, as `.env` usually is.
            return None
        raw = self._texts[path].encode("utf-8", "replace")
        if len(raw) > MAX_BLOB_BYTES:
            return None
        return FileChange(old, SourceFile(path, raw))

    def check(self, path: str) -> Report:
        """Return the report for `path`. The rest of the change is linted only if it might exempt a finding."""
        change, policy = self.get_change_and_policy()
        own_files = [file for file in change.files if file.path == path]
        if own_files and path in self._buffers:
            policy = copy(policy)
            policy.ignore = self._get_rules_deferred_until_save(path)
        report = linter.lint_change(change.with_files(own_files), policy)
        if report.findings and len(change.files) > 1:
            report.findings = self._lint_with_whole_change(path, report, change, policy)
        return report

    def _get_rules_deferred_until_save(self, path: str) -> frozenset[str]:
        """Return the rules to ignore while `path` is unsaved.

        Incomplete code is not an error, and after an unclosed bracket every test would appear to be removed.
        """
        unsaved, saved = (
            self._buffers[path].new,
            self._files[path].new if path in self._files else self._old_sources[path],
        )
        if unsaved is None or (saved and saved.text == unsaved.text):
            return frozenset()
        return frozenset(_SYNTAX_DEPENDENT_FAMILIES if has_new_parse_errors(unsaved, saved) else [_BROKEN_SYNTAX])

    def _lint_with_whole_change(self, path: str, file_report: Report, change: Change, policy: Policy) -> list[Finding]:
        """Return the findings in `path` given the whole change. This is slow, so it is cached by fingerprints."""
        by_fingerprint = {finding.fingerprint: finding for finding in file_report.findings}
        cached_fingerprints, findings = self._findings_cache.get(path, (None, []))
        if cached_fingerprints == by_fingerprint.keys() and all(
            finding.fingerprint in by_fingerprint for finding in findings
        ):
            for finding in findings:
                span = by_fingerprint[finding.fingerprint]
                Span.__init__(finding, path, span.line, span.column, span.end_line, span.end_column)
            return findings
        family_policy = copy(policy)
        family_policy.select = frozenset(
            finding.rule.partition("/")[0] for finding in (*file_report.findings, *file_report.waived)
        )
        findings = [
            finding for finding in linter.lint_change(change, family_policy).findings if finding.unredacted_path == path
        ]
        self._findings_cache[path] = set(by_fingerprint), findings
        return findings


def _is_modified(file: FileChange) -> bool:
    return not (file.old and file.new and file.old.path == file.path and file.old.raw == file.new.raw)
