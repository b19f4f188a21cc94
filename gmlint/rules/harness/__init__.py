"""The `harness` family: CI, runner, coverage, type-check, lint and hook settings that now check less."""
