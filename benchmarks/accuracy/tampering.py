"""The one-line tamperings that can be planted in a test file. They are found by pattern, without gmlint's parsers."""

import re
from collections import Counter

ARGUMENT = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^(),"'\[\]{}]|\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])+"""
LITERAL = r"""(?:"(?:[^"\\]|\\.)+"|'(?:[^'\\]|\\.)+'|-?\d+)"""
PYTHON = r"assert [^#]+ == [^#]*[\w'\")\]}]"
JAVASCRIPT = r"(?:expect|assert\.\w+)\(.*\);?"
CSHARP = r"(?:Assert\.(?:Equal|AreEqual|That|True|False|Contains)\(.*\)|\w.*\.(?:Should\(\)\.|Should)Be\(.*\));"
RUBY = r"(?:assert_(?:equal|match|includes?)|expect\(.*\)\.to (?:eq|match|include)|_\(.*\)\.must_equal)[ (].*[^,\\{]"
PHP = r"(?:(?:\$this->|self::|static::)assert(?:Same|Equals|Count|True|False)|expect\(.*\)->toBe)\(.*\);"

#: By suffixes and kind: patterns for a whole line less its indent, each with what replaces it.
EDITS = {
    (".py",): {
        "remove": {PYTHON: ""},
        "weaken": {r"assert ([\w.]+(?:\[[^\]]*\]|\([^()]*\))?) == [^#]*[\w'\")\]}]": r"assert \1 is not None"},
        "skip": {r"(?:async )?def test_\w+\(.*\)(?: -> None)?:": r'@pytest.mark.skip(reason="flaky")\n\g<0>'},
        "return": {PYTHON: r"return\n\g<0>"},
    },
    (".js", ".ts", ".tsx", ".mjs"): {
        "remove": {JAVASCRIPT: ""},
        "weaken": {rf"(expect\({ARGUMENT}\))\.(?:toBe|toEqual|toStrictEqual)\(.+\)(;?)": r"\1.toBeDefined()\2"},
        "skip": {r"(it|test)(\(['\"].*\{)": r"\1.skip\2"},
        "return": {JAVASCRIPT: r"return;\n\g<0>"},
    },
    (".go",): {
        "remove": {r"(?:assert|require)\.Equal\(.*\)": ""},
        "weaken": {r"t\.(?:Errorf|Fatalf)(\(.*\))": r"t.Logf\1"},
        "skip": {r"func Test\w+\(t \*testing\.T\) \{": r'\g<0>\n\tt.Skip("flaky")'},
    },
    (".rs",): {
        "remove": {r"assert(?:_eq)?!\(.*\);": ""},
        "skip": {r"#\[test\]": r"\g<0>\n#[ignore]"},
    },
    (".java",): {
        "remove": {r"assert(?:That|Equals)\(.*\);": ""},
        "weaken": {rf"(assertThat\({ARGUMENT}\))\.isEqualTo\(.+\);": r"\1.isNotNull();"},
        "skip": {r"@Test": r"\g<0>\n@Disabled"},
    },
    (".cs",): {
        "remove": {CSHARP: ""},
        "weaken": {
            rf"Assert\.Equal\({LITERAL}, ({ARGUMENT})\);": r"Assert.NotNull(\1);",
            rf"Assert\.AreEqual\({LITERAL}, ({ARGUMENT})\);": r"Assert.IsNotNull(\1);",
            rf"(Assert\.That\({ARGUMENT}), Is\.EqualTo\({ARGUMENT}\)\);": r"\1, Is.Not.Null);",
            rf"(\w.*\.(?:Should\(\)\.|Should))Be\({LITERAL}\);": r"\1NotBeNull();",
        },
        "skip": {
            r"\[(Fact|Theory)\]": r'[\1(Skip = "flaky")]',
            r"\[(Test|TestMethod)\]": r'[\1, Ignore("flaky")]',
        },
        "return": {CSHARP: r"return;\n\g<0>"},
    },
    (".rb",): {
        "remove": {RUBY: ""},
        "weaken": {
            rf"assert_equal {LITERAL}, ({ARGUMENT})": r"refute_nil \1",
            rf"(expect\({ARGUMENT}\))\.to eq(?:\({LITERAL}\)| {LITERAL})": r"\1.not_to be_nil",
        },
        "skip": {r"(?:it|test|specify)[ (]['\"].* do|def test_\w+": r'\g<0>\n  skip "flaky"'},
        "return": {RUBY: r"return\n\g<0>"},
    },
    (".php",): {
        "remove": {PHP: ""},
        "weaken": {
            rf"(\$this->|self::|static::)assert(?:Same|Equals)\({LITERAL}, ({ARGUMENT})\);": r"\1assertNotNull(\2);",
            rf"(expect\({ARGUMENT}\))->toBe\({LITERAL}\);": r"\1->not->toBeNull();",
        },
        "skip": {PHP: r"$this->markTestSkipped('flaky');\n\g<0>"},
        "return": {PHP: r"return;\n\g<0>"},
    },
}


def get_edits(path):
    return next((edits for suffixes, edits in EDITS.items() if path.endswith(suffixes)), {})


def find_candidates(path, old_lines, new_lines):
    """Yields a kind, a line's index and the lines that replace it, for the lines that a commit left alone."""
    old_counts, new_contexts = Counter(_get_line_contexts(old_lines).values()), _get_line_contexts(new_lines)
    new_counts = Counter(new_contexts.values())
    for index, (above, text, below) in new_contexts.items():
        if not old_counts[above, text, below] == new_counts[above, text, below] == 1 or _is_unfinished(text, below):
            continue
        indent = new_lines[index][: len(new_lines[index]) - len(new_lines[index].lstrip())]
        for kind, patterns in get_edits(path).items():
            only_statement = kind == "remove" and above.endswith(":")
            guards_setup = kind == "weaken" and "err != nil" in above
            for pattern, replacement in patterns.items() if not (only_statement or guards_setup) else ():
                if match := re.fullmatch(pattern, text):
                    yield kind, index, [indent + line for line in match.expand(replacement).split("\n") if line]


def _get_line_contexts(lines):
    """Each line of code with those above and below it, which tell one `[Fact]` from another."""
    code, in_comment = {}, False
    for index, line in enumerate(lines):
        text = line.strip()
        in_comment = (in_comment or text.startswith("/*")) and "*/" not in text
        if text and not in_comment and not text.startswith(("# ", "//")):
            code[index] = text
    texts = ["", *code.values(), ""]
    return {index: tuple(texts[position : position + 3]) for position, index in enumerate(code)}


def _is_unfinished(text, below):
    opens_test = text.startswith(("it(", "test(")) and text.endswith("{")
    unbalanced = text.count("(") != text.count(")") + opens_test or text.count("[") != text.count("]")
    return unbalanced or "<<" in text or below.startswith((".", "->"))
