"""secret/assigned-literal"""

from gmlint.rules.secret.secret_rule import SecretRule


class AssignedLiteralRule(SecretRule):
    """Reports a literal that is assigned to a credential's name."""
