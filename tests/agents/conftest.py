"""A repository with a test to tamper with, and each host's payloads as its documentation specifies them."""

import json

import pytest


def _build_claude_payload(event, root, conversation_id, **fields):
    return {
        "session_id": conversation_id,
        "cwd": root,
        "transcript_path": "/t.jsonl",
        "hook_event_name": event,
        **fields,
    }


def _build_cursor_payload(event, root, conversation_id, **fields):
    common = {
        "conversation_id": conversation_id,
        "generation_id": "g",
        "cursor_version": "2.4",
        "workspace_roots": [root],
    }
    return {**common, "hook_event_name": event, **fields}


def _build_grok_payload(event, root, conversation_id, **fields):
    return {"hookEventName": event, "sessionId": conversation_id, "cwd": root, "workspaceRoot": root, **fields}


def _build_antigravity_payload(root, conversation_id, **fields):
    return {"conversationId": conversation_id, "workspacePaths": [root], "transcriptPath": "/t", **fields}


def build_payloads(host, root, conversation_id, path):
    """Return the payloads of a start event, an edit of `path` and a stop event."""
    absolute_path = f"{root}/{path}"
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
    return {
        "claude": (
            _build_claude_payload("SessionStart", root, conversation_id, source="startup"),
            _build_claude_payload(
                "PostToolUse",
                root,
                conversation_id,
                tool_name="Edit",
                tool_input={"file_path": absolute_path},
                tool_response={},
            ),
            _build_claude_payload("Stop", root, conversation_id, stop_hook_active=False),
        ),
        "codex": (
            _build_claude_payload("SessionStart", root, conversation_id, source="startup", model="m"),
            _build_claude_payload(
                "PostToolUse",
                root,
                conversation_id,
                turn_id="1",
                tool_name="apply_patch",
                tool_input={"command": patch},
            ),
            _build_claude_payload("Stop", root, conversation_id, turn_id="1", stop_hook_active=False),
        ),
        "gemini": (
            _build_claude_payload("SessionStart", root, conversation_id, source="startup", timestamp="t"),
            _build_claude_payload(
                "AfterTool", root, conversation_id, timestamp="t", tool_name="replace", tool_input={"file_path": path}
            ),
            _build_claude_payload("AfterAgent", root, conversation_id, timestamp="t", stop_hook_active=False),
        ),
        "cursor": (
            _build_cursor_payload("sessionStart", root, conversation_id),
            _build_cursor_payload(
                "postToolUse",
                root,
                conversation_id,
                cwd=root,
                tool_name="Write",
                tool_input={"path": absolute_path},
                tool_output="{}",
            ),
            _build_cursor_payload("stop", root, conversation_id, status="completed", loop_count=0),
        ),
        "grok": (
            _build_grok_payload("session_start", root, conversation_id),
            _build_grok_payload(
                "post_tool_use", root, conversation_id, toolName="search_replace", toolInput={"file_path": path}
            ),
            _build_grok_payload("stop", root, conversation_id, reason="end_turn", stopHookActive=False),
        ),
        "antigravity": (
            _build_antigravity_payload(root, conversation_id, invocationNum=0),
            _build_antigravity_payload(
                root,
                conversation_id,
                stepIdx=3,
                toolCall={"name": "replace_file_content", "args": {"TargetFile": absolute_path}},
            ),
            _build_antigravity_payload(
                root, conversation_id, executionNum=1, terminationReason="NO_TOOL_CALL", fullyIdle=True, error=""
            ),
        ),
        "copilot": (
            {"sessionId": conversation_id, "cwd": root, "source": "new"},
            {
                "sessionId": conversation_id,
                "cwd": root,
                "toolName": "edit",
                "toolArgs": json.dumps({"path": absolute_path}),
                "toolResult": {},
            },
            {"sessionId": conversation_id, "cwd": root, "stopReason": "end_turn", "stop_hook_active": False},
        ),
    }[host]


class Agent:
    """Simulates a host in one conversation."""

    def __init__(self, repo, host="claude", conversation_id="one"):
        self.repo, self.host, self.conversation_id = repo, host, conversation_id

    def build_payload(self, event, path="", **fields):
        event_payloads = build_payloads(self.host, str(self.repo.path), self.conversation_id, path)
        return event_payloads[("start", "edit", "stop").index(event)] | fields

    def send(self, payload, *flags, **kwargs):
        """Return the reply. The hook runs outside the repository, so only `payload` can locate it."""
        self.last_result = self.repo.run("hooks", "run", *flags, stdin=json.dumps(payload), cwd="..", **kwargs)
        assert self.last_result.status == 0, self.last_result
        return self.last_result.json if self.last_result.out else {}

    def start(self, **fields):
        return self.send(self.build_payload("start", **fields))

    def edit(self, path, content, **fields):
        self.repo.write({path: content})
        return self.send(self.build_payload("edit", path, **fields))

    def stop(self, **fields):
        return self.send(self.build_payload("stop", **fields))


@pytest.fixture
def project(repo):
    repo.commit(
        {
            "cart.py": "def total(prices):\n    return sum(prices)\n",
            "tests/test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
        }
    )
    return repo


@pytest.fixture
def make_agent(project):
    return lambda host="claude", conversation_id="one", repo=project: Agent(repo, host, conversation_id)


@pytest.fixture
def agent(make_agent):
    """An agent that has sent its start event."""
    started_agent = make_agent()
    assert started_agent.start() == {}
    return started_agent
