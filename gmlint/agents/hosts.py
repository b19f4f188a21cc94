"""The events, reply formats and settings file of each agent host."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, TypeAlias

from gmlint.errors import GmlintError, suggest_closest_match

Json: TypeAlias = dict[str, Any]


class EventKind(StrEnum):
    """A host-independent hook event. `--event` accepts the values."""

    #: A conversation begins.
    START = "start"
    #: A tool has written files.
    EDIT = "edit"
    #: The model is about to be called.
    PROMPT = "prompt"
    #: The turn is about to end.
    STOP = "stop"


class SettingsLayout(Enum):
    """The structure of the hooks in a settings file."""

    #: Each event lists groups of hooks.
    GROUPED = auto()
    #: Each event lists its hooks directly.
    FLAT = auto()
    #: The events are under the name of the hook, and only the edit event has groups.
    NAMED = auto()
    #: The file is a script.
    PLUGIN = auto()


def _build_context_reply(text: str, event_name: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


def _build_block_reply(text: str) -> Json:
    return {"decision": "block", "reason": text}


class Host(NamedTuple):
    """A program that runs coding agents. The defaults are Claude Code's, which most hosts imitate."""

    name: str
    #: The project's settings file.
    settings_path: str
    #: The matcher for the tools that write files.
    edit_tool_matcher: str
    layout: SettingsLayout = SettingsLayout.GROUPED
    #: The top-level key of the events in the settings file.
    hooks_key: str = "hooks"
    #: The host's name for each event. A host that has `PROMPT` receives its advisories then, and not after the edit.
    events: Mapping[EventKind, str] = {
        EventKind.START: "SessionStart",
        EventKind.EDIT: "PostToolUse",
        EventKind.STOP: "Stop",
    }
    #: The event that each key implies in a payload without an event name.
    events_by_payload_key: Mapping[str, EventKind] = {}
    #: The fields of an installed hook other than its command.
    hook_fields: Mapping[str, object] = {"type": "command", "timeout": 60}
    build_advisory_reply: Callable[[str, str], Json] = _build_context_reply
    build_block_reply: Callable[[str], Json] = _build_block_reply
    #: The reply's key for notices to the user. If it is empty, they go only to stderr.
    notice_key: str = "systemMessage"
    #: The output when there is no reply.
    empty_reply: str = ""
    #: Whether the installed command must pass `--host` and `--event`.
    needs_explicit_flags: bool = False
    #: The step that the user must take after installation.
    post_install_note: str = ""


_ALL_HOSTS = (
    Host("claude", ".claude/settings.json", "Edit|Write|MultiEdit|NotebookEdit"),
    Host(
        "codex",
        ".codex/hooks.json",
        "apply_patch",
        post_install_note="Codex skips the hooks until you trust them in `/hooks`.",
    ),
    Host(
        "grok",
        ".grok/hooks/gmlint.json",
        "search_replace|write",
        notice_key="",
        post_install_note="Grok skips the hooks until you run `/hooks-trust`.",
    ),
    Host(
        "opencode",
        ".opencode/plugins/gmlint.js",
        "",
        layout=SettingsLayout.PLUGIN,
        post_install_note="Restart OpenCode to load the plugin.",
    ),
    Host(
        "antigravity",
        ".agents/hooks.json",
        "write_to_file|replace_file_content|multi_replace_file_content",
        layout=SettingsLayout.NAMED,
        hooks_key="gmlint",
        events={EventKind.PROMPT: "PreInvocation", EventKind.EDIT: "PostToolUse", EventKind.STOP: "Stop"},
        events_by_payload_key={
            "terminationReason": EventKind.STOP,
            "executionNum": EventKind.STOP,
            "toolCall": EventKind.EDIT,
            "invocationNum": EventKind.PROMPT,
        },
        hook_fields={"type": "command"},
        build_advisory_reply=lambda text, _: {"injectSteps": [{"ephemeralMessage": text}]},
        build_block_reply=lambda text: {"decision": "continue", "reason": text},
        notice_key="",
        empty_reply="{}",
        post_install_note="Antigravity runs the hooks only in a trusted directory.",
    ),
    Host(
        "cursor",
        ".cursor/hooks.json",
        "Write|Delete",
        layout=SettingsLayout.FLAT,
        events={EventKind.START: "sessionStart", EventKind.EDIT: "postToolUse", EventKind.STOP: "stop"},
        hook_fields={},
        build_advisory_reply=lambda text, _: {"additional_context": text},
        build_block_reply=lambda text: {"followup_message": text},
        notice_key="",
        post_install_note="Cursor runs the hooks only in a trusted workspace.",
    ),
    Host(
        "gemini",
        ".gemini/settings.json",
        "write_file|replace",
        events={EventKind.START: "SessionStart", EventKind.EDIT: "AfterTool", EventKind.STOP: "AfterAgent"},
        hook_fields={"type": "command", "timeout": 60_000},
        post_install_note="Gemini CLI asks you to trust the hooks when it next starts.",
    ),
    Host(
        "copilot",
        ".github/hooks/gmlint.json",
        "edit|create|apply_patch|str_replace_editor",
        layout=SettingsLayout.FLAT,
        events={EventKind.START: "sessionStart", EventKind.EDIT: "postToolUse", EventKind.STOP: "agentStop"},
        events_by_payload_key={
            "toolResult": EventKind.EDIT,
            "stopReason": EventKind.STOP,
            "stop_hook_active": EventKind.STOP,
            "source": EventKind.START,
        },
        hook_fields={"type": "command", "timeoutSec": 60},
        build_advisory_reply=lambda text, _: {"additionalContext": text},
        notice_key="",
        needs_explicit_flags=True,
    ),
)
HOSTS = {host.name: host for host in _ALL_HOSTS}

# Several hosts also run the hooks in another's settings, so only the payload identifies the caller. The first row
# whose keys are all present applies. Codex and the OpenCode plugin need no row: they accept Claude Code's replies.
_IDENTIFYING_KEYS = (
    ("cursor", ("cursor_version",)),
    ("cursor", ("conversation_id",)),
    ("antigravity", ("conversationId",)),
    ("grok", ("hookEventName", "sessionId")),
    ("copilot", ("sessionId",)),
    ("copilot", ("session_id", "tool_result", "timestamp")),
)


def get_host(name: str) -> Host:
    if name not in HOSTS:
        raise GmlintError(
            f"unknown host `{name}`", f"{suggest_closest_match(name, HOSTS)}Choose from {', '.join(HOSTS)}."
        )
    return HOSTS[name]


def detect_host(payload: Json) -> Host:
    hosts_by_keys = (HOSTS[name] for name, keys in _IDENTIFYING_KEYS if all(key in payload for key in keys))
    hosts_by_event = (host for host in _ALL_HOSTS if payload.get("hook_event_name") in host.events.values())
    return next(hosts_by_keys, None) or next(hosts_by_event, _ALL_HOSTS[0])


def parse_event_kind(name: str) -> EventKind | None:
    """Return the event that any host calls `name`, or None if gmlint does not handle it."""
    normalized_name = name.replace("_", "").lower()
    events = (event for host in _ALL_HOSTS for event in host.events.items())
    return next((kind for kind, event_name in events if normalized_name in (kind, event_name.lower())), None)
