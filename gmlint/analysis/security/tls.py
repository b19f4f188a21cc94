"""Finds settings on changed lines that disable the verification of certificates, host names or signatures."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.range_filters import make_line_filter
from gmlint.analysis.security.occurrences import find_changed_line, search_changed_code
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_last_name,
    get_operand,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt
from gmlint.parsing.stripped_source import find_lines_containing

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.file_diff import FileVersion
    from gmlint.ir.statements import RangeFilter

    WordLists = dict[str, frozenset[str]]

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_FALSE_VALUES, _TRUE_VALUES = ("false", "0", "no", "off"), ("true", "1", "yes", "on")
_NAME_LISTS = ("verify-settings", "skip-verify-settings", "trust-all-names", "validator-callbacks")
_SETTING_PATTERN = r"""(?i)(?<![\w-])([\w-]{3,60}+)["']?[ =:]{1,8}+["']?(true|false|0|1|yes|no|off|on)\b"""
_FLAG_PATTERN = (
    r"\bcurl\b[^|;&\n]{0,300}? (-[sSLfvIi]{0,5}k[sSLfvIioO]{0,5}|--insecure)(?!\S)"
    r"|(--no-check-certificate|--insecure-skip-tls-verify|--no-verify-ssl|-SkipCertificateCheck)(?!=false)"
)


class InsecureSetting(NamedTuple):
    """A setting, flag or value, by the `name` in the source, that disables verification."""

    line_number: int
    name: str
    is_conditional: bool = False


def normalize_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").lstrip("$:@")


def iter_insecure_settings(version: FileVersion) -> Iterator[InsecureSetting]:
    word_lists = load_word_lists("harden", version.dialect)
    text = normalize_name(version.changed_text)
    names = [name for list_name in _NAME_LISTS for name in word_lists[list_name]]
    if not version.language:
        yield from _search_text(version, word_lists, contains_any(text, names))
    elif positions := find_lines_containing(text, [*names, "verify"]):
        changed_indexes = [number - 1 for line_range in version.changed_line_ranges for number in line_range]
        range_filter = make_line_filter(version.source, [changed_indexes[position] for position in positions])
        yield from _search_code(version, word_lists, range_filter)


def _search_text(version: FileVersion, word_lists: WordLists, has_setting_name: bool) -> Iterator[InsecureSetting]:
    for line_number, match in search_changed_code(version, _FLAG_PATTERN) if " -" in version.changed_text else ():
        if not contains_any(match.string, _LOOPBACK_HOSTS):
            yield InsecureSetting(line_number, match[1] or match[2])
    for line_number, match in search_changed_code(version, _SETTING_PATTERN) if has_setting_name else ():
        for name, value in re.findall(_SETTING_PATTERN, match.string):
            if _is_verification_disabled(name, ("str", value), word_lists):
                yield InsecureSetting(line_number, name)


def _search_code(version: FileVersion, word_lists: WordLists, range_filter: RangeFilter) -> Iterator[InsecureSetting]:
    for statement, ancestors in version.module.iter_statements(range_filter) if version.module else ():
        nodes: list[Expr] = [("assign", "=", statement.target, statement.value), *walk_expression(statement.value)]
        names = [name for node in nodes for name in _iter_insecure_names(node, word_lists)]
        if not names or any(node[KIND] == "str" and contains_any(node[LABEL], _LOOPBACK_HOSTS) for node in nodes):
            continue
        branches = [
            ancestor for ancestor in ancestors if isinstance(ancestor, Stmt) and ancestor.kind in ("if", "when")
        ]
        if not _is_opt_in(branches, word_lists) and (line_number := find_changed_line(version, statement, names[0])):
            yield InsecureSetting(line_number, names[0], is_conditional=bool(branches))


def _is_opt_in(branches: Sequence[Stmt], word_lists: WordLists) -> bool:
    """Return whether a condition of `branches` tests an option such as `--insecure`, which the user controls."""
    conditions = [clause.value for branch in branches for clause in (branch, *branch.clauses)]
    labels = [str(node[LABEL]) for condition in conditions for node in walk_expression(condition) if node[KIND] != "fn"]
    return contains_any(normalize_name(" ".join(labels)), word_lists["opt-in-words"])


def _iter_insecure_names(expression: Expr, word_lists: WordLists) -> Iterator[str]:
    """Yield the names by which the root of `expression` disables verification."""
    for name, value in _iter_settings(expression):
        is_client = expression[KIND] != "call" or get_last_name(expression).lower() in word_lists["client-calls"]
        if _is_verification_disabled(name, value, word_lists) or (
            name == "verify" and is_client and _format_scalar(value) in _FALSE_VALUES
        ):
            yield name
    if expression[KIND] in ("call", "assign", "kw", "pair"):
        names = map(get_last_name, get_children(expression))
        yield from (name for name in names if normalize_name(name) in word_lists["trust-all-names"])


def _iter_settings(expression: Expr) -> Iterator[tuple[str, Expr]]:
    """Yield each name and value that `expression` sets by assignment, as an argument or entry, or through a setter."""
    if expression[KIND] == "assign":
        target, value = get_children(expression)
        if target != ("name", "verify"):
            yield _get_setting_name(target), value
    elif expression[KIND] == "map":
        for key, value in (get_children(entry) for entry in get_children(expression) if entry[KIND] == "pair"):
            yield _get_setting_name(key), value
    elif expression[KIND] == "call":
        arguments, callee_name = get_arguments(expression), get_last_name(expression)
        yield from ((argument[LABEL], get_operand(argument)) for argument in arguments if argument[KIND] == "kw")
        if arguments and "." in get_dotted_name(get_callee(expression)) and callee_name != "verify":
            yield callee_name, arguments[0]
        if len(arguments) > 1 and "set" in callee_name.lower():
            yield _get_setting_name(arguments[-2]), arguments[-1]


def _get_setting_name(target: Expr) -> str:
    key = get_children(target)[-1] if target[KIND] == "index" else target
    return str(key[LABEL]) if key[KIND] == "str" else get_last_name(key)


def _format_scalar(value: Expr) -> str:
    return str(value[LABEL]).lower() if value[KIND] in ("bool", "num", "str") else ""


def _is_verification_disabled(name: str, value: Expr, word_lists: WordLists) -> bool:
    name = normalize_name(name).removeprefix("set")
    if value[KIND] == "fn":
        callback: Definition = value[LABEL]
        return name in word_lists["validator-callbacks"] and [statement.value for statement in callback.body] == [TRUE]
    match value:
        case ("op", _, _, operand) if operand[KIND] == "fn":
            return _is_verification_disabled(name, operand, word_lists)
    text = _format_scalar(value)
    return (text in _FALSE_VALUES and name.endswith(tuple(word_lists["verify-settings"]))) or (
        text in _TRUE_VALUES and name.endswith(tuple(word_lists["skip-verify-settings"]))
    )
