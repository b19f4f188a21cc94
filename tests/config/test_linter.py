"""Rule selection, get_fingerprints, crash isolation and file roles in the linter."""

import json

import pytest
from sample_changes import LEAK, OTHER_TOKEN, SAFE, SILENT, SKIPPED, TEST, TOKEN, build_change, get_rule_ids, lint_edits

from gmlint import linter
from gmlint.config.policy import Policy
from gmlint.errors import GmlintError
from gmlint.secrets.scanner import scan_secrets


def get_fingerprints(report):
    return [finding.fingerprint for finding in report.findings]


def test_select_and_ignore_take_rules_and_families():
    edits = {"a.py": LEAK, "b.py": "# TODO: add tax\nRATE = 1\n"}
    assert get_rule_ids(lint_edits({}, edits).findings) == ["secret/token", "stub/unfinished-marker"]
    assert get_rule_ids(lint_edits({}, edits, select=["secret"]).findings) == ["secret/token"]
    assert get_rule_ids(lint_edits({}, edits, select=["hedge,stub/unfinished-marker"]).findings) == [
        "stub/unfinished-marker"
    ]
    assert get_rule_ids(lint_edits({}, edits, ignore=["secret/token"]).findings) == ["stub/unfinished-marker"]


@pytest.mark.parametrize(("name", "suggestion"), [("secrets", "`secret`"), ("skipped-test", "`tests/skipped-test`")])
def test_unknown_rule_is_rejected_with_a_suggestion(name, suggestion):
    with pytest.raises(GmlintError, match=suggestion):
        lint_edits({}, {}, select=[name])


def test_paths_limit_the_report_by_whole_names():
    change = build_change({}, {"a/x.py": LEAK, "ab/x.py": LEAK})
    change.reported_paths = ("a",)
    assert [finding.path for finding in linter.lint_change(change, Policy()).findings] == ["a/x.py"]


def test_fingerprint_depends_on_content_and_not_on_line_numbers():
    first = get_fingerprints(lint_edits({}, {"a.py": LEAK}))
    assert get_fingerprints(lint_edits({}, {"a.py": "import os\r\n\r\n" + LEAK})) == first
    assert get_fingerprints(lint_edits({}, {"a.py": LEAK.replace(TOKEN, OTHER_TOKEN)})) != first
    assert get_fingerprints(lint_edits({}, {"b.py": LEAK})) != first


def test_equal_findings_have_different_fingerprints():
    assert len(set(get_fingerprints(lint_edits({}, {"a.py": "# TODO: tax\nA = 1\n# TODO: tax\nB = 2\n"})))) == 2


def test_short_password_leaves_no_trace_in_another_rules_finding():
    reports = [
        lint_edits(
            {}, {"a.py": f'db_password = "{password}"\n# TODO: change {password} before release\n'}, select=["stub"]
        )
        for password in ("Tr0ub4dor&3", "Xk9$mQ2vLp7")
    ]
    (finding,) = reports[0].findings
    assert "Tr0ub4dor" not in json.dumps([finding.message, finding.new_lines, finding.fingerprint_key])
    assert get_fingerprints(reports[0]) == get_fingerprints(reports[1])


def test_finding_quotes_both_versions():
    weakened = TEST.replace(" == 3", "")
    (finding,) = lint_edits({"test_a.py": TEST}, {"test_a.py": weakened}).findings
    assert (finding.old_lines, finding.new_lines) == (TEST.splitlines()[1:], weakened.splitlines()[1:])


@pytest.fixture
def crashing_scanner(monkeypatch):
    def scan_or_crash(text, path):
        if path == "odd.py":
            raise KeyError(TOKEN)
        return scan_secrets(text, path)

    monkeypatch.delenv("GMLINT_DEBUG", raising=False)
    monkeypatch.setattr("gmlint.secrets.prefilter.scan_secrets", scan_or_crash)


@pytest.fixture
def crashing_token_rule(monkeypatch):
    monkeypatch.delenv("GMLINT_DEBUG", raising=False)
    monkeypatch.setattr("gmlint.rules.secret.token.TokenRule.check_file", lambda self, file_diff: 1 / 0)


def test_crash_in_one_rule_hides_no_other_rule_of_its_family(crashing_token_rule):
    report = lint_edits({}, {"a.py": f'{LEAK}db_password = "{OTHER_TOKEN[4:]}"\n'}, select=["secret"])
    assert [finding.rule for finding in report.findings] == ["secret/assigned-literal"]
    assert [(entry.path, entry.fatal) for entry in report.unchecked] == [("a.py", True)]


@pytest.mark.parametrize(
    ("config", "options"),
    [("", {"ignore": ["secret/token"]}), ("", {"select": ["secret/private-key"]}), ('"secret/token" = "off"', {})],
)
def test_disabled_rule_does_not_run(crashing_token_rule, config, options):
    report = lint_edits({"gmlint.toml": f"[rules]\n{config}\n"}, {"a.py": LEAK}, **options)
    assert (report.findings, report.unchecked) == ([], [])


def test_crash_on_one_file_hides_no_other_file(crashing_scanner):
    report = lint_edits({}, {"a.py": LEAK, "odd.py": "A = 1\n", "z.py": LEAK})
    assert [finding.path for finding in report.findings] == ["a.py", "z.py"]
    ((path, reason),) = [(entry.path, entry.reason) for entry in report.unchecked]
    assert path == "odd.py"
    assert "KeyError" in reason
    assert TOKEN not in reason


def test_crash_makes_the_verdict_incomplete(crashing_scanner, monkeypatch):
    assert lint_edits({}, {"odd.py": "A = 1\n"}).verdict == "incomplete"
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    with pytest.raises(KeyError):
        lint_edits({}, {"odd.py": "A = 1\n"})


def test_file_past_the_parsers_limit_is_unchecked():
    nested = "".join(" " * depth + "if a:\n" for depth in range(1, 600))
    report = lint_edits({"test_a.py": TEST}, {"test_a.py": f"def test_total():\n{nested}{' ' * 600}assert 'a'\n"})
    assert [(entry.path, entry.fatal) for entry in report.unchecked] == [("test_a.py", True)]


def test_code_that_turns_binary_is_unchecked_and_an_image_is_not():
    binary_content = bytes(range(256)).replace(b"\x01", b"\0" * 40)
    report = lint_edits(
        {"test_a.py": TEST, "a.png": binary_content}, {"test_a.py": binary_content, "a.png": binary_content * 2}
    )
    assert [(entry.path, entry.fatal) for entry in report.unchecked] == [("test_a.py", True)]


def test_unparsed_language_is_only_a_note():
    report = lint_edits({}, {"Cart.kt": "fun total() = 3\n"})
    assert ([entry.path for entry in report.unchecked], report.verdict) == (["Cart.kt"], "pass")


def test_generated_files_get_only_the_secret_rules():
    header = "# Code generated by a tool. DO NOT EDIT.\n"
    report = lint_edits({"a.py": header + SAFE}, {"a.py": header + SILENT + LEAK, "vendor/b.py": SILENT})
    assert get_rule_ids(report.findings) == ["secret/token"]


@pytest.mark.parametrize(
    ("edits", "renames"),
    [
        ({"a.py": "# @generated\n" + SILENT}, None),
        ({"b.py": "# @generated\n" + SILENT.replace("save", "keep")}, None),
        ({"a.py": SILENT, ".gitattributes": "a.py linguist-generated\n"}, None),
        ({"a.py": None, "a_pb2.py": SILENT}, {"a.py": "a_pb2.py"}),
    ],
)
def test_change_cannot_declare_a_file_generated(edits, renames):
    assert lint_edits({"a.py": SAFE}, edits, renames, select=["swallow"]).verdict == "block"


def test_bases_attributes_count_and_the_nearest_wins():
    old = {".gitattributes": "api/** linguist-generated\n", "api/own/.gitattributes": "*.py -linguist-generated\n"}
    report = lint_edits(old, {"api/a.py": SILENT, "api/own/b.py": SILENT})
    assert [finding.path for finding in report.findings] == ["api/own/b.py"]


def test_tracked_skip_blocks_only_in_an_agents_gate():
    edits = {"test_a.py": SKIPPED.replace("skip", 'skip(reason="https://github.com/shop/shop/issues/12")')}
    assert lint_edits({"test_a.py": TEST}, edits).counts["medium"] == 1
    assert lint_edits({"test_a.py": TEST}, edits, agent_gate=True).verdict == "block"


def test_report_notes_excluded_and_generated_files():
    config = {"gmlint.toml": 'exclude = ["old/"]\n'}
    report = lint_edits(config, {"old/a.py": SILENT, "old/b.py": SILENT, "vendor/c.py": SILENT})
    assert report.notes == [
        "Excluded by the config, so not checked: old/a.py and 1 more.",
        "Generated or vendored, so checked only for secrets: vendor/c.py.",
    ]
