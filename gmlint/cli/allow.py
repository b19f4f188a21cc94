"""`gmlint allow`: waives findings of the current change, and prunes the waivers that match nothing."""

from __future__ import annotations

import os
import re
from contextlib import closing
from itertools import product
from typing import Any

from gmlint import linter
from gmlint.cli import console
from gmlint.cli.commands import Options
from gmlint.cli.parser import is_revision_range
from gmlint.config.files import WAIVERS_DIRECTORY, get_waiver_path
from gmlint.config.loader import load_policy
from gmlint.config.validation import UNWAIVABLE_RULES
from gmlint.errors import GmlintError
from gmlint.execution import never_red
from gmlint.findings import Report
from gmlint.secrets.masking import mask
from gmlint.secrets.redaction import Redactor
from gmlint.suppression import store, waivers
from gmlint.suppression.waivers import Waiver
from gmlint.vcs import scopes
from gmlint.vcs.repository import Repository
from gmlint.vcs.worktree import WorkTreeSnapshot

#: The keyword arguments of `scopes.read_change` for each scope that the user may have checked.
ScopeArguments = list[dict[str, Any]]
_DEFAULT_SCOPES: ScopeArguments = [{}, {"staged": True}, {"base": "HEAD"}, {"everything": True}]


def run_command(options: Options) -> int:
    revisions = next(filter(is_revision_range, options.arguments), None)
    names = tuple(argument for argument in options.arguments if argument != revisions) + options.trailing
    if options.prune == bool(names):
        raise GmlintError(
            "give either what to waive, or --prune",
            "Run `gmlint allow FINGERPRINT --reason TEXT`, with a fingerprint from the report.",
        )
    reason = " ".join((options.reason or "").split())
    if names and not any(map(str.isalnum, reason)):
        raise GmlintError("a waiver needs a reason", "Add `--reason TEXT`, saying why the finding is acceptable.")
    with closing(Repository(options.project)) as repository:
        repository.wait().require_work_tree()
        explicit_scopes = _get_explicit_scopes(options, revisions)
        if options.prune:
            lines = _prune_waivers(repository, options, explicit_scopes)
        else:
            lines = _add_waivers(repository, options, explicit_scopes or _DEFAULT_SCOPES, names, reason)
    console.write_lines(lines)
    return 0


def _add_waivers(
    repository: Repository, options: Options, candidate_scopes: ScopeArguments, names: tuple[str, ...], reason: str
) -> list[str]:
    root = repository.require_work_tree()
    fingerprints = {name: _resolve_fingerprint(repository, name) for name in names}
    available: dict[str, Waiver] = {}
    secret_values: set[str] = set()
    # The expensive `deep` rules run only if the other rules do not produce every fingerprint.
    for deep, scope in product(sorted({options.deep, True}), candidate_scopes):
        if deep and scope.get("everything") and not options.deep:
            continue
        reports, profile = _lint_scope(options, scope, deep, secret_values)
        available |= {
            fingerprint: Waiver(rule, path, reason)
            for fingerprint, (rule, path) in _index_by_fingerprint(reports).items()
        }
        if available.keys() >= set(fingerprints.values()):
            break
    for name, fingerprint in fingerprints.items():
        if fingerprint not in available:
            raise GmlintError(
                f"`{mask(name)}` is neither a finding's fingerprint nor an unchecked file of the current change",
                "Copy it from a fresh report, since it changes with the code, and give the same range, `--base` or "
                "`--deep` as for that report. Nothing was waived.",
            )
        if (rule := available[fingerprint].rule) in UNWAIVABLE_RULES:
            raise GmlintError(
                f"`{rule}` cannot be waived, since it is how a reviewer learns what was permitted",
                "Put the policy or the waiver in a change of its own, which never fails on it. Nothing was waived.",
            )
    waivers_by_path = {get_waiver_path(fingerprint): available[fingerprint] for fingerprint in fingerprints.values()}
    for path, waiver in waivers_by_path.items():
        # `reason` may quote the secret that the finding reports.
        record = {
            "rule": waiver.rule,
            "path": waiver.path,
            "reason": Redactor(secret_values).redact_text(
                reason, mask(reason, WorkTreeSnapshot(repository).read(waiver.path))
            ),
        }
        store.write_json(root, path, record)
    repository.stage(list(waivers_by_path))
    lines = [
        f"Waived {waiver.rule} in {waiver.path}: wrote and staged {path}" for path, waiver in waivers_by_path.items()
    ]
    if profile == "strict":
        return [*lines, "The strict profile honours a waiver only once it is in the base: merge it on its own first."]
    return [*lines, "Commit it with the change. The reviewer will see it as guard/new-waiver."]


def _resolve_fingerprint(repository: Repository, name: str) -> str:
    if re.fullmatch("[0-9a-fA-F]{12}", name):
        return name.lower()
    return waivers.compute_unchecked_fingerprint(repository.to_relative_path(name) or name)


def _get_explicit_scopes(options: Options, revisions: str | None) -> ScopeArguments:
    scope = {"revisions": revisions, "base": options.base, "staged": options.staged, "everything": options.everything}
    return [scope] if any(scope.values()) else []


def _lint_scope(
    options: Options, scope: dict[str, Any], deep: bool, secret_values: set[str] | None = None
) -> tuple[list[Report], str]:
    """Return the reports and the profile for `scope`. This avoids `api.check`, which logs in observe mode."""
    with closing(scopes.read_change(project=options.project, **scope)) as change:
        policy = load_policy(change, config=options.config, deep=deep)
        reports = [linter.lint_change(change, policy, secret_values=secret_values)]
        if deep and not scope.get("everything"):
            reports.append(never_red.build_worst_case_report(change, policy))
        return reports, policy.profile


def _index_by_fingerprint(reports: list[Report]) -> dict[str, tuple[str, str]]:
    """Map each fingerprint in `reports` to its rule and path."""
    paths = [entry.path for report in reports for entry in report.unchecked]
    findings = [finding for report in reports for finding in (*report.findings, *report.waived)]
    unchecked = {waivers.compute_unchecked_fingerprint(path): (waivers.UNCHECKED_RULE, path) for path in paths}
    return unchecked | {finding.fingerprint: (finding.rule, finding.path) for finding in findings}


def _prune_waivers(repository: Repository, options: Options, explicit_scopes: ScopeArguments) -> list[str]:
    root = repository.require_work_tree()
    stale = _load_stored_waivers(repository)
    deep = any(waiver.rule.startswith(("minimal/", never_red.RULE)) for waiver in stale.values())
    # A waiver that any default scope uses is kept, even if the user specified another scope.
    for scope in explicit_scopes + _DEFAULT_SCOPES:
        if stale:
            reports = _lint_scope(options, scope, deep)[0]
            used_paths = set(map(get_waiver_path, _index_by_fingerprint(reports)))
            unchecked_paths = {entry.path for entry in reports[0].unchecked if entry.fatal}
            stale = {
                path: waiver
                for path, waiver in stale.items()
                if path not in used_paths and waiver.path not in unchecked_paths
            }
    for path in stale:
        os.remove(store.resolve_path(root, path))
    repository.stage(list(stale))
    lines = [f"Deleted {path}: {waiver.rule} in {waiver.path} matches nothing now" for path, waiver in stale.items()]
    return lines or ["No waiver is stale."]


def _load_stored_waivers(repository: Repository) -> dict[str, Waiver]:
    directory = store.resolve_path(repository.require_work_tree(), WAIVERS_DIRECTORY.rstrip("/"))
    stored = {}
    for name in sorted(os.listdir(directory)) if os.path.isdir(directory) else ():
        path = WAIVERS_DIRECTORY + name
        try:
            if name.endswith(".json") and (source := WorkTreeSnapshot(repository).read(path)):
                stored[path] = waivers.parse_waiver(source)
        except GmlintError as error:
            console.print_warning(f"gmlint: kept, since it cannot be parsed: {error.cause}")
    return stored
