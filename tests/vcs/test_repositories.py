"""Git's settings and unusual repositories give the usual result, or status 2 with a remedy."""

import os
import sys

import pytest
from samples import BAD, GOOD, UNFINISHED, assert_blocks, assert_clean, assert_refused, clone, get_finding_paths

from gmlint.vcs.objects import MAX_BLOB_BYTES

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files")


def assert_blocks_in_every_scope(repo, bad=BAD, path="app.py", **kwargs):
    """Check `bad` at `path` in the work tree, then staged, then committed."""
    repo.write({path: bad})
    assert_blocks(repo.check("--base", "HEAD", **kwargs), path)
    repo.git("add", "--all")
    assert_blocks(repo.check("--staged", **kwargs), path)
    repo.commit()
    assert_blocks(repo.check("HEAD~..HEAD", **kwargs), path)


def test_no_setting_changes_the_result_or_runs_a_program(repo, tmp_path):
    repo.commit({"app.py": GOOD, "sub/x": "", ".gitattributes": "app.py binary -diff\n*.txt diff=odd\n"})
    marker_file = tmp_path / "ran"
    program = f"echo > '{marker_file.as_posix()}'; false"
    settings = {
        **dict.fromkeys(("diff.noprefix", "diff.relative", "diff.mnemonicPrefix", "core.ignoreStat"), "true"),
        **dict.fromkeys(("diff.external", "diff.odd.textconv", "core.fsmonitor", "core.pager"), program),
        "color.ui": "always",
        "core.bigFileThreshold": "1",
        "diff.renames": "copies",
        "core.abbrev": "4",
        "diff.orderFile": "missing",
        "status.showUntrackedFiles": "no",
        "diff.ignoreSubmodules": "all",
    }
    env = {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_DIFF_OPTS": "-u9", "GIT_EXTERNAL_DIFF": program}
    env |= {"GIT_GLOB_PATHSPECS": "1", "GIT_FLUSH": "0", "GIT_TRACE": "1"}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    assert_blocks_in_every_scope(repo, env=env, cwd="sub")
    assert not marker_file.exists()


def test_replace_ref_hides_nothing(repo):
    base, head = repo.commit({"app.py": GOOD}), repo.commit({"app.py": BAD})
    repo.git("replace", f"{head}:app.py", f"{base}:app.py")
    assert_blocks(repo.check(f"{base}..{head}"))


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_assume_unchanged_and_skip_worktree_files_are_read(repo, flag):
    repo.commit({"app.py": GOOD})
    repo.git("update-index", flag, "app.py")
    assert repo.check().json["scope"]["files"] == 0
    repo.write({"app.py": BAD})
    assert_blocks(repo.check())


def test_autocrlf_changes_nothing(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.commit({"app.py": GOOD, "old.py": UNFINISHED})
    repo.write({"old.py": UNFINISHED.replace("\n", "\r\n")})
    assert_blocks_in_every_scope(repo, BAD.replace("\n", "\r\n"))


def test_clean_filter_decides_what_is_checked(repo):
    repo.git("config", "filter.strip.clean", "sed /TODO/d")
    repo.commit({"app.py": GOOD, ".gitattributes": "*.py filter=strip\n"})
    repo.write({"new é.py": UNFINISHED})
    objects = repo.git("count-objects")
    assert_clean(repo.check())
    assert repo.git("count-objects") == objects
    assert_blocks_in_every_scope(repo, BAD + "# TODO: never committed\n")
    repo.git("config", "filter.strip.clean", "false")
    repo.git("config", "filter.strip.required", "true")
    repo.write({"app.py": GOOD})
    assert_refused(repo.check(), "filter")


def test_linked_worktree_works_also_with_a_hooks_variables(repo, tmp_path):
    repo.commit({"app.py": GOOD, "sub/x": ""})
    repo.git("worktree", "add", tmp_path / "linked")
    repo.path = tmp_path / "linked"
    git_dir = repo.git("rev-parse", "--absolute-git-dir")
    assert_blocks_in_every_scope(repo, cwd="sub", env={"GIT_DIR": git_dir, "GIT_INDEX_FILE": f"{git_dir}/index"})


def test_project_overrides_inherited_git_variables(repo, make_repo):
    other = make_repo("other")
    other.commit({"x.py": UNFINISHED})
    repo.commit({"app.py": GOOD})
    repo.write({"app.py": BAD})
    repo.git("add", "app.py")
    env = {"GIT_INDEX_FILE": str(other.path / ".git/index")}
    assert_blocks(other.check("--staged", "--project", repo.path, env=env))


def test_submodule_is_named_and_can_be_checked_from_inside(repo, make_repo):
    library = make_repo("library")
    library.commit({"app.py": GOOD})
    repo.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path.as_uri(), "lib")
    repo.write({"lib/app.py": BAD})
    repo.git("init", "nested")
    result = repo.check()
    assert (result.status, [entry["path"] for entry in result.json["unchecked"]]) == (0, ["lib", "nested"])
    assert_blocks(repo.check(cwd="lib"))


def test_sparse_checkout_does_not_read_as_deletions(repo):
    repo.commit({"app.py": GOOD, "far/app.py": GOOD})
    repo.git("checkout", "-b", "feature")
    repo.commit({"far/app.py": BAD})
    repo.git("sparse-checkout", "set", "--sparse-index", "near")
    assert not (repo.path / "far").exists()
    assert_blocks(repo.check(), "far/app.py")
    assert_blocks_in_every_scope(repo)


def test_shallow_clone_works_within_its_depth(repo, make_repo):
    repo.commit({"app.py": GOOD})
    repo.git("branch", "feature")
    repo.commit({"a": "1"})
    repo.git("checkout", "feature")
    repo.commit({"b": "1"})
    repo.git("checkout", "main")
    copy = clone(make_repo, repo, "--depth=1", "--no-single-branch", "--branch=feature")
    assert_refused(copy.check(), "shallow", "git fetch --unshallow")
    assert_refused(copy.check("HEAD~..HEAD"), "shallow", "git fetch --unshallow")
    assert_blocks_in_every_scope(copy)


def test_blobless_clone_never_fetches(repo, make_repo):
    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BAD})
    repo.git("config", "uploadpack.allowFilter", "true")
    copy = clone(make_repo, repo, "--filter=blob:none")
    objects = copy.git("count-objects", "-v")
    assert_refused(copy.check("HEAD~..HEAD"), "git fetch --refetch --no-filter")
    assert copy.git("count-objects", "-v") == objects
    copy.git("fetch", "--refetch", "--no-filter")
    assert_blocks(copy.check("HEAD~..HEAD"))


def test_missing_media_is_only_a_note_and_missing_code_is_rejected(repo):
    def delete_blob(path):
        object_id = repo.git("rev-parse", f"HEAD:{path}")
        file = repo.path / ".git/objects" / object_id[:2] / object_id[2:]
        file.chmod(0o644)
        file.unlink()

    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BAD, "tool.tar.gz": b"\x1f\x8b"})
    delete_blob("tool.tar.gz")
    result = repo.check("HEAD~..HEAD")
    assert result.status == 1
    assert [(entry["path"], entry["fatal"]) for entry in result.json["unchecked"]] == [("tool.tar.gz", False)]
    delete_blob("app.py")
    assert_refused(repo.check("HEAD~..HEAD"), "app.py", "git fsck")


def test_bare_repository_has_ranges_only(repo, make_repo):
    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BAD})
    repo.git("tag", "--annotate", "--message", "One", "v1", "HEAD~")
    copy = clone(make_repo, repo, "--bare")
    assert_blocks(copy.check("v1..main", "app.py"))
    for scope in ([], ["--staged"], ["--all"]):
        assert_refused(copy.check(*scope), "no work tree")


def test_sha256(make_repo):
    repo = make_repo("repo", "--object-format=sha256")
    repo.write({"old.py": UNFINISHED})
    assert get_finding_paths(repo.check()) == ["old.py"]
    repo.commit({"pkg/app.py": GOOD, "gmlint.toml": ""})
    assert_blocks_in_every_scope(repo, path="pkg/app.py")


def test_intent_to_add_file_is_not_staged(repo):
    repo.commit()
    repo.write({"new.py": UNFINISHED})
    repo.git("add", "-N", "new.py")
    assert get_finding_paths(repo.check()) == ["new.py"]
    assert repo.check("--staged").json["scope"]["files"] == 0


def test_dubious_ownership_is_an_error(repo):
    repo.commit({"app.py": GOOD})
    assert_refused(repo.check(env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}), "safe.directory")


def test_corrupt_repository_is_an_error(repo):
    repo.commit({"app.py": GOOD})
    repo.write({"app.py": BAD})
    for name in ("HEAD:app.py", "HEAD^{tree}", "HEAD"):
        object_id = repo.git("rev-parse", name)
        file = repo.path / ".git/objects" / object_id[:2] / object_id[2:]
        file.chmod(0o600)
        file.unlink()
        assert_refused(repo.check())


def test_reading_does_not_write_the_index(repo):
    repo.commit({"app.py": GOOD})
    os.utime(repo.path / "app.py", (1, 1))
    old_index = (repo.path / ".git/index").read_bytes()
    assert repo.check().json["scope"]["files"] == 0
    assert (repo.path / ".git/index").read_bytes() == old_index


@posix_only
def test_symlink_is_never_followed(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.py").write_text(UNFINISHED)
    repo.commit({"pkg/a.py": "x = 1\n", "b.py": "y = 1\n"})
    repo.write({"pkg/a.py": None, "b.py": None})
    (repo.path / "pkg").rmdir()
    (repo.path / "pkg").symlink_to(tmp_path / "outside")
    (repo.path / "b.py").symlink_to(tmp_path / "outside/a.py")
    for scope in ([], ["--all"]):
        result = repo.check(*scope)
        assert (get_finding_paths(result), [entry["path"] for entry in result.json["unchecked"]]) == (
            [],
            ["b.py", "pkg"],
        )


@posix_only
def test_named_pipe_is_unchecked_without_hanging(repo):
    repo.commit({"app.py": GOOD})
    repo.write({"app.py": None})
    os.mkfifo(repo.path / "app.py")
    os.mkfifo(repo.path / "gmlint.toml")
    result = repo.check()
    assert (result.status, result.json["unchecked"][0]["path"]) == (2, "app.py")


def test_module_in_the_working_directory_is_never_imported(repo):
    repo.commit(
        {"app.py": GOOD, **{f"{name}.py": "raise SystemExit(7)\n" for name in ("json", "select", "tree_sitter")}}
    )
    repo.write({"app.py": BAD})
    assert_blocks(repo.check())


def test_special_characters_in_paths(repo):
    names = ["a b.py", "é.py", "[a].py", "x b/y.py", "-n.py", "it's.py"]
    if sys.platform == "linux":
        names += ['"q".py', "tab\t.py", "line\n.py", ":(top)x.py", "back\\slash.py", "*.py"]
    repo.commit(dict.fromkeys(names, GOOD))
    repo.write(dict.fromkeys(names, BAD))
    patch = repo.git("diff") + "\n"
    assert get_finding_paths(repo.check()) == get_finding_paths(repo.check("--diff", "-", stdin=patch)) == sorted(names)
    assert get_finding_paths(repo.check("--", "-n.py", "[a].py")) == ["-n.py", "[a].py"]
    repo.commit()
    assert get_finding_paths(repo.check("HEAD~..")) == sorted(names)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_name_that_is_not_utf8(repo):
    name = os.fsdecode(b"caf\xe9.py")
    repo.commit({name: GOOD})
    repo.write({name: BAD})
    for format in ("text", "json", "sarif"):
        assert repo.run("--format", format).status == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("é", "\0").encode(),
        lambda text: text.replace("# é", "#\0").encode(),
        lambda text: text.rstrip("\n").encode(),
    ],
    ids=["crlf", "bom", "latin-1", "utf-16", "nul", "early-nul", "no-final-newline"],
)
def test_encoding_and_line_endings_do_not_affect_findings(repo, save):
    repo.commit({"app.py": "# é\n" + GOOD, "old.py": "# é\n" + UNFINISHED})
    repo.write({"app.py": save("# é\n" + BAD), "old.py": save("# é\n" + UNFINISHED)})
    assert_blocks(repo.check())
    assert_blocks(repo.check("--diff", "-", stdin=(repo.git("diff") + "\n").encode("utf-8", "surrogateescape")))


def test_past_the_size_limit_source_is_incomplete_and_media_only_a_note(repo):
    repo.git("config", "core.compression", "1")
    repo.commit({"app.py": GOOD, "untouched.py": b"#" * (MAX_BLOB_BYTES + 1)})
    os.utime(repo.path / "untouched.py", (1, 1))
    repo.write({"film.dat": b"\0" * (MAX_BLOB_BYTES + 1)})
    assert repo.check().status == 0
    repo.write({"big.py": b"#\n" * MAX_BLOB_BYTES})
    assert repo.check().json["verdict"] == "incomplete"
    repo.commit({"app.py": BAD})
    result = repo.check("HEAD~..")
    assert_blocks(result)
    assert [entry["path"] for entry in result.json["unchecked"]] == ["big.py", "film.dat"]
