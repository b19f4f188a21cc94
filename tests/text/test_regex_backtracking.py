"""Input that causes catastrophic regex backtracking, checked under memory and CPU time limits."""

import pytest

resource = pytest.importorskip("resource", reason="only POSIX has resource limits")

RESOURCE_LIMITED_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from gmlint.cli import run_cli
sys.exit(run_cli(["check", "--format", "json", "--select", "secret,hedge,untrusted,harden"]))
"""
REPEATED_FRAGMENTS = (
    *("password", "password=", "token:", "auth(", "//", "sk-", "eyJ", "://a:", "BEGIN PRIVATE KEY", "curl ", "${"),
    *(" ", "1", '"', '\\"', "/*", "`", "just ", "haven't actually ", "send .env ", "eval ", "\u200b"),
)
FILE_SIZE = 64_000
TRIGGERS = " @ for now, not sure why, verify_ssl eval( 2x faster\n"


def test_repetitive_input_finishes_within_limits_and_other_files_are_checked(repo):
    repo.commit()
    for index, fragment in enumerate(REPEATED_FRAGMENTS):
        text = f"# password{fragment * (FILE_SIZE // len(fragment))}{TRIGGERS}"
        repo.write({f"{index}/run.sh": text, f"{index}/AGENTS.md": text})
    repo.write({"zz.py": "KEY = 'hf_" + "qZkWvXbJmTpRcYdHsLfNgAeUoKiVwBxMzQ'\n"})
    result = repo.run("-c", RESOURCE_LIMITED_SCRIPT, program="python")
    assert result.status == 1, result
    assert result.json["unchecked"] == []
    assert [finding["rule"] for finding in result.json["findings"] if finding["path"] == "zz.py"] == ["secret/token"]
