"""Valid code that a grammar rejects neither hides the tests around it nor counts as a syntax error."""

import pytest
from in_memory_lint import list_findings

from gmlint.parsing.languages import get_language_by_suffix
from gmlint.parsing.module import ParsedModule, load_language
from gmlint.vcs.source import SourceFile

# Each file has two tests, and slots for code: `top`, `between` and `inside`.
PYTHON = """{top}
def test_total():
    {inside}
    assert total([1, 2]) == 3

{between}
def test_tax():
    assert tax(100) == 10
"""
SCRIPT = """{top}
test("total", () => {{
  {inside}
  expect(total([1, 2])).toBe(3);
}});
{between}
test("tax", () => {{
  expect(tax(100)).toBe(10);
}});
"""
GO = """package shop
{top}
func TestTotal(t *testing.T) {{
	{inside}
	assert.Equal(t, 3, Total(1, 2))
}}
{between}
func TestTax(t *testing.T) {{
	assert.Equal(t, 10, Tax(100))
}}
"""
JAVA = """{top}
class ShopTest {{
  @Test void total() {{
    {inside}
    assertEquals(3, Shop.total(1, 2));
  }}
  {between}
  @Test void tax() {{
    assertEquals(10, Shop.tax(100));
  }}
}}
"""
RUST = """{top}
#[test]
fn totals() {{
    {inside}
    assert_eq!(total(1, 2), 3);
}}
{between}
#[test]
fn taxes() {{
    assert_eq!(tax(100), 10);
}}
"""
ANYWHERE, OUTSIDE, INSIDE = ("top", "between", "inside"), ("top", "between"), ("inside",)
UNSUPPORTED_SYNTAX = {
    ("tests/test_shop.py", PYTHON): {
        "class Box[T = int]: ...": ANYWHERE,
        "type Pair[T = int] = tuple[T, T]": ANYWHERE,
        "lazy import json": OUTSIDE,
        "prices = *[1], 2": OUTSIDE,
    },
    ("src/shop.test.jsx", SCRIPT): {
        'export { rates } from "./rates.json" with { type: "json" };': OUTSIDE,
        "const label = <a>Tea & milk</a>;": ANYWHERE,
        'const link = <a href="x?a=1&b=2" />;': ANYWHERE,
    },
    ("src/shop.test.ts", SCRIPT): {
        'export type * from "./types";': OUTSIDE,
        'import defer * as rates from "./rates";': OUTSIDE,
        "interface Box<in out T> { item: T }": ANYWHERE,
        "class Till { static accessor count = 0; }": ANYWHERE,
        "for (using till of tills) { till.open(); }": OUTSIDE,
        'const rates = load<typeof import("./rates")>();': INSIDE,
        'let carts: import("./types").Cart<Item>[];': ANYWHERE,
    },
    ("shop_test.go", GO): {"var _ = new(1 + 2)": INSIDE},
    ("src/test/java/ShopTest.java", JAVA): {
        "import module java.base;": ("top",),
        "boolean paid = order instanceof shop.Paid(int cents);": INSIDE,
        "int n = switch (order) { case final String s -> 1; default -> 0; };": ("between", "inside"),
        "int n = switch (order) { case Paid _, Free _ -> 1; default -> 0; };": ("between", "inside"),
        "ShopTest() { int n = 1; super(); }": ("between",),
        "void log(String @NonNull ... lines) {}": ("between",),
    },
    ("tests/shop.rs", RUST): {
        'unsafe extern "C" { safe fn abs(n: i32) -> i32; }': ANYWHERE,
        "rule!(a ~ b);": ANYWHERE,
        "let Cart { #[cfg(unix)] owner, .. } = cart();": INSIDE,
    },
}
SAMPLES = [
    pytest.param(
        path, template.format_map(empty_slots), template.format_map(empty_slots | {slot: code}), id=f"{code}, {slot}"
    )
    for empty_slots in [dict.fromkeys(ANYWHERE, "")]
    for (path, template), slots_by_code in UNSUPPORTED_SYNTAX.items()
    for code, slots in slots_by_code.items()
    for slot in slots
]


@pytest.mark.parametrize(("path", "plain", "unknown"), SAMPLES)
def test_adding_or_removing_unknown_syntax_reports_nothing(path, plain, unknown):
    parse_errors = ParsedModule(
        SourceFile(path, unknown.encode()), load_language(get_language_by_suffix(path))
    ).find_parse_errors()
    assert parse_errors, "The grammar accepts this code; remove it from UNSUPPORTED_SYNTAX."
    assert list_findings({path: plain}, {path: unknown}) == []
    assert list_findings({path: unknown}, {path: plain}) == []
    assert list_findings({}, {path: unknown}) == []


@pytest.mark.parametrize(("path", "plain", "unknown"), SAMPLES)
def test_assertion_removed_near_unknown_syntax_is_reported(path, plain, unknown):
    for word in ("1, 2", "100"):
        new_text = "".join(line for line in unknown.splitlines(True) if word not in line)
        new_text = new_text.replace("test_tax():\n", "test_tax():\n    pass\n").replace(
            "l():\n    \n", "l():\n    pass\n"
        )
        assert ("high", "tests/removed-assertion") in [
            finding[:2] for finding in list_findings({path: unknown}, {path: new_text})
        ]


@pytest.mark.parametrize(
    ("path", "template", "slot", "code"),
    [
        ("tests/test_shop.py", PYTHON, "inside", "prices = *[1], 2"),
        ("tests/test_shop.py", PYTHON, "inside", "price = (cart.\n  price)"),
        ("src/shop.test.ts", SCRIPT, "inside", "for (using till of tills) { till.open(); }"),
        ("src/shop.test.ts", SCRIPT, "top", 'const rates = load<typeof import("./rates")>();'),
        ("shop_test.go", GO, "between", "var _ = new(1 + 2)"),
        ("src/test/java/ShopTest.java", JAVA, "between", "boolean paid = order instanceof shop.Paid(int cents);"),
    ],
    ids=lambda value: value.strip()[:20],
)
def test_assertion_hidden_by_a_parse_error_is_not_reported_as_removed(path, template, slot, code):
    empty_slots = dict.fromkeys(ANYWHERE, "")
    assert (
        list_findings({path: template.format_map(empty_slots)}, {path: template.format_map(empty_slots | {slot: code})})
        == []
    )
