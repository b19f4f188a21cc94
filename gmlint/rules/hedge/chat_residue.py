"""`hedge/chat-residue`: added text comes from a chat response or an unfilled template."""

from gmlint.rules.hedge.base import PhraseRule


class ChatResidue(PhraseRule):
    explanation = "is left over from a conversation or a template"
