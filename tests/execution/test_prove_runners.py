"""`gmlint prove` on a project of each of the other runners."""

import json
import os
import shutil
from pathlib import Path

import pytest

MODULES = Path(__file__).with_name("node") / "node_modules"


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"`{program}` is not on PATH")


requires_node = pytest.mark.skipif(
    not (MODULES.is_dir() and shutil.which("npm")) or os.name == "nt",
    reason="needs symbolic links, and `npm install` in tests/execution/node",
)


def link_node_modules(repo):
    (repo.path / "node_modules").mkdir()
    for package in MODULES.iterdir():
        (repo.path / "node_modules" / package.name).symlink_to(package)


JS_TESTS = """
describe("add", () => {
  it("negative", () => { expect(calc.add(-1, 1)).toBe(0); });
  it("positive", () => { expect(calc.add(2, 1)).toBe(3); });
  it.each([[1], [2]])("keeps %i", (n) => { expect(calc.add(n, 0)).toBe(n); });
});
test("mul", () => { expect(calc.mul(2, 3)).toBe(6); });
"""
JS_OUTCOMES = {
    "add > negative": "red",
    "add > positive": "never-red",
    "add > keeps %i": "never-red",
    "mul": "missing",
    "module": "missing",
}


@requires_node
def test_jest_through_npm_test_in_a_workspace(repo, prove):
    repo.commit(
        {
            "package.json": json.dumps({"scripts": {"test": "jest --bail"}}),
            "packages/calc/index.js": "exports.add = (a, b) => Math.abs(a) + b;\n",
            ".gitignore": "node_modules/\n",
        }
    )
    link_node_modules(repo)
    (repo.path / "node_modules/@shop").mkdir()
    (repo.path / "node_modules/@shop/calc").symlink_to("../../packages/calc")
    repo.write(
        {
            "packages/calc/index.js": "exports.add = (a, b) => a + b;\nexports.mul = (a, b) => a * b;\n",
            "one.js": "exports.one = 1;\n",
            "calc (new).test.js": 'const calc = require("@shop/calc");\n' + JS_TESTS,
            "one.test.js": 'const { one } = require("./one");\ntest("module", () => { expect(one).toBe(1); });\n',
        }
    )
    result = prove("npm", "test")
    assert result.outcomes == JS_OUTCOMES, result


@requires_node
def test_vitest_on_typescript(repo, prove):
    add = "export const add = (a: number, b: number) => "
    files = {"package.json": '{"type": "module"}', "src/calc.ts": add + "Math.abs(a) + b;\n"}
    repo.commit(files | {".gitignore": "node_modules/\n"})
    link_node_modules(repo)
    installed = set((repo.path / "node_modules").iterdir())
    head = 'import { describe, expect, it, test } from "vitest";\n'
    repo.write(
        {
            "src/calc.ts": add + "a + b;\nexport const mul = (a: number, b: number) => a * b;\n",
            "src/one.ts": "export const one = 1;\n",
            "src/calc.test.ts": head + 'import * as calc from "./calc";\n' + JS_TESTS,
            "src/one.test.ts": head + 'import { one } from "./one";\ntest("module", () => { expect(one).toBe(1); });\n',
        }
    )
    result = prove("npx", "--no-install", "vitest")
    assert result.outcomes == JS_OUTCOMES, result
    assert set((repo.path / "node_modules").iterdir()) == installed


def format_go_test(name, condition):
    return f'\nfunc Test{name}(t *testing.T) {{\n\tif {condition} {{\n\t\tt.Error("wrong")\n\t}}\n}}\n'


@require_program("go")
def test_go(repo, prove):
    old = 'package calc\n\nimport "testing"\n' + format_go_test("Old", "Div(4, 2) != 2")
    source = "package calc\n\nfunc Div(a, b int) int { return a / b }\n\nfunc Add(a, b int) int { return a*a + b }\n"
    repo.commit({"go.mod": "module example.com/shop\n\ngo 1.19\n", "calc/calc.go": source, "calc/calc_test.go": old})
    fixed = source.replace("a*a", "a").replace("{ return a / b", "{ if b == 0 { return 0 }; return a / b")
    new = old.replace('import "testing"', 'import (\n\t"strconv"\n\t"testing"\n)')
    new += format_go_test("Panic", "Div(1, 0) != 0") + format_go_test("Negative", "Add(-1, 1) != 0")
    new += format_go_test("Positive", "Add(1, 2) != 3") + format_go_test("Mul", 'strconv.Itoa(Mul(2, 3)) != "6"')
    repo.write(
        {
            "calc/calc.go": fixed + "\nfunc Mul(a, b int) int { return a * b }\n",
            "calc/calc_test.go": new,
            "one.go": "package shop\n\nconst One = 1\n",
            "one_test.go": 'package shop\n\nimport "testing"\n' + format_go_test("Package", "One != 1"),
        }
    )
    result = prove("go", "test", "./...", env={"GOPROXY": "off"})
    assert result.outcomes == {
        "TestPanic": "red",
        "TestNegative": "red",
        "TestPositive": "never-red",
        "TestMul": "missing",
        "TestPackage": "missing",
    }, result


def format_rust_test(name, left, right):
    return f"\n#[test]\nfn {name}() {{\n    assert_eq!({left}, {right});\n}}\n"


@require_program("cargo")
def test_cargo_with_inline_and_separate_tests(repo, prove):
    def format_library(code, tests):
        return (
            f"{code}\n#[cfg(test)]\nmod tests {{\nuse super::*;\n{format_rust_test('old', 'add(1, 1)', 2)}{tests}}}\n"
        )

    add = "/// Adds.\npub fn add(a: i32, b: i32) -> i32 { a.abs() + b }\n"
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    repo.commit({"Cargo.toml": manifest, "src/lib.rs": format_library(add, "")})
    fixed = add.replace(".abs()", "") + "pub fn mul(a: i32, b: i32) -> i32 { a * b }\npub mod one;\n"
    inline = (
        format_rust_test("negative", "add(-1, 1)", 0)
        + format_rust_test("sum", "add(2, 1)", 3)
        + format_rust_test("new", "mul(2, 3)", 6)
    )
    repo.write(
        {
            "src/lib.rs": format_library(fixed, inline),
            "src/one.rs": "pub const ONE: i32 = 1;\n#[cfg(test)]\nmod checks {"
            + format_rust_test("sum", "super::ONE", 1)
            + "}\n",
            "tests/api.rs": format_rust_test("sum", "calc::add(-2, 1)", -1),
            "tests/imports.rs": "use calc::mul;\n" + format_rust_test("imported", "mul(1, 1)", 1),
        }
    )
    result = prove("cargo", "test", "-q", "--offline")
    assert result.outcomes == {
        "tests > negative": "red",
        "tests > sum": "never-red",
        "tests > new": "missing",
        "checks > sum": "missing",
        "sum": "red",
        "imported": "missing",
    }, result
    assert not (repo.path / "target").exists()
