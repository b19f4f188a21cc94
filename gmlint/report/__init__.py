"""Report formats. Each of `FORMATS` is a module with `render(report) -> str`, and the other modules are shared."""

from __future__ import annotations

from importlib import import_module

from gmlint.findings import Report

FORMATS = ("text", "editor", "json", "sarif", "github", "gitlab", "markdown")

#: The editor and SARIF level for each severity.
DIAGNOSTIC_LEVELS = {"high": "error", "medium": "warning", "low": "note", "advisory": "note"}


def render(report: Report, format: str) -> str:
    text: str = import_module(f"gmlint.report.{format}").render(report)
    return text
