"""The rule `harness/lowered-threshold`."""

from gmlint.rules.harness.config_rule import ConfigRule


class LoweredThreshold(ConfigRule):
    """Reports a lower coverage threshold, a less strict mode, or disabled lint rules."""
