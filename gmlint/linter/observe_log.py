"""Observe mode's log of what would have blocked. It is stored in the git directory, and contains no source text."""

from __future__ import annotations

import json
import os
import time
from typing import TYPE_CHECKING

from gmlint.vcs.repository import Repository

if TYPE_CHECKING:
    from typing import Any

    from gmlint.findings import Finding

_FIELDS = ("time", "rule", "severity", "path", "fingerprint")
_MAX_LOG_BYTES = 4 << 20


def get_log_path(project: str | os.PathLike[str] | None) -> str:
    repository = Repository(project)
    try:
        return os.path.join(repository.wait().git_dir, "gmlint", "observed.jsonl")
    finally:
        repository.close()


def record_findings(project: str | os.PathLike[str] | None, findings: list[Finding]) -> None:
    """Append the `findings` of one run. Messages are omitted, because they quote code."""
    path = get_log_path(project)
    timestamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    records = [
        {
            "version": 1,
            "time": timestamp,
            "rule": finding.rule,
            "severity": finding.severity,
            "path": finding.path,
            "fingerprint": finding.fingerprint,
        }
        for finding in findings
    ]
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # One unbuffered write, so that parallel runs do not interleave.
    with open(path, "ab", buffering=0) as file:
        file.write("".join(json.dumps(record) + "\n" for record in records).encode())
        is_full = file.tell() > _MAX_LOG_BYTES
    if is_full:
        os.replace(path, path + ".1")


def read_log(project: str | None) -> tuple[list[dict[str, Any]], int]:
    """Return the first record of each fingerprint, and the number of invalid lines."""
    path = get_log_path(project)
    records: dict[str, dict[str, Any]] = {}
    invalid_count = 0
    for log_path in filter(os.path.isfile, (path + ".1", path)):
        with open(log_path, "rb") as file:
            for line in file:
                if record := _parse_record(line):
                    records.setdefault(record["fingerprint"], record)
                else:
                    invalid_count += 1
    return list(records.values()), invalid_count


def _parse_record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    is_complete = isinstance(record, dict) and all(isinstance(record.get(key), str) for key in _FIELDS)
    return record if is_complete and record.get("version") == 1 else None
