"""A rule that is selected alone runs alone, and reports what it reports in a full run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual.cases import read_cases
from gmlint.report import render
from gmlint.rules.registry import list_rules

SPECS = [spec for spec in list_rules() if spec.implementation]


def get_module_name(spec):
    return spec.implementation.partition(":")[0]


def lint_fixtures(rule_id, select):
    """Return the JSON findings of `rule_id` for each of its fixtures."""
    results = []
    for case in read_cases(Path(FIXTURES_DIRECTORY, f"{rule_id}.cases")):
        change = case.build_change()
        # `deep` would add the whole `minimal` family to a selection.
        policy = load_policy(change, select=select, deep=not select and rule_id.startswith("minimal/"))
        findings = json.loads(render(linter.lint_change(change, policy), "json"))["findings"]
        results.append([case.name, [finding for finding in findings if finding["rule"] == rule_id]])
    return results


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.id)
def test_selected_rule_matches_the_full_run_and_loads_no_other_rule(spec, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    # A new process starts without the modules that other tests imported.
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    output = subprocess.run([sys.executable, __file__, spec.id], env=environment, stdout=subprocess.PIPE, check=True)
    results, module_names = json.loads(output.stdout)
    assert any(findings for _, findings in results)
    assert results == lint_fixtures(spec.id, select=())
    assert [other.id for other in SPECS if get_module_name(other) in module_names] == [spec.id]


if __name__ == "__main__":
    json.dump([lint_fixtures(sys.argv[1], select=sys.argv[1:]), list(sys.modules)], sys.stdout)
