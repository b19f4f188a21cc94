"""Extracts natural-language text from a file: comments, docstrings and the paragraphs of a document."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from gmlint.findings import Span

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.vcs.source import SourceFile

    #: The line number, the zero-based column at which the content starts, and the content.
    TextLine = tuple[int, int, str]

_MARKDOWN_SUFFIXES = ("md", "markdown", "mdx", "mdc")
_DOCUMENT_SUFFIXES = (
    *_MARKDOWN_SUFFIXES,
    "rst",
    "txt",
    "adoc",
    "rdoc",
    "readme",
    "changelog",
    "changes",
    "contributing",
    "notes",
)
_COMMENT_OPENERS = (
    "<!--", "--[[", "<%#", "{{!", 'r"""', "r'''", '"""', "'''", "{#", "{-", "(*", "<#", "@*", "//!", "/*!", "@rem ",
    "REM ", "rem ", "::", "=begin", "' ", "! ",
)  # fmt: skip
_COMMENT_CLOSERS = ("-->", '"""', "'''", "*/", "#}", "-}", "#>", "%>", "*@", "=end")
_CODE_DIRECTIVES = ("code", "sourcecode", "literalinclude", "doctest", "test", "math", "raw", "parsed-literal")


class TextBlock:
    """One paragraph without comment delimiters. `text` keeps the line breaks but not the indentation."""

    def __init__(self, path: str, lines: list[TextLine], is_comment: bool) -> None:
        self.path = path
        self.lines = lines
        self.is_comment = is_comment
        self.text = "\n".join([content for _, _, content in lines])

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *accumulate(len(content) + 1 for _, _, content in self.lines[:-1])]

    @cached_property
    def lowercase_text(self) -> str:
        """`text` in lower-case ASCII and on one line, with the same offsets."""
        return self.text.replace("\u2019", "'").replace("\n", " ").encode("ascii", "replace").lower().decode()

    def get_span(self, start: int, end: int) -> Span:
        """Return the location in the file of `text[start:end]`."""
        return Span(self.path, *self._get_position(start), *self._get_position(end))

    def _get_position(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._line_offsets, offset) - 1
        line, column, _ = self.lines[index]
        return line, column + offset - self._line_offsets[index] + 1


def is_document(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.rpartition(".")[2] in _DOCUMENT_SUFFIXES and not name.startswith(
        ("requirements", "constraints", "cmakelists")
    )


def extract_paragraphs(source: SourceFile) -> list[TextBlock]:
    """Return the paragraphs of the document `source`, without its code blocks."""
    text_lines = [(number, 0, line) for number, line in enumerate(source.lines, 1)]
    skip_code_blocks = _skip_indented_code if source.path.lower().endswith(_MARKDOWN_SUFFIXES) else _skip_literal_blocks
    return group_lines(
        source.path, [(number, line) for number, _, line in skip_code_blocks(_skip_fenced_code(text_lines))]
    )


def group_lines(path: str, lines: Iterable[tuple[int, str]]) -> list[TextBlock]:
    """Group the numbered `lines` into blocks, which end at a blank line or a gap in the numbers."""
    return _split_into_blocks(
        path, [(number, len(line) - len(line.lstrip()), line.strip()) for number, line in lines], is_comment=False
    )


def extract_comment_blocks(source: SourceFile, ranges: Iterable[tuple[int, int]]) -> list[TextBlock]:
    """Return the text of the comments at the byte `ranges`. Standalone comments on adjacent lines form one block."""
    groups: list[list[TextLine]] = []
    is_standalone = False
    line, offset, column = 0, 0, 0
    for start, end in ranges:
        if source.get_line_number(start) != line:
            line = source.get_line_number(start)
            offset, column = source.get_line_offset(line), 0
        prefix = source.slice(offset, start)
        follows_standalone, is_standalone = is_standalone, not column and not prefix.strip()
        offset, column = start, column + len(prefix)
        if not (follows_standalone and is_standalone and groups[-1][-1][0] == line - 1):
            groups.append([])
        for index, text in enumerate(source.slice(start, end).rstrip("\n").split("\n")):
            groups[-1].append(_strip_comment_delimiters(line + index, 0 if index else column, text))
    return [
        block
        for text_lines in groups
        for block in _split_into_blocks(source.path, _skip_fenced_code(text_lines), is_comment=True)
    ]


def _strip_comment_delimiters(line: int, column: int, text: str) -> TextLine:
    content = text.strip()
    end = len(text.rstrip())
    if content.endswith(_COMMENT_CLOSERS):
        closer = next(closer for closer in _COMMENT_CLOSERS if content.endswith(closer))
        content, end = content.removesuffix(closer), end - len(closer)
    opener = next((opener for opener in _COMMENT_OPENERS if content.startswith(opener)), "")
    content = (content.removeprefix(opener) if opener else content.lstrip("#/*;%-")).lstrip()
    return line, column + end - len(content), content.rstrip()


def _split_into_blocks(path: str, text_lines: Iterable[TextLine], is_comment: bool) -> list[TextBlock]:
    groups: list[list[TextLine]] = []
    previous_number = -1
    for number, column, content in text_lines:
        if content:
            if number != previous_number + 1:
                groups.append([])
            groups[-1].append((number, column, content))
            previous_number = number
    return [TextBlock(path, group, is_comment) for group in groups]


def _skip_fenced_code(text_lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """Omit fenced code blocks and doctest sessions."""
    fence = previous = ""
    in_session = False
    for text_line in text_lines:
        _, _, line = text_line
        text = line.strip().lstrip("> ")
        # Tildes directly below text underline a title.
        opens_block = text.startswith("```") or (text.startswith("~~~") and not (previous and not text.strip("~")))
        previous = text
        if fence:
            fence = "" if text.startswith(fence) and not text.strip(fence[0]) else fence
        elif line.lstrip().startswith(">>> ") or (in_session and text):
            in_session = True
        elif opens_block and text[0] not in text.lstrip(text[0]):
            fence = text.removesuffix(text.lstrip(text[0]))
        else:
            in_session = False
            yield text_line


def _skip_indented_code(text_lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """Omit Markdown code: indented lines after a blank line, unless they continue a list item or an admonition."""
    in_list_item, may_start_code = False, True
    for text_line in text_lines:
        _, _, line = text_line
        if not line.strip():
            may_start_code = True
        elif not line.startswith(("    ", "\t")):
            in_list_item = line.lstrip("0123456789").startswith(("- ", "* ", "+ ", ". ", "!!!", "???", ": ", " "))
            may_start_code = False
        elif may_start_code and not in_list_item:
            continue
        yield text_line


def _skip_literal_blocks(text_lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """Omit reStructuredText code: lines indented under `::` or under a code directive."""
    block_indent = None
    for text_line in text_lines:
        _, _, line = text_line
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if block_indent is not None and (not text or indent > block_indent):
            continue
        is_directive = text.startswith(".. ") and "::" in text
        opens_block = text[3:].startswith(_CODE_DIRECTIVES) if is_directive else text.endswith("::")
        block_indent = indent if opens_block else None
        yield text_line
