"""Finds the other test runs that may still cover what a setting now excludes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.ci.model import get_min_severity
from gmlint.findings import LOW, MEDIUM

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gmlint.analysis.ci.model import ToolConfig
    from gmlint.analysis.ci.semantics import Comparator
    from gmlint.analysis.ci.setting_pair import SettingPair


def iter_other_runs(pair: SettingPair) -> Iterator[tuple[ToolConfig, str]]:
    """Yield each test run other than `pair.new`, with the maximum severity if that run covers the excluded tests."""
    own_job = pair.new.job
    seen_keys = set()
    for scope in sorted(pair.new.scopes - {"", pair.scope}):
        # A task whose name occurs only in its declaration may never run.
        is_referenced = sum(file.source.text.count(scope) for file in pair.index.active_files) > 1
        yield pair.new.extract_scope(scope), LOW if is_referenced else MEDIUM
    for file in pair.index.active_files:
        for config in file.tool_configs.values():
            if config.kind == "test" and config.tool != pair.new.tool:
                yield config, LOW
        for invocation in file.invocations:
            config = invocation.config
            if invocation.is_effective and config.kind == "test" and config.command != pair.new.command:
                max_severity = LOW if invocation.job.is_automatic or invocation.job is own_job else MEDIUM
                key = config.command, config.directory, max_severity
                if key not in seen_keys and (max_severity == LOW or not (own_job and own_job.is_automatic)):
                    seen_keys.add(key)
                    yield config, max_severity


def compute_max_severity(pair: SettingPair, covers_excluded: Callable[[ToolConfig], bool]) -> str:
    """Return the severity of the setting, lowered by each other run for which `covers_excluded` is true."""
    max_severities = (severity for config, severity in iter_other_runs(pair) if covers_excluded(config))
    return get_min_severity(pair.semantics.severity, *max_severities)


def get_included_values(config: ToolConfig, comparator: Comparator) -> list[str]:
    """Return the paths or names, according to `comparator`, that `config` explicitly selects."""
    return [
        value
        for setting in config.settings.values()
        if setting.semantics.comparator is comparator
        and setting.semantics.is_allowlist
        and setting.semantics.affects_selection
        for value in setting.static_values
    ]
