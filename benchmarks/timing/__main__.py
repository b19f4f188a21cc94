"""Times the `gmlint` on PATH through every interface, on generated repositories, and prints Markdown tables.

    python benchmarks/timing [interfaces] [languages] [scaling] [targets] [--runs N] [--quick]

Install gmlint from a wheel into the Python that runs this: a checkout parses its rule data on every run.
Memory is the peak of the largest process; on a large change the workers hold some more of their own.
The exit status is 1 if a target is missed or a cost grows faster than its input. It needs Linux or macOS.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import interfaces
import scaling
import targets
from measurement import BenchmarkRunner

PARTS = {
    "interfaces": interfaces.measure_interfaces,
    "languages": interfaces.measure_languages,
    "scaling": scaling.build_rows,
    "targets": targets.build_rows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--runs", type=int, default=9, help="runs of each command; slow ones get fewer (default: 9)")
    parser.add_argument("--quick", action="store_true", help="one run on tiny inputs, only to see that it works")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as directory:
        runner = BenchmarkRunner(Path(directory), 1 if options.quick else options.runs, 100 if options.quick else 1)
        for name in options.parts or PARTS:
            print(f"\n## {name.capitalize()}\n")
            for number, row in enumerate(PARTS[name](runner)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")
    return int(runner.miss_count > 0 and not options.quick)


sys.exit(main())
