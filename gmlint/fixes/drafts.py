"""Parses drafts: texts outside the change, such as a file with a candidate fix or an unsaved buffer."""

from __future__ import annotations

from gmlint.analysis.file_diff import FileDiff, FileVersion
from gmlint.config.roles import SOURCE
from gmlint.vcs.change import FileChange
from gmlint.vcs.source import SourceFile


def make_standalone_version(source: SourceFile) -> FileVersion:
    version = FileDiff(FileChange(None, source), SOURCE, SOURCE).new
    assert version is not None
    return version


def has_new_parse_errors(draft: SourceFile, original: SourceFile | None) -> bool:
    """Return whether `draft` has more parse errors than `original`. Syntax that the grammar lacks fails in both."""
    error_count = _count_parse_errors(draft)
    return error_count > 0 and (original is None or error_count > _count_parse_errors(original))


def _count_parse_errors(source: SourceFile) -> int:
    module = make_standalone_version(source).module
    return len(module.find_parse_errors()) if module else 0
