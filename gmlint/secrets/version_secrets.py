"""Finds the vendor tokens and private keys in the candidates of `VersionScan`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.file_roles import create_single_file_context
from gmlint.secrets.added_secrets import AddedSecret, AddedSecretFinder
from gmlint.secrets.scanner import scan_secrets
from gmlint.secrets.values import split_alphanumeric_parts
from gmlint.secrets.version_scan import Candidate, VersionScan, get_views
from gmlint.vcs.source import READ_SOURCES

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.analysis.context import LintContext
    from gmlint.secrets.values import Secret
    from gmlint.vcs.change import Change
    from gmlint.vcs.source import SourceFile

_DETECTORS = ("token", "private-key")


class VersionSecret(NamedTuple):
    """A secret of `candidate`. `context` has the candidate's view as its only file."""

    candidate: Candidate
    context: LintContext
    added: AddedSecret


def find_version_secrets(context: LintContext) -> list[VersionSecret]:
    """Return the secrets that candidates add, except those that the base has or that the final diff shows."""
    candidates = context.get_analysis(VersionScan).candidates
    # The views that are only searched here are never quoted, so redaction does not need them.
    reset_token = READ_SOURCES.set(None)
    try:
        return _find_in_candidates(context, candidates) if candidates else []
    finally:
        READ_SOURCES.reset(reset_token)


def _find_in_candidates(context: LintContext, candidates: list[Candidate]) -> list[VersionSecret]:
    change = context.change
    final_views = [view for file in change.files if file.new for view in get_views(file.new)]
    results = []
    for candidate in candidates:
        version_context = create_single_file_context(context, candidate.view)
        (version,) = version_context.file_versions
        results += [
            VersionSecret(candidate, version_context, added)
            for added in AddedSecretFinder(version_context).find_secrets(version)
            if added.secret.rule in _DETECTORS
            and not _contains_secret(candidate.parent_views, added.secret)
            and not _is_in_final_diff(change, final_views, candidate, added.secret)
        ]
    base_views = _find_base_views(change, results) if results else []
    return [result for result in results if not _contains_secret(base_views, result.added.secret)]


def _contains_secret(views: Iterable[SourceFile], secret: Secret) -> bool:
    parts = split_alphanumeric_parts(secret.value)
    return any(all(part in view.text for part in parts) for view in views)


def _is_in_final_diff(change: Change, final_views: list[SourceFile], candidate: Candidate, secret: Secret) -> bool:
    if candidate.commit:
        return _contains_secret(final_views, secret)
    sources = [file.new for file in change.files if file.new and file.path == candidate.view.path]
    return any(
        secret.value.startswith(other.value)
        for source in sources
        if not source.is_binary
        for other in scan_secrets(source.text, source.path)
        if other.rule in _DETECTORS
    )


def _find_base_views(change: Change, results: list[VersionSecret]) -> list[SourceFile]:
    """Return the views of the base's files that may contain a secret of `results`, using a single search."""
    words = {
        word
        for candidate, _, added in results
        for word in re.findall(r"\w{8,}", candidate.view.text[added.secret.report_start : added.secret.end])
    }
    sources = [change.old.read(path) for path in change.old.search(sorted(words - {"ENCRYPTED"}))]
    sources += [file.old for file in change.files]
    return [view for source in sources if source for view in get_views(source)]
