"""Finds the repositories that a hook event applies to."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gmlint.agents.hosts import EventKind
from gmlint.errors import GmlintError
from gmlint.vcs.repository import Repository

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.agents.payload import HookEvent
    from gmlint.agents.workspace import Workspace


def find_workspaces(event: HookEvent, project: str | None) -> list[Workspace]:
    """Return the agent's current repositories, the nested ones that `event` edited, and those it edited earlier."""
    working_directories = [project] if project else event.directories
    top_directories = list(working_directories)
    # A payload's directory follows the agent's `cd`, which must not hide the project from the gate.
    if not project and event.kind in (EventKind.EDIT, EventKind.STOP):
        top_directories += filter(None, [os.environ.get("CLAUDE_PROJECT_DIR")])
    edited_roots = map(_find_enclosing_root, event.edited_paths)
    nested_roots = [root for root in edited_roots if any(_get_path_prefix(top, root) for top in top_directories)]
    queue = list(dict.fromkeys([*top_directories, *nested_roots]))
    repositories = {directory: Repository(directory) for directory in queue}
    # Git runs while this module loads.
    from gmlint.agents.workspace import Workspace

    includes_earlier_edits = event.kind in (EventKind.PROMPT, EventKind.STOP)
    workspaces: dict[str, Workspace] = {}
    errors = []
    for directory in queue:
        try:
            # A linked root can repeat a directory, and `Repository.wait` may be called only once.
            repository = repositories.pop(directory, None) or Repository(directory)
            workspace = Workspace(repository.wait(), event.conversation_id)
        except GmlintError as error:
            errors.append(error)
            if includes_earlier_edits and directory in top_directories:
                queue += _find_children_with_checkpoint(directory, event.conversation_id)
            continue
        is_current = directory in (*working_directories, *nested_roots)
        if workspace.root not in workspaces and (is_current or workspace.state.has_checkpoint):
            workspaces[workspace.root] = workspace
            workspace.path_prefix = _get_path_prefix(working_directories[0], workspace.root)
            if includes_earlier_edits:
                queue += workspace.list_linked_roots()
    # A hook in the user's global settings also runs outside repositories. Report that only once for each turn.
    if not workspaces and event.kind is EventKind.STOP:
        raise errors[0]
    return list(workspaces.values())


def _find_enclosing_root(path: str) -> str:
    """Return the innermost work tree that contains `path`, or else the file system root, without running git."""
    directory = os.path.dirname(path)
    while not os.path.exists(os.path.join(directory, ".git")) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    return directory


def _get_path_prefix(ancestor: str, directory: str) -> str:
    """Return `directory` relative to `ancestor` with a trailing `/`, or the empty string if it is not below it."""
    ancestor, directory = (os.path.join(os.path.realpath(path), "") for path in (ancestor, directory))
    return directory[len(ancestor) :].replace(os.sep, "/") if directory.startswith(ancestor) else ""


def _find_children_with_checkpoint(directory: str, conversation_id: str) -> Iterator[str]:
    """A `directory` of several repositories has no git directory in which to record which of them were edited."""
    from glob import glob

    from gmlint.agents.state import ConversationState

    for relative_path in sorted(glob("*/.git", root_dir=directory)):
        if ConversationState(git_dir := os.path.join(directory, relative_path), conversation_id).has_checkpoint:
            yield os.path.dirname(git_dir)
