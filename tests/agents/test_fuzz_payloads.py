"""Whatever a host sends, the hook exits 0 with a reply that the host can read."""

import json
import sys

from gmlint import cli

PATH = "tests/test_cart.py"
EDGE_VALUES = [None, True, 0, -1.5, "", " ", "\0", "\ud800", "-x", ":/", "*", "é\n\x1b[2J", "a" * 5000, "a/" * 3000]
EDGE_VALUES += [
    [],
    [[]],
    ["", 1],
    {},
    {"path": 1},
    {"args": "{"},
    '{"path": "',
    "*** Add File: \n*** Move to: .git/config",
]
EDGE_VALUES += ["file://%00", ".git", "tests"]


def mutate_value(rng, value):
    if isinstance(value, dict) and rng.random() < 0.9:
        fields = {key: mutate_value(rng, item) for key, item in value.items() if rng.random() < 0.95}
        extra = {rng.choice(["toolCall", "args", "reason", "cwd"]): rng.choice(EDGE_VALUES)}
        return fields | extra if rng.random() < 0.2 else fields
    return rng.choice(EDGE_VALUES) if rng.random() < 0.15 else value


def test_fuzzed_payloads(make_agent, project, tmp_path, monkeypatch, capsys, rounds):
    project.write({PATH: "from cart import total\n\n\ndef test_total():\n    assert total([1, 2])\n"})
    monkeypatch.chdir(project.path)
    block_count = 0
    for seed, rng in rounds(100):
        host = rng.choice(["claude", "codex", "gemini", "cursor", "grok", "antigravity", "copilot"])
        payload = make_agent(host, str(seed // 4)).build_payload(rng.choice(["start", "edit", "stop"]), PATH)
        payload_bytes = bytearray(json.dumps(mutate_value(rng, payload)).encode())
        if rng.random() < 0.15:
            offset = rng.randrange(len(payload_bytes))
            payload_bytes[offset : offset + rng.randrange(9)] = rng.choice([b"", b"\xff", b"\0", b'"', b"}", b"\\"])
        (tmp_path / "sent").write_bytes(payload_bytes)
        with open(tmp_path / "sent") as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            status = cli.run_cli(["hooks", "run"])
        out, err = capsys.readouterr()
        assert status == 0
        assert not any(text in err for text in ("(at gmlint", "internal error", "\x1b")), err
        reply = json.loads(out or "{}")
        if reason := reply.get("reason") or reply.get("followup_message"):
            assert "tests/weakened-assertion" in reason, seed
            block_count += 1
    assert block_count
