"""Runs a change's new tests against the base's source, to find those that were never seen to fail."""
