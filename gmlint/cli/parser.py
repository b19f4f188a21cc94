"""Parses the command line with `argparse`, building a parser for the chosen command only."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence
from functools import partial

from gmlint.cli.commands import COMMANDS, HELP_COMMAND, OPTIONS, Command, Options
from gmlint.errors import GmlintError, suggest_closest_match

_SHORT_FLAGS = {"-h": "--help", "-V": "--version", "-o": "--output"}


class _StoreValue(argparse.Action):
    """Validates and stores an option's value. Unlike argparse's own errors, these have a cause and a remedy."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: object, values: object, option_string: str | None = None
    ) -> None:
        flag, value = self.option_strings[0], str(values or "")
        option = OPTIONS[flag]
        if not value.strip(", "):
            raise GmlintError(
                f"`{flag}` needs a value", f"Write `{flag} {'|'.join(option.choices) or option.metavar}`."
            )
        if option.choices and value not in option.choices:
            remedy = f"{suggest_closest_match(value, option.choices)}Choose from {', '.join(option.choices)}."
            raise GmlintError(f"`{value}` is not a value of `{flag}`", remedy)
        if option.is_list:
            setattr(namespace, self.dest, (*getattr(namespace, self.dest), *value.replace(",", " ").split()))
        else:
            setattr(namespace, self.dest, value)


def parse_arguments(arguments: list[str]) -> Options:
    """Return the options in `arguments`, which exclude the program name. Raise `GmlintError` on a usage error."""
    options = Options()
    if "--" in arguments:
        separator_index = arguments.index("--")
        arguments, options.trailing = arguments[:separator_index], tuple(arguments[separator_index + 1 :])
    flags, positionals = scan_arguments(arguments)
    # This comes first because argparse, even without `allow_abbrev`, would parse `-output` as `-o utput`.
    for flag in flags:
        if flag not in OPTIONS:
            raise GmlintError(f"unknown option `{flag}`", suggest_closest_match(flag, OPTIONS) + "See `gmlint --help`.")
    shows_help = "--help" in flags
    if positionals[:1] == ["help"]:
        shows_help, positionals = True, positionals[1:]
    if "--version" in flags or (shows_help and positionals in ([], ["hooks"])):
        options.command = HELP_COMMAND
    else:
        options.name, options.arguments = _split_command(positionals)
        options.command = HELP_COMMAND if shows_help else COMMANDS[options.name]
    if options.command is not HELP_COMMAND:
        _validate_usage(options, flags)
    try:
        # The unparsed remainder is the positional arguments, which may be interleaved with the options.
        _build_parser(options.command).parse_known_args(list(_attach_values(arguments)), options)
    except argparse.ArgumentError as error:
        # `_StoreValue` reports every other error.
        flag = str(error.argument_name).partition("/")[0]
        raise GmlintError(f"`{flag}` takes no value", f"Write `{flag}` alone.") from None
    return options


def scan_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the flags, in long form, and the positional arguments. Option values are skipped, and nothing is raised.

    The command must be known before its parser can be built, and options may precede it.
    """
    flags, positionals = [], []
    for argument in _attach_values(arguments):
        if argument == "-" or not argument.startswith("-"):
            positionals.append(argument)
        else:
            flag = argument.partition("=")[0]
            flags.append(_SHORT_FLAGS.get(flag, flag))
    return flags, positionals


def _attach_values(arguments: Sequence[str]) -> Iterator[str]:
    """Rewrite `--flag VALUE` as `--flag=VALUE`, so that argparse accepts a value that starts with `-`."""
    remaining = iter(arguments)
    for argument in remaining:
        flag = _SHORT_FLAGS.get(argument, argument)
        if flag in OPTIONS and OPTIONS[flag].metavar:
            value = next(remaining, "")
            # A known option in the value's position means that the value was forgotten.
            yield f"{flag}={'' if value.partition('=')[0] in OPTIONS else value}"
        else:
            yield argument


def is_revision_range(argument: str) -> bool:
    """Return whether `argument` is `A..B` or `A...B`, and not an existing path or one with a `..` component."""
    return ".." in argument and ".." not in argument.replace("\\", "/").split("/") and not os.path.lexists(argument)


def _build_parser(command: Command) -> argparse.ArgumentParser:
    # `gmlint.cli.help` formats the help. A fixed `width` keeps argparse from importing `shutil` to detect one.
    formatter = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(
        "gmlint", add_help=False, allow_abbrev=False, exit_on_error=False, formatter_class=formatter
    )
    for flag in command.options:
        option = OPTIONS[flag]
        names = [flag, *(short_flag for short_flag, long_flag in _SHORT_FLAGS.items() if long_flag == flag)]
        if option.metavar:
            parser.add_argument(*names, dest=option.attribute, action=_StoreValue)
        else:
            parser.add_argument(*names, dest=option.attribute, action="store_true")
    return parser


def _split_command(positionals: list[str]) -> tuple[str, tuple[str, ...]]:
    """Return the command's name and its arguments. The default command is `check`."""
    word_count = 2 if positionals[:1] == ["hooks"] else 1
    name = " ".join(positionals[:word_count])
    if name in COMMANDS:
        return name, tuple(positionals[word_count:])
    if word_count == 2:
        raise GmlintError(f"unknown command `{name}`", "Use `hooks wire`, `hooks unwire` or `hooks run`.")
    if not positionals or os.path.lexists(name) or not name.isalpha():
        return "check", tuple(positionals)
    remedy = f"See `gmlint --help`. If it is a branch or commit to compare with, write `--base {name}`."
    raise GmlintError(f"unknown command `{name}`", suggest_closest_match(name, COMMANDS) + remedy)


def _validate_usage(options: Options, flags: list[str]) -> None:
    usage = options.command.arguments
    remedy = f"See `gmlint {options.name} --help`."
    for flag in flags:
        if flag not in options.command.options:
            raise GmlintError(f"`gmlint {options.name}` has no option `{flag}`", remedy)
    positionals = options.arguments + options.trailing
    if usage and not usage.startswith("[") and not positionals:
        raise GmlintError(f"`gmlint {options.name}` needs {usage}", remedy)
    max_count = 1 if usage else 0
    if "..." not in usage and len(positionals) > max_count:
        raise GmlintError(f"`gmlint {options.name}` does not take the argument `{positionals[max_count]}`", remedy)
