"""`python -m gmlint`."""

import sys

# `-m` puts the working directory first on the path, where a file of the change could pose as a module that we import.
if not sys.flags.safe_path:
    del sys.path[0]

from gmlint.cli import main

main()
