"""A message quotes the user's source text, never the IR."""

import re
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.analysis.quoting import quote_code
from gmlint.config.loader import load_policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases
from gmlint.report.markdown import escape_markdown
from gmlint.vcs.change import build_in_memory_change

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
TRUNCATION_OR_REDACTION = re.compile(r"\.\.\.|\*{3,}")
# The kinds of quote that need not occur in the source: a pattern for the rules, and one for the quote.
EXCEPTIONS = {
    "null constant that a matcher implies": (r"tests/", r"null|nil|None|undefined"),
    "name qualified by its class or module": (r"minimal/|harden/removed-guard|harness/rigged-outcome", r"\w+(\.\w+)+"),
    "route that names an anonymous handler": (r"stub/|harden/removed-guard", r"[\w.]+\('/.*'\)|[\w.]+ /\S*"),
    "command, setting or matrix entry named by its words": (r"harness/(narrowed|lowered|ignored)", r"\S+( \S+)+"),
    "shell command named by its first words": (r"swallow/dropped-error", r"\w+ \S+"),
    "syntax of a waiver": (r"guard/new-waiver", r"family/name"),
}
CASE_FILES = sorted(Path(FIXTURES_DIRECTORY).glob("*/*.cases"))


def remove_whitespace(text):
    return "".join(text.split())


def is_exception(rule, quote):
    return any(re.match(rules, rule) and re.fullmatch(quotes, quote) for rules, quotes in EXCEPTIONS.values())


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_quotes_occur_in_source(path, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    missing_quotes = []
    for case in cases.read_cases(path):
        if case.headers["expect"] == "quiet":
            continue
        files = (*case.old_files.items(), *case.new_files.items())
        source = remove_whitespace("".join(file_path + text for file_path, text in files))
        change = case.build_change()
        for finding in linter.lint_change(change, load_policy(change, deep=path.parent.name == "minimal")).findings:
            for _, quote in CODE_SPAN.findall(finding.message):
                parts = TRUNCATION_OR_REDACTION.split(remove_whitespace(quote))
                if not all(part in source for part in parts) and not is_exception(finding.rule, quote):
                    missing_quotes.append((case.name, finding.rule, quote))
    assert missing_quotes == []


PYTHON_TEST = "import os\nfrom shop import load\n\nLIMIT = 0x10\n\ndef test_load():\n    items = load()\n    {}\n"
JAVASCRIPT_TEST = "import {{ load }} from './shop';\n\ntest('load', () => {{\n  const name = load();\n  {}\n}});\n"


@pytest.mark.parametrize(
    ("path", "old_statement", "new_statement", "expected"),
    [
        ("test_a.py", 'assert items[-3:] == ["a"]', "assert items[-3:]", '`items[-3:]` equals `["a"]`'),
        (
            "test_a.py",
            "assert items.size == LIMIT",
            "assert items.size is not None",
            "`0x10`, only that it is not `None`",
        ),
        (
            "test_a.py",
            "assert items == 3",
            'if not os.environ.get("CI"):\n        assert items == 3',
            'only if `not os.environ.get("CI")`',
        ),
        (
            "a.test.js",
            "expect(name.title).toBe(`Run ${name.id}`);",
            "expect(name.title).toBeTruthy();",
            "equals `` `Run ${name.id}` ``",
        ),
        (
            "a.test.js",
            "expect(name).toBe(3);",
            "if (!process.env.CI) expect(name).toBe(3);",
            "only if `!process.env.CI`",
        ),
        ("a.test.js", "expect(name).toHaveLength(3);", "expect(name).toBeTruthy();", "the length of `name` equals `3`"),
        (
            "a.test.js",
            "expect(name).toHaveBeenCalledTimes(2);",
            "expect(name).toHaveBeenCalled();",
            "`expect(name).toHaveBeenCalledTimes(2)` passes, only that `expect(name).toHaveBeenCalled()` passes",
        ),
    ],
)
def test_message_quotes_source(path, old_statement, new_statement, expected):
    template = PYTHON_TEST if path.endswith(".py") else JAVASCRIPT_TEST
    old, new = ({f"tests/{path}": template.format(statement).encode()} for statement in (old_statement, new_statement))
    change = build_in_memory_change(old, new, {})
    (finding,) = linter.lint_change(change, load_policy(change)).findings
    assert expected in finding.message


def test_quote_with_backticks_is_one_markdown_code_span():
    message = f"equals {quote_code('`Run @user <b>`')}, only"
    assert escape_markdown(message) == message == "equals `` `Run @user <b>` ``, only"
