"""A lazily parsed file has the same IR, comments and errors as an eagerly parsed one."""

import random
from pathlib import Path

import pytest

import gmlint
from gmlint.analysis.file_diff import FileDiff
from gmlint.ir.statements import iter_nested_definitions, walk_statements
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.parsing.module import ParsedModule, load_language
from gmlint.vcs.change import FileChange
from gmlint.vcs.source import SourceFile

PYTHON = "def first(a):\n    b = a  # Why.\n    return b\n\n\ndef second():\n{}\n\ndef third():\n    go()\n    stop()\n"
SCRIPT = "it('first', () => {{\n  go() // Why.\n  stop()\n}})\n{}\nit('third', function () {{\n  go()\n  stop()\n}})\n"
MISLEADING_BODIES = {
    "a string runs past the indent": ("a.py", '    a = 1\n    b = """\ntext\n"""\n    c = 2\n'),
    "a backslash runs past it": ("a.py", "    a = 1\n    b = \\\n'''\ntext\n'''\n"),
    "a bracket runs past it": ("a.py", "    a = 1\n    b = [\n1,\n]\n    c = 2\n"),
    "a comment stands outside it": ("a.py", "    if a:\n        b()\n# Why.\n    else:\n        c()\n"),
    "a comment ends the body": ("a.py", "    a = 1\n    b = 2\n    # Why.\n"),
    "a line holds only spaces": ("a.py", "    a = 1\n    b = 2\n  \n    c = 3\n"),
    "a function stands in a string": ("a.py", '    a = """\ndef inner():\n    b = 1\n    c = 2\n\nd\n"""\n'),
    "a body ends in an accent": ("a.py", "    a = 1\n    return café\n"),
    "a match follows a short function": ("a.py", "    def a(): pass\n    match b:\n        case 1:\n            c()\n"),
    "a type is written like a function": ("a.ts", "type A = () => {\n  a: string\n  b: number\n}"),
    "two callbacks share a call": ("a.js", "a.then(function () {\n    b()\n  }, function () {\n    c()\n})"),
    "a comment follows the last statement": ("a.js", "function a() {\n  b()\n  return () => c // Why.\n}"),
    "a function stands in a template": ("a.js", "const a = `\nfunction b() {\n  c()\n  d()\n}\n`"),
    "a function stands in a comment": ("a.js", "/*\nfunction b() {\n  c()\n  d()\n}\n*/"),
    "a class extends a call": ("a.js", "class A extends b() {\n  c() {}\n  d() {}\n}"),
    "a switch opens with its default": ("a.js", "switch (a) {\n  default:\n    b()\n}"),
    "a brace is missing": ("a.js", "function a() {\n  b()\n  c()\n"),
}


@pytest.fixture(autouse=True)
def enable_lazy_parsing_for_small_files(monkeypatch):
    monkeypatch.setattr("gmlint.parsing.module._LAZY_PARSE_SIZES", range(1 << 20))
    monkeypatch.setattr("gmlint.parsing.lazy_tree._MIN_BODY_BYTES", 1)


def summarize_module(module):
    statements = [
        (
            statement.kind,
            statement.start,
            statement.end,
            [(definition.start, definition.end) for definition in iter_nested_definitions(statement)],
        )
        for statement in walk_statements(module.body)
    ]
    return (
        statements,
        [statement.key for statement in module.body],
        module.find_comments(0, len(module.source.data)),
        module.find_parse_errors(),
    )


def get_deferred_bodies(module):
    module.parse()
    lazy_tree = module._lowerer.lazy_tree
    return [module.source.slice(*body_range) for body_range in lazy_tree.deferred_bodies.values()] if lazy_tree else []


def create_lazy_module(path, text):
    return ParsedModule(
        SourceFile(path, text.encode()), load_language(get_language_by_suffix(path)), get_changed_ranges=tuple
    )


def create_eager_module(module):
    return ParsedModule(module.source, module.language)


@pytest.mark.parametrize(
    ("path", "text", "bodies"),
    [
        ("a.py", PYTHON.format("    pass\n"), ["b = a  # Why.\n    return b", "go()\n    stop()"]),
        ("a.tsx", SCRIPT.format(""), ["go() // Why.\n  stop()", "go()\n  stop()"]),
    ],
)
def test_bodies_are_deferred_and_parsed_on_access(path, text, bodies):
    module = create_lazy_module(path, text)
    assert get_deferred_bodies(module) == bodies
    assert summarize_module(module) == summarize_module(create_eager_module(module))


@pytest.mark.parametrize("case_name", MISLEADING_BODIES)
def test_wrong_body_range_does_not_change_the_ir(case_name):
    path, code = MISLEADING_BODIES[case_name]
    module = create_lazy_module(path, (PYTHON if path == "a.py" else SCRIPT).format(code))
    assert summarize_module(module) == summarize_module(create_eager_module(module))


def test_test_bodies_are_deferred_but_suite_body_is_not():
    module = create_lazy_module(
        "a.js", "describe('a', () => {\n  let b\n  it('c', () => {\n    d()\n    e()\n  })\n})\n"
    )
    assert get_deferred_bodies(module) == ["d()\n    e()"]


def test_changed_body_is_parsed_eagerly():
    old = PYTHON.format("    a()\n    b()\n    c()\n")
    new = old.replace("    c()\n", "").replace("go()", "go(")
    file_diff = FileDiff(
        FileChange(SourceFile("a.py", old.encode()), SourceFile("a.py", new.encode())), "source", "source"
    )
    assert get_deferred_bodies(file_diff.old.module) == ["b = a  # Why.\n    return b"]
    file_diff.new.module.parse()
    assert file_diff.new.first_unparsed_line == new.split("\n").index("    go(") + 1


def test_lazy_and_eager_ir_match_for_randomly_edited_files():
    rng, deferred_count = random.Random(0), 0
    for path in rng.sample(sorted(Path(gmlint.__file__).parent.rglob("*.py")), 40):
        lines = path.read_text(encoding="utf-8").splitlines(True)
        edited = [*lines]
        for _ in range(2):
            index = rng.randrange(len(lines))
            edited[index : index + rng.randrange(3)] = rng.choice([[], ["\n"], lines[index : index + 1] * 2])
        file_diff = FileDiff(
            FileChange(*[SourceFile("a.py", "".join(version_lines).encode()) for version_lines in (lines, edited)]),
            "",
            "",
        )
        for version in (file_diff.old, file_diff.new):
            deferred_count += len(get_deferred_bodies(version.module))
            assert summarize_module(version.module) == summarize_module(create_eager_module(version.module)), path
    assert deferred_count > 100
