"""Hooks for coding agents: an advisory after each edit, and a gate at the end of each turn."""
