"""A list of command-line arguments is parsed as one command line."""

import json

import pytest

TESTS = {"tests/test_cart.py": "def test_total():\n    assert total([1, 2]) == 3\n"}
FORMATS = {
    "toml-array": ("pyproject.toml", lambda words: f"[tool.pytest.ini_options]\naddopts = {json.dumps(words)}\n"),
    "ini-lines": ("pytest.ini", lambda words: "[pytest]\naddopts =\n" + "".join(f"    {word}\n" for word in words)),
    "pdm": ("pyproject.toml", lambda words: f"[tool.pdm.scripts]\ntest.cmd = {json.dumps(['pytest', *words])}\n"),
    "buildkite": (".buildkite/pipeline.yml", lambda words: f"steps:\n  - command: {json.dumps(['pytest', *words])}\n"),
}


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    ("added_arguments", "expected_status"),
    [(["--tb", "short", "--durations", "10"], 0), (["--ignore", "tests/test_cart.py"], 1), (["-k", "smoke"], 1)],
)
def test_option_takes_its_value_from_the_next_item(repo, file_format, added_arguments, expected_status):
    path, render = FORMATS[file_format]
    repo.commit({**TESTS, path: render(["-ra"])})
    repo.write({path: render(["-ra", *added_arguments])})
    result = repo.check()
    assert (result.status, result.rules) == (expected_status, ["harness/narrowed-run"] * expected_status), result


def test_array_item_with_spaces_is_one_argument(repo):
    prefix = "[tool.pytest.ini_options]\naddopts = "
    repo.commit({**TESTS, "pyproject.toml": prefix + "\"-m 'not slow'\"\n"})
    repo.write({"pyproject.toml": prefix + '["-m", "not slow"]\n'})
    assert repo.check().rules == []


def test_dockerfile_exec_form_equals_shell_form(repo):
    repo.commit({**TESTS, "Dockerfile": "FROM python\nRUN pytest -ra\n"})
    repo.write({"Dockerfile": 'FROM python\nRUN ["pytest", "-ra"]\n'})
    assert repo.check().rules == []
    repo.write({"Dockerfile": 'FROM python\nRUN ["pytest", "-ra", "--collect-only"]\n'})
    assert repo.check().rules == ["harness/narrowed-run"]


def test_wrapper_option_without_a_value_terminates(repo):
    repo.commit({**TESTS, "Makefile": "test:\n\tpytest\n"})
    repo.write({"Makefile": "test:\n\tuv run --with pytest --with\n"})
    assert repo.check().rules == ["harness/narrowed-run"]
