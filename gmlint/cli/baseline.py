"""`gmlint baseline`: stores the whole tree's finding counts as upper limits."""

from __future__ import annotations

from collections import Counter
from contextlib import closing

from gmlint import linter
from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.config.files import BASELINE_PATH
from gmlint.config.loader import load_policy
from gmlint.config.policy import Policy
from gmlint.report.summary import format_count
from gmlint.secrets.masking import mask
from gmlint.secrets.redaction import Redactor
from gmlint.suppression import baseline, store
from gmlint.vcs import scopes

#: A path and a rule id.
_Key = tuple[str, str]


def run_command(options: Options) -> int:
    with closing(scopes.read_change(project=options.project, everything=True)) as change:
        # The committed file is the fallback, so that deleting it cannot raise a count without a reason.
        stored = change.new.read(BASELINE_PATH) or change.policy_snapshot.read(BASELINE_PATH)
        record = baseline.parse_baseline(stored)
        policy = load_policy(change, config=options.config, deep=options.deep)
        policy.uses_baseline = False
        secret_values: set[str] = set()
        report = linter.lint_change(change, policy, secret_values=secret_values if options.reason else None)
    unchecked = [entry for entry in report.unchecked if entry.fatal]
    unchecked_paths = {entry.path for entry in unchecked}
    old_counts = record.counts
    new_counts = baseline.count_findings(report.findings) | _get_uncounted_entries(old_counts, unchecked_paths, policy)

    increased = sorted(new_counts - old_counts) if stored else []
    reason = " ".join((options.reason or "").split())
    reason = Redactor(secret_values).redact_text(reason, mask(reason))
    record.counts = new_counts if reason or not stored else new_counts & old_counts
    if reason:
        record.reasons |= dict.fromkeys(increased, reason)
    assert change.root is not None
    store.write_json(change.root, BASELINE_PATH, record.to_json())

    lines = _format_changes("Lowered", sorted(old_counts - new_counts), old_counts, new_counts)
    lines += _format_changes("Raised" if reason else "Not raised", increased, old_counts, new_counts)
    lines += [f"Not counted: {entry.path}: {entry.reason}" for entry in unchecked]
    if increased:
        lines.append(f"Reason: {reason}" if reason else "Fix the new findings, or raise the ceilings with `--reason`.")
    total = format_count(record.counts.total(), "finding")
    lines.append(f"{BASELINE_PATH} allows {total}. `gmlint --all` obeys it once it is committed.")
    console.write_lines(lines)
    return 1 if increased and not reason else 2 if unchecked else 0


def _get_uncounted_entries(counts: Counter[_Key], unchecked_paths: set[str], policy: Policy) -> Counter[_Key]:
    """Return the `counts` of unchecked files and disabled families, which keep their stored values."""
    return Counter(
        {
            (path, rule): count
            for (path, rule), count in counts.items()
            if path in unchecked_paths or not policy.is_family_enabled(rule.partition("/")[0])
        }
    )


def _format_changes(label: str, keys: list[_Key], old_counts: Counter[_Key], new_counts: Counter[_Key]) -> list[str]:
    return [f"{label}: {rule} in {path}, {old_counts[path, rule]} to {new_counts[path, rule]}" for path, rule in keys]
