"""Loads the policy for a change."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gmlint.config.files import CONFIG_PATH, GODMODE_POLICY_PATH, PYPROJECT_PATH, PolicyFiles
from gmlint.config.policy import Policy
from gmlint.config.settings import Config, read_config
from gmlint.config.validation import FAIL_ON_LEVELS, require_choice, require_rule
from gmlint.errors import GmlintError
from gmlint.vcs.source import SourceFile

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gmlint.vcs.change import Change


def load_policy(
    change: Change,
    *,
    config: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    fail_on: str | None = None,
    deep: bool = False,
    agent_gate: bool = False,
) -> Policy:
    """Return the base's policy, tightened by `change` and overridden by the other arguments."""
    policy, files = Policy(), PolicyFiles(change)
    policy.agent_gate = agent_gate
    policy.select, policy.ignore = _parse_rule_names(select, "--select"), _parse_rule_names(ignore, "--ignore")
    policy.deep = deep or any(name.startswith("minimal") for name in policy.select)
    if deep and policy.select:
        policy.select |= {"minimal"}
    policy.file_readers = [files.read_base] if agent_gate else [files.read_base, files.read_head]
    policy.snapshots = [change.policy_snapshot, change.new]

    configs = policy.configs = (
        _read_repository_configs(files, policy) if config is None else [_read_config_file(config)]
    )
    policy.profile = "strict" if configs[0].profile == "strict" else configs[-1].profile
    policy.observe = all(config.observe for config in configs)
    policy.post_edit = any(config.post_edit for config in configs)
    policy.tests, policy.assertions = configs[0].tests, configs[0].assertions
    if fail_on is not None:
        require_choice(fail_on, FAIL_ON_LEVELS, "--fail-on")
    policy.fail_on = fail_on or max((config.fail_on for config in configs), key=FAIL_ON_LEVELS.index)
    return policy


def _read_repository_configs(files: PolicyFiles, policy: Policy) -> list[Config]:
    if not files.has_changed(CONFIG_PATH, PYPROJECT_PATH, GODMODE_POLICY_PATH):
        return [read_config(files.read_base)]
    try:
        base = read_config(files.read_base)
    except GmlintError:
        # This raises unless the change fixes the config.
        read_config(files.read_head)
        policy.notes.append("The base's config is broken and this change repairs it, so the defaults apply.")
        base = Config({})
    if policy.agent_gate:
        return [base]
    head = read_config(files.read_head)
    if (head.table, head.observe, head.post_edit) == (base.table, base.observe, base.post_edit):
        return [base]
    policy.notes.append(
        "The change edits the policy: what it tightens applies now, what it loosens once it is in the base."
    )
    return [base, head]


def _read_config_file(path: str) -> Config:
    from gmlint.config.schema import parse_config_table

    try:
        with open(path, "rb") as file:
            source = SourceFile(f"./{os.path.basename(path)}", file.read())
    except OSError as error:
        remedy = "Give the path of a TOML file with gmlint's settings."
        raise GmlintError(f"--config: cannot read {path}: {error.strerror}", remedy) from None
    return Config(parse_config_table(source, os.path.basename(path)))


def _parse_rule_names(values: Iterable[str], option: str) -> frozenset[str]:
    names = [name for value in values for name in value.replace(",", " ").split()]
    for name in names:
        require_rule(name, option)
    return frozenset(names)
