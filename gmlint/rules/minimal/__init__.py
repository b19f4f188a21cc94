"""The `minimal` family: duplicated, unused and broken code. These rules search the whole repository."""
