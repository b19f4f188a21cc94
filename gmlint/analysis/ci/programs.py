"""Classifies programs and tasks by name."""

from __future__ import annotations

import re
from functools import cache

from gmlint.analysis.ci.word_lists import load_word_list
from gmlint.data import load_table
from gmlint.words import split_alphanumeric_words


@cache
def load_tool_commands() -> dict[str, list[tuple[list[str], str]]]:
    """Return each program's (subcommand words, tool) pairs, with the longest subcommand first."""
    commands: dict[str, list[tuple[list[str], str]]] = {}
    for tool, tool_spec in load_table("harness/tools").items():
        for command in tool_spec.get("commands", ()):
            program, *subcommand = command.split()
            commands.setdefault(program, []).append((subcommand, tool))
    return {program: sorted(entries, key=lambda entry: -len(entry[0])) for program, entries in commands.items()}


@cache
def load_known_programs() -> set[str]:
    """Return the names of all tools, task runners and wrappers."""
    wrappers = (wrapper.split()[0] for wrapper in load_word_list("wrappers"))
    return {*load_tool_commands(), *load_word_list("runners"), *wrappers}


def normalize_program_name(word: str) -> str:
    name = re.sub(r"\.(?:exe|bat|cmd|phar)$|@.*", "", word.rpartition("/")[2])
    return "python" if name.startswith("python3.") else str(load_word_list("aliases").get(name, name))


def is_check_name(name: str) -> bool:
    """Return whether `name`, of a task or hook, suggests that it runs a check."""
    suggests_check = (
        re.search(r"(?i)test|spec|check|verif|lint", name) or name in load_tool_commands() or infer_check_kind(name)
    )
    return bool(suggests_check) and not re.search(load_word_list("support-task-pattern"), name)


def infer_check_kind(task_name: str) -> str:
    """Return the kind of tool that `task_name` suggests, or the empty string."""
    words = {word.rstrip("0123456789") for word in split_alphanumeric_words(task_name)}
    kinds = load_word_list("task-kinds")
    return next((kind for kind in ("types", "coverage", "test", "lint") if not words.isdisjoint(kinds[kind])), "")
