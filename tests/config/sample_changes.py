"""Sample file contents, and helpers that lint small changes in memory."""

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.vcs.change import build_in_memory_change

# Concatenated, so that this file contains no token.
TOKEN = "ghp_" + "k3Jq9ZxV7mWc2LpR" + "8tYb5NdG4hFs6AeU1oXi"
OTHER_TOKEN = "ghp_" + "Bv7Qe2MzK9wTn4XcH" + "6yLp3RdJ8sGa5UfW1kZ"
LEAK = f'KEY = "{TOKEN}"\n'
SAFE = "def save(order):\n    try:\n        store.write(order)\n    except Exception:\n        raise\n"
SILENT = SAFE.replace("raise", "pass")
TEST = "def test_total():\n    assert total([1, 2]) == 3\n"
SKIPPED = "import pytest\n\n\n@pytest.mark.skip\n" + TEST


def build_change(old_files, edits, renames=None):
    """Return the change that applies `edits` to `old_files`. A value of None deletes the file."""
    new_files = {path: text for path, text in (old_files | edits).items() if text is not None}
    encoded = [
        {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}
        for files in (old_files, new_files)
    ]
    return build_in_memory_change(*encoded, renames)


def lint_edits(old_files, edits, renames=None, **options):
    change = build_change(old_files, edits, renames)
    return linter.lint_change(change, load_policy(change, **options))


def get_rule_ids(findings):
    return [finding.rule for finding in findings]
