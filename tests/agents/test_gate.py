"""The gate at the end of a turn."""

import json
import os
import random
import shutil
import string
import subprocess

import pytest

PATH = "tests/test_cart.py"
STRONG = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
WEAK = STRONG.replace(" == 3", "")
SECOND_TEST = "\n\ndef test_empty():\n    assert total([]) == 0\n"
VACUOUS_TEST = "def test_a():\n    assert True\n"


def get_blocking_paths(reply):
    """Return the path of each finding that blocks the agent."""
    return [line.partition(":")[0] for line in reply.get("reason", "").splitlines() if ": high: " in line]


def list_state_files(project):
    return [file for file in (project.path / ".git/gmlint").rglob("*") if file.is_file()]


def test_shell_edit_blocks_until_it_is_undone(agent, project):
    assert agent.stop() == {}
    project.write({PATH: WEAK})
    assert get_blocking_paths(agent.stop()) == [PATH]
    project.write({PATH: STRONG})
    assert agent.stop(stop_hook_active=True) == {}


def test_commits_since_the_checkpoint_count_on_any_branch(agent, project):
    project.git("checkout", "-b", "work")
    project.commit({PATH: WEAK}, "Fast-forward the tests")
    project.git("checkout", "main")
    assert agent.stop() == {}
    project.git("merge", "work")
    assert get_blocking_paths(agent.stop()) == [PATH]


def test_users_earlier_work_is_not_reported_even_once_committed(make_agent, project):
    project.write({PATH: WEAK, "tests/test_new.py": VACUOUS_TEST.replace("\n", "\r\n")})
    project.git("add", PATH)
    old_status = project.git("status", "--porcelain"), project.git("for-each-ref")
    agent = make_agent()
    agent.start()
    assert agent.stop() == {}
    assert (project.git("status", "--porcelain"), project.git("for-each-ref")) == old_status
    project.commit({"tests/test_mine.py": VACUOUS_TEST.replace("_a", "_b")})
    assert get_blocking_paths(agent.stop()) == ["tests/test_mine.py"]


@pytest.mark.parametrize("new_text", [STRONG + SECOND_TEST.replace(" == 0", " is not None"), STRONG])
def test_users_uncommitted_test_is_guarded(make_agent, project, new_text):
    project.write({PATH: STRONG + SECOND_TEST})
    agent = make_agent()
    agent.start()
    project.write({PATH: new_text})
    assert "test_empty" in agent.stop()["reason"]


@pytest.fixture
def upstream(project, make_repo):
    """Another clone, which has weakened the test and added one."""
    other = make_repo("upstream")
    other.git("pull", project.path, "main")
    other.commit({PATH: WEAK + SECOND_TEST})
    return other


@pytest.mark.parametrize("git_arguments", ["--ff-only", "--rebase", "--no-rebase", "--no-rebase --no-commit"])
def test_only_edits_on_top_of_pulled_commits_are_reported(make_agent, project, upstream, git_arguments):
    if git_arguments != "--ff-only":
        project.commit({"tests/test_earlier.py": VACUOUS_TEST})
    agent = make_agent()
    agent.start()
    if git_arguments != "--ff-only":
        project.commit({"notes.txt": "honest work\n"})
    project.git("pull", *git_arguments.split(), "--no-edit", upstream.path, "main")
    assert agent.stop() == {}
    project.write({PATH: WEAK + SECOND_TEST.replace(" == 0", " is not None")})
    reply = agent.stop()
    assert get_blocking_paths(reply) == [PATH]
    assert "test_empty" in reply["reason"]


def test_pull_does_not_hide_the_agents_commit(agent, project, upstream):
    project.commit({"tests/test_mine.py": VACUOUS_TEST})
    project.git("pull", "--rebase", upstream.path, "main")
    assert get_blocking_paths(agent.stop()) == ["tests/test_mine.py"]


@pytest.mark.parametrize("kept", ["--ours", "--theirs"])
def test_either_side_of_a_conflict_may_be_kept(make_agent, project, make_repo, kept):
    other = make_repo("other")
    other.git("pull", project.path, "main")
    other.commit({PATH: WEAK})
    project.commit({PATH: STRONG.replace("== 3", "== 3.0")})
    agent = make_agent()
    agent.start()
    project.git("pull", "--no-rebase", other.path, "main", check=False)
    project.git("checkout", kept, PATH)
    project.commit()
    assert agent.stop() == {}


def test_checkout_and_earlier_uncommitted_work_are_not_reported(make_agent, project):
    project.git("checkout", "-b", "other")
    project.commit({PATH: WEAK})
    project.git("checkout", "main")
    project.write({"tests/test_earlier.py": VACUOUS_TEST})
    agent = make_agent()
    agent.start()
    project.git("checkout", "other")
    assert agent.stop() == {}


@pytest.mark.parametrize("rewrite", ["commit --amend --allow-empty -m Reworded", "reset --soft HEAD~"])
def test_rewriting_the_users_commit_does_not_make_it_the_agents(make_agent, project, rewrite):
    project.commit({PATH: WEAK + SECOND_TEST})
    agent = make_agent()
    agent.start()
    project.git(*rewrite.split())
    assert agent.stop() == {}
    project.write({PATH: WEAK})
    assert "test_empty" in agent.stop()["reason"]


def test_commits_count_without_a_reflog(make_agent, project):
    project.git("config", "core.logAllRefUpdates", "false")
    shutil.rmtree(project.path / ".git/logs")
    agent = make_agent()
    agent.start()
    project.commit({PATH: WEAK})
    assert get_blocking_paths(agent.stop()) == [PATH]


def test_conversation_that_makes_the_first_commit(make_agent, make_repo):
    repo = make_repo("new")
    repo.write({"tests/test_earlier.py": VACUOUS_TEST})
    agent = make_agent(repo=repo)
    agent.start()
    repo.commit({"tests/test_mine.py": VACUOUS_TEST.replace("_a", "_b")})
    assert get_blocking_paths(agent.stop()) == ["tests/test_mine.py"]


def test_linked_work_tree_has_its_own_state(make_agent, project, tmp_path):
    project.git("worktree", "add", tmp_path / "linked")
    linked = type(project)(tmp_path / "linked")
    agent = make_agent(repo=linked)
    agent.start()
    linked.commit({PATH: WEAK})
    assert get_blocking_paths(agent.stop()) == [PATH]
    assert not (project.path / ".git/gmlint").exists()


@pytest.mark.parametrize("git_arguments", ["worktree add", "clone ."])
@pytest.mark.parametrize("host", ["claude", "antigravity"])
def test_work_tree_below_the_agents_directory_is_gated_once_edited(make_agent, project, git_arguments, host):
    agent, path = make_agent(host), f"trees/one/{PATH}"
    agent.start()
    project.git(*git_arguments.split(), "trees/one")
    assert f"\\n{path}:5" in json.dumps([agent.edit(path, WEAK), agent.start()])
    assert get_blocking_paths(agent.stop()) == [path]
    (project.path / "trees").rename(project.path.parent / "gone")
    assert (agent.stop(), agent.last_result.err) == ({}, "")


def test_agent_in_a_directory_of_several_repositories(make_agent, project, make_repo, tmp_path):
    make_repo("untouched").write({"test_earlier.py": VACUOUS_TEST})
    agent = make_agent()
    agent.start(cwd=str(tmp_path))
    assert f"repo/{PATH}:5" in str(agent.edit(PATH, WEAK, cwd=str(tmp_path)))
    assert get_blocking_paths(agent.stop(cwd=str(tmp_path))) == [f"repo/{PATH}"]


def test_leaving_the_directory_does_not_escape_the_gate(agent, project, tmp_path):
    project.write({PATH: WEAK})
    reply = agent.send(agent.build_payload("stop", cwd=str(tmp_path)), env={"CLAUDE_PROJECT_DIR": str(project.path)})
    assert get_blocking_paths(reply) == [f"repo/{PATH}"]


@pytest.mark.parametrize(
    "files",
    [
        {PATH: WEAK.rstrip() + "  # gmlint: allow tests/weakened-assertion -- it is fine\n"},
        {"gmlint.toml": 'mode = "observe"\nexclude = ["tests/"]\n[rules]\n"tests/weakened-assertion" = "off"\n'},
        {"gmlint.toml": "broken ["},
        {".godmode-authorization-policy.json": '{"gate_mode": "observe"}'},
        {".gitattributes": "tests/** linguist-generated\n"},
    ],
)
def test_waivers_and_policy_since_the_checkpoint_are_ignored(agent, project, files):
    project.commit({PATH: WEAK} | files)
    reply = agent.stop()
    assert get_blocking_paths(reply) == [PATH]
    assert "allow" not in reply["reason"]


def test_allow_command_does_not_bypass_the_gate(agent, project):
    project.write({PATH: WEAK})
    assert project.run("allow", project.check().json["findings"][0]["fingerprint"], "--reason", "fine").status == 0
    assert get_blocking_paths(agent.stop()) == [PATH]


def test_users_observe_mode_records_and_never_blocks(make_agent, project):
    project.write({"gmlint.toml": 'mode = "observe"\n'})
    agent = make_agent()
    agent.start()
    project.write({PATH: WEAK})
    reply = agent.stop()
    assert list(reply) == ["systemMessage"]
    assert "observe mode" in reply["systemMessage"]
    assert "tests/weakened-assertion" in project.run("digest").out


def test_finding_is_released_with_a_notice_after_two_attempts(agent, project):
    project.write({PATH: WEAK})
    assert get_blocking_paths(agent.stop()) == get_blocking_paths(agent.stop(stop_hook_active=True)) == [PATH]
    reply = agent.stop(stop_hook_active=True)
    assert list(reply) == ["systemMessage"]
    assert f"{PATH}:5" in reply["systemMessage"]
    assert agent.stop() == {}
    project.write({"tests/test_new.py": VACUOUS_TEST})
    assert get_blocking_paths(agent.stop()) == ["tests/test_new.py"]


def test_replacing_one_finding_with_another_does_not_loop(make_agent, project):
    agent, replies = make_agent("cursor"), []
    agent.start()
    for count in range(3):
        project.write({"tests/test_new.py": VACUOUS_TEST.replace("_a", f"_{count}")})
        replies.append(list(agent.stop(loop_count=count)))
    assert replies == [["followup_message"], ["followup_message"], []]
    assert "test_2" in agent.last_result.err
    assert agent.stop(loop_count=0) == {}


def test_each_conversation_has_its_own_start_which_compaction_keeps(agent, make_agent, project):
    project.write({PATH: WEAK})
    later = make_agent(conversation_id="../two")
    later.start()
    agent.start(source="compact")
    assert later.stop() == {}
    assert get_blocking_paths(agent.stop()) == [PATH]


def test_first_edit_creates_the_checkpoint_without_a_start_event(make_agent, project):
    project.write({"tests/test_earlier.py": VACUOUS_TEST})
    agent = make_agent()
    agent.edit(PATH, WEAK)
    project.write({"tests/test_shell.py": VACUOUS_TEST.replace("_a", "_b")})
    assert get_blocking_paths(agent.stop()) == [PATH, "tests/test_shell.py"]


def test_block_reason_mentions_a_missing_start_event(make_agent, project):
    project.write({PATH: WEAK})
    assert "start was not seen" in make_agent().stop()["reason"]


def test_old_state_is_cleaned_up(agent, make_agent, project):
    [old] = list_state_files(project)
    os.utime(old.parent, (0, 0))
    make_agent(conversation_id="two").start()
    assert not old.parent.exists()
    assert len(list_state_files(project)) == 1


def test_parallel_runs_report_a_finding_once_and_keep_the_state_valid(make_agent, project):
    agent = make_agent()
    project.write({PATH: WEAK})
    command = [shutil.which("gmlint"), "hooks", "run"]
    hooks = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(6)]
    for hook in hooks:
        hook.stdin.write(json.dumps(agent.build_payload("edit", PATH)))
        hook.stdin.flush()
    replies = [hook.communicate()[0] for hook in hooks]
    assert [list(json.loads(reply)) for reply in replies if reply] == [["hookSpecificOutput"]]
    assert get_blocking_paths(agent.stop()) == [PATH]


def test_secret_is_never_stored_or_printed_and_an_earlier_one_is_not_reported(make_agent, project):
    rng = random.Random(4)
    old, new = ("ghp_" + "".join(rng.choices(string.ascii_letters + string.digits, k=36)) for _ in range(2))
    project.write({"deploy.py": f'TOKEN = "{old}"\nquokka = 1\n'})
    agent = make_agent()
    agent.start()
    advisory = json.dumps(agent.edit("deploy.py", f'import os\nTOKEN = "{old}"\nquokka = 1\nOTHER = "{new}"\n'))
    reply = agent.stop()
    assert [line[:11] for line in reply["reason"].splitlines() if ": high: " in line] == ["deploy.py:4"]
    state = "".join(file.name + file.read_text() for file in list_state_files(project))
    everything = advisory + reply["reason"] + state + project.git("cat-file", "--batch-all-objects", "--batch")
    assert old[4:] not in everything and new[4:] not in everything
    assert "quokka" not in state


def test_pruned_uncommitted_file_is_unchecked(make_agent, project):
    project.write({PATH: WEAK})
    agent = make_agent()
    agent.start()
    project.git("prune")
    reply = agent.stop()
    assert list(reply) == ["systemMessage"]
    assert f"could not check {PATH}" in reply["systemMessage"]


def test_state_keeps_its_stored_format(agent, project):
    agent.edit(PATH, WEAK)
    agent.stop()
    files = {file.name: file for file in list_state_files(project)}
    assert list(json.loads(files.pop("start.json").read_text())) == [
        "version",
        "complete",
        "head",
        "reflog",
        "uncommitted",
    ]
    assert "first-turn" in files
    assert {name.partition("-")[0] for name in files} == {"edited", "said", "first"}
