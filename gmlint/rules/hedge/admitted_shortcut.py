"""`hedge/admitted-shortcut`: added text says that the code is simplified, simulated or temporary."""

from gmlint.rules.hedge.base import PhraseRule


class AdmittedShortcut(PhraseRule):
    explanation = "says that the code does less than it appears to"
