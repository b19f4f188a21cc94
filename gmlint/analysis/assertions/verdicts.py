"""The result of comparing an old assertion with the new code."""

from enum import IntEnum, auto


class Verdict(IntEnum):
    """How a new assertion relates to an old one. Up to `UNRELATED`, a lower value preserves more of the old one."""

    #: The new predicate accepts no value that the old one rejects.
    IMPLIED = auto()
    #: The new predicate is written differently, and probably accepts the same values.
    EQUIVALENT = auto()
    #: The new predicate expects a different result.
    CHANGED = auto()
    SLIGHTLY_WEAKER = auto()
    #: The subjects are related, but the predicates cannot be ordered.
    UNKNOWN = auto()
    WEAKER = auto()
    #: The code under test now computes the expected value.
    SELF_REFERENTIAL = auto()
    UNRELATED = auto()

    # Only `AssertionMatcher` gives the remaining verdicts, to an assertion whose predicate is preserved.
    #: The assertion can no longer fail.
    DISABLED = auto()
    #: The assertion has more path conditions.
    CONDITIONAL = auto()
    #: The subject is the same call with different literal arguments.
    INPUT_CHANGED = auto()
