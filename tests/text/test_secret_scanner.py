import random
import string

import pytest

from gmlint import linter
from gmlint.config.policy import Policy
from gmlint.data import load_table
from gmlint.secrets.scanner import scan_secrets
from gmlint.vcs.change import build_in_memory_change

ALPHANUMERIC = string.ascii_letters + string.digits
#: The text after the first prefix of each detect-secrets format. A number is a count of random characters.
PLUGIN_TOKEN_PARTS = {
    "AccountKey=": (86, "=="),
    "ghp_": (36,),
    "pypi-AgE": ("IcHlwaS5vcmc", 90),
    "sk_live_": (99,),
    "sq0csp-": (43,),
    "xoxb-": ("2048163264128-4096819216384-", 24),
    "SG.": (22, ".", 43),
}


def test_each_plugin_pattern_matches_the_whole_token():
    generator = random.Random(1)
    formats = load_table("secret/tokens")["tokens"]
    assert PLUGIN_TOKEN_PARTS.keys() == {entry["prefixes"].split()[0] for entry in formats if "plugin" in entry}
    for prefix, parts in PLUGIN_TOKEN_PARTS.items():
        body = "".join(
            part if isinstance(part, str) else "".join(generator.choices(ALPHANUMERIC, k=part)) for part in parts
        )
        assert [(secret.rule, secret.value) for secret in scan_secrets(f'f("{prefix}{body}")')] == [("token", body)]


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [(ALPHANUMERIC, 20), (ALPHANUMERIC + "+/", 40), (string.ascii_letters, 32), ("0123456789abcdef", 32)],
)
def test_random_values_are_rarely_classified_as_words(alphabet, length):
    generator = random.Random(length)
    lines = [f'db_password = "{"".join(generator.choices(alphabet, k=length))}"' for _ in range(500)]
    assert sum(secret.severity == "high" for secret in scan_secrets("\n".join(lines), "a.py")) >= 498


def get_fingerprint(line):
    (finding,) = linter.lint_change(build_in_memory_change({}, {"a.py": line.encode()}), Policy()).findings
    return finding.fingerprint


def test_guessable_password_does_not_enter_its_fingerprint():
    assert get_fingerprint("password = 'Sunflower2024!'") == get_fingerprint("password = 'Moonflower202!'")


def test_waiver_for_one_random_value_does_not_cover_the_next():
    value = "Zk3Xq9Lm2Vb8" + "NwP4tR7yHc5J"
    assert get_fingerprint(f"password = '{value}'") != get_fingerprint(f"password = '{value[::-1]}'")


@pytest.mark.parametrize(("prefix", "suffix"), [("", ""), ("\u00e9 ", "\u00e9"), ("x=", "\n"), ("a\\n", '"')])
def test_shortest_token_is_found_wherever_its_word_ends(prefix, suffix):
    body = "Z7QX3KV9" + "W2JM5TB8"
    assert [secret.value for secret in scan_secrets(f"{prefix}AKIA{body}{suffix}")] == [body]


def test_token_is_found_by_an_infix_at_its_end():
    value = "9f3c1a7be04d52c8" + "a61b7e3f90d4c25b-us7"
    assert [secret.value for secret in scan_secrets(f"f({value})")] == [value]
