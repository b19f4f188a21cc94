"""Parses settings written as calls and assignments in nested blocks: Gradle, Rake and RSpec configuration."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.limits import MAX_DOCUMENT_DEPTH
from gmlint.parsing.config_formats import UNKNOWN_PREFIX, add_entry, make_depth_error, make_located_string

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile

_TOKEN = (
    r"""//.*|\#.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
    r"|\d+(?:\.\d+)?|tasks\.|\w+|=>|,\s*+|\(\s*+|[{};\n=.]"
)
# Comments, and accessor or constructor words that identify neither a task nor a value.
_IGNORED_TOKEN = (
    r"tasks\.?|withType|named|configureEach|getByName|configure|class|java|set|toBigDecimal|BigDecimal|listOf|setOf|new"
    r"|FileList|[wi]|def|va[lr]|=>|(?://|#|/\*|[,(])(?s:.*)"
)
# Words that declare a task. A task of the type `Test` is stored as another `test` block, with its name under `task`.
_TASK_KEYWORDS = {"task", "register", "registering", "create", "creating"}
_CONDITIONAL_KEYWORDS = ("if", "unless", "case")


def parse_document(source: SourceFile) -> dict[str, Any]:
    stack: list[dict[str, Any]] = [{}]
    words: list[str] = []
    line, offset = 1, 0
    for match in re.finditer(_TOKEN, source.text + "\n"):
        token = match[0]
        line, offset = line + source.text.count("\n", offset, match.start()), match.start()
        if token in ("{", "do"):
            stack.append(_open_block(stack[-1], words))
            words = []
            if len(stack) > MAX_DOCUMENT_DEPTH.maximum:
                raise make_depth_error()
        elif token in ("}", "end", ";", "\n"):
            _store_statement(stack[-1], words)
            words = []
            if token in ("}", "end") and len(stack) > 1:
                stack.pop()
        elif not re.fullmatch(_IGNORED_TOKEN, token):
            words.append(make_located_string(token, line))
    return stack[0]


def _open_block(table: dict[str, Any], header: list[str]) -> dict[str, Any]:
    names = [word.strip("\"'") for word in header if word not in ".="]
    block: dict[str, Any] = {}
    if not names:
        return table
    if "Test" in names and not _TASK_KEYWORDS.isdisjoint(names):
        block["task"], names = next(name for name in names if name not in _TASK_KEYWORDS), ["test"]
    # The settings of a conditional block may never apply, so it is not stored.
    if names[0] not in _CONDITIONAL_KEYWORDS:
        for name in names[-3:-1]:
            nested_table: dict[str, Any] = {}
            add_entry(table, name, nested_table)
            table = nested_table
        add_entry(table, names[-1], block)
    return block


def _store_statement(table: dict[str, Any], words: list[str]) -> None:
    """Store `a.b = x`, `a.b(x, y)` and `a.b x` as the key `b` under `a`, and `task b: x` as `b` under `task`."""
    words = words[1:] if words[:1] == ["."] else words
    if not words or any(word in _CONDITIONAL_KEYWORDS for word in words):
        return
    if words[0] == "task":
        words = [words[0], ".", *words[1:]]
    index = 0
    while words[index + 1 : index + 2] == ["."] and index < 8 and words[index + 2 : index + 3] not in ([], ["."]):
        index += 2
    key = words[index]
    values = [word.strip("\"'") for word in words[index + 1 :] if word not in ".="]
    if "=" in words and values and words[-1][0].isalpha() and values[0] not in ("true", "false"):
        values = [UNKNOWN_PREFIX]
    entry: Any = values
    for name in reversed(words[2 : index + 1 : 2]):
        entry = {name: entry}
    add_entry(table, words[0] if index else key, entry)
