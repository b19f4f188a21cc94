import json
import random
import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from gmlint.findings import Finding, Report, Scope, Span, Unchecked
from gmlint.report import FORMATS, render, text
from gmlint.report.style import Style

PATH = "tests/test_cart.py"


def make_finding(message="`test_total` no longer asserts the total", path=PATH, new="    assert total", **keywords):
    span, before = Span(path, 10, 5, 10, len(new) + 1), Span(path, 9, 5, 9, 22)
    finding = Finding("tests/weakened-assertion", "high", span, message, fingerprint_key="", before=before, **keywords)
    finding.remedy, finding.fingerprint = "Restore the assertion.", "3f9c1b7a52d0"
    finding.old_lines, finding.new_lines, finding.added_line_numbers = ["    assert total == 3"], [new], [10]
    return finding


def make_report(*findings, files=3, waived=(), unchecked=(), notes=()):
    scope = Scope("a1b2c3d4e5" * 4, "worktree", files, "the work tree against main")
    return Report(scope, list(findings), list(waived), list(unchecked), list(notes), "high")


def test_text_shows_both_versions_and_ends_with_what_was_compared():
    assert render(make_report(make_finding()), "text") == (
        "error[tests/weakened-assertion]: `test_total` no longer asserts the total\n"
        "  --> tests/test_cart.py:10:5\n"
        "   |\n"
        " 9 -     assert total == 3\n"
        "10 +     assert total\n"
        "   |     ^^^^^^^^^^^^\n"
        "   = help: Restore the assertion.\n"
        "   = fingerprint: 3f9c1b7a52d0\n"
        "\n"
        "For examples, run `gmlint explain tests/weakened-assertion`.\n"
        'To accept a finding that is intended, run `gmlint allow FINGERPRINT --reason "..."`.\n'
        "\n"
        "Blocked: 1 error.\n"
        "Checked 3 files: the work tree against main (base a1b2c3d4e5).\n"
    )


def test_a_removal_quotes_only_the_removed_lines():
    output = render(make_report(make_finding(tags=("removal",))), "text")
    assert "   |\n 9 -     assert total == 3\n   = help" in output


def test_a_line_that_the_change_did_not_write_has_no_plus(repo):
    handler = "def save(store):\n    try:\n        store.write()\n    except Exception:\n        store.undo()\n"
    repo.commit({"a.py": handler + "        raise\n"})
    repo.write({"a.py": handler})
    out = repo.run().out
    assert " 6 -         raise\n" in out
    assert not re.search(r"\d \+ ", out)


def test_carets_allow_for_tabs_and_wide_letters():
    finding = make_finding(new="\t名前 = bad")
    finding.column = 7
    assert "10 +     名前 = bad\n   |            ^^^\n" in render(make_report(finding), "text")


def test_a_long_line_is_truncated_around_the_finding():
    finding = make_finding(new="a" * 5000 + "HERE" + "b" * 5000)
    finding.column, finding.end_column = 5001, 5005
    code, carets = render(make_report(finding), "text").split("\n")[4:6]
    assert len(code) < 200
    assert (carets.index("^"), carets.count("^")) == (code.index("HERE"), 4)


def test_an_empty_change_is_not_called_a_pass():
    expected = "There is nothing to check: no file changed in the work tree against main (base a1b2c3d4e5).\n"
    assert render(make_report(files=0), "text") == expected


def test_the_novice_profile_explains_more(sample_repo):
    sample_repo.add_silent_handler()
    assert "= why:" not in sample_repo.run().out
    sample_repo.write({"gmlint.toml": 'profile = "novice"\n'})
    assert "= why:" in sample_repo.run("--config", "gmlint.toml").out


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_location_rule_and_scope_and_is_repeatable(sample_repo, format):
    sample_repo.add_silent_handler()
    result = sample_repo.run("--format", format)
    assert result.status == 1
    assert "orders.py" in result.out
    assert "swallow/silent-handler" in result.out
    assert "the work tree against" in result.out + result.err
    written = sample_repo.run("--format", format, "--output", "../report")
    assert (written.status, written.out) == (1, "")
    assert (sample_repo.path / "../report").read_bytes() == result.out.encode()


@pytest.mark.parametrize("format", ["text", "json", "sarif", "github", "markdown"])
def test_what_was_left_unchecked_is_in_the_report(format):
    unchecked = [Unchecked("big.py", "too large"), Unchecked("a.kt", "not parsed", fatal=False)]
    output = render(make_report(unchecked=unchecked, notes=["A note"]), format)
    assert [word for word in ("big.py", "too large", "a.kt", "A note") if word not in output] == []
    assert "incomplete" in output.lower()


def test_json_has_the_documented_schema():
    data = json.loads(render(make_report(make_finding()), "json"))
    assert (data["schema"], data["verdict"]) == (1, "block")
    assert data["counts"] == {"high": 1, "medium": 0, "low": 0, "advisory": 0}
    assert data["findings"] == [
        {
            "rule": "tests/weakened-assertion",
            "severity": "high",
            "path": PATH,
            "line": 10,
            "column": 5,
            "end_line": 10,
            "end_column": 17,
            "message": "`test_total` no longer asserts the total",
            "remedy": "Restore the assertion.",
            "before": {"path": PATH, "line": 9},
            "fingerprint": "3f9c1b7a52d0",
        }
    ]


def test_editor_is_one_line_for_each_finding():
    assert (
        render(make_report(make_finding("two\nlines")), "editor")
        == f"{PATH}:10: error: two\\nlines [tests/weakened-assertion]\n"
    )
    assert render(make_report(notes=["A note"]), "editor") == ""


def test_sarif_meets_githubs_requirements():
    path = "tests/naïve #1 [a]%.py"
    log = json.loads(render(make_report(make_finding("`{0}` lost [a](1)", path), waived=[make_finding()]), "sarif"))
    [run] = log["runs"]
    [result] = run["results"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert log["$schema"].endswith("2.1.0.json")
    for rule in run["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help")), rule
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["message"]["text"] == "`{{0}}` lost \\[a\\](1). Restore the assertion."
    assert result["partialFingerprints"] == {"gmlint/v1": "3f9c1b7a52d0"}
    location = result["locations"][0]["physicalLocation"]
    assert location["region"] == {"startLine": 10, "startColumn": 5, "endLine": 10, "endColumn": 17}
    assert re.fullmatch(r"[\w/.%]+", location["artifactLocation"]["uri"], re.ASCII)
    assert unquote(location["artifactLocation"]["uri"]) == path


def test_sarif_keeps_a_warnings_level_and_an_empty_list_of_results():
    finding = make_finding()
    finding.severity = "medium"
    assert json.loads(render(make_report(finding), "sarif"))["runs"][0]["results"][0]["level"] == "warning"
    assert json.loads(render(make_report(), "sarif"))["runs"][0]["results"] == []


def test_github_escapes_properties_and_message():
    first = render(make_report(make_finding("100% gone", "a,b::c.py")), "github").split("\n")[0]
    assert first == (
        "::error file=a%2Cb%3A%3Ac.py,line=10,endLine=10,col=5,endColumn=17,title=tests/weakened-assertion"
        "::100%25 gone%0ARestore the assertion.%0Aa,b::c.py:10 [tests/weakened-assertion] 3f9c1b7a52d0"
    )


def test_gitlab_is_a_code_quality_report():
    assert json.loads(render(make_report(make_finding("Gone")), "gitlab")) == [
        {
            "description": "Gone [tests/weakened-assertion]",
            "check_name": "tests/weakened-assertion",
            "fingerprint": "3f9c1b7a52d0",
            "severity": "critical",
            "location": {"path": PATH, "lines": {"begin": 10}},
        }
    ]


@pytest.mark.parametrize("format", ["github", "sarif"])
def test_a_removal_reaches_the_job_summary(sample_repo, tmp_path, format):
    summary_path = tmp_path / "summary.md"
    summary_path.write_text("An earlier command's summary.\n")
    sample_repo.write({"tests/test_cart.py": None})
    assert sample_repo.run("--format", format, env={"GITHUB_STEP_SUMMARY": str(summary_path)}).status == 1
    assert summary_path.read_text().startswith("An earlier command's summary.\n")
    assert "\n- def test_total():\n" in summary_path.read_text()


def test_sarif_stays_within_what_github_accepts(monkeypatch):
    monkeypatch.setattr("gmlint.report.sarif._MAX_RESULTS", 2)
    output = render(make_report(*[make_finding()] * 3), "sarif")
    assert len(json.loads(output)["runs"][0]["results"]) == 2
    assert "Only the worst 2 of 3 findings" in output


def test_markdown_puts_only_special_words_in_code_spans():
    assert "(2.5%) in `main..HEAD`." in render(make_report(notes=["Few (2.5%) in main..HEAD."]), "markdown")


def test_markdown_stays_within_the_size_of_a_job_summary():
    output = render(make_report(*[make_finding()] * 5000), "markdown")
    assert len(output.encode()) < 1 << 20
    assert re.search(r"And [\d,]+ more", output)


SPECIAL_FRAGMENTS = [
    *(
        "\x1b[2J",
        "\r",
        "\n",
        "\x07",
        "\x7f",
        "\x9b",
        "\u202e",
        "\u2028",
        "\udcff",
        "\t",
        " ",
        " " * 70,
        "::",
        "::error::",
    ),
    *("##[", "#", "%0A", "`", "``", "```", "~~~", "<img src=x>", "<!--", "![a](b)", "[a](b)", "*", "_", "\\", "word"),
    *("@user", "http://example.com", "&lt;", "|", "(", '"'),
]


def generate_adversarial_reports():
    generator = random.Random(7)
    for _ in range(300):
        message, path, new_line, old_line = (
            "".join(generator.choices(SPECIAL_FRAGMENTS, k=generator.randint(1, 7))) for _ in range(4)
        )
        finding = make_finding(message, path, new_line)
        finding.old_lines, finding.remedy, finding.reason, finding.added_line_numbers = (
            [old_line],
            old_line,
            new_line,
            [],
        )
        report = make_report(finding, waived=[finding], unchecked=[Unchecked(path, message)], notes=[old_line])
        report.scope.description = message
        yield report


@pytest.mark.parametrize("format", [*FORMATS, "wrapped"])
def test_repository_text_is_escaped_for_a_terminal_or_a_ci_log(format):
    for report in generate_adversarial_reports():
        output = text.render(report, Style(False, 60)) if format == "wrapped" else render(report, format)
        assert output.replace("\n", "").isprintable(), output
        assert "##[" not in output
        commands = [line for line in output.split("\n") if line.strip().startswith("::")]
        assert len(commands) == (2 if format == "github" else 0), output


def test_repository_text_is_escaped_for_markdown():
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for report in generate_adversarial_reports():
        html = parser.render(render(report, "markdown"))
        assert set(re.findall(r"<([^\s>/]+)", html)) == {"h2", "p", "ul", "li", "strong", "code", "pre"}, html
        assert (html.count("<strong>"), html.count("<pre>"), html.count("<li>")) == (2, 1, 2), html
        assert not re.search("@|://|#", re.sub(r"(?s)<code.*?</code>", "", html)), html
