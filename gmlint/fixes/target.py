"""Locates the code of a finding in the old and new versions of its file."""

from __future__ import annotations

from enum import Enum, auto

from gmlint.analysis.file_diff import FileDiff, FileVersion
from gmlint.findings import Finding, Span
from gmlint.ir.statements import Stmt


class FixKind(Enum):
    """The transformation that a fix applies."""

    RESTORE = auto()
    REINSERT = auto()
    UNSKIP = auto()
    RERAISE = auto()


class CodeLocation:
    """A `span` in `file_version` as byte offsets, with the statements that contain its start, outermost first."""

    def __init__(self, file_version: FileVersion, span: Span) -> None:
        self.file_version = file_version
        self.source = file_version.source
        self.span = span
        self.start = self._to_offset(span.line, span.column)
        self.end = self._to_offset(span.end_line, span.end_column)
        enclosing = (
            file_version.module.iter_statements(lambda start, end: start <= self.start < end)
            if file_version.module
            else ()
        )
        self.statements = [statement for statement, _ in enclosing]

    def _to_offset(self, line: int, column: int) -> int:
        return self.source.get_line_offset(line) + len(
            "".join(self.source.lines[line - 1 : line])[: column - 1].encode()
        )

    @property
    def statement(self) -> Stmt | None:
        """The outermost statement that begins at `start`, or else the innermost one that contains it."""
        starting = [statement for statement in self.statements if statement.start == self.start]
        return starting[0] if starting else self.statements[-1] if self.statements else None

    def get_line_range(self, statement: Stmt) -> range:
        return range(self.source.get_line_number(statement.start), self.source.get_line_number(statement.end - 1) + 1)

    def get_indent(self, offset: int) -> str:
        line = self.source.lines[self.source.get_line_number(offset) - 1]
        return line[: len(line) - len(line.lstrip())]

    def replace_range(self, start: int, end: int, replacement: str) -> str:
        """Return the file's text with the bytes from `start` to `end` replaced."""
        return self.source.slice(0, start) + replacement + self.source.slice(end, len(self.source.data))


class FixTarget:
    """The locations of `finding` in the new version and, if it has one in the same file, the old version."""

    def __init__(self, finding: Finding, file_diff: FileDiff) -> None:
        assert file_diff.new is not None
        self.file_diff = file_diff
        self.new = file_diff.new
        self.new_location = CodeLocation(file_diff.new, finding)
        old_span = finding.before
        self.old_location = (
            CodeLocation(file_diff.old, old_span)
            if old_span and file_diff.old and old_span.path == file_diff.old.path
            else None
        )

    def restore_old_span(self) -> str | None:
        """Return the text with the finding's span reverted. This fixes part of a statement, such as a parameter set."""
        if self.old_location is None:
            return None
        old_text = self.old_location.source.slice(self.old_location.start, self.old_location.end)
        return self.new_location.replace_range(self.new_location.start, self.new_location.end, old_text)

    def remove_commented_copy(self, text: str) -> str:
        """Remove the commented-out copy of the assertion from `text`, in which the assertion has been restored."""
        if not (
            self.old_location
            and self.old_location.statement
            and (hunk := self.file_diff.find_hunk(self.old_location.span.line))
        ):
            return text
        assertion_lines = {
            self.old_location.source.lines[number - 1].strip()
            for number in self.old_location.get_line_range(self.old_location.statement)
        }
        lines = text.split("\n")
        for number in hunk.new:
            line = self.new.source.lines[number - 1]
            if (
                line.strip() not in assertion_lines
                and line.strip(" \t#/*") in assertion_lines
                and line in lines[hunk.new.start - 1 :]
            ):
                del lines[lines.index(line, hunk.new.start - 1)]
        return "\n".join(lines)
