"""Writes files so that an interrupted or parallel run never leaves half of one."""

from __future__ import annotations

import errno
import os
import stat

# The directory is read-only, the file is a mount point, or its name leaves no room for a suffix.
_IRREPLACEABLE_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.ENAMETOOLONG)


def write_atomically(path: str, data: bytes) -> None:
    """Replace the file at `path` in one step, keeping its permissions and creating missing directories."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary_path = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary_path, "xb") as file:
            if os.path.exists(path):
                os.chmod(temporary_path, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
        os.replace(temporary_path, path)
    finally:
        if os.path.exists(temporary_path):
            os.remove(temporary_path)


def try_replace_file(path: str, data: bytes) -> bool:
    """Atomically write the regular file that a user's `path` resolves to.

    Return False, with nothing written, if `path` must be opened directly: it is a device, a FIFO or a file descriptor,
    it cannot be replaced, or opening it raises the error that the user should see.
    """
    target = os.path.realpath(path)
    if os.path.exists(path):
        is_replaceable = os.path.isfile(path) and os.access(path, os.W_OK) and not _is_file_descriptor(path)
    else:
        is_replaceable = os.path.isdir(os.path.dirname(target)) and not os.path.lexists(target)
    if not is_replaceable or not os.path.basename(path):
        return False
    try:
        write_atomically(target, data)
    except OSError as error:
        if error.errno in _IRREPLACEABLE_ERRORS:
            return False
        raise
    return True


def _is_file_descriptor(path: str) -> bool:
    """Return whether an existing `path` resolves through `/dev/fd`, as `/dev/stdout` does."""
    directory = os.path.realpath(os.path.dirname(path))
    if directory == os.path.realpath("/dev/fd"):
        return True
    return os.path.islink(path) and _is_file_descriptor(os.path.join(directory, os.readlink(path)))
