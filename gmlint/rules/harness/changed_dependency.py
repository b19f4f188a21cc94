"""The rule `harness/changed-dependency`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.ci.dependencies import compare_manifests
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding

# A longer list comes from a rewritten or moved manifest, where more names add no information.
_MAX_LISTED_NAMES = 5


class ChangedDependency(Rule):
    """Reports a dependency that was added or unpinned."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        for added, unpinned in compare_manifests(file_diff):
            if names := [dependency.name for dependency in added]:
                listed = ", ".join(f"`{name}`" for name in names[:_MAX_LISTED_NAMES])
                more = f" and {len(names) - _MAX_LISTED_NAMES} more" if len(names) > _MAX_LISTED_NAMES else ""
                yield self.create_finding(
                    added[0].span, f"New dependency: {listed}{more}", fingerprint_key=" ".join(names)
                )
            for old, new in unpinned:
                message = (
                    f"`{new.name}` is no longer pinned to `{old.specifier}`, so a later release can arrive untested"
                )
                yield self.create_finding(new.span, message, fingerprint_key=new.name, before=old.span)
