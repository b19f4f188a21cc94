"""The baseline that `gmlint baseline` stores."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gmlint.config.files import BASELINE_PATH, PolicyFiles
from gmlint.errors import GmlintError
from gmlint.suppression import store

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from gmlint.findings import Finding
    from gmlint.vcs.source import SourceFile


class Baseline:
    """The finding counts of the whole tree, which `--all` may not exceed."""

    def __init__(self) -> None:
        #: By path and rule.
        self.counts: Counter[tuple[str, str]] = Counter()
        #: Why each count was last increased.
        self.reasons: dict[tuple[str, str], str] = {}

    def to_json(self) -> dict[str, Any]:
        files: dict[str, dict[str, object]] = {}
        for (path, rule), count in sorted((+self.counts).items()):
            reason = self.reasons.get((path, rule))
            files.setdefault(path, {})[rule] = {"count": count, "reason": reason} if reason else count
        return {"ceilings": files}


def count_findings(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    """Count by path and rule. `guard` findings describe a change and not the tree, so they are left out."""
    return Counter((finding.path, finding.rule) for finding in findings if not finding.rule.startswith("guard/"))


def parse_baseline(source: SourceFile | None) -> Baseline:
    baseline = Baseline()
    files = store.read_json(source).get("ceilings") if source else {}
    if not isinstance(files, dict) or not all(isinstance(rules, dict) for rules in files.values()):
        raise store.make_corruption_error(BASELINE_PATH, "`ceilings` does not map files to their rules")
    for path, rules in files.items():
        for rule, entry in rules.items():
            count, reason = (entry.get("count"), entry.get("reason", "")) if isinstance(entry, dict) else (entry, "")
            if type(count) is not int or count < 0 or not isinstance(reason, str):
                raise store.make_corruption_error(
                    BASELINE_PATH, f"the ceiling of {rule[:80]} in {path[:200]} is not a count"
                )
            baseline.counts[path, rule] = count
            if reason:
                baseline.reasons[path, rule] = reason
    return baseline


def load_old_and_new_baselines(files: PolicyFiles) -> tuple[Baseline, Baseline]:
    """A corrupt old baseline counts as empty, so that a change can repair it."""
    new_baseline = parse_baseline(files.read_head(BASELINE_PATH))
    try:
        return parse_baseline(files.read_base(BASELINE_PATH)), new_baseline
    except GmlintError:
        return Baseline(), new_baseline
