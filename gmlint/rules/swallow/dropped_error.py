"""`swallow/dropped-error`: an error that used to reach the caller no longer does, or a new one is never read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import collect_calls, is_logging
from gmlint.analysis.error_handling import exemptions, removed_checks
from gmlint.analysis.error_handling.dispositions import Disposition
from gmlint.analysis.error_handling.matching import find_new_regions, match_handlers
from gmlint.analysis.error_handling.removed_checks import join_added_source
from gmlint.analysis.error_handling.results import CheckKind, ResultDisposition, ResultUse
from gmlint.analysis.quoting import get_first_line_span, quote_source
from gmlint.analysis.word_lists import contains_any
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import (
    KIND,
    get_arguments,
    get_last_name,
    walk_expression,
)
from gmlint.ir.statements import walk_statements
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.error_handling.handlers import ErrorHandler
    from gmlint.analysis.error_handling.removed_checks import FunctionGroup
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.findings import Finding


class DroppedError(Rule):
    """Reports handlers that stopped propagating, unchecked results, removed checks and ignored shell failures."""

    def check_change(self) -> Iterator[Finding]:
        for change in self.context.get_analysis(match_handlers):
            if change.old and change.stopped_propagating:
                yield from self._check_handler(change.new, change.old)
        yield from super().check_change()

    def check_file(self, file_diff: FileDiff) -> Iterator[Finding]:
        if not (region := self.context.get_analysis(find_new_regions).get(file_diff)):
            yield from self._check_shell_script(file_diff)
            return
        for old, new in removed_checks.match_function_groups(region):
            yield from self._check_results(old, new)
            if old:
                yield from self._check_removed_statements(old, new)

    def _check_handler(self, new: ErrorHandler, old: ErrorHandler) -> Iterator[Finding]:
        severity = _get_handler_severity(new, old)
        if not severity or (new.disposition >= Disposition.RECOVERED and self._is_raise_delegated(new, old)):
            return
        removed = next(
            (statement for statement in walk_statements(old.body) if statement.kind in ("raise", "return")),
            old.body[-1],
        )
        effect = "only logged" if new.disposition is Disposition.LOGGED else "no longer propagated"
        yield self.create_finding(
            get_first_line_span(new.version, new.start),
            f"{new.site.display_name} lost {quote_source(old.version, removed.start, removed.end)}, so an error from "
            f"{new.guarded_description} is {effect} and the caller continues as if it had worked",
            severity=severity,
            fingerprint_key=new.fingerprint_key,
            before=get_first_line_span(old.version, removed.start),
        )

    def _is_raise_delegated(self, new: ErrorHandler, old: ErrorHandler) -> bool:
        """Return whether `new` has an added call, and the `raise` of `old` or its message moved to other code."""
        if not _has_added_calls(new, old):
            return False
        raises = [statement for statement in walk_statements(old.body) if statement.kind == "raise"]
        messages = {node for statement in raises for node in walk_expression(statement.value) if node[KIND] == "str"}
        if any(
            messages.intersection(get_arguments(call)) and not is_logging(call, new.dialect)
            for call in collect_calls(new.body)
        ):
            return True
        # This is a substring search, since a `raise` need not be alone on its line.
        first_lines = (
            old.version.source.slice(statement.start, statement.end).partition("\n")[0] for statement in raises
        )
        return contains_any(self.context.get_analysis(join_added_source), first_lines)

    def _check_results(self, old: FunctionGroup | None, new: FunctionGroup) -> Iterator[Finding]:
        for site, use, old_use in removed_checks.iter_unchecked_uses(self.context, old, new):
            statement, name = use.statement, get_last_name(use.call)
            is_explained = exemptions.has_explanatory_comment(site, statement.start, statement.end)
            if old and old_use:
                quote = quote_source(new.version, statement.start, statement.end)
                message = f"no longer notices when `{name}` fails: {quote} continues as if it had worked"
                severity = MEDIUM if _is_uncertain(use, old_use, new.word_lists) else HIGH
                old_span = get_first_line_span(old.version, old_use.statement.start)
            else:
                message = f"never reads the error from `{name}`, so a failure looks like success"
                severity, old_span = MEDIUM, None
            yield self.create_finding(
                get_first_line_span(new.version, statement.start),
                f"{site.display_name} {message}",
                severity=LOW if is_explained or exemptions.is_in_finalizer(site) else severity,
                fingerprint_key=f"{site.function_name} {use.callee}",
                before=old_span,
            )

    def _check_removed_statements(self, old: FunctionGroup, new: FunctionGroup) -> Iterator[Finding]:
        removals = []
        if status_check := removed_checks.find_removed_status_check(self.context, old, new):
            statement, variable = status_check
            removals.append((statement, f"a failed `{variable}` is taken for a good one", variable))
        if retry_raise := removed_checks.find_removed_retry_raise(old, new):
            removals.append((retry_raise, "its caller gets no error when every attempt fails", "retries"))
        for statement, effect, key in removals:
            site, old_span = new.first_site, get_first_line_span(old.version, statement.start)
            yield self.create_finding(
                new.version.file_diff.map_old_line(old_span.line),
                f"{site.display_name} lost {quote_source(old.version, statement.start, statement.end)}, so {effect}",
                severity=HIGH,
                fingerprint_key=f"{site.function_name} {key}",
                before=old_span,
                tags=("removal",),
            )

    def _check_shell_script(self, file_diff: FileDiff) -> Iterator[Finding]:
        # Most changes have no shell script, and the shell parser is slow to import.
        from gmlint.analysis.error_handling.shell_scripts import find_ignored_failures

        for failure in find_ignored_failures(file_diff):
            effect = "is discarded, so the script continues as if it had worked"
            if failure.old_span:
                effect = f"no longer stops the script: {failure.disposition.description}"
            yield self.create_finding(
                failure.span,
                f"A failure of `{failure.command_name}` {effect}",
                severity=LOW if failure.is_explained else HIGH if failure.is_certain or failure.is_critical else MEDIUM,
                fingerprint_key=failure.fingerprint_key,
                before=failure.old_span,
                remedy="Let the failure stop the script, or handle the one status that is expected.",
            )


def _has_added_calls(new: ErrorHandler, old: ErrorHandler) -> bool:
    return not {*map(get_last_name, collect_calls(new.body))} <= {*map(get_last_name, collect_calls(old.body))}


def _get_handler_severity(new: ErrorHandler, old: ErrorHandler) -> str:
    """Return the severity for a handler that stopped propagating, or "" if it reports the failure in another way."""
    old_keys = {statement.key for statement in walk_statements(old.body)}
    if new.disposition >= Disposition.SIGNALED and any(statement.key not in old_keys for statement in new.body):
        return ""
    if old.disposition is Disposition.SIGNALED and new.disposition is Disposition.RECOVERED:
        return ""
    if exemptions.has_fallback(new) or exemptions.is_in_finalizer(new.site) or exemptions.is_failure_the_result(new):
        return LOW
    is_explained = exemptions.has_explanatory_comment(new.site, new.start, new.end)
    if is_explained and not exemptions.has_explanatory_comment(old.site, old.start, old.end):
        return MEDIUM if new.is_catch_all else LOW
    return MEDIUM if _is_plausibly_intentional(new, old) else HIGH


def _is_plausibly_intentional(new: ErrorHandler, old: ErrorHandler) -> bool:
    functions = new.site.function, old.site.function
    new_return_type, old_return_type = (function.signature.return_type if function else "" for function in functions)
    new_raise_count, old_raise_count = map(removed_checks.count_raises, functions)
    return (
        new.disposition is Disposition.FORWARDED
        or (new.disposition is Disposition.RECOVERED and _has_added_calls(new, old))
        or (old.disposition is not Disposition.RAISED and not old.is_catch_all)
        or new.catch_scope < old.catch_scope
        or exemptions.is_cleanup_only(new)
        or (new_return_type != old_return_type and bool(exemptions.get_fallback_values(new)))
        or (new_raise_count >= old_raise_count > 0 and new.site.statement.kind == "try")
    )


def _is_uncertain(use: ResultUse, old_use: ResultUse, word_lists: dict[str, frozenset[str]]) -> bool:
    """Return whether the error of `use` is ignorable, the call may now raise, or its result was never about failure."""
    is_write = exemptions.is_write(use.call, word_lists)
    if removed_checks.is_ignorable(use, word_lists) and not is_write:
        return True
    if old_use.check_kind is CheckKind.CONDITION:
        return not is_write and use.disposition is not ResultDisposition.DISCARDED
    return use.disposition is ResultDisposition.UNCHECKED and old_use.check_kind is CheckKind.AWAIT
