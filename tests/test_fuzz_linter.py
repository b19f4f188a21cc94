"""Damages the files of the labelled cases and runs every rule on the result: nothing may crash or hang."""

import re
from collections import Counter
from pathlib import Path

import pytest

from gmlint import linter
from gmlint.config.loader import load_policy
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.errors import GmlintError
from gmlint.manual import cases
from gmlint.parsing import reference_parsers
from gmlint.vcs.change import build_in_memory_change

DIRECTORIES = (Path(FIXTURES_DIRECTORY), Path(__file__).parents[1] / "benchmarks/cases")
CASES = [
    case for directory in DIRECTORIES for path in sorted(directory.rglob("*.cases")) for case in cases.read_cases(path)
]
TOKEN = re.compile(rb"\w+|\"[^\"\n]*\"|'[^'\n]*'|[^\w\s]")
GROUP = re.compile(rb"(?<=[(\[{])[^()\[\]{}]*(?=[)\]}])")
ODD_VALUES = (
    b"""0 -1 1e999 0x 0.0 1/0 9**9**9 1<<9999999 '' [] {} () None null true *a **a ...a ${{ \\u{110000}""".split()
)
ODD_VALUES += [b"9" * 5000, b'"\\ud800"', b'"\\N{nothing}"', b'"(["', b"'a' * 10**10", b"range(10**10)"]
# What goes before and after a piece of code, many times over.
NESTINGS = [
    (b"(", b")"),
    (b"[", b"]"),
    (b"{", b"}"),
    (b"f(", b")"),
    (b"$(", b")"),
    (b"<a>", b"</a>"),
    (b"() => {", b"}"),
    (b"if (a) {", b"}"),
    (b"lambda: ", b""),
    (b"not ", b""),
    (b"!", b""),
    (b"- ", b""),
    (b"", b".a()"),
    (b"", b" + a"),
    (b"", b" && a"),
]


def truncate_data(data, donor_data, generator):
    return data[: generator.randint(0, len(data))]


def splice_data(data, donor_data, generator):
    offset, start = generator.randint(0, len(data)), generator.randint(0, len(donor_data))
    return (
        data[:offset]
        + donor_data[start : start + generator.choice([5, 40, len(donor_data)])]
        + data[offset + generator.randrange(20) :]
    )


def insert_bytes(data, donor_data, generator):
    offset = generator.randint(0, len(data))
    return data[:offset] + generator.randbytes(generator.randint(1, 4)) + data[offset + generator.randrange(2) :]


def shuffle_lines(data, donor_data, generator):
    """Deletes, repeats or swaps lines, or takes one from the other file."""
    lines = data.split(b"\n")
    a, b = generator.randrange(len(lines)), generator.randrange(len(lines))
    foreign = lines[a] + b"\n" + generator.choice(donor_data.split(b"\n"))
    lines[a], lines[b] = generator.choice(
        [(lines[b], lines[a]), (None, lines[b]), (lines[b],) * 2, (foreign, lines[b])]
    )
    return b"\n".join(line for line in lines if line is not None)


def replace_token(data, donor_data, generator):
    """Often leaves code that still parses, and so reaches further than damage does."""
    choices = generator.choice([ODD_VALUES, TOKEN.findall(data), TOKEN.findall(donor_data)])
    return _replace_match(TOKEN, data, lambda _: generator.choice(choices or ODD_VALUES), generator)


def replace_arguments(data, donor_data, generator):
    return _replace_match(
        GROUP, data, lambda _: b", ".join(generator.choices(ODD_VALUES, k=generator.randrange(3))), generator
    )


def nest_token(data, donor_data, generator):
    (opener, closer), depth = generator.choice(NESTINGS), generator.choice([3, 30, 90, 300, 1500])
    return _replace_match(TOKEN, data, lambda token: opener * depth + token + closer * depth, generator)


def _replace_match(pattern, data, build_replacement, generator):
    if not (matches := list(pattern.finditer(data))):
        return data
    match = generator.choice(matches)
    return data[: match.start()] + build_replacement(match[0]) + data[match.end() :]


MUTATIONS = [truncate_data, splice_data, insert_bytes, shuffle_lines, replace_token, replace_arguments, nest_token]


def build_mutated_change(generator):
    case = generator.choice(CASES)
    revisions = [{path: text.encode() for path, text in files.items()} for files in (case.old_files, case.new_files)]
    for _ in range(generator.randint(1, 4)):
        revision = generator.choice([files for files in (*revisions, revisions[1]) if files])
        path, donor = generator.choice(sorted(revision)), generator.choice(CASES)
        donor_data = generator.choice([*donor.old_files.values(), *donor.new_files.values()]).encode()
        revision[path] = generator.choice(MUTATIONS)(revision[path], donor_data, generator)
    if generator.random() < 0.2:
        return build_in_memory_change(*reversed(revisions), {new: old for old, new in case.renames.items()})
    return build_in_memory_change(*revisions, case.renames)


def test_damaged_files_are_checked_or_refused(rounds, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    # Loading libcst for each broken Python file would take nine tenths of the run.
    monkeypatch.setattr(
        reference_parsers, "_LIBCST_SCRIPT", f"raise SystemExit({reference_parsers._SYNTAX_ERROR_EXIT_CODE})"
    )
    outcomes = Counter()
    for seed, generator in rounds(500):
        change = build_mutated_change(generator)
        try:
            outcomes[linter.lint_change(change, load_policy(change, deep=True)).verdict] += 1
        except GmlintError:
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"To repeat it: GMLINT_FUZZ_SEED={seed}")
            raise
    assert outcomes["refused"] < min(outcomes["pass"], outcomes["block"])


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("tests/cart.rs", "#[test]\nfn adds() {{\n    {}\n}}\nmatch parse() {{}}\n"),
        ("package.json", '{{"name": "\\ud800", "scripts": {{"\\ud800": "a", "test": "echo \\ud800; {}"}}}}'),
        ("cart_test.go", "package cart\nfunc TestAdd(t *testing.T) {{\n\trows := []Row{{{{a: 1, 2}}}}\n\t{}\n}}\n"),
    ],
)
def test_an_assertion_lost_beside_odd_syntax_is_reported(path, template, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    assertions = {"rs": "assert_eq!(add(1), 2);", "json": "jest", "go": "assert.Equal(t, 2, Add(rows))"}
    before, after = ({path: template.format(variant).encode()} for variant in (assertions[path.rpartition(".")[2]], ""))
    change = build_in_memory_change(before, after, {})
    assert linter.lint_change(change, load_policy(change)).verdict == "block"


@pytest.mark.parametrize(
    ("path", "template", "entries"),
    [
        (
            "tests/cart.rs",
            "#[test]\nfn rejects() {\n    assert!(matches!(parse(), Err(Syntax { %s })));\n}\n",
            ("..", ""),
        ),
        (
            "QuoteTests.cs",
            "class QuoteTests { [Fact] void Taxes() {\n"
            "Quote.For().Should().BeEquivalentTo(new Quote { %s }, o => o.Excluding(q => q.Id)); } }",
            ("Net = 90, Tax = 18", "Net = 90, 18"),
        ),
    ],
)
def test_an_entry_without_a_key_is_compared(path, template, entries, monkeypatch):
    monkeypatch.setenv("GMLINT_DEBUG", "1")
    change = build_in_memory_change(*({path: (template % variant).encode()} for variant in entries), {})
    findings = linter.lint_change(change, load_policy(change)).findings
    assert {finding.path for finding in findings if finding.rule.startswith("tests/")} == {path}
