"""Splits comment text into words for comparison with the English word lists of the rules."""

from gmlint.words import split_words


def split_comment_words(text: str) -> list[str]:
    """Return the ASCII words of `text`, so that a typographic dash or apostrophe does not count as a word."""
    return [word for word in split_words(text) if word.isascii()]


def join_comment_words(text: str) -> str:
    """Return the words of `text` joined by hyphens, which is how a word list spells a phrase."""
    return "-".join(split_comment_words(text))
