"""Collects the secret values of a run, and redacts them in every field of a report."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gmlint.findings import Span
from gmlint.secrets import masking
from gmlint.secrets.redaction import Redactor

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.findings import Report
    from gmlint.linter.postprocessing import DetectedValues
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile


def build_redactor(change: Change, read_sources: Iterable[SourceFile], detected: DetectedValues) -> Redactor:
    """Return a redactor for both versions of every changed file and for `read_sources`. Fills in `detected`."""
    redactor, scanned = Redactor(), set()
    for file in change.files:
        for source, is_new in ((file.old, False), (file.new, True)):
            if source:
                key = source.path, is_new
                if key not in detected and not source.is_binary:
                    detected[key] = masking.detect_values(source)
                redactor.add_source(source, detected.get(key))
                scanned.add((source.path, source.raw))
    for source in list(read_sources):
        if (source.path, source.raw) not in scanned:
            scanned.add((source.path, source.raw))
            redactor.add_source(source)
    return redactor


def redact_metadata(report: Report, redactor: Redactor) -> None:
    """Redact the paths, notes and unchecked reasons. Call it last: a redacted path no longer names its file."""
    redact_path = cache(redactor.redact_path)

    def redact_message(text: str) -> str:
        return redactor.redact_text(text, masking.mask(text))

    for finding in (*report.findings, *report.waived):
        finding.path = redact_path(finding.path)
        if before := finding.before:
            path = redact_path(before.path)
            finding.before = Span(path, before.line, before.column, before.end_line, before.end_column)
    for entry in report.unchecked:
        entry.path, entry.reason = redact_path(entry.path), redact_message(entry.reason)
    report.notes = [redact_message(note) for note in report.notes]
    report.scope.description = redactor.redact_path(report.scope.description)


def redact_report(report: Report, redactor: Redactor) -> None:
    """Redact a finished report again, with a `redactor` that also has the values of other reports."""
    for finding in (*report.findings, *report.waived):
        texts = finding.message, finding.remedy, finding.reason
        finding.message, finding.remedy, finding.reason = map(redactor.redact_text, texts)
        finding.old_lines = [redactor.redact_text(line) for line in finding.old_lines]
        finding.new_lines = [redactor.redact_text(line) for line in finding.new_lines]
    redact_metadata(report, redactor)
