"""The sample change in `fixtures/demo.cases`, checked in a real repository."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from gmlint import api
from gmlint.data import FIXTURES_DIRECTORY
from gmlint.findings import Report
from gmlint.manual import cases
from gmlint.vcs.git import Git

# A fixed author and date give the same commit id on every machine.
_COMMITTER = {"NAME": "gmlint", "EMAIL": "demo@example.com", "DATE": "2026-01-01T00:00:00Z"}


def check_sample(fixes: bool = False) -> Report:
    [case] = cases.read_cases(Path(FIXTURES_DIRECTORY, "demo.cases"))
    with TemporaryDirectory(prefix="gmlint-demo-") as directory:
        identity = {f"GIT_{role}_{key}": text for role in ("AUTHOR", "COMMITTER") for key, text in _COMMITTER.items()}
        # Disable the user's hooks and commit signing.
        git = Git(directory).with_environment(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", **identity)
        git.run("init", "--template=")
        _stage_files(git, case.old_files)
        git.run("commit", "--no-verify", "--no-gpg-sign", "--message=Refund orders")
        _stage_files(git, case.new_files)
        return api.check(project=directory, staged=True, fixes=fixes)


def _stage_files(git: Git, files: dict[str, str]) -> None:
    for name, text in files.items():
        file = Path(git.directory, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    git.run("add", "--all", "--force")
