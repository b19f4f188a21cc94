import pytest

from gmlint.vcs.hunks import diff_lines


def mutate_lines(lines, alphabet, rng):
    lines = list(lines)
    for _ in range(rng.randint(0, 6)):
        index, other = rng.randint(0, len(lines)), rng.randint(0, len(lines))
        copied = lines[other : other + 8]
        lines[index : index + rng.randint(0, 4)] = rng.choice([[], copied, copied[::-1], rng.choices(alphabet, k=3)])
    return lines


def test_hunks_turn_the_old_lines_into_the_new(rounds):
    for seed, rng in rounds(1000):
        alphabet = [str(n) for n in range(rng.choice([2, 10, 1000]))]
        old = rng.choices(alphabet, k=rng.randrange(60))
        new = mutate_lines(old, alphabet, rng)
        rebuilt, position = [], 0
        for hunk in diff_lines(old, new):
            assert (hunk.old or hunk.new) and hunk.old.start > position, seed
            rebuilt += old[position : hunk.old.start - 1]
            assert hunk.new.start == len(rebuilt) + 1, seed
            rebuilt += [new[line - 1] for line in hunk.new]
            position = hunk.old.stop - 1
        assert rebuilt + old[position:] == new, seed


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abc", "abc", []),
        ("", "ab", [("", "ab")]),
        ("ab", "", [("ab", "")]),
        ("abcde", "aXcYe", [("b", "X"), ("d", "Y")]),
        ("abcd", "bcda", [("a", ""), ("", "a")]),
        ("a--b--c", "a--c", [("b--", "")]),
    ],
)
def test_only_the_lines_that_differ_are_in_hunks(old, new, expected):
    hunks = diff_lines(list(old), list(new))
    assert [
        (old[hunk.old.start - 1 : hunk.old.stop - 1], new[hunk.new.start - 1 : hunk.new.stop - 1]) for hunk in hunks
    ] == expected
