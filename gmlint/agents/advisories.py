"""Selects the findings to report after an edit. Each is reported once, and none blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.agents.state import EntryKind

if TYPE_CHECKING:
    from gmlint.agents.workspace import Workspace
    from gmlint.findings import Finding


def collect_unreported_findings(workspace: Workspace, paths: list[str]) -> list[Finding]:
    """Return the findings in `paths` that the agent has not received, and record them as reported."""
    if not paths:
        return []
    report, policy = workspace.check_files(paths)
    findings = report.findings if policy.post_edit else []
    return [finding for finding in findings if workspace.state.add_if_absent(EntryKind.ADVISED, finding.fingerprint)]


def defer_paths(workspace: Workspace, paths: list[str]) -> None:
    """Store `paths` for `pop_deferred_paths`, for a host that accepts no reply to an edit event."""
    for path in paths:
        workspace.state.add_path(EntryKind.DEFERRED_PATH, path)


def pop_deferred_paths(workspace: Workspace) -> list[str]:
    state = workspace.state
    paths_by_key = state.read_paths(EntryKind.DEFERRED_PATH)
    return [path for key, path in paths_by_key.items() if path and state.remove(EntryKind.DEFERRED_PATH, key)]
