"""`hedge/local-path`: a path into one user's home directory."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.moves import MoveDetector
from gmlint.config.roles import TEST
from gmlint.data import load_table
from gmlint.findings import Span
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Finding

_HOME_PATH_PATTERN = (
    r"(?:(?<![\w.}~)\]-])(?<!get\(['\"])(?:/mnt/c)?/(?:Users|home)/|\b[A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/))"
    r"(?P<user>[A-Za-z][\w.-]{1,31})[/\\]{1,2}(?P<directory>[\w.-]{1,60})"
)
_ACCOUNT_SETUP_PATTERN = r"(?:useradd|adduser|USER|[Uu]ser ?[=:]|chown)[^\n]{0,120}"
_WORKSTATION_DIRECTORIES = (
    "desktop", "documents", "downloads", "projects", "code", "dev", "src", "repos", "work", "workspace",
)  # fmt: skip


class LocalPath(Rule):
    """Reports one finding for each home directory that a file did not contain before."""

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        version = file_diff.new
        if not version or not _extract_users(version.changed_text):
            return
        ignored_users = {*load_table("hedge")["local-path"]["generic-users"].split(), *_extract_service_users(version)}
        ignored_users |= _extract_users(file_diff.old.source.text) if file_diff.old else set()
        for line_number in (number for line_range in version.changed_line_ranges for number in line_range):
            for match in _find_home_paths(version.source.lines[line_number - 1]):
                user = match["user"].lower()
                # Tests of path handling contain many fictitious home directories.
                is_test_data = version.role == TEST and match["directory"].lower() not in _WORKSTATION_DIRECTORIES
                if user in ignored_users or is_test_data:
                    continue
                ignored_users.add(user)
                if user not in self.context.get_analysis(_index_removed_users):
                    yield self.create_finding(
                        Span(version.path, line_number, match.start() + 1, line_number, match.end() + 1),
                        f"`{match[0]}` is in one user's home directory, and exists on no other machine",
                        fingerprint_key=match[0],
                    )


def _find_home_paths(text: str) -> Iterable[re.Match[str]]:
    return re.finditer(_HOME_PATH_PATTERN, text) if "Users" in text or "/home/" in text else ()


def _extract_users(text: str) -> set[str]:
    return {match["user"].lower() for match in _find_home_paths(text)}


def _index_removed_users(context: LintContext) -> MoveDetector[str]:
    return MoveDetector(context.file_diffs, lambda version: _extract_users(version.changed_text))


def _extract_service_users(version: FileVersion) -> set[str]:
    """Return the words of the lines that set up a service account, whose home directory exists on every machine."""
    return set(re.findall(r"[\w.-]+", " ".join(re.findall(_ACCOUNT_SETUP_PATTERN, version.source.text)).lower()))
