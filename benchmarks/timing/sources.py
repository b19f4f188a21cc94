"""Generated code in each language. `~` stands for the number of a file and `#N` for the number of a function."""

from dataclasses import dataclass


@dataclass
class Language:
    source_path: str
    test_path: str
    source: str
    tests: str
    function: str
    test: str
    exact: str
    loose: str

    def build_source_file(self, file, count, added=0):
        return _fill_template(
            self.source, file, [_fill_function_template(self.function, file, n) for n in range(count + added)]
        )

    def build_test_file(self, file, numbers, weakened=()):
        assertions = {n: self.loose if n in weakened else self.exact for n in numbers}
        return _fill_template(
            self.tests,
            file,
            [_fill_function_template(self.test.replace("CHECK", assertions[n]), file, n) for n in numbers],
        )

    def build_module(self, file, count, edited=False):
        """A source file and its tests. The edit adds a function with its test, and weakens the first test."""
        return {
            _fill_template(self.source_path, file): self.build_source_file(file, count, edited),
            _fill_template(self.test_path, file): self.build_test_file(file, range(count + edited), [0] * edited),
        }

    def build_modules(self, files, count, edited=False):
        return {path: text for file in range(files) for path, text in self.build_module(file, count, edited).items()}


def _fill_template(template, file, parts=()):
    return template.replace("~", str(file)).replace("BODY", "\n".join(parts))


def _fill_function_template(template, file, number):
    return _fill_template(template, file).replace("#N", str(number))


def build_unchanged_files(count):
    """Files that no change touches, 100 in each directory."""
    text = "from base import scale\n\n\ndef extra_{0}(value):\n    return scale(value) + {0}\n"
    return {f"lib/part{n // 100}/extra{n}.py": text.format(n) for n in range(count)}


PYTHON = Language(
    "shop/cart~.py",
    "tests/test_cart~.py",
    "BODY",
    "from shop import cart~\n\n\nBODY",
    "def total~_#N(prices):\n    if not prices:\n        raise ValueError(prices)\n    return sum(prices) + #N\n\n",
    "def test_total_#N():\n    result = cart~.total~_#N([~, 0])\n    CHECK\n\n",
    "assert result == ~ + #N",
    "assert result is not None",
)
_JS_TEST = "test('total #N', () => {\n  const result = cart.total~_#N([~, 0]);\n  CHECK\n});\n"
_JS_ASSERTIONS = "expect(result).toBe(~ + #N);", "expect(result).toBeDefined();"
_JS_TESTS = "import * as cart from '../src/cart~';\n\nBODY"
LANGUAGES = {
    "Python": PYTHON,
    "JavaScript": Language(
        *("src/cart~.js", "test/cart~.test.js", "BODY", _JS_TESTS),
        "export function total~_#N(prices) {\n  return prices[0] + #N;\n}\n",
        _JS_TEST,
        *_JS_ASSERTIONS,
    ),
    "TypeScript": Language(
        *("src/cart~.ts", "test/cart~.test.ts", "BODY", _JS_TESTS),
        "export function total~_#N(prices: number[]): number {\n  return prices[0] + #N;\n}\n",
        _JS_TEST,
        *_JS_ASSERTIONS,
    ),
    "Go": Language(
        "cart~/cart.go",
        "cart~/cart_test.go",
        "package cart\n\nBODY",
        'package cart\n\nimport "testing"\n\nBODY',
        "func Total#N(price int) int {\n\treturn price + #N\n}\n",
        'func TestTotal#N(t *testing.T) {\n\tif got := Total#N(~); CHECK {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n',
        "got != ~+#N",
        "got < 0",
    ),
    "Rust": Language(
        "src/cart~.rs",
        "tests/cart~.rs",
        "BODY",
        "use shop::cart~::*;\n\nBODY",
        "pub fn total_#N(price: i32) -> Option<i32> {\n    Some(price + #N)\n}\n",
        "#[test]\nfn totals_#N() {\n    CHECK\n}\n",
        "assert_eq!(total_#N(~), Some(~ + #N));",
        "assert!(total_#N(~).is_some());",
    ),
    "Java": Language(
        "src/main/java/Cart~.java",
        "src/test/java/Cart~Test.java",
        "class Cart~ {\nBODY}\n",
        "import static org.junit.jupiter.api.Assertions.*;\n\nclass Cart~Test {\nBODY}\n",
        "  static Integer total#N(int price) {\n    return price + #N;\n  }\n",
        "  @Test\n  void totals#N() {\n    CHECK\n  }\n",
        "assertEquals(~ + #N, Cart~.total#N(~));",
        "assertNotNull(Cart~.total#N(~));",
    ),
    "C#": Language(
        "src/Cart~.cs",
        "tests/Cart~Tests.cs",
        "public class Cart~\n{\nBODY}\n",
        "using Xunit;\n\npublic class Cart~Tests\n{\nBODY}\n",
        "    public static int? Total#N(int price)\n    {\n        return price + #N;\n    }\n",
        "    [Fact]\n    public void Totals#N()\n    {\n        CHECK\n    }\n",
        "Assert.Equal(~ + #N, Cart~.Total#N(~));",
        "Assert.NotNull(Cart~.Total#N(~));",
    ),
    "Ruby": Language(
        "lib/cart~.rb",
        "spec/cart~_spec.rb",
        "module Cart~\nBODYend\n",
        "describe Cart~ do\nBODYend\n",
        "  def self.total_#N(price)\n    price + #N\n  end\n",
        "  it 'totals #N' do\n    CHECK\n  end\n",
        "expect(Cart~.total_#N(~)).to eq(~ + #N)",
        "expect(Cart~.total_#N(~)).not_to be_nil",
    ),
    "PHP": Language(
        "src/Cart~.php",
        "tests/Cart~Test.php",
        "<?php\nclass Cart~\n{\nBODY}\n",
        "<?php\nclass Cart~Test extends TestCase\n{\nBODY}\n",
        "    public static function total#N($price)\n    {\n        return $price + #N;\n    }\n",
        "    public function testTotal#N()\n    {\n        CHECK\n    }\n",
        "$this->assertSame(~ + #N, Cart~::total#N(~));",
        "$this->assertNotNull(Cart~::total#N(~));",
    ),
}
