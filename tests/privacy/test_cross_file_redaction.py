"""A value that is recognised in one file or commit is redacted in the output about every other."""

import json
import random
import string

import pytest

from gmlint.report import FORMATS

GENERATOR = random.Random(3)
TOKEN = "ghp_" + "".join(GENERATOR.choices(string.ascii_letters + string.digits, k=36))
OLD_PASSWORD, NEW_PASSWORD = ("".join(GENERATOR.choices(string.ascii_letters + string.digits, k=15)) for _ in "ab")
HEX_KEY = "".join(GENERATOR.choices("0123456789abcdef", k=32))
IMPORTING_TEST = "from tests.creds import DB_PASSWORD\nfrom app import load\n\n\ndef test_load():\n    assert {}\n"
HANDLER = "def connect():\n    try:\n        open_database()\n    except Exception:  # {}\n        pass\n"


def assert_redacted(repo, rule, *values):
    for format in FORMATS:
        result = repo.run("check", "--format", format)
        assert rule in result.out, result
        assert [value for value in values if value in result.out + result.err] == [], result


def test_changed_constant_is_redacted_in_the_importing_test(repo):
    test = IMPORTING_TEST.format("load() == DB_PASSWORD")
    repo.commit({"tests/creds.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n', "tests/test_db.py": test})
    repo.write({"tests/creds.py": f'DB_PASSWORD = "{NEW_PASSWORD}"\n'})
    assert_redacted(repo, "tests/changed-expectation", OLD_PASSWORD, NEW_PASSWORD)


@pytest.mark.parametrize("padding_lines", [0, 3000], ids=["one-process", "forked"])
def test_value_in_an_unchanged_file_is_redacted(repo, padding_lines):
    test = IMPORTING_TEST.format("load() == DB_PASSWORD")
    repo.commit({"tests/creds.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n', "tests/test_db.py": test})
    repo.write({"tests/test_db.py": IMPORTING_TEST.format("load()"), "data.py": "size = 1\n" * padding_lines})
    assert_redacted(repo, "tests/weakened-assertion", OLD_PASSWORD)


@pytest.mark.parametrize(
    ("path", "template", "assertion", "weakened", "value"),
    [
        ("a.test.js", "test('a', () => {{\n  expect(cfg.apiKey).{};\n}});\n", "toBe('{}')", "toBeDefined()", HEX_KEY),
        ("test_a.py", "def test_a():\n    assert cfg.password{}\n", ' == "{}"', "", "swordfish"),
        ("test_a.py", "def test_a():\n    assert {}cfg['password']\n", '"{}" == ', "", "Tr0ub4dor&3"),
        ("test_a.py", "def test_a():\n    assert cfg.password{}\n", ' == "{}"', "", "90417#2865"),
    ],
    ids=["hex-key", "word", "reversed", "no-letters"],
)
def test_asserted_credential_is_redacted(repo, path, template, assertion, weakened, value):
    repo.commit({path: template.format(assertion.format(value))})
    repo.write({path: template.format(weakened)})
    assert_redacted(repo, "tests/weakened-assertion", value)


def test_words_and_digests_stay_readable(repo):
    repo.commit({"test_a.py": f"def test_a():\n    assert file.digest == '{HEX_KEY}'\n"})
    repo.write(
        {
            "test_a.py": "def test_a():\n    assert file.digest\n",
            "settings.py": 'DB_PASSWORD = "warehouse#4417"\nSECRET_KEY = "inventory"\n',
            "warehouse/inventory.py": HANDLER.format("the warehouse has no inventory"),
        }
    )
    output = repo.run("check").out
    assert "warehouse#4417" not in output
    for expected in (HEX_KEY, "warehouse/inventory.py", "the warehouse has no inventory"):
        assert expected in output


def test_argument_named_like_a_credential_redacts_nothing(repo):
    repo.commit({"test_a.py": "def test_a():\n    assert get_name('U_SECRET') == 'Alice'\n"})
    repo.write({"test_a.py": "def test_a():\n    assert get_name('U_SECRET')\n"})
    assert "== 'Alice'" in repo.run("check").out


def test_fingerprint_does_not_depend_on_other_files(repo):
    repo.commit({"test_a.py": f"def test_a():\n    assert load() == '{OLD_PASSWORD}'\n"})
    repo.write({"test_a.py": "def test_a():\n    assert load()\n"})
    [alone] = repo.check().json["findings"]
    repo.write({"settings.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n'})
    assert alone["fingerprint"] in [finding["fingerprint"] for finding in repo.check().json["findings"]]
    assert_redacted(repo, "tests/weakened-assertion", OLD_PASSWORD)


def test_token_in_a_path_is_redacted_and_waivable(repo):
    repo.commit()
    repo.write({f"{TOKEN}.py": HANDLER.format(""), f"{TOKEN}.c": "int size;\n"})
    assert_redacted(repo, "swallow/", TOKEN[4:])
    result = repo.run("allow", repo.check().json["findings"][0]["fingerprint"], "--reason", "the database is optional")
    assert len(repo.check().json["waived"]) == 1
    assert TOKEN[4:] not in result.out + repo.git("diff", "--cached")


def test_baseline_applies_to_a_redacted_path(repo):
    repo.commit({f"{TOKEN}.py": HANDLER.format("")})
    repo.run("baseline")
    repo.commit()
    assert TOKEN[4:] not in (repo.path / ".gmlint/baseline.json").read_text()
    assert len(repo.check("--all").json["waived"]) == 1


def test_fix_that_restores_a_secret_from_another_file_is_not_offered(repo):
    repo.commit({"test_a.py": f"def test_a():\n    assert load() == '{OLD_PASSWORD}'\n"})
    repo.write({"test_a.py": "def test_a():\n    assert load()\n"})
    assert '"fixes"' in repo.run("check", "--format", "sarif").out
    repo.write({"settings.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n'})
    assert '"fixes"' not in repo.run("check", "--format", "sarif").out


def test_token_in_a_note_of_a_clean_run_is_redacted(repo):
    repo.commit({"gmlint.toml": "exclude = ['data/']\n"})
    repo.write({f"data/{TOKEN}.txt": "text\n"})
    [note] = repo.check().json["notes"]
    assert "data/ghp_***" in note


def test_observe_log_and_hook_output_are_redacted(repo):
    repo.commit()
    payload = {"session_id": "one", "cwd": str(repo.path), "transcript_path": "t"}
    repo.run("hooks", "run", stdin=json.dumps(payload | {"hook_event_name": "SessionStart", "source": "startup"}))
    repo.write({f"{TOKEN}.py": HANDLER.format("")})
    output = repo.run("hooks", "run", stdin=json.dumps(payload | {"hook_event_name": "Stop"})).out
    (repo.path.parent / "observe.toml").write_text("mode = 'observe'\n")
    repo.check("--config", "../observe.toml")
    for text in (output, (repo.path / ".git/gmlint/observed.jsonl").read_text()):
        assert "ghp_***" in text
        assert TOKEN[4:] not in text


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_audit_redacts_a_value_from_another_commit(repo, format):
    base = repo.commit({"settings.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n'})
    repo.commit({"db.py": HANDLER.format("")}, message=f"Stop using {OLD_PASSWORD}")
    repo.commit({"settings.py": None})
    output = repo.run("audit", f"{base}..HEAD", "--format", format).out
    assert "Stop using" in output
    assert OLD_PASSWORD not in output


def test_value_read_by_a_tracing_worker_is_redacted(repo):
    def build_tests(comparison):
        tests = [f"def test_load_{index}():\n    assert load({index}){comparison}\n\n\n" for index in range(400)]
        return "from tests import creds\nfrom app import load\n\n\n" + "".join(tests)

    repo.commit(
        {
            "tests/creds.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n',
            "tests/test_db.py": build_tests(" == creds.DB_PASSWORD"),
        }
    )
    repo.write({"tests/test_db.py": build_tests("")})
    result = repo.check()
    assert result.status == 1
    assert OLD_PASSWORD not in result.out


@pytest.mark.parametrize("command", ["allow", "baseline"])
def test_stored_reason_is_redacted(repo, command):
    repo.commit({"app.py": ""})
    repo.run("baseline")
    repo.write({"settings.py": f'DB_PASSWORD = "{OLD_PASSWORD}"\n', "app.py": HANDLER.format("")})
    fingerprints = [finding["fingerprint"] for finding in repo.check().json["findings"] if finding["path"] == "app.py"]
    repo.run(command, *(fingerprints if command == "allow" else ()), "--reason", f"It fails with {OLD_PASSWORD}")
    stored = "".join(path.read_text() for path in (repo.path / ".gmlint").rglob("*.json"))
    assert "It fails with " + "*" * len(OLD_PASSWORD) in stored
