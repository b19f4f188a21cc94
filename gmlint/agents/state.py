"""The persistent state of one conversation, in its own directory inside the git directory.

Hooks run in parallel, so there is no read-modify-write: each entry is a file that exactly one process creates.
The files contain paths, object ids and fingerprints, never the repository's text.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from enum import StrEnum

from gmlint.agents.checkpoints import Checkpoint
from gmlint.errors import GmlintError
from gmlint.findings import compute_fingerprint
from gmlint.storage import write_atomically

_FORMAT_VERSION = 1
_CHECKPOINT_FILE_NAME = "start.json"
# Git prunes the blobs of the uncommitted files after the same time.
_RETENTION_SECONDS = 14 * 24 * 3600


class EntryKind(StrEnum):
    """The kind of a state entry. An entry's file is named `VALUE-KEY`, so the values are a stored format."""

    # Keyed by the fingerprint of a path.
    EDITED_PATH = "edited"
    DEFERRED_PATH = "pending"
    LINKED_ROOT = "linked"
    UNCHECKED_PATH = "unchecked"
    # Keyed by the fingerprint of a finding.
    ADVISED = "said"
    OBSERVED = "observed"
    RELEASED = "released"
    # Keyed by the fingerprint of a finding, or by `TURN_KEY`.
    FIRST_BLOCK = "first"
    SECOND_BLOCK = "second"
    BACKGROUND_BLOCK = "background"
    # Keyed by `UNSEEN_KEY`.
    START = "start"


#: The entry applies to the current turn as a whole.
TURN_KEY = "turn"
#: No event preceded the first stop event, so earlier uncommitted work is attributed to the agent.
UNSEEN_KEY = "unseen"


class ConversationState:
    """A checkpoint and a set of entries, each identified by its kind and key."""

    def __init__(self, git_dir: str, conversation_id: str) -> None:
        self._conversations_directory = os.path.join(git_dir, "gmlint", "conversations")
        self._directory = os.path.join(self._conversations_directory, compute_fingerprint(conversation_id))
        self._checkpoint_path = os.path.join(self._directory, _CHECKPOINT_FILE_NAME)

    @property
    def has_checkpoint(self) -> bool:
        return os.path.exists(self._checkpoint_path)

    def get_start_time(self) -> float:
        """Return the time by the file system's clock, so that it is comparable with other files' timestamps."""
        return os.stat(self._checkpoint_path).st_mtime

    def save_checkpoint(self, checkpoint: Checkpoint, is_complete: bool) -> None:
        """Store the conversation's starting point. Unless `is_complete`, its uncommitted files are still unknown."""
        # These keys are a stored format.
        record = {
            "version": _FORMAT_VERSION,
            "complete": is_complete,
            "head": checkpoint.head_id,
            "reflog": checkpoint.reflog_marker,
            "uncommitted": checkpoint.uncommitted_blob_ids,
        }
        try:
            write_atomically(self._checkpoint_path, json.dumps(record).encode())
        except OSError as error:
            cause = f"cannot write the conversation's state in the git directory: {error.strerror}"
            raise GmlintError(cause, "Check permissions and free space.") from None

    def load_checkpoint(self) -> tuple[Checkpoint, bool] | None:
        """Return the arguments of `save_checkpoint`, or None if the file is corrupt or has another format version."""
        with open(self._checkpoint_path, "rb") as file:
            try:
                record = json.loads(file.read())
                checkpoint = Checkpoint(record["head"], list(record["reflog"]), dict(record["uncommitted"]))
                object_ids = [checkpoint.head_id or "", *checkpoint.uncommitted_blob_ids.values()]
                is_valid = record["version"] == _FORMAT_VERSION and all(map(str.isascii, object_ids))
                return (checkpoint, record["complete"]) if is_valid else None
            except (ValueError, KeyError, TypeError):
                return None

    def add_if_absent(self, kind: EntryKind, key: str, content: str = "") -> bool:
        """Create the entry, and return whether it is new. Of several parallel calls, exactly one returns True."""
        try:
            with open(self._get_entry_path(kind, key), "xb") as file:
                file.write(os.fsencode(content))
        except FileExistsError:
            return False
        return True

    def contains(self, kind: EntryKind, key: str) -> bool:
        return os.path.exists(self._get_entry_path(kind, key))

    def remove(self, kind: EntryKind, key: str) -> bool:
        """Delete the entry, and return whether it existed."""
        try:
            os.remove(self._get_entry_path(kind, key))
        except FileNotFoundError:
            return False
        return True

    def add_path(self, kind: EntryKind, path: str) -> None:
        self.add_if_absent(kind, compute_fingerprint(path), path)

    def read_paths(self, kind: EntryKind) -> dict[str, str]:
        """Return the paths that `add_path` stored under `kind`, by key. A path is empty while it is being written."""
        paths_by_key = {}
        for file_name in sorted(os.listdir(self._directory)):
            prefix, separator, key = file_name.partition("-")
            if separator and prefix == kind:
                # A parallel run may have removed the entry since the listing.
                with suppress(FileNotFoundError), open(self._get_entry_path(kind, key), "rb") as file:
                    paths_by_key[key] = os.fsdecode(file.read())
        return paths_by_key

    def prune_expired(self) -> None:
        """Mark this conversation as active, and delete those that were idle for `_RETENTION_SECONDS`."""
        os.utime(self._directory)
        cutoff_time = time.time() - _RETENTION_SECONDS
        for entry in list(os.scandir(self._conversations_directory)):
            # A parallel run may be deleting the same directory. Any other failure is retried by the next run.
            with suppress(OSError):
                if entry.stat().st_mtime < cutoff_time:
                    import shutil

                    shutil.rmtree(entry.path)

    def _get_entry_path(self, kind: EntryKind, key: str) -> str:
        return os.path.join(self._directory, f"{kind}-{key}")
