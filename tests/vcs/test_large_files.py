"""A large or pathological file is checked or listed as unchecked, and the other files are still reported."""

import pytest
from samples import BAD, GOOD, RULE

PATHOLOGICAL_FILES = {
    "deep.py": "".join(f"{' ' * depth}if x:\n" for depth in range(600))
    + " " * 600
    + "pass  # TODO\n"
    + " " * 600
    + "'a'\n",
    "test_nested.py": "def test_x():\n    assert " + "f(" * 10_000 + ")" * 10_000 + "\n",
    "test_sum.py": "def test_x():\n    assert x == " + "1 + " * 10_000 + "1\ndef (\n",
    "test_comments.py": "def test_x():\n    assert x\n" + "    # note\n" * 20_000,
    ".github/workflows/deep.yml": "".join(f"{' ' * depth}a:\n" for depth in range(1000)),
    "long_spec.rb": f"it 'x' do\n  y = <<{'A' * 1019}\n  TODO\n{'A' * 1019}\nend\n",
    "settings.py": "password" + " " * 5000 + "\n" + "password" * 2000 + "\n" + "sk-" * 8000 + "\n" + "//" * 8000 + "\n",
}


@pytest.mark.parametrize("name", PATHOLOGICAL_FILES)
def test_input_that_breaks_a_parser_or_a_pattern(repo, name):
    repo.commit({"app.py": GOOD, name: "\n"})
    repo.write({"app.py": BAD, name: PATHOLOGICAL_FILES[name]})
    result = repo.check()
    assert (result.status, RULE in result.rules) == (1, True), result
    assert "bug in gmlint" not in result.out


def test_one_weakened_assertion_in_three_megabytes(repo):
    tests = "".join(f"def test_total_{n}():\n    assert total([{n}, 1]) == {n + 1}\n\n\n" for n in range(50_000))
    repo.commit({"test_cart.py": tests})
    repo.write({"test_cart.py": tests.replace("1]) == 25001\n", "1])\n")})
    assert repo.check().rules == ["tests/weakened-assertion"]
