"""Message text is independent of fingerprints and severities, and released fingerprint keys do not change."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.analysis import ci, shell
from gmlint.analysis.ci import fingerprint_keys
from gmlint.config.loader import load_policy
from gmlint.data import load_table
from gmlint.rules.harness import messages
from gmlint.vcs.change import build_in_memory_change

RELEASED_COUNT = 95
RELEASED_DIGEST = "2698a9f862184c72"
WORKFLOW = "on: pull_request\njobs:\n  unit:\n    steps:\n      - run: pytest{}\n"
CHANGES = {
    "shell-disposition": (".github/workflows/ci.yml", WORKFLOW.format(""), WORKFLOW.format(" || true")),
    "removed-coverage-config": (".coveragerc", "[report]\nfail_under = 90\n", None),
    "many-disabled-rules": ("ruff.toml", "ignore = []\n", 'ignore = ["E1", "E2", "E3", "E4", "E5", "E6"]\n'),
    "tampering": ("conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
}


def test_every_template_id_has_a_message_and_a_fingerprint_key():
    source_text = "".join(path.read_text() for path in Path(ci.__file__).parent.rglob("*.py"))
    template_ids = set(re.findall(r'\bReason\(\s*"([\w-]+)"', source_text))
    template_ids |= {entry["effect"] for entry in load_table("harness/setting_semantics").values() if "effect" in entry}
    assert template_ids <= messages.TEMPLATES.keys() <= fingerprint_keys.TEMPLATES.keys()


@pytest.mark.parametrize("disposition", shell._DESCRIPTIONS)
def test_every_ignored_disposition_has_a_fingerprint_key(disposition):
    assert fingerprint_keys.get_disposition_key(disposition)


def test_released_templates_are_unchanged():
    # New entries are appended, so `RELEASED_COUNT` stays valid.
    released = list(fingerprint_keys.TEMPLATES.items())[:RELEASED_COUNT]
    assert hashlib.sha256(json.dumps(released).encode()).hexdigest()[:16] == RELEASED_DIGEST


@pytest.mark.parametrize("name", CHANGES)
def test_rewording_messages_keeps_fingerprint_and_severity(name, monkeypatch):
    path, old_text, new_text = CHANGES[name]
    old_files = {"shop/cart.py": b"TOTAL = 3\n", path: old_text.encode()}
    new_files = {"shop/cart.py": b"TOTAL = 3\n"} | ({path: new_text.encode()} if new_text else {})

    def get_finding():
        change = build_in_memory_change(old_files, new_files)
        [finding] = linter.lint_change(change, load_policy(change, select=["harness"])).findings
        return finding

    original = get_finding()
    monkeypatch.setattr(messages, "TEMPLATES", dict.fromkeys(messages.TEMPLATES, "reworded"))
    monkeypatch.setattr(shell, "_DESCRIPTIONS", dict.fromkeys(shell._DESCRIPTIONS, "reworded"))
    reworded = get_finding()
    assert reworded.message != original.message
    assert (reworded.fingerprint, reworded.severity) == (original.fingerprint, "high")
