import pytest
from sample_changes import SAFE, SILENT, TEST, TOKEN, build_change

from gmlint import fixes, linter
from gmlint.config.policy import Policy
from gmlint.fixes.waiver import suggest_waiver_fixes
from gmlint.vcs.source import SourceFile

PYTHON = """import pytest


class TestCart:
    def test_total(self):
        cart = Cart()  # Empty at first.
        assert cart.items == [
            "é",
        ]
        cart.add(3)
        assert cart.total == 3

    def test_limit(self):
        with pytest.raises(OverflowError):
            Cart().add(10**9)

    @pytest.mark.parametrize("n", [1, pytest.param(2, id="two")])
    def test_each(self, n):
        for item in Cart(n).items:
            assert item.load() == 1
            assert item.price == n
"""
SCRIPT = """describe("cart", () => {
  it("adds", () => {
    const cart = new Cart();
    expect(cart.items).toEqual([]);
    expect(cart.total).toBe(0);
  });
  it("clears", () => {
    expect(clear()).toBe(true);
  });
});
"""
GO = """package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(1); got != 1 {
		t.Errorf("got %d", got)
	}
	if got := Total(2); got != 2 {
		t.Errorf("got %d", got)
	}
}
"""
JAVA = "class CartTest {\n  @Test\n  void total() {\n    assertEquals(3, total());\n  }\n}\n"
RUST = "#[test]\nfn total() {\n    assert_eq!(sum(1), 1);\n}\n"
CSHARP = "class CartTests {\n    [Fact]\n    public void Total() {\n        Assert.Equal(3, Sum());\n    }\n}\n"
RUBY = 'describe Cart do\n  it "adds" do\n    expect(total).to eq(3)\n  end\nend\n'
SAVE = "function save(order) {\n  try {\n    store.write(order);\n  } catch (error) {\n    throw error;\n  }\n}\n"
ITEMS = '        assert cart.items == [\n            "é",\n        ]\n'
TOTAL = "        assert cart.total == 3\n"
LIMIT = "    def test_limit(self):\n"
RAISES = "        with pytest.raises(OverflowError):\n    "


def apply_fix(text, fix):
    lines = text.splitlines(keepends=True)
    for span, replacement in reversed(fix.replacements):
        start, end = (
            len("".join(lines[: line - 1])) + column - 1
            for line, column in ((span.line, span.column), (span.end_line, span.end_column))
        )
        text = text[:start] + replacement + text[end:]
    return text


def get_fixed_text(path, old, new):
    """Return `new` with the fix for the most severe finding applied, or None if there is no fix."""
    change = build_change({path: old} if old else {}, {path: new})
    report = linter.lint_change(change, Policy())
    fixes.attach_fixes(report, change, Policy())
    return next((apply_fix(new, fix) for fix in report.findings[0].fixes), None)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "text", "old_code", "new_code"),
    [
        ("test_a.py", PYTHON, "total == 3", "total"),
        ("test_a.py", PYTHON, ITEMS, "        assert cart.items is not None\n"),
        ("test_a.py", PYTHON, "total == 3", "total == 4"),
        ("test_a.py", PYTHON, "(OverflowError)", "(Exception)"),
        ("test_a.py", PYTHON, ITEMS, ""),
        ("test_a.py", PYTHON, TOTAL, ""),
        ("test_a.py", PYTHON, TOTAL, "        # assert cart.total == 3\n"),
        ("test_a.py", PYTHON, RAISES, ""),
        ("test_a.py", PYTHON, "            assert item.price == n\n", ""),
        ("test_a.py", TEST, "assert total([1, 2]) == 3", "pass"),
        ("test_a.py", TEST.rstrip(), " == 3", ""),
        ("test_a.py", PYTHON, LIMIT, f'    @pytest.mark.skip(\n        reason="slow",\n    )\n{LIMIT}'),
        ("test_a.py", PYTHON, LIMIT, f'{LIMIT}        pytest.skip("slow")\n'),
        ("test_a.py", PYTHON, LIMIT, f'{LIMIT}        if True:\n            pytest.skip("slow")\n'),
        ("test_a.py", PYTHON, "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"),
        ("test_a.py", PYTHON, 'id="two"', 'id="two", marks=pytest.mark.xfail'),
        ("a.py", SAFE, "raise", "pass"),
        ("a.py", SAFE, "raise", "return None"),
        ("a.py", SAFE.replace("    ", "\t"), "raise", "..."),
        ("a.py", SAFE.replace("\n        raise", " raise  # noqa"), "raise", "pass"),
        ("a.py", SAFE.replace("raise", "log.exception(order)\n        raise"), "\n        raise", ""),
        ("a.test.js", SCRIPT, "toBe(0)", "toBeDefined()"),
        ("a.test.js", SCRIPT, "    expect(cart.items).toEqual([]);\n", ""),
        ("a.test.js", SCRIPT, "expect(cart.items)", "// expect(cart.items)"),
        ("a.test.js", SCRIPT, 'it("adds"', 'it.skip("adds"'),
        ("a.test.js", SCRIPT, 'it("adds"', 'xit("adds"'),
        ("a.test.ts", SCRIPT, 'it("adds"', 'it.only("adds"'),
        ("a.js", SAVE, "(error) {\n    throw error;\n  }", "{}"),
        ("a.js", SAVE, "throw error", "return"),
        ("a.js", SAVE.replace("throw error", "throw new SaveError(error)"), "    throw new SaveError(error);\n", ""),
        ("a.rs", "fn save() -> Result<()> {\n    write()?;\n    Ok(())\n}\n", "write()?", "let _ = write()"),
        ("a.spec.ts", SCRIPT, "    const cart", "    test.fixme();\n    const cart"),
        ("a_test.go", GO, "T) {\n", 'T) {\n\tt.Skip("slow")\n'),
        ("a_test.go", GO, '\tif got := Total(2); got != 2 {\n\t\tt.Errorf("got %d", got)\n\t}\n', ""),
        ("CartTest.java", JAVA, "  @Test\n", "  @Disabled\n  @Test\n"),
        ("CartTest.java", JAVA, "assertEquals(3, ", "assertNotNull("),
        ("tests/a.rs", RUST, "#[test]\n", "#[test]\n#[ignore]\n"),
        ("CartTests.cs", CSHARP, "[Fact]", '[Fact(Skip = "slow")]'),
        ("a_spec.rb", RUBY, 'it "', 'xit "'),
    ],
    ids=lambda value: "" if value.count("\n") > 3 else value.strip()[:30],
)
def test_fix_restores_the_old_text_exactly(path, text, old_code, new_code, newline):
    old, new = (version.replace("\n", newline) for version in (text, text.replace(old_code, new_code)))
    assert get_fixed_text(path, old, new) == old


def test_a_restored_assertion_takes_the_new_indent_and_keeps_other_edits():
    old = 'def test_a():\n    assert text() == """a\n b""".format(\n        1,\n    )\n'
    new = "def test_a():\n    with frozen():  # Noon.\n        assert text()\n"
    restored = 'assert text() == """a\n b""".format(\n            1,\n        )'
    assert get_fixed_text("test_a.py", old, new) == new.replace("assert text()", restored)


def test_a_handler_that_never_raised_gets_a_raise():
    assert get_fixed_text("a.py", "", SILENT) == SAFE


def test_no_fix_contains_a_secret():
    old = f'def test_a():\n    assert load() == "{TOKEN}"\n'
    assert get_fixed_text("test_a.py", old, "def test_a():\n    assert load()\n") is None


def test_a_sum_that_would_crash_libcst_gets_no_fix():
    assert get_fixed_text("a.py", "", SILENT.replace("(order)\n", f"({'+'.join('1' * 20_000)})\n")) is None


@pytest.mark.parametrize(
    ("path", "text", "comment"),
    [
        ("a.py", f'if a:\n    KEY = "{TOKEN}"\n', "    # gmlint: allow secret/token -- "),
        ("a.ts", f'\nconst key = "{TOKEN}";\n', "// gmlint: allow secret/token -- "),
        ("a.md", f"\nUse {TOKEN}\n", "<!-- gmlint: allow secret/token --  -->"),
        ("a.py", f'A = """\n{TOKEN}\n"""\n', None),
        ("a.json", f'{{\n"key": "{TOKEN}"}}\n', None),
    ],
    ids=range(5),
)
def test_a_waiver_is_offered_where_a_comment_is_valid(path, text, comment):
    (finding,) = linter.lint_change(build_change({}, {path: text}), Policy()).findings
    offered = [
        apply_fix(text, fix).split("\n")[1] for fix in suggest_waiver_fixes(finding, SourceFile(path, text.encode()))
    ]
    assert offered == ([comment] if comment else [])


def test_sarif_includes_the_fix(repo):
    repo.commit({"a.py": SAFE})
    repo.write({"a.py": SILENT})
    (result,) = repo.run("--format", "sarif").json["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    region = {"startLine": 5, "startColumn": 1, "endLine": 6, "endColumn": 1}
    assert change["artifactLocation"]["uri"] == "a.py"
    assert change["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": "        raise\n"}}]
    assert (repo.path / "a.py").read_text() == SILENT
