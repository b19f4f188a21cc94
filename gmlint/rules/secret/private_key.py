"""secret/private-key"""

from gmlint.rules.secret.secret_rule import VersionedSecretRule


class PrivateKeyRule(VersionedSecretRule):
    """Reports a private key with its key material."""
