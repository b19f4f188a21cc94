"""A scenario that runs every command in a repository with credentials."""

import json
import random
import string
import sys

import pytest

from gmlint.report import FORMATS

PRESETS = ("quality", "integrity", "swallow", "egress", "untrusted", "minimality", "harden", "claim")


def generate_text(generator, length):
    return "".join(generator.choices(string.ascii_letters + string.digits, k=length))


def _encode_lsp_messages(*messages):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)


class CommandScenario:
    """Runs every command. `secrets` has the random part of each credential that it writes."""

    def __init__(self, repo):
        generator = random.Random(7)
        self.repo = repo
        self.secrets = [generate_text(generator, length) for length in (36, 24, 20, 64, 36)]
        self.token = "ghp_" + self.secrets[0]
        self.runs = []
        self.env = {}

    def run(self, *arguments, status=(0, 1), **options):
        result = self.repo.run(*arguments, env=self.env, **options)
        assert result.status in status, result
        self.runs.append((arguments, result))
        return result

    def run_all(self):
        self.repo.commit(
            {
                "cart.py": "def total(prices, key):\n    return sum(prices)\n",
                "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([1], '') == 1\n",
            }
        )
        self.repo.git("checkout", "--quiet", "-b", "work")
        self.repo.write({"earlier.py": f"KEY = 'ghp_{self.secrets[4]}'\n"})
        self._run_hook("SessionStart", source="startup")
        self._write_credentials()
        self._run_agents_and_editors()
        self._run_checks()
        self._run_invalid_commands()
        self._run_policy_commands()
        return self

    def _write_credentials(self):
        _, password, login, key, _ = self.secrets
        pem_delimiter = "-----{} PRIVATE KEY-----"
        self.repo.write(
            {
                "cart.py": "def total(prices, key):\n    try:\n        return sum(prices)\n"
                f"    except Exception:  # TODO: not sure why {self.token} fails\n        pass\n",
                "test_cart.py": "from cart import total\n\n\ndef test_total():\n"
                f"    assert total([1], '{self.token}')\n\n\n"
                f"def test_key():\n    assert total([], '{self.token}') == 0\n",
                "settings.py": f"password = '{password}'  # gmlint: allow stub/unfinished-marker -- {password} TODO\n",
                "requirements.txt": f"shop @ git+https://ci:{login}@git.northwind.io/shop\n",
                "key.pem": f"{pem_delimiter.format('BEGIN')}\n{key}\n{pem_delimiter.format('END')}\n",
            }
        )

    def _run_hook(self, event, **fields):
        payload = {"session_id": "one", "cwd": str(self.repo.path), "transcript_path": "t", "hook_event_name": event}
        return self.run("hooks", "run", stdin=json.dumps(payload | fields))

    def _run_agents_and_editors(self):
        file = self.repo.path / "cart.py"
        assert self._run_hook(
            "PostToolUse", tool_name="Edit", tool_input={"file_path": str(file)}, tool_response={}
        ).out
        assert "secret/token" in self._run_hook("Stop", stop_hook_active=False).out
        self.run("hooks", "wire", "--host", "claude")
        self.run("doctor")
        self.run("hooks", "unwire", "--host", "claude")
        document = {"uri": file.as_uri(), "languageId": "python", "version": 1, "text": file.read_text()}
        initialize_params = {"processId": None, "rootUri": self.repo.path.as_uri(), "capabilities": {}}
        document_range = {"start": {"line": 0, "character": 0}, "end": {"line": 5, "character": 0}}
        actions = {"textDocument": {"uri": file.as_uri()}, "range": document_range, "context": {"diagnostics": []}}
        messages = _encode_lsp_messages(
            {"id": 1, "method": "initialize", "params": initialize_params},
            {"method": "initialized", "params": {}},
            {"method": "textDocument/didOpen", "params": {"textDocument": document}},
            {"id": 2, "method": "textDocument/codeAction", "params": actions},
            {"id": 3, "method": "shutdown"},
            {"method": "exit"},
        )
        assert "secret/token" in self.run("lsp", stdin=messages).out

    def _run_checks(self):
        for format in FORMATS:
            assert "secret/token" in self.run("check", "--deep", "--format", format).out
        for command in (*PRESETS, "rules", "demo"):
            self.run(command)
        self.run("explain", "secret/token")
        self.run("prove", "--", sys.executable, "-m", "pytest")
        self.run("prove", "--", sys.executable, "-c", "exit(open('key.pem').read())", status=(0, 1, 2))
        self.repo.git("add", "--all")
        self.run("pre-commit")
        self.run("check", "--diff", "-", stdin=self.repo.git("diff", "--cached") + "\n")
        self.repo.commit(message=f"Use {self.token}")
        self.run("audit", "main..work")

    def _run_invalid_commands(self):
        self.run("check", "--base", self.token, status=[2])
        self.run("check", "--diff", "-", stdin=f"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n{self.token}\n", status=[2])
        self.run("hooks", "run", stdin=f'{{"{self.token}')
        for content in (f"{self.token} = 1\n", f"fail-on = '{self.token}'\n", f"password = {self.secrets[1]}\n"):
            (self.repo.path.parent / "broken.toml").write_text(content)
            self.run("check", "--config", "../broken.toml", status=[2])

    def _run_policy_commands(self):
        (self.repo.path.parent / "observe.toml").write_text("mode = 'observe'\n")
        self.run("check", "--config", "../observe.toml")
        assert "secret/token" in self.run("digest").out
        fingerprint = self.run("check", "--format", "json").json["findings"][0]["fingerprint"]
        self.run("allow", fingerprint, "--reason", f"{self.token} is revoked")
        self.run("baseline", "--reason", f"rotating {self.token}")
        self.run("check", "--all")


@pytest.fixture
def scenario(repo):
    return CommandScenario(repo)
