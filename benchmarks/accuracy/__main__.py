"""Measures how often the installed gmlint is right, and prints Markdown tables.

    python benchmarks/accuracy cases [FILE...]
    python benchmarks/accuracy history GIT_DIR... [--commits N] [--seed N]

`cases` scores labelled changes, by default those in benchmarks/cases.
`history` checks a repository's newest commits as merged, then each again with a tampering planted in a test.
Every incorrect result is listed before the table. The exit status is 1 if a check could not be made.
"""

import argparse
import sys
from pathlib import Path

import history
import scoring

from gmlint import GmlintError


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("cases").add_argument("files", nargs="*", type=Path, metavar="FILE", default=scoring.CASE_FILES)
    replay = commands.add_parser("history")
    replay.add_argument("repositories", nargs="+", type=Path, metavar="GIT_DIR")
    replay.add_argument("--commits", type=int, default=300, help="commits of each repository (default: 300)")
    replay.add_argument("--seed", type=int, default=0, help="chooses the tamperings (default: 0)")
    options = parser.parse_args()
    try:
        if options.command == "cases":
            rows, errors = scoring.score_cases(options.files), 0
        else:
            rows, errors = history.score_histories(options.repositories, options.commits, options.seed)
    except (OSError, GmlintError) as error:
        parser.error(str(error))
    print()
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(row)} |")
    return int(errors > 0)


sys.exit(main())
