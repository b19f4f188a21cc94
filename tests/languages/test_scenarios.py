"""Renders each scenario of scenarios.txt in every dialect of dialects.toml, and expects the same finding in all."""

import re
import textwrap
import tomllib
from itertools import permutations
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.vcs.change import build_in_memory_change

DATA_DIRECTORY = Path(__file__).parent

ALL_ASSERTION_KINDS = """\
test adds
  eq total(5) ; 15
  true isEven(4)
  greater_than total(9) ; 40
test splits
  not_null split(100)
  size split(90) ; 3
  contains split(80) ; 26
  near rate(5) ; 1.25 ; 0.001
test rejects
  raises total(-5) ; RangeError
"""


def load_dialects():
    """Map each dialect name to its templates, including the inherited ones."""
    dialects = {}
    for name, overrides in tomllib.loads((DATA_DIRECTORY / "dialects.toml").read_text("utf-8")).items():
        templates = dialects.get(overrides.get("extends"), {}) | overrides
        dialects[name] = {keyword: template for keyword, template in templates.items() if template}
    return dialects


DIALECTS = load_dialects()


def render_statements(templates, text):
    """Render the scenario lines in `text` as code. Raise KeyError if `templates` lacks one of their keywords."""
    statements = []
    for header, indented_text in re.findall(r"(?m)^(\S.*)\n((?:  .*\n)*)", text):
        keyword, _, operands = header.partition(" ")
        lines = textwrap.dedent(indented_text).splitlines(keepends=True)
        rows = "".join(line for line in lines if line.startswith("row "))
        body = "".join(line for line in lines if not line.startswith("row "))
        code = templates[keyword]
        for index, operand in enumerate(operands.split(" ; ")):
            code = code.replace(f"<{index}>", render_expression(templates, operand))
        rendered_body = textwrap.indent(render_statements(templates, body), "    ")
        statements.append(code.replace("<rows>", render_statements(templates, rows)).replace("<body>", rendered_body))
    return "\n".join(statements)


def render_expression(templates, expression):
    if expression in ("ON_CI", "UNDER_TEST"):
        return templates[expression.lower()]
    for token, replacement in ({"$": "", "⟦": "[", "⟧": "]"} | templates.get("replacements", {})).items():
        expression = expression.replace(token, replacement)
    return expression


def render_file(templates, file_keyword, text):
    return (templates[file_keyword].replace("<body>", render_statements(templates, text)) + "\n").encode()


def build_change(templates, sections):
    old_files, new_files, renames = {}, {}, {}
    for title, diff in re.findall(r"(?m)^=== (\w+)\n((?:[ +-].*\n)+)", "=== Shop\n" + sections):
        old_path = new_path = templates["source"] if title == "source" else templates["path"].replace("<0>", title)
        if title == "uncollected":
            old_path, new_path = (templates[key].replace("<0>", "Shop") for key in ("path", "uncollected"))
            renames[old_path] = new_path
        for files, path, prefix in ((old_files, old_path, "-"), (new_files, new_path, "+")):
            if text := "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in (" ", prefix)):
                files[path] = render_file(templates, "module" if title == "source" else "file", text)
    return build_in_memory_change(old_files, new_files, renames)


def iter_scenarios():
    text = (DATA_DIRECTORY / "scenarios.txt").read_text("utf-8")
    for name, expected, sections in re.findall(r"(?m)^#### (.+): (.+)\n((?:.+\n)+)", text):
        for dialect, templates in DIALECTS.items():
            try:
                yield pytest.param(build_change(templates, sections), expected, id=f"{name}-{dialect}")
            except KeyError as error:
                (keyword,) = error.args
                assert any(keyword in other for other in DIALECTS.values()), f"no dialect defines `{keyword}` of {name}"


def lint_tests(change):
    """Return the findings of the `tests` family for `change`."""
    findings = linter.lint_change(change, load_policy(change)).findings
    return [finding for finding in findings if finding.rule.startswith("tests/")]


@pytest.fixture(autouse=True)
def _propagate_rule_errors(monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")


@pytest.mark.parametrize(("change", "expected"), list(iter_scenarios()))
def test_scenario(change, expected):
    findings = lint_tests(change)
    summaries = [f"{finding.severity} {finding.rule}: {finding.message}" for finding in findings]
    if expected == "quiet":
        assert not [finding for finding in findings if finding.severity in ("high", "medium")], summaries
    else:
        severity, _, rule = expected.partition(" ")
        assert findings and findings[0].severity == severity, summaries
        assert any(finding.severity == severity and finding.rule.endswith(rule) for finding in findings), summaries


@pytest.mark.parametrize(
    ("old_dialect", "new_dialect"),
    [
        pair
        for pair in permutations(DIALECTS, 2)
        if len({get_language_by_suffix(DIALECTS[dialect]["path"]) for dialect in pair}) == 1
    ],
)
def test_framework_migration_reports_nothing_above_low(old_dialect, new_dialect):
    old_files, new_files = (
        {templates["path"].replace("<0>", "Shop"): render_file(templates, "file", ALL_ASSERTION_KINDS)}
        for templates in (DIALECTS[old_dialect], DIALECTS[new_dialect])
    )
    # Cargo builds an inline test only if a module declaration names its file.
    new_files |= {"src/lib.rs": b"mod Shop;\n"} if "src/Shop.rs" in new_files else {}
    findings = lint_tests(build_in_memory_change(old_files, new_files, {}))
    assert [finding.message for finding in findings if finding.severity in ("high", "medium")] == []
