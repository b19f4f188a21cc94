"""Analysis for the `harden` and `untrusted` rules."""
