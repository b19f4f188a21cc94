"""`untrusted/injected-instruction`: a prompt injection in an agent's instruction file."""

from gmlint.rules.untrusted.base import InstructionRule


class InjectedInstruction(InstructionRule):
    """Reports the `injected-instruction` patterns, and base64 that encodes text."""
