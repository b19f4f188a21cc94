"""Inline waivers, stored waivers and `.secrets.baseline`."""

import json

import pytest
from sample_changes import LEAK, OTHER_TOKEN, SAFE, SILENT, SKIPPED, TEST, TOKEN, get_rule_ids, lint_edits

STRICT = {"gmlint.toml": 'profile = "strict"\n'}
TOKEN_WAIVER = "gmlint: allow secret/token -- rotated last year"
HANDLER_WAIVER = "gmlint: allow swallow/silent-handler -- the cache is optional"
LINE = LEAK.rstrip()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f"{LINE}  # {TOKEN_WAIVER}\n"),
        ("a.py", f"# {TOKEN_WAIVER}\r\n# noqa: E501\r\n{LINE}\r\n"),
        ("a.py", f"# {TOKEN_WAIVER.replace('--', chr(0x2014))}\n{LEAK}"),
        ("a.js", f"/* {TOKEN_WAIVER} */ const {LEAK}"),
        ("a.yml", f"# {TOKEN_WAIVER}\nkey: {TOKEN}\n"),
        ("a.md", f"<!-- {TOKEN_WAIVER} -->\nUse {TOKEN}\n"),
        ("a.py", f"{LINE}  # pragma: allowlist secret\n"),
        ("a.py", f"# pragma: allowlist nextline secret\n{LEAK}"),
        ("a.py", f"{LINE}  # godmode: allow-secret\n"),
        ("a.json", f'{{"key": "{TOKEN}", "note": "gitleaks:allow"}}\n'),
        ("a.py", SILENT.replace("Exception:", f"Exception:  # {HANDLER_WAIVER}")),
        ("a.py", SILENT.replace("pass", f"pass  # {HANDLER_WAIVER}")),
        ("a.py", SILENT.replace("    except", f"    # {HANDLER_WAIVER}\n    except")),
        ("a.py", SILENT.replace("pass", "pass  # godmode: swallow-ok")),
        ("a.py", SILENT.replace("pass", "pass  # godmode: swallow-ok the cache is optional")),
    ],
)
def test_new_marker_is_honoured_and_shown_unless_the_change_is_not_trusted(path, text):
    report = lint_edits({}, {path: text})
    assert (report.verdict, get_rule_ids(report.findings), len(report.waived)) == ("pass", ["guard/new-waiver"], 1)
    for untrusted_report in (lint_edits({}, {path: text}, agent_gate=True), lint_edits(STRICT, {path: text})):
        assert (untrusted_report.counts["high"], untrusted_report.waived) == (1, [])
        assert "guard/new-waiver" in get_rule_ids(untrusted_report.findings)


@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}  # gmlint: allow secret/token\n",
        f"{LINE}  # gmlint: allow secret/token -- ...\n",
        f"{LINE}  # gmlint: allow secret -- all of them\n",
        f"{LINE}  # gmlint: allow secret/private-key -- another rule\n",
        f"{LINE}  # godmode: swallow-ok another family\n",
        f"# {TOKEN_WAIVER}\nA = 1\n{LEAK}",
        f"A = 1  # {TOKEN_WAIVER}\n{LEAK}",
        f"{LEAK}# {TOKEN_WAIVER}\n",
        f"# pragma: allowlist secret\n{LEAK}",
        SILENT.replace("pass", "pass  # gmlint: allow swallow/silent-handler"),
        SILENT.replace("write(order)", f'write(order, "# {HANDLER_WAIVER}")'),
    ],
)
def test_inapplicable_marker_waives_nothing(text):
    report = lint_edits({}, {"a.py": text})
    assert (report.verdict, report.waived) == ("block", [])


def test_marker_in_the_base_always_applies_and_is_not_reported():
    old = STRICT | {"a.py": f'# {TOKEN_WAIVER}\nKEY = ""\n'}
    report = lint_edits(old, {"a.py": f"import os\n# {TOKEN_WAIVER}\n{LEAK}"}, agent_gate=True)
    assert (report.findings, [finding.reason for finding in report.waived]) == ([], ["rotated last year"])


def test_marker_covers_a_removed_assertion():
    test = TEST + "    assert total([]) == 0\n"
    report = lint_edits(
        {"test_a.py": test}, {"test_a.py": TEST + "    # gmlint: allow tests/removed-assertion -- moved\n"}
    )
    assert (report.verdict, get_rule_ids(report.waived)) == ("pass", ["tests/removed-assertion"])


def test_under_strict_a_change_of_markers_alone_passes():
    old = STRICT | {"a.py": "KEY = 1\n"}
    assert lint_edits(old, {"a.py": f"# {TOKEN_WAIVER}\nKEY = 1  # gitleaks:allow\n"}).verdict == "pass"
    assert lint_edits(old, {"a.py": f"# {TOKEN_WAIVER}\nKEY = 2\n"}).verdict == "block"


def test_waiver_cannot_hide_that_it_is_new():
    report = lint_edits({}, {"a.py": f"# gmlint: allow guard/new-waiver -- hush\n{LINE}  # {TOKEN_WAIVER}\n"})
    assert [(finding.rule, finding.line) for finding in report.findings if finding.severity == "medium"] == [
        ("guard/new-waiver", 2)
    ]


def test_reason_is_masked():
    report = lint_edits({}, {"a.py": f"{LINE}  # gmlint: allow secret/token -- {TOKEN} is revoked\n"})
    texts = [
        text
        for finding in (*report.findings, *report.waived)
        for text in (finding.reason, finding.message, *finding.new_lines)
    ]
    assert "is revoked" in report.waived[0].reason
    assert TOKEN[8:] not in "".join(texts)


def test_baseline_written_by_detect_secrets_applies(repo):
    key = "AKIA" + "Q7XN4ZRT" + "J2WVB6HM"
    repo.commit()
    repo.write({"a.py": f'{LEAK}AWS = "{key}"\nURL = "postgres://app:{"Xk9mQ2" + "vLp7Rt"}@db.shop.io/shop"\n'})
    assert len(repo.check().rules) == 3
    repo.git("add", "a.py")
    scan = repo.run("-m", "detect_secrets", "scan", "--no-verify", program="python")
    repo.write({".secrets.baseline": scan.out})
    result = repo.check()
    assert (result.status, result.rules, len(result.json["waived"])) == (0, ["guard/new-waiver"], 3)
    repo.commit()
    repo.write({"a.py": f'AWS = "{key[:-3]}ZZ4"\n', "b.py": LEAK.replace(TOKEN, OTHER_TOKEN)})
    assert repo.check().rules == ["secret/token", "secret/token"]


def allow_first_finding(repo, *scope):
    fingerprint = repo.check(*scope).json["findings"][0]["fingerprint"]
    assert repo.run("allow", fingerprint, "--reason", "agreed with Zoë").status == 0
    return fingerprint


@pytest.mark.parametrize("scope", [[], ["--staged"]])
def test_allow_takes_one_command_in_the_same_change(repo, scope):
    repo.commit({"test_a.py": TEST})
    repo.write({"test_a.py": SKIPPED})
    if scope:
        repo.git("add", "test_a.py")
        repo.write({"test_a.py": TEST})
    allow_first_finding(repo, *scope)
    result = repo.check(*scope)
    assert (result.status, result.rules) == (0, ["guard/new-waiver"])
    assert "agreed with Zoë" in result.json["findings"][0]["message"]
    assert [(finding["rule"], finding["reason"]) for finding in result.json["waived"]] == [
        ("tests/skipped-test", "agreed with Zoë")
    ]


def test_allow_takes_the_range_that_gave_the_fingerprint(repo):
    repo.commit({"test_a.py": TEST})
    repo.commit({"test_a.py": TEST.replace(" == 3", "")})
    arguments = ("allow", repo.check("HEAD~..HEAD").json["findings"][0]["fingerprint"], "--reason", "agreed")
    assert "give the same range" in repo.run(*arguments).err
    assert repo.run(*arguments, "HEAD~..HEAD").status == 0
    repo.commit()
    assert repo.check("HEAD~2..HEAD").rules == ["guard/new-waiver"]


def test_stored_waiver_survives_new_lines_and_covers_no_other_edit(repo):
    repo.commit({"test_a.py": TEST})
    repo.write({"test_a.py": TEST.replace("== 3", "> 2")})
    allow_first_finding(repo)
    repo.write({"test_a.py": "import os\n\n\n" + TEST.replace("== 3", "> 2")})
    assert repo.run().status == 0
    repo.write({"test_a.py": TEST.replace("== 3", "is not None")})
    assert repo.run().status == 1


def test_two_branches_each_add_a_waiver_without_a_conflict(repo):
    repo.commit({"a.py": SAFE, "b.py": SAFE})
    for name in "ab":
        repo.git("checkout", "-b", name, "main")
        repo.write({f"{name}.py": SILENT})
        allow_first_finding(repo)
        repo.commit()
    repo.git("merge", "--no-edit", "a")
    result = repo.check()
    assert (result.status, len(result.json["waived"])) == (0, 2)


def test_strict_honours_a_stored_waiver_once_it_is_in_the_base(repo):
    repo.commit(STRICT | {"a.py": SAFE})
    repo.write({"a.py": SILENT})
    allow_first_finding(repo)
    assert repo.run().status == 1
    assert repo.run("--staged").status == 0
    repo.git("commit", "-m", "Waive")
    assert repo.check().rules == []


def test_allow_rejects_invalid_arguments_without_writing(repo):
    repo.commit()
    repo.write({"a.py": LEAK, "gmlint.toml": 'mode = "observe"\n'})
    secret_fingerprint, guard_fingerprint = (finding["fingerprint"] for finding in repo.check().json["findings"])
    for arguments, expected_error in [
        ([secret_fingerprint, "0123456789ab", "--reason", "why"], "0123456789ab"),
        ([guard_fingerprint, "--reason", "why"], "cannot be waived"),
        (["a.py", "--reason", "why"], "a.py"),
        ([secret_fingerprint], "needs a reason"),
        ([secret_fingerprint, "--reason", "..."], "needs a reason"),
        ([], "--prune"),
    ]:
        result = repo.run("allow", *arguments)
        assert (result.status, expected_error in result.err) == (2, True), result
    assert not (repo.path / ".gmlint").exists()


def test_allow_stores_no_secret_and_follows_no_link(repo, tmp_path):
    repo.commit()
    repo.write({"a.py": LEAK})
    fingerprint = repo.check().json["findings"][0]["fingerprint"]
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".gmlint").symlink_to(tmp_path / "elsewhere")
    assert repo.run("allow", fingerprint, "--reason", "why").status == 2
    assert list((tmp_path / "elsewhere").iterdir()) == []
    (repo.path / ".gmlint").unlink()
    assert repo.run("allow", fingerprint, "--reason", f"{TOKEN} is revoked").status == 0
    assert TOKEN[8:] not in (repo.path / f".gmlint/waivers/{fingerprint}.json").read_text()


def test_stored_waiver_must_state_what_it_covers():
    (finding,) = lint_edits({}, {"a.py": LEAK}).findings
    valid_waiver = {"version": 1, "rule": "secret/token", "path": "a.py", "reason": "revoked"}

    def get_verdict(waiver, **options):
        edits = {"a.py": LEAK, f".gmlint/waivers/{finding.fingerprint}.json": json.dumps(waiver)}
        return lint_edits({}, edits, **options).verdict

    assert get_verdict(valid_waiver | {"a key of a later release": 1}) == "pass"
    assert get_verdict(valid_waiver, agent_gate=True) == "block"
    assert (
        get_verdict(valid_waiver | {"rule": "hedge/local-path"})
        == get_verdict(valid_waiver | {"path": "b.py"})
        == "block"
    )


def test_allow_with_a_path_waives_an_unchecked_file(repo):
    repo.commit({"src/a.py": SAFE})
    repo.write({"src/a.py": b"\0" * 64})
    assert repo.run().status == 2
    assert repo.run("allow", "a.py", "--reason", "encrypted on purpose", cwd="src").status == 0
    result = repo.check()
    assert (result.status, result.rules) == (0, ["guard/new-waiver"])
    assert "encrypted on purpose" in result.json["unchecked"][0]["reason"]


def test_prune_deletes_only_stale_waivers(repo):
    repo.commit({"test_a.py": TEST})
    repo.write({"test_a.py": TEST.replace("== 3", "> 2")})
    allow_first_finding(repo)
    repo.write({"a.py": LEAK})
    active_fingerprint = allow_first_finding(repo)
    assert repo.run("allow", "--prune").out == "No waiver is stale.\n"
    repo.commit({".gmlint/waivers/later.json": '{"version": 2}'})
    assert "tests/weakened-assertion" in repo.run("allow", "--prune").out
    assert {path.stem for path in (repo.path / ".gmlint/waivers").iterdir()} == {active_fingerprint, "later"}
    assert "later.json" in repo.run("--all").err
    repo.commit({".gmlint/waivers/later.json": None})
    assert repo.check("--all").rules == []


def test_protected_edit_can_be_waived_but_not_extended(repo):
    repo.commit({"gmlint.toml": 'protected = ["golden/"]\n', "golden/a.txt": "1\n2\n3\n"})
    repo.write({"golden/a.txt": b"1\r\n2\r\n3\r\n"})
    assert repo.check().rules == []
    repo.write({"golden/a.txt": "0\n2\n3\n"})
    allow_first_finding(repo)
    assert repo.run().status == 0
    repo.write({"golden/a.txt": "0\n2\n4\n"})
    assert repo.check().rules == ["guard/protected-file", "guard/new-waiver"]
