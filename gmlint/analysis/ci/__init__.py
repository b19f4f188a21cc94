"""Analysis of the test harness: CI pipelines, task runners, and the configuration of test, lint and coverage tools."""
