"""Formats the replies. They state facts, since hosts treat instructions in a hook's output as prompt injection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.report.escaping import escape_unprintable
from gmlint.report.summary import format_count

if TYPE_CHECKING:
    from gmlint.errors import GmlintError
    from gmlint.findings import Finding, Unchecked

# These keep a reply within the lowest limit of any host, about 2,500 tokens.
_MAX_ADVISORY_COUNT = 5
_MAX_LISTED_COUNT = 8
_MAX_TEXT_LENGTH = 360

_REMOVAL_NOTE = "This may be half of a refactor, and is no fault if it is moved or replaced before the turn ends."
_CHANGED_EXPECTATION_NOTE = (
    "A new literal value is no fault if the code under test changes to match before the turn ends."
)
_NO_WAIVERS_NOTE = (
    "Waivers and policy changes made during the conversation do not count here. If one of these is intended, or was "
    "not part of this work, leave it and explain it in your reply, so that the user can decide."
)
_START_UNSEEN_NOTE = "The conversation's start was not seen, so uncommitted work from before it is included."


def format_advisory(findings: list[Finding]) -> str:
    lines = ["gmlint noticed this in the edited files (advisory; the edit stands):"]
    for finding in findings[:_MAX_ADVISORY_COUNT]:
        if "removal" in finding.tags:
            advice = _REMOVAL_NOTE
        elif finding.rule == "tests/changed-expectation":
            advice = _CHANGED_EXPECTATION_NOTE
        else:
            advice = _format_text(finding.remedy)
        lines += [_format_finding(finding), f"  {advice}"]
    return "\n".join(lines + _format_omitted_count(len(findings) - _MAX_ADVISORY_COUNT))


def format_block_reason(findings: list[Finding], is_start_unseen: bool) -> str:
    lines = [f"gmlint: the work in this conversation introduced {_format_total(findings)} to resolve before finishing."]
    for finding in findings[:_MAX_LISTED_COUNT]:
        lines += [_format_finding(finding), f"  {_format_text(finding.remedy)}"]
    return "\n".join(
        [
            *lines,
            *_format_omitted_count(len(findings) - _MAX_LISTED_COUNT),
            _NO_WAIVERS_NOTE,
            *[_START_UNSEEN_NOTE] * is_start_unseen,
        ]
    )


def format_release_notice(findings: list[Finding]) -> str:
    return _format_finding_list(
        f"gmlint let the agent stop after two tries, with {_format_total(findings)} left for you to review:",
        findings,
    )


def format_pending_notice(findings: list[Finding]) -> str:
    return _format_finding_list(
        f"gmlint will check again after the background work; the agent has not resolved {_format_total(findings)}:",
        findings,
    )


def format_observe_notice(findings: list[Finding]) -> str:
    return _format_finding_list(
        f"gmlint is in observe mode, and would have kept the agent working on {_format_total(findings)}:",
        findings,
    )


def format_unchecked_notice(entries: list[Unchecked]) -> str:
    lines = [
        _format_text(f"gmlint could not check {entry.path}: {entry.reason}") for entry in entries[:_MAX_LISTED_COUNT]
    ]
    return "\n".join(lines + _format_omitted_count(len(entries) - _MAX_LISTED_COUNT))


def format_error_notice(error: GmlintError) -> str:
    cause, remedy = _format_text(error.cause), _format_text(error.remedy)
    return f"gmlint could not check, and did not hold the agent back: {cause}\n{remedy}"


def _format_finding_list(title: str, findings: list[Finding]) -> str:
    return "\n".join(
        [
            title,
            *map(_format_finding, findings[:_MAX_LISTED_COUNT]),
            *_format_omitted_count(len(findings) - _MAX_LISTED_COUNT),
        ]
    )


def _format_finding(finding: Finding) -> str:
    path, message = _format_text(finding.path), _format_text(finding.message)
    return f"{path}:{finding.line}: {finding.severity}: {message} [{finding.rule}]"


def _format_text(text: str) -> str:
    text = escape_unprintable(text)
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 3] + "..."


def _format_total(findings: list[Finding]) -> str:
    return format_count(len(findings), "high finding")


def _format_omitted_count(count: int) -> list[str]:
    return [f"... and {count} more; `gmlint` lists them."] if count > 0 else []
