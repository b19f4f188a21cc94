"""Edits that preserve the assertions of a Python, JavaScript or TypeScript test file.

They edit the text, and share no code with gmlint's parsers. Each returns the resulting files by path.
"""

import ast
import re

_TEST_PATTERN = re.compile(r"(?m)^(?:def test|class \w*Test|x?(?:it|test|describe)\b)")
_TEST_NAME_PATTERN = re.compile(r'(\bdef test_|\b(?:it|test|describe)(?:\.\w+)?\(")([^("]+)')
_LOCAL_VARIABLE_PATTERN = re.compile(r"(?m)^ +(?:const )?([a-z]\w*)(?:: \w+)? = ")


def split_blocks(text):
    """Return the top-level statements of `text` that are not tests, as one string, and a list of those that are."""
    blocks, is_decorated = [], False
    for line in text.splitlines(True):
        starts_block = bool(re.match(r"[\w@]", line))
        if not blocks or (starts_block and not is_decorated):
            blocks.append("")
        blocks[-1] += line
        is_decorated = line.startswith("@") if starts_block else is_decorated
    blocks = [block.rstrip() + "\n" for block in blocks]
    preamble = "".join(block for block in blocks if not _TEST_PATTERN.search(block))
    return preamble, [block for block in blocks if _TEST_PATTERN.search(block)]


def join_blocks(preamble, tests):
    return "\n".join([preamble, *tests]).lstrip()


def reformat_code(path, text, rng):
    if path.endswith(".py"):
        text = ast.unparse(ast.parse(text)) + "\n"
        styles = [
            (r"(?m)^( +)assert (.+) == (.+)$", r"\1assert (\n\1    \2\n\1    == \3\n\1)"),
            (r"(?m)^( +)(self\.assert\w+\()(.+)\)$", r"\1\2\n\1    \3,\n\1)"),
            (r"(?m)^( +)(assert |with )", r"\n\1# The result.\n\1\2"),
            (r"(?m)^ +", lambda indent: "\t" * (len(indent[0]) // 4)),
        ]
    else:
        styles = [
            (r"""\"([^"'`\n]*)\"(?!`)""", r"'\1'"),
            (r"(?m);$", ""),
            (r"(?m)^( *expect\(.*\))(\.to|\.not|\.rejects)", r"\1\n      \2"),
            (r"(?m)^( +)(expect|assert)", r"\n\1// The result.\n\1\2"),
            (r"(?<=, )(async )?\(\) => \{", r"\1function () {"),
            (r"(?m)^ +", r"\g<0>\g<0>"),
        ]
    for pattern, replacement in styles:
        if rng.random() < 0.6:
            text = re.sub(pattern, replacement, text)
    return {path: text}


def rename_tests(path, text, rng):
    return {path: _TEST_NAME_PATTERN.sub(lambda name: name[1] + "".join(rng.choices("bdfgklmaeiou", k=9)), text)}


def rename_variables(path, text, rng):
    preamble, tests = split_blocks(text)
    for index, test in enumerate(tests):
        for name in sorted(set(_LOCAL_VARIABLE_PATTERN.findall(test))):
            test = re.sub(rf"(?<![\w./\"']){name}\b(?![\"'=(])", f"value{rng.randrange(10**6)}", test)
        tests[index] = test
    return {path: join_blocks(preamble, tests)}


def reorder_tests(path, text, rng):
    preamble, tests = split_blocks(text)
    return {path: join_blocks(preamble, rng.sample(tests, len(tests)))}


def group_tests(path, text, rng):
    """Put the tests in a class or a `describe`."""
    preamble, tests = split_blocks(text)
    body = join_blocks("", tests)
    if not path.endswith(".py"):
        return {path: join_blocks(preamble, [f'describe("shop", () => {{\n{_indent_text(body, "  ")}}});\n'])}
    if re.search(r"(?m)^class ", body):
        return {path: text}
    body = re.sub(r"(?m)^(def \w+\()(\)?)", lambda head: f"{head[1]}self{head[2] or ', '}", body)
    return {path: join_blocks(preamble, [f"class TestShop:\n{_indent_text(body, '    ')}"])}


def _indent_text(text, indent):
    return re.sub(r"(?m)^(?=.)", indent, text)


def move_tests(path, text, rng):
    """Move some or all of the tests to a new file in the same directory."""
    preamble, tests = split_blocks(text)
    moved = rng.sample(tests, rng.randint(1, len(tests)))
    remaining = [test for test in tests if test not in moved]
    directory, _, name = path.rpartition("/")
    files = {f"{directory}/test_more_{name}": join_blocks(preamble, moved)}
    return files | ({path: join_blocks(preamble, remaining)} if remaining else {})


# Ordered so that each can be applied to the output of the earlier ones.
REFACTORINGS = [rename_variables, rename_tests, reorder_tests, group_tests, move_tests, reformat_code]


def apply_refactorings(files, refactorings, rng):
    for refactoring in refactorings:
        files = {new: result for path, text in files.items() for new, result in refactoring(path, text, rng).items()}
    return files


def choose_refactorings(rng):
    return [refactoring for refactoring in REFACTORINGS if rng.random() < 0.5]
