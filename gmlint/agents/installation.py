"""Adds gmlint's hooks to a host's settings and removes them, preserving all other settings."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from gmlint.agents.hosts import EventKind, Host, Json, SettingsLayout
from gmlint.agents.settings_file import SettingsFile
from gmlint.errors import GmlintError

HOOK_COMMAND = "gmlint hooks run"
# This also matches a user's adaptation (`uv run gmlint hooks run`), but not one step of a longer shell command.
_HOOK_COMMAND_PATTERN = re.compile(
    r"""(?:[^;&|\n]*[\s/\\"'])?(?:gmlint|godmode)(?:\.exe)?["']? hooks run(?: [^;&|\n]*)?"""
)
_PLUGIN_PATH = Path(__file__).with_name("opencode.js")
_FLAT_LAYOUT_HEADER = {"version": 1}

NOT_ON_PATH_MESSAGE = "`gmlint` is not on PATH, so a host cannot start the hook"
NOT_ON_PATH_REMEDY = "Put it on PATH, for example by installing it with pipx."


def is_command_on_path() -> bool:
    return shutil.which("gmlint") is not None


def install_hooks(root: str, host: Host) -> bool:
    """Return whether the settings file changed."""
    file = SettingsFile(root, host)
    if host.layout is SettingsLayout.PLUGIN:
        return file.save(_PLUGIN_PATH.read_text(encoding="utf-8"))
    settings = file.parse()
    if not (missing_events := _find_missing_events(settings, host)):
        return False
    if host.layout is SettingsLayout.FLAT and "version" not in settings:
        settings = _FLAT_LAYOUT_HEADER | settings
    for kind in missing_events:
        settings.setdefault(host.hooks_key, {}).setdefault(host.events[kind], []).append(_build_entry(host, kind))
    return file.save(file.format(settings))


def uninstall_hooks(root: str, host: Host) -> bool:
    """Return whether the settings file changed. A file with no other settings is deleted."""
    file = SettingsFile(root, host)
    if host.layout is SettingsLayout.PLUGIN:
        return file.delete()
    settings = file.parse()
    events = settings.get(host.hooks_key, {})
    event_names = [name for name, entries in events.items() if isinstance(entries, list) and _has_own_hook(entries)]
    if not event_names:
        return False
    for name in event_names:
        events[name] = _remove_own_hooks(events[name])
        if not events[name]:
            del events[name]
    if not events:
        del settings[host.hooks_key]
    return file.delete() if settings in ({}, _FLAT_LAYOUT_HEADER) else file.save(file.format(settings))


def find_installation_errors(root: str, host: Host) -> list[GmlintError] | None:
    """Return the errors in the hooks for `host`, or None if none is installed."""
    file = SettingsFile(root, host, is_writable=False)
    if "hooks run" not in file.text:
        return None
    remedy = f"Run `gmlint hooks wire --host {host.name}`."
    if host.layout is SettingsLayout.PLUGIN:
        is_current = file.text == _PLUGIN_PATH.read_text(encoding="utf-8")
        return [] if is_current else [GmlintError("the plugin differs from this version's", remedy)]
    settings = file.parse()
    missing_events = _find_missing_events(settings, host)
    errors = [GmlintError(f"`{host.events[kind]}` does not call gmlint", remedy) for kind in missing_events]
    if settings.get("disableAllHooks"):
        errors.append(GmlintError("`disableAllHooks` is set, so no hook runs", "Remove that setting."))
    return errors


def _build_entry(host: Host, kind: EventKind) -> Json:
    flags = f" --host {host.name} --event {host.events[kind]}" if host.needs_explicit_flags else ""
    hook = {"command": HOOK_COMMAND + flags, **host.hook_fields}
    matcher = {"matcher": host.edit_tool_matcher} if kind is EventKind.EDIT else {}
    is_grouped = host.layout is SettingsLayout.GROUPED or (host.layout is SettingsLayout.NAMED and matcher)
    return {**matcher, "hooks": [hook]} if is_grouped else {**hook, **matcher}


def _find_missing_events(settings: Json, host: Host) -> list[EventKind]:
    events = settings.get(host.hooks_key, {})
    return [kind for kind, name in host.events.items() if not _has_own_hook(events.get(name, []))]


def _has_own_hook(entries: list[object]) -> bool:
    return _remove_own_hooks(entries) != entries


def _remove_own_hooks(entries: list[object]) -> list[object]:
    """Return `entries` without gmlint's hooks. A group is kept if it has other hooks."""
    other_entries = []
    for entry in entries:
        if not isinstance(entry, dict):
            other_entries.append(entry)
        elif entry.get("hooks") and isinstance(entry["hooks"], list):
            if other_hooks := _remove_own_hooks(entry["hooks"]):
                other_entries.append(entry | {"hooks": other_hooks})
        elif not _HOOK_COMMAND_PATTERN.fullmatch(str(entry.get("command"))):
            other_entries.append(entry)
    return other_entries
