"""The result types of a run. They are plain classes because importing `dataclasses` would slow every run."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HIGH, MEDIUM, LOW, ADVISORY = SEVERITIES = ("high", "medium", "low", "advisory")


def compute_fingerprint(*parts: str) -> str:
    # `hashlib` loads OpenSSL, which a run without findings does not need.
    from hashlib import blake2b

    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=6).hexdigest()


class Span:
    """A range in a file. Lines and columns start at 1; columns count code points, and the end is exclusive."""

    __slots__ = ("column", "end_column", "end_line", "line", "path")

    def __init__(self, path: str, line: int, column: int, end_line: int, end_column: int) -> None:
        self.path = path
        self.line = line
        self.column = column
        self.end_line = end_line
        self.end_column = end_column

    def __repr__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class Fix:
    """A suggested edit to a finding's file: the replacement text for each span."""

    __slots__ = ("replacements", "title")

    def __init__(self, title: str, replacements: list[tuple[Span, str]]) -> None:
        self.title = title
        self.replacements = replacements


class Finding(Span):
    """One problem that the change introduced, with its location on the new side."""

    __slots__ = (
        "added_line_numbers",
        "before",
        "commit",
        "fingerprint",
        "fingerprint_key",
        "fixes",
        "message",
        "new_lines",
        "old_lines",
        "reason",
        "redact_text",
        "remedy",
        "rule",
        "severity",
        "source",
        "tags",
        "unredacted_path",
    )

    def __init__(
        self,
        rule: str,
        severity: str,
        span: Span,
        message: str,
        *,
        fingerprint_key: str,
        before: Span | None = None,
        remedy: str = "",
        tags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(span.path, span.line, span.column, span.end_line, span.end_column)
        self.rule = rule
        self.severity = severity
        self.message = message
        self.before = before
        #: How to resolve it. If it is empty, the linter fills in the rule's default remedy.
        self.remedy = remedy
        #: Identifies the finding without line numbers or message text. The linter hashes and clears it.
        self.fingerprint_key = fingerprint_key
        #: Flags for front ends: "removal" (nothing on the new side shows it), "tracked" (a skip that cites a tracker).
        #: The linter adds "exempt" to a `guard` finding that never blocks, since the change touches only policy.
        #: It adds "binary" to a finding whose position is in bytes that cannot be quoted.
        self.tags = tags
        self.fingerprint = ""
        #: Why it was waived, for a finding in `Report.waived`.
        self.reason = ""
        #: The first lines at `before` and at the finding's own location, with secrets redacted.
        self.old_lines: list[str] = []
        self.new_lines: list[str] = []
        #: Suggested edits, if the caller requested them.
        self.fixes: list[Fix] = []
        #: The numbers of the `new_lines` that the change added.
        self.added_line_numbers: list[int] = []
        #: For a secret that only an intermediate version holds: the id of the commit that added it, or "index".
        self.commit = ""
        #: The `SourceFile` that the position refers to, if it is not the new side's. The linter clears it.
        self.source: Any = None
        #: The path of the file, for front ends that open it. In `path` a token is redacted.
        self.unredacted_path = span.path
        #: Redacts the secret values of the run in text that is derived later, such as a fix.
        self.redact_text: Callable[[str], str] = str

    def __repr__(self) -> str:
        return f"<{self.severity} {self.rule} {self.path}:{self.line} {self.message}>"


class Unchecked:
    """A changed file that was not checked in full. One that is not `fatal` is only a note."""

    __slots__ = ("fatal", "path", "reason")

    def __init__(self, path: str, reason: str, fatal: bool = True) -> None:
        self.path = path
        self.reason = reason
        self.fatal = fatal


class Scope:
    """What was compared. `head` is a commit id, "worktree", "index" or "patch"."""

    __slots__ = ("base", "description", "files", "head")

    def __init__(self, base: str | None, head: str, files: int, description: str) -> None:
        self.base = base
        self.head = head
        self.files = files
        self.description = description


class Report:
    """The findings, worst first, with what was compared and what was left unchecked."""

    __slots__ = ("fail_on", "findings", "notes", "observed", "profile", "scope", "unchecked", "waived")

    def __init__(
        self,
        scope: Scope,
        findings: list[Finding],
        waived: list[Finding],
        unchecked: list[Unchecked],
        notes: list[str],
        fail_on: str,
    ) -> None:
        self.scope = scope
        self.findings = findings
        self.waived = waived
        self.unchecked = unchecked
        self.notes = notes
        self.fail_on = fail_on
        #: In observe mode, where `fail_on` is "never", the findings that would have blocked.
        self.observed: list[Finding] = []
        #: The policy's profile. For "novice", the text format explains more.
        self.profile = "standard"

    @property
    def blocking(self) -> list[Finding]:
        """The findings at or above `fail_on`."""
        blocking_severities = () if self.fail_on == "never" else SEVERITIES[: SEVERITIES.index(self.fail_on) + 1]
        return [
            finding
            for finding in self.findings
            if finding.severity in blocking_severities and "exempt" not in finding.tags
        ]

    @property
    def verdict(self) -> str:
        """One of "pass", "block" and "incomplete"."""
        if self.blocking:
            return "block"
        return "incomplete" if any(entry.fatal for entry in self.unchecked) else "pass"

    @property
    def counts(self) -> dict[str, int]:
        return {severity: sum(finding.severity == severity for finding in self.findings) for severity in SEVERITIES}
