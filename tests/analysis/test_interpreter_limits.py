"""The size of a test does not change its verdict, and an exceeded interpreter limit makes its file unchecked."""

import pytest

import gmlint
from gmlint.limits import (
    MAX_ALIAS_DEPTH,
    MAX_ASSERTION_COMPARISONS,
    MAX_CALL_DEPTH,
    MAX_COMBINATIONS,
    MAX_EXPRESSION_DEPTH,
    MAX_HELPER_CALLS,
    MAX_LOOP_ITERATIONS,
)

TEST_PATH = "tests/test_app.py"


def check_change(repo, old_text, new_text, *arguments, path=TEST_PATH, **keywords):
    repo.commit({path: old_text})
    repo.write({path: new_text})
    return repo.check(*arguments, **keywords)


def assert_unchecked(result, limit):
    assert result.status == 2, result
    assert limit.unit in str(result.json["unchecked"])
    assert "high" not in [finding["severity"] for finding in result.json["findings"]]


def build_parametrized_test(*parametrizations):
    names = [f"p{index}" for index in range(len(parametrizations))]
    marks = "".join(f'@pytest.mark.parametrize("p{i}", {list(values)})\n' for i, values in enumerate(parametrizations))
    return (
        f"import pytest\n\n{marks}def test_total({', '.join(names)}):\n    assert total({', '.join(names)}, 0) == 1\n"
    )


def build_call_chain(depth, argument, assertion="assert total(value) == 3"):
    callers = "".join(f"def step_{n}(value):\n    step_{n + 1}(value)\n\n" for n in range(1, depth))
    return f"{callers}def step_{depth}(value):\n    {assertion}\n\ndef test_total():\n    step_1({argument})\n"


@pytest.mark.parametrize(("value_count", "status"), [(5, 1), (11, 0)])
def test_all_combinations_of_stacked_parametrizations_are_compared(repo, value_count, status):
    old_text, new_text = (build_parametrized_test(range(count), range(10), range(10)) for count in (10, value_count))
    assert check_change(repo, old_text, new_text).status == status


def test_combinations_at_limit_are_compared(repo):
    old_text, new_text = (
        build_parametrized_test(range(count), range(MAX_COMBINATIONS.maximum // 100)) for count in (100, 50)
    )
    assert check_change(repo, old_text, new_text).status == 1


def test_combinations_past_limit_are_unchecked(repo):
    old_text, new_text = (
        build_parametrized_test(range(count), range(MAX_COMBINATIONS.maximum // 100)) for count in (101, 50)
    )
    assert_unchecked(check_change(repo, old_text, new_text), MAX_COMBINATIONS)


def test_limit_exceeded_in_worker_process_is_reported(repo):
    paths = [f"tests/test_app_{n}.py" for n in range(6)]
    repo.commit(dict.fromkeys(paths, build_parametrized_test(range(400), range(400))))
    repo.write(dict.fromkeys(paths, build_parametrized_test(range(300), range(400))))
    result = repo.check()
    assert_unchecked(result, MAX_COMBINATIONS)
    assert all(path in str(result.json["unchecked"]) for path in paths)


@pytest.mark.parametrize("excess", [0, 1])
def test_call_depth_limit(repo, excess):
    old_text = build_call_chain(MAX_CALL_DEPTH.maximum + excess, 1) + "    assert ready()\n"
    result = check_change(repo, old_text, old_text.replace("    step_1(1)\n", ""))
    if excess:
        assert_unchecked(result, MAX_CALL_DEPTH)
    else:
        assert result.status == 1, result


@pytest.mark.parametrize(("replacement", "status"), [("size() == 2\n    assert ready()", 0), ("size()", 1)])
def test_equal_truncation_in_both_versions_is_not_unchecked(repo, replacement, status):
    old_text = build_call_chain(MAX_CALL_DEPTH.maximum + 1, 1) + "    assert size() == 2\n"
    result = check_change(repo, old_text, old_text.replace("size() == 2", replacement))
    assert (result.status, result.json["unchecked"]) == (status, [])


def test_helper_weakened_past_call_depth_limit_does_not_pass(repo):
    depth = MAX_CALL_DEPTH.maximum + 3
    assert check_change(repo, build_call_chain(depth, 1), build_call_chain(depth, 1, "assert total(value)")).status == 1


@pytest.mark.parametrize("excess", [0, 1])
def test_helper_call_limit(repo, excess):
    values = list(range(MAX_HELPER_CALLS.maximum // 100 - 1))
    old_text = (
        "def prepare():\n    pass\n\ndef prepare_all():\n" + "    prepare()\n" * 99
        + "\ndef verify():\n    assert total(1) == 3\n\n"
        + f"def test_total():\n    assert ready()\n    for _ in {values}:\n        prepare_all()\n"
        + "    prepare()\n" * (99 + excess) + "    verify()\n"
    )  # fmt: skip
    result = check_change(repo, old_text, old_text.replace("    verify()\n", ""))
    if excess:
        assert_unchecked(result, MAX_HELPER_CALLS)
    else:
        assert result.status == 1, result


@pytest.mark.parametrize("excess", [0, 1])
def test_loop_iteration_limit(repo, excess):
    old_text = (
        f"def test_total():\n    for a in {list(range(MAX_LOOP_ITERATIONS.maximum // 100 - 1))}:\n"
        f"        for b in {list(range(99))}:\n            pass\n"
        f"    for c in {list(range(96 + excess))}:\n        pass\n"
        "    for value in [7, 8, 9, 10]:\n        assert total(value) == 3\n"
    )
    result = check_change(repo, old_text, old_text.replace("[7, 8, 9, 10]", "[7]"))
    if excess:
        assert_unchecked(result, MAX_LOOP_ITERATIONS)
    else:
        assert result.status == 1, result


@pytest.mark.parametrize("excess", [-10, 10])
def test_expression_depth_limit(repo, excess):
    # The depth accumulates across calls, so no single expression reaches the parser's own limit.
    depth = (MAX_EXPRESSION_DEPTH.maximum + excess) // 10 - 1
    helpers = "".join(f"def step_{n}():\n    return {'[' * depth}step_{n + 1}(){']' * depth}\n\n" for n in range(10))
    old_text = (
        f"{helpers}def step_10():\n    assert total(1) == 3\n\ndef test_total():\n    assert ready()\n    step_0()\n"
    )
    result = check_change(repo, old_text, old_text.replace("    step_0()\n", ""))
    if excess > 0:
        assert_unchecked(result, MAX_EXPRESSION_DEPTH)
    else:
        assert result.status == 1, result


@pytest.mark.parametrize("excess", [0, 1])
def test_alias_depth_limit(repo, excess):
    depth = MAX_ALIAS_DEPTH.maximum + excess
    aliases = "".join(f"const a{n + 1} = {f'a{n}' if n else 'test'}.concurrent;\n" for n in range(depth))
    old_text = f"{aliases}a{depth}('adds', () => {{\n  expect(total(1)).toBe(3);\n}});\n"
    result = check_change(repo, old_text, old_text.replace("toBe(3)", "toBeDefined()"), path="app.test.js")
    if excess:
        assert_unchecked(result, MAX_ALIAS_DEPTH)
    else:
        assert result.status == 1, result


@pytest.mark.parametrize(("maximum", "is_exceeded"), [(MAX_ASSERTION_COMPARISONS.maximum, False), (100, True)])
def test_assertion_comparison_limit(repo, monkeypatch, maximum, is_exceeded):
    monkeypatch.setattr(MAX_ASSERTION_COMPARISONS, "maximum", maximum)
    template = "def test_total():\n" + "".join(f"    assert total() == {{0}}{n}\n" for n in range(60))
    repo.commit({TEST_PATH: template.format(1)})
    repo.commit({TEST_PATH: template.format(2)})
    assert bool(gmlint.check("HEAD~1..HEAD", project=repo.path).unchecked) == is_exceeded


@pytest.mark.parametrize("test_count", [5, 60, 300])
@pytest.mark.parametrize("is_assertion_removed", [False, True])
def test_splitting_many_tests(repo, test_count, is_assertion_removed):
    def build_test(name, number, *assertions):
        body = "".join(f"    assert {assertion}\n" for assertion in assertions)
        return f"def test_{name}_{number}(app):\n    app.open('/page/{number}')\n{body}\n"

    status, title = "app.status == 200", "app.title == 'Home'"
    old_text = "".join(build_test("page", n, status, title) for n in range(test_count))
    new_text = "".join(build_test("page", n, status) for n in range(test_count))
    new_text += "".join(build_test("title", n, title) for n in reversed(range(is_assertion_removed, test_count)))
    result = check_change(repo, old_text, new_text)
    assert (result.status, len(result.rules)) == (is_assertion_removed, is_assertion_removed), result


@pytest.mark.parametrize("assertion_count", [3, 120])
def test_last_of_many_rewritten_assertions_is_weakened(repo, assertion_count):
    old_text = "".join(f"    assert load().field_{n} == {n + 1}\n" for n in range(assertion_count))
    new_text = "".join(f"    assert load().field_{n} == pytest.approx({n + 1})\n" for n in range(assertion_count - 1))
    new_text += f"    assert load().field_{assertion_count - 1}\n"
    result = check_change(repo, "def test_load():\n" + old_text, "def test_load():\n" + new_text)
    blocking = [
        (finding["rule"], finding["line"]) for finding in result.json["findings"] if finding["severity"] == "high"
    ]
    assert blocking == [("tests/weakened-assertion", assertion_count + 1)]


def test_assertion_moved_to_distant_base_class_is_kept(repo):
    classes = "class Base0:\n    def verify(self):\n        assert total(1) == 3\n\n"
    classes += "".join(f"class Base{n + 1}(Base{n}):\n    pass\n\n" for n in range(8))
    test = "class TestTotal(Base8):\n    def test_total(self):\n        assert ready()\n        {}\n"
    result = check_change(repo, classes + test.format("assert total(1) == 3"), classes + test.format("self.verify()"))
    assert result.rules == []


def test_cyclic_definitions_terminate(repo):
    old_text = (
        "import pytest\n\nclass A(B):\n    pass\n\nclass B(A):\n    pass\n\n"
        "@pytest.fixture\ndef first(second):\n    return second\n\n"
        "@pytest.fixture\ndef second(first):\n    return first\n\n"
        "class TestTotal(A):\n    def test_total(self, first):\n        self.prepare()\n        assert total(1) == 3\n"
    )
    assert check_change(repo, old_text, old_text.replace(" == 3", "")).rules == ["tests/weakened-assertion"]


@pytest.mark.parametrize("extra_argument", ["None", "lambda row: row.name", "1.5"])
def test_report_of_large_value_does_not_depend_on_hash_seed(repo, extra_argument):
    values = [f"row {n}" for n in range(500)]
    old_text = f"def test_load():\n    expected = build({values}, {extra_argument})\n    assert load() == expected\n"
    repo.commit({TEST_PATH: old_text})
    repo.write({TEST_PATH: old_text.replace("== expected", "is not None")})
    first, *others = (repo.check(env={"PYTHONHASHSEED": seed}).json["findings"] for seed in "123")
    assert "`build(['row 0', 'row 1', " in first[0]["message"]
    assert others == [first, first]


def test_fixture_with_many_requesters_runs_once(repo):
    names = [f"fixture_{n}" for n in range(20)]
    fixtures = "".join(
        f"@pytest.fixture\ndef {name}({', '.join(names[:n])}):\n    return create({n})\n\n"
        for n, name in enumerate(names)
    )
    helper = "def verify(value):\n    assert total(value) == 3\n\n"
    old_text = f"import pytest\n\n{fixtures}{helper}def test_total({names[-1]}):\n    assert ready()\n    verify(1)\n"
    assert check_change(repo, old_text, old_text.replace("    verify(1)\n", "")).status == 1


@pytest.mark.parametrize(("kept_count", "status"), [(100, 0), (99, 1)])
def test_large_mapping_split_into_one_assertion_for_each_key(repo, kept_count, status):
    header, expected = "def test_load():\n    result = load()\n", {f"key_{n}": n for n in range(100)}
    new_text = header + "".join(f"    assert result['key_{n}'] == {n}\n" for n in range(kept_count))
    assert check_change(repo, f"{header}    assert result == {expected}\n", new_text).status == status
