"""`PrefilteredRegex` skips the branches whose literals a text lacks, but never skips a match."""

import re
import sys
from re import _parser

import pytest
from test_triggers import find_untriggered_states

from gmlint.analysis import phrase_matching
from gmlint.analysis.hedges.claims import compile_claim_pattern
from gmlint.analysis.hedges.phrases import compile_unanchored_pattern
from gmlint.analysis.regex_prefilter import PrefilteredRegex
from gmlint.analysis.stubs import elisions
from gmlint.data import load_table

ENTRIES = [("hedge", entry) for entry in load_table("hedge")["phrases"]]
ENTRIES += [("untrusted", entry) for entry in load_table("untrusted")["patterns"]]
SHIPPED_REGEXES = [
    *[
        phrase_matching.compile_phrase_pattern(table, entry[key])
        for table, entry in ENTRIES
        for key in ("pattern", "also", "unless")
        if key in entry
    ],
    *[compile_unanchored_pattern(entry) for entry in load_table("hedge")["phrases"]],
    *map(elisions.compile_elision_pattern, elisions.ElisionKind),
    compile_claim_pattern(),
]
ATOMS = ["a", "b", "ab", "Ba", "i", "\u0131", r"\ ", " ", r"\.", ".", "[a|(]", "[^]a]", r"\w", r"\s", r"\u0061", r"\|"]
ATOMS += ["(?:a|bi)", "(?:b |)"]
QUANTIFIERS = [""] * 9 + ["?", "??", "?+", "*", "+", "+?", "{2}", "{0,2}", "{1,}"]


def generate_pattern(rng, depth=2):
    def generate_atom():
        if rng.random() < 0.1:
            return rng.choice(["^", "$", r"\b", "(?<!a)", "(?<=b)", "(?!ab)", "(?=a|b)"])
        if depth and rng.random() < 0.3:
            return f"(?:{generate_pattern(rng, depth - 1)}){rng.choice(QUANTIFIERS[:12] + QUANTIFIERS[-3:-1])}"
        atom = rng.choice(ATOMS)
        return atom if atom == " " else atom + rng.choice(QUANTIFIERS)

    return "|".join("".join(generate_atom() for _ in range(rng.randint(0, 3))) for _ in range(rng.randint(1, 3)))


def test_prefiltered_regex_matches_like_re(rounds):
    for seed, rng in rounds(1500):
        pattern, flags = generate_pattern(rng), rng.choice([0, re.IGNORECASE, re.VERBOSE])
        regex, compiled = PrefilteredRegex(pattern, flags), re.compile(pattern, flags)
        for _ in range(20):
            text = "".join(rng.choices("aaabbAB .|i\u0130\u0131", k=rng.randrange(8)))
            start, end = sorted(rng.choices(range(9), k=2))
            assert [match.span() for match in regex.iter_matches(text)] == [
                match.span() for match in compiled.finditer(text)
            ], seed
            assert regex.has_match(text, start, end) == bool(compiled.search(text, start, end)), seed


@pytest.mark.parametrize("regex", SHIPPED_REGEXES, ids=lambda regex: regex.pattern[:30])
def test_every_match_of_a_shipped_pattern_contains_its_required_literals(regex):
    assert "|".join(branch.pattern for branch in regex.branches) == regex.pattern
    for branch in regex.branches:
        for alternatives in branch.required_literals:
            assert not find_untriggered_states(_parser.parse(branch.pattern), tuple(alternatives)), (
                branch.pattern,
                alternatives,
            )


def test_every_case_variant_of_a_letter_passes_the_prefilter():
    regex = PrefilteredRegex("|".join("abcdefghijklmnopqrstuvwxyz"), re.IGNORECASE)
    assert all(map(regex.has_match, re.findall("(?i)[a-z]", "".join(map(chr, range(sys.maxunicode + 1))))))


def test_adjacent_literals_are_joined():
    (branch,) = PrefilteredRegex(r"\bi (?:do|did)n't \w+ it").branches
    assert branch.required_literals == [["i don't ", "i didn't "], [" it"]]


@pytest.mark.parametrize("pattern", ["(a)", "(?P<a>b)", "(?i)a", "(?i:a)", "(?>a)", r"\x61", "a{,2}"])
def test_unsupported_syntax_is_rejected(pattern):
    with pytest.raises(ValueError, match="unsupported regex syntax"):
        PrefilteredRegex(pattern)
