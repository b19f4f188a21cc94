"""The waivers that `gmlint allow` stores.

Each is a file named after its fingerprint: two branches can each add one without a conflict, and a finding's waiver
is found without listing a directory.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.files import WAIVERS_DIRECTORY, get_waiver_path
from gmlint.errors import GmlintError
from gmlint.findings import compute_fingerprint

if TYPE_CHECKING:
    from gmlint.findings import Report
    from gmlint.vcs.change import Change, Snapshot
    from gmlint.vcs.source import SourceFile

#: The `rule` in the waiver of a file that could not be checked.
UNCHECKED_RULE = "unchecked"


class Waiver:
    """The content of one waiver file."""

    def __init__(self, rule: str, path: str, reason: str) -> None:
        self.rule = rule
        self.path = path
        self.reason = reason


def compute_unchecked_fingerprint(path: str) -> str:
    return compute_fingerprint(UNCHECKED_RULE, path)


def parse_waiver(source: SourceFile) -> Waiver:
    from gmlint.suppression import store

    table = store.read_json(source)
    for key in ("rule", "path", "reason"):
        if not isinstance(table.get(key), str) or not table[key].strip():
            raise store.make_corruption_error(source.path, f"it gives no {key}")
    return Waiver(table["rule"], table["path"], table["reason"])


def validate_waivers(change: Change, report: Report) -> None:
    """Raise `GmlintError` if a waiver file that `change` writes, or that `report` depends on, does not parse.

    The agent gate does not call this: an error there would let an agent discard its findings with a corrupt file.
    """
    fingerprints = [finding.fingerprint for finding in report.findings]
    fingerprints += [compute_unchecked_fingerprint(entry.path) for entry in report.unchecked if entry.fatal]
    paths = set(map(get_waiver_path, fingerprints))
    paths |= {
        file.path for file in change.files if file.path.startswith(WAIVERS_DIRECTORY) and file.path.endswith(".json")
    }
    for path in sorted(paths - {file.path for file in change.files if file.is_partial}):
        if source := change.new.read(path):
            try:
                parse_waiver(source)
            except GmlintError as error:
                remedy = f"{error.remedy} Or delete it and run `gmlint allow` again."
                raise GmlintError(error.cause, remedy) from None


def find_waiver_reason(snapshot: Snapshot, fingerprint: str, rule: str, path: str) -> str:
    """Return the reason of the waiver that `snapshot` stores for `fingerprint`, or ""."""
    source = snapshot.read(get_waiver_path(fingerprint))
    try:
        waiver = parse_waiver(source) if source else None
    except GmlintError:
        # The finding remains, and `validate_waivers` reports the error.
        return ""
    # The reviewer was shown the rule and path that the file states, so they must match the finding.
    return waiver.reason if waiver and (waiver.rule, waiver.path) == (rule, path) else ""
