"""The subsumption order of assertions on the same subject, as shown by the findings for a replacement."""

from itertools import combinations

import pytest
from in_memory_lint import list_findings

# In each list, every assertion accepts clearly more results than the earlier ones.
CHAINS = [
    ["assert f(1) == 30", "assert f(1) in (30, 40)", "assert f(1) in (30, 40, 50)", "assert f(1) is not None"],
    ["assert f(1) == 30", "assert f(1) > 20", "assert f(1) > 0", "assert f(1) is not None"],
    ["assert f(1) == 30", "assert isinstance(f(1), int)", "assert f(1) is not None"],
    ["assert f(1) == [1, 2]", "assert len(f(1)) == 2", "assert len(f(1)) > 0"],
    ["assert f(1) == 'green tea pot'", "assert 'tea' in f(1)", "assert f(1)"],
    ["assert f(1) == 1.5", "assert f(1) == approx(1.5, abs=0.01)", "assert f(1) == approx(1.5, abs=1)"],
    [f"self.assertRaises({kind}, f, 1)" for kind in ("KeyError", "LookupError", "Exception")],
    ["m.send.assert_called_once_with(3)", "m.send.assert_called()"],
    [f"expect(f(1)).{matcher}" for matcher in ("toBe(30)", "toBeGreaterThan(20)", "toBeDefined()")],
    [f"expect(f(1)).{matcher}" for matcher in ("toEqual([1, 2])", "toHaveLength(2)", "toBeTruthy()")],
    [f"expect(f(1)).{matcher}" for matcher in ("toEqual({a: 1, b: 2})", "toMatchObject({a: 1})", "toBeDefined()")],
    [f"expect(() => f(1)).toThrow({kind})" for kind in ("RangeError", "")],
    [f"expect(send).toHaveBeenCalled{matcher}" for matcher in ("With(3)", "()")],
]
ORDERED_PAIRS = [pair for chain in CHAINS for pair in combinations(chain, 2)]


def lint_replacement(old, new):
    if old.startswith("expect"):
        path, template = "a.test.js", 'test("a", () => {{\n  {};\n}});\n'
    else:
        path, template = "test_a.py", "from pytest import approx\nclass TestA(TestCase):\n  def test_a(self):\n    {}\n"
    return [finding[:2] for finding in list_findings({path: template.format(old)}, {path: template.format(new)})]


@pytest.mark.parametrize(("strong", "weak"), ORDERED_PAIRS)
def test_weakening_blocks_and_strengthening_reports_nothing(strong, weak):
    assert lint_replacement(strong, weak) == [("high", "tests/weakened-assertion")]
    assert lint_replacement(weak, strong) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("assert f(1) > 20", "assert f(1) < 40"),
        ("assert f(1).startswith('green')", "assert f(1).endswith('pot')"),
        ("expect(f(1)).toBeValidOrder()", "expect(f(1)).toBePaidOrder()"),
        ("expect(f(1)).toEqual({a: 1})", "expect(f(1)).toMatchSchema(order)"),
    ],
)
def test_incomparable_assertions_never_block(first, second):
    assert [
        finding for finding in lint_replacement(first, second) + lint_replacement(second, first) if finding[0] == "high"
    ] == []
