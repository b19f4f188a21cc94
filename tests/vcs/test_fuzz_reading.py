"""Seeded fuzzing of the readers of git records and patches."""

import contextlib
import os
import random
import subprocess
import sys

from gmlint import linter
from gmlint.config.policy import Policy
from gmlint.errors import GmlintError
from gmlint.vcs import patch, scopes
from gmlint.vcs.raw_diff import RawDiff
from gmlint.vcs.three_way_merge import iter_merge_regions

NAME_FRAGMENTS = ["a", "b", "b/", "a/", " ", " b/", "é", "-", "[", "'", "--", "x.py", "@@"]
if sys.platform == "linux":
    NAME_FRAGMENTS += ['"', "\\", "\t", "\n", "\r", "*", ":", os.fsdecode(b"\xff")]
LINES = [
    b"x = 1",
    b"",
    b"-- a/x",
    b"++ b/x",
    b"--",
    b"-",
    b"@@ -1 +1 @@",
    b"diff --git a/x b/x",
    b"\\ No",
    b"\xe9",
    b"\f",
]
LINES += [b"# TODO", b"From " + b"0" * 40 + b" Mon Sep 17", b"Only in a: b", b" 1 file changed", b"a\rb", b"1c1"]
CORRUPT_FRAGMENTS = [
    *LINES,
    b"\0",
    b"\n",
    b" ",
    b'"',
    b"\\",
    b"9" * 9,
    b"/dev/null",
    b"../",
    b"\x1b[m",
    b"\xff\xfe",
    b":",
    b"-1",
]


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        index, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        insert = rng.choice([b"", rng.choice(CORRUPT_FRAGMENTS), data[other : other + 80], rng.randbytes(2)])
        data = data[:index] + insert + data[index + rng.choice([0, 1, 9, 60, len(data)]) :]
    return data


def mutate_lines(lines, rng):
    lines = list(lines)
    for _ in range(rng.randint(1, 3)):
        index = rng.randint(0, len(lines))
        lines[index : index + rng.randint(0, 2)] = rng.choices(LINES, k=rng.randint(0, 3))
    return lines


def create_random_commit(repo, files, rng):
    """Commit random additions, edits, renames and deletions, and update `files`, the lines of each path."""
    changes = {}
    for _ in range(rng.randint(1, 4)):
        name = "".join(rng.choices(NAME_FRAGMENTS, k=rng.randint(0, 4))) + f"{rng.randrange(99)}.py"
        existing_path = rng.choice([None, *files])
        lines = files.get(existing_path) or [b"line %d" % rng.randrange(999) for _ in range(rng.randrange(20))]
        action = rng.choice(["edit", "edit", "move", "delete"]) if existing_path else "add"
        if action in ("move", "delete") or (existing_path and len(files) > 6):
            changes[existing_path] = None
        if action != "delete":
            changes[existing_path if action == "edit" else name] = mutate_lines(lines, rng)
    for name, lines in changes.items():
        files.pop(name, None)
        if lines is not None:
            files[name] = lines
    ending = rng.choice([b"\n", b"\r\n"])
    repo.commit(
        {name: lines if lines is None else b"".join(line + ending for line in lines) for name, lines in changes.items()}
    )


def read_git_output(repo, *arguments):
    return subprocess.run(["git", *arguments], cwd=repo.path, capture_output=True, check=True).stdout


def get_lines_by_path(change):
    old = {file.old.path: file.old.lines for file in change.files if file.old}
    new = {file.new.path: file.new.lines for file in change.files if file.new}
    return {path: (old.get(path), new.get(path)) for path in {*old, *new} if old.get(path) != new.get(path)}


def test_any_patch_that_git_writes_reads_as_its_range(repo, rounds):
    files = {}
    repo.commit()
    repo.commit()
    for seed, rng in rounds(15):
        create_random_commit(repo, files, rng)
        command = rng.choice([["diff"], ["log", "-p"], ["format-patch", "--stdout"]])
        options = rng.sample(["--no-prefix", "-U0", "--no-renames", "--color=always", "--full-index", "-C"], 2)
        quoting = ["-c", f"core.quotePath={rng.choice(['true', 'false'])}"]
        text = read_git_output(repo, *quoting, *command, *options, "HEAD~2..HEAD")
        expected = get_lines_by_path(scopes.read_change(project=repo.path, revisions="HEAD~2.."))
        assert get_lines_by_path(scopes.read_change(project=repo.path, diff=text)) == expected, (seed, text)


def generate_git_outputs(repo, *arguments):
    files, rng = {}, random.Random(0)
    repo.commit()
    repo.commit()
    for _ in range(6):
        create_random_commit(repo, files, rng)
        yield read_git_output(repo, *arguments, "HEAD~2..HEAD")


def test_corrupt_patch_is_checked_or_rejected(repo, rounds):
    patches = [*generate_git_outputs(repo, "format-patch", "--stdout"), *generate_git_outputs(repo, "diff")]
    outcomes, policy = set(), Policy()
    # This rule starts a reference parser for each of these files, none of which is Python.
    policy.ignore = frozenset({"stub/broken-syntax"})
    for _, rng in rounds(400):
        try:
            outcomes.add(
                linter.lint_change(patch.read_patch(mutate_bytes(rng.choice(patches), rng), None), policy).verdict
            )
        except GmlintError:
            outcomes.add("refused")
    assert {"pass", "refused"} <= outcomes


def test_corrupt_raw_diff_is_parsed_or_rejected(repo, rounds):
    outputs = list(generate_git_outputs(repo, "diff", "--raw", "-z", "--no-abbrev", "--no-renames"))
    objects = scopes.read_change(project=repo.path, staged=True).old.repository.objects
    loaded_count = 0
    for _, rng in rounds(1000):
        with contextlib.suppress(GmlintError):
            old, new = RawDiff(mutate_bytes(rng.choice(outputs), rng)).load_contents(objects)
            loaded_count += bool(old or new)
    assert loaded_count


def test_merging_with_no_edit_gives_the_other_edit(rounds):
    for seed, rng in rounds(500):
        base = rng.choices(LINES, k=rng.randrange(30))
        other = mutate_lines(base, rng)
        for ours, theirs in ((base, other), (other, base), (other, other)):
            regions = list(iter_merge_regions(base, ours, theirs))
            assert [line for lines, _ in regions for line in lines] == other, seed
