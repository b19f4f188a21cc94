"""Mutates policy files and waivers."""

import json

from sample_changes import LEAK, TOKEN, build_change, lint_edits

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.errors import GmlintError
from gmlint.vcs.change import Snapshot

CONFIG = """profile = "novice"
fail-on = "high"
mode = "observe"
exclude = ["a.py", "vendor/", "!vendor/[a-z]*.py"]
tests = ["checks/**"]
protected = ["*.txt"]
assertions = ["verify_*"]
[rules]
"secret/token" = "off"
hedge = "low"
"""
FRAGMENTS = [
    *"[]{}\"'=,.#!*\\/\n\r\t\0 -:0",
    *(
        "null",
        "true",
        "[]",
        "{}",
        "-1",
        "1e999",
        "9" * 5000,
        "[" * 2000,
        "**",
        "[z-a]",
        "\\ud800",
        "\ufeff",
        "é\U0001f600",
    ),
    *("--", "*/", "-->", '"""', "# gmlint: allow ", "gitleaks:allow", "guard/new-waiver", "../", "linguist-generated"),
]


def build_policy_files():
    (finding,) = lint_edits({}, {"a.py": LEAK}).findings
    waiver = {"version": 1, "rule": "secret/token", "path": "a.py", "reason": "revoked"}
    baseline = {"a.py": {"secret/token": {"count": 2, "reason": "old"}, "stub/placeholder": 1}}
    markers = "# gmlint: allow secret/token, stub/placeholder -- why\nx = 1  # pragma: allowlist secret\n"
    return {
        "gmlint.toml": CONFIG,
        "pyproject.toml": "[tool.gmlint]\n" + CONFIG.replace("[rules]", "[tool.gmlint.rules]"),
        ".gitattributes": '*.py linguist-generated\n"a b/[x]" -linguist-vendored\n',
        ".godmode-authorization-policy.json": '{"gate_mode": "observe", "post_edit_quality": false}',
        ".secrets.baseline": json.dumps({"results": {"a.py": [{"hashed_secret": "ab", "line_number": 1}]}}, indent=1),
        ".gmlint/baseline.json": json.dumps({"version": 1, "ceilings": baseline}),
        f".gmlint/waivers/{finding.fingerprint}.json": json.dumps(waiver),
        "b.py": markers,
        "b.js": "/* godmode: swallow-ok why */ x = `\n// gitleaks:allow\n`\n",
        "b.yml": markers,
        "b.md": "<!-- gmlint: allow hedge/local-path -- why -->\n",
    }


def mutate_text(text, rng):
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 3, 12])
        copy_start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice([rng.choice(FRAGMENTS), "", text[copy_start : copy_start + 20]]) + text[end:]
    return text.encode(rng.choice(["utf-8"] * 8 + ["utf-16", "latin-1"]), "replace")


def test_no_policy_file_crashes_gmlint_or_exempts_its_own_change(monkeypatch, rounds):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    files = build_policy_files()
    checked_count = rejected_count = 0
    for _, rng in rounds(400):
        path = rng.choice(list(files))
        old = rng.choice([{}, {path: mutate_text(files[path], rng)}])
        edits = {path: mutate_text(files[path], rng), "a.py": LEAK}
        change = build_change(old, edits)
        if rng.random() < 0.25:
            change = build_change({}, old | edits)
            change.policy_snapshot = Snapshot(old)
        is_agent_gate = rng.random() < 0.3
        try:
            report = linter.lint_change(
                change, load_policy(change, select=["secret", "guard"], agent_gate=is_agent_gate)
            )
        except GmlintError as error:
            assert error.cause and error.remedy
            rejected_count += 1
            continue
        checked_count += 1
        assert all(TOKEN[8:] not in finding.message + "".join(finding.new_lines) for finding in report.findings), (
            old,
            edits,
        )
        if not old and report.verdict != "block":
            assert not is_agent_gate and "guard/new-waiver" in {finding.rule for finding in report.findings}, edits
    assert 0 < rejected_count < checked_count
