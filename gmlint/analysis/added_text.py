"""Finds the comments, docstrings and paragraphs that a change introduced.

Text that was only moved, indented or rewrapped, anywhere in the change, does not count as added. Rewrapping changes
every line, so this compares word shingles, not the line keys of a `MoveDetector`.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TYPE_CHECKING

from gmlint.parsing import text_blocks

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.parsing.text_blocks import TextBlock

# A phrase is not new if this many consecutive words around it also occur in the removed text.
_SHINGLE_LENGTH = 5
# How many characters around a phrase to search for those words and for the boundaries of its sentence.
_WINDOW_LENGTH = 240
_MAX_QUOTED_WORDS = 18
_WORD = r"[^\W_]+"
_SENTENCE_END = r"(?<!\b[ei]\.[ge])[.!?](?=\s)|\n(?=[-*+] |\d+\. |[#|@])"


def find_added_matches(
    context: LintContext,
    version: FileVersion,
    find_matches: Callable[[str], Iterator[re.Match[str]]],
    block_filter: Callable[[TextBlock], bool] | None = None,
) -> Iterator[tuple[TextBlock, re.Match[str]]]:
    """Yield each match in added text, with its block. This parses the file, so test `version.changed_text` first."""
    for block in filter(block_filter, get_changed_text_blocks(context, version)):
        for match in find_matches(block.text):
            if is_added_text(context, version, block, *match.span()):
                yield block, match


def get_changed_text_blocks(context: LintContext, version: FileVersion) -> list[TextBlock]:
    """Return the text blocks of `version` that contain a changed line."""
    blocks_by_version = context.get_analysis(_TextCache).blocks_by_version
    if version not in blocks_by_version:
        if text_blocks.is_document(version.path):
            blocks = text_blocks.extract_paragraphs(version.source)
        else:
            # The parser is queried for each range, whereas the lexer scans the whole file anyway.
            comments = version.iter_changed_comments() if version.module else version.find_comments()
            blocks = text_blocks.extract_comment_blocks(version.source, comments)
        blocks_by_version[version] = [
            block for block in blocks if has_changed_lines(version, block.lines[0][0], block.lines[-1][0])
        ]
    return blocks_by_version[version]


def has_changed_lines(version: FileVersion, first_line: int, last_line: int) -> bool:
    """Return whether any line from `first_line` to `last_line`, inclusive, is changed."""
    line_ranges = version.changed_line_ranges
    index = bisect_right(line_ranges, first_line, key=lambda line_range: line_range.stop)
    while index < len(line_ranges) and line_ranges[index].start <= last_line:
        if line_ranges[index]:
            return True
        index += 1
    return False


def find_sentence_range(block: TextBlock, start: int, end: int) -> tuple[int, int]:
    """Return the range of the sentence around `block.text[start:end]`."""
    text, pattern = block.text, re.compile(_SENTENCE_END)
    window_start = max(0, start - _WINDOW_LENGTH)
    boundaries = [match.end() for match in pattern.finditer(text, window_start, start + 2) if match.end() <= start]
    sentence_start = max(boundaries, default=window_start)
    stop = pattern.search(text, end, end + _WINDOW_LENGTH)
    return sentence_start, stop.end() if stop else min(len(text), end + _WINDOW_LENGTH)


def quote_sentence(block: TextBlock, start: int, end: int) -> str:
    """Return the sentence around `block.text[start:end]`, on one line and truncated for a message."""
    sentence_start, sentence_end = find_sentence_range(block, start, end)
    words = block.text[start if start - sentence_start > 40 else sentence_start : sentence_end].split()
    return " ".join(words[:_MAX_QUOTED_WORDS])[:_WINDOW_LENGTH].rstrip(".") + (
        " ..." if len(words) > _MAX_QUOTED_WORDS else ""
    )


def is_quoted(block: TextBlock, offset: int) -> bool:
    """Return whether `offset` is inside quotation marks or a code span, where a phrase is only cited."""
    prefix = block.text[max(0, offset - _WINDOW_LENGTH) : offset].replace("``", "`")
    is_open = prefix.count("`") % 2 or prefix.count('"') % 2 or prefix.count("\u201c") > prefix.count("\u201d")
    return bool(is_open) or (prefix.endswith("'") and not prefix[-2:-1].isalnum())


def is_added_text(context: LintContext, version: FileVersion, block: TextBlock, start: int, end: int) -> bool:
    """Return whether the change added `block.text[start:end]`, considering the adjacent words of its sentence."""
    span = block.get_span(start, end)
    if not has_changed_lines(version, span.line, span.end_line):
        return False
    sentence_start, sentence_end = find_sentence_range(block, start, end)
    preceding_words, following_words = (
        _split_lowercase_words(block.text[sentence_start:start]),
        _split_lowercase_words(block.text[start:sentence_end]),
    )
    if not following_words:
        return True
    words, phrase_index = preceding_words + following_words, len(preceding_words)
    width = min(_SHINGLE_LENGTH, len(words))
    old_shingles = context.get_analysis(_TextCache).get_shingles_containing(following_words[0])
    starts = range(max(0, phrase_index - width + 1), min(phrase_index, len(words) - width) + 1)
    # A shingle must contain the phrase, or as much of it as fits.
    min_end = phrase_index + min(width, len(_split_lowercase_words(block.text[start:end])))
    return not any(tuple(words[index : index + width]) in old_shingles for index in starts if index + width >= min_end)


def _split_lowercase_words(text: str) -> list[str]:
    return re.findall(_WORD, text.lower())


class _TextCache:
    """The text blocks and removed shingles of a change, computed on demand."""

    def __init__(self, context: LintContext) -> None:
        self.context = context
        self.blocks_by_version: dict[FileVersion, list[TextBlock]] = {}
        self._removed_text: str | None = None
        self._shingles_by_word: dict[str, set[tuple[str, ...]]] = {}

    def get_shingles_containing(self, word: str) -> set[tuple[str, ...]]:
        """Return every sequence of at most `_SHINGLE_LENGTH` removed words that contains `word`."""
        if self._removed_text is None:
            self._removed_text = "\n".join(
                [_join_removed_lines(file_diff.old) for file_diff in self.context.file_diffs if file_diff.old]
            ).lower()
        if word not in self._shingles_by_word:
            shingles = self._shingles_by_word[word] = set()
            text = self._removed_text
            for match in re.finditer(rf"{word}(?<![^\W_]{word})(?![^\W_])", text):
                offset = match.start()
                preceding_words, following_words = (
                    _split_lowercase_words(text[max(0, offset - _WINDOW_LENGTH) : offset])[1 - _SHINGLE_LENGTH :],
                    _split_lowercase_words(text[offset : offset + _WINDOW_LENGTH]),
                )
                for preceding_count in range(len(preceding_words) + 1):
                    words = (
                        preceding_words[len(preceding_words) - preceding_count :]
                        + following_words[: _SHINGLE_LENGTH - preceding_count]
                    )
                    shingles.update(tuple(words[:width]) for width in range(preceding_count + 1, len(words) + 1))
        return self._shingles_by_word[word]


def _join_removed_lines(version: FileVersion) -> str:
    """Include one context line at both ends of each hunk, since a rewrapped sentence can extend into them."""
    lines = version.source.lines
    return "\n".join(
        [
            line
            for line_range in version.changed_line_ranges
            if line_range
            for line in lines[max(0, line_range.start - 2) : line_range.stop]
        ]
    )
