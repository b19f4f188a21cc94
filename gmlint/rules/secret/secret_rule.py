"""The base classes of the `secret` rules, which differ only in the detector whose results they report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.findings import HIGH
from gmlint.rules.base import Rule
from gmlint.secrets.added_secrets import AddedSecretFinder
from gmlint.secrets.values import split_alphanumeric_parts
from gmlint.secrets.version_scan import VersionScan
from gmlint.secrets.version_secrets import find_version_secrets
from gmlint.suppression.application import apply_inline_waivers
from gmlint.vcs.intermediate import INDEX

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding, Unchecked
    from gmlint.secrets.added_secrets import AddedSecret
    from gmlint.secrets.version_scan import Candidate

_COMMIT_REMEDY = (
    "Revoke the credential if the commit was pushed. Otherwise remove it from that commit with `git rebase -i`: "
    "deleting it in a later commit leaves it in the history."
)
_INDEX_REMEDY = "Stage the file again with `git add`, or unstage it with `git restore --staged`."


class SecretRule(Rule):
    """Reports the added secrets whose `Secret.rule` is this rule's name."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        assert file_diff.new is not None
        for added in self.context.get_analysis(AddedSecretFinder).find_secrets(file_diff.new):
            if added.secret.rule == self.spec.name:
                yield self.create_secret_finding(added)

    def create_secret_finding(self, added: AddedSecret, commit: str = "") -> Finding:
        """`commit` is as in `Candidate`."""
        subject, remedy = added.secret.label[0].upper() + added.secret.label[1:], ""
        if commit == INDEX:
            detail = "is staged, though the work tree no longer has it, so the next commit will contain it"
            remedy = _INDEX_REMEDY
        elif commit:
            detail = f"was added in commit {commit[:10]} and removed later, so anyone who can read the history has it"
            remedy = _COMMIT_REMEDY
        elif added.severity == HIGH:
            detail = "is written into the file, so anyone who can read the repository or its history can use it"
        else:
            detail = "is written into the file; unless it is a sample, anyone who can read the repository has it"
        message = f"{subject} {detail}"
        return self.create_finding(
            added.span, message, fingerprint_key=added.fingerprint_key, severity=added.severity, remedy=remedy
        )


class VersionedSecretRule(SecretRule):
    """Also reports the first intermediate version, or file with NUL bytes, that adds each value."""

    def check_change(self) -> Iterator[Finding]:
        yield from super().check_change()
        reported_values: dict[tuple[str, bool], list[str]] = {}
        for candidate, version_context, added in self.context.get_analysis(find_version_secrets):
            if added.secret.rule != self.spec.name:
                continue
            finding = self._create_version_finding(added, candidate)
            # A waived occurrence must not hide a later one that is not waived.
            apply_inline_waivers(finding, version_context, requires_comment=False)
            values = reported_values.setdefault((finding.severity, bool(finding.reason)), [])
            value = "".join(split_alphanumeric_parts(added.secret.value))
            # Dropping NULs can append the next string of a binary file to a value that is already reported.
            if not value.startswith(tuple(values)):
                values.append(value)
                yield finding

    def list_unchecked_files(self) -> Iterable[Unchecked]:
        return self.context.get_analysis(VersionScan).unchecked

    def _create_version_finding(self, added: AddedSecret, candidate: Candidate) -> Finding:
        finding = self.create_secret_finding(added, candidate.commit)
        finding.commit, finding.source = candidate.commit, candidate.view
        finding.tags = () if candidate.is_plain_text else ("binary",)
        return finding
