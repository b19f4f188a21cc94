"""An error in the hook is reported to the user, and never blocks the agent."""

import pytest

WEAK = {"tests/test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([1, 2])\n"}


def get_notice(reply):
    assert list(reply) == ["systemMessage"]
    return reply["systemMessage"]


@pytest.mark.parametrize(
    "payload_bytes", [b"", b"not json", b"[1]", b'{"cwd": ', b"\xff\xfe\x00", b'{"a":' * 50_000], ids=len
)
def test_invalid_payload_is_reported(project, payload_bytes):
    result = project.run("hooks", "run", stdin=payload_bytes)
    assert result.status == 0
    assert "not a JSON object" in get_notice(result.json)


def test_bad_usage_does_not_exit_with_the_status_that_blocks(agent, project):
    assert project.run("hooks", "run", "--no-such-flag").status == 1
    assert "unknown host" in get_notice(agent.send(agent.build_payload("stop"), "--host", "emacs"))


def test_no_repository_is_reported_once_a_turn(make_agent, tmp_path):
    agent = make_agent()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert agent.send(agent.build_payload("edit", "a.py", cwd=str(elsewhere))) == {}
    assert "not a git repository" in get_notice(agent.stop(cwd=str(elsewhere)))


def test_no_git(agent, tmp_path):
    assert "cannot start git" in get_notice(agent.send(agent.build_payload("stop"), env={"PATH": str(tmp_path)}))


def test_broken_config(make_agent, project):
    project.commit({"gmlint.toml": "fail-onn = 1\n"})
    project.write(WEAK)
    assert "fail-onn" in get_notice(make_agent().stop())
    cursor = make_agent("cursor")
    assert cursor.stop() == {}
    assert "fail-onn" in cursor.last_result.err


@pytest.mark.parametrize("content", ["", "[]", '{"version": 2, "head": null, "reflog": [], "uncommitted": {}}'])
def test_unusable_state_starts_again(agent, project, content):
    [record] = project.path.glob(".git/gmlint/conversations/*/start.json")
    record.write_text(content)
    assert "starts again" in get_notice(agent.stop())
    project.write(WEAK)
    assert agent.stop()["decision"] == "block"


def test_state_that_cannot_be_written(make_agent, project):
    project.write(WEAK | {".git/gmlint": "a file in the way"})
    assert "cannot write the conversation's state" in get_notice(make_agent().stop())
