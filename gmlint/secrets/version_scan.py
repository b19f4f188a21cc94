"""Selects the content outside the diff that may contain a token: intermediate versions and files with NUL bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.config.files import is_whole_tree
from gmlint.config.roles import SOURCE, TEST
from gmlint.findings import Unchecked
from gmlint.secrets import token
from gmlint.secrets.nul_bytes import extract_ascii_views
from gmlint.secrets.scanner import has_private_key_marker
from gmlint.vcs.change import is_media
from gmlint.vcs.intermediate import INDEX, list_intermediate_versions
from gmlint.vcs.objects import MAX_BLOB_BYTES
from gmlint.vcs.raw_diff import TOO_LARGE_REASON
from gmlint.vcs.snapshots import GitSnapshot
from gmlint.vcs.source import READ_SOURCES, SourceFile

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext


class Candidate(NamedTuple):
    """A searchable `view` of a file version, with the views of its parents."""

    #: A commit id, `INDEX`, or "" for the new version of the change.
    commit: str
    view: SourceFile
    parent_views: list[SourceFile]
    is_plain_text: bool


class VersionScan:
    """The `candidates` of the new version and then of intermediate ones, and the versions that are `unchecked`."""

    def __init__(self, context: LintContext) -> None:
        self.candidates: list[Candidate] = []
        self.unchecked: list[Unchecked] = []
        self._change, self._policy = context.change, context.policy
        read_sources = READ_SOURCES.get()
        self._read_sources = [] if read_sources is None else read_sources
        # Recording every version for redaction would take memory in proportion to the length of the range.
        reset_token = READ_SOURCES.set(None)
        try:
            self._scan_files_with_nul_bytes()
            # An agent's gate checks only the work tree, and `--all` has no range.
            if not (self._policy.agent_gate or (is_whole_tree(self._change) and self._change.scope.head == "worktree")):
                self._scan_intermediate_versions()
        finally:
            READ_SOURCES.reset(reset_token)

    def _scan_files_with_nul_bytes(self) -> None:
        for file in self._change.files:
            if file.new and b"\0" in file.new.raw and not self._policy.is_excluded(file.path):
                parents = [file.old] if file.old and not self._policy.is_excluded(file.old.path) else []
                self._scan_version("", file.new, parents)

    def _scan_intermediate_versions(self) -> None:
        final_contents = {file.path: file.new.raw for file in self._change.files if file.new}
        for version in list_intermediate_versions(self._change):
            if self._policy.is_excluded(path := version.path):
                continue
            assert isinstance(self._change.new, GitSnapshot)
            objects = self._change.new.repository.objects
            blob = objects.get(version.blob_id)
            if blob is None or blob.size > MAX_BLOB_BYTES:
                self._add_unchecked(path, version.commit, TOO_LARGE_REASON if blob else "missing from this clone")
            elif blob.data != final_contents.get(path):
                parent_blobs = objects.get_all(version.parent_blob_ids)
                parents = [SourceFile(path, parent.data) for parent in parent_blobs if parent]
                self._scan_version(version.commit, SourceFile(path, blob.data), parents)

    def _add_unchecked(self, path: str, commit: str, cause: str) -> None:
        if not is_media(path) and all(entry.path != path for entry in (*self._change.unchecked, *self.unchecked)):
            location = "the index" if commit == INDEX else f"commit {commit[:10]}"
            is_fatal = self._policy.get_role(path) in (SOURCE, TEST)
            self.unchecked.append(Unchecked(path, f"its version in {location} is {cause}", is_fatal))

    def _scan_version(self, commit: str, source: SourceFile, parents: list[SourceFile]) -> None:
        parent_views = [view for parent in parents for view in get_views(parent)]
        old_lines = {line for view in parent_views for line in view.lines}
        for view in get_views(source):
            if view is source and not commit:
                continue
            added_text = "\n".join([line for line in view.lines if line not in old_lines])
            if view is source:
                self._read_sources.append(SourceFile(source.path, added_text.encode()))
            if added_text and (has_private_key_marker(view.text) or any(token.find_secrets(added_text))):
                if commit:
                    self._read_sources.append(source)
                self.candidates.append(Candidate(commit, view, parent_views, view is source))


def has_scan_results(context: LintContext) -> bool:
    scan = context.get_analysis(VersionScan)
    return bool(scan.candidates or scan.unchecked)


def get_views(source: SourceFile) -> list[SourceFile]:
    return ([] if source.is_binary else [source]) + extract_ascii_views(source)
