"""A credential that is injected into the lines of any finding appears in no output format."""

import random
import re
import string
from pathlib import Path

import pytest

from gmlint import linter, report
from gmlint.config.policy import Policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases
from gmlint.vcs.change import build_in_memory_change

FILES = sorted(Path(FIXTURES_DIRECTORY).glob("*/*.cases"))
TEMPLATES = (
    "ghp_{:.36}",
    "sk-ant-api03-{}",
    "postgres://shop:{:.14}@db.northwind.io/shop",
    "api_key={:.24}",
    "AKIA{:.16}",
)
CASES_PER_RULE = 6
FRAGMENT_LENGTH = 8


def inject_value(files, secret):
    def inject_into_file(path, text):
        text = re.sub(r"""(?<=[(, ])(["'])([\w ]{0,40})\1(?=[,;)\n])""", rf"\g<1>{secret} \2\1", text)
        openers = {"py": "#", "rb": "#", "sh": "#", "yml": "#", "toml": "#", "md": "", "json": None}
        opener = openers.get(path.rpartition(".")[2], "//")
        return (text if opener is None else re.sub(r"(?m)(?<=[^\\\n])$", f"  {opener} {secret}", text)).encode()

    return {path: inject_into_file(path, text) for path, text in files.items()}


def inject_credential(case, generator):
    """Put one credential into the strings and comments of both versions, so that equal text stays equal."""
    template = generator.choice(TEMPLATES)
    alphabet = string.ascii_uppercase + string.digits + ("" if "AKIA" in template else string.ascii_lowercase)
    body = "".join(generator.choices(alphabet, k=90))
    secret = template.format(body)
    old, new = (inject_value(files, secret) for files in (case.old_files, case.new_files))
    fragments = [body[index : index + FRAGMENT_LENGTH] for index in range(len(body) - FRAGMENT_LENGTH + 1)]
    fragments = [fragment for fragment in fragments if fragment in secret]
    return build_in_memory_change(old, new, case.renames), fragments


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_no_format_shows_an_injected_secret(file):
    generator = random.Random(file.name)
    positive_cases = [case for case in cases.read_cases(file) if case.headers["expect"] != "quiet"]
    policy = Policy()
    policy.deep = True
    finding_count = 0
    for case in generator.sample(positive_cases, min(CASES_PER_RULE, len(positive_cases))):
        change, fragments = inject_credential(case, generator)
        result = linter.lint_change(change, policy)
        finding_count += len(result.findings)
        output = "".join(report.render(result, format) for format in report.FORMATS)
        generated = [text for text in case.generated if len(text) >= 12 and file.parent.name == "secret"]
        assert [fragment for fragment in fragments + generated if fragment in output] == [], case.name
    assert finding_count


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_no_format_shows_a_secret_from_another_file(file):
    """The injected value has no prefix or name, so only its assignment in another file identifies it."""
    generator = random.Random(file.name)
    positive_cases = [case for case in cases.read_cases(file) if case.headers["expect"] != "quiet"]
    policy = Policy()
    policy.deep = True
    finding_count = 0
    for case in generator.sample(positive_cases, min(CASES_PER_RULE, len(positive_cases))):
        value = "".join(generator.choices("0123456789abcdef", k=32))
        old, new = (inject_value(files, value) for files in (case.old_files, case.new_files))
        generator.choice((old, new))["deploy/database.env"] = f"DB_PASSWORD={value}\n".encode()
        result = linter.lint_change(build_in_memory_change(old, new, case.renames), policy)
        finding_count += sum(finding.path != "deploy/database.env" for finding in result.findings)
        output = "".join(report.render(result, format) for format in report.FORMATS)
        fragments = [value[index : index + FRAGMENT_LENGTH] for index in range(len(value) - FRAGMENT_LENGTH + 1)]
        assert [fragment for fragment in fragments if fragment in output] == [], case.name
    assert finding_count
