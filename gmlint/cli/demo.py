"""`gmlint demo`."""

from __future__ import annotations

import os

from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.cli.output import print_report
from gmlint.manual.demo import check_sample


def run_command(options: Options) -> int:
    # In a git hook, these variables would redirect the sample's git commands to the user's repository.
    for name in [name for name in os.environ if name.startswith("GIT_") and name != "GIT_EXEC_PATH"]:
        del os.environ[name]
    print_report(check_sample(fixes=options.format == "sarif"), options)
    console.print_warning("")
    console.print_warning("That was a temporary sample. To check your own branch, run `gmlint` in its repository.")
    return 0
