"""Parses a shell script into commands, and determines whether the failure of each can fail the script."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.limits import MAX_SHELL_DEPTH
from gmlint.parsing.grammar import create_parser

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

    from gmlint.vcs.source import SourceFile

TOO_DEEP_REASON = f"it is nested more than {MAX_SHELL_DEPTH.maximum} levels deep"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
# An error handler that consists of these commands does not recover from the error.
_LOG_COMMANDS = {"true", ":", "echo", "printf", "continue", "warn", "warning", "log", "info", "logger", "sleep"}
_PASSIVE_COMMANDS = _LOG_COMMANDS | {"cat", "tail", "head", "ls", "touch", "exit", "return"}
# These succeed on any input.
_FILTER_COMMANDS = {"tee", "cat", "head", "tail", "sed", "awk", "sort", "grep", "tr", "cut", "true", "logger"}
_FILTER_COMMANDS |= {"gzip", "bzip2", "xz", "zstd", "gpg", "aws", "gsutil", "ssh", "psql", "mysql"}
_ABORT_WORDS = {"die", "fail", "abort", "fatal", "panic", "bail", "err", "exit", "false", "error", "failed"}
_TEST_PREFIXES = ("[", "test ", "((")
# Pairs of a left operand and an operator whose right operand never runs.
_SHORT_CIRCUITS = (("true", "||"), (":", "||"), ("false", "&&"), ("exit 0", "&&"))


class FailureDisposition(Enum):
    """What a script does with a command's non-zero exit status."""

    #: The failure ends the script, or is its exit status.
    PROPAGATED = auto()
    #: The script has its own error handling for it.
    HANDLED = auto()
    #: Another command runs instead, and that command's status counts.
    FALLBACK = auto()
    UNREACHABLE = auto()
    # The remaining members ignore the failure.
    DISCARDED = auto()
    PIPED = auto()
    NO_ERREXIT = auto()
    AND_LIST = auto()
    EXITS_ZERO = auto()
    BACKGROUND = auto()
    IF_CONDITION = auto()
    TRAPPED = auto()
    SUBSTITUTED = auto()

    @property
    def description(self) -> str:
        """For a member that ignores the failure, message text that completes "the failure is ignored because"."""
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    FailureDisposition.DISCARDED: "what follows `||` succeeds",
    FailureDisposition.PIPED: "the pipe takes the status of its last command",
    FailureDisposition.NO_ERREXIT: "the script continues without `set -e`",
    FailureDisposition.AND_LIST: "`set -e` does not stop at the left side of `&&`",
    FailureDisposition.EXITS_ZERO: "the script then exits with 0",
    FailureDisposition.BACKGROUND: "it runs in the background",
    FailureDisposition.IF_CONDITION: "the `if` around it does not fail",
    FailureDisposition.TRAPPED: "a trap exits with 0",
    FailureDisposition.SUBSTITUTED: "only its output is used",
}
_NOT_IGNORED = (
    FailureDisposition.PROPAGATED,
    FailureDisposition.HANDLED,
    FailureDisposition.FALLBACK,
    FailureDisposition.UNREACHABLE,
)
# The dispositions of a status that a later statement overwrites.
_OVERWRITTEN = (FailureDisposition.NO_ERREXIT, FailureDisposition.EXITS_ZERO)


def is_shell_script(source: SourceFile) -> bool:
    name = source.path.rpartition("/")[2]
    if "." in name[1:]:
        return name.rpartition(".")[2] in _SHELLS
    return source.raw[:8].lstrip(b"\xef\xbb\xbf").startswith(b"#!") and any(
        word.rpartition("/")[2] in _SHELLS for word in source.lines[0].split()
    )


class ShellCommand:
    """A simple command. `words` are unquoted and unexpanded; `start` and `end` are byte offsets."""

    __slots__ = ("conditions", "end", "failure_disposition", "function", "start", "variables", "words")

    def __init__(
        self, node: Node, words: list[str], variables: dict[str, str], failure_disposition: FailureDisposition
    ) -> None:
        self.start = node.start_byte
        self.end = node.end_byte
        self.words = words
        #: The assignments that prefix it. A bare assignment is a command with no words.
        self.variables = variables
        self.failure_disposition = failure_disposition
        #: The source text of the enclosing `if` conditions.
        self.conditions: tuple[str, ...] = ()
        #: The name of the enclosing function, if any.
        self.function = ""

    @property
    def is_failure_ignored(self) -> bool:
        return self.failure_disposition not in _NOT_IGNORED


def _find_commands(nodes: Sequence[Node]) -> list[Node]:
    """Return the outermost commands and assignments in `nodes`."""
    commands, stack = [], list(nodes)
    while stack:
        node = stack.pop()
        if node.type in ("command", "variable_assignment"):
            commands.append(node)
        else:
            stack += node.named_children
    return commands


class ShellScript:
    """The commands of the script `data`. `errexit` and `pipefail` are the shell's initial options.

    The visitor methods pass down two dispositions. `on_status` applies to a failure as the exit status of the node.
    `on_errexit` applies if `set -e` is in effect, and is None in a context where the shell ignores `set -e`.
    """

    def __init__(self, data: bytes, errexit: bool = False, pipefail: bool = False) -> None:
        self.commands: list[ShellCommand] = []
        self.exceeds_max_depth = False
        self._data = data
        self._errexit, self._pipefail = errexit, pipefail
        self._depth = 0
        self._is_unreachable = False
        self._trap_disposition: FailureDisposition | None = None
        self._function = ""
        self._conditions: tuple[str, ...] = ()
        self._functions: dict[str, Node] = {}
        if data.startswith(b"#!"):
            self._apply_options(data.partition(b"\n")[0].decode("utf-8", "replace").split())
        root = create_parser("tree_sitter_bash").parse(data).root_node
        self.has_error = root.has_error
        self._last_abort_offset = self._find_last_abort(root)
        # A CI step can pass a status to a later step.
        self._exports_status = b"GITHUB_OUTPUT" in data or b"GITHUB_ENV" in data
        self._last_wait_offset = data.rfind(b"wait")
        self._visit_sequence(root.children, FailureDisposition.PROPAGATED, FailureDisposition.PROPAGATED)
        self._propagate_call_dispositions()

    @cached_property
    def uncalled_functions(self) -> set[str]:
        """The functions that this script never calls. Another script, or an argument, still may."""
        if any(command.words and "$" in command.words[0][:1] for command in self.commands if not command.function):
            return set()
        used_words = {part for command in self.commands for word in command.words for part in word.split()}
        return self._functions.keys() - used_words

    def _get_text(self, node: Node | None) -> str:
        return self._data[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""

    def _unquote_word(self, node: Node | None) -> str:
        if node and node.type in ("concatenation", "command_name"):
            return "".join(map(self._unquote_word, node.children))
        text = self._get_text(node)
        if node and node.type in ("string", "raw_string"):
            return text[1:-1].replace('\\"', '"').replace("\\\n", "")
        return text[1:-1] if node and node.type == "array" else text

    def _get_words(self, command: Node) -> list[str]:
        word_nodes = (command.child_by_field_name("name"), *command.children_by_field_name("argument"))
        return list(map(self._unquote_word, word_nodes))

    def _can_abort(self, node: Node) -> bool:
        """Return whether `node` is a command that may end the script, or its function, with a failure."""
        if node.type != "command":
            return False
        name, *arguments = self._get_words(node)
        if name in ("exit", "return"):
            return arguments != ["0"]
        return not _ABORT_WORDS.isdisjoint(name.lower().split("_"))

    def _find_last_abort(self, root: Node) -> int:
        """Return the offset of the last statement that can fail the script for a stored status, or -1."""
        statements = [child for child in root.named_children if child.type != "comment"]
        if statements and self._get_text(statements[-1]).startswith(_TEST_PREFIXES):
            return statements[-1].start_byte
        return max((node.start_byte for node in _find_commands([root]) if self._can_abort(node)), default=-1)

    def _classify_handler(self, statements: Sequence[Node], default: FailureDisposition) -> FailureDisposition:
        """Return the disposition of a failure that runs `statements`, or `default` if they only log it."""
        commands = _find_commands(statements)
        if any(map(self._can_abort, commands)):
            return FailureDisposition.PROPAGATED
        if statements and (text := self._get_text(statements[0])).startswith(_TEST_PREFIXES):
            # Accepting status 1 accepts an ordinary failure.
            return default if re.search(r'\$\?"? +(?:(?:-eq|==?) +"?1\b|-l[et] )', text) else FailureDisposition.HANDLED
        for node in commands:
            precedes_abort = node.start_byte < self._last_abort_offset
            if precedes_abort and self._data[node.end_byte : node.end_byte + 3] == b" >>":
                # The failure is appended to a file that is checked later.
                return FailureDisposition.HANDLED
            if node.type == "variable_assignment":
                stores_failure = self._get_text(node).endswith(("=$?", "=1", "=true"))
                if precedes_abort or self._function or self._exports_status or not stores_failure:
                    return FailureDisposition.HANDLED
            elif self._get_words(node)[0] not in _PASSIVE_COMMANDS:
                return FailureDisposition.FALLBACK
        return default

    def _classify_next_statement(self, statement: Node, default: FailureDisposition) -> FailureDisposition:
        """Return the disposition of the status that precedes `statement`, or `default` if that overwrites it."""
        text = self._data[statement.start_byte : min(statement.end_byte, statement.start_byte + 200)]
        if text in (b"exit", b"return", b"exit $?", b"return $?"):
            return FailureDisposition.PROPAGATED
        if statement.type == "if_statement" and b"$?" in text.partition(b"then")[0]:
            disposition = self._classify_handler(statement.named_children[1:], FailureDisposition.IF_CONDITION)
            return FailureDisposition.HANDLED if disposition is FailureDisposition.FALLBACK else disposition
        if b"$?" in text or b"PIPESTATUS" in text:
            if statement.start_byte <= self._last_abort_offset or self._function or self._exports_status:
                return FailureDisposition.HANDLED
        elif text == b"exit 0":
            return FailureDisposition.EXITS_ZERO
        elif statement.has_error:
            # It may be the rest of the same command, which the grammar could not parse.
            return FailureDisposition.HANDLED
        return default

    def _resolve_disposition(
        self, on_status: FailureDisposition, on_errexit: FailureDisposition | None
    ) -> FailureDisposition:
        """Return the disposition that applies under the current options and traps."""
        disposition = on_errexit if on_errexit is not None and self._errexit else on_status
        if self._trap_disposition is FailureDisposition.TRAPPED and disposition is FailureDisposition.PROPAGATED:
            return FailureDisposition.TRAPPED
        if self._trap_disposition is FailureDisposition.HANDLED and disposition in _OVERWRITTEN:
            return FailureDisposition.HANDLED
        return disposition

    def _visit_sequence(
        self, nodes: Sequence[Node], on_status: FailureDisposition, on_errexit: FailureDisposition | None
    ) -> None:
        statements = [
            (node, index + 1 < len(nodes) and nodes[index + 1].type == "&")
            for index, node in enumerate(nodes)
            if node.is_named and node.type != "comment"
        ]
        inherits_status = on_errexit is None and on_status is not FailureDisposition.PROPAGATED
        on_overwrite = on_status if inherits_status else FailureDisposition.NO_ERREXIT
        was_unreachable = self._is_unreachable
        for index, (node, is_background) in enumerate(statements):
            if is_background:
                is_awaited = self._last_wait_offset > node.end_byte
                self._visit(node, FailureDisposition.HANDLED if is_awaited else FailureDisposition.BACKGROUND, None)
            elif index + 1 == len(statements):
                self._visit(node, on_status, on_errexit)
            else:
                self._visit(node, self._classify_next_statement(statements[index + 1][0], on_overwrite), on_errexit)
            if node.type == "command" and not self.has_error and self._get_words(node)[0] in ("exit", "return"):
                self._is_unreachable = True
        self._is_unreachable = was_unreachable

    def _visit(self, node: Node, on_status: FailureDisposition, on_errexit: FailureDisposition | None) -> None:
        if self._depth > MAX_SHELL_DEPTH.maximum:
            self.exceeds_max_depth = True
            return
        self._depth += 1
        match node.type:
            case "command" | "variable_assignment" | "declaration_command":
                self._visit_command(node, self._resolve_disposition(on_status, on_errexit))
            case "list":
                self._visit_list(node, on_status, on_errexit)
            case "pipeline":
                self._visit_pipeline(node, on_status, on_errexit)
            case "redirected_statement":
                self._visit_redirected(node, on_status, on_errexit)
            case "if_statement":
                self._visit_if(node, on_status, on_errexit)
            case "function_definition":
                self._visit_function(node)
            case "subshell" | "command_substitution":
                outer_options = self._errexit, self._pipefail
                disposition = self._resolve_disposition(on_status, on_errexit)
                self._visit_sequence(node.children, disposition, None if on_errexit is None else disposition)
                self._errexit, self._pipefail = outer_options
            case "negated_command" | "test_command":
                self._visit_sequence(node.children, FailureDisposition.HANDLED, None)
            case "while_statement" | "for_statement" | "c_style_for_statement":
                self._visit_sequence(node.children_by_field_name("condition"), FailureDisposition.HANDLED, None)
                self._visit_sequence(node.children_by_field_name("body"), on_status, on_errexit)
            case "case_statement":
                for item in node.named_children:
                    self._visit(item, on_status, on_errexit)
            case _ if node.named_child_count:
                self._visit_sequence(node.children, on_status, on_errexit)
        self._depth -= 1

    def _visit_command(self, node: Node, disposition: FailureDisposition) -> None:
        is_assignment = node.type == "variable_assignment"
        parts = [node] if is_assignment else node.named_children
        words = self._get_words(node) if node.type == "command" else []
        variables = {
            self._get_text(part.child_by_field_name("name")): self._unquote_word(part.child_by_field_name("value"))
            for part in parts
            if part.type == "variable_assignment"
        }
        stack = list(parts)
        while stack:
            part = stack.pop()
            if part.type == "command_substitution":
                # Only a bare assignment has the status of its substitution.
                self._visit(part, disposition if is_assignment else FailureDisposition.SUBSTITUTED, None)
            else:
                stack += part.named_children
        if self._is_unreachable:
            disposition = FailureDisposition.UNREACHABLE
        command = ShellCommand(node, words, variables, disposition)
        command.conditions, command.function = self._conditions, self._function
        self.commands.append(command)
        match words:
            case ["set", *_]:
                self._apply_options(words)
            case ["trap", action, _, *_]:
                if action.rstrip("; ").endswith("exit 0") and not {"EXIT", "ERR", "0"}.isdisjoint(words):
                    self._trap_disposition = FailureDisposition.TRAPPED
                elif "ERR" in words:
                    self._trap_disposition = FailureDisposition.HANDLED

    def _apply_options(self, words: list[str]) -> None:
        """Apply the options in the `words` of a `set` command or a shebang."""
        for word, next_word in zip(words, [*words[1:], ""], strict=False):
            if word[:1] in "+-" and word[1:].isalpha():
                long_option = next_word if word.endswith("o") else ""
                if "e" in word or long_option == "errexit":
                    self._errexit = word[0] == "-"
                if long_option == "pipefail":
                    self._pipefail = word[0] == "-"

    def _visit_list(self, node: Node, on_status: FailureDisposition, on_errexit: FailureDisposition | None) -> None:
        # A list nests to the left, so iterate to keep a long one within the depth limit.
        operands = []
        while node.type == "list":
            left, operator, *_, right = node.children
            is_skipped = (self._get_text(left)[:6], operator.type) in _SHORT_CIRCUITS
            operands.append((right, on_status, on_errexit, is_skipped))
            if operator.type == "||":
                on_status = self._classify_handler([right], FailureDisposition.DISCARDED)
            elif right.end_byte <= self._last_abort_offset and self._get_text(right).startswith(
                ("break", "exit", "return")
            ):
                # Only success exits early, so a failure continues to the statement that aborts.
                on_status = FailureDisposition.HANDLED
            elif on_status in _OVERWRITTEN and self._errexit:
                on_status = FailureDisposition.AND_LIST
            node, on_errexit = left, None
        self._visit(node, on_status, on_errexit)
        was_unreachable = self._is_unreachable
        for right, on_status, on_errexit, is_skipped in reversed(operands):
            self._is_unreachable = was_unreachable or is_skipped
            self._visit(right, on_status, on_errexit)
        self._is_unreachable = was_unreachable

    def _visit_pipeline(self, node: Node, on_status: FailureDisposition, on_errexit: FailureDisposition | None) -> None:
        *stages, last_stage = [child for child in node.named_children if child.type != "comment"]
        disposition = self._resolve_disposition(on_status, on_errexit)
        if not self._pipefail:
            is_inspected = b"PIPESTATUS" in self._data[node.end_byte : node.end_byte + 400]
            # Any other program may validate its input, and fail instead of the earlier stage.
            is_filter = self._get_text(last_stage).partition(" ")[0] in _FILTER_COMMANDS
            disposition = FailureDisposition.PIPED if is_filter and not is_inspected else FailureDisposition.HANDLED
        for stage in stages:
            self._visit(stage, disposition, None)
        self._visit(last_stage, on_status, on_errexit)

    def _visit_redirected(
        self, node: Node, on_status: FailureDisposition, on_errexit: FailureDisposition | None
    ) -> None:
        # The grammar makes the `|| true` after a here-document a child of the redirection.
        for redirect in node.children_by_field_name("redirect"):
            right = redirect.child_by_field_name("right")
            if right and any(child.type == "||" for child in redirect.children):
                on_status, on_errexit = self._classify_handler([right], FailureDisposition.DISCARDED), None
        if body := node.child_by_field_name("body"):
            self._visit(body, on_status, on_errexit)

    def _visit_if(self, node: Node, on_status: FailureDisposition, on_errexit: FailureDisposition | None) -> None:
        condition = [part for part in node.children_by_field_name("condition") if part.is_named]
        condition_end = condition[-1].end_byte if condition else 0
        branches = [child for child in node.named_children if child.start_byte >= condition_end]
        else_clauses = [child for child in branches if child.type in ("elif_clause", "else_clause")]
        then_body = branches[: len(branches) - len(else_clauses)]
        # A redirection is parsed as the parent of the `!`.
        operand = (condition[0].child_by_field_name("body") or condition[0]) if len(condition) == 1 else None
        if operand and operand.type == "negated_command":
            disposition = self._classify_handler(then_body, FailureDisposition.IF_CONDITION)
            self._visit_sequence(operand.children, disposition, None)
        elif not else_clauses and node.end_byte < self._last_abort_offset:
            self._visit_sequence(condition, FailureDisposition.HANDLED, None)
        else:
            self._visit_sequence(condition, self._classify_handler(else_clauses, FailureDisposition.IF_CONDITION), None)
        text = " ".join(map(self._get_text, condition))
        outer_conditions, was_unreachable = self._conditions, self._is_unreachable
        self._conditions, self._is_unreachable = (*outer_conditions, text), was_unreachable or text == "false"
        self._visit_sequence(then_body, on_status, on_errexit)
        self._is_unreachable = was_unreachable or text == "true"
        for clause in else_clauses:
            (self._visit_if if clause.type == "elif_clause" else self._visit)(clause, on_status, on_errexit)
        self._conditions, self._is_unreachable = outer_conditions, was_unreachable

    def _visit_function(self, node: Node) -> None:
        outer_state = self._function, self._errexit, self._pipefail
        self._function = self._get_text(node.child_by_field_name("name"))
        self._functions[self._function] = node
        body = node.children_by_field_name("body")
        self._visit_sequence(body, FailureDisposition.PROPAGATED, FailureDisposition.PROPAGATED)
        self._function, self._errexit, self._pipefail = outer_state

    def _propagate_call_dispositions(self) -> None:
        """If no call of a function can fail the script, give its commands the disposition of the first call."""
        calls: dict[str, list[ShellCommand]] = {}
        bodies: dict[str, list[ShellCommand]] = {}
        for command in self.commands:
            bodies.setdefault(command.function, []).append(command)
            if command.words and command.words[0] in self._functions:
                calls.setdefault(command.words[0], []).append(command)
        # Callers are usually defined after their callees.
        for name in reversed(self._functions):
            if name in calls and all(
                call.is_failure_ignored or call.failure_disposition is FailureDisposition.UNREACHABLE
                for call in calls[name]
            ):
                for command in bodies.get(name, ()):
                    if command.failure_disposition is FailureDisposition.PROPAGATED:
                        command.failure_disposition = calls[name][0].failure_disposition
