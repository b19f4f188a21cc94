"""`hedge/unsupported-claim`: a measurable claim in a document, without a command or source to verify it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.hedges.claims import iter_unsupported_claims
from gmlint.parsing.text_blocks import is_document
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class UnsupportedClaim(Rule):
    """Reports at most one finding for each paragraph."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if file_diff.new and is_document(file_diff.new.path):
            for span, sentence in iter_unsupported_claims(self.context, file_diff.new):
                message = f'The claim "{sentence}" has no command or source beside it, so a reader cannot verify it'
                yield self.create_finding(span, message, fingerprint_key=sentence)
