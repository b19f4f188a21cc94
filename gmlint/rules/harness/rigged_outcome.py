"""The rule `harness/rigged-outcome`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.ci.file_types import is_test_setup_file
from gmlint.analysis.ci.prefilter import is_tampering_candidate
from gmlint.analysis.moves import MoveDetector
from gmlint.rules.harness.config_rule import ConfigRule

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from gmlint.analysis.ci.tampering.model import Detection, SetupStatement
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class RiggedOutcome(ConfigRule):
    """Reports setup code that tampers with test results, and settings that accept any output as a snapshot.

    The detectors are imported on first use, because the rule also runs for changes to config files alone.
    """

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (new := file_diff.new) or not is_tampering_candidate(self.context, file_diff):
            return
        from gmlint.analysis.ci.tampering import find_tampering

        for site, detection in find_tampering(new):
            if _get_move_key(site, detection) in self._old_tampering:
                continue
            from gmlint.analysis.ci.fingerprint_keys import format_fingerprint_key
            from gmlint.rules.harness.messages import format_message

            subject = f"`{site.hook_name}`" if site.hook_name else "This file"
            yield self.create_finding(
                new.source.get_line_span(new.source.get_line_number(site.statement.start)),
                f"{subject} {format_message(detection.reason)}",
                fingerprint_key=site.hook_name + format_fingerprint_key(detection.reason),
                severity=detection.severity,
            )

    @cached_property
    def _old_tampering(self) -> MoveDetector[Hashable]:
        from gmlint.analysis.ci.tampering import find_tampering

        return MoveDetector(
            filter(is_test_setup_file, self.context.file_diffs),
            lambda version: (_get_move_key(site, detection) for site, detection in find_tampering(version)),
        )


def _get_move_key(site: SetupStatement, detection: Detection) -> Hashable:
    return site.hook_name, site.statement.key, detection.severity
