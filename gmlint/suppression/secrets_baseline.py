"""detect-secrets' `.secrets.baseline`. Only its entries are read: its settings can import code."""

from __future__ import annotations

import re
from hashlib import sha1
from typing import TYPE_CHECKING

from gmlint.config.settings import parse_json_object

if TYPE_CHECKING:
    from gmlint.vcs.source import SourceFile

# Some detectors record only the start of a long token.
_PREFIX_LENGTHS = range(24, 129)


def parse_secret_hashes(source: SourceFile | None) -> dict[str, set[str]]:
    """Return the listed hashes by path."""
    results = parse_json_object(source).get("results")
    hashes_by_path: dict[str, set[str]] = {}
    for path, items in results.items() if isinstance(results, dict) else ():
        hashes = [item.get("hashed_secret") for item in items if isinstance(item, dict)] if type(items) is list else []
        normalized_path = path.replace("\\", "/").removeprefix("./")
        hashes_by_path[normalized_path] = {digest for digest in hashes if isinstance(digest, str)}
    return hashes_by_path


def compute_candidate_hashes(line: str, start: int, end: int) -> set[str]:
    """Return the hashes under which detect-secrets may have listed the secret `line[start:end]`."""
    secret = line[start:end]
    captures = {secret, secret.strip("\"'`"), *(secret[:length] for length in _PREFIX_LENGTHS)}
    # Other detectors keep the characters on either side, a private key's header words, or a vendor's prefix alone.
    captures |= {line[max(0, start - left) : end + right] for left in (0, 1) for right in (0, 1)}
    captures.add(f"AccountKey={secret}")
    captures.update(re.findall(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?|PuTTY-User-Key-File-2", line))
    captures.update(re.findall(r"^(gh[pousr](?=_)|gl[a-z]{2,5}(?=-))", secret))
    captures.add(secret.rpartition(".")[0] + "." if secret.startswith("eyJ") else secret)
    return {sha1(capture.encode(), usedforsecurity=False).hexdigest() for capture in captures}
