"""Which changes to harness files are parsed, and how a file that exceeds a limit is reported."""

import pytest

from gmlint import linter
from gmlint.analysis import shell
from gmlint.config.loader import load_policy
from gmlint.parsing import config_formats
from gmlint.vcs.change import build_in_memory_change

WORKFLOW_PATH = ".github/workflows/ci.yml"
WORKFLOW = """\
on: [push, pull_request]
jobs:
  test:
    timeout-minutes: 10
    strategy:
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - run: ./scripts/test || exit 1
"""
PYPROJECT = '[project]\nname = "shop"\n[tool.coverage.report]\nfail_under = 90.5\n'


@pytest.fixture(autouse=True)
def enable_debug_mode(monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")


def lint_file(path, old, new):
    change = build_in_memory_change({path: old.encode()} if old else {}, {path: new.encode()})
    return linter.lint_change(change, load_policy(change, select=["harness"]))


@pytest.mark.parametrize(
    ("path", "old", "new", "is_parsed"),
    [
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW.replace("@v4", "@v5"), False),
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW.replace('"3.12"', '"3.12", "3.13"'), False),
        (WORKFLOW_PATH, WORKFLOW, "# Runs the tests.\n" + WORKFLOW, False),
        (WORKFLOW_PATH, "", WORKFLOW, False),
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW.replace(', "3.12"', ""), True),
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW.replace("exit 1", "exit 0"), True),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("shop", "store"), False),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("90.5", "60.5"), True),
    ],
)
def test_file_is_parsed_only_if_the_change_could_check_less(path, old, new, is_parsed, monkeypatch):
    parse_config, parsed_paths = config_formats.parse_config, []
    monkeypatch.setattr(
        config_formats,
        "parse_config",
        lambda source, file_format: parsed_paths.append(source.path) or parse_config(source, file_format),
    )
    lint_file(path, old, new)
    assert (path in parsed_paths) == is_parsed


def test_unchanged_steps_are_not_parsed(monkeypatch):
    monkeypatch.setattr(shell, "create_parser", None)
    old = WORKFLOW.replace("./scripts/test", "./scripts/never-seen")
    assert lint_file(WORKFLOW_PATH, old, old.replace("minutes: 10", "minutes: 20")).verdict == "pass"


ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("path", "old", "new", "reason"),
    [
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW + ALIASES, "aliases"),
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW + "deep: " + "[" * 500 + "]" * 500, "nested"),
        (WORKFLOW_PATH, WORKFLOW, WORKFLOW.replace("exit 1", "( " * 200 + "true" + " )" * 200), "nested"),
        ("tsconfig.json", "{}", "[" * 5000 + "]" * 5000, "nested"),
        ("pom.xml", "<project/>", '<!DOCTYPE project [<!ENTITY a "b">]><project>&a;</project>', "entities"),
        ("build.gradle", "test {\n}\n", "test {\n" * 500, "nested"),
        ("Jenkinsfile", "node {\n}\n", "node {\n" * 500, "nested"),
    ],
    ids=["aliases", "yaml", "shell", "json", "xml", "gradle", "jenkins"],
)
def test_file_past_a_limit_is_listed_as_unchecked(path, old, new, reason):
    (entry,) = lint_file(path, old, new).unchecked
    assert entry.path == path
    assert reason in entry.reason


@pytest.mark.parametrize("statement", ["pytest.skip()", "request.node.add_marker(pytest.mark.skip)"])
@pytest.mark.parametrize("autouse", [True, False])
def test_skipping_fixture_is_reported_only_with_autouse(statement, autouse):
    code = f"import pytest\n\n@pytest.fixture(autouse={autouse})\ndef skip_all(request):\n    {statement}\n"
    rules = [finding.rule for finding in lint_file("conftest.py", "", code).findings]
    assert ("harness/rigged-outcome" in rules) == autouse
