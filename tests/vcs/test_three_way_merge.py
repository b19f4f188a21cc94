"""The three-way merge of two edits of one file."""

import random

import pytest

from gmlint.vcs.source import SourceFile
from gmlint.vcs.three_way_merge import merge_files


def build_source(blocks):
    return SourceFile("a.py", "".join(f"{block}kept {index}\n" for index, block in enumerate(blocks)).encode())


@pytest.mark.parametrize("prefer_theirs", [False, True])
def test_regions_merge_independently_and_conflicts_take_the_preferred_side(prefer_theirs):
    for seed in range(300):
        rng = random.Random(seed)
        base = [f"old {index}\n" * rng.randrange(2) for index in range(rng.randrange(1, 8))]
        ours, theirs = (
            [
                rng.choice([block, block, "", f"both {i}\n", f"{side} {i}\nmore {side} {i}\n"])
                for i, block in enumerate(base)
            ]
            for side in ("ours", "theirs")
        )
        first, second = (theirs, ours) if prefer_theirs else (ours, theirs)
        rows = list(zip(base, first, second, strict=True))
        merged, has_conflicts = merge_files(build_source(base), build_source(ours), build_source(theirs), prefer_theirs)
        assert (
            merged.text
            == build_source([other if preferred == old else preferred for old, preferred, other in rows]).text
        ), seed
        assert has_conflicts == any(len(set(row)) == 3 for row in rows), seed
