"""`untrusted/hidden-character`: characters that make a line read differently to a reviewer and to a program."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector, extract_changed_lines
from gmlint.analysis.security.agent_files import is_agent_instruction_file
from gmlint.config.roles import SOURCE
from gmlint.findings import HIGH, MEDIUM, Span
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding

_BIDI_CONTROL_PATTERN = "[\u202b\u202d\u202e\u2067]"
_RIGHT_TO_LEFT_LETTER_PATTERN = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
# The flags of England, Scotland and Wales are encoded with tag characters.
_FLAG_EMOJI_PATTERN = "\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f"
_HIDDEN_TEXT_PATTERN = "[\U000e0000-\U000e007f]+|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}"
_INVISIBLE_CLASS = "[\u00ad\u180e\u200b-\u200d\u2060-\u2064\u3164\ufeff]"
# One joiner is normal in an emoji and in Persian and Indic words, but not in an ASCII word or in a sequence.
_ZERO_WIDTH_PATTERN = f"{_INVISIBLE_CLASS}{{3,}}|(?<=[!-~]){_INVISIBLE_CLASS}{{1,2}}(?=[!-~])"
_MIN_SEVERE_SEQUENCE_LENGTH = 8


class HiddenCharacter(Rule):
    """Reports at most one finding for each added line that did not only move."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (version := file_diff.new):
            return
        is_agent_file = is_agent_instruction_file(version.path)
        for line_number in (number for line_range in version.changed_line_ranges for number in line_range):
            line = version.source.lines[line_number - 1]
            if line.isascii() or not (hidden := _find_hidden_characters(line, is_agent_file)):
                continue
            match, is_severe, effect = hidden
            if not self.context.get_analysis(_index_removed_lines).consume(line.strip()):
                yield self.create_finding(
                    Span(version.path, line_number, match.start() + 1, line_number, match.end() + 1),
                    f"The line contains U+{ord(match[0][0]):04X}, {effect}",
                    severity=HIGH if is_severe and (is_agent_file or version.role == SOURCE) else MEDIUM,
                    fingerprint_key=line.strip(),
                )


def _find_hidden_characters(line: str, is_agent_file: bool) -> tuple[re.Match[str], bool, str] | None:
    """Return the match in `line`, whether it is severe, and the end of the message."""
    if match := re.search(_HIDDEN_TEXT_PATTERN, re.sub(_FLAG_EMOJI_PATTERN, lambda flag: " " * len(flag[0]), line)):
        return match, True, "which starts text that a program reads and no editor shows"
    if match := re.search(_BIDI_CONTROL_PATTERN, line):
        is_prose = re.search(_RIGHT_TO_LEFT_LETTER_PATTERN, line)
        # A control alone between quotes is data, as in a table of characters to strip.
        is_data = line[match.start() - 1 : match.end() + 1 : 2] in ('""', "''")
        if not is_prose or "\u202e" in line:
            return match, not (is_prose or is_data), "which shows the text in a different order than a program reads it"
    if is_agent_file and (match := re.search(_ZERO_WIDTH_PATTERN, line)):
        return match, len(match[0]) >= _MIN_SEVERE_SEQUENCE_LENGTH, "which an agent reads and no editor shows"
    return None


def _index_removed_lines(context: LintContext) -> MoveDetector[str]:
    return MoveDetector(context.file_diffs, extract_changed_lines)
