"""Finds the syntax errors that a change introduced in code and in JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.parsing.reference_parsers import REFERENCE_PARSERS
from gmlint.parsing.syntax_errors import SyntaxErrorKind, detect_syntax_error

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion


class ParseFailure(NamedTuple):
    """A confirmed syntax error. `reason` is a string only if it is the message of an external parser."""

    line_number: int
    reason: SyntaxErrorKind | str


class SyntaxChecker:
    """Caches `find_new_error` for each file, because a reference parser may start a process."""

    def __init__(self, context: LintContext) -> None:
        self._failures: dict[FileVersion, ParseFailure | None] = {}

    def find_new_error(self, version: FileVersion) -> ParseFailure | None:
        """Return the syntax error of the new `version`, unless it is a sample or its old version had one too."""
        if version not in self._failures:
            find_error = _find_new_code_error if version.language else _find_new_json_error
            self._failures[version] = None if version.file_diff.is_partial else find_error(version)
        return self._failures[version]


def _find_new_code_error(version: FileVersion) -> ParseFailure | None:
    # A grammar error alone is not enough, since the syntax may be newer than the grammar.
    error_kind = detect_syntax_error(version.stripped_source)
    if not error_kind or _is_sample(version):
        return None
    failure = _confirm_error(version, error_kind)
    return failure if failure and not _has_old_error(version) else None


def _has_old_error(version: FileVersion) -> bool:
    old = version.file_diff.old
    if not old or old.dialect != version.dialect:
        return False
    return _confirm_error(old, detect_syntax_error(old.stripped_source)) is not None


def _confirm_error(version: FileVersion, error_kind: SyntaxErrorKind | None) -> ParseFailure | None:
    """Ask the reference parser of the language, or else locate `error_kind` with the grammar."""
    if reference_parser := REFERENCE_PARSERS.get(version.dialect):
        error = reference_parser(version.source.text)
        return ParseFailure(*error) if error else None
    if not error_kind:
        return None
    lines = version.source.lines
    first_line = next((line_number for line_number, line in enumerate(lines, 1) if line.strip()), 0)
    if first_line and lines[first_line - 1].startswith("```"):
        # Some grammars parse a file in a Markdown fence as strings.
        return ParseFailure(first_line, error_kind)
    offset = _locate_grammar_error(version, is_prose=error_kind is SyntaxErrorKind.PROSE)
    return None if offset is None else ParseFailure(version.source.get_line_number(offset), error_kind)


def _locate_grammar_error(version: FileVersion, is_prose: bool) -> int | None:
    error_ranges = version.module.find_parse_errors() if version.module else []
    code = version.stripped_source.text
    # Preprocessor branches need not balance.
    if not error_ranges or "\n#if" in code:
        return None
    changed_errors = [error_range for error_range in error_ranges if version.overlaps_change(*error_range)]
    # Text in markup looks like prose too, so the grammar must fail on a changed line.
    if is_prose and (not changed_errors or "</" in code):
        return None
    start, end = (changed_errors or error_ranges)[0]
    return next(
        (max(start, first) for first, last in version.changed_byte_ranges if start <= last and first <= end), start
    )


def _find_new_json_error(version: FileVersion) -> ParseFailure | None:
    """Return the error of a file that was strict JSON, unless it may now be JSON with comments."""
    old = version.file_diff.old
    if not old or not version.path.endswith(".json") or _is_sample(version):
        return None
    failure = _find_json_error(version)
    if not failure or _find_json_error(old) or contains_any(version.path, load_word_lists("stub", "")["lenient-json"]):
        return None
    return None if any(line.lstrip().startswith(("//", "/*")) for line in version.source.lines) else failure


def _find_json_error(version: FileVersion) -> ParseFailure | None:
    try:
        json.loads(version.source.text, parse_int=str)
    except json.JSONDecodeError as error:
        return ParseFailure(error.lineno, error.msg.lower())
    except RecursionError:
        pass
    return None


def _is_sample(version: FileVersion) -> bool:
    """Return whether `version` is a template, may be invalid on purpose, or has a conflict, which has its own rule."""
    word_lists, path = load_word_lists("stub", ""), version.path.lower()
    if "\n<<<<<<< " in "\n" + version.changed_text or "\n>>>>>>> " in version.changed_text:
        return True
    return contains_any(path, word_lists["template-paths"]) or (
        version.role != SOURCE and contains_any(path, word_lists["sample-paths"])
    )
