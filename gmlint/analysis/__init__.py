"""Analyses that compare the old and new versions of the changed files. Rules turn their results into findings."""
