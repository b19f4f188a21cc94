"""Redirects imports of the project's modules to the temporary checkout, however the project is installed.

It runs in the project's Python, which may be older than gmlint's, and imports nothing from gmlint.
"""

import json
import os
import sys
from importlib.util import spec_from_file_location

with open(os.path.join(os.path.dirname(__file__), "settings.json")) as _file:
    _SETTINGS = json.load(_file)
CHECKOUT_ROOT = os.path.join(_SETTINGS["copy"], "")
_ORIGINAL_ROOT = os.path.join(_SETTINGS["original"], "")
_CHANGED_PATHS = {os.path.normpath(CHECKOUT_ROOT + path) for path in _SETTINGS["changed"]}


def find_checkout_path(name, file):
    """Return the checkout's path for module `name`, found outside it at `file`, or None if it is not the project's."""
    file = os.path.realpath(file)
    if file.startswith(CHECKOUT_ROOT) or not file.endswith(".py"):
        return None
    if "site-packages" in file or "dist-packages" in file:
        module_path = name.replace(".", os.sep) + (
            os.sep + "__init__.py" if file.endswith(os.sep + "__init__.py") else ".py"
        )
        candidates = [os.path.normpath(os.path.join(CHECKOUT_ROOT, root, module_path)) for root in _SETTINGS["roots"]]
    else:
        candidates = [CHECKOUT_ROOT + file[len(_ORIGINAL_ROOT) :]] if file.startswith(_ORIGINAL_ROOT) else []
    for candidate in candidates:
        if candidate in _CHANGED_PATHS or (
            os.path.isfile(candidate) and os.path.realpath(candidate).startswith(CHECKOUT_ROOT)
        ):
            return candidate
    return None


class CheckoutFinder:
    """A meta path finder that delegates to the later finders, and redirects their results into the checkout."""

    def find_spec(self, name, path=None, target=None):
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            checkout_path = find_checkout_path(name, spec.origin) if spec.has_location else None
            if checkout_path and not os.path.isfile(checkout_path):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec_from_file_location(name, checkout_path) if checkout_path else spec
        return None
