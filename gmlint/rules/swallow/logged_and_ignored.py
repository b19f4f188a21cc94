"""`swallow/logged-and-ignored`: an added broad handler only logs, or is silent with an explanation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.error_handling import exemptions
from gmlint.analysis.error_handling.dispositions import Disposition
from gmlint.analysis.error_handling.handlers import CatchScope
from gmlint.analysis.error_handling.matching import match_handlers
from gmlint.analysis.quoting import get_first_line_span
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class LoggedAndIgnored(Rule):
    """Reports the broad handlers that `swallow/silent-handler` accepts because of a log call or a comment."""

    def check_change(self) -> Iterator[Finding]:
        for change in self.context.get_analysis(match_handlers):
            handler = change.new
            if handler.disposition > Disposition.LOGGED or handler.catch_scope is CatchScope.SPECIFIC:
                continue
            if not change.suppresses_more or exemptions.is_exempt(handler):
                continue
            errors = f"{handler.caught_description} from {handler.guarded_description}"
            if handler.disposition is Disposition.LOGGED:
                effect = f"logs {errors} and continues, so its caller never learns of the failure"
            elif handler.is_catch_all and exemptions.has_explanatory_comment(handler.site, handler.start, handler.end):
                effect = f"discards {errors}; a comment says why, but a bug there would go undetected too"
            else:
                continue
            yield self.create_finding(
                get_first_line_span(handler.version, handler.start),
                f"{handler.site.display_name} {effect}",
                fingerprint_key=handler.fingerprint_key,
            )
