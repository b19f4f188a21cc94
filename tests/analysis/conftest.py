import pytest


@pytest.fixture(autouse=True)
def _raise_rule_crashes(monkeypatch):
    """Without `GMLINT_DEBUG`, a crash only marks a file as unchecked, which looks like a run without findings."""
    monkeypatch.setenv("GMLINT_DEBUG", "1")
