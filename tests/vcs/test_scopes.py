"""Each scope compares the two sides that the manual specifies."""

import gc
import os
from contextlib import closing

import pytest
from samples import (
    BAD,
    GOOD,
    UNFINISHED,
    assert_blocks,
    assert_clean,
    assert_refused,
    clone,
    get_finding_paths,
    get_path_pairs,
)

from gmlint.vcs import git, scopes
from gmlint.vcs.change import Snapshot
from gmlint.vcs.repository import Repository


def test_branch_scope_includes_uncommitted_files_and_excludes_later_commits_on_main(repo):
    repo.commit({"app.py": GOOD, ".gitignore": "ignored.py\n"})
    repo.git("branch", "feature")
    repo.commit({"theirs.py": UNFINISHED})
    repo.git("checkout", "feature")
    repo.commit({"committed.py": UNFINISHED + "A = 1\n"})
    repo.write({"staged.py": UNFINISHED, "untracked.py": UNFINISHED, "ignored.py": UNFINISHED, "app.py": BAD})
    repo.git("add", "staged.py")
    assert get_finding_paths(repo.check()) == ["app.py", "committed.py", "staged.py", "untracked.py"]
    assert get_finding_paths(repo.check("--base", "HEAD")) == ["app.py", "staged.py", "untracked.py"]
    assert get_finding_paths(repo.check("--staged")) == ["staged.py"]
    assert (
        get_finding_paths(repo.check("main..feature")) == get_finding_paths(repo.check("main...")) == ["committed.py"]
    )


def test_default_branch_is_compared_with_its_upstream(repo, make_repo):
    repo.git("checkout", "-b", "trunk")
    repo.commit({"app.py": GOOD})
    copy = clone(make_repo, repo)
    copy.commit({"app.py": BAD})
    repo.commit({"theirs.py": UNFINISHED})
    copy.git("fetch")
    assert_blocks(copy.check())
    copy.git("checkout", "--detach")
    assert_blocks(copy.check())
    copy.git("checkout", "trunk")
    copy.git("branch", "--unset-upstream")
    assert_clean(copy.check())


def test_staged_reads_the_index_and_not_the_disk(repo):
    repo.commit({"app.py": GOOD})
    repo.write({"app.py": BAD})
    assert_clean(repo.check("--staged"))
    repo.git("add", "app.py")
    repo.write({"app.py": GOOD})
    assert_blocks(repo.check("--staged"))
    assert repo.check().json["scope"]["files"] == 0


def test_before_the_first_commit_everything_is_new(repo):
    repo.write({"a.py": UNFINISHED, "b.py": UNFINISHED})
    repo.git("add", "a.py")
    assert get_finding_paths(repo.check()) == get_finding_paths(repo.check("--all")) == ["a.py", "b.py"]
    assert get_finding_paths(repo.check("--staged")) == ["a.py"]
    repo.commit()
    assert get_finding_paths(repo.check("4b825dc642cb6eb9a060e54bf8d69288fbee4904..HEAD")) == ["a.py", "b.py"]


def test_paths_limit_the_report_and_are_relative_to_the_directory(repo):
    repo.commit({"gone/x.py": "x = 1\n", "pkg/old.py": "y = 2\n"})
    repo.write({"pkg/a.py": UNFINISHED, "pkg2/b.py": UNFINISHED, "gone/x.py": None})
    (repo.path / "gone").rmdir()
    assert get_finding_paths(repo.check(cwd="pkg")) == ["pkg/a.py", "pkg2/b.py"]
    assert get_finding_paths(repo.check(".", cwd="pkg")) == ["pkg/a.py"]
    assert (
        get_finding_paths(repo.check("--", "../pkg2/b.py", cwd="pkg"))
        == get_finding_paths(repo.check(repo.path / "pkg2"))
        == ["pkg2/b.py"]
    )
    assert get_finding_paths(repo.check("gone")) == []
    assert_refused(repo.check("pkg/typo.py"), "pkg/typo.py")
    assert_refused(repo.check(repo.path.parent), "outside")


def test_only_limits_what_is_read_and_takes_names_literally(repo):
    repo.commit()
    repo.write({"[a].py": "1\n", "a.py": "2\n"})
    assert get_path_pairs(scopes.read_change(project=repo.path, only=["[a].py"])) == [(None, "[a].py")]
    assert get_path_pairs(scopes.read_change(project=repo.path, only=[repo.path.parent / "a.py"])) == []


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["nope..HEAD"], "nope"),
        (["--base", "nope"], "nope"),
        (["--base", "HEAD:app.py"], "not a commit"),
        (["--base", "@{upstream}"], "upstream"),
        (["--base", "HEAD\nHEAD"], "not a commit"),
        (["--base=--output=written"], "not a commit"),
        (["HEAD..--output=written"], "not a commit"),
        (["--base", "orphan"], "shares no history"),
        (["--project", "missing"], "missing"),
    ],
)
def test_scope_that_cannot_be_found_is_rejected(repo, arguments, word):
    repo.commit({"app.py": GOOD})
    repo.git("branch", "orphan", repo.git("commit-tree", "HEAD^{tree}", "-m", "Unrelated"))
    assert_refused(repo.check(*arguments), word)
    assert not (repo.path / "written").exists()


def test_no_repository_and_no_git_are_rejected(cli, repo):
    assert_refused(cli(), "not a git repository")
    assert_refused(repo.check(env={"PATH": str(repo.path)}), "cannot start git")


def test_rename_is_recognised_whether_or_not_git_knows_the_new_name(repo):
    identical_files = {f"{name}/__init__.py": "" for name in "ab"}
    repo.commit({"app.py": GOOD, "other.py": UNFINISHED, **identical_files})
    repo.write({"app.py": None, "pkg/moved.py": BAD.replace("\n", "\r\n"), "other.py": None, "new.py": "z = 1\n"})
    expected = [(None, "new.py"), ("other.py", None), ("app.py", "pkg/moved.py")]
    assert get_path_pairs(scopes.read_change(project=repo.path)) == expected
    repo.commit()
    assert get_path_pairs(scopes.read_change(project=repo.path, revisions="HEAD~..")) == expected


def test_thousands_of_similar_renames_are_matched(repo):
    from gmlint.vcs.raw_diff import pair_files

    body = "import os\nimport sys\n\ndef run_{0}():\n    return os.sep * {0}\n"
    old = {f"old/{n}.py": body.format(n).encode() for n in range(3000)}
    new = {f"new/x{n}.py": body.format(n).encode() + b"#\n" for n in range(3000)}
    assert {(file.old.path[4:], file.path[5:]) for file in pair_files(old, new)} == {
        (path[4:], path[4:]) for path in old
    }


@pytest.mark.parametrize("scope", [{"revisions": "HEAD~.."}, {"staged": True}, {}])
def test_snapshots_include_unchanged_files(repo, scope):
    repo.commit({"pkg/a.py": "def helper(): pass\n", "b.py": "helpers = 1\n", ".gitattributes": "* binary\n"})
    repo.commit({"c.py": "helper()\n"})
    snapshot = scopes.read_change(project=repo.path / "pkg", **scope).new
    assert snapshot.list_paths() == [".gitattributes", "b.py", "c.py", "pkg/a.py"]
    assert snapshot.search(["helper", "absent"]) == ["c.py", "pkg/a.py"]
    assert snapshot.search([]) == []
    assert snapshot.search(["helper"], path_substrings=["KG", "absent"]) == ["pkg/a.py"]
    assert snapshot.read("pkg/a.py").text == "def helper(): pass\n"
    assert [snapshot.read(path) for path in ("pkg", "b.py/x", "missing", "../repo/b.py", "", "/b.py")] == [None] * 6


@pytest.mark.parametrize("scope", [{"revisions": "HEAD~.."}, {"staged": True}, {}])
def test_search_skips_media_files(repo, scope):
    files = {"pkg/a.py": "helper()\n", "logo.png": "helper\n", "pkg/LOGO.PNG": "helper\n", "a.png/b.py": "helper()\n"}
    repo.commit(files)
    repo.commit({"c.py": "A = 1\n"})
    in_memory = Snapshot({path: text.encode() for path, text in files.items()})
    for snapshot in (scopes.read_change(project=repo.path / "pkg", **scope).new, in_memory):
        assert snapshot.search(["helper"]) == ["a.png/b.py", "pkg/a.py"]


def test_input_and_output_beyond_pipe_capacity_do_not_deadlock(repo):
    repo.commit()
    change = scopes.read_change(project=repo.path, staged=True)
    blob_id = change.old.repository.git.run("hash-object", "-w", "--stdin", stdin=b"x" * 100).decode().strip()
    assert {git_object.size for git_object in change.old.repository.objects.get_all([blob_id] * 5000)} == {100}
    with pytest.raises(git.GmlintError, match="nope"):
        change.old.repository.git.run("cat-file", "-p", "nope", stdin=b"x" * 1_000_000)
    change.close()


def test_object_reader_is_not_blocked_by_warnings(repo):
    commit_id = repo.commit()
    repo.git("branch", "ambiguous")
    repo.git("tag", "ambiguous")
    with closing(Repository(repo.path).wait()) as repository:
        assert {commit.id for commit in repository.objects.get_all(["ambiguous"] * 3000)} == {commit_id}


def test_object_reader_raises_with_the_error_of_git(repo):
    repo.commit()
    with closing(Repository(repo.path).wait()) as repository:
        with pytest.raises(git.GmlintError, match="no upstream"):
            repository.objects.get("@{upstream}")
        assert repository.find_commit("HEAD")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_worker_leaves_the_git_process_of_its_parent_running(repo):
    commit_id = repo.commit()
    with closing(Repository(repo.path).wait()) as repository:
        process = repository.objects.start()
        if not (pid := os.fork()):
            status = 1
            try:
                is_correct = repository.find_commit("HEAD").id == commit_id
                status = 0 if is_correct and repository.objects.start() is not process else 1
                process.close()
                repository.close()
            finally:
                os._exit(status)
        assert os.waitpid(pid, 0)[1] == 0
        assert repository.find_commit("HEAD").id == commit_id
        assert repository.objects.start() is process


@pytest.mark.skipif(not os.path.exists(f"/proc/self/task/{os.getpid()}/children"), reason="reads Linux's /proc")
def test_library_call_leaves_no_process_or_descriptor(repo):
    def get_open_resources():
        with open(f"/proc/self/task/{os.getpid()}/children") as children:
            return children.read(), len(os.listdir("/proc/self/fd"))

    repo.commit({"app.py": GOOD})
    repo.write({"app.py": BAD})
    gc.collect()
    initial_resources = get_open_resources()
    change = scopes.read_change(project=repo.path)
    assert get_open_resources() != initial_resources
    change.close()
    assert get_open_resources() == initial_resources
    assert change.old.read("app.py").text == GOOD
    del change
    scopes.start_reading_change(project=repo.path)
    with pytest.raises(git.GmlintError):
        scopes.read_change(project=repo.path, base="nope")
    assert get_open_resources() == initial_resources
