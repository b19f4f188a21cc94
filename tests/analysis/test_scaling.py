"""Cost is linear in the number of moved tests. It is measured in calls, which machine load does not affect."""

import cProfile
import random

import pytest
from in_memory_lint import list_findings

SMALL_COUNT, LARGE_COUNT = 500, 5000
TEST_TEMPLATE = "def test_{name}():\n    result = {call}\n    assert result == {value}\n\n\n"
CHANGES = {
    "moved": (TEST_TEMPLATE, TEST_TEMPLATE, "case_{}"),
    "moved and renamed": (TEST_TEMPLATE, TEST_TEMPLATE, "other_{}"),
    "moved, renamed and rewritten": (
        TEST_TEMPLATE,
        "def test_{name}():\n    assert {value} == {call}\n\n\n",
        "other_{}",
    ),
}


def count_lint_calls(count, old, new, name, call):
    def render_suite(template, name, numbers):
        return "".join(template.format(name=name.format(n), call=call.format(n), value=n + 1) for n in numbers)

    shuffled = random.Random(0).sample(range(count), count)
    old_files = {"tests/test_old.py": render_suite(old, "case_{}", range(count))}
    new_files = {f"tests/test_new_{part}.py": render_suite(new, name, shuffled[part::4]) for part in range(4)}
    with cProfile.Profile() as profile:
        findings = list_findings(old_files, new_files, select=["tests"])
    assert findings == []
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("change", CHANGES)
def test_call_count_is_linear_in_test_count(change):
    # The first run also pays for imports, which would understate the ratio.
    _, small_call_count, large_call_count = (
        count_lint_calls(count, *CHANGES[change], "total([{}, 1])") for count in (8, SMALL_COUNT, LARGE_COUNT)
    )
    assert large_call_count < small_call_count * LARGE_COUNT / SMALL_COUNT * 1.3
