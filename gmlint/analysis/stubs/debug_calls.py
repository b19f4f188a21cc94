"""Finds breakpoints, state dumps and debugging prints on changed lines."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.code_patterns import matches_name
from gmlint.analysis.range_filters import make_line_filter
from gmlint.analysis.statement_sites import StatementSite, find_changed_sites
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    Expr,
    get_arguments,
    get_callee,
    get_dotted_name,
    walk_expression,
)
from gmlint.ir.statements import Stmt
from gmlint.parsing.stripped_source import find_lines_containing
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.file_diff import FileVersion

_DEBUG_TEXT_PATTERN = r"\W*DEBUG\b|\W*(?:HERE|XXX)\W*\d*$|(?:got )?here\W*\d*$"
_DEBUG_STRING_START_PATTERN = r"""[( ]f?["'`]\W{0,20}(?:DEBUG\b|(?:HERE|XXX|(?:got )?here)[\W\d]{0,20}["'`])"""


class DebugCall(NamedTuple):
    """A debugging call. Unless `is_print`, it stops the program or dumps its state."""

    site: StatementSite
    callee: str
    is_print: bool


def iter_debug_calls(version: FileVersion) -> Iterator[DebugCall]:
    if not version.language or not (line_indexes := _find_candidate_lines(version)):
        return
    word_lists = load_word_lists("stub", version.dialect)
    printers = load_word_lists("code", version.dialect)["print-functions"] | word_lists["print-calls"]
    for site in find_changed_sites(version, make_line_filter(version.source, line_indexes)):
        if not version.overlaps_change(site.statement.start, site.statement.end):
            continue
        for call in _collect_own_calls(site.statement, bool(word_lists["bare-calls"])):
            callee = get_dotted_name(get_callee(call))
            if callee in word_lists["debuggers"] or f"*.{callee.rpartition('.')[2]}" in word_lists["debuggers"]:
                yield DebugCall(site, callee, is_print=False)
            elif matches_name(call, printers) and not callee.lower().endswith("debug") and _has_debug_text(call):
                yield DebugCall(site, callee, is_print=True)


def _collect_own_calls(statement: Stmt, has_bare_calls: bool) -> list[Expr]:
    """Return the calls in the value of `statement`. With `has_bare_calls`, a name on its own is a call too."""
    if has_bare_calls and statement.kind in ("expr", "return") and statement.value[KIND] in ("name", "attr"):
        return [("call", "", statement.value)]
    return [node for node in walk_expression(statement.value) if node[KIND] == "call"]


def _has_debug_text(call: Expr) -> bool:
    nodes = walk_expression(next(iter(get_arguments(call)), MISSING))
    return bool(re.match(_DEBUG_TEXT_PATTERN, next((node[LABEL] for node in nodes if node[KIND] == "str"), "")))


def _find_candidate_lines(version: FileVersion) -> list[int]:
    """Return the indexes of the changed lines that name a debugger or start a string with debugging text."""
    word_lists = load_word_lists("stub", version.dialect)
    if not (positions := find_lines_containing(version.changed_text, word_lists["debug-triggers"])):
        return []
    stripped_source = version.stripped_source
    debugger_names = {name.rpartition(".")[2] for name in word_lists["debuggers"]}
    return [
        index
        for index in (stripped_source.changed_indexes[position] for position in positions)
        if not debugger_names.isdisjoint(re.findall(r"\w+!?", stripped_source.lines[index]))
        or (stripped_source.lines[index] and re.search(_DEBUG_STRING_START_PATTERN, stripped_source.raw_lines[index]))
    ]


def is_debug_feature(site: StatementSite) -> bool:
    """Return whether `site` is behind a debug flag or in a debugging function, or its file shadows a debugger."""
    word_lists = load_word_lists("stub", site.file_version.dialect)
    conditions = [statement.value for statement in site.enclosing_statements if statement.kind == "when"]
    nodes = (node for condition in conditions for node in walk_expression(condition))
    labels = [node[LABEL] for node in nodes if node[KIND] in ("name", "attr", "str")]
    if not word_lists["debug-flag-words"].isdisjoint(split_words(" ".join([site.function_name, *labels]))):
        return True
    code = site.file_version.stripped_source.text
    return any(f"{keyword} {name}(" in code for keyword in ("def", "function") for name in word_lists["debuggers"])
