"""Triggers let a pattern skip most text. These tests prove that every match of a pattern contains a trigger."""

import re
from re import _parser

import pytest

from gmlint.analysis import phrase_matching
from gmlint.data import load_table


def find_untriggered_states(items, triggers, states=frozenset({""})):
    """Follow every path through `items`. Return the trigger prefixes that end the paths which contain no trigger."""
    for kind, value in items:
        if kind is _parser.LITERAL:
            texts = [state + chr(value) for state in states]
            states = {get_longest_trigger_prefix(text, triggers) for text in texts if not text.endswith(triggers)}
        elif kind is _parser.SUBPATTERN:
            states = find_untriggered_states(value[3], triggers, states)
        elif kind is _parser.BRANCH:
            states = set().union(*[find_untriggered_states(branch, triggers, states) for branch in value[1]])
        elif kind is _parser.IN and all(member[0] is _parser.LITERAL for member in value):
            states = set().union(*[find_untriggered_states([member], triggers, states) for member in value])
        elif kind in (_parser.MAX_REPEAT, _parser.MIN_REPEAT):
            min_count, max_count, subpattern = value
            repeated_states = find_untriggered_states(subpattern, triggers, states)
            states = {
                *repeated_states,
                *(() if min_count else states),
                *([""] if repeated_states and max_count > 1 else ()),
            }
        elif kind not in (_parser.AT, _parser.ASSERT, _parser.ASSERT_NOT):
            states = {""} if states else states
    return states


def get_longest_trigger_prefix(text, triggers):
    suffixes = (text[index:] for index in range(len(text) + 1))
    return next(suffix for suffix in suffixes if any(trigger.startswith(suffix) for trigger in triggers))


def is_trigger_required(pattern, triggers):
    return not find_untriggered_states(_parser.parse(pattern.pattern, pattern.flags), tuple(triggers))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("cat|dogs?", True), ("c(?:at|ow)", False), ("(?:cat )?x", False), ("ca+t", False), (r"\w+ dog\b", True)],
)
def test_proof_detects_a_match_without_a_trigger(pattern, expected):
    assert is_trigger_required(re.compile(pattern), ["cat", "dog"]) == expected


@pytest.mark.parametrize("entry", load_table("untrusted")["patterns"], ids=lambda entry: entry["description"])
def test_every_match_of_an_untrusted_pattern_contains_a_trigger(entry):
    assert is_trigger_required(phrase_matching.compile_phrase_pattern("untrusted", entry["pattern"]), entry["triggers"])
