"""Analysis for the `stub` rules: missing implementations, elided code, debug calls and syntax errors."""
