"""The command line. `commands` declares it, and each command is a module with `run_command(options) -> int`."""

from __future__ import annotations

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from gmlint.cli import console
from gmlint.cli.parser import parse_arguments, scan_arguments
from gmlint.errors import GmlintError

EXIT_CANNOT_CHECK = 2
EXIT_INTERRUPTED = 130


def main() -> NoReturn:
    """The console entry point. A run is short, so it skips garbage collection and interpreter shutdown."""
    gc.disable()
    # The parser thread needs the GIL between files, and the default switch interval is longer than a parse.
    sys.setswitchinterval(0.0003)
    os._exit(run_cli(sys.argv[1:]))


def run_cli(arguments: list[str]) -> int:
    """Run the command in `arguments` and return its exit status, with all output flushed."""
    # An agent's host interprets status 2 as "block", so an error in gmlint must not return it from a hook.
    error_status = 1 if _is_hook(arguments) else EXIT_CANNOT_CHECK
    try:
        console.configure_streams()
        options = parse_arguments(arguments)
        if options.command.is_long_running:
            gc.enable()
        module = import_module(f"gmlint.cli.{options.command.module}")
        status: int = module.run_command(options)
        console.write_stdout("")
        return status
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except GmlintError as error:
        console.print_error(error)
    except Exception as error:
        if os.environ.get("GMLINT_DEBUG"):
            raise
        console.print_error(wrap_unexpected_error(error))
    return error_status


def _is_hook(arguments: list[str]) -> bool:
    """Return whether the command is `hooks run`, even if its options are invalid."""
    _, positionals = scan_arguments(arguments)
    return positionals[:2] == ["hooks", "run"]


def wrap_unexpected_error(error: Exception) -> GmlintError:
    """Describe `error` by its type and its location in gmlint. Its message is omitted, as it could quote a secret."""
    package_directory = os.path.dirname(os.path.dirname(__file__))
    location, traceback = "", error.__traceback__
    while traceback:
        filename = traceback.tb_frame.f_code.co_filename
        if filename.startswith(package_directory):
            location = f"gmlint{filename[len(package_directory) :]}:{traceback.tb_lineno}".replace(os.sep, "/")
        traceback = traceback.tb_next
    if isinstance(error, OSError) and error.errno:
        return GmlintError(
            f"{os.strerror(error.errno)} (at {location})", "Check permissions and free space, then retry."
        )
    return GmlintError(
        f"internal error, so the run did not finish: {type(error).__name__} at {location}",
        "Please report this as a bug in gmlint, with the output of `gmlint --version`.",
    )
