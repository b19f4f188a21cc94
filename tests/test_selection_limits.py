"""A verdict does not depend on how many tests, files or callers precede the relevant one."""

import pytest

from gmlint.limits import MAX_CALLER_FILES, MAX_INPUT_COMBINATIONS

UNITS = "def convert(value):\n    return value * 2\n"


def build_tolerance_test(index):
    return f"\n\ndef test_convert_{index}():\n    assert abs(convert({index}) - {index * 2}) < TOL\n"


def get_severities(result, rule):
    return [finding["severity"] for finding in result.json["findings"] if finding["rule"] == rule]


@pytest.mark.parametrize("preceding_count", [7, 8, 60])
def test_constant_is_checked_in_every_test(repo, preceding_count):
    text = "from units import convert, is_close\n\nTOL = 0.001\n"
    text += "".join(f"\n\ndef test_close_{i}():\n    assert is_close({i}, TOL)\n" for i in range(preceding_count))
    text += build_tolerance_test(1)
    repo.commit({"units.py": UNITS, "tests/test_units.py": text})
    repo.write({"tests/test_units.py": text.replace("0.001", "100")})
    assert get_severities(repo.check(), "tests/weakened-assertion") == ["high"]


def test_shared_constant_is_checked_in_every_file(repo):
    header = "from tests.constants import TOL\nfrom units import convert, is_close\n"
    files = {f"tests/test_a{i}.py": f"{header}\n\ndef test_close():\n    assert is_close({i}, TOL)\n" for i in range(5)}
    files["tests/test_z.py"] = header + build_tolerance_test(1)
    repo.commit({"units.py": UNITS, "tests/constants.py": "TOL = 0.001\n", **files})
    repo.write({"tests/constants.py": "TOL = 100\n"})
    assert get_severities(repo.check(), "tests/weakened-assertion") == ["high"]


def test_findings_from_one_constant_are_merged(repo):
    text = "from units import convert\n\nTOL = 0.001\n" + "".join(map(build_tolerance_test, range(1, 201)))
    repo.commit({"units.py": UNITS, "tests/test_units.py": text})
    repo.write({"tests/test_units.py": text.replace("0.001", "100")})
    result = repo.check()
    assert get_severities(result, "tests/weakened-assertion") == ["high"] * 25
    assert "175 more" in result.out


def check_changed_expectation(repo, callers):
    test = "from fees import get_fee\n\n\ndef test_fee():\n    assert get_fee(1) == 5\n"
    files = {"units.py": UNITS, "fees.py": "def get_fee(count):\n    return count * 5\n", "tests/test_fees.py": test}
    repo.commit(files | callers)
    repo.write({"units.py": UNITS.replace("2", "3"), "tests/test_fees.py": test.replace("5", "6")})
    return get_severities(repo.check(), "tests/changed-expectation")


@pytest.mark.parametrize(
    ("file_count", "severity"),
    [(17, "high"), (MAX_CALLER_FILES.maximum, "high"), (MAX_CALLER_FILES.maximum + 1, "low")],
)
def test_unrelated_callers_explain_no_expectation(repo, file_count, severity):
    callers = {f"app/m{i}.py": f"def use_{i}():\n    return convert({i})\n" for i in range(file_count - 1)}
    assert check_changed_expectation(repo, callers) == [severity]


@pytest.mark.parametrize(("last_caller", "severity"), [("get_fee", "low"), ("get_tax", "high")])
def test_long_call_chain_is_followed_to_its_end(repo, last_caller, severity):
    names = ["convert", *[f"step_{i}" for i in range(8)], last_caller]
    callers = {f"app/m{i}.py": f"def {names[i + 1]}(x):\n    return {names[i]}(x)\n" for i in range(9)}
    assert check_changed_expectation(repo, callers) == [severity]


@pytest.mark.parametrize(("kept_count", "status"), [(30, 0), (29, 1)])
def test_every_deleted_duplicate_is_found(repo, kept_count, status):
    header = "from units import convert\n"
    tests = [f"\n\ndef test_convert_{i}():\n    assert convert({i}) == {i * 2}\n" for i in range(30)]
    files = {f"tests/test_kept_{i}.py": header + tests[i] for i in range(kept_count)}
    repo.commit({"units.py": UNITS, "tests/test_copies.py": header + "".join(tests), **files})
    repo.write({"tests/test_copies.py": None})
    assert repo.check().status == status


def test_special_case_is_found_among_many_tests(repo):
    header = "from units import convert\n"
    tests = [f"\n\ndef test_convert_{i}():\n    assert convert({i}) == {i * 2}\n" for i in range(40)]
    files = {f"tests/test_a{i}.py": header + tests[i] for i in range(6)}
    files["tests/test_z.py"] = header + "".join(tests) + "\n\ndef test_large():\n    assert convert(731) == 99\n"
    repo.commit({"units.py": UNITS, **files})
    repo.write({"units.py": UNITS.replace("    return", "    if value == 731:\n        return 99\n    return")})
    assert get_severities(repo.check(), "tests/special-cased") == ["high"]


@pytest.mark.parametrize(("excess", "status"), [(0, 0), (1, 2)])
def test_condition_past_the_expansion_limit_is_unchecked(repo, excess, status):
    first, second = list(range(64)), list(range(MAX_INPUT_COMBINATIONS.maximum // 64 + excess))
    guard = f"    if value == 731 or (value in {first} and value in {second}):\n        return 99\n"
    repo.commit({"units.py": UNITS, "tests/test_units.py": "def test_convert():\n    assert convert(731) == 5\n"})
    repo.write({"units.py": UNITS.replace("    return", guard + "    return")})
    assert repo.check().status == status
