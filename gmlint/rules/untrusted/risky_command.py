"""`untrusted/risky-command`: a dangerous command or permission in an agent's instruction file."""

from gmlint.rules.untrusted.base import InstructionRule


class RiskyCommand(InstructionRule):
    """Reports the `risky-command` patterns."""
