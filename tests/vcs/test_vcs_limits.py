"""Each limit on reading a change, at its maximum and one past it."""

import pytest

from gmlint import limits
from gmlint.vcs.hunks import diff_lines
from gmlint.vcs.raw_diff import pair_files

pytestmark = pytest.mark.parametrize("excess", [0, 1])


def test_file_size(repo, excess):
    repo.write({"data.txt": b"." * (limits.MAX_FILE_BYTES.maximum + excess)})
    assert repo.check("--select=tests").status == 2 * excess


def test_patch_line_number(cli, excess):
    line = limits.MAX_PATCH_LINES.maximum + excess
    result = cli("--diff=-", "--select=tests", stdin=f"--- a/a.txt\n+++ b/a.txt\n@@ -{line} +{line} @@\n-a\n+b\n")
    assert result.status == 2 * excess


def test_patch_header_length(cli, excess):
    name = "a" * (limits.MAX_PATCH_HEADER_LENGTH.maximum + excess)
    result = cli("--diff=-", stdin=f"--- b\n+++ {name}\n@@ -1 +1 @@\n-a\n+b\n")
    assert result.status == 2 * excess


def test_patch_prefix_depth(repo, excess):
    repo.commit({"a.py": "x = 1\n"})
    prefix = "d/" * (limits.MAX_PATCH_PREFIX_DEPTH.maximum + excess)
    patch = f"--- a.py.orig\n+++ {prefix}a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    assert repo.check("--diff=-", stdin=patch).status == 2 * excess


def test_diff_depth(excess):
    # Line N is unique only in the region that line N + 1 delimits, so each level finds one anchor.
    def build_lines(side):
        lines = [side, "0", side]
        for level in range(1, limits.MAX_DIFF_DEPTH.maximum + excess):
            lines = [*lines, str(level), side, str(level - 1), side]
        return lines

    assert any(2 in hunk.old for hunk in diff_lines(build_lines("old"), build_lines("new"))) == bool(excess)


def test_rename_candidates(excess):
    file_count = limits.MAX_RENAME_CANDIDATES.maximum + excess
    old_files = {f"old{index}.txt": b"a long shared line\n%d\n" % index for index in range(file_count)}
    files = pair_files(old_files, {"new.txt": b"a long shared line\nx\n"})
    assert any(file.old and file.new for file in files) != bool(excess)
