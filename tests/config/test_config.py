import os
import subprocess
import sys

import pytest
from sample_changes import LEAK, SAFE, SILENT, SKIPPED, TEST, get_rule_ids, lint_edits

from gmlint.errors import GmlintError

GODMODE = ".godmode-authorization-policy.json"
RELAXED_POLICIES = [
    {"gmlint.toml": 'exclude = ["a.py"]\n'},
    {"gmlint.toml": 'fail-on = "never"\n'},
    {"gmlint.toml": 'mode = "observe"\n'},
    {"gmlint.toml": '[rules]\n"secret/token" = "off"\n'},
    {"gmlint.toml": '[rules]\nsecret = "low"\n'},
    {"pyproject.toml": '[tool.gmlint]\nexclude = ["*.py"]\n'},
    {"pyproject.toml": '[tool]\ngmlint = {mode = "observe"}\n'},
    {"pyproject.toml": '[tool]\ngmlint.mode = "observe"\n'},
    {GODMODE: '{"gate_mode": "observe"}'},
]


@pytest.mark.parametrize("policy", RELAXED_POLICIES)
def test_looser_policy_applies_only_from_the_base(policy):
    assert lint_edits(policy, {"a.py": LEAK}).verdict == "pass"
    report = lint_edits({}, {"a.py": LEAK, **policy})
    assert (report.verdict, get_rule_ids(report.findings)) == ("block", ["secret/token", "guard/weakened-policy"])


@pytest.mark.parametrize("policy", RELAXED_POLICIES)
def test_tighter_policy_applies_at_once_except_in_an_agents_gate(policy):
    edits = {"a.py": LEAK, **dict.fromkeys(policy)}
    assert get_rule_ids(lint_edits(policy, edits).blocking) == ["secret/token"]
    assert lint_edits(policy, edits, agent_gate=True).verdict == "pass"


def test_declared_tests_are_guarded_at_once_and_hide_nothing():
    old = {"checks/cart.py": TEST, "shop/a.py": "def total(items):\n    return sum(items)\n"}
    edits = {"checks/cart.py": SKIPPED, "shop/a.py": "def total(items):\n    raise NotImplementedError\n"}
    report = lint_edits(old, edits | {"gmlint.toml": 'tests = ["checks/", "shop/"]\n'})
    assert {"tests/skipped-test", "stub/gutted-function"} <= set(get_rule_ids(report.blocking))


def test_moving_across_an_exclusion_is_adding_or_deleting():
    config = {"gmlint.toml": 'exclude = ["attic/"]\n'}
    moved_out = lint_edits(
        config | {"attic/a.py": SILENT}, {"attic/a.py": None, "a.py": SILENT}, {"attic/a.py": "a.py"}
    )
    assert get_rule_ids(moved_out.blocking) == ["swallow/silent-handler"]
    old = config | {"test_a.py": TEST, "shop.py": "def total(items):\n    return sum(items)\n"}
    moved_in = lint_edits(old, {"test_a.py": None, "attic/test_a.py": TEST}, {"test_a.py": "attic/test_a.py"})
    assert get_rule_ids(moved_in.blocking) == ["tests/removed-test"]


def test_rules_entry_wins_over_its_familys_and_select_over_both():
    config = {"gmlint.toml": '[rules]\nsecret = "off"\n"secret/token" = "low"\n"stub/unfinished-marker" = "off"\n'}
    edits = {"a.py": LEAK + "# TODO: tax\n"}
    assert [(finding.rule, finding.severity) for finding in lint_edits(config, edits).findings] == [
        ("secret/token", "low")
    ]
    assert get_rule_ids(lint_edits(config, edits, select=["stub/unfinished-marker"]).findings) == [
        "stub/unfinished-marker"
    ]


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ('fail_on = "low"', "`fail-on`"),
        ('profile = "stirct"', "`strict`"),
        ("mode = 3", "enforce, observe"),
        ('exclude = "vendor/"', "list of strings"),
        ('exclude = ["[z-a]"]', "invalid pattern"),
        ("exclude = ['vendor\\']", "invalid pattern"),
        ('[rules]\n"hedge/local-pth" = "off"', "`hedge/local-path`"),
        ('[rules]\nhedge = "of"', "`off`"),
        ('[rules]\nmode = "observe"', "above the `rules` heading"),
        ('[tool.gmlint]\nmode = "observe"', "needs no"),
        ('protected = ["./tests/"]', "not `./`"),
        ("exclude = ['tests\\unit']", "`/` between directories"),
        ('ignore = ["hedge"]', "The keys are profile"),
        ('[rules]\nhedge/local-path = "off"', "quotes included"),
        ('[rules.hedge]\nlocal-path = "off"', "quotes included"),
        ('[rules]\n"stub/local-paths" = "off"', "`hedge/local-path`"),
        ("[rules]\nhedge = false", "not a string"),
        ("version = 2", "Upgrade"),
        ("mode = observe", "not valid TOML"),
    ],
)
def test_bad_config_is_rejected_with_its_remedy(text, expected_text):
    for old, edits in (({"gmlint.toml": text}, {"a.py": SAFE}), ({}, {"gmlint.toml": text})):
        with pytest.raises(GmlintError) as error:
            lint_edits(old, edits)
        assert expected_text in str(error.value)
        assert "gmlint.toml" in error.value.cause


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_config_with_bom_and_crlf(encoding):
    config = '# Café\r\nexclude = ["données/"]\r\n'.encode(encoding)
    assert lint_edits({"gmlint.toml": config}, {"données/a.py": LEAK}).findings == []


def test_config_fix_is_checked_with_the_defaults():
    report = lint_edits({"gmlint.toml": "mode = observe"}, {"gmlint.toml": 'mode = "observe"', "a.py": LEAK})
    assert report.verdict == "block"
    assert "repairs" in report.notes[0]


def test_agent_cannot_escape_by_breaking_the_config():
    report = lint_edits({}, {"gmlint.toml": "[", "a.py": LEAK}, agent_gate=True)
    assert get_rule_ids(report.findings) == ["secret/token", "guard/weakened-policy"]


@pytest.mark.parametrize(
    ("name", "strict"),
    [("gmlint.toml", 'profile = "strict"\n'), ("pyproject.toml", '[tool.gmlint]\nprofile = "strict"\n')],
)
def test_strict_profile_allows_a_policy_only_change(name, strict):
    looser = {name: strict + 'exclude = ["a.py"]\n'}
    alone = lint_edits({name: strict}, looser)
    assert (alone.verdict, get_rule_ids(alone.findings)) == ("pass", ["guard/weakened-policy"])
    assert lint_edits({name: strict}, looser | {"b.py": "A = 1\n"}).verdict == "block"


def test_config_option_overrides_the_repository(repo):
    repo.commit({"gmlint.toml": "broken ="})
    repo.write({"a.py": LEAK, "../mine.toml": 'exclude = ["a.py"]\n'})
    assert repo.run().status == 2
    assert repo.run("--config", "../mine.toml").status == 0
    assert repo.run("--config", os.devnull).status == 1
    missing = repo.run("--config", "none.toml")
    assert (missing.status, "none.toml" in missing.err) == (2, True)


def test_installed_command_reads_policy_from_the_base(repo):
    repo.commit({"a.py": SAFE})
    repo.write({"a.py": SILENT, "gmlint.toml": 'exclude = ["a.py"]\n'})
    for scope in ([], ["--all"]):
        result = repo.check(*scope)
        assert (result.status, result.rules[1:]) == (1, ["guard/weakened-policy"])
    repo.commit({"a.py": SAFE})
    repo.write({"a.py": SILENT})
    assert [repo.check(*scope).rules for scope in ([], ["--all"])] == [[], []]


def test_novice_profile_explains_more(repo):
    repo.commit()
    repo.write({"a.py": LEAK})
    assert "why:" not in repo.run().out
    repo.write({"gmlint.toml": 'profile = "novice"\n'})
    assert "why:" in repo.run().out


def test_run_loads_no_parser_that_its_policy_does_not_need(repo):
    def list_loaded_parsers():
        # A checkout always loads tomllib for its rule data, so look for the module that parses the config with it.
        modules = {"gmlint.config.schema", "pathspec"}
        code = f"import sys, gmlint; gmlint.check(select='guard'); print(*{modules} & set(sys.modules))"
        return subprocess.check_output([sys.executable, "-c", code], cwd=repo.path, text=True).split()

    repo.commit(
        {
            "pyproject.toml": '[project]\ndependencies = ["gmlint>=0.1"]\n',
            ".gitattributes": "dist/** linguist-generated",
        }
    )
    repo.write({"a.py": "A = 1\n"})
    assert list_loaded_parsers() == []
    repo.commit({"gmlint.toml": 'exclude = ["attic/"]\n'})
    repo.write({"a.py": "A = 2\n"})
    assert list_loaded_parsers() == ["gmlint.config.schema"]
