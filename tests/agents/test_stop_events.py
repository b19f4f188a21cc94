"""Stop events from a nested work tree, and during background work."""

import json
import random
import string

import pytest

TEST_PATH = "tests/test_cart.py"
WEAKENED_TEST = "from cart import total\n\n\ndef test_total():\n    total([1, 2])\n"
RUNNING = {"background_tasks": [{"id": "1", "type": "subagent", "status": "running"}]}


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_stop_in_edited_nested_work_tree_blocks(project, agent, kind):
    if kind == "worktree":
        project.git("worktree", "add", "--quiet", "nested")
    else:
        project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", project.path, "nested")
    agent.edit(f"nested/{TEST_PATH}", WEAKENED_TEST)
    payload = agent.build_payload("stop", cwd=str(project.path / "nested"))
    reply = agent.send(payload, env={"CLAUDE_PROJECT_DIR": str(project.path)})
    assert reply["decision"] == "block"
    assert reply["reason"].count(TEST_PATH) == 1


@pytest.mark.parametrize(
    ("host", "fields"),
    [("claude", RUNNING), ("grok", {"backgroundTasks": [{"id": "1"}]}), ("antigravity", {"fullyIdle": False})],
)
def test_background_stop_blocks_once_and_preserves_both_attempts(make_agent, host, fields):
    agent = make_agent(host)
    agent.start()
    agent.edit(TEST_PATH, WEAKENED_TEST)
    assert "decision" in agent.stop(**fields)
    for _ in range(2):
        reply = agent.stop(**fields)
        assert "decision" not in reply
        assert TEST_PATH in json.dumps(reply) + agent.last_result.err
    assert ["decision" in agent.stop() for _ in range(3)] == [True, True, False]


def test_finished_tasks_are_not_background_work(agent):
    agent.edit(TEST_PATH, WEAKENED_TEST)
    replies = [agent.stop(background_tasks=[{"status": "completed"}]) for _ in range(3)]
    assert ["decision" in reply for reply in replies] == [True, True, False]


def test_background_stop_without_findings_is_silent(agent):
    assert agent.stop(**RUNNING) == {}


def test_checkpoint_redacts_a_password_that_another_file_declares(make_agent, project):
    password = "".join(random.Random(5).choices(string.ascii_letters + string.digits, k=15))
    project.write({"settings.py": f'DB_PASSWORD = "{password}"\n', "notes.md": f"Log in with {password} first.\n"})
    make_agent().start()
    objects = project.git("cat-file", "--batch-all-objects", "--batch")
    assert "Log in with " + "*" * len(password) in objects
    assert password not in objects
