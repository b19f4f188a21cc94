"""Analysis for the `swallow` rules: error handlers, error results and failures in shell scripts."""
