"""Lints what a git change introduced. `gmlint.check()` returns the report that the command prints."""

__version__ = "0.1.0"
__all__ = ["Finding", "GmlintError", "Report", "Scope", "Span", "Unchecked", "check"]

# `python -m gmlint` runs this file while the working directory is first on `sys.path`, so it must import nothing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gmlint.api import check
    from gmlint.errors import GmlintError
    from gmlint.findings import Finding, Report, Scope, Span, Unchecked
else:

    def __getattr__(name):
        # Every entry point imports this package first, so it loads nothing until a name is used.
        if name not in __all__:
            raise AttributeError(f"module 'gmlint' has no attribute {name!r}")
        from importlib import import_module

        module_name = {"check": "api", "GmlintError": "errors"}.get(name, "findings")
        return getattr(import_module(f"gmlint.{module_name}"), name)
