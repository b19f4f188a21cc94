"""Finds, without parsing, the lines at which a function may have become a stub. Most files have none."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache
from typing import TYPE_CHECKING

from gmlint.analysis.word_lists import contains_any, load_word_lists
from gmlint.config.roles import SOURCE
from gmlint.data import load_table
from gmlint.parsing.stripped_source import count_open_brackets, find_lines_containing, get_first_word, measure_indent
from gmlint.words import find_identifiers

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileVersion
    from gmlint.parsing.stripped_source import StrippedSource

    WordLists = dict[str, frozenset[str]]

#: Matches a comment that describes code as unfinished.
TODO_COMMENT_PATTERN = (
    r"\b(?:TODO|FIXME|XXX|TBD|WIP)\b|(?i:\btodo[:(]|\b(?:stub(?:bed|s)?|dummy|for now|temporar(?:y|ily)|hard-?coded)\b"
    r"|\bplaceholder\b(?! text)|not (?:yet )?implemented|to be implemented|implement (?:this|me|later)"
    r"|\bin (?:a )?(?:real|production)[ -](?:implementation|app\w*|system|world|version)|\bsimulated?\b"
    r"|(?:code|logic|implementation) (?:goes |would go )?here|\b(?:mock|fake) (?:data|response|result|implementation))"
)
#: Matches an error message that means "not implemented".
NOT_IMPLEMENTED_PATTERN = (
    r"(?im)\bnot (?:\w+ )?(?:implemented|written|finished|done)\b|\bunimplemented\b|\bimplement (?:me|this|later)"
    r"|(?:^|[\"'`])\W{0,9}(?:todo|tbd|wip|stub|fixme)\b|coming soon|to be implemented|\bnyi\b"
)
UNFINISHED_PATTERN = NOT_IMPLEMENTED_PATTERN + r"|\byet\b"
_COMPUTATION_PATTERN = (
    r"\b[a-z_]\w*+(?:\.|->)|\w\((?!true|false|null|nil)[a-z_]\w*+[,)]|\w(?<!map)\[[a-z_$]"
    r"|[\w)\]] (?:[-+*/%<>]|[=!<>]==?|&&|\|\||and|or|in|is) "
)
_FUNCTION_NAME_PATTERN = r"(?m)\b(\w++)(?=[?!]?(?:[(<]| =|: (?:async|function|\()|$))"
_PUNCTUATION_TO_SPACES = str.maketrans(dict.fromkeys('()[]{}<>.,;:=!?&|*+-/$@"', " "))
_SIGNATURE_CONTINUATIONS = ("{", "=>", "throws ", "where", ": ")
_CONSTANT_CONDITIONS = (
    "if(false", "if(true", "iffalse", "iftrue", "if0:", "if1:", "if(0)", "if(1)", "andfalse", "&&false",
)  # fmt: skip
_MAX_CLASS_LINES = 300
_MAX_SIGNATURE_LINES = 40
_MAX_STATEMENT_LENGTH = 2000


def find_all_candidate_lines(context: LintContext) -> dict[FileVersion, list[int]]:
    """Return the candidate line indexes of each new source file in a parsed language."""
    versions = [file_diff.new for file_diff in context.file_diffs if file_diff.new and file_diff.role == SOURCE]
    return {version: list(_iter_candidate_lines(context, version)) for version in versions if version.language}


def _iter_candidate_lines(context: LintContext, version: FileVersion) -> Iterator[int]:
    """Yield line indexes in or above each function with a TODO comment, unreachable code or no evident computation."""
    word_lists, stripped_source = load_word_lists("stub", version.dialect), version.stripped_source
    yield from _iter_todo_lines(version)
    for index in stripped_source.find_context_lines(word_lists["function-triggers"]):
        if _is_candidate_signature(context, version, index):
            yield index
    if not version.file_diff.old:
        return  # Only existing code can have become unreachable.
    for index in stripped_source.find_context_lines(word_lists["exit-keywords"] | {"if"}):
        line = stripped_source.lines[index]
        if (first_word := get_first_word(line)) == "if":
            if contains_any(line.replace(" ", "").lower(), _CONSTANT_CONDITIONS):
                yield index
        elif first_word in word_lists["exit-keywords"] and _has_following_statement(stripped_source, index):
            yield index


def _find_trigger_lines(version: FileVersion) -> list[int]:
    """Return the indexes of the changed lines that contain one of `stub-triggers`."""
    triggers = load_word_lists("stub", version.dialect)["stub-triggers"]
    positions = find_lines_containing(version.lowercase_changed_text.replace(" ", ""), triggers)
    return [version.stripped_source.changed_indexes[position] for position in positions]


def _iter_todo_lines(version: FileVersion) -> Iterator[int]:
    word_lists, stripped_source = load_word_lists("stub", version.dialect), version.stripped_source
    for index in _find_trigger_lines(version):
        line, code = stripped_source.raw_lines[index], stripped_source.lines[index]
        if contains_any(code, word_lists["not-implemented-errors"]):
            yield index
        elif line.rstrip() != code and (
            re.search(TODO_COMMENT_PATTERN, line)
            or re.search(UNFINISHED_PATTERN, line)
            or _has_dummy_value_phrase(line)
        ):
            # A comment can describe the code above it or the code below it.
            yield next((previous for previous in range(index, -1, -1) if stripped_source.lines[previous]), index)
            yield stripped_source.find_next_code_line(index - 1)


def has_dummy_value_comment(version: FileVersion) -> bool:
    return any(
        _has_dummy_value_phrase(version.stripped_source.raw_lines[index]) for index in _find_trigger_lines(version)
    )


def _has_dummy_value_phrase(line: str) -> bool:
    comment = line[max(line.find("#"), line.find("//"), line.find("/*"), 0) :].lstrip(" \t#/*")
    return bool(compile_dummy_value_pattern().search(comment))


def compile_dummy_value_pattern() -> re.Pattern[str]:
    return re.compile(load_table("stub")["dummy-values"]["comment"], re.IGNORECASE | re.MULTILINE | re.VERBOSE)


def _has_following_statement(stripped_source: StrippedSource, index: int) -> bool:
    """Return whether the statement at `index` is unconditional and another follows it in the same block."""
    line = stripped_source.lines[index]
    if " if " in line or " unless " in line:
        return False
    indent, next_index = measure_indent(line), stripped_source.find_next_code_line(index)
    while stripped_source.is_indented_beyond(next_index, indent - 1):
        next_line = stripped_source.lines[next_index]
        if measure_indent(next_line) == indent and next_line.lstrip()[0] not in ")]}{.":
            return True
        next_index = stripped_source.find_next_code_line(next_index)
    return False


def _is_candidate_signature(context: LintContext, version: FileVersion, index: int) -> bool:
    word_lists, stripped_source = load_word_lists("stub", version.dialect), version.stripped_source
    if not (body_start := _find_body_start(stripped_source, index, word_lists)):
        return False
    statement, next_index = body_start
    indent, is_empty = measure_indent(stripped_source.lines[index]), True
    while True:
        if len(statement) > _MAX_STATEMENT_LENGTH:
            return True  # The parser decides.
        body_continues = stripped_source.is_indented_beyond(next_index, indent)
        # Lines are joined until the brackets close, since the arguments of a log call or an error are no computation.
        if count_open_brackets(statement) <= 0 or not body_continues:
            if _is_computation(statement, version.dialect):
                return False
            is_empty = is_empty and _is_noop(statement, word_lists)
            exits = get_first_word(statement) in word_lists["exit-keywords"] and not statement.endswith("{")
            if exits or not body_continues:
                break
            statement = ""
        statement += stripped_source.lines[next_index]
        next_index = stripped_source.find_next_code_line(next_index)
    if _is_declaration(stripped_source, index, word_lists):
        return False
    return is_empty or _has_removed_lines(version, index, next_index) or _needs_computation(context, version, index)


def _needs_computation(context: LintContext, version: FileVersion, index: int) -> bool:
    """Return whether the name of the function at `index` implies a computed result, or the function may have moved."""
    word_lists = load_word_lists("stub", version.dialect)
    names = {*re.findall(_FUNCTION_NAME_PATTERN, version.stripped_source.lines[index])} - word_lists[
        "function-keywords"
    ]
    if any(name.lstrip("_").lower().startswith(tuple(word_lists["input-verbs"])) for name in names):
        return True
    return version.is_line_changed(index + 1) and any(
        name in context.get_analysis(index_removed_function_names) for name in names
    )


def _find_body_start(stripped_source: StrippedSource, index: int, word_lists: WordLists) -> tuple[str, int] | None:
    """If a named function may start at `index`, return the text after its signature and the index of the next line."""
    line = stripped_source.lines[index]
    is_statement = line[-1] == ";" and "=>" not in line and "{" not in line
    if is_statement or get_first_word(line) in word_lists["control-keywords"]:
        return None
    if line.lstrip().startswith((")", "|", "[", "type ", "export type ")):
        return None
    line_count, next_index = len(stripped_source.raw_lines), stripped_source.find_next_code_line(index)
    for _ in range(_MAX_SIGNATURE_LINES):
        next_line = stripped_source.lines[next_index].lstrip() if next_index < line_count else ""
        if (
            not next_line
            or line.endswith(("{", ":"))
            or not (count_open_brackets(line) > 0 or next_line.startswith(_SIGNATURE_CONTINUATIONS))
        ):
            inline_body = _get_inline_body(line, word_lists)
            return None if inline_body is None else (inline_body, next_index)
        line, next_index = f"{line} {next_line}", stripped_source.find_next_code_line(next_index)
    # The signature exceeds the limit. An empty body makes the caller parse the file.
    return ("", line_count) if "(" in stripped_source.lines[index] else None


def _get_inline_body(line: str, word_lists: WordLists) -> str | None:
    """Return the text after the signature in `line`, or None if `line` defines no function or only a callback."""
    if "def" in word_lists["function-triggers"]:
        if "def" not in line.split()[:2]:
            return None
        return line.rpartition("):")[2] if "):" in line else ""
    opener_offset = max(line.rfind("=>") + 1, line.find("{", line.find(")")) if ")" in line else 0)
    signature = line[:opener_offset]
    is_callback = (
        count_open_brackets(signature) > 0
        and '(""' not in signature
        and signature.count("{") <= signature.count("}")
        and "function " not in signature
    )
    return line[opener_offset + 1 :] if opener_offset > 0 and not is_callback else None


def _is_computation(statement: str, dialect: str) -> bool:
    word_lists, first_word = load_word_lists("stub", dialect), get_first_word(statement)
    if first_word in word_lists["control-keywords"]:
        return True
    segments = [segment.translate(_PUNCTUATION_TO_SPACES).split() for segment in statement.split("(")]
    loggers, printers, constant_names = _load_trivial_names(dialect)
    if (
        contains_any(first_word, word_lists["raise-keywords"])
        or contains_any(" ".join(segments[0]).lower(), loggers)
        or printers & {*segments[0]}
    ):
        return False
    callees = [segment[-1] for segment in segments[:-1] if segment and segment[-1] != "return"]
    # This decides most lines without the cost of compiling `_COMPUTATION_PATTERN`.
    if any(callee[0].islower() and callee not in constant_names for callee in callees):
        return True
    return all(map(constant_names.isdisjoint, segments)) and bool(re.search(_COMPUTATION_PATTERN, statement))


@cache
def _load_trivial_names(dialect: str) -> tuple[frozenset[str], set[str], set[str]]:
    """Return the names that identify a log call, a print call and a constant."""
    code_lists = load_word_lists("code", dialect)
    constants = (
        code_lists["wrapper-functions"] | code_lists["constants"] | load_word_lists("stub", dialect)["noop-calls"]
    )
    printers, constant_names = (
        {name.rpartition(".")[2].rstrip("!") for name in names} for names in (code_lists["print-functions"], constants)
    )
    return code_lists["logger-words"], printers, constant_names


def _is_noop(statement: str, word_lists: WordLists) -> bool:
    words = statement.strip(' \t{}();,."').split()
    return (
        not words
        or (len(words) == 1 and words[0].replace("$", "").isidentifier())
        or words[0] in word_lists["noop-keywords"]
        or contains_any(statement, word_lists["noop-calls"])
    )


def _is_declaration(stripped_source: StrippedSource, index: int, word_lists: WordLists) -> bool:
    lines = stripped_source.lines
    decorator = lines[index - 1].lstrip()
    if decorator.startswith("@") and decorator.rpartition(".")[2].lstrip("@") in word_lists["declaration-markers"]:
        return True
    if not word_lists["protocol-bases"]:
        return False
    indent = measure_indent(lines[index])
    previous_lines = map(lines.__getitem__, range(index - 1, max(-1, index - _MAX_CLASS_LINES), -1))
    class_line = next((line for line in previous_lines if line and measure_indent(line) < indent), "")
    return not word_lists["protocol-bases"].isdisjoint(find_identifiers(class_line.partition("(")[2]))


def _has_removed_lines(version: FileVersion, first_index: int, last_index: int) -> bool:
    hunks = version.file_diff.hunks
    start = bisect_left(hunks, first_index + 2, key=lambda hunk: hunk.new.stop)
    stop = bisect_left(hunks, last_index + 2, key=lambda hunk: hunk.new.start)
    return any(hunk.old for hunk in hunks[start:stop])


def index_removed_function_names(context: LintContext) -> dict[str, list[FileVersion]]:
    """Map each name on a removed line that may start a function to the old versions that had such a line."""
    versions_by_name: dict[str, list[FileVersion]] = {}
    for file_diff in context.file_diffs:
        if (version := file_diff.old) and version.language and version.role == SOURCE:
            lines = version.changed_text.split("\n")
            triggers = load_word_lists("stub", version.dialect)["function-triggers"]
            lines = [lines[index] for index in find_lines_containing(version.changed_text, triggers)]
            signatures = [line for line in lines if "=>" in line or "{" in line or not line.endswith(";")]
            for name in {*re.findall(_FUNCTION_NAME_PATTERN, "\n".join(signatures))}:
                versions_by_name.setdefault(name, []).append(version)
    return versions_by_name
