"""Matches the phrase patterns in `rules/` against text blocks, for the `hedge` and `untrusted` rules."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gmlint.analysis.added_text import find_sentence_range
from gmlint.analysis.regex_prefilter import PrefilteredRegex
from gmlint.data import load_table

if TYPE_CHECKING:
    import re
    from collections.abc import Iterator
    from typing import Any

    from gmlint.parsing.text_blocks import TextBlock


@cache
def compile_phrase_pattern(table: str, pattern: str) -> PrefilteredRegex:
    """Compile `pattern`, expanding `<name>` from the `parts` of `table`. A `.{0,n}` gap stays within its sentence."""
    for name, part in load_table(table)["parts"].items():
        pattern = pattern.replace(f"<{name}>", part)
    return PrefilteredRegex(pattern.replace(".{0,", "(?:(?![.!?] ).){0,"))


def find_phrase_matches(table: str, entry: dict[str, Any], block: TextBlock) -> Iterator[re.Match[str]]:
    """Yield the matches of the `pattern` of `entry` whose sentence satisfies its `also`, `unless` and `opens`."""
    text = block.lowercase_text
    for match in compile_phrase_pattern(table, entry["pattern"]).iter_matches(text):
        start = match.start()
        sentence_start, sentence_end = find_sentence_range(block, start, match.end())
        sentence = text[sentence_start:sentence_end].strip()
        starts_line = block.text[start - 1] == "\n" and block.text[start].isupper()
        if not (
            ("opens" in entry and text[sentence_start:start].strip(" -*_") and not starts_line)
            or ("also" in entry and not compile_phrase_pattern(table, entry["also"]).has_match(sentence))
            or ("unless" in entry and compile_phrase_pattern(table, entry["unless"]).has_match(sentence))
        ):
            yield match
