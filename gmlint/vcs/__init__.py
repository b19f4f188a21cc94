"""Builds a `Change` from a git repository or a patch. No other package runs git."""
