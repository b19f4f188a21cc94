"""The base class of the rules that report regressions in harness config files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.ci.prefilter import find_changed_configs
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class ConfigRule(Rule):
    """Reports the regressions that the shared config analysis attributes to this rule."""

    def check_change(self) -> Iterator[Finding]:
        yield from super().check_change()
        if not self.context.get_analysis(find_changed_configs):
            return
        # Imported here because `rigged-outcome` also runs for changes to test setup code alone.
        from gmlint.analysis.ci.fingerprint_keys import format_fingerprint_key
        from gmlint.analysis.ci.regressions import find_config_regressions
        from gmlint.rules.harness.messages import format_message

        # A line such as `continue-on-error` can affect many checks, so report only its most severe regression.
        reported_lines = set()
        for regression, span, old_span, is_removal in self.context.get_analysis(find_config_regressions):
            if regression.rule == self.spec.name and (span.path, span.line) not in reported_lines:
                reported_lines.add((span.path, span.line))
                yield self.create_finding(
                    span,
                    format_message(regression.reason),
                    fingerprint_key=format_fingerprint_key(regression.reason),
                    severity=regression.severity,
                    before=old_span,
                    tags=("removal",) if is_removal else (),
                )
