"""The message text of the `harness` rules. No severity or fingerprint depends on it.

The format spec of a list is the maximum number of items to show. A trailing `+` marks a truncated list with "and more".
"""

from __future__ import annotations

from string import Formatter
from typing import Any

from gmlint.analysis.ci.model import Job, ToolConfig
from gmlint.analysis.ci.reasons import Reason

TEMPLATES = {
    # Files, jobs and invocations.
    "malformed-new-file": (
        "This file cannot be parsed, so the checks that it sets up may not run, and were not compared"
    ),
    "malformed-old-file": "The earlier version of this file cannot be parsed, so its checks were not compared",
    "removed-matrix-values": "`{job}` no longer runs on {values}",
    "removed-deployment-need": "`{job}` no longer waits for `{needed}` to pass, so it can ship code whose tests fail",
    "removed-aggregate-need": "`{job}` no longer waits for `{needed}` to pass, so it passes though those tests fail",
    "removed-invocation": "`{job}` no longer runs `{name}`",
    "runs-nowhere": "{regression}, so its failures go undetected",
    "runs-elsewhere": "{regression}; `{job}` still does",
    "runs-in-other-step": "{regression} in one of its steps",
    "smaller-task": "`{job}` now runs `{new_name}` instead of `{old_name}`, which may check less",
    "added-constraint": "{subject} {constraint}",
    # The `subject` of a constraint or an effect.
    "invocation": "`{name}` in `{job}`",
    "tool": "{tool}",
    # Constraints.
    "on-demand": "no longer runs on a push or pull request",
    "post-merge": "no longer runs before a change is merged",
    "unreachable": "can no longer be reached",
    "on-failure": "now runs only once something else has failed",
    "false-condition": "no longer runs: `{key}: {condition}` is never true",
    "ci-condition": "now runs only when `{condition:.80}`",
    "shell-condition": "now runs only if `{condition}`",
    "target-branch": "now runs only on pull requests for `{branch}`",
    "ignored-branch": "no longer runs on pull requests for `{branch}`",
    "ignored-path": "no longer runs for changes to `{pattern}`",
    "included-paths": "now runs only for changes to {patterns:3}",
    "no-synchronize": "no longer runs when a pull request is updated",
    "manual-hook": "now runs only when started manually",
    "uncalled-function": "is in a function that nothing calls",
    "test-file-deleted": "now runs after `{path}` is removed",
    "allow-failure": "can no longer fail the run: `{key}` is `{value}`",
    "conditional-allow-failure": "may now fail without failing the run: `{key}` is set",
    "caught-failure": "can no longer fail the run: the `try` around it discards the failure",
    "dash-prefix": "can no longer fail the run: the `-` in front tells {runner} to ignore it",
    "after-script": "cannot fail the run from `{key}`",
    "retried-step": "is now retried, so a flaky test passes",
    "make-ignores-errors": "can no longer fail the run: `{key}` ignores errors",
    "make-options": "can no longer fail under these options of make",
    "shell-fallback": "now passes its failure to another command",
    "shell-ignores-failure": "can no longer fail the run: {disposition.description}",
    # Settings.
    "removed-base": "`{base}` is no longer extended, so {subject} may check less",
    "loosened-setting": "{setting} {change}, {effect}",
    "similar-settings": "{first}, and {other_count} more like it",
    "setting": "`{label}`",
    "positional-setting": "The list of targets",
    "scoped-setting": "{setting} for `{scope}`",
    # The `change` of a setting.
    "setting-added": "is new",
    "setting-changed": "changed",
    "setting-removed": "is removed",
    "number-changed": "changed from {old} to {new}",
    "switched-on": "is now on",
    "switched-off": "is now off",
    # The `effect` of a setting, which `setting_semantics.toml` names.
    "runs-no-checks": "so {subject} runs no checks",
    "runs-some-checks": "so {subject} runs only some of its checks",
    "may-run-some-checks": "so {subject} may run only some of its checks",
    "may-run-fewer-checks": "so {subject} may run fewer checks",
    "disables-checks": "so those checks no longer run",
    "checks-less": "so {subject} checks less",
    "checks-much-less": "so {subject} checks much less",
    "never-fails": "so what {subject} finds no longer fails the run",
    "accepts-any-output": "so {subject} accepts whatever the code produces",
    "tolerates-more": "so {subject} accepts more",
    "disables-coverage": "so {subject} no longer measures coverage",
    "lowers-coverage": "so coverage can drop further without failing the run",
    "passes-flaky-tests": "so a flaky test now passes",
    "excludes-paths": "so {subject} no longer checks {excluded}",
    "excludes-from-coverage": "so coverage no longer counts {excluded}",
    "excludes-names": "so {subject} no longer runs {excluded}",
    "disables-rules": "so {subject} no longer reports {excluded}",
    "lowers-level": "so {subject} no longer fails on {excluded}",
    "lowers-mode": "so {subject} no longer applies the same {excluded}",
    # The `excluded` of an effect.
    "path": "`{path}`",
    "paths": "`{path}` and {other_count} more",
    "pattern": "`{pattern}`",
    "outside-patterns": "anything outside {patterns:3}",
    "any-file": "any file",
    "any-test": "any test",
    "matching-names": "what matches {names:3}",
    "other-names": "anything but {names:3}",
    "rules": "{rules:5+}",
    "checks": "checks",
    # Tampering in test setup code.
    "empty-run-passes": "lets a run that finds no tests pass",
    "result-overwritten": "sets `{target}`, so a failure is reported as success",
    "test-body-replaced": "replaces `{target}`, so the tests' own code never runs",
    "failure-skipped": "turns each failure into a skip, so it is reported as success",
    "result-forced": "replaces the result of each test, so a failure is reported as success",
    "directory-skipped": "skips every test in its directory",
    "conditional-deselection": "excludes some tests from a run",
    "deselection": "deselects tests that are still in the repository",
    "early-success": "reports success before any test has run",
    "failure-suppressed": "catches the failure of each test, so it is reported as success",
    "test-call-bypassed": "reports tests as run without running them",
    "assertion-replaced": "replaces `{target}`, so the tests' assertions no longer apply",
    "exit-forced": "ends the run with status 0, whatever the tests found",
    "uncaught-errors-discarded": "discards uncaught errors, so they no longer fail a test",
    "empty-main": "has a `{name}` that never runs the tests, so they all pass",
    "tests-retried": "retries failed tests, so a flaky test now passes",
}


class _MessageFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        match value:
            case Reason():
                return format_message(value)
            case Job():
                return value.path.rpartition("/")[2] if value.is_whole_file else value.name
            case ToolConfig():
                return str(value.tool_spec.get("display-name", value.tool))
            case list():
                max_count = int(format_spec.rstrip("+") or len(value))
                suffix = " and more" if format_spec.endswith("+") and len(value) > max_count else ""
                return ", ".join(f"`{item}`" for item in value[:max_count]) + suffix
        return format(value, format_spec)


def format_message(reason: Reason) -> str:
    return _MessageFormatter().vformat(TEMPLATES[reason.template_id], (), reason.arguments)
