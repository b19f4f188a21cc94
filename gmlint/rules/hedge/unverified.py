"""`hedge/unverified`: added text says that the work is a guess or was not tested."""

from gmlint.rules.hedge.base import PhraseRule


class Unverified(PhraseRule):
    explanation = "says that the work is a guess or was not verified"
