from pathlib import Path

import pytest

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases

CASES = [
    pytest.param(f"{path.parent.name}/{path.stem}", case, id=f"{path.parent.name}/{path.stem}/{case.name}")
    for path in sorted(Path(FIXTURES_DIRECTORY).glob("*/*.cases"))
    for case in cases.read_cases(path)
]


@pytest.mark.parametrize(("rule", "case"), CASES)
def test_fixture(rule, case, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    family = rule.partition("/")[0]
    change = case.build_change()
    findings = linter.lint_change(change, load_policy(change, deep=family == "minimal")).findings
    actual = ", ".join(f"{f.severity} {f.path}:{f.line}" for f in findings if f.rule == rule)
    assert (actual or "quiet") == case.headers["expect"], findings
    if not actual:
        assert [f for f in findings if f.severity == "high" and f.rule.startswith(family + "/")] == []
