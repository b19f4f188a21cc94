"""Reads a repository's configuration, and derives the policy and the file roles from it."""
