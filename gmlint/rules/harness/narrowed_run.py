"""The rule `harness/narrowed-run`."""

from gmlint.rules.harness.config_rule import ConfigRule


class NarrowedRun(ConfigRule):
    """Reports a check that no longer runs, runs less often, or covers fewer files or tests."""
