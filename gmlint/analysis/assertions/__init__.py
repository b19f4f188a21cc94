"""Matches the old assertions of a change with the new ones, and compares their predicates by subsumption."""
