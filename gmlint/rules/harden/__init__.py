"""Rules for security measures that the change removes from production code."""
