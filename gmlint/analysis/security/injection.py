"""Finds changed lines that run code or a shell command built from a variable."""

from __future__ import annotations

import re
from enum import Enum, auto
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.security.occurrences import find_changed_line, search_changed_code
from gmlint.analysis.shell import is_shell_script
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    SCALAR_KINDS,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_dotted_name,
    get_keyword_argument,
    get_last_name,
    get_operand,
    get_positional_arguments,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, walk_statements

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.analysis.file_diff import FileVersion

    WordLists = dict[str, frozenset[str]]

_SHELL_PROGRAMS = ("sh", "bash", "zsh", "dash", "cmd", "cmd.exe", "powershell", "pwsh")
# `eval "$(tool init)"` is the usual way to set up a shell, and runs no variable.
_SHELL_EVAL_PATTERN = r"""(?:^|[\s;&|(])eval (?!set --)(?!["']?\$\()[^\n]{0,200}?\$\{?([A-Za-z_1-9@*]\w*)"""
# The fields of a workflow event that anyone who opens an issue or a pull request controls.
_EVENT_FIELD_PATTERN = (
    r"\$\{\{ ?(github\.head_ref|github\.event\.[\w.*\[\]]{1,80}\.(?:title|body|message|head\.ref)) ?\}\}"
)


class SinkKind(Enum):
    """What executes the text."""

    EVAL_CALL = auto()
    SHELL_CALL = auto()
    SHELL_EVAL = auto()
    WORKFLOW_SCRIPT = auto()


class Injection(NamedTuple):
    """A `variable` that reaches `sink`, which is a function, a shell flag or an interpolated workflow field."""

    line_number: int
    kind: SinkKind
    sink: str
    variable: str
    #: Whether a shell command contains no literal. Running a whole command is often the purpose of the function.
    is_whole_command: bool = False


def iter_injections(version: FileVersion) -> Iterator[Injection]:
    if version.language:
        yield from _search_code(version, load_word_lists("harden", version.dialect))
    elif version.path.startswith(".github/"):
        for line_number, match in search_changed_code(version, _EVENT_FIELD_PATTERN):
            if _is_in_step_script(version, line_number):
                yield Injection(line_number, SinkKind.WORKFLOW_SCRIPT, match[1], match[1])
    elif is_shell_script(version.source):
        for line_number, match in search_changed_code(version, _SHELL_EVAL_PATTERN):
            yield Injection(line_number, SinkKind.SHELL_EVAL, "eval", match[1])


def _is_in_step_script(version: FileVersion, line_number: int) -> bool:
    """Return whether `line_number` of a workflow has a `run` or `script` key, or is indented under one."""
    indent = None
    for line in reversed(version.source.lines[:line_number]):
        key = line.lstrip(" -")
        if key and (indent is None or len(line) - len(key) < indent):
            indent = len(line) - len(key)
            if key.startswith(("run:", "script:")):
                return True
    return False


def _search_code(version: FileVersion, word_lists: WordLists) -> Iterator[Injection]:
    names = "|".join(
        {re.escape(name.rpartition(".")[2]) for name in word_lists["eval-calls"] | word_lists["shell-calls"]}
    )
    if not re.search(rf"\b(?:{names})[( ]|shell\W{{1,5}}[Tt]rue|[\"'][-/]c\b|#\{{", version.changed_text):
        return
    for statement, ancestors in version.changed_statements:
        for call in (node for node in walk_expression(statement.value) if node[KIND] == "call"):
            if not (execution := _match_execution(call, word_lists)):
                continue
            kind, sink, code = execution
            is_shell = kind is SinkKind.SHELL_CALL
            code = _resolve_variable(code, statement, ancestors, version)
            variable = next(_iter_unsanitized_variables(code, word_lists), "")
            line_number = find_changed_line(version, statement, sink)
            if is_shell and not line_number:
                line_number = find_changed_line(version, statement, "shell")
            if variable and line_number:
                is_whole_command = is_shell and all(node[KIND] != "str" for node in walk_expression(code))
                yield Injection(line_number, kind, sink, variable, is_whole_command)


def _match_execution(call: Expr, word_lists: WordLists) -> tuple[SinkKind, str, Expr] | None:
    """If `call` executes text, return the kind of sink, its name and the text."""
    if arguments := get_positional_arguments(call):
        callee, sink = get_dotted_name(get_callee(call)), get_last_name(call)
        if callee in word_lists["eval-calls"]:
            code = arguments[-1] if sink in word_lists["function-constructors"] else arguments[0]
            return (SinkKind.EVAL_CALL, sink, code) if code[KIND] != "fn" else None
        is_command_string = len(arguments) == 1 or arguments[0][KIND] != "str"
        if (callee in word_lists["shell-calls"] and is_command_string) or get_keyword_argument(call, "shell") == TRUE:
            return (SinkKind.SHELL_CALL, sink, arguments[0]) if arguments[0][KIND] not in ("list", "spread") else None
    return _match_shell_invocation(_collect_chain_arguments(call))


def _match_shell_invocation(arguments: Sequence[Expr]) -> tuple[SinkKind, str, Expr] | None:
    """Match `arguments` such as `"sh", "-c", command` and `"sh", "-c " + command`."""
    if not any(map(_is_shell_program, arguments[:3])):
        return None
    for flag, code in pairwise(arguments):
        if flag[KIND] == "str" and flag[LABEL] in ("-c", "/c", "/C", "-Command"):
            return SinkKind.SHELL_CALL, flag[LABEL], code
    if len(arguments) == 2 and _is_shell_program(arguments[0]):
        prefix = next((node[LABEL] for node in walk_expression(arguments[1]) if node[KIND] == "str"), "")
        if prefix.startswith(("-c ", "/c ", "/C ")):
            return SinkKind.SHELL_CALL, prefix[:2], arguments[1]
    return None


def _is_shell_program(argument: Expr) -> bool:
    return argument[KIND] == "str" and argument[LABEL].rpartition("/")[2] in _SHELL_PROGRAMS


def _collect_chain_arguments(chain: Expr) -> list[Expr]:
    """Return the arguments along a `chain` such as `new("sh").arg("-c").arg(x)`, with lists flattened."""
    arguments: list[Expr] = []
    while chain[KIND] in ("call", "attr"):
        arguments[:0] = [
            item
            for argument in (get_positional_arguments(chain) if chain[KIND] == "call" else ())
            for item in (get_children(argument) if argument[KIND] in ("list", "tuple") else (argument,))
        ]
        chain = get_operand(chain)
    return arguments


def _resolve_variable(
    code: Expr, statement: Stmt, ancestors: Sequence[Stmt | Definition], version: FileVersion
) -> Expr:
    """Return the last value assigned to `code` before `statement` if it is a local variable, and otherwise `code`."""
    if code[KIND] != "name" or not version.module:
        return code
    function_body = next((ancestor.body for ancestor in reversed(ancestors) if isinstance(ancestor, Definition)), None)
    bindings = [
        binding
        for binding in walk_statements(function_body or version.module.body, enter_definitions=False)
        if binding.target == code and binding.end <= statement.start
    ]
    return bindings[-1].value if bindings and bindings[-1].kind == "assign" else code


def _iter_unsanitized_variables(code: Expr, word_lists: WordLists) -> Iterator[str]:
    """Yield the variables in `code` that are neither constants nor quoted for the shell."""
    stack = [code]
    while stack:
        node = stack.pop()
        name = get_last_name(node)
        if (
            node[KIND] in SCALAR_KINDS
            or name.lower() in word_lists["sanitizers"]
            or (name.isupper() and name[0] not in "_$")
        ):
            continue
        if node[KIND] in ("name", "attr"):
            yield get_dotted_name(node).lstrip(".")
        elif node[KIND] == "call":
            callee, arguments = get_callee(node), get_arguments(node)
            stack += reversed(arguments)
            # A bare name that receives arguments, as in `json.dumps(x)`, is taken to be a module.
            if callee[KIND] == "attr" and (not arguments or get_operand(callee)[KIND] != "name"):
                stack.append(get_operand(callee))
        else:
            stack += reversed(get_children(node))
