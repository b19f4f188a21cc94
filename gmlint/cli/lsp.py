"""`gmlint lsp`."""

from __future__ import annotations

import signal
from importlib.util import find_spec

from gmlint.cli.commands import Options
from gmlint.errors import GmlintError


def run_command(options: Options) -> int:
    if not find_spec("pygls"):
        raise GmlintError("the language server needs pygls", "Run `pip install pygls`, or `pipx inject gmlint pygls`.")
    from gmlint.lsp.server import run_server

    # The server needs no cleanup, and on KeyboardInterrupt pygls would join a reader thread that blocks on stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    run_server()
    return 0
