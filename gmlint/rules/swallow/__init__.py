"""Rules for errors that no longer reach a caller or a user."""
