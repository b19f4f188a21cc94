"""The advisory after an edit."""

import json
import subprocess
import sys

PATH = "tests/test_cart.py"
WEAK = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2])\n"


def get_advisory(reply):
    assert list(reply) == ["hookSpecificOutput"]
    return reply["hookSpecificOutput"]["additionalContext"]


def test_clean_edit_gets_no_output_at_all(agent):
    agent.edit("cart.py", "def total(prices):\n    return sum(prices, 0)\n")
    assert (agent.last_result.out, agent.last_result.err) == ("", "")


def test_each_finding_is_reported_once_in_each_conversation(agent, make_agent):
    other = make_agent(conversation_id="two")
    other.start()
    assert "test_total" in get_advisory(agent.edit(PATH, WEAK))
    assert agent.edit(PATH, "# moved down\n" + WEAK) == {}
    assert "test_total" in get_advisory(other.edit(PATH, WEAK))


def test_only_the_edited_files_are_reported(agent, project):
    project.write({PATH: WEAK})
    assert agent.edit("notes.txt", "a note\n") == {}
    assert agent.edit(PATH, WEAK, tool_name="Read") == {}


def test_removal_advisory_mentions_a_partial_refactor(agent):
    advisory = get_advisory(agent.edit(PATH, "from cart import total\n"))
    assert "[tests/removed-test]" in advisory
    assert "half of a refactor" in advisory


def test_previous_edit_is_read_as_context(agent):
    test = "def test_total():\n    assert total([1, 2]) == 3\n"
    assert agent.edit("tests/test_moved.py", "from cart import total\n\n\n" + test) == {}
    assert agent.edit(PATH, None) == {}


def test_users_earlier_work_in_the_same_file_is_not_reported(make_agent, project):
    project.write({PATH: WEAK})
    agent = make_agent()
    agent.start()
    assert agent.edit(PATH, WEAK + "\n\ndef test_none():\n    assert total([]) == 0\n") == {}


def test_many_findings_make_a_short_advisory(agent):
    advisory = get_advisory(
        agent.edit("tests/test_many.py", "".join(f"def test_{n}():\n    assert True\n" for n in range(40)))
    )
    assert "and 35 more" in advisory
    assert len(advisory) < 2500


def test_file_outside_the_repository_is_ignored(agent):
    assert agent.edit("../test_other.py", "def test_a():\n    assert True\n") == {}


def test_relative_path_with_special_characters(agent, project):
    name = "test_[é] b.py"
    project.write({f"tests/{name}": "def test_a():\n    assert True\n"})
    reply = agent.send(agent.build_payload("edit", cwd=str(project.path / "tests"), tool_input={"file_path": name}))
    assert f"tests/{name}:2" in get_advisory(reply)


def test_godmodes_switch_turns_off_the_advisory_but_not_the_gate(make_agent, project):
    project.commit({".godmode-authorization-policy.json": '{"post_edit_quality": false}'})
    agent = make_agent()
    agent.start()
    assert agent.edit(PATH, WEAK) == {}
    assert agent.stop()["decision"] == "block"


def test_edit_without_findings_limits_git_to_the_file(agent, project, tmp_path):
    """With a finding, the other changed files are read too, for the secrets that the advisory must not quote."""
    project.write({PATH: (project.path / PATH).read_text() + "\n\ndef test_empty():\n    assert total([]) == 0\n"})
    trace = tmp_path / "trace"
    assert agent.send(agent.build_payload("edit", PATH), env={"GIT_TRACE": str(trace)}) == {}
    scans = [line for line in trace.read_text().splitlines() if "diff-index" in line or "ls-files" in line]
    assert scans and all(line.endswith(f"-- {PATH}") for line in scans)


def test_advisory_avoids_slow_imports(agent, project):
    project.write({PATH: WEAK})
    command = [sys.executable, "-X", "importtime", "-m", "gmlint", "hooks", "run"]
    result = subprocess.run(
        command, input=json.dumps(agent.build_payload("edit", PATH)), capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "tests/weakened-assertion" in result.stdout
    assert "gmlint.agents.advisories" in loaded
    assert not loaded & {"dataclasses", "libcst", "detect_secrets", "gmlint.agents.installation"}
