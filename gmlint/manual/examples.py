"""The fixtures that serve as a rule's examples."""

from __future__ import annotations

from pathlib import Path

from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases
from gmlint.manual.cases import Case
from gmlint.rules.base import RuleSpec

REPORTED, NOT_REPORTED = "Reported", "Not reported"


def load_examples(rule: RuleSpec) -> dict[str, Case]:
    """Return the first reported case and the first unreported case of `rule`, keyed by their headings."""
    file = Path(FIXTURES_DIRECTORY, f"{rule.id}.cases")
    examples: dict[str, Case] = {}
    for case in cases.read_cases(file) if file.exists() else ():
        examples.setdefault(NOT_REPORTED if case.headers["expect"] == "quiet" else REPORTED, case)
    return {title: examples[title] for title in (REPORTED, NOT_REPORTED) if title in examples}
