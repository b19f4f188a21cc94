"""Converts a command that is written as a list of arguments to a shell command line."""

from __future__ import annotations

from gmlint.parsing.config_formats import get_first_line, iter_scalars, make_located_string


def is_argument_list(value: object) -> bool:
    """Return whether `value` is one command's arguments, where the format also allows a list of commands."""
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return False
    # No command starts with a hyphen, and no program name contains a space.
    return any(item.startswith("-") for item in value[1:]) and " " not in value[0]


def join_arguments(arguments: list[str]) -> str:
    """Return the quoted command line, with the line number of the first argument."""
    import shlex

    words = list(iter_scalars(arguments))
    return make_located_string(shlex.join(words), get_first_line(*words))


def convert_exec_form(command: str) -> str:
    """Return a Dockerfile `command` in shell form. As in Docker, only a valid JSON array is in exec form."""
    if not command.lstrip().startswith("["):
        return command
    import json

    try:
        return join_arguments([str(argument) for argument in json.loads(command)])
    except (ValueError, RecursionError):
        return command
