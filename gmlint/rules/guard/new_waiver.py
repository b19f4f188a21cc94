"""guard/new-waiver"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import SECRETS_BASELINE_PATH, WAIVERS_DIRECTORY, PolicyFiles, get_base_version
from gmlint.errors import GmlintError
from gmlint.findings import ADVISORY
from gmlint.parsing.markers import MarkerError
from gmlint.rules.base import Rule
from gmlint.rules.guard.locations import find_line_span
from gmlint.suppression import waivers
from gmlint.suppression.inline import collect_inline_waivers

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding, Span
    from gmlint.suppression.inline import InlineWaiver
    from gmlint.vcs.source import SourceFile

_ERROR_MESSAGES = {
    MarkerError.NO_REASON: "it gives no reason after `--`",
    MarkerError.UNKNOWN_RULE: "it does not name a known rule, as in `family/name`",
    MarkerError.UNWAIVABLE_RULE: "that rule cannot be waived",
}
# Every fingerprint key in this module is a stored format. It must not change when the matching message does.
_ERROR_KEYS = {
    MarkerError.NO_REASON: "it gives no reason after `--`",
    MarkerError.UNKNOWN_RULE: "it does not name a known rule, as in `family/name`",
    MarkerError.UNWAIVABLE_RULE: "that rule cannot be waived",
}


class NewWaiverRule(Rule):
    """Reports each waiver that the change adds, even an unused one: a later change would find it in the base."""

    def check_change(self) -> Iterator[Finding]:
        change = self.context.change
        for inline_waivers in self.context.get_analysis(collect_inline_waivers).values():
            for waiver in inline_waivers:
                if waiver.is_new and waiver.is_in_comment():
                    yield from self.check_waiver(waiver)
        for file in change.files:
            if file.new and file.path.startswith(WAIVERS_DIRECTORY) and file.path.endswith(".json"):
                old_source = get_base_version(change, file.old, file.path)
                if old_source is None or (old_source.path, old_source.text) != (file.path, file.new.text):
                    yield self._check_waiver_file(file.new)
        files = PolicyFiles(change)
        if files.has_changed(SECRETS_BASELINE_PATH) and (source := files.read_head(SECRETS_BASELINE_PATH)):
            yield from self._check_secrets_baseline(files.read_base(SECRETS_BASELINE_PATH), source)

    def check_waiver(self, waiver: InlineWaiver) -> Iterator[Finding]:
        marker, span = waiver.marker, waiver.file_version.source.get_line_span(waiver.line)
        span.column = marker.column + 1
        if marker.error:
            remedy = "Fix what the finding reports, or write `gmlint: allow family/rule -- the reason`."
            yield self._report_invalid(span, _ERROR_MESSAGES[marker.error], _ERROR_KEYS[marker.error], remedy)
        else:
            names = ", ".join(f"`{name}`" if "/" in name else f"the `{name}` rules" for name in marker.rules)
            yield self._report_valid(span, f"{names} here: {marker.reason}", key=f"{names} here: {marker.reason}")

    def _check_waiver_file(self, source: SourceFile) -> Finding:
        try:
            waiver = waivers.parse_waiver(source)
        except GmlintError as error:
            return self._report_invalid(source.get_line_span(1), error.cause, "it is corrupt", error.remedy)
        span, target = find_line_span(source, source.path, '"reason"'), f"`{waiver.path}`: {waiver.reason}"
        if waiver.rule == waivers.UNCHECKED_RULE:
            return self._report_valid(span, f"the failure to check {target}", key=f"the failure to check {target}")
        return self._report_valid(span, f"`{waiver.rule}` in {target}", key=f"`{waiver.rule}` in {target}")

    def _check_secrets_baseline(self, old_source: SourceFile | None, source: SourceFile) -> Iterator[Finding]:
        from gmlint.suppression.secrets_baseline import parse_secret_hashes

        old_hashes = parse_secret_hashes(old_source)
        line_by_path = {line.strip().partition('": [')[0][1:]: number for number, line in enumerate(source.lines, 1)}
        for path, hashes in parse_secret_hashes(source).items():
            if count := len(hashes - old_hashes.get(path, set())):
                yield self._report_valid(
                    source.get_line_span(line_by_path.get(path, 1)),
                    f"{count} secret{'s' * (count > 1)} in `{path}` through `{SECRETS_BASELINE_PATH}`",
                    key=f"{count} secret{'s' * (count > 1)} in `{path}` through `{SECRETS_BASELINE_PATH}`",
                )

    def _report_valid(self, span: Span, description: str, key: str) -> Finding:
        suffix = "" if self.context.policy.honors_new_waivers else " (not honoured until it is in the base)"
        return self.create_finding(span, f"The change waives {description}{suffix}", fingerprint_key=key)

    def _report_invalid(self, span: Span, cause: str, key: str, remedy: str) -> Finding:
        return self.create_finding(
            span,
            f"This waiver does not count: {cause}",
            fingerprint_key=f"This waiver does not count: {key}",
            severity=ADVISORY,
            remedy=remedy,
        )
