"""Rules for text that manipulates a coding agent or is hidden from a reviewer."""
