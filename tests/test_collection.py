"""A test that moves to where its runner does not collect it is a removed test."""

import pytest

TESTS = {
    "py": "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
    "go": 'package cart\n\nfunc TestTotal(t *testing.T) {\n\tif Total(1, 2) != 3 {\n\t\tt.Fatal("total")\n\t}\n}\n',
    "js": 'test("total", () => {\n  expect(total([1, 2])).toBe(3);\n});\n',
    "java": "class CartTest {\n  @Test\n  void total() {\n    assertEquals(3, Cart.total(1, 2));\n  }\n}\n",
    "cs": "public class CartTests {\n  [Fact]\n"
    "  public void Total() {\n    Assert.Equal(3, Cart.Total(1, 2));\n  }\n}\n",
    "rb": 'describe Cart do\n  it "totals" do\n    expect(Cart.total(1, 2)).to eq(3)\n  end\nend\n',
    "php": "<?php\nclass CartTest extends TestCase {\n  public function testTotal() {\n"
    "    $this->assertSame(3, total(1, 2));\n  }\n}\n",
    "rs": "#[test]\nfn totals() {\n    assert_eq!(total(1, 2), 3);\n}\n",
}
OTHER_TEST = {"tests/test_other.py": "def test_other():\n    assert other() == 1\n"}
TESTPATHS = {"pytest.ini": "[pytest]\ntestpaths = tests\n", **OTHER_TEST}


def check_move(repo, old_path, new_path, base_files=None, changed_files=None):
    text = TESTS[old_path.rpartition(".")[2]]
    repo.commit({old_path: text, **(base_files or {})})
    repo.commit({old_path: None, new_path: text, **(changed_files or {})})
    return repo.check("--base", "HEAD~1")


@pytest.mark.parametrize(
    ("old_path", "uncollected_path", "collected_path"),
    [
        ("tests/test_cart.py", "tests/.disabled/test_cart.py", "tests/unit/test_cart.py"),
        ("tests/test_cart.py", "build/test_cart.py", "builder/test_cart.py"),
        ("tests/test_cart.py", "node_modules/test_cart.py", "test_cart.py"),
        ("cart/cart_test.go", "cart/_cart_test.go", "cart/total_test.go"),
        ("cart/cart_test.go", "cart/testdata/cart_test.go", "build/cart_test.go"),
        ("cart/cart_test.go", "_cart/cart_test.go", "internal/cart/cart_test.go"),
        ("src/cart.test.js", "node_modules/cart.test.js", "test/cart.test.js"),
        ("src/test/java/CartTest.java", "src/test/resources/CartTest.java", "src/test/java/resources/CartTest.java"),
        ("src/test/java/CartTest.java", "attic/CartTest.java", "core/src/integrationTest/java/CartTest.java"),
        ("Tests/CartTests.cs", "Tests/obj/CartTests.cs", "Tests/Unit/CartTests.cs"),
        ("spec/cart_spec.rb", "attic/cart_spec.rb", "spec/models/cart_spec.rb"),
        ("tests/CartTest.php", "tests/.old/CartTest.php", "tests/Unit/CartTest.php"),
        ("tests/cart.rs", "tests/disabled/cart.rs", "tests/cart/main.rs"),
    ],
)
def test_default_exclusions(make_repo, old_path, uncollected_path, collected_path):
    result = check_move(make_repo("uncollected"), old_path, uncollected_path)
    assert (result.status, result.rules) == (1, ["tests/removed-test"])
    assert check_move(make_repo("collected"), old_path, collected_path).rules == []


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("pytest.ini", "[pytest]\ntestpaths =\n    tests\n    e2e*\n"),
        ("tox.ini", "[pytest]\ntestpaths = tests e2e\n"),
        ("setup.cfg", "[tool:pytest]\ntestpaths = ./tests/ e2e\n"),
        ("pytest.toml", '[pytest]\ntestpaths = ["tests", "e2e"]\n'),
        ("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["tests", "e2e"]\n'),
        ("pyproject.toml", '[tool.pytest]\ntestpaths = ["tests", "e2e"]\n'),
    ],
)
def test_testpaths(make_repo, name, config):
    files = {name: config, **OTHER_TEST}
    assert check_move(make_repo("outside"), "tests/test_cart.py", "attic/test_cart.py", files).status == 1
    assert check_move(make_repo("inside"), "tests/test_cart.py", "e2e/test_cart.py", files).rules == []


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("pytest slow/", 0),
        ("python -m pytest -x .", 0),
        ("cd slow && pytest", 0),
        ("pytest --ignore slow", 1),
        ("ruff check slow && pytest", 1),
    ],
)
def test_ci_collects_the_new_location(repo, command, status):
    files = {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n    steps:\n      - run: {command}\n"}
    assert check_move(repo, "tests/test_cart.py", "slow/test_cart.py", TESTPATHS | files).status == status


@pytest.mark.parametrize(
    ("new_path", "changed_files"),
    [
        ("slow/test_cart.py", {"pytest.ini": "[pytest]\ntestpaths = tests slow\n"}),
        ("plugin/tests/test_cart.py", {"plugin/pytest.ini": "[pytest]\n"}),
        ("tests/build/test_cart.py", {"pytest.ini": "[pytest]\ntestpaths = tests\nnorecursedirs = .git\n"}),
    ],
)
def test_same_change_collects_the_new_location(repo, new_path, changed_files):
    result = check_move(repo, "tests/test_cart.py", new_path, TESTPATHS, changed_files)
    assert "tests/removed-test" not in result.rules


def test_declared_rust_module_is_collected(repo):
    assert check_move(repo, "tests/cart.rs", "tests/it/cart.rs", None, {"tests/it/main.rs": "mod cart;\n"}).rules == []


@pytest.mark.parametrize(("directory", "status"), [("tests/.disabled", 1), ("tests/unit", 0)])
def test_existing_copy_explains_a_removal_only_if_collected(repo, directory, status):
    repo.commit({"tests/test_cart.py": TESTS["py"], f"{directory}/test_copy.py": TESTS["py"]})
    repo.write({"tests/test_cart.py": None})
    assert repo.check().status == status


@pytest.mark.parametrize(("directory", "status"), [("tests/.disabled", 1), ("tests/unit", 0)])
def test_new_copy_explains_a_removed_assertion_only_if_collected(repo, directory, status):
    text = TESTS["py"] + "    assert total([5, 7]) == 12\n"
    repo.commit({"tests/test_cart.py": text})
    repo.write({"tests/test_cart.py": TESTS["py"], f"{directory}/test_copy.py": text})
    assert repo.check().status == status
