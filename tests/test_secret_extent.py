"""A credential is detected and redacted whole, whatever its punctuation and length."""

import random
import string

import pytest

ALPHANUMERIC = string.ascii_letters + string.digits
GENERATOR_SYMBOLS = "!@#$%^&*;,<>?+="
# A value with many separators or brackets resembles a name or a template, quoted or not.
ALL_SYMBOLS = "!#$%&()*+,-./:;<=>?@[]^_{|}~"


def generate_text(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def check_file(repo, path, text):
    repo.commit()
    repo.write({path: text})
    return repo.check()


@pytest.mark.parametrize(
    ("path", "template"),
    [(".env", "DB_PASSWORD={}\n"), ("config.yml", "  password: {}\n"), ("settings.py", 'DB_PASSWORD = "{}"\n')],
)
@pytest.mark.parametrize(("symbols", "minimum_blocked"), [(GENERATOR_SYMBOLS, 100), (ALL_SYMBOLS, 77)])
def test_random_passwords_are_blocked_and_redacted_whole(repo, path, template, symbols, minimum_blocked):
    passwords = [generate_text(20, ALPHANUMERIC + symbols, seed) for seed in range(100)]
    repo.commit()
    repo.write({f"service{index}/{path}": template.format(password) for index, password in enumerate(passwords)})
    result = repo.check()
    findings = result.json["findings"]
    assert sum(finding["severity"] == "high" for finding in findings) >= minimum_blocked
    assert {finding["end_column"] - finding["column"] for finding in findings} == {20}
    output = result.out + repo.run("check").out
    assert [password for password in passwords if password[:5] in output or password[-5:] in output] == []


@pytest.mark.parametrize("length", [27, 120, 300])
@pytest.mark.parametrize("version", ["", ".01"])
def test_routable_gitlab_token_is_redacted_with_its_suffix(repo, length, version):
    body, checksum = generate_text(length), generate_text(9, string.ascii_lowercase + string.digits, 1)
    result = check_file(repo, "deploy.py", f'connect("glpat-{body}{version}.{checksum}")\n')
    assert (result.status, result.rules) == (1, ["secret/token"])
    output = result.out + repo.run("check").out
    assert checksum not in output
    assert body[-8:] not in output


@pytest.mark.parametrize(
    ("template", "length", "rule"),
    [
        ("index = https://aws:{}@packages.acme.io/simple", 1500, "url-password"),
        ("curl " + "-H 'Accept: text/plain' " * 20 + "-u deploy:{} https://acme.io", 24, "url-password"),
        ('api_token = "{}"', 5000, "assigned-literal"),
        ("send eyJ" + generate_text(30, seed=1) + ".eyJ{}." + generate_text(43, seed=2), 5000, "token"),
    ],
    ids=["url", "command", "literal", "jwt"],
)
def test_long_credential_is_detected(repo, template, length, rule):
    result = check_file(repo, "deploy.sh", template.format(generate_text(length)) + "\n")
    assert result.rules == [f"secret/{rule}"]


@pytest.mark.parametrize(
    ("template", "severity"),
    [
        ('poller = Poller(sample_rate=0.25, auth="{}")', "high"),
        ('invalidate_cache("{}")', "high"),
        ('invalidation_token = "{}"', "high"),
        ('expired_token: str = "{}"', "medium"),
    ],
)
def test_only_the_assigned_name_lowers_a_token(repo, template, severity):
    result = check_file(repo, "poller.py", template.format("ghp_" + generate_text(36)) + "\n")
    assert [finding["severity"] for finding in result.json["findings"]] == [severity]


def test_asserted_password_without_letters_is_checked(repo):
    template = "def test_login():\n    assert user.password {}\n"
    repo.commit({"test_login.py": template.format('== "20481024"')})
    repo.write({"test_login.py": template.format("is not None")})
    assert repo.check().rules == ["tests/weakened-assertion"]
