import re
import runpy
from pathlib import Path

import pytest

from gmlint.cli.commands import COMMANDS, OPTIONS
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual.examples import NOT_REPORTED, REPORTED, load_examples
from gmlint.rules.registry import list_rules

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# This rule runs tests, which a fixture cannot describe.
WITHOUT_FIXTURES = {"tests/never-red"}


def test_every_rule_has_a_firing_and_a_quiet_fixture():
    incomplete_rules = {rule.id for rule in list_rules() if set(load_examples(rule)) != {REPORTED, NOT_REPORTED}}
    assert incomplete_rules == WITHOUT_FIXTURES


def test_every_fixture_is_of_a_known_rule():
    rule_ids = {f"{path.parent.name}/{path.stem}" for path in Path(FIXTURES_DIRECTORY).glob("*/*.cases")}
    assert rule_ids - {rule.id for rule in list_rules()} == set()


@pytest.mark.parametrize("name", ["rules.md", "demo.svg"])
def test_a_generated_page_is_current(name):
    generate_page = runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"][name]
    is_current = (ROOT / "docs" / name).read_text("utf-8") == generate_page()
    assert is_current, "Run `python docs/generate.py`."


def test_the_command_line_page_names_every_command_and_option():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    assert [name for name in [*COMMANDS, *OPTIONS] if f"`{name}" not in page] == []


def test_links_between_pages_resolve():
    for page in PAGES:
        prose = re.sub(r"(?s)(`+).*?\1", "", page.read_text("utf-8"))
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_rules_lists_all_or_one_family(cli):
    assert [line.split()[0] for line in cli("rules").out.splitlines()] == [rule.id for rule in list_rules()]
    assert {line.split("/")[0] for line in cli("rules", "stub").out.splitlines()} == {"stub"}


def test_explain_takes_an_id_or_a_short_name(cli):
    out = cli("explain", "swallow/silent-handler").out
    assert out == cli("explain", "silent-handler").out
    assert re.search(r"(?s)What to do: .*\nReported: .*=== .*\nNot reported: .*=== ", out)


def test_explain_suggests_the_nearest_name(cli):
    result = cli("explain", "silent-handlers")
    assert result.status == 2
    assert "Did you mean `silent-handler`?" in result.err


def test_the_demo_reports_findings_and_removes_its_temporary_files(sample_repo, tmp_path):
    (temporary_directory := tmp_path / "scratch").mkdir()
    old_state = sample_repo.git("ls-files", "--stage"), sample_repo.git("rev-parse", "HEAD")
    hook_env = {
        "GIT_DIR": str(sample_repo.path / ".git"),
        "GIT_INDEX_FILE": str(sample_repo.path / ".git/index"),
        "CI": "true",
    }
    result = sample_repo.run("demo", "--format=json", env=hook_env | {"TMPDIR": str(temporary_directory)})
    assert result.status == 0
    assert result.rules == ["secret/token", "swallow/dropped-error", "tests/weakened-assertion", "hedge/unverified"]
    assert (sample_repo.git("ls-files", "--stage"), sample_repo.git("rev-parse", "HEAD")) == old_state
    assert list(temporary_directory.iterdir()) == []
