"""Handles one hook event."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.agents.discovery import find_workspaces
from gmlint.agents.hosts import EventKind

if TYPE_CHECKING:
    from gmlint.agents.hosts import Json
    from gmlint.agents.payload import HookEvent
    from gmlint.agents.workspace import Workspace


def handle_event(event: HookEvent, project: str | None) -> tuple[Json, str]:
    """Return the reply for the agent and the notice for the user."""
    if (
        event.kind is None
        or (event.kind is EventKind.EDIT and not event.edited_paths)
        or (event.kind is EventKind.STOP and event.is_aborted)
    ):
        return {}, ""
    workspaces = find_workspaces(event, project)
    try:
        if event.kind is EventKind.STOP:
            return _handle_stop(event, workspaces)
        if event.kind is not EventKind.EDIT:
            for workspace in workspaces:
                workspace.record_start()
        return {} if event.kind is EventKind.START else _handle_edit_or_prompt(event, workspaces), ""
    finally:
        for workspace in workspaces:
            workspace.repository.close()


def _handle_edit_or_prompt(event: HookEvent, workspaces: list[Workspace]) -> Json:
    from gmlint.agents import advisories

    unassigned_paths, findings = event.edited_paths, []
    # Work trees can be nested, and a file belongs to the innermost.
    for workspace in sorted(workspaces, key=lambda workspace: -len(workspace.root)):
        relative_paths = {path: workspace.repository.to_relative_path(path) for path in unassigned_paths}
        unassigned_paths = [path for path in unassigned_paths if relative_paths[path] is None]
        if paths := list(filter(None, relative_paths.values())):
            workspace.record_edits(paths)
            for other_workspace in workspaces:
                other_workspace.link(workspace)
        if event.kind is EventKind.PROMPT:
            findings += advisories.collect_unreported_findings(workspace, advisories.pop_deferred_paths(workspace))
        elif EventKind.PROMPT not in event.host.events:
            findings += advisories.collect_unreported_findings(workspace, paths)
        else:
            advisories.defer_paths(workspace, paths)
    if not findings:
        return {}
    from gmlint.agents.messages import format_advisory

    return event.host.build_advisory_reply(format_advisory(findings), event.host.events[EventKind.EDIT])


def _handle_stop(event: HookEvent, workspaces: list[Workspace]) -> tuple[Json, str]:
    from gmlint.agents.gate import evaluate_gate

    block_reasons, notices = [], []
    # A repository without a checkpoint is one that the agent entered but did not edit.
    for workspace in [workspace for workspace in workspaces if workspace.state.has_checkpoint] or workspaces[:1]:
        block_reason, workspace_notices = evaluate_gate(workspace, event.is_new_turn, event.has_background_work)
        if block_reason:
            block_reasons.append(block_reason)
        notices += workspace_notices
    return event.host.build_block_reply("\n\n".join(block_reasons)) if block_reasons else {}, "\n".join(notices)
