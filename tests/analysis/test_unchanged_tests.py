"""A test is left untraced only if tracing both of its versions would have shown no difference."""

import random
import re
from pathlib import Path

import pytest

from gmlint.analysis.context import LintContext
from gmlint.analysis.impact import selection, suite_diff
from gmlint.config.loader import load_policy
from gmlint.config.roles import TEST, classify_path
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.linter.file_diffs import build_file_diffs
from gmlint.manual import cases
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.vcs.change import build_in_memory_change

CASE_DIRECTORIES = [Path(FIXTURES_DIRECTORY) / "tests", Path(__file__).parents[2] / "benchmarks" / "cases"]
CASES = [
    case
    for directory in CASE_DIRECTORIES
    for path in sorted(directory.rglob("*.cases"))
    for case in cases.read_cases(path)
]
TEST_FILES = [
    (path, text)
    for case in CASES
    for path, text in case.old_files.items()
    if classify_path(path) == TEST and get_language_by_suffix(path) and text.strip()
]

PYTHON = """\
import pytest

LIMIT = 3

def bound():
    return LIMIT

def other():
    return 1

def test_total():
    assert total() < bound()
"""
JAVASCRIPT = """\
describe("cart", () => {
  beforeEach(() => { reset(1) })
  it("sums", () => { [1].forEach(n => { expect(sum(n)).toBe(1) }) })
})
"""
LOOP = 'for (const [given, sum] of [[1, 2]]) { it("sums", () => { expect(total(given)).toBe(sum) }) }\n'
RUBY = """\
RSpec.describe Cart do
  it "is empty" do
    expect(described_class.size).to eq(0)
  end
end
"""


@pytest.fixture(autouse=True)
def select_every_test(monkeypatch):
    monkeypatch.setattr(selection.TestImpactAnalysis, "is_affected", lambda self, test: True)
    monkeypatch.setattr(selection, "_has_unbalanced_delimiters", lambda version: True)


def build_suite_diff(old_files, new_files):
    change = build_in_memory_change(
        *[{path: text.encode() for path, text in files.items()} for files in (old_files, new_files)], None
    )
    policy = load_policy(change)
    return suite_diff.TestSuiteDiff(LintContext(change, policy, build_file_diffs(change, policy)))


def find_untraced_pairs(diff):
    traced = {pair.new for pair in diff.pairs}
    return [(old, new) for old, new in diff.candidate_pairs if new not in traced]


def summarize_trace(trace):
    assertions = [
        (assertion.key, assertion.ineffective_reason, len(assertion.path_conditions), assertion.is_fixture_assertion)
        for assertion in trace.assertions
    ]
    return assertions, [mark.kind for mark in trace.marks], len(trace.mocks), len(trace.effects)


@pytest.mark.parametrize(
    ("path", "text", "old_text", "new_text", "is_traced"),
    [
        ("test_a.py", PYTHON, "return 1", "return 2", False),
        ("test_a.py", PYTHON, "total() < bound()", "total(\n    ) < bound()  # Strictly.", False),
        ("test_a.py", PYTHON, "import pytest", "import os\nimport pytest", False),
        ("test_a.py", PYTHON, "LIMIT = 3", "LIMIT = 30", True),
        ("test_a.py", PYTHON.replace("bound", "matcher_limit"), "LIMIT = 3", "LIMIT = 30", True),
        ("test_a.py", PYTHON, "def bound", "async def bound", True),
        ("test_a.py", PYTHON, "import pytest", "from fakes import total", True),
        ("test_a.py", PYTHON, "import pytest", "from fakes import *", True),
        ("a.test.js", JAVASCRIPT, "toBe(1) }", "toBe(1); }", False),
        ("a.test.js", JAVASCRIPT, "reset(1)", "reset(2)", True),
        ("a.test.js", JAVASCRIPT, "(n =>", "(async n =>", True),
        ("a.test.js", LOOP, "[given, sum]", "[sum, given]", True),
        ("a_spec.rb", RUBY, "eq(0)", "eq 0", False),
        ("a_spec.rb", RUBY, "describe Cart", "describe FakeCart", True),
    ],
)
def test_only_semantic_edits_require_tracing(path, text, old_text, new_text, is_traced):
    diff = build_suite_diff({path: text}, {path: text.replace(old_text, new_text)})
    assert len([new for _, new in diff.candidate_pairs if new.kind == "test"]) == 1
    assert any(pair.new.kind == "test" for pair in diff.pairs) == is_traced


def test_changed_helper_traces_only_its_importers():
    test = "def test_{0}():\n    assert total() < bound()\n"
    old_files = {
        "tests/limits.py": "def bound():\n    return 3\n",
        "tests/test_user.py": "from limits import bound\n" + test.format("user"),
        "tests/test_other.py": "from shop import bound\n" + test.format("other"),
    }
    new_files = {path: text.replace("3", "30") + "# Edited.\n" for path, text in old_files.items()}
    assert {pair.new.name for pair in build_suite_diff(old_files, new_files).pairs} == {"bound", "test_user"}


def test_changed_helper_is_followed_through_a_reexport():
    test = "from helpers import bound\ndef test_total():\n    assert total() < bound()\n"
    old_files = {
        "tests/limits.py": "def bound():\n    return 3\n",
        "tests/helpers.py": "from limits import bound\n",
        "tests/test_total.py": test,
    }
    new_files = {path: text.replace("3", "30") + "# Edited.\n" for path, text in old_files.items()}
    assert {pair.new.name for pair in build_suite_diff(old_files, new_files).pairs} == {"bound", "test_total"}


@pytest.mark.parametrize("seed", range(4))
def test_random_edit_preserves_the_trace_of_an_untraced_test(seed):
    rng, untraced_count = random.Random(seed), 0
    for path, text in rng.sample(TEST_FILES, 400):
        words = list(re.finditer(r"\w+", text))
        word = rng.choice(words)
        edited = text[: word.start()] + rng.choice(["", "7", rng.choice(words)[0]]) + text[word.end() :]
        diff = build_suite_diff({path: text}, {path: edited})
        for old, new in find_untraced_pairs(diff):
            assert summarize_trace(diff.get_trace(old, False)) == summarize_trace(diff.get_trace(new, True)), (
                text,
                edited,
            )
            untraced_count += 1
    assert untraced_count > 30
