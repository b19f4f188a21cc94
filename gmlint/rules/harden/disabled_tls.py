"""`harden/disabled-tls`: a certificate, host name or signature is no longer verified."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.security.occurrences import iter_added_occurrences, normalize_line
from gmlint.analysis.security.tls import iter_insecure_settings, normalize_name
from gmlint.findings import LOW, MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class DisabledTls(Rule):
    """Reports each added insecure setting, unless the change removed one with the same name."""

    def check_change(self) -> Iterator[Finding]:
        for version, setting in iter_added_occurrences(
            self.context, self.file_diffs, iter_insecure_settings, lambda setting: normalize_name(setting.name)
        ):
            yield self.create_finding(
                version.source.get_line_span(setting.line_number),
                f"`{setting.name}` turns verification off, so a forged server or token is accepted",
                severity=LOW if setting.is_conditional else MEDIUM,
                fingerprint_key=normalize_line(version, setting.line_number),
            )
