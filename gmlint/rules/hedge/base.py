"""The base class of the rules that report a list of phrases in `rules/hedge.toml`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis import added_text
from gmlint.analysis.hedges.phrases import iter_added_phrases
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class PhraseRule(Rule):
    """Reports at most one finding for each comment or paragraph."""

    #: The end of the message, after the quoted sentence.
    explanation: str

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not file_diff.new:
            return
        for block, match, severity in iter_added_phrases(self.context, file_diff.new, self.spec.name):
            quote = added_text.quote_sentence(block, *match.span())
            message = f'The {"comment" if block.is_comment else "text"} "{quote}" {self.explanation}'
            yield self.create_finding(block.get_span(*match.span()), message, severity=severity, fingerprint_key=quote)
