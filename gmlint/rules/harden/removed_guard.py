"""`harden/removed-guard`: a function or route remains, and its authorization check was removed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.security.guards import iter_guard_removals
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class RemovedGuard(Rule):
    """Reports the first removed guard of each function, class or route."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not file_diff.old or not file_diff.new:
            return
        for owner, name, old_line_number in iter_guard_removals(self.context, file_diff.old, file_diff.new):
            subject = ".".join(owner) or file_diff.path.rpartition("/")[2]
            yield self.create_finding(
                file_diff.map_old_line(old_line_number),
                f"`{subject}` no longer has its `{name}` check, so it can be reached without that permission",
                fingerprint_key=f"{subject} {name}",
                before=file_diff.old.source.get_line_span(old_line_number),
                tags=("removal",),
            )
