"""`stub/unfinished-marker`: an added TODO comment."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis import added_text
from gmlint.analysis.quoting import quote_truncated
from gmlint.findings import ADVISORY, LOW
from gmlint.parsing.text_blocks import is_document
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding

# An upper-case marker matches anywhere if a colon or a parenthesized name follows. Otherwise it must start a sentence.
_MARKER_PATTERN = (
    r"(?<![\w.`'\"/-])(?:TODO|FIXME|XXX|HACK)(?=:|\(\S)|(?:^|(?<=[.;] ))@?(?:TODO|FIXME|XXX|HACK)(?![\w.,/-])"
    r"|^(?i:@(?:todo|fixme)\b|(?:todo|fixme)(?=:|\(|$| - )|fixme\b)|^todo(?= (?:add|fix|implement|handle|remove)\b)"
)
# The catalog's triggers ignore case, and a lower-case `xxx` or `hack` does not justify parsing the file.
_TRIGGER_PATTERN = "XXX|HACK|(?i:todo|fixme)"
_TRACKER_REFERENCE_PATTERN = r"#\d+|\b[A-Z]{2,}-\d+|https?://"


class UnfinishedMarker(Rule):
    """Reports each added marker in a comment. One that cites a tracker is advisory."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        version = file_diff.new
        if not version or is_document(version.path) or not re.search(_TRIGGER_PATTERN, version.changed_text):
            return
        find_markers = re.compile(_MARKER_PATTERN, re.MULTILINE).finditer
        for block, match in added_text.find_added_matches(self.context, version, find_markers):
            text = block.text[match.start() :].partition("\n")[0]
            yield self.create_finding(
                block.get_span(match.start(), match.start() + len(text)),
                f"A new comment notes unfinished work: {quote_truncated(text)}",
                severity=ADVISORY if re.search(_TRACKER_REFERENCE_PATTERN, text) else LOW,
                fingerprint_key=text,
            )
