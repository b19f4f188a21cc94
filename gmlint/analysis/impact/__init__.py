"""Change impact analysis: which tests a change can affect, and how their old and new versions correspond."""
