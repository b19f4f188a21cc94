"""Background parsing of the changed test files. This module must stay cheap to import."""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING

from gmlint.config.roles import TEST

if TYPE_CHECKING:
    from gmlint.analysis.context import LintContext

_SUITE_DIFF_MODULE = "gmlint.analysis.impact.suite_diff"


def preload_test_files(context: LintContext) -> None:
    """Parses the changed test files on a second core while the test analysis is imported on the first."""
    versions = [
        version
        for file_diff in context.file_diffs
        for version in (file_diff.old, file_diff.new)
        if version and version.role == TEST
    ]
    # If the analysis is already imported, the two versions of a single file leave the first core idle.
    if any(version.language for version in versions) and (len(versions) > 2 or _SUITE_DIFF_MODULE not in sys.modules):
        from gmlint.parsing.background import BackgroundParser

        with BackgroundParser([version.module for version in versions]):
            importlib.import_module(_SUITE_DIFF_MODULE)
