"""The entry point of the config analysis: finds what the changed harness files now check less."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gmlint.analysis.ci.config_index import HarnessIndex
from gmlint.analysis.ci.model import NARROWED_RUN, ConfigLocation, ConfigRegression, ToolConfig
from gmlint.analysis.ci.patterns import is_non_project_path
from gmlint.analysis.ci.prefilter import find_changed_configs
from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.setting_comparison import compare_tool_configs
from gmlint.analysis.ci.workflow import find_workflow_regressions
from gmlint.findings import HIGH, LOW, MEDIUM, SEVERITIES
from gmlint.matching import Matching
from gmlint.parsing.config_formats import LimitError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.config_index import FilePair, HarnessFile
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff, FileVersion
    from gmlint.findings import Span


class LocatedRegression(NamedTuple):
    """A regression with its locations resolved to spans of the changed files."""

    regression: ConfigRegression
    span: Span
    old_span: Span | None
    #: Whether only the old side shows it, so that `span` is where the old line used to be.
    is_removal: bool


def find_config_regressions(context: LintContext) -> list[LocatedRegression]:
    """Return the regressions of all rules, the most severe first."""
    index = HarnessIndex(context, context.get_analysis(find_changed_configs))
    regressions: list[ConfigRegression] = []
    pairs: list[FilePair] = []
    for file_diff, old, new in index.changed_files:
        if (old and old.error) or (new and new.error):
            regressions += _handle_parse_errors(file_diff, old, new)
        else:
            pairs.append((old, new))
    regressions += _compare_config_files(index, pairs)
    for old, new in pairs:
        if old and new:
            regressions += find_workflow_regressions(old, new)
    if any(old and _has_changed_steps(old, new) for old, new in pairs):
        from gmlint.analysis.ci.invocation_matching import InvocationMatcher

        regressions += InvocationMatcher(index, pairs).find_regressions()
        _record_expansion_limits(index)
    regressions.sort(key=lambda regression: SEVERITIES.index(regression.severity))
    return list(_locate_regressions(context, regressions))


def _has_changed_steps(old: HarnessFile, new: HarnessFile | None) -> bool:
    """Return whether any job was removed or has different steps. If none has, no shell text needs parsing."""
    old_steps, new_steps = (
        {name: [step.key for step in job.steps] for name, job in file.jobs.items()} if file else {}
        for file in (old, new)
    )
    return any(steps != new_steps.get(name) for name, steps in old_steps.items())


def _record_expansion_limits(index: HarnessIndex) -> None:
    for file_diff, old, new in index.changed_files:
        for version, file in ((file_diff.old, old), (file_diff.new, new)):
            if version and file and not version.limit_reason:
                version.limit_reason = max((job.limit_reason for job in file.expanded_jobs.values()), default="")


def _handle_parse_errors(
    file_diff: FileDiff, old: HarnessFile | None, new: HarnessFile | None
) -> Iterator[ConfigRegression]:
    for version, file in ((file_diff.old, old), (file_diff.new, new)):
        if version and file and isinstance(file.error, LimitError):
            version.limit_reason = file.error.args[0]
            return
    if new and new.error:
        severity = MEDIUM if old and not old.error else LOW
        location = ConfigLocation(new.source, line=new.error.args[0] or 1)
        yield ConfigRegression(NARROWED_RUN, severity, Reason("malformed-new-file"), location, None)
    elif new:
        yield ConfigRegression(
            NARROWED_RUN, LOW, Reason("malformed-old-file"), ConfigLocation(new.source, line=1), None
        )


def _compare_config_files(index: HarnessIndex, pairs: list[FilePair]) -> Iterator[ConfigRegression]:
    removed_configs: list[ToolConfig] = []
    added_configs: list[ToolConfig] = []
    for pair in pairs:
        old_configs, new_configs = (file.tool_configs.values() if file else () for file in pair)
        matching = Matching(old_configs, new_configs).match_by_keys(lambda config: config.tool)
        for old, new in matching.pairs:
            yield from _compare_configs(index, old, new)
        removed_configs += matching.removed
        added_configs += matching.added
    yield from _compare_across_files(index, removed_configs, added_configs)


def _compare_across_files(
    index: HarnessIndex, removed_configs: list[ToolConfig], added_configs: list[ToolConfig]
) -> Iterator[ConfigRegression]:
    def get_key(config: ToolConfig) -> tuple[str, str]:
        return config.tool, config.directory

    # A tool reads one config in a directory, so only the last with each key counts.
    old_configs, new_configs = (
        {get_key(config): config for config in configs}.values() for configs in (removed_configs, added_configs)
    )
    matching = Matching(old_configs, new_configs).match_by_keys(get_key)
    for old, new in matching.pairs:
        for regression in _compare_configs(index, old, new):
            if new.kind == "lint":
                # A new format spells rules differently, and moves some into presets.
                regression.severity = LOW
            yield regression
    for new in matching.added:
        yield from _check_added_config(index, new, any(old.kind == new.kind for old in old_configs))
    for old in matching.removed:
        yield from _check_removed_config(index, old, any(new.kind == old.kind for new in new_configs))


def _compare_configs(index: HarnessIndex, old: ToolConfig, new: ToolConfig) -> list[ConfigRegression]:
    regressions = compare_tool_configs(index, old, new, Reason("tool", tool=new))
    if is_non_project_path(new.directory, for_tests=True):
        for regression in regressions:
            regression.limit_severity(MEDIUM)
    return regressions


def _check_added_config(index: HarnessIndex, new: ToolConfig, is_replacement: bool) -> Iterator[ConfigRegression]:
    """Compare `new` with the tool's defaults. The tool itself may be new, so most regressions are `low`."""
    if new.kind not in ("test", "coverage") or not new.settings or not index.is_retained_directory(new.directory):
        return
    for regression in _compare_configs(index, ToolConfig(new.tool, new.source, new.directory, is_new=False), new):
        if regression.severity == HIGH:
            is_certain = new.tool_spec.get("exclusive") or not (regression.affects_selection or new.kind == "coverage")
            regression.severity = HIGH if is_certain and not is_replacement else LOW
            yield regression


def _check_removed_config(index: HarnessIndex, old: ToolConfig, is_replaced: bool) -> Iterator[ConfigRegression]:
    for regression in _compare_configs(index, old, ToolConfig(old.tool, old.source, old.directory, is_new=True)):
        if regression.severity == HIGH and old.kind != "build" and index.is_retained_directory(old.directory):
            regression.severity = LOW if is_replaced else HIGH if regression.affects_coverage else MEDIUM
            yield regression


def _locate_regressions(context: LintContext, regressions: list[ConfigRegression]) -> Iterator[LocatedRegression]:
    """Resolve the locations of `regressions`, and omit those that have none in a changed file."""
    old_versions = {file_diff.old.path: file_diff.old for file_diff in context.file_diffs if file_diff.old}
    new_versions = {file_diff.new.path: file_diff.new for file_diff in context.file_diffs if file_diff.new}
    for regression in regressions:
        old_location, new_location = regression.old_location, regression.new_location
        old = old_versions.get(old_location.source.path) if old_location else None
        old_span = _resolve_location(old_location, old) if old_location and old else None
        if new_location and (new := new_versions.get(new_location.source.path)):
            yield LocatedRegression(regression, _resolve_location(new_location, new), old_span, is_removal=False)
        elif old and old_span:
            yield LocatedRegression(regression, old.file_diff.map_old_line(old_span.line), old_span, is_removal=True)


def _resolve_location(location: ConfigLocation, version: FileVersion) -> Span:
    source = version.source
    if location.line:
        return source.get_line_span(location.line)
    changed_lines = [line_number for line_range in version.changed_line_ranges for line_number in line_range]
    for line_numbers in (changed_lines, range(1, len(source.lines) + 1)):
        for hint in filter(None, location.hints):
            if line_number := next((number for number in line_numbers if hint in source.lines[number - 1]), 0):
                return source.get_line_span(line_number)
    return source.get_line_span(version.changed_line_ranges[0].start if version.changed_line_ranges else 1)
