"""Finds, without parsing, the entries of `rules/hedge.toml` whose triggers occur in changed comments or prose."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.literal_index import LiteralIndex
from gmlint.config.roles import SOURCE
from gmlint.data import load_table
from gmlint.parsing.lexer import detect_comment_style
from gmlint.parsing.text_blocks import is_document

if TYPE_CHECKING:
    from typing import Any

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion

    #: Entries of the `phrases` table, each with a list of its triggers.
    EntriesWithTriggers = list[tuple[dict[str, Any], list[str]]]

_COMMENT_MARKERS_TO_SPACES = bytes.maketrans(b"#/*;", b"    ")


class TriggerScan(NamedTuple):
    """The normalized changed `text` of one file, and the applicable `entries` with the triggers in `text`."""

    text: str
    entries: EntriesWithTriggers


def scan_triggers(context: LintContext) -> dict[FileDiff, TriggerScan]:
    """Scan each file that has changed comments or prose."""
    return {
        file_diff: TriggerScan(text, _find_triggered_entries(file_diff.new, text))
        for file_diff in context.file_diffs
        if file_diff.new and (text := _normalize_text(_get_candidate_text(file_diff.new)))
    }


def _get_candidate_text(version: FileVersion) -> str:
    """Return the changed lines of `version`, without those that are evidently code or data."""
    if is_document(version.path):
        return version.changed_text
    if not version.language:
        return version.changed_text if detect_comment_style(version.source) else ""
    code_lines, lines = version.stripped_source.lines, version.source.lines
    pairs = [(code_lines[index], lines[index]) for index in version.stripped_source.changed_indexes]
    return "\n".join(
        [line for code, line in pairs if not code or "#" in line or "/" in line or '"""' in line or "'''" in line]
    )


def _normalize_text(text: str) -> str:
    """Return `text` in lower case without comment markers and indentation, so that wrapping does not hide a phrase."""
    data = text.replace("\u2019", "'").encode("ascii", "replace").lower().translate(_COMMENT_MARKERS_TO_SPACES)
    return b" ".join(data.split()).replace(b" -- ", b" ").decode()


def _find_triggered_entries(version: FileVersion, text: str) -> EntriesWithTriggers:
    entries, trigger_index = _load_entries("document" if is_document(version.path) else "comment")
    present_triggers = trigger_index.find_in(text)
    return [
        (entry, sorted(present_triggers.intersection(triggers)))
        for entry, triggers in entries
        if not present_triggers.isdisjoint(triggers)
        and (version.role == SOURCE or "source-only" not in entry)
        # A template is expected to contain placeholders.
        and not (entry["rule"] == "chat-residue" and "template" in version.path.lower())
    ]


@cache
def _load_entries(block_kind: str) -> tuple[EntriesWithTriggers, LiteralIndex]:
    """Return the entries for `block_kind`, which is "comment" or "document", and an index of all their triggers."""
    entries = [
        (entry, entry["triggers"].split("|"))
        for entry in load_table("hedge")["phrases"]
        if entry.get("only-in", block_kind) == block_kind
    ]
    return entries, LiteralIndex([trigger for _, triggers in entries for trigger in triggers])
