"""Reads and writes a host's settings file."""

from __future__ import annotations

import codecs
import json
import re
from pathlib import Path

from gmlint.agents.hosts import Host, Json, SettingsLayout
from gmlint.errors import GmlintError
from gmlint.storage import write_atomically


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> Json:
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, and writing it back would lose one")
    return table


class SettingsFile:
    """The settings file of `host`. Saving preserves its encoding, line endings and indentation.

    With `is_writable`, the constructor raises for a file that is not safe to overwrite.
    """

    def __init__(self, root: str, host: Host, is_writable: bool = True) -> None:
        self.host = host
        self.root = Path(root).resolve()
        self.path = (self.root / host.settings_path).resolve()
        if is_writable and not self.path.is_relative_to(self.root):
            raise self._build_error("it is a link that leads out of the repository")
        try:
            raw = self.path.read_bytes() if self.path.is_file() else b""
            self.encoding = json.detect_encoding(raw)
            text = codecs.decode(raw, self.encoding, "strict" if is_writable else "replace")
        except (OSError, UnicodeError) as error:
            raise self._build_error(getattr(error, "strerror", None) or "it is not Unicode text") from None
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self.text = text.replace("\r\n", "\n")
        if is_writable and host.layout is SettingsLayout.PLUGIN and text and "gmlint hooks wire" not in text:
            raise self._build_error("gmlint did not write it")

    def parse(self) -> Json:
        try:
            settings = json.loads(self.text if self.text.strip() else "{}", object_pairs_hook=_reject_duplicate_keys)
        except (ValueError, RecursionError) as error:
            raise self._build_error(f"it is not plain JSON ({error})") from None
        events = settings.get(self.host.hooks_key, {}) if isinstance(settings, dict) else None
        if not isinstance(events, dict) or not all(
            isinstance(events.get(name, []), list) for name in self.host.events.values()
        ):
            raise self._build_error("its hooks are not in the shape that the host reads")
        return dict(settings)

    def format(self, settings: Json) -> str:
        indent = re.search(r'^[ \t]+(?=")', self.text, re.MULTILINE)
        return json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"

    def save(self, text: str) -> bool:
        """Write `text`, and return whether the file changed."""
        if text == self.text:
            return False
        try:
            write_atomically(str(self.path), text.replace("\n", self.newline).encode(self.encoding, "backslashreplace"))
        except OSError as error:
            raise self._build_error(f"it cannot be written: {error.strerror}") from None
        return True

    def delete(self) -> bool:
        """Delete the file and its empty parents, or empty it if it is a symlink. Return whether anything changed."""
        if not self.path.is_file():
            return False
        if (self.root / self.host.settings_path).is_symlink():
            return self.save("{}\n")
        self.path.unlink()
        for directory in self.path.parents:
            if directory == self.root or any(directory.iterdir()):
                break
            directory.rmdir()
        return True

    def _build_error(self, reason: str) -> GmlintError:
        return GmlintError(
            f"cannot use `{self.host.settings_path}`: {reason}",
            "It was left as it is. Fix or move it, then run again.",
        )
