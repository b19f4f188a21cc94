from gmlint.analysis.literal_index import LiteralIndex


def test_index_finds_every_literal_at_any_offset(rounds):
    for seed, rng in rounds(200):
        words = ["".join(rng.choices("ab \u00e9", k=rng.randint(1, 8))) for _ in range(40)]
        index = LiteralIndex(words)
        for size in (5, 5000, *range(30)):
            text = "".join(rng.choices("ab \u00e9", k=size))
            assert index.find_in(text) == {word for word in words if word in text}, seed
