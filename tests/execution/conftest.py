import re

import pytest

_OUTCOMES_BY_NOTE = {
    "fails on its assertion": "red",
    "cannot be imported": "missing",
    "cannot be built": "broken",
    "is skipped": "skipped",
}


@pytest.fixture
def prove(repo):
    """Return a function that runs `gmlint prove`. Its result's `outcomes` maps each new test to an outcome."""

    def run_prove(*command, options=(), **keywords):
        result = repo.run("prove", "--format", "json", *options, "--", *command, **keywords)
        report = result.json if result.out else {"findings": [], "notes": [], "unchecked": []}
        labelled_texts = [(finding["message"], "never-red") for finding in report["findings"]]
        labelled_texts += [
            (note, outcome) for note in report["notes"] for text, outcome in _OUTCOMES_BY_NOTE.items() if text in note
        ]
        labelled_texts += [(entry["reason"], "unchecked") for entry in report["unchecked"]]
        result.outcomes = {re.search("`(.*?)`", text)[1]: outcome for text, outcome in labelled_texts}
        return result

    return run_prove
