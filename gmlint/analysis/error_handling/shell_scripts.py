"""Finds the commands of a shell script whose failure a change newly ignores."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.shell import TOO_DEEP_REASON, FailureDisposition, ShellScript, is_shell_script
from gmlint.config.roles import DOCS
from gmlint.data import load_table
from gmlint.matching import Matching

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.analysis.shell import ShellCommand
    from gmlint.findings import Span

_TRIGGERS = ("|", "&", "set ", "exit", "return", "trap", "#!", "if ", "$?")
# One line gives many commands these dispositions, so each is reported once for a script.
_SCRIPT_WIDE = (
    FailureDisposition.NO_ERREXIT,
    FailureDisposition.TRAPPED,
    FailureDisposition.EXITS_ZERO,
    FailureDisposition.PIPED,
)
_OFTEN_INTENTIONAL = (FailureDisposition.BACKGROUND, FailureDisposition.SUBSTITUTED, FailureDisposition.AND_LIST)


class IgnoredFailure(NamedTuple):
    """A command whose failure does not stop the script."""

    span: Span
    #: The same command when its failure did stop the script. None if the change added the command.
    old_span: Span | None
    command_name: str
    disposition: FailureDisposition
    fingerprint_key: str
    #: Whether it has a comment or a log message, or merely stopped being the last command.
    is_explained: bool
    #: Whether the change removed error propagation in a way that has no common innocent cause.
    is_certain: bool
    #: Whether a silent failure of the command loses data or deploys the wrong artifact.
    is_critical: bool


def find_ignored_failures(file_diff: FileDiff) -> Iterator[IgnoredFailure]:
    """Yield the newly ignored failures of `file_diff`, and nothing if it is not a shell script."""
    old, new = file_diff.old, file_diff.new
    if not new or file_diff.is_partial or file_diff.role == DOCS or not is_shell_script(new.source):
        return
    changed_text = new.changed_text + (old.changed_text if old else "")
    if any(trigger in changed_text for trigger in _TRIGGERS):
        script = ShellScript(new.source.data)
        if script.exceeds_max_depth:
            new.limit_reason = TOO_DEEP_REASON
        yield from _compare_commands(old, new, [command for command in script.commands if command.words])


def _compare_commands(
    old: FileVersion | None, new: FileVersion, new_commands: list[ShellCommand]
) -> Iterator[IgnoredFailure]:
    old_commands = [command for command in ShellScript(old.source.data).commands if command.words] if old else []
    old_by_new = _match_commands(old, old_commands, new_commands) if old else {}
    already_ignored = {_get_words(command) for command in old_commands if command.is_failure_ignored}
    # A newly sourced file may set the shell options instead.
    sources_new_file = _find_sourced_files(new_commands) - _find_sourced_files(old_commands)
    suppressed = {FailureDisposition.NO_ERREXIT} if sources_new_file else set()
    for command in new_commands:
        if not command.is_failure_ignored or _get_words(command) in already_ignored or _is_harmless(command):
            continue
        disposition = command.failure_disposition
        if old and (old_command := old_by_new.get(command)):
            if old_command.failure_disposition is FailureDisposition.PROPAGATED and disposition not in suppressed:
                suppressed.update({disposition}.intersection(_SCRIPT_WIDE))
                yield _describe_changed_command(old, old_command, new, command)
        elif disposition is FailureDisposition.DISCARDED and new.overlaps_change(command.start, command.end):
            yield _describe_added_command(new, command)


def _match_commands(
    old: FileVersion, old_commands: list[ShellCommand], new_commands: list[ShellCommand]
) -> dict[ShellCommand, ShellCommand]:
    """Return the old command for each new command that has one."""
    matching = Matching(old_commands, new_commands).match_by_keys(_get_words)
    old_by_new = {new_command: old_command for old_command, new_command in matching.pairs}
    # An edited command keeps its first two words. It may have been split, so this step is not one-to-one.
    edited = {
        _get_words(command)[:2]: command for command in old_commands if old.overlaps_change(command.start, command.end)
    }
    old_words = set(map(_get_words, old_commands))
    for command in matching.added:
        words = _get_words(command)
        if words not in old_words and words[:2] in edited:
            old_by_new[command] = edited[words[:2]]
    return old_by_new


def _get_words(command: ShellCommand) -> tuple[str, ...]:
    return tuple(command.words)


def _find_sourced_files(commands: list[ShellCommand]) -> set[tuple[str, ...]]:
    return {_get_words(command) for command in commands if command.words[0] in ("source", ".")}


def _describe_changed_command(
    old: FileVersion, old_command: ShellCommand, new: FileVersion, command: ShellCommand
) -> IgnoredFailure:
    from gmlint.analysis.ci.fingerprint_keys import get_disposition_key

    disposition = command.failure_disposition
    # An `if` that existed before has lost its `exit`. A new one may test the status on purpose.
    is_new_condition = disposition is FailureDisposition.IF_CONDITION and "exit" not in old.changed_text
    # Without `set -e` only the last command sets the status, and any appended line takes that over.
    was_last_command = (
        disposition is FailureDisposition.NO_ERREXIT
        and not any(word in old.changed_text for word in ("set ", "#!", "exit", "die"))
        and "set +" not in new.changed_text
    )
    return IgnoredFailure(
        span=new.source.get_span(command.start, command.end),
        old_span=old.source.get_span(old_command.start, old_command.end),
        command_name=_get_command_name(command),
        disposition=disposition,
        fingerprint_key=" ".join(command.words) + get_disposition_key(disposition),
        is_explained=was_last_command or _has_comment(new, command),
        is_certain=not is_new_condition and disposition not in _OFTEN_INTENTIONAL,
        is_critical=_is_critical(command),
    )


def _describe_added_command(new: FileVersion, command: ShellCommand) -> IgnoredFailure:
    last_line = new.source.lines[new.source.get_line_number(command.end - 1) - 1]
    return IgnoredFailure(
        span=new.source.get_span(command.start, command.end),
        old_span=None,
        command_name=_get_command_name(command),
        disposition=command.failure_disposition,
        fingerprint_key=" ".join(command.words),
        is_explained="echo" in last_line or "printf" in last_line or _has_comment(new, command),
        is_certain=False,
        is_critical=_is_critical(command),
    )


def _get_command_name(command: ShellCommand) -> str:
    return " ".join(word for word in command.words[:3] if not word.startswith("-"))


def _is_harmless(command: ShellCommand) -> bool:
    table = load_table("shell")
    words = [word.rpartition("/")[2] for word in command.words if word not in table["command-prefixes"]]
    return (
        not words
        or "clean" in command.function.lower()
        or any(" ".join(words[:length]) in table["harmless-commands"] for length in (1, 2, 3))
        or any(word.removesuffix(".sh") in table["harmless-words"] for word in words[:5])
    )


def _is_critical(command: ShellCommand) -> bool:
    text = " ".join(command.words[:4]).translate(str.maketrans("/.:-", "    "))
    return not set(load_table("shell")["critical-words"]).isdisjoint(text.split())


def _has_comment(new: FileVersion, command: ShellCommand) -> bool:
    """Return whether `command` has a trailing comment, or the change adds a comment on the line above it."""
    source = new.source
    first_line, last_line = source.get_line_number(command.start), source.get_line_number(command.end - 1)
    previous_text = source.lines[first_line - 2].strip() if first_line > 1 else ""
    has_added_comment = previous_text.startswith("# ") and new.overlaps_change(
        source.get_line_offset(first_line - 1), source.get_line_offset(first_line) - 1
    )
    return has_added_comment or " # " in source.lines[last_line - 1]
