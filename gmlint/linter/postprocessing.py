"""Prepares raw findings for the report: deduplicated, fingerprinted, quoted, redacted and sorted."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gmlint.findings import SEVERITIES, compute_fingerprint
from gmlint.rules.registry import get_rule
from gmlint.secrets.masking import FingerprintMasker

if TYPE_CHECKING:
    from gmlint.findings import Finding, Span
    from gmlint.secrets.redaction import Redactor
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile

    #: The secret values of files that are already scanned, by path and `is_new`.
    DetectedValues = dict[tuple[str, bool], set[str]]

_MAX_QUOTED_LINES = 5


class FindingPostprocessor:
    """Completes the findings of one change."""

    def __init__(self, change: Change, detected: DetectedValues, redactor: Redactor) -> None:
        self._redactor = redactor
        self._old_sources = {file.old.path: file.old for file in change.files if file.old}
        self._new_sources = {file.new.path: file.new for file in change.files if file.new}
        self._old_sources_by_new_path = {file.path: file.old for file in change.files}
        values_by_source = {
            (self._new_sources if is_new else self._old_sources)[path]: values
            for (path, is_new), values in detected.items()
        }
        self._masker = FingerprintMasker(values_by_source)
        # A minified line with many findings is redacted only once.
        self._redacted_lines: dict[tuple[SourceFile, int], str] = {}

    def process(self, findings: list[Finding]) -> list[Finding]:
        findings = _deduplicate_findings(findings)
        occurrence_counts: Counter[tuple[str, str, str]] = Counter()
        for finding in findings:
            spec = get_rule(finding.rule)
            # A short secret in a fingerprint could be recovered by brute force.
            content = finding.fingerprint_key if spec.reports_secrets else self._mask(finding.fingerprint_key, finding)
            key = (finding.rule, finding.path, content)
            occurrence_counts[key] += 1
            finding.fingerprint, finding.fingerprint_key = compute_fingerprint(*key, str(occurrence_counts[key])), ""
            finding.message = self.redact_text(finding.message, finding)
            finding.remedy = self.redact_text(finding.remedy, finding) or spec.remedy
            finding.redact_text = self._redactor.redact_text
            if "binary" not in finding.tags:
                finding.new_lines = self._quote_lines(finding.source or self._new_sources.get(finding.path), finding)
            if finding.before:
                finding.old_lines = self._quote_lines(self._old_sources.get(finding.before.path), finding.before)
        return sorted(findings, key=_get_severity_rank)

    def redact_text(self, text: str, finding: Finding) -> str:
        """Apply `_mask`, and also redact the values of the whole run, on which a fingerprint must not depend."""
        return self._redactor.redact_text(text, self._mask(text, finding))

    def _mask(self, text: str, finding: Finding) -> str:
        """Mask the secrets of the files that `finding` refers to."""
        related = self._old_sources.get(finding.before.path) if finding.before else None
        sources = dict.fromkeys(
            (self._new_sources.get(finding.path), self._old_sources_by_new_path.get(finding.path), related)
        )
        return text and self._masker.mask(text, *[source for source in sources if source and not source.is_binary])

    def _quote_lines(self, source: SourceFile | None, span: Span) -> list[str]:
        if source is None or source.is_binary:
            return []
        numbers = range(span.line, min(span.end_line, span.line + _MAX_QUOTED_LINES - 1, len(source.lines)) + 1)
        for number in numbers:
            if (source, number) not in self._redacted_lines:
                line = source.lines[number - 1]
                self._redacted_lines[source, number] = self._redactor.redact_text(line, self._masker.mask(line, source))
        return [self._redacted_lines[source, number] for number in numbers]


def _get_severity_rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.severity)


def _deduplicate_findings(findings: list[Finding]) -> list[Finding]:
    """Return `findings` in order of location, with only the most severe of those that are otherwise equal."""
    findings_by_key: dict[tuple[str, bool, int, str, int, tuple[int, int], str], Finding] = {}
    for finding in sorted(findings, key=_get_severity_rank):
        old_position = (finding.before.line, finding.before.column) if finding.before else (0, 0)
        # Findings in other versions of a file sort last, so that they do not renumber the fingerprints of the rest.
        is_other_version = finding.source is not None
        key = (
            finding.path,
            is_other_version,
            finding.line,
            finding.rule,
            finding.column,
            old_position,
            finding.message,
        )
        findings_by_key.setdefault(key, finding)
    return [findings_by_key[key] for key in sorted(findings_by_key)]
