"""The `secret` family: credentials that the change adds to any file."""
