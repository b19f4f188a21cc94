"""Authoritative parsers that confirm a syntax error, for the languages that have one."""

from __future__ import annotations

import sys
import warnings

# libcst supports newer syntax than the running interpreter. A long expression can crash it, hence the subprocess.
_LIBCST_SCRIPT = """
import sys, libcst
try:
    libcst.parse_module(sys.stdin.buffer.read().decode())
except libcst.ParserSyntaxError:
    sys.exit(3)
"""
_SYNTAX_ERROR_EXIT_CODE = 3
_TIMEOUT_SECONDS = 30


def find_python_syntax_error(text: str) -> tuple[int, str] | None:
    """Return the line and message of the error if both this interpreter and libcst reject `text`."""
    import ast
    import subprocess

    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        # No version of Python accepts these, so libcst is not needed.
        if isinstance(error, IndentationError) or error.msg.endswith("was never closed"):
            return error.lineno or 1, error.msg
        try:
            # -P keeps the working directory, which is the repository, off the import path.
            command = [sys.executable, "-P", "-c", _LIBCST_SCRIPT]
            process = subprocess.run(
                command, input=text.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return None
        return (error.lineno or 1, error.msg) if process.returncode == _SYNTAX_ERROR_EXIT_CODE else None
    except (RecursionError, MemoryError):
        return None
    return None


REFERENCE_PARSERS = {"python": find_python_syntax_error}
