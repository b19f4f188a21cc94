"""Lists the changed files that the rules did not check in full."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.config.roles import GENERATED, SOURCE, TEST
from gmlint.findings import Unchecked
from gmlint.limits import get_exceeded
from gmlint.linter.file_support import has_unparsed_structure, is_data, needs_whole_file
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.rules.base import Requirement
from gmlint.rules.registry import list_enabled_rules
from gmlint.vcs.change import is_media

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.config.policy import Policy
    from gmlint.vcs.change import Change

    #: Why a file was not read in full, by path and `is_new`.
    LimitReasons = dict[tuple[str, bool], str]

_HUNKS_ONLY_REASON = "only the patch's hunks were available, not the whole file"
_BASE_OPTION_HINT = "; run gmlint in its repository, with `--base` naming the commit that the patch applies to"


def iter_unchecked_files(
    context: LintContext, worker_limit_reasons: LimitReasons | None = None, lists_unparsed: bool = True
) -> Iterator[Unchecked]:
    """Call this after the rules ran. `worker_limit_reasons` is the result of `collect_limit_reasons` in workers."""
    policy = context.policy
    limit_reasons = collect_limit_reasons(context) | (worker_limit_reasons or {})
    for entry in context.change.unchecked:
        if not policy.is_excluded(entry.path):
            yield Unchecked(entry.path, entry.reason, entry.fatal and policy.get_role(entry.path) in (SOURCE, TEST))
    yield from _iter_binary_files(context.change, policy)
    changed_paths = {version.path for version in context.file_versions}
    # A limit can also be exceeded in an unchanged file that the change affects.
    yield from (Unchecked(path, reason) for (path, _), reason in limit_reasons.items() if path not in changed_paths)
    requirements = {Requirement(name) for spec in list_enabled_rules(policy) for name in spec.requires}
    if not lists_unparsed:
        requirements.discard(Requirement.SYNTAX_TREE)
    yield from filter(None, (_check_file(file_diff, limit_reasons, requirements) for file_diff in context.file_diffs))


def _iter_binary_files(change: Change, policy: Policy) -> Iterator[Unchecked]:
    for file in change.files:
        if not file.new or not file.new.is_binary or policy.is_excluded(path := file.path):
            continue
        if file.old and not file.old.is_binary:
            is_fatal = not is_data(path) and not is_media(path) and policy.get_role(path) in (SOURCE, TEST)
            yield Unchecked(path, "it is no longer text", is_fatal)
        elif get_language_by_suffix(path) or (policy.get_role(path) == TEST and not is_media(path)):
            yield Unchecked(path, "it is not text", False)


def _check_file(file_diff: FileDiff, limit_reasons: LimitReasons, requirements: set[Requirement]) -> Unchecked | None:
    """Return an entry if `file_diff` exceeded a limit or does not meet `requirements`."""
    path, old_path = file_diff.path, file_diff.old.path if file_diff.old else file_diff.path
    for key in ((path, True), (path, False), (old_path, True)):
        if reason := limit_reasons.get(key):
            return Unchecked(path, reason, file_diff.role in (SOURCE, TEST))
    if file_diff.is_partial:
        is_fatal = needs_whole_file(file_diff, requirements)
        return Unchecked(path, _HUNKS_ONLY_REASON + (_BASE_OPTION_HINT if is_fatal else ""), is_fatal)
    is_checked_test = file_diff.role == TEST and Requirement.TESTS in requirements
    if is_checked_test and file_diff.new and (line := file_diff.new.first_unparsed_line):
        return Unchecked(path, f"the parser could not read line {line}, so tests near it may be missed", False)
    if Requirement.SYNTAX_TREE in requirements and has_unparsed_structure(file_diff):
        return Unchecked(path, "gmlint does not parse this language, so its structure was not checked", False)
    return None


def describe_skipped_files(context: LintContext) -> Iterator[str]:
    """Yield notes about the changed files that the policy hides from the rules."""
    excluded = [file.path for file in context.change.files if file.new and context.policy.is_excluded(file.path)]
    generated = [
        file_diff.path for file_diff in context.all_file_diffs if file_diff.new and file_diff.role == GENERATED
    ]
    reasons = "Excluded by the config, so not checked", "Generated or vendored, so checked only for secrets"
    for paths, reason in zip((excluded, generated), reasons, strict=True):
        if paths:
            yield f"{reason}: {paths[0]}" + (f" and {len(paths) - 1:,} more." if paths[1:] else ".")


def collect_limit_reasons(context: LintContext) -> LimitReasons:
    """Return the limits exceeded so far in this process. A parser exceeds one only in code that a rule has read."""
    return {(path, True): reason for path, reason in get_exceeded().items()} | {
        (file_diff.path, version.is_new): version.limit_reason or "some of its code is nested too deeply to read"
        for file_diff in context.file_diffs
        for version in (file_diff.old, file_diff.new)
        if version and (version.limit_reason or (version.cached_module and version.cached_module.exceeds_max_depth))
    }
