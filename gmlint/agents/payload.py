"""Parses the JSON payload that a host writes to stdin into a `HookEvent`."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from gmlint.agents import hosts
from gmlint.errors import GmlintError

if TYPE_CHECKING:
    from collections.abc import Callable

    from gmlint.agents.hosts import Host, Json

_CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId")
_DIRECTORY_KEYS = ("cwd", "workspaceRoot", "workspace_roots", "workspacePaths")
_ARGUMENT_KEYS = ("tool_input", "toolInput", "toolArgs", "args")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "TargetFile", "target_file", "path")
_PATCH_KEYS = ("command", "patchText", "patch", "input")
_BACKGROUND_TASK_KEYS = ("background_tasks", "backgroundTasks")
_FINISHED_STATUSES = ("completed", "failed", "killed", "stopped", "cancelled")
_PATCH_HEADER_PREFIXES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
# A host that imports another's hooks may drop their matcher. Reading a file is no edit.
_READ_ONLY_TOOL_PREFIXES = ("read", "view", "grep", "glob", "list", "ls")


def read_payload(read_chunk: Callable[[], bytes]) -> Json:
    """Return the first JSON object from `read_chunk`, without waiting for EOF, which some hosts send late."""
    data = bytearray()
    while True:
        data += (chunk := read_chunk())
        if chunk and b"}" not in chunk.rstrip(b"\0 \t\r\n")[-1:]:
            continue
        try:
            text = data.decode(json.detect_encoding(bytes(data[:4])), "surrogateescape" if data[1:2] else "replace")
            payload = json.JSONDecoder(strict=False).raw_decode(text.lstrip())[0]
        except (ValueError, RecursionError):
            payload = None
        if isinstance(payload, dict):
            return payload
        if not chunk:
            raise GmlintError(
                "the hook's input is not a JSON object",
                "`gmlint hooks run` is for a host to call; see `gmlint doctor`.",
            )


class HookEvent:
    """One invocation of the hook, in a host-independent form. A field of an unexpected type counts as missing."""

    def __init__(self, payload: Json, host: Host, event_name: str | None) -> None:
        self.host = host
        event_name = event_name or _get_string(payload, "hook_event_name", "hookEventName")
        implied_kinds = (kind for key, kind in host.events_by_payload_key.items() if key in payload)
        self.kind = hosts.parse_event_kind(event_name) if event_name else next(implied_kinds, None)
        self.conversation_id = _get_string(payload, *_CONVERSATION_KEYS)
        #: The agent's working directories, most specific first.
        self.directories = [directory for key in _DIRECTORY_KEYS for directory in _parse_paths(payload.get(key))] or [
            "."
        ]
        written_paths = _extract_edited_paths(payload) if self.kind == hosts.EventKind.EDIT else []
        #: The absolute paths that an edit wrote.
        self.edited_paths = [os.path.abspath(os.path.join(self.directories[0], path)) for path in written_paths]
        #: Whether the host reports that no hook has blocked this turn.
        self.is_new_turn = any(payload.get(key) is False for key in ("stop_hook_active", "stopHookActive"))
        #: Whether a subagent or a command still runs, so that the work tree may be in an intermediate state.
        self.has_background_work = _has_background_work(payload)
        #: Whether the turn was interrupted or the host is shutting down, in which case the gate must not block.
        self.is_aborted = (
            payload.get("status") in ("aborted", "error")
            or _get_string(payload, "reason") not in ("", "end_turn")
            or bool(_get_string(payload, "error"))
        )


def _has_background_work(payload: Json) -> bool:
    tasks = [task for key in _BACKGROUND_TASK_KEYS if isinstance(payload.get(key), list) for task in payload[key]]
    statuses = [_get_string(task, "status") if isinstance(task, dict) else "" for task in tasks]
    return payload.get("fullyIdle") is False or any(status not in _FINISHED_STATUSES for status in statuses)


def _get_string(fields: Json, *keys: str) -> str:
    return next((value for value in map(fields.get, keys) if value and isinstance(value, str)), "")


def _parse_paths(value: object) -> list[str]:
    return [path for item in (value if isinstance(value, list) else [value]) if (path := _parse_path(item))]


def _parse_path(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        return ""
    try:
        os.fsencode(value)
    except UnicodeError:
        return ""
    if value.startswith("file://"):
        from urllib.parse import unquote

        return _parse_path(unquote(value[7:]))
    # Editors spell a Windows path as the path of a URL: /C:/directory.
    return value[1:] if os.name == "nt" and value[:3:2] == "/:" else value


def _extract_edited_paths(payload: Json) -> list[str]:
    call = payload["toolCall"] if isinstance(payload.get("toolCall"), dict) else payload
    arguments = _parse_tool_arguments(next((call[key] for key in _ARGUMENT_KEYS if key in call), None))
    tool = _get_string(call, "tool_name", "toolName", "name").lower()
    if tool.startswith(_READ_ONLY_TOOL_PREFIXES) or arguments.get("command") == "view":
        return []
    lines = (line.strip() for line in _get_string(arguments, *_PATCH_KEYS).split("\n"))
    patched_paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADER_PREFIXES)]
    return _parse_paths([_get_string(arguments, *_PATH_KEYS), *patched_paths])


def _parse_tool_arguments(value: object) -> Json:
    """Return a tool's arguments from `value`: an object, its JSON text, a prefix of that text, or a patch."""
    if isinstance(value, dict):
        command = value.get("command")
        return value | {"command": "\n".join(map(str, command))} if isinstance(command, list) else value
    if not isinstance(value, str):
        return {}
    if not value.lstrip().startswith("{"):
        return {"patch": value}
    arguments = {}
    for key in (*_PATH_KEYS, *_PATCH_KEYS):
        value_text = value.partition(f'"{key}"')[2].lstrip(": \t\r\n")
        try:
            arguments[key] = json.JSONDecoder().raw_decode(value_text)[0] if value_text.startswith('"') else None
        except ValueError:
            arguments[key] = None
    return arguments
