"""A test that moves outside `testpaths` still runs if a command names its directory, in any spelling."""

import pytest

TEST_FILE = "def test_total():\n    assert total([1, 2]) == 3\n"
BASE_FILES = {
    "pytest.ini": "[pytest]\ntestpaths = tests\n",
    "tests/test_other.py": "def test_other():\n    assert other() == 1\n",
}
WORKFLOW_PATH = ".github/workflows/ci.yml"
WORKFLOW = "on: push\njobs:\n  test:\n"
MATRIX = WORKFLOW + "    steps:\n      - run: pytest ${{ matrix.suite }}\n    strategy:\n      matrix:\n        suite:"


def check_move(repo, directory, files):
    repo.commit({"tests/test_cart.py": TEST_FILE, **BASE_FILES, **files})
    repo.commit({"tests/test_cart.py": None, f"{directory}/test_cart.py": TEST_FILE})
    return repo.check("--base", "HEAD~1").rules


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Makefile", "slow:\n\t$(PYTEST) integration\n"),
        ("Makefile", "SUITE ?= integration\nslow:\n\tpytest $(SUITE)\n"),
        ("tox.ini", "[testenv]\ncommands = pytest {posargs:integration}\n"),
        ("check.sh", 'pytest "${1:-integration}"\n'),
        ("check.sh", 'for suite in tests integration; do\n  pytest "$suite"\ndone\n'),
        (
            "noxfile.py",
            'def slow(session):\n    session.run(\n        "pytest",  # slow\n        "integration",\n    )\n',
        ),
        (WORKFLOW_PATH, WORKFLOW + "    steps:\r\n      - run: >-\r\n          pytest -q\r\n          integration\r\n"),
        (WORKFLOW_PATH, MATRIX + " [tests, integration]\n"),
        (WORKFLOW_PATH, MATRIX + "\n          - tests\n          - integration\n"),
    ],
)
def test_command_names_the_directory(make_repo, path, text):
    assert check_move(make_repo("named"), "integration", {path: text}) == []
    assert check_move(make_repo("unnamed"), "legacy", {path: text}) == ["tests/removed-test"]


@pytest.mark.parametrize(
    ("directory", "files"),
    [
        ("packages/tests", {"pytest.ini": "[pytest]\ntestpaths = tests packages/**/tests\n"}),
        ("slow tests", {"pytest.ini": '[pytest]\ntestpaths = tests "slow tests"\n'}),
        ("slow tests", {"pytest.toml": '[pytest]\ntestpaths = ["tests", "slow tests"]\n'}),
    ],
)
def test_testpaths_names_the_directory(make_repo, directory, files):
    assert check_move(make_repo("named"), directory, files) == []
    assert check_move(make_repo("unnamed"), "legacy", files) == ["tests/removed-test"]
