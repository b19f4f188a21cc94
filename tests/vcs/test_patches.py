"""Each patch format is parsed correctly, or rejected with an error that names it."""

import subprocess

import pytest
from samples import BAD, GOOD, UNFINISHED, assert_blocks, assert_clean, assert_refused

from gmlint.errors import GmlintError
from gmlint.vcs import scopes

MESSAGE = "Change\n\n--- a/quoted.py\n+++ b/quoted.py\n@@ -0,0 +1 @@\n+x = 1\n"
MOVED = "".join(f"-- line {number}\n" for number in range(20))


def read_command_output(repo, *command):
    return subprocess.run(command, cwd=repo.path, capture_output=True).stdout


def get_contents(change):
    return [
        (*((source.path, source.lines) if source else None for source in (file.old, file.new)), file.is_partial)
        for file in change.files
    ]


@pytest.fixture
def history_repo(repo):
    repo.commit({"app.py": GOOD, "a b/c.txt": "one\n", "old.sql": MOVED, "gone.txt": "bye\n", "empty": ""})
    repo.commit({"app.py": "import os\n" + GOOD, "old.sql": None, "new é.sql": MOVED, "empty": None}, MESSAGE)
    repo.commit({"app.py": "import os\n" + BAD, "new é.sql": MOVED[10:] + "++ x\n", "a b/c.txt": "two"})
    repo.commit({"gone.txt": None, "b/new.py": UNFINISHED, "crlf.txt": "a\r\nb\r\n"})
    return repo


FORMATS = {
    "plain": "diff HEAD~3",
    "coloured": "diff --color=always --color-moved HEAD~3",
    "no prefix": "diff --no-prefix HEAD~3",
    "mnemonic": "-c diff.mnemonicPrefix=true diff HEAD~3",
    "no context": "diff -U0 HEAD~3",
    "no renames": "diff --no-renames HEAD~3",
    "deletions left out": "diff -D HEAD~3",
    "with a summary": "diff --stat --raw -p HEAD~3",
    "mailed series": "format-patch --stdout HEAD~3",
    "mailed as attachments": "format-patch --stdout --attach HEAD~3",
    "log": "log -p HEAD~3..",
    "log reversed": "log -p --reverse --oneline HEAD~3..",
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_each_git_patch_format_equals_the_range(history_repo, format_name):
    expected = get_contents(scopes.read_change(project=history_repo.path, revisions="HEAD~3.."))
    patch = read_command_output(history_repo, "git", *FORMATS[format_name].split())
    crlf_patch = patch.replace(b"\n", b"\r\n")
    for saved_patch in (patch, crlf_patch, crlf_patch.decode().encode("utf-16"), b"\xef\xbb\xbf" + patch):
        assert get_contents(scopes.read_change(project=history_repo.path, diff=saved_patch)) == expected


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize(
    "labels", [("app.py.orig", "app.py"), ("old/app.py", "new/app.py"), ("/tmp/x/app.py", "app.py")]
)
def test_plain_diff_is_completed_from_the_work_tree(repo, applied, labels):
    repo.commit({"app.py": BAD if applied else GOOD})
    repo.write({"../one": GOOD, "../two": BAD})
    patch = read_command_output(repo, "diff", "-U1", "-L", labels[0], "-L", labels[1], "../one", "../two")
    result = repo.check("--diff", "-", stdin=patch)
    assert_blocks(result)
    assert result.json["unchecked"] == []


def test_files_omitted_by_recursive_diff_are_unchecked(repo):
    repo.write({"a/x.py": "x = 1\n", "b/x.py": "x = 2\n", "b/pkg/new.py": UNFINISHED, "a/pkg/old.py": "y = 1\n"})
    result = repo.check("--diff", "-", stdin=read_command_output(repo, "diff", "-ru", "a", "b"))
    assert result.status == 2
    assert {"pkg/new.py", "pkg/old.py"} < {entry["path"] for entry in result.json["unchecked"]}
    change = scopes.read_change(project=repo.path, diff=read_command_output(repo, "diff", "-ruN", "a", "b"))
    assert [(bool(file.old), bool(file.new)) for file in change.files] == [(False, True), (True, False), (True, True)]


def test_patch_outside_a_repository_is_checked_partially(history_repo, cli):
    history_repo.commit({"app.py": "import os\n" + BAD + "# TODO: more\n"})
    result = cli(
        "--format",
        "json",
        "--diff",
        "-",
        stdin=read_command_output(history_repo, "git", "format-patch", "--stdout", "HEAD~4"),
    )
    lines = {(finding["path"], finding["line"]) for finding in result.json["findings"]}
    assert {("app.py", len(BAD.splitlines()) + 2), ("b/new.py", 2)} <= lines
    assert "app.py" in [entry["path"] for entry in result.json["unchecked"]]


def test_file_that_the_patch_calls_binary_is_read_from_git_or_left_incomplete(repo, cli):
    repo.commit({"app.py": GOOD, ".gitattributes": "*.py -diff\n"})
    repo.write({"app.py": BAD})
    for options in ([], ["--binary"]):
        patch = read_command_output(repo, "git", "diff", *options)
        assert_blocks(repo.check("--diff", "-", stdin=patch))
        assert cli("--diff", "-", stdin=patch).status == 2


def test_empty_patch_is_an_empty_change(repo):
    assert_clean(repo.check("--diff", "-"))


def test_path_in_a_patch_cannot_leave_the_repository(repo):
    repo.write({"../outside.py": UNFINISHED})
    result = repo.check(
        "--diff", "-", stdin="--- ../outside.py\n+++ ../outside.py\n@@ -3 +3 @@\n-    return sum(items)\n+x\n"
    )
    assert (result.status, result.rules, result.json["unchecked"][0]["path"]) == (2, [], "outside.py")


FILE_HEADER = "--- a/x.py\n+++ b/x.py\n"


@pytest.mark.parametrize(
    ("patch", "name"),
    [
        ("fatal: bad revision\n", "not a unified diff"),
        ("\0\1\2", "not a unified diff"),
        ("diff --cc x.py\nindex 1,2..3\n" + FILE_HEADER + "@@@ -1 -1 +1 @@@\n- a\n -b\n++c\n", "combined"),
        ("*** a\n--- b\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n", "context diff"),
        ((FILE_HEADER + "@@ -1 +1 @@\n-a\n+b\n").replace("\n", "  \n"), "padded with spaces"),
        ("1c1\n< a\n---\n> b\n", "old default format"),
        (FILE_HEADER + "@@ -1,3 +1,3 @@\n a\n-b\n", "cut short"),
        (FILE_HEADER + "@@ -1 +1 @@\n-a\n+b\n+c\n", "more lines"),
        (FILE_HEADER + "@@ -1 +1 @@\n    x = [-1-]{+2+}\n", "word diff"),
        (FILE_HEADER + "@@ -1 +1 @@\n-a\n+b\n" + FILE_HEADER + "@@ -1 +1 @@\n-c\n+d\n", "do not follow"),
        ("Subject: x\nContent-Transfer-Encoding: quoted-printable\n\n" + FILE_HEADER, "quoted-printable"),
    ],
)
def test_unsupported_patch_error_names_the_format(repo, patch, name):
    with pytest.raises(GmlintError, match=name):
        scopes.read_change(project=repo.path, diff=patch.encode())


def test_invalid_patch_exits_with_status_2(cli):
    assert_refused(cli("--diff", "-", stdin="no patch\n"), "not a unified diff")


@pytest.mark.parametrize(
    ("new_line", "expected"),
    [("    assert cart.total()\n", ("tests/weakened-assertion", "high")), ("", ("tests/removed-assertion", "medium"))],
)
def test_hunks_alone_block_only_on_what_they_show(repo, cli, new_line, expected):
    start = "def test_total(cart):\n" + "".join(f"    cart.add({number})\n" for number in range(9))
    repo.commit({"test_cart.py": f"{start}    assert cart.total() == 36\n    assert cart.size() == 9\n"})
    repo.write({"test_cart.py": f"{start}{new_line}    assert cart.size() == 9\n"})
    (finding,) = cli("--format", "json", "--diff", "-", stdin=read_command_output(repo, "git", "diff")).json["findings"]
    assert (finding["rule"], finding["severity"]) == expected
    assert "test_total" in finding["message"]


def test_exact_copy_does_not_take_the_edit_of_its_source(repo):
    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BAD, "twin.py": GOOD})
    text = read_command_output(repo, "git", "diff", "-C", "HEAD~")
    assert b"similarity index 100%\ncopy from app.py" in text
    new = {file.path: file.new.lines for file in scopes.read_change(project=repo.path, diff=text).files}
    assert new == {"app.py": BAD.splitlines(), "twin.py": GOOD.splitlines()}
