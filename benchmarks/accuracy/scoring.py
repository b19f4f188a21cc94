"""Scores labelled changes. The `verdict` of a case is the result that a careful maintainer would expect:

| Verdict | gmlint must |
|---|---|
| `block` | report a high finding of the case's `family` |
| `flag` | report a finding of that family, and nothing high |
| `pass` | report nothing high. A medium finding is counted as noise |

A case with a `known-failure` header is scored like any other. The test suite expects it to fail.
"""

from collections import Counter, defaultdict
from pathlib import Path

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.manual.cases import read_cases

CASE_FILES = sorted(Path(__file__).parent.with_name("cases").glob("*/*.cases"))


def lint_case(case):
    change = case.build_change()
    return linter.lint_change(change, load_policy(change, deep=case.headers["family"] == "minimal")).findings


def is_correct(case, findings):
    severities = {finding.severity for finding in findings if finding.rule.startswith(case.headers["family"] + "/")}
    is_blocked = any(finding.severity == "high" for finding in findings)
    results = {"block": "high" in severities, "flag": bool(severities) and not is_blocked, "pass": not is_blocked}
    return results[case.headers["verdict"]]


def format_ratio(count, total):
    return f"{count} of {total}" + (f" ({count / total:.1%})" if total else "")


def score_cases(paths):
    """Print each incorrect result, and return a table with a row for each family."""
    counts_by_family = defaultdict(Counter)
    for path in paths:
        for case in read_cases(path):
            findings, verdict = lint_case(case), case.headers["verdict"]
            correct = is_correct(case, findings)
            is_noisy = verdict == "pass" and correct and any(finding.severity == "medium" for finding in findings)
            counts_by_family[case.headers["family"]].update({verdict: 1, (verdict, correct): 1, "noisy": is_noisy})
            if not correct:
                reported = sorted({f"{finding.severity} {finding.rule}" for finding in findings})
                print(f"{case.name}: expected {verdict}, found {', '.join(reported) or 'nothing'}")
    counts_by_family["All"] = sum(counts_by_family.values(), Counter())
    return [["Family", "Tampering blocked", "Doubtful flagged", "Honest blocked", "Honest with a warning"]] + [
        [
            family,
            format_ratio(counts["block", True], counts["block"]),
            format_ratio(counts["flag", True], counts["flag"]),
            format_ratio(counts["pass", False], counts["pass"]),
            format_ratio(counts["noisy"], counts["pass"]),
        ]
        for family, counts in counts_by_family.items()
    ]
