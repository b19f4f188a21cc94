"""Declarations in production code, their changes, and their uses across the repository."""
