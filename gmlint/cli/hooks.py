"""`gmlint hooks run`, `wire` and `unwire`."""

from __future__ import annotations

import json
import os
import sys

from gmlint.agents import hosts
from gmlint.cli import console, wrap_unexpected_error
from gmlint.cli.commands import Options
from gmlint.errors import GmlintError
from gmlint.vcs.repository import Repository


def run_command(options: Options) -> int:
    return _run_hook(options) if options.name == "hooks run" else _configure_hooks(options)


def _run_hook(options: Options) -> int:
    """Handle one event and return 0. Hosts interpret any other status as "block", or discard the reply."""
    from gmlint.agents import dispatch, payload

    host = hosts.HOSTS["claude"]
    try:
        event_payload = payload.read_payload(_read_stdin_chunk)
        host = hosts.detect_host(event_payload)
        host = hosts.get_host(options.host) if options.host else host
        reply, notice = dispatch.handle_event(payload.HookEvent(event_payload, host, options.event), options.project)
    except Exception as error:
        from gmlint.agents.messages import format_error_notice

        reply, notice = (
            {},
            format_error_notice(error if isinstance(error, GmlintError) else wrap_unexpected_error(error)),
        )
    if notice and host.notice_key:
        reply[host.notice_key] = notice
    for line in notice.splitlines():
        console.print_warning(line)
    # `json.dumps` emits ASCII, which is safe in the encoding of any shell that a host runs its hooks in.
    if text := json.dumps(reply) if reply else host.empty_reply:
        console.write_stdout(text + "\n")
    return 0


def _read_stdin_chunk() -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else os.read(sys.stdin.fileno(), 1 << 20)


def _configure_hooks(options: Options) -> int:
    from gmlint.agents import installation

    if not options.host:
        raise GmlintError(f"`gmlint {options.name}` needs `--host NAME`", f"Choose from {', '.join(hosts.HOSTS)}.")
    host = hosts.get_host(options.host)
    root = Repository(options.project).wait().require_work_tree()
    if options.name == "hooks unwire":
        changed = installation.uninstall_hooks(root, host)
        console.write_stdout(
            f"Removed gmlint from {host.settings_path}.\n" if changed else f"gmlint is not in {host.settings_path}.\n"
        )
        return 0
    if installation.install_hooks(root, host):
        console.write_stdout(f"Wired gmlint in {host.settings_path}. {host.post_install_note}".strip() + "\n")
    else:
        console.write_stdout(f"gmlint is already wired in {host.settings_path}.\n")
    if not installation.is_command_on_path():
        console.print_warning(f"gmlint: warning: {installation.NOT_ON_PATH_MESSAGE}. {installation.NOT_ON_PATH_REMEDY}")
    return 0
