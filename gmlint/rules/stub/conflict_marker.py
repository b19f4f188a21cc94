"""`stub/conflict-marker`: a merge conflict was saved unresolved."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.findings import HIGH, MEDIUM
from gmlint.parsing.text_blocks import is_document
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Finding

_MARKERS = ("<<<<<<< ", ">>>>>>> ")


class ConflictMarker(Rule):
    """Reports each added conflict once: at its opening marker, or at a closing marker that has none."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        version = file_diff.new
        if not version or _is_sample(version):
            return
        removed_lines = MoveDetector([file_diff], lambda old: old.changed_text.split("\n"))
        example_lines = _find_example_lines(version)
        is_open = False
        for line_number in (number for line_range in version.changed_line_ranges for number in line_range):
            line = version.source.lines[line_number - 1]
            if not (line + " ").startswith(_MARKERS) or line in removed_lines or line_number in example_lines:
                continue
            if line[0] == "<" or not is_open:
                may_be_quotation = line[0] == ">" and is_document(version.path) and line.count(" ") > 1
                yield self.create_finding(
                    version.source.get_line_span(line_number),
                    f"`{line[:7]}` is left from a merge conflict, so the file contains both versions or a stray marker",
                    severity=MEDIUM if may_be_quotation else HIGH,
                    fingerprint_key=line,
                )
            is_open = line[0] == "<"


def _is_sample(version: FileVersion) -> bool:
    path = version.path.lower()
    return path.endswith((".patch", ".diff", ".rej", ".orig")) or (
        version.role != SOURCE and contains_any(path, load_word_lists("stub", "")["sample-paths"])
    )


def _find_example_lines(version: FileVersion) -> set[int]:
    """Return the numbers of the lines on which a marker is an example: in a string, a comment or a code block."""
    if version.language:
        return {number for number, line in enumerate(version.stripped_source.lines, 1) if not line}
    # A real conflict can be inside a code block too, but then the document is not about conflicts.
    if not is_document(version.path) or not contains_any(
        version.source.text.lower(), ("conflict", "marker", "<<< search")
    ):
        return set()
    is_fenced, fenced_lines = False, set()
    for number, line in enumerate(version.source.lines, 1):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if is_fenced:
            fenced_lines.add(number)
    return fenced_lines
