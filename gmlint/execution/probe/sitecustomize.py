"""Python runs this at start-up, in the test command and in every Python process that it starts."""

import os
import runpy
import sys
from importlib.machinery import PathFinder

import gmlint_redirect

sys.meta_path.insert(0, gmlint_redirect.CheckoutFinder())

# This module shadows the environment's own `sitecustomize`, which must still run.
_probe_directory = os.path.dirname(__file__)
_shadowed_spec = PathFinder.find_spec(
    "sitecustomize", [directory for directory in sys.path if directory != _probe_directory]
)
if _shadowed_spec and _shadowed_spec.origin:
    runpy.run_path(_shadowed_spec.origin, run_name="sitecustomize")
