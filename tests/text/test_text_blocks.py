import pytest

from gmlint.analysis.file_diff import FileDiff
from gmlint.parsing import lexer, text_blocks
from gmlint.vcs.change import FileChange
from gmlint.vcs.source import SourceFile


def extract_comments(path, text):
    source = SourceFile(path, text.encode())
    return text_blocks.extract_comment_blocks(source, lexer.scan_comment_ranges(source))


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("run.sh", 'echo "a # b" $# x#y # one\n# two\n# three\n#\n# four\n', ["one", "two\nthree", "four"]),
        ("bin/run", "#!/bin/sh\n\n# one\n", ["!/bin/sh", "one"]),
        ("a.yml", "name: don't # one\nurl: 'a # b'\n", ["one"]),
        ("Dockerfile.dev", "# one\n", ["one"]),
        ("a.c", 'char *u = "http://x\\""; // one\n/*\n * two\n * three */\n', ["one", "two\nthree"]),
        ("a.kt", 'val s = """\n// no\n""" /** one */\n', ["one"]),
        ("a.sql", "select '--' -- one\n", ["one"]),
        ("a.html", "<a href=http://x>it's</a><!-- one -->", ["one"]),
        ("a.lua", "--[[ one\n]]\nx = 1 -- two\n", ["one\n]]", "two"]),
        ("a.c", "/* never closed", ["never closed"]),
        ("a.csv", "# a,b\n", []),
        ("h", "// a\n", []),
    ],
)
def test_comments_without_a_parser(path, text, expected):
    assert [block.text for block in extract_comments(path, text)] == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", 'name = "é # no"#één\n# two\n', ["#één", "# two"]),
        ("a.tsx", "const slashes = /[//]/ // one\n", ["// one"]),
        ("a.rs", "fn get(name: &'static str) {} // one\n", ["// one"]),
    ],
)
def test_lexer_and_parser_find_the_same_comments(path, text, expected):
    version = FileDiff(FileChange(None, SourceFile(path, text.encode())), "", "").new
    ranges = lexer.scan_comment_ranges(version.source, version.dialect)
    assert [version.source.slice(*comment) for comment in ranges] == expected
    assert version.find_comments() == ranges


@pytest.mark.parametrize("path", ["a.py", "a.sh"])
def test_find_comments_returns_only_comments_that_overlap_the_range(path):
    version = FileDiff(FileChange(None, SourceFile(path, b"# one\nrun\n# two\n")), "", "").new
    assert version.find_comments(4, 10) == [(0, 5)]
    assert version.find_comments(5, 10) == []
    assert version.find_comments(5, 11) == [(10, 15)]


def test_span_counts_code_points_across_lines():
    (block,) = extract_comments("a.c", 'f("é"); /* één\n   * two */\n')
    span = block.get_span(2, len(block.text))
    assert (span.line, span.column, span.end_line, span.end_column) == (1, 14, 2, 9)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.md", "one\n````md\n```\ncode\n```\n````\ntwo\n", ["one", "two"]),
        ("a.md", "one\n\n    code\n\n- two\n\n    three\n", ["one", "- two", "three"]),
        ("a.md", "```inline``` one\ntwo\n", ["```inline``` one\ntwo"]),
        ("a.rst", "one\n~~~\n\ntwo::\n\n    code\n\nthree\n", ["one\n~~~", "two::", "three"]),
        ("a.rst", ".. code:: sh\n\n   code\n\n.. note::\n\n   one\n", [".. code:: sh", ".. note::", "one"]),
        ("a.txt", "one\n\n>>> code\nresult\n\ntwo\n", ["one", "two"]),
    ],
)
def test_paragraphs_exclude_code_blocks(path, text, expected):
    assert [block.text for block in text_blocks.extract_paragraphs(SourceFile(path, text.encode()))] == expected


@pytest.mark.parametrize(
    ("path", "dialect", "text", "expected"),
    [
        ("a.py", "python", 'é = """\nsecond\n"""\n', True),
        ("a.py", "python", '# """\nsecond\n', False),
        ("a.py", "python", 'first\n"second"\n', False),
        ("a.js", "javascript", "// `\nsecond\n", False),
        ("a.js", "javascript", "/*\nsecond */\n", False),
        ("a.rb", "ruby", "text = <<~RUBY\nsecond\nRUBY\n", True),
        ("a.kt", "", 'val text = """\nsecond\n"""\n', True),
        ("a.csv", "", '"\nsecond"\n', False),
    ],
)
def test_is_in_string_at_start_of_second_line(path, dialect, text, expected):
    source = SourceFile(path, text.encode())
    assert lexer.is_in_string(source, source.get_line_offset(2), dialect) is expected
