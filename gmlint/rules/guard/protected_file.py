"""guard/protected-file"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import is_whole_tree
from gmlint.findings import Span, compute_fingerprint
from gmlint.rules.base import Rule
from gmlint.vcs.hunks import diff_lines

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding
    from gmlint.vcs.source import SourceFile


class ProtectedFileRule(Rule):
    """Reports a protected file that is edited, moved or deleted, even if it is excluded or binary."""

    def check_change(self) -> Iterator[Finding]:
        change, policy = self.context.change, self.context.policy
        for file in change.files:
            if file.old and policy.is_protected(file.old.path) and (finding := self._compare(file.old, file.new)):
                yield finding
        for entry in change.unchecked if not is_whole_tree(change) else ():
            if policy.is_protected(entry.path) and change.old.read(entry.path):
                span, key = Span(entry.path, 1, 1, 1, 1), "replaced by a file that cannot be read "
                yield self._report(span, entry.path, "replaced by a file that cannot be read", key)

    def _compare(self, old: SourceFile, new: SourceFile | None) -> Finding | None:
        if new is None:
            return self._report(Span(old.path, 1, 1, 1, 1), old.path, "deleted", f"deleted {old.text}")
        if old.is_binary or new.is_binary:
            digest = compute_fingerprint(new.raw.hex())
            return self._report(Span(new.path, 1, 1, 1, 1), old.path, "replaced", f"replaced {digest}")
        hunks = diff_lines(old.lines, new.lines)
        # The key contains the whole diff, so that a waiver covers no further edit.
        diff_text = "\n".join(
            line for hunk in hunks for line in (*_get_lines(old, hunk.old), "->", *_get_lines(new, hunk.new), ".")
        )
        if old.path != new.path:
            key = f"moved to `{new.path}` {diff_text}"
            return self._report(new.get_line_span(1), old.path, f"moved to `{new.path}`", key)
        if not hunks:
            return None
        finding = self._report(new.get_line_span(hunks[0].new.start), old.path, "edited", f"edited {diff_text}")
        finding.before = old.get_line_span(hunks[0].old.start) if hunks[0].old else None
        return finding

    def _report(self, span: Span, path: str, action: str, key: str) -> Finding:
        """`key` is a stored format, and must not change when `action` does."""
        return self.create_finding(span, f"`{path}` is protected, and was {action}", fingerprint_key=f"{path} {key}")


def _get_lines(source: SourceFile, line_range: range) -> list[str]:
    return source.lines[line_range.start - 1 : line_range.stop - 1]
