"""Finds, without parsing, the lines at which an error may be suppressed. Most files have none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector, extract_changed_lines
from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.parsing.stripped_source import find_lines_containing, get_first_word

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.parsing.stripped_source import StrippedSource

    WordLists = dict[str, frozenset[str]]

# The maximum number of lines between a retry loop's start and the `raise` that follows its last attempt.
_MAX_RETRY_LOOP_LINES = 20


def find_all_candidate_lines(context: LintContext) -> dict[FileVersion, list[int]]:
    """Return the candidate line indexes of each new source file that has some."""
    versions = [file_diff.new for file_diff in context.file_diffs if file_diff.new and file_diff.role == SOURCE]
    return {
        version: indexes
        for version in versions
        if version.language and (indexes := list(_iter_candidate_lines(version)))
    }


def _iter_candidate_lines(version: FileVersion) -> Iterator[int]:
    """Yield the indexes of the lines in or near a handler that may suppress its error, or near a removed check."""
    word_lists, old = load_word_lists("swallow", version.dialect), version.file_diff.old
    if old:
        yield from _iter_lines_near_removed_checks(version, old, word_lists)
    if not contains_any(version.source.text.replace(" ", ""), word_lists["handler-triggers"]):
        return
    if old:
        yield from _iter_lines_moved_into_try(version, word_lists)
    stripped_source = version.stripped_source
    for position in find_lines_containing(
        stripped_source.context_text.replace(" ", ""), word_lists["handler-triggers"]
    ):
        if _can_suppress_error(stripped_source, index := stripped_source.context_indexes[position], word_lists):
            yield index


def _can_suppress_error(stripped_source: StrippedSource, index: int, word_lists: WordLists) -> bool:
    """Return False if the line at `index` is not a handler, or evidently propagates every error."""
    line, catch_keywords = stripped_source.lines[index], word_lists["catch-keywords"]
    first_word = get_first_word(line)
    if first_word == "finally" and line.endswith((":", "{", "finally")):
        return not {"return", "break", "continue"}.isdisjoint(_collect_block_words(stripped_source, index))
    if first_word in catch_keywords:
        words = _collect_block_words(stripped_source, index)
        return {"raise", "throw"}.isdisjoint(words) or "debug" in " ".join(words).lower()
    if word_lists["error-check-suffixes"]:
        return _can_drop_error_value(stripped_source, index, word_lists)
    # A catch keyword can follow other code on its line, but it is never part of a longer word.
    has_catch = not catch_keywords.isdisjoint(line.replace("(", " ").replace("{", " ").replace("}", " ").split())
    return has_catch or contains_any(line.replace(" ", ""), word_lists["handler-triggers"] - catch_keywords)


def _can_drop_error_value(stripped_source: StrippedSource, index: int, word_lists: WordLists) -> bool:
    lines = stripped_source.lines
    if contains_any(lines[index].replace(" ", ""), word_lists["discard-triggers"]):
        return True
    first_word = get_first_word(lines[index])
    if first_word in word_lists["neutral-keywords"]:
        return False
    check_index = index if first_word == "if" else stripped_source.find_next_code_line(index)
    if check_index >= len(stripped_source.raw_lines):
        return True
    if not lines[check_index].replace(" ", "").endswith(tuple(word_lists["error-check-suffixes"])):
        return True
    block = [lines[block_index] for block_index in stripped_source.get_block_indexes(check_index)]
    return not any(
        get_first_word(line) == "return" and contains_any(line, word_lists["error-name-suffixes"]) for line in block
    )


def _collect_block_words(stripped_source: StrippedSource, index: int) -> set[str]:
    lines = map(stripped_source.lines.__getitem__, stripped_source.get_block_indexes(index))
    return {word.rstrip(";") for line in lines for word in line.split()}


def _iter_lines_moved_into_try(version: FileVersion, word_lists: WordLists) -> Iterator[int]:
    stripped_source = version.stripped_source
    lines, line_count = stripped_source.lines, len(stripped_source.raw_lines)
    removed_lines = MoveDetector([version.file_diff], extract_changed_lines)
    for try_index in stripped_source.find_context_lines(word_lists["try-keywords"]):
        if get_first_word(lines[try_index]) not in word_lists["try-keywords"]:
            continue
        block = stripped_source.get_block_indexes(try_index)
        clause_index = stripped_source.find_next_code_line(block[-1] if block else try_index)
        # After a closing brace on a line of its own, the clause is on the next line.
        if clause_index < line_count and lines[clause_index].strip() == "}":
            clause_index = stripped_source.find_next_code_line(clause_index)
        if clause_index < line_count and get_first_word(lines[clause_index]) in word_lists["catch-keywords"]:
            for index in block:
                is_changed_call = "(" in lines[index] and version.is_line_changed(index + 1)
                if is_changed_call and stripped_source.raw_lines[index].strip() in removed_lines:
                    yield index


def _iter_lines_near_removed_checks(version: FileVersion, old: FileVersion, word_lists: WordLists) -> Iterator[int]:
    """Yield the line indexes around each hunk in which a construct that propagates errors became less frequent."""
    weak_triggers = word_lists["weak-propagation-triggers"]
    all_triggers = word_lists["propagation-triggers"] | weak_triggers
    if not contains_any(old.changed_text.replace(" ", ""), all_triggers):
        return
    status_literals = get_status_check_literals(word_lists)
    for hunk in version.file_diff.hunks:
        old_lines = old.source.lines[hunk.old.start - 1 : hunk.old.stop - 1]
        old_text = "".join(old_lines).replace(" ", "")
        if not (triggers := {trigger for trigger in all_triggers if trigger in old_text}):
            continue
        new_lines = version.stripped_source.lines[hunk.new.start - 1 : hunk.new.stop - 1]
        new_text = "".join(new_lines).replace(" ", "")
        removed_triggers = {trigger for trigger in triggers if old_text.count(trigger) > new_text.count(trigger)}
        already_unchecked = _collect_unchecked_callees([line for line in old_lines if not contains_any(line, triggers)])
        if (
            removed_triggers - weak_triggers
            or (removed_triggers and contains_any(old_text, status_literals))
            or (removed_triggers - {"await"} and _is_after_retry_loop(old, hunk.old.start, word_lists))
            or any(f"{callee}(" in old_text for callee in _collect_unchecked_callees(new_lines) - already_unchecked)
        ):
            yield from range(max(0, hunk.new.start - 2), hunk.new.stop)


def get_status_check_literals(word_lists: WordLists) -> frozenset[str]:
    """Return the literals that indicate a check of a response's status."""
    return word_lists["raise-methods"] | {f".{name}" for name in word_lists["status-members"]}


def _is_after_retry_loop(version: FileVersion, line_number: int, word_lists: WordLists) -> bool:
    text = "".join(version.source.lines[max(0, line_number - _MAX_RETRY_LOOP_LINES) : line_number - 1])
    return contains_any(text, word_lists["catch-keywords"]) and contains_any(text, ("for", "while"))


def _collect_unchecked_callees(lines: Sequence[str]) -> set[str]:
    """Return the functions that `lines` call without using the result."""
    statements = [line.strip().removeprefix("void ").removeprefix("_ = ") for line in lines if "(" in line]
    return {callee for statement in statements if (callee := statement.partition("(")[0]) and " " not in callee}
