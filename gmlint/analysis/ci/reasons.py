"""The structured description of a harness finding, from which its message and its fingerprint key are formatted."""

from __future__ import annotations


class Reason:
    """A template id and its arguments.

    `rules/harness/messages.py` and `fingerprint_keys.py` each have a template for every id. An argument is a string,
    a number, a list of strings, a `Job`, a `ToolConfig`, a `FailureDisposition` or another `Reason`.
    """

    __slots__ = ("arguments", "template_id")

    def __init__(self, template_id: str, /, **arguments: object) -> None:
        self.template_id = template_id
        self.arguments = arguments
