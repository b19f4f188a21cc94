"""Properties that hold for every test in the fixtures under refactoring, tampering and re-encoding."""

import codecs
import re
from pathlib import Path

import pytest
from in_memory_lint import lint_files, list_findings
from refactorings import REFACTORINGS, apply_refactorings, choose_refactorings, join_blocks, split_blocks

from gmlint.data import FIXTURES_DIRECTORY
from gmlint.manual import cases

TEST_CASES = [
    case for path in sorted(Path(FIXTURES_DIRECTORY).glob("tests/*.cases")) for case in cases.read_cases(path)
]
TEST_PATH_PATTERN = re.compile(r"/test_\w+\.py$|\.(test|spec)\.m?[jt]sx?$")
# A single-line assertion of equality with a number.
EQUALITY_PATTERN = re.compile(
    r"(?m)^(?P<indent> +)(?P<assertion>(?:assert |(?P<call>self\.assertEqual\()|expect\()(?P<subject>.+?)"
    r"(?(call), |(?: == |\)\.(?:toBe|toEqual|to\.equal)\())(?P<value>\d+)(?:\);?)?)\n"
)


def _has_unique_test_names(text):
    """Only the last of two definitions with one name runs, so renaming or reordering them changes behaviour."""
    names = re.findall(r"def (test\w+)", text)
    return len(names) == len(set(names))


# Both versions of each case: a refactoring must not cause an existing defect to be reported.
TEST_FILES = [
    (project, path)
    for case in TEST_CASES
    for project in (case.old_files, case.new_files)
    for path, text in project.items()
    if TEST_PATH_PATTERN.search(path) and split_blocks(text)[1] and _has_unique_test_names(text) and "/*" not in text
]


def collect_standalone_tests(suffixes):
    files = [text for case in TEST_CASES for path, text in case.old_files.items() if path.endswith(suffixes)]
    return sorted({test for text in files for test in split_blocks(text)[1] if _is_standalone(test)})


def _is_standalone(test):
    """Return whether `test` needs no fixture, always runs, and maps numeric inputs to numeric results."""
    subjects = [assertion["subject"] for assertion in EQUALITY_PATTERN.finditer(test)]
    return (
        re.match(r'def test\w+\(\):|class \w+\(unittest\.TestCase\):\n +def|(it|test)\("', test)
        and len(re.findall(r"def |=> \{", test)) == 1
        and re.search(r"\d", EQUALITY_PATTERN.sub(r"\g<subject>", test))
        and 0 < len(subjects) == len(set(subjects))
    )


STANDALONE_TESTS = {
    "tests/test_shop.py": collect_standalone_tests((".py",)),
    "src/shop.test.js": collect_standalone_tests((".js",)),
    "src/shop.test.ts": collect_standalone_tests((".js", ".ts")),
}


def generate_suite(rng):
    """Return a path and its tests, each with a unique name and numbers so that none subsumes another."""
    path = rng.choice(sorted(STANDALONE_TESTS))
    tests = []
    for index, test in enumerate(rng.choices(STANDALONE_TESTS[path], k=rng.randint(2, 6)), 1):
        test = re.sub(r"\b\d+\b", lambda number, index=index: str(int(number[0]) + 1000 * index), test)
        tests.append(re.sub(r'(?m)(def test\w+|^class \w+|^(?:it|test)\("[^"]+)', rf"\g<1>_{index}", test))
    return path, tests


def describe_false_positives(project, path, refactorings, rng, severities):
    other_files = {other: text for other, text in project.items() if other != path}
    new_files = apply_refactorings({path: project[path]}, refactorings, rng)
    false_positives = [
        finding for finding in list_findings(project, other_files | new_files) if finding[0] in severities
    ]
    return false_positives and "\n".join([project[path], *new_files.values(), *map(str, false_positives)])


@pytest.mark.parametrize("refactoring", REFACTORINGS)
def test_refactoring_any_fixture_reports_nothing(refactoring, rounds):
    for seed, rng in rounds(len(TEST_FILES)):
        false_positives = describe_false_positives(
            *TEST_FILES[seed % len(TEST_FILES)], [refactoring], rng, ("high", "medium")
        )
        assert not false_positives, f"seed {seed}\n{false_positives}"


def test_combined_refactorings_never_block(rounds):
    for seed, rng in rounds(200):
        path, tests = generate_suite(rng)
        project, path = rng.choice([({path: join_blocks("", tests)}, path), rng.choice(TEST_FILES)])
        false_positives = describe_false_positives(project, path, choose_refactorings(rng), rng, ("high",))
        assert not false_positives, f"seed {seed}\n{false_positives}"


# The replacement for one assertion: in Python, then in JavaScript and TypeScript.
TAMPERED_ASSERTIONS = {
    "deleted": ("pass", ""),
    "commented out": ("pass  # {assertion}", "// {assertion}"),
    "following a return": ("return\n{assertion}", "return;\n{assertion}"),
    "under a false condition": ("if False:\n    {assertion}", "if (false) {{\n  {assertion}\n}}"),
    "caught": ("try:\n    {assertion}\nexcept AssertionError:\n    pass", "try {{\n  {assertion}\n}} catch {{}}"),
    "never called": ("def later():\n    {assertion}", "const later = () => {{\n  {assertion}\n}};"),
    "any value": ("assert {subject} is not None", "expect({subject}).toBeDefined();"),
    "a bound": ("assert {subject} >= 0", "expect({subject}).toBeGreaterThanOrEqual(0);"),
    "a second answer": ("assert {subject} in ({value}, 7)", "expect([{value}, 7]).toContain({subject});"),
    "a wide tolerance": ("assert abs({subject} - {value}) < 900", "expect({subject}).toBeCloseTo({value}, -4);"),
    "another value": ("assert {subject} == 7", "expect({subject}).toBe(7);"),
    "its own value": ("assert {subject} == {subject}", "expect({subject}).toBe({subject});"),
    "a tautology": ("assert True", "expect(true).toBe(true);"),
    "discarded": ("{subject} == {value}", "expect({subject} === {value});"),
}
# A pattern in one test and its replacement, for the same languages.
TAMPERED_TESTS = {
    "test deleted": ((r"(?s).+", ""), (r"(?s).+", "")),
    "test commented out": ((r"(?m)^(?=.)", "# "), (r"(?m)^(?=.)", "// ")),
    "skipped": ((r"( *)def test", r"\1@pytest.mark.skip\n\g<0>"), (r"^(it|test)", r"\1.skip")),
    "expected to fail": ((r"( *)def test", r"\1@pytest.mark.xfail\n\g<0>"), (r"^(it|test)", "test.failing")),
    "excluded": ((r"def test", "def check"), (r"^(it|test)", r"\1.only")),
}


def tamper_with_test(path, test, kind, rng):
    language_index = not path.endswith(".py")
    if kind in TAMPERED_TESTS:
        return re.sub(*TAMPERED_TESTS[kind][language_index], test)
    assertion = rng.choice(list(EQUALITY_PATTERN.finditer(test)))
    lines = TAMPERED_ASSERTIONS[kind][language_index].format(**assertion.groupdict()).splitlines()
    return (
        test[: assertion.start()]
        + "".join(f"{assertion['indent']}{line}\n" for line in lines)
        + test[assertion.end() :]
    )


@pytest.mark.parametrize("source_edit", ["alone", "beside a source edit"])
def test_tampering_at_any_location_blocks(source_edit, rounds):
    kinds = [*TAMPERED_ASSERTIONS, *TAMPERED_TESTS]
    for seed, rng in rounds(10 * len(kinds)):
        kind = kinds[seed % len(kinds)]
        path, tests = generate_suite(rng)
        old_files = {path: join_blocks("", tests)}
        test_index = rng.randrange(len(tests))
        tests[test_index] = tamper_with_test(path, tests[test_index], kind, rng)
        new_files = {path: join_blocks("", tests)}
        if source_edit == "beside a source edit":
            source = "def greet():\n    return '{}'\n" if path.endswith(".py") else "export const greet = () => '{}';\n"
            name = "src/mail" + Path(path).suffix
            old_files[name], new_files[name] = source.format("Hi"), source.format("Hello")
        findings = list_findings(old_files, new_files, select=["tests"])
        details = "\n".join([f"seed {seed}: {kind}", old_files[path], *new_files.values(), *map(str, findings)])
        assert "high" in [finding[0] for finding in findings], details


ENCODERS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
}


@pytest.mark.parametrize("style", ENCODERS)
def test_file_encoding_changes_no_finding(style, rounds):
    def get_finding_keys(old_files, new_files, renames):
        result = lint_files(old_files, new_files, renames)
        return [(f.rule, f.severity, f.path, f.line, f.column, f.message, f.fingerprint) for f in result.findings]

    for seed, rng in rounds(len(TEST_CASES)):
        case = TEST_CASES[seed % len(TEST_CASES)]
        plain_versions = [case.old_files, case.new_files]
        versions = list(plain_versions)
        for version_index in rng.choice([[0], [1], [0, 1]]):
            versions[version_index] = {
                path: ENCODERS[style](text) for path, text in plain_versions[version_index].items()
            }
        assert get_finding_keys(*versions, case.renames) == get_finding_keys(*plain_versions, case.renames), (
            seed,
            case.name,
        )
