"""The base class of the rules that report a list of patterns in `rules/untrusted.toml`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector
from gmlint.analysis.security.agent_files import is_agent_instruction_file
from gmlint.analysis.security.instructions import iter_instructions
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Finding


class InstructionRule(Rule):
    """Reports the matches in new instruction files that the old instruction files did not contain."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        for span, text, severity, description in (
            iter_instructions(file_diff.new, self.spec.name) if file_diff.new else ()
        ):
            if not self._old_instructions.consume(text):
                message = f"`{text[:100].replace('`', '')}` {description}, in a file that agents obey"
                yield self.create_finding(span, message, severity=severity, fingerprint_key=text)

    @cached_property
    def _old_instructions(self) -> MoveDetector[str]:
        return MoveDetector(self.context.file_diffs, self._extract_instructions)

    def _extract_instructions(self, version: FileVersion) -> Iterator[str]:
        # Text that moves from a file that no agent loads counts as added.
        if is_agent_instruction_file(version.path):
            yield from (instruction.text for instruction in iter_instructions(version, self.spec.name))
