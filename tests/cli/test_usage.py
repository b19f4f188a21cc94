import os
import random
import subprocess
import sys
from importlib import import_module

import pytest

import gmlint
from gmlint import api
from gmlint.cli import run_cli
from gmlint.cli.commands import COMMANDS, OPTIONS, Options
from gmlint.cli.parser import is_revision_range, parse_arguments
from gmlint.errors import GmlintError


def test_options_are_read_in_any_form_and_order():
    options = parse_arguments(
        ["--project", "x", "quality", "a..b", "--select=stub,hedge", "src", "--select", "tests", "--", "-f"]
    )
    assert (options.name, options.arguments, options.trailing) == ("quality", ("a..b", "src"), ("-f",))
    assert (options.project, options.select) == ("x", ("stub", "hedge", "tests"))


@pytest.mark.parametrize(
    ("arguments", "attribute", "expected"),
    [
        (["--base", "rules"], "base", "rules"),
        (["--diff", "-"], "diff", "-"),
        (["-o", "report.txt"], "output", "report.txt"),
        (["-o=report.txt"], "output", "report.txt"),
        (["allow", "--reason=-x"], "reason", "-x"),
        (["allow", "--reason", "--all is slow"], "reason", "--all is slow"),
        (["hooks", "--host", "claude", "run"], "name", "hooks run"),
        (["prove", "--", "pytest", "--", "--help"], "trailing", ("pytest", "--", "--help")),
        (["help", "rules"], "name", "rules"),
        (["-V"], "version", True),
    ],
)
def test_values_are_not_parsed_as_commands_or_options(arguments, attribute, expected):
    assert getattr(parse_arguments(arguments), attribute) == expected


@pytest.mark.parametrize("arguments", [[], ["--staged"], ["main..HEAD"], ["src/app.py"], ["--", "rules"]])
def test_the_default_command_is_check(arguments):
    assert parse_arguments(arguments).name == "check"


@pytest.mark.parametrize(
    ("word", "expected"),
    [("a..b", True), ("origin/a...b", True), ("..b", True), ("a..", True), ("..", False), ("../a", False)],
)
def test_a_range_is_distinguished_from_a_path(word, expected):
    assert is_revision_range(word) is expected


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("chek", "Did you mean `check`?"),
        ("HEAD", "`--base HEAD`"),
        ("--stagd", "Did you mean `--staged`?"),
        ("--stag", "unknown option `--stag`"),
        ("-output report.txt", "Did you mean `--output`?"),
        ("--help=yes", "`--help` takes no value"),
        ("-o", "`--output` needs a value"),
        ("--format jsn", "Did you mean `json`?"),
        ("--fail-on", "--fail-on high|medium|low|advisory|never"),
        ("--base --staged", "`--base` needs a value"),
        ("--select ,", "`--select` needs a value"),
        ("--staged=no", "takes no value"),
        ("rules --staged", "has no option `--staged`"),
        ("explain", "needs RULE"),
        ("demo extra", "does not take the argument `extra`"),
        ("hooks", "`hooks wire`"),
        ("--diff missing.patch", "cannot read the patch"),
        ("--select stubs", "stub"),
        ("--staged --all", "different scopes"),
        ("nowhere..HEAD", "nowhere"),
        ("check missing.py", "missing.py"),
        ("--output missing/report.txt", "cannot write"),
    ],
)
def test_bad_usage_is_status_2_with_cause_and_remedy(sample_repo, monkeypatch, capsys, arguments, expected_text):
    monkeypatch.chdir(sample_repo.path)
    assert run_cli(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert expected_text in err
    assert out == ""
    assert err.startswith("gmlint: error: ")
    assert "\n  help: " in err


def test_random_arguments_parse_or_are_rejected():
    words = [*OPTIONS, *" ".join(COMMANDS).split(), "--", "-", "", "=", "--=", "a..b", "json", "help", "\udcff", "-h"]
    generator, outcomes = random.Random(1), set()
    for _ in range(3000):
        try:
            outcomes.add(type(parse_arguments(generator.choices(words, k=generator.randrange(5)))))
        except GmlintError:
            outcomes.add(GmlintError)
    assert outcomes == {Options, GmlintError}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_a_module(name, capsys):
    assert run_cli([*name.split(), "--help"]) == 0
    out = capsys.readouterr().out
    assert f"Usage: gmlint {name}" in out
    assert [flag for flag in COMMANDS[name].options if flag not in out] == []
    assert callable(import_module(f"gmlint.cli.{COMMANDS[name].module}").run_command)


@pytest.mark.parametrize("program", ["gmlint", "godmode"])
def test_both_names_run(cli, program):
    assert cli("--version", program=program).out == f"gmlint {gmlint.__version__}\n"


def test_a_usage_error_in_a_hook_does_not_mean_block(cli):
    result = cli("hooks", "run", "--nonsense")
    assert result.status == 1
    assert "--nonsense" in result.err


def test_outside_a_repository_is_status_2(cli):
    result = cli()
    assert (result.status, result.out) == (2, "")
    assert "git repository" in result.err


def test_an_unexpected_error_is_status_2_and_quotes_nothing(monkeypatch, capsys):
    monkeypatch.setattr(api.scopes, "start_reading_change", lambda **_: int("a line of the user's"))
    assert run_cli([]) == 2
    err = capsys.readouterr().err
    assert "ValueError at gmlint/api.py:" in err
    assert "a line of" not in err


def test_an_error_shows_neither_control_characters_nor_secrets(sample_repo):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkLMNOPQRSTUV0123456789", k=36))
    result = sample_repo.run("check", f"a\x1b[2J\n::error::{token}")
    assert result.status == 2
    assert "a\\x1b[2J" in result.err
    assert token[8:] not in result.err
    assert not any(line.strip().startswith("::") for line in result.err.split("\n"))


@pytest.mark.parametrize("command", [("gmlint",), ("python", "-m", "gmlint")])
def test_no_module_of_the_working_directory_is_imported(sample_repo, command):
    sample_repo.commit(
        {f"{name}.py": "raise SystemExit(77)\n" for name in ("json", "__future__", "bisect", "tree_sitter", "textwrap")}
    )
    sample_repo.add_silent_handler()
    assert sample_repo.run(*command[1:], program=command[0]).status == 1


def test_a_closed_pipe_changes_no_verdict(sample_repo):
    sample_repo.add_silent_handler()
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run(
        [sys.executable, "-m", "gmlint"], cwd=sample_repo.path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (process.returncode, process.stderr) == (1, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_cannot_be_written_is_status_2(sample_repo):
    with open("/dev/full", "wb") as full:
        assert (
            subprocess.run([sys.executable, "-m", "gmlint"], cwd=sample_repo.path, stdout=full, stderr=full).returncode
            == 2
        )


def test_a_console_that_is_not_utf8_gets_escapes_and_programs_get_utf8(sample_repo):
    sample_repo.add_silent_handler("注文.py")
    cp1252_env = {"PYTHONIOENCODING": "cp1252"}
    assert "\\u6ce8\\u6587.py" in sample_repo.run(env=cp1252_env).out
    assert sample_repo.run("--format", "editor", env=cp1252_env).out.startswith("注文.py:")


@pytest.mark.parametrize(
    ("command", "families"),
    [
        ("check", {"tests", "swallow", "hedge"}),
        ("quality", {"tests", "swallow", "hedge"}),
        ("integrity", {"tests"}),
        ("swallow", {"swallow"}),
        ("claim --scan", {"hedge"}),
        ("egress --staged", set()),
    ],
)
def test_a_preset_selects_its_families(sample_repo, command, families):
    sample_repo.add_silent_handler()
    sample_repo.weaken_assertion()
    sample_repo.add_hedge_comment()
    sample_repo.git("add", "--all")
    assert {rule.split("/")[0] for rule in sample_repo.run(*command.split(), "--format=json").rules} == families


def test_minimality_needs_no_deep(sample_repo):
    sample_repo.write(
        {"cart.py": "def total(prices):\n    return sum(prices)\n\n\ndef _spare(a, b):\n    return a * b + 1\n"}
    )
    assert "minimal/unused-symbol" in sample_repo.run("minimality", "--format=json").rules


def test_the_exit_status_follows_fail_on(sample_repo):
    sample_repo.add_hedge_comment()
    assert [sample_repo.run("--fail-on", level).status for level in ("high", "advisory", "never")] == [0, 1, 0]


def test_an_unchecked_file_is_status_2_unless_a_finding_blocks(sample_repo):
    sample_repo.write({"huge.py": "x = 1\n" * 3_000_000})
    result = sample_repo.check()
    assert (result.status, result.json["verdict"]) == (2, "incomplete")
    assert "could not check huge.py" in result.err
    assert "gmlint allow PATH" in result.err
    sample_repo.add_silent_handler()
    result = sample_repo.run()
    assert result.status == 1
    assert "not checked: huge.py" in result.out


def test_option_value_may_start_with_a_dash(repo):
    repo.commit()
    assert repo.run("--staged", "--format", "json", "--output", "-report.json").status == 0
    assert '"verdict": "pass"' in (repo.path / "-report.json").read_text()
