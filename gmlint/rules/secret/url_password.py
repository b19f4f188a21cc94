"""secret/url-password"""

from gmlint.rules.secret.secret_rule import SecretRule


class UrlPasswordRule(SecretRule):
    """Reports a password in a URL or on a command line."""
