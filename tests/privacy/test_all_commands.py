"""No command uses the network, and none prints or stores a credential."""

import os

import pytest

from gmlint.cli.commands import COMMANDS

# Python imports this at start, in worker processes too. An audit hook runs before the audited call.
AUDIT_HOOK = """
import os, sys

def guard(event, arguments):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby", "socket.getname")):
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(event, file=log)
        raise RuntimeError("stopped before it was made")

sys.addaudithook(guard)
open(os.environ["NETWORK_LOG"], "a").close()
"""
DNS_LOOKUP_SCRIPT = """
import socket
import gmlint.cli, gmlint.secrets.prefilter

gmlint.secrets.prefilter.may_add_secret = lambda context, file_diff: socket.getaddrinfo("localhost", None)
gmlint.cli.run_cli(["check"])
"""
FRAGMENT_LENGTH = 8


@pytest.fixture
def audit_environment(tmp_path):
    """The environment variables that install `AUDIT_HOOK` in a Python process."""
    (tmp_path / "guard").mkdir()
    (tmp_path / "guard/sitecustomize.py").write_text(AUDIT_HOOK)
    path = os.pathsep.join(filter(None, [str(tmp_path / "guard"), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, "NETWORK_LOG": str(tmp_path / "network.log")}


def read_stored_texts(repo):
    """Return what gmlint wrote: its files in the work tree and the git directory, and unreachable git objects."""
    files = [
        path
        for directory in (".gmlint", ".git/gmlint")
        for path in (repo.path / directory).rglob("*")
        if path.is_file()
    ]
    texts = {path.relative_to(repo.path).as_posix(): path.read_text("utf-8", "replace") for path in files}
    for line in repo.git("fsck", "--unreachable", "--no-reflogs").splitlines():
        _, kind, object_id = line.split()
        texts[f"{kind} {object_id}"] = repo.git("cat-file", "-p", object_id)
    return texts


def test_every_command_stays_offline_and_leaks_no_secret(scenario, audit_environment, tmp_path):
    scenario.env = audit_environment
    scenario.run_all()
    executed_commands = {" ".join(arguments[:size]) for arguments, _ in scenario.runs for size in (1, 2)}
    assert COMMANDS.keys() <= executed_commands
    assert (tmp_path / "network.log").read_text() == ""

    texts = read_stored_texts(scenario.repo)
    assert {name[:5] for name in texts} == {".gmli", ".git/", "blob "}
    texts |= {f"{number} {arguments[0]}": repr(result) for number, (arguments, result) in enumerate(scenario.runs)}
    fragments = [
        secret[index : index + FRAGMENT_LENGTH]
        for secret in scenario.secrets
        for index in range(len(secret) - FRAGMENT_LENGTH + 1)
    ]
    assert {name: text for name, text in texts.items() if any(fragment in text for fragment in fragments)} == {}


def test_audit_hook_blocks_and_records_a_dns_lookup(repo, audit_environment, tmp_path):
    repo.commit()
    repo.write({"notes.md": "Notes.\n"})
    result = repo.run("-c", DNS_LOOKUP_SCRIPT, program="python", env=audit_environment | {"GMLINT_DEBUG": "1"})
    assert "stopped before it was made" in result.err
    assert set((tmp_path / "network.log").read_text().split()) == {"socket.getaddrinfo"}
