"""Parses the command lines of tools, wrapper programs and task runners."""

from __future__ import annotations

from gmlint.analysis.ci.programs import load_known_programs, load_tool_commands, normalize_program_name

# Options of a wrapper whose value is a package, which may have the name of a tool.
_DEPENDENCY_OPTIONS = ("--with", "--from", "--extra", "--group", "--package")
# Options of a task runner, by the meaning of their value.
_DIRECTORY_OPTIONS = ("-C", "--prefix", "--cwd", "--dir", "--directory")
_TASK_OPTIONS = ("-e", "-s", "--session", "--sessions")
_PACKAGE_OPTIONS = ("--filter", "-F", "-w", "--workspace", "workspace", "--scope")
_MULTI_TASK_RUNNERS = ("make", "run-s", "run-p", "npm-run-all", "concurrently", "rake", "turbo", "tox", "nox")


def match_tool(program: str, arguments: list[str]) -> tuple[str, str, list[str]] | None:
    """Return the command name, the tool and the remaining arguments, or None if the command runs no known tool."""
    for subcommand, tool in load_tool_commands().get(program, ()):
        remaining = list(arguments)
        for word in subcommand:
            index = next(
                (i for i, argument in enumerate(remaining) if word in (argument, argument.rpartition(":")[2])), None
            )
            if index is None or (index and remaining[index - 1] == "-x"):
                break
            # `cargo hack test` is still `cargo test`.
            del remaining[0 if program == "cargo" else index : index + 1]
        else:
            return " ".join([program, *subcommand]), tool, remaining
    return None


def find_wrapped_program(arguments: list[str]) -> int | None:
    """Return the index in a wrapper's `arguments` of the known program that it runs, or None.

    The result is `len(arguments)` if every known name is the value of an option such as `--with`.
    """
    indexes = [index for index, word in enumerate(arguments) if normalize_program_name(word) in load_known_programs()]
    first_index = next((index for index in indexes if arguments[index] != "."), None)
    # `python -m pip install pytest` runs no tests.
    if first_index is None or any(
        word == "install" or word.endswith((".py", ".js")) for word in arguments[:first_index]
    ):
        return None
    for index in indexes:
        if index >= first_index and (index == 0 or arguments[index - 1] not in _DEPENDENCY_OPTIONS):
            return index
    return len(arguments)


def parse_assignments(words: list[str]) -> dict[str, str]:
    """Return the variables that the `NAME=value` items of `words` set."""
    return dict(word.split("=", 1) for word in words if "=" in word and word[0] != "-")


class TaskCall:
    """The command line `words` of the task runner `runner`."""

    def __init__(self, runner: str, words: list[str]) -> None:
        self.task_names: list[str] = []
        #: The arguments for the tasks, followed by a `--filter` for each selected package.
        self.arguments: list[str] = []
        self.directory = ""
        #: Whether the tasks belong to other packages of a workspace.
        self.targets_workspace = False
        self._runner = runner
        self._package_filters: list[str] = []
        pending = words[::-1]
        while pending:
            if pending[-1] == "--" or (self.task_names and runner not in _MULTI_TASK_RUNNERS):
                self.arguments = [word for word in reversed(pending) if word != "--"]
                break
            self._parse_word(pending.pop(), pending)
        if runner == "npm" and self.task_names == ["ci"] and "run" not in words:
            self.task_names = ["install"]
        self.task_names = ["test" if name == "t" else name for name in self.task_names]
        self.targets_workspace |= "--workspaces" in self.arguments
        self.arguments += self._package_filters

    def _parse_word(self, word: str, pending: list[str]) -> None:
        option, _, attached_value = word.partition("=")
        if word in _DIRECTORY_OPTIONS and pending:
            self.directory = pending.pop()
        elif word in _TASK_OPTIONS and self._runner in ("tox", "nox") and pending:
            self.task_names += pending.pop().split(",")
        elif self._runner == "tox":
            # tox has no workspaces and no positional task names.
            return
        elif option in (*_PACKAGE_OPTIONS, "-r", "--recursive", "--workspaces"):
            self.targets_workspace = True
            package = pending.pop() if word in _PACKAGE_OPTIONS and pending else attached_value
            if package and "*" not in package:
                self._package_filters.append(f"--filter={package}")
        elif word not in ("run", "run-script") and word[:1] != "-" and "=" not in word:
            self.task_names.append(word.removeprefix("npm:").removeprefix("npm run "))
