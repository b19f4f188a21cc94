"""Cheap tests that decide whether an `untrusted` rule is loaded for a file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.security.agent_files import is_agent_instruction_file

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff

# In UTF-8: the right-to-left controls, and the prefix of tag characters and supplementary variation selectors.
_HIDDEN_SEQUENCES = (b"\xe2\x80\xab", b"\xe2\x80\xad", b"\xe2\x80\xae", b"\xe2\x81\xa7", b"\xf3\xa0")


def is_instruction_file(context: LintContext, file_diff: FileDiff) -> bool:
    return bool(file_diff.new and is_agent_instruction_file(file_diff.new.path))


def has_hidden_sequences(context: LintContext, file_diff: FileDiff) -> bool:
    version = file_diff.new
    if not version or version.source.text.isascii():
        return False
    return is_agent_instruction_file(version.path) or any(
        sequence in version.source.data for sequence in _HIDDEN_SEQUENCES
    )
