"""The rule `harness/blanket-suppression`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.ci.file_directives import find_added_directives
from gmlint.findings import LOW, MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class BlanketSuppression(Rule):
    """Reports a directive that disables a linter, a type checker or coverage for a whole file."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        for directive in find_added_directives(file_diff):
            disabled = f"`{directive.rules.strip()}`" if directive.rules else directive.checker
            yield self.create_finding(
                directive.span,
                f"`{directive.text[:60]}` turns off {disabled} for the whole file",
                fingerprint_key=directive.text,
                severity=LOW if directive.rules else MEDIUM,
            )
