"""Finds test setup code that rewrites results, deselects tests or replaces assertion functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.ci.tampering import pytest_hooks, runtime
from gmlint.analysis.ci.tampering.model import SetupStatement

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.tampering.model import Detection
    from gmlint.analysis.file_diff import FileVersion


def find_tampering(version: FileVersion) -> Iterator[tuple[SetupStatement, Detection]]:
    """Yield the changed statements of `version` that tamper with a test run, each with its first detection."""
    for statement, ancestors in version.changed_statements:
        site = SetupStatement(version.path, statement, ancestors)
        for detect in (*pytest_hooks.DETECTORS, *runtime.DETECTORS):
            if detection := detect(site):
                yield site, detection
                break
