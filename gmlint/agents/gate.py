"""The end-of-turn gate: blocks the agent on high findings at most twice, and then notifies the user."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.agents import messages
from gmlint.agents.state import TURN_KEY, UNSEEN_KEY, ConversationState, EntryKind
from gmlint.findings import HIGH, compute_fingerprint

if TYPE_CHECKING:
    from gmlint.agents.workspace import Workspace
    from gmlint.findings import Finding, Unchecked

_ATTEMPTS = (EntryKind.FIRST_BLOCK, EntryKind.SECOND_BLOCK)


def evaluate_gate(workspace: Workspace, is_new_turn: bool, has_background_work: bool) -> tuple[str, list[str]]:
    """Return the reason to block the agent, or the empty string, and the notices for the user."""
    report, policy = workspace.check_all()
    state = workspace.state
    notices = _report_unchecked(state, report.unchecked)
    findings = [
        finding
        for finding in report.blocking or report.observed
        if finding.severity == HIGH and not state.contains(EntryKind.RELEASED, finding.fingerprint)
    ]
    if policy.observe:
        return "", notices + _record_observed(workspace, findings)
    if is_new_turn:
        _reset_turn(state)
    evaluate_stop = _evaluate_background_stop if has_background_work else _evaluate_idle_stop
    blocking_findings, stop_notices = evaluate_stop(state, findings)
    is_start_unseen = state.contains(EntryKind.START, UNSEEN_KEY)
    block_reason = messages.format_block_reason(blocking_findings, is_start_unseen) if blocking_findings else ""
    return block_reason, notices + stop_notices


def _report_unchecked(state: ConversationState, entries: list[Unchecked]) -> list[str]:
    """Return a notice of the fatal `entries` that were not reported before."""
    new_entries = [
        entry
        for entry in entries
        if entry.fatal and state.add_if_absent(EntryKind.UNCHECKED_PATH, compute_fingerprint(entry.path))
    ]
    return [messages.format_unchecked_notice(new_entries)] if new_entries else []


def _record_observed(workspace: Workspace, findings: list[Finding]) -> list[str]:
    """Log the `findings` that were not observed before, and return a notice of them."""
    state = workspace.state
    new_findings = [finding for finding in findings if state.add_if_absent(EntryKind.OBSERVED, finding.fingerprint)]
    if not new_findings:
        return []
    from gmlint.linter.observe_log import record_findings

    record_findings(workspace.root, new_findings)
    return [messages.format_observe_notice(new_findings)]


def _evaluate_background_stop(state: ConversationState, findings: list[Finding]) -> tuple[list[Finding], list[str]]:
    """Return the findings that block, and the notices. Block once for each finding, and not twice in a row.

    A task such as a development server never finishes, so waiting for an idle stop would disable the gate.
    """
    kind = EntryKind.BACKGROUND_BLOCK
    has_new_finding = not all(state.contains(kind, finding.fingerprint) for finding in findings)
    if has_new_finding and state.add_if_absent(kind, TURN_KEY):
        for finding in findings:
            state.add_if_absent(kind, finding.fingerprint)
        return findings, []
    state.remove(kind, TURN_KEY)
    return [], [messages.format_pending_notice(findings)] if findings else []


def _evaluate_idle_stop(state: ConversationState, findings: list[Finding]) -> tuple[list[Finding], list[str]]:
    """Return the findings that block, and a notice of those that are released for lack of attempts."""
    exhausted_findings = [finding for finding in findings if state.contains(_ATTEMPTS[-1], finding.fingerprint)]
    # The turn has its own two attempts, or an agent that replaces one finding with another could never stop.
    if len(exhausted_findings) < len(findings) and _consume_attempt(state, TURN_KEY):
        blocking_findings = [finding for finding in findings if _consume_attempt(state, finding.fingerprint)]
    else:
        blocking_findings = []
        _reset_turn(state)
    released_findings = exhausted_findings if blocking_findings else findings
    for finding in released_findings:
        state.add_if_absent(EntryKind.RELEASED, finding.fingerprint)
    return blocking_findings, [messages.format_release_notice(released_findings)] if released_findings else []


def _consume_attempt(state: ConversationState, key: str) -> bool:
    """Use one of the attempts of `key`, and return whether one was left."""
    return any(state.add_if_absent(attempt, key) for attempt in _ATTEMPTS)


def _reset_turn(state: ConversationState) -> None:
    for kind in (*_ATTEMPTS, EntryKind.BACKGROUND_BLOCK):
        state.remove(kind, TURN_KEY)
