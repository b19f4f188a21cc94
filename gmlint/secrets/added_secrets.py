"""Finds the secrets that a change adds to a file, and grades them by the file's role."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.moves import MoveDetector
from gmlint.config.roles import DOCS, GENERATED, TEST
from gmlint.findings import HIGH, LOW, MEDIUM, Span
from gmlint.secrets.labels import is_labelled_sample
from gmlint.secrets.scanner import scan_secrets
from gmlint.secrets.values import MIN_RANDOMNESS, Secret, score_randomness, split_alphanumeric_parts

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion

_SAMPLE_PATH = r"(?i)(?:^|[/._-])(?:example|sample|fixture|mock|fake|dummy|demo|test)s?(?:$|[/._-])"
_TRANSLATION_PATH = r"(?i)(?:^|/)(?:locales?|i18n|l10n|lang|translations?)/|\.(?:po|arb|resx|strings)$|strings\.xml$"
# A random value of this length cannot be recovered from a fingerprint by brute force.
_MIN_HASHABLE_LENGTH = 20


class AddedSecret(NamedTuple):
    """A secret on changed lines, with its severity in that file."""

    secret: Secret
    span: Span
    severity: str

    @property
    def fingerprint_key(self) -> str:
        """A stored format. A guessable value contributes only its length."""
        value = self.secret.fingerprint_value
        is_strong = len(value) >= _MIN_HASHABLE_LENGTH and score_randomness(value) >= MIN_RANDOMNESS
        return f"{self.secret.label} {''.join(split_alphanumeric_parts(value)) if is_strong else len(value)}"


class AddedSecretFinder:
    """Scans each file once for all the `secret` rules."""

    def __init__(self, context: LintContext) -> None:
        self._removed_parts = MoveDetector(
            context.all_file_diffs, lambda version: split_alphanumeric_parts(version.changed_text)
        )
        self._secrets_by_version: dict[FileVersion, list[AddedSecret]] = {}

    def find_secrets(self, version: FileVersion) -> list[AddedSecret]:
        """Return the secrets on changed lines of `version` that were neither in the old file nor moved from another."""
        if version not in self._secrets_by_version:
            self._secrets_by_version[version] = list(self._scan_version(version))
        return self._secrets_by_version[version]

    def _scan_version(self, version: FileVersion) -> Iterator[AddedSecret]:
        source, old_version = version.source, version.file_diff.old
        secrets = scan_secrets(source.text, version.path)
        line_starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
        old_parts = set(split_alphanumeric_parts(old_version.source.text)) if secrets and old_version else set()
        for secret in secrets:
            line, end_line = bisect_right(line_starts, secret.report_start), bisect_right(line_starts, secret.end - 1)
            severity = _grade_secret(secret, version)
            if not severity or not any(map(version.is_line_changed, range(line, end_line + 1))):
                continue
            parts = split_alphanumeric_parts(secret.value)
            if parts and all(part in old_parts or part in self._removed_parts for part in parts):
                continue
            column, end_column = secret.report_start - line_starts[line - 1], secret.end - line_starts[end_line - 1]
            yield AddedSecret(secret, Span(version.path, line, column + 1, end_line, end_column + 1), severity)


def _grade_secret(secret: Secret, version: FileVersion) -> str:
    """Return a severity, or "". A vendor token is valid in any file; other secrets in tests and samples rarely are."""
    severity = secret.severity
    is_non_production = version.role in (TEST, DOCS, GENERATED) or bool(re.search(_SAMPLE_PATH, version.path))
    if severity == HIGH and is_labelled_sample(secret, version.source.text):
        return MEDIUM
    if secret.rule == "token":
        return LOW if is_non_production and severity == MEDIUM else severity
    if secret.rule == "private-key":
        return MEDIUM if is_non_production else severity
    if version.role == GENERATED and secret.rule == "url-password":
        return severity
    # A lock file lists checksums under package names, which can look like the names of credentials.
    if version.role == GENERATED and not secret.value.strip("0123456789abcdef"):
        return ""
    if re.search(_TRANSLATION_PATH, version.path) and severity != HIGH:
        return ""
    return (MEDIUM if severity == HIGH else "") if is_non_production else severity
