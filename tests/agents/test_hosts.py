"""Each host is recognised from its payload, and answered in the form that it accepts."""

import json
import os
import shutil
import subprocess

import pytest

PATH = "tests/test_cart.py"
WEAK = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2])\n"
RULE = "[tests/weakened-assertion]"


def make_context_builder(event):
    return lambda text: {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def build_block_reply(text):
    return {"decision": "block", "reason": text}


REPLIES = {
    "claude": (make_context_builder("PostToolUse"), build_block_reply),
    "codex": (make_context_builder("PostToolUse"), build_block_reply),
    "grok": (make_context_builder("PostToolUse"), build_block_reply),
    "gemini": (make_context_builder("AfterTool"), build_block_reply),
    "copilot": (lambda text: {"additionalContext": text}, build_block_reply),
    "cursor": (lambda text: {"additional_context": text}, lambda text: {"followup_message": text}),
    "antigravity": (
        lambda text: {"injectSteps": [{"ephemeralMessage": text}]},
        lambda text: {"decision": "continue", "reason": text},
    ),
}


def extract_finding_text(reply):
    """Return the strings in `reply`, at any depth, that contain `RULE`."""
    if isinstance(reply, str):
        return reply if RULE in reply else ""
    return "".join(map(extract_finding_text, reply.values() if isinstance(reply, dict) else reply))


@pytest.mark.parametrize("host", REPLIES)
def test_whole_conversation(make_agent, host):
    agent, (build_advisory, build_block) = make_agent(host), REPLIES[host]
    assert agent.start() == {}
    reply = agent.edit(PATH, WEAK)
    if host == "antigravity":
        assert agent.last_result.out.strip() == "{}"
        reply = agent.start(invocationNum=1)
        assert agent.start(invocationNum=2) == {}
    assert reply == build_advisory(extract_finding_text(reply))
    assert f"{PATH}:5" in extract_finding_text(reply)
    reply = agent.stop()
    assert reply == build_block(extract_finding_text(reply))
    assert "test_total" in extract_finding_text(reply)


@pytest.mark.parametrize(
    ("host", "fields"),
    [
        ("cursor", {"status": "aborted"}),
        ("grok", {"reason": "shutdown"}),
        ("claude", {"hook_event_name": "SubagentStop"}),
    ],
)
def test_only_a_real_end_of_turn_is_gated(make_agent, project, host, fields):
    project.write({PATH: WEAK})
    assert make_agent(host).stop(**fields) == {}


@pytest.mark.parametrize(
    ("host", "fields"),
    [
        ("grok", {"toolInput": f'{{"file_path":"{PATH}","content":"from cart imp', "toolInputTruncated": True}),
        ("copilot", {"toolName": "apply_patch", "toolArgs": f"*** Begin Patch\r\n*** Update File: {PATH}\r\n"}),
        ("copilot", {"toolArgs": {"path": PATH}}),
        ("codex", {"tool_input": {"command": f"*** Update File: old.py\n*** Move to: {PATH}\n*** Add File: b.py\n"}}),
    ],
)
def test_every_way_to_name_the_edited_file(make_agent, host, fields):
    assert extract_finding_text(make_agent(host).edit(PATH, WEAK, **fields))


def test_copilot_running_claudes_hooks_gets_its_own_reply(agent):
    assert list(agent.edit(PATH, WEAK, tool_result={}, timestamp="t")) == ["additionalContext"]


def test_flags_override_host_and_event(agent, project):
    project.write({PATH: WEAK})
    payload = {"sessionId": "one", "cwd": str(project.path)}
    assert agent.send(payload) == {}
    assert agent.send(payload, "--host", "copilot", "--event", "agentStop")["decision"] == "block"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_payload_as_powershell_pipes_it(agent, project, encoding):
    project.write({PATH: WEAK})
    payload_bytes = (json.dumps(agent.build_payload("stop")) + "\r\n").encode(encoding)
    assert project.run("hooks", "run", stdin=payload_bytes).json["decision"] == "block"


def test_it_does_not_wait_for_standard_input_to_close(agent, project):
    project.write({PATH: WEAK})
    with subprocess.Popen(
        [shutil.which("gmlint"), "hooks", "run"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as hook:
        hook.stdin.write(json.dumps(agent.build_payload("stop")).encode())
        hook.stdin.flush()
        assert hook.wait(60) == 0
        assert json.loads(hook.stdout.read())["decision"] == "block"


DRIVER = """
import { writeFileSync } from "node:fs";
import { Gmlint } from "./gmlint.mjs";
const prompts = [], toasts = [], output = { output: "Edited." };
const client = {
  session: { promptAsync: async (request) => prompts.push(request) },
  tui: { showToast: async (toast) => toasts.push(toast.body.message) },
};
const hooks = await Gmlint({ client, directory: process.argv[2] });
const emit = (type, properties) => hooks.event({ event: { type, properties } });
emit("session.created", { info: { id: "main" } });
emit("session.created", { info: { id: "sub", parentID: "main" } });
const call = { tool: "edit", sessionID: "sub", callID: "1" }, filePath = process.argv[3];
await hooks["tool.execute.before"](call, { args: { filePath } });
writeFileSync(filePath, process.env.CONTENT);
await hooks["tool.execute.after"](call, output);
for (const sessionID of ["sub", "main", "main", "main", "main"]) await emit("session.idle", { sessionID });
console.log(JSON.stringify({ prompts, toasts, output: output.output }));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="the OpenCode plugin needs node")
@pytest.mark.parametrize("installed", [True, False])
def test_opencode_plugin(project, tmp_path, installed):
    assert project.run("hooks", "wire", "--host", "opencode").status == 0
    shutil.copy(project.path / ".opencode/plugins/gmlint.js", tmp_path / "gmlint.mjs")
    (tmp_path / "driver.mjs").write_text(DRIVER)
    command = [shutil.which("node"), tmp_path / "driver.mjs", project.path, project.path / PATH]
    env = os.environ | {"CONTENT": WEAK} | ({} if installed else {"PATH": str(tmp_path)})
    output = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    if installed:
        assert output["output"].startswith("Edited.\n\n") and RULE in output["output"]
        assert [prompt["path"] for prompt in output["prompts"]] == [{"id": "main"}] * 2
        assert RULE in output["prompts"][0]["body"]["parts"][0]["text"]
        assert [RULE in toast for toast in output["toasts"]] == [True]
    else:
        assert (output["output"], output["prompts"]) == ("Edited.", [])
        assert "could not check" in output["toasts"][0]
