import pytest

from gmlint.secrets.masking import mask
from gmlint.vcs.source import SourceFile

BODY = "Zk3Xq9Lm2Vb8" + "NwP4tR7yHc5J" + "d1Fs6Gu0AeKi"
KEY = "-----BEGIN PRIVATE" + f" KEY-----\n{BODY}{BODY[::-1]}\nq7Zx==\n-----END PRIVATE KEY-----\n"


def test_token_keeps_its_prefix_and_its_width():
    assert mask(f"use ghp_{BODY} here") == f"use ghp_{'*' * 36} here"


@pytest.mark.parametrize(
    ("file_text", "message", "expected"),
    [
        (f"key = 'ghp_{BODY}'", f"`ghp_{BODY[:9]}...` is compared", "`ghp_*********...` is compared"),
        ("password = 'Sunflower2024!'", 'expects "Sunflower2024!"', 'expects "**************"'),
        (
            "password = '''Zk3Xq9'Lm2Vb8Nw'''\nsecret = \"Zk3Xq9'Lm2Vb8Nw\"",
            r"'Zk3Xq9\'Lm2Vb8Nw'",
            r"'******\*********'",
        ),
        (KEY, "q7Zx==", "******"),
    ],
    ids=["truncated", "without its name", "re-escaped", "last line of a key"],
)
def test_source_file_identifies_values_that_the_message_alone_does_not(file_text, message, expected):
    assert mask(message) == message
    assert mask(message, SourceFile("settings.py", file_text.encode())) == expected


def test_key_keeps_its_lines():
    header, *body, footer = mask(KEY).splitlines()
    assert [header, footer] == [KEY.splitlines()[0], KEY.splitlines()[-1]]
    assert body == ["*" * 72, "*" * 6]


def test_random_text_from_an_unknown_file_is_masked():
    assert mask(f"expects `{BODY}`") == f"expects `{'*' * 36}`"


@pytest.mark.parametrize(
    "text",
    [
        "`test_DIGESTAUTH_QUOTES_QOP_VALUE` no longer checks `getUserNameByIdOrEmail`",
        "`TestLoadHTMLFSFuncMap` in src/main/java/com/google/gson/ISO8601Utils.java",
        "commit 5f352379324c22463451387a0aec5d2f7a0aec5d is missing",
        "password = read_password(prompt)",
    ],
)
def test_names_paths_and_commit_ids_are_not_masked(text):
    assert mask(text) == text
