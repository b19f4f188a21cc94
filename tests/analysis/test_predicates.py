"""Equivalent assertions normalize to the same predicate in every framework."""

import pytest

from gmlint.analysis.interpreter import collector
from gmlint.analysis.interpreter.tracer import trace_test
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.parsing.module import ParsedModule, load_language
from gmlint.vcs.source import SourceFile

FILE_TEMPLATES = {
    "test_a.py": "import numpy as np\nimport pytest\nclass TestA(TestCase):\n  def test_a(self):\n    {}\n",
    "a.test.js": 'import assert from "node:assert";\ntest("a", (t) => {{\n  {};\n}});\n',
    "a.test.ts": 'import assert from "node:assert";\ntest("a", (t: Context): void => {{\n  {};\n}});\n',
}
# Maps a predicate to its assertions in Python, and to those in JavaScript and TypeScript.
EQUIVALENT_ASSERTIONS = {
    "equals": (
        [
            "assert f(1) == 3",
            "assert 3 == f(1), 'wrong'",
            "assert not f(1) != 3",
            "result = f(1); assert result == 3",
            "self.assertEqual(f(1), 3)",
            "self.assertTrue(f(1) == 3)",
            "np.testing.assert_equal(f(1), 3)",
        ],
        [
            "expect(f(1)).toBe(3)",
            "expect(f(1)).to.deep.equal(3)",
            "expect(f(1) === 3).toBe(true)",
            "const result = f(1); expect(result).toEqual(3)",
            "f(1).should.equal(3)",
            "assert.strictEqual(f(1), 3)",
            "assert(f(1) === 3)",
            "t.is(f(1), 3)",
        ],
    ),
    "differs": (
        ["assert f(1) != 3", "self.assertNotEqual(f(1), 3)", "self.assertFalse(f(1) == 3)"],
        ["expect(f(1)).not.toBe(3)", "expect(f(1)).to.not.equal(3)", "assert.notEqual(f(1), 3)", "t.not(f(1), 3)"],
    ),
    "is greater": (
        ["assert f(1) > 3", "assert 3 < f(1)", "assert not f(1) <= 3", "self.assertGreater(f(1), 3)"],
        ["expect(f(1)).toBeGreaterThan(3)", "expect(f(1)).to.be.above(3)", "assert.ok(f(1) > 3)", "t.true(f(1) > 3)"],
    ),
    "is at least": (
        ["assert f(1) >= 3", "self.assertLessEqual(3, f(1))"],
        ["expect(f(1)).not.toBeLessThan(3)", "expect(f(1)).to.be.at.least(3)"],
    ),
    "has a length": (
        ["assert len(f(1)) == 3", "self.assertEqual(len(f(1)), 3)"],
        ["expect(f(1)).toHaveLength(3)", "expect(f(1).length).toBe(3)", "expect(f(1)).to.have.lengthOf(3)"],
    ),
    "contains": (
        ["assert 'tea' in f(1)", "self.assertIn('tea', f(1))", "self.assertRegex(f(1), 'tea')"],
        [
            "expect(f(1)).toContain('tea')",
            "expect(f(1)).toMatch(/tea/)",
            "expect(f(1)).to.include('tea')",
            "assert.ok(f(1).includes('tea'))",
        ],
    ),
    "is true": (
        ["assert f(1)", "self.assertTrue(f(1))"],
        ["expect(f(1)).toBeTruthy()", "expect(f(1)).to.be.ok", "assert.ok(f(1))", "t.truthy(f(1))"],
    ),
    "is false": (
        ["assert not f(1)", "self.assertFalse(f(1))"],
        ["expect(f(1)).toBeFalsy()", "assert(!f(1))", "t.falsy(f(1))"],
    ),
    "is null": (
        ["assert f(1) is None", "self.assertIsNone(f(1))"],
        ["expect(f(1)).toBeNull()", "expect(f(1)).to.be.null", "assert.strictEqual(f(1), null)"],
    ),
    "has a type": (
        ["assert isinstance(f(1), Cart)", "self.assertIsInstance(f(1), Cart)"],
        ["expect(f(1)).toBeInstanceOf(Cart)", "expect(f(1)).to.be.instanceOf(Cart)", "assert(f(1) instanceof Cart)"],
    ),
    "is near": (
        ["assert f(1) == pytest.approx(3, abs=0.5)", "self.assertAlmostEqual(f(1), 3, delta=0.5)"],
        ["expect(f(1)).to.be.closeTo(3, 0.5)", "expect(f(1)).toBeCloseTo(3, 0)", "assert(Math.abs(f(1) - 3) < 0.5)"],
    ),
    "raises": (
        ["with pytest.raises(Empty): f(1)", "with self.assertRaises(Empty): f(1)", "self.assertRaises(Empty, f, 1)"],
        [
            "expect(() => f(1)).toThrow(Empty)",
            "expect(() => f(1)).to.throw(Empty)",
            "assert.throws(() => f(1), Empty)",
            "t.throws(() => f(1), { instanceOf: Empty })",
        ],
    ),
}


class NullImportResolver:
    constants = frozenset()

    def __call__(self, module, spec):
        return None


def trace_assertion_keys(path, assertion):
    module = ParsedModule(
        SourceFile(path, FILE_TEMPLATES[path].format(assertion).encode()), load_language(get_language_by_suffix(path))
    )
    (test,) = collector.TestCollector(module, None).tests
    return tuple(traced.key for traced in trace_test(test, NullImportResolver(), lambda name: False).assertions)


@pytest.mark.parametrize("predicate", EQUIVALENT_ASSERTIONS)
def test_equivalent_assertions_have_one_key(predicate):
    python, javascript = EQUIVALENT_ASSERTIONS[predicate]
    (expected,) = trace_assertion_keys("test_a.py", python[0])
    keys_by_source = {
        (path, source): trace_assertion_keys(path, source)
        for path in FILE_TEMPLATES
        for source in (python if ".py" in path else javascript)
    }
    assert {source: keys for source, keys in keys_by_source.items() if keys != (expected,)} == {}


def test_different_predicates_have_different_keys():
    assert len({trace_assertion_keys("test_a.py", python[0]) for python, _ in EQUIVALENT_ASSERTIONS.values()}) == len(
        EQUIVALENT_ASSERTIONS
    )


def test_recursion_through_a_helper_block_terminates():
    spec = b"""
describe Router do
  def namespace(*args, &block)
    mock_app do
      expect(routes).to eq([])
      namespace(*args, &block)
    end
  end

  it "routes" do
    namespace("/a") { get("/b") { "c" } }
    expect(get("/a/b").body).to eq("c")
  end
end
"""
    path = "spec/router_spec.rb"
    tests = collector.TestCollector(
        ParsedModule(SourceFile(path, spec), load_language(get_language_by_suffix(path))), None
    ).tests
    # The helper's assertion is recorded once directly, and once through the recursive call.
    assert max(len(trace_test(test, NullImportResolver(), lambda name: False).assertions) for test in tests) == 2
