"""secret/token"""

from gmlint.rules.secret.secret_rule import VersionedSecretRule


class TokenRule(VersionedSecretRule):
    """Reports an API key or token in a vendor's format."""
