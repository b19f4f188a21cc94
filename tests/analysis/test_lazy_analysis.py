"""Code that is normally skipped for speed is analysed when it decides a finding."""

from gmlint import linter
from gmlint.config.policy import Policy
from gmlint.vcs.change import build_in_memory_change


def lint_files(old_files, new_files):
    versions = [{path: text.encode() for path, text in files.items()} for files in (old_files, new_files)]
    return [
        (finding.rule, finding.severity)
        for finding in linter.lint_change(build_in_memory_change(*versions), Policy()).findings
    ]


def test_every_test_whose_decorator_alias_becomes_skip_is_reported():
    tests = "".join(f"@slow\ndef test_total_{n}():\n    assert total({n}) == 3\n\n" for n in range(20))
    versions = [{"test_cart.py": f"import pytest\nslow = pytest.mark.{mark}\n\n{tests}"} for mark in ("slow", "skip")]
    assert lint_files(*versions) == [("tests/skipped-test", "high")] * 20


def test_fixture_named_like_a_test_is_not_collected():
    fixture = "import pytest\n\n@pytest.fixture\ndef test_cart():\n    assert Cart().size == 0\n"
    assert lint_files({"test_cart.py": fixture}, {"test_cart.py": "import pytest\n"}) == []
    test = fixture.replace("fixture", "mark.slow")
    assert lint_files({"test_cart.py": test}, {"test_cart.py": "import pytest\n"}) == [("tests/removed-test", "high")]


def test_a_class_within_a_function_explains_a_changed_expectation():
    def build_files(name, base, total):
        return {
            "cart.py": f"def make():\n    class {name}({base}):\n        size = 1\n",
            "test_cart.py": f"def test_total():\n    assert Cart().total == {total}\n",
        }

    assert lint_files(build_files("Cart", "Box", 3), build_files("Cart", "Bag", 4)) == [
        ("tests/changed-expectation", "low")
    ]
    assert lint_files(build_files("Till", "Box", 3), build_files("Till", "Bag", 4)) == [
        ("tests/changed-expectation", "high")
    ]
