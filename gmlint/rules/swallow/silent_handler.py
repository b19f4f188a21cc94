"""`swallow/silent-handler`: an added handler discards the error without reporting it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.error_handling import exemptions
from gmlint.analysis.error_handling.dispositions import Disposition
from gmlint.analysis.error_handling.handlers import CatchScope, ErrorHandler, HandlerKind
from gmlint.analysis.error_handling.matching import HandlerChange, match_handlers
from gmlint.analysis.quoting import get_first_line_span, quote_source
from gmlint.analysis.word_lists import contains_any
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import (
    get_last_name,
)
from gmlint.ir.statements import walk_statements
from gmlint.rules.base import Rule
from gmlint.words import split_words

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding


class SilentHandler(Rule):
    """Reports each silent handler that was added, was broadened, or guards more calls."""

    def check_change(self) -> Iterator[Finding]:
        for change in self.context.get_analysis(match_handlers):
            new, old = change.new, change.old
            if _is_newly_silent(change) and (severity := _get_severity(change)):
                yield self.create_finding(
                    get_first_line_span(new.version, new.start),
                    _format_message(change),
                    severity=severity,
                    fingerprint_key=new.fingerprint_key,
                    before=get_first_line_span(old.version, old.start) if old else None,
                )


def _is_newly_silent(change: HandlerChange) -> bool:
    handler = change.new
    return (
        handler.disposition in (Disposition.SILENT, Disposition.RECOVERED)
        and not change.stopped_propagating
        and bool(change.suppresses_more or change.newly_guarded_calls)
        and not exemptions.is_exempt(handler)
        and not exemptions.has_explanatory_comment(handler.site, handler.start, handler.end)
    )


def _get_severity(change: HandlerChange) -> str:
    """Return the severity of `change`, or "" if it is not reported."""
    handler, old = change.new, change.old
    if handler.disposition is Disposition.RECOVERED:
        return (
            LOW
            if handler.is_catch_all and handler.kind is not HandlerKind.ERROR_CHECK and change.suppresses_more
            else ""
        )
    if not change.suppresses_more:
        guards_write = any(exemptions.is_write(call, handler.word_lists) for call in change.newly_guarded_calls)
        return "" if not handler.is_catch_all else HIGH if guards_write else MEDIUM
    if not _is_on_existing_code(change) and contains_any(
        "/" + handler.version.path, handler.word_lists["sandbox-paths"]
    ):
        return LOW
    if old and old.disposition is Disposition.RECOVERED and old.catch_scope >= handler.catch_scope:
        # The old handler did not report the error either.
        return MEDIUM if handler.is_catch_all else ""
    if handler.kind is HandlerKind.CONTEXT_EXIT:
        return HIGH
    if handler.kind is HandlerKind.ERROR_CHECK:
        return _get_error_check_severity(handler)
    return _get_catch_all_severity(change) if handler.is_catch_all else _get_typed_handler_severity(change)


def _is_on_existing_code(change: HandlerChange) -> bool:
    return bool(change.newly_guarded_calls or change.old)


def _get_catch_all_severity(change: HandlerChange) -> str:
    handler, values = change.new, exemptions.get_fallback_values(change.new)
    returns_sentinel = bool(values) and all(exemptions.is_sentinel(value, handler.word_lists) for value in values)
    if exemptions.is_probe(handler):
        return "" if not _is_on_existing_code(change) else LOW if returns_sentinel or not values else MEDIUM
    if not handler.guarded_calls and handler.site.statement.kind == "try":
        return MEDIUM  # Only a lookup or arithmetic can fail.
    # Added code that tries to get a value can test whether it got one.
    only_assigns = (
        not values
        and all(statement.kind != "expr" for statement in walk_statements(handler.try_body))
        and handler.kind is not HandlerKind.FINALLY_CLAUSE
    )
    has_lookup_name = not handler.word_lists["lookup-verbs"].isdisjoint(split_words(handler.site.function_name)[:1])
    is_lookup = has_lookup_name or not exemptions.has_guarded_write(handler)
    return MEDIUM if (returns_sentinel or only_assigns) and is_lookup and not _is_on_existing_code(change) else HIGH


def _get_typed_handler_severity(change: HandlerChange) -> str:
    handler = change.new
    if exemptions.is_probe(handler):
        return ""
    has_fallback_value, guards_write = exemptions.get_fallback_values(handler), exemptions.has_guarded_write(handler)
    if handler.catch_scope is CatchScope.SPECIFIC:
        expected_words = handler.word_lists["expected-error-words"]
        is_expected = all(not expected_words.isdisjoint(split_words(name)) for name in handler.caught_types if name)
        return MEDIUM if guards_write and not is_expected and not has_fallback_value else ""
    if has_fallback_value:
        return MEDIUM if change.newly_guarded_calls else ""
    return HIGH if guards_write else MEDIUM if _is_on_existing_code(change) else LOW


def _get_error_check_severity(handler: ErrorHandler) -> str:
    """Error checks are common, so only an empty check or a return that reports success has high severity."""
    function, guards_write = handler.site.function, exemptions.has_guarded_write(handler)
    returns = any(statement.kind == "return" for statement in walk_statements(handler.body, enter_definitions=False))
    return_words = split_words(function.signature.return_type) if function else []
    can_return_error = not handler.word_lists["error-result-types"].isdisjoint(return_words)
    if returns and can_return_error and len(handler.site.enclosing_functions) == 1:
        return HIGH
    if not handler.body:
        return HIGH if guards_write or can_return_error else MEDIUM
    return MEDIUM if guards_write else LOW


def _format_message(change: HandlerChange) -> str:
    handler = change.new
    subject, guarded = handler.site.display_name, handler.guarded_description
    if handler.kind is HandlerKind.FINALLY_CLAUSE:
        jump = quote_source(handler.version, handler.start, handler.end)
        return f"{subject} has {jump} in its final block, which discards any error from {guarded}"
    if handler.kind is HandlerKind.CONTEXT_EXIT:
        return f"{subject} now always returns true, which discards any error from the block that it closes"
    if not change.suppresses_more:
        callee = get_last_name(change.newly_guarded_calls[0])
        return f"{subject} now calls `{callee}` under a handler that discards every error, so its failure is hidden"
    return_statement = next((statement for statement in handler.body if statement.kind == "return"), None)
    if handler.disposition is Disposition.RECOVERED:
        effect = "the fallback hides why it was needed"
    elif return_statement and exemptions.get_fallback_values(handler):
        effect = f"a failure returns {quote_source(handler.version, return_statement.start, return_statement.end)}"
    else:
        effect = "a failure looks like success"
    return f"{subject} now discards {handler.caught_description} from {guarded}, so {effect}"
