"""The rule `harness/ignored-failure`."""

from gmlint.rules.harness.config_rule import ConfigRule


class IgnoredFailure(ConfigRule):
    """Reports a check that still runs, but can no longer fail the run."""
