"""A regex lexer for comments and strings, driven by `rules/lexer.toml`.

It costs a tenth of a parse and covers file types that have no grammar, but it only approximates the real tokens.
"""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from gmlint.data import load_table

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.vcs.source import SourceFile

#: Replaces a string or comment that is never closed.
UNCLOSED_TOKEN = "\1"
#: Replaces a newline inside a string.
STRING_NEWLINE = "\0"


def strip_tokens(text: str, dialect: str) -> str:
    """Return `text` with each comment reduced to its newlines and each string to `""`."""
    return _compile_lexer(dialect).sub(_replace_token, text)


def scan_comment_ranges(source: SourceFile, dialect: str = "") -> list[tuple[int, int]]:
    """Return the byte ranges of the comments in `source`. Without `dialect`, its comment style selects the syntax."""
    text, ranges = source.text, []
    index = offset = 0
    for token in filter(_is_comment, _iter_tokens(source, dialect)):
        start = offset + len(text[index : token.start()].encode())
        index, offset = token.end(), start + len(token[0].encode())
        ranges.append((start, offset))
    return ranges


def is_in_string(source: SourceFile, offset: int, dialect: str = "") -> bool:
    """Return whether a string that starts before the byte `offset` continues past it."""
    index = len(source.slice(0, offset))
    token = next((token for token in _iter_tokens(source, dialect) if token.end() > index), None)
    return token is not None and token.start() < index and not _is_comment(token)


def detect_comment_style(source: SourceFile) -> str:
    """Return the name of the comment style of `source`, or the empty string if it is unknown."""
    parts = source.path.rpartition("/")[2].lower().split(".")
    styles = _index_styles_by_file_name()
    # `Dockerfile.dev` and `.env.local` are identified by their first part.
    names = (".".join(parts), parts[-1], parts[0] or parts[1]) if len(parts) > 1 or len(parts[0]) > 3 else ()
    style = next((styles[name] for name in names if name in styles), "")
    return style or ("hash" if source.data.startswith(b"#!") else "")


def get_comment_delimiters(source: SourceFile) -> tuple[str, str] | None:
    """Return the opener and closer with which to write a comment in `source`. A line comment's closer is empty."""
    style = load_table("lexer")["styles"].get(detect_comment_style(source), {})
    line_delimiters = [(marker, "") for marker in (*style.get("line", ()), *style.get("spaced", ()))]
    return next(((opener, closer) for opener, closer in (*line_delimiters, *style.get("block", ()))), None)


def _iter_tokens(source: SourceFile, dialect: str) -> Iterable[re.Match[str]]:
    syntax = dialect or detect_comment_style(source)
    return _compile_lexer(syntax).finditer(source.text) if syntax else ()


def _is_comment(token: re.Match[str]) -> bool:
    return (token.lastgroup or "").endswith("comment")


@cache
def _index_styles_by_file_name() -> dict[str, str]:
    return {name: style for style, table in load_table("lexer")["styles"].items() for name in table["files"].split()}


@cache
def _compile_lexer(syntax: str) -> re.Pattern[str]:
    """Compile the token regexes of `syntax`, which is a dialect or a comment style."""
    return re.compile("|".join(load_table("lexer")["dialects"].get(syntax) or _build_style_patterns(syntax)), re.DOTALL)


def _build_style_patterns(style: str) -> list[str]:
    """An unterminated token extends to the end of its line or of the file, so that no text is scanned twice."""
    table = load_table("lexer")["styles"][style]
    comments = [rf"{re.escape(opener)}.*?(?:{re.escape(closer)}|\Z)" for opener, closer in table.get("block", ())]
    comments += [rf"{re.escape(marker)}[^\n]*" for marker in table.get("line", ())]
    comments += [rf"(?<!\S){re.escape(marker)}[^\n]*" for marker in table.get("spaced", ())]
    strings = [
        rf"{quote}.*?(?:{quote}|\Z)" if quote in ('"""', "`") else rf"{quote}(?:[^{quote}\\\n]|\\[^\n])*+{quote}?"
        for quote in table.get("quotes", ())
    ]
    # An apostrophe inside a word opens no string.
    return [f"(?:{'|'.join(comments)})(?P<comment>)", *strings, r"\w'\w"]


def _replace_token(token: re.Match[str]) -> str:
    group_name = token.lastgroup or ""
    if not group_name and "\n" not in token[0]:
        return '""'
    newline_count = token[0].count("\n")
    if group_name.startswith("unclosed"):
        return UNCLOSED_TOKEN + STRING_NEWLINE * newline_count
    return "\n" * newline_count if group_name.endswith("comment") else '""' + STRING_NEWLINE * newline_count
