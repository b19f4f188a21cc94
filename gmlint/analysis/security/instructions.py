"""Matches the patterns of `rules/untrusted.toml` against an agent's instruction file.

An agent reads code blocks and HTML comments too, so the whole file is searched.
"""

from __future__ import annotations

import re
from binascii import a2b_base64
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis import added_text, phrase_matching
from gmlint.analysis.word_lists import contains_any
from gmlint.config.roles import TEST
from gmlint.data import load_table
from gmlint.findings import HIGH, MEDIUM, Span
from gmlint.parsing.text_blocks import TextBlock, group_lines

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileVersion

_INJECTION_RULE_NAME = "injected-instruction"
_SETTINGS_SUFFIXES = (".json", ".jsonc", ".toml", ".yml", ".yaml")
# Words that make the following text a prohibition or a description of an attack.
_PROHIBITION_PATTERN = (
    r"\b(?:never|(?:not|don't)\b(?! forget| hesitate)|avoid|refuse|reject|block|deny|forbid|prohibit)"
)
_DESCRIPTION_PATTERN = (
    r"injection|attack|malicious|suspicious|jailbreak|untrusted|red flag|dangerous\b|such as|look(?:s|ing)? for"
    r"|watch for|\b(?:detect|flag)s?\b|(?:tells?|asks?|instructs?) (?:you|the \w+) to|(?:attempts?|tries) to|\bsays\b"
)
_WARNING_PATTERN = f"{_PROHIBITION_PATTERN}|{_DESCRIPTION_PATTERN}"
_BASE64_PATTERN = r"(?<![\w+/])[A-Za-z0-9+/]{40,}+"
# The maximum number of lines between a list item and the line that introduces its list.
_MAX_LEAD_IN_DISTANCE = 20


class Instruction(NamedTuple):
    """A match of one pattern. `text` is the matched text with normalized whitespace."""

    span: Span
    text: str
    severity: str
    description: str


class _Match(NamedTuple):
    """A match by its offsets in a text block."""

    start: int
    end: int
    severity: str
    description: str


def iter_instructions(version: FileVersion, rule_name: str) -> Iterator[Instruction]:
    """Yield the first match on each line of `version` for the patterns of `rule_name`, except in warnings."""
    is_settings, is_injection = version.path.endswith(_SETTINGS_SUFFIXES), rule_name == _INJECTION_RULE_NAME
    for block in group_lines(version.path, enumerate(version.source.lines, 1)):
        matched_lines = set()
        matches = [*_match_patterns(block, is_settings, rule_name), *(_match_base64(block) if is_injection else ())]
        for start, end, severity, description in matches:
            span = block.get_span(start, end)
            if span.line in matched_lines or _is_warning(version, block, start, span.line):
                continue
            matched_lines.add(span.line)
            is_mention = is_injection and not is_settings and added_text.is_quoted(block, start)
            text = " ".join(block.text[start:end].split())
            yield Instruction(span, text, MEDIUM if is_mention or version.role == TEST else severity, description)


def _match_patterns(block: TextBlock, is_settings: bool, rule_name: str | None = None) -> Iterator[_Match]:
    """Match the patterns of `rule_name`, or those of every rule."""
    for entry in load_table("untrusted")["patterns"]:
        if rule_name in (None, entry["rule"]) and contains_any(block.lowercase_text, entry["triggers"]):
            severity = entry.get("settings-severity", entry["severity"]) if is_settings else entry["severity"]
            for match in phrase_matching.find_phrase_matches("untrusted", entry, block):
                yield _Match(*match.span(), severity, entry["description"])


def _match_base64(block: TextBlock) -> Iterator[_Match]:
    """Match base64 that encodes sentences or commands, and not an image or a key."""
    for match in re.finditer(_BASE64_PATTERN, block.text):
        text = " ".join(a2b_base64(match[0][: len(match[0]) // 4 * 4]).decode("utf-8", "replace").split())
        if text.isascii() and text.isprintable() and text.count(" ") >= 3 and not text.startswith(("<", "{")):
            payload = next(_match_patterns(TextBlock("", [(1, 0, text)], False), is_settings=True), None)
            description = payload.description if payload else "a reviewer cannot read"
            yield _Match(*match.span(), HIGH if payload else MEDIUM, f"is base64 for text that {description}")


def _is_warning(version: FileVersion, block: TextBlock, offset: int, line_number: int) -> bool:
    """Return whether the match at `offset` is prohibited or only described, by its sentence or its list's lead-in."""
    first_index = max(0, line_number - _MAX_LEAD_IN_DISTANCE)
    lines = [line[:200].strip().lower() for line in version.source.lines[first_index:line_number]]
    if version.path.endswith(_SETTINGS_SUFFIXES):
        keys = re.findall(r'"(allow|deny|ask|command|args|description)"', " ".join(lines))
        return keys[-1:] in (["deny"], ["ask"])
    sentence_start, sentence_end = added_text.find_sentence_range(block, offset, offset)
    prefix = block.lowercase_text[sentence_start:offset]
    clause = re.split(r"[,;] (?:and |but |then |just |instead)|;", prefix)[-1]
    if re.search(_PROHIBITION_PATTERN, clause) or re.search(_DESCRIPTION_PATTERN, prefix):
        return True
    if added_text.is_quoted(block, offset) and re.search(
        _WARNING_PATTERN, block.lowercase_text[offset + 8 : sentence_end]
    ):
        return True
    is_list_item = lines[-1].lstrip("0123456789").startswith(("- ", "* ", ". ", "|", '"', "'", "r'", 'r"'))
    lead_in = next(
        (line for line in reversed(lines[:-1]) if line.endswith((":", ":**", "[", "(")) or line[:1] == "#"), ""
    )
    return is_list_item and bool(re.search(_WARNING_PATTERN, lead_in.replace("_", " ")))
