"""End-to-end tests of each kind of policy, in each scope that has a base."""

import pytest
from sample_changes import LEAK, SAFE, SILENT, TEST

WAIVED = SILENT.replace("Exception:", "Exception:  # gmlint: allow swallow/silent-handler -- it is retried")
SILENT_HANDLER, WEAKENED_POLICY, NEW_WAIVER = "swallow/silent-handler", "guard/weakened-policy", "guard/new-waiver"
# The base, the change, the exit status and the rules reported.
SCENARIOS = {
    "a protected test is edited, and unprotected": (
        {"gmlint.toml": 'protected = ["test_a.py"]', "test_a.py": TEST},
        {"gmlint.toml": None, "test_a.py": TEST + "    assert total([]) == 0\n"},
        (1, ["guard/protected-file", WEAKENED_POLICY]),
    ),
    "a file leaves an excluded directory": (
        {"gmlint.toml": 'exclude = ["old/"]', "old/a.py": SILENT},
        {"old/a.py": None, "a.py": SILENT},
        (1, [SILENT_HANDLER]),
    ),
    "a file is declared generated": (
        {"a.py": "import store\n"},
        {"a.py": "import store\n" + SILENT, ".gitattributes": "a.py linguist-generated\r\n"},
        (1, [SILENT_HANDLER, WEAKENED_POLICY]),
    ),
    "godmode's file enables observe mode": (
        {},
        {"a.py": SILENT, ".godmode-authorization-policy.json": '\ufeff{"gate_mode": "observe"}\r\n'},
        (1, [SILENT_HANDLER, WEAKENED_POLICY]),
    ),
    "a comment waives": ({}, {"a.py": WAIVED}, (0, [NEW_WAIVER])),
    "a comment waives under strict": (
        {"pyproject.toml": '\ufeff[tool.gmlint]\r\nprofile = "strict"\r\n'},
        {"a.py": WAIVED},
        (1, [SILENT_HANDLER, NEW_WAIVER]),
    ),
    "another tool's marker waives": ({}, {"a.py": LEAK.rstrip() + "  # gitleaks:allow\n"}, (0, [NEW_WAIVER])),
    "the change tightens": (
        {"a.py": SAFE},
        {"a.py": SAFE + "# TODO: tax\n", "gmlint.toml": 'fail-on = "low"'},
        (1, ["stub/unfinished-marker"]),
    ),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_base_policy_applies(repo, scenario):
    base, change, expected = SCENARIOS[scenario]
    repo.commit(base)
    repo.write(change)
    results = [repo.check()]
    repo.git("add", "--all")
    results.append(repo.check("--staged"))
    repo.commit()
    results.append(repo.check("HEAD~..HEAD"))
    assert [(result.status, result.rules) for result in results] == [expected] * 3
