"""The `tests` family: behaviour that the tests no longer check."""
