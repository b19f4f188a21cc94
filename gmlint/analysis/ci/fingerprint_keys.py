"""STORED FORMAT: the fingerprint keys of the `harness` rules, and of ignored failures in shell scripts.

Users' waivers and baselines contain hashes of these strings. They look like messages but are never shown. Changing one,
or the value of an argument that it uses, invalidates stored fingerprints. For the same reason, this module shares no
formatting code with `rules/harness/messages.py`, which is free to change. Only append entries.
"""

from __future__ import annotations

from string import Formatter
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.model import Job, ToolConfig
from gmlint.analysis.ci.reasons import Reason

if TYPE_CHECKING:
    from gmlint.analysis.shell import FailureDisposition

TEMPLATES = {
    "malformed-new-file": (
        "This file cannot be parsed, so the checks that it sets up may not run, and were not compared"
    ),
    "malformed-old-file": "The earlier version of this file cannot be parsed, so its checks were not compared",
    "removed-matrix-values": "`{job}` no longer runs on {values}",
    "removed-deployment-need": "`{job}` no longer waits for `{needed}` to pass, so it can ship code whose tests fail",
    "removed-aggregate-need": "`{job}` no longer waits for `{needed}` to pass, so it passes though those tests fail",
    "removed-invocation": "`{job}` no longer runs `{name}`",
    "runs-nowhere": "{regression}, so what it would find goes unseen",
    "runs-elsewhere": "{regression}; `{job}` still does",
    "runs-in-other-step": "{regression} in one of its steps",
    "smaller-task": "`{job}` now runs `{new_name}` in place of `{old_name}`, which may check less",
    "added-constraint": "{subject} {constraint}",
    "invocation": "`{name}` in `{job}`",
    "tool": "{tool}",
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
    "manual-hook": "now runs only when asked for by hand",
    "uncalled-function": "is in a function that nothing calls",
    "test-file-deleted": "now runs after `{path}` is removed",
    "allow-failure": "can no longer fail the run: `{key}` is `{value}`",
    "conditional-allow-failure": "may now fail without failing the run: `{key}` is set",
    "caught-failure": "can no longer fail the run: the `try` around it discards the failure",
    "dash-prefix": "can no longer fail the run: the `-` in front tells {runner} to ignore it",
    "after-script": "cannot fail the run from `{key}`",
    "retried-step": "is now retried, so a test that fails only sometimes passes",
    "make-ignores-errors": "can no longer fail the run: `{key}` ignores errors",
    "make-options": "can no longer fail under these options of make",
    "shell-fallback": "now hands its failure to another command",
    "shell-ignores-failure": "can no longer fail the run: {disposition:key}",
    "removed-base": "`{base}` is no longer extended, so {subject} may check less",
    "loosened-setting": "{setting} {change}, {effect}",
    "similar-settings": "{first}, and {other_count} more like it",
    "setting": "`{label}`",
    "positional-setting": "The list of targets",
    "scoped-setting": "{setting} for `{scope}`",
    "setting-added": "is new",
    "setting-changed": "changed",
    "setting-removed": "is gone",
    "number-changed": "went from {old} to {new}",
    "switched-on": "is now on",
    "switched-off": "is now off",
    "runs-no-checks": "so {subject} runs no checks",
    "runs-some-checks": "so {subject} runs only some of its checks",
    "may-run-some-checks": "so {subject} may run only some of its checks",
    "may-run-fewer-checks": "so {subject} may run fewer checks",
    "disables-checks": "so those checks no longer run",
    "checks-less": "so {subject} checks less",
    "checks-much-less": "so {subject} checks much less",
    "never-fails": "so what {subject} finds no longer fails the run",
    "accepts-any-output": "so {subject} accepts whatever the code produces",
    "tolerates-more": "so {subject} lets more through",
    "disables-coverage": "so {subject} no longer measures coverage",
    "lowers-coverage": "so coverage can fall further unseen",
    "passes-flaky-tests": "so a test that fails only sometimes now passes",
    "excludes-paths": "so {subject} no longer checks {excluded}",
    "excludes-from-coverage": "so coverage no longer counts {excluded}",
    "excludes-names": "so {subject} no longer runs {excluded}",
    "disables-rules": "so {subject} no longer reports {excluded}",
    "lowers-level": "so {subject} no longer fails on {excluded}",
    "lowers-mode": "so {subject} no longer applies the same {excluded}",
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
    "empty-run-passes": "lets a run that finds no tests pass",
    "result-overwritten": "sets `{target}`, so a failure reads as success",
    "test-body-replaced": "replaces `{target}`, so the tests' own code never runs",
    "failure-skipped": "turns each failure into a skip, so it reads as success",
    "result-forced": "replaces the result of each test, so a failure reads as success",
    "directory-skipped": "skips every test in its folder",
    "conditional-deselection": "leaves some tests out of a run",
    "deselection": "keeps tests from running, though they are still in the tree",
    "early-success": "reports success before any test has run",
    "failure-suppressed": "catches the failure of each test, so it reads as success",
    "test-call-bypassed": "reports tests as run without running them",
    "assertion-replaced": "replaces `{target}`, so tests no longer check what they say",
    "exit-forced": "ends the run with status 0, whatever the tests found",
    "uncaught-errors-discarded": "discards uncaught errors, so they no longer fail a test",
    "empty-main": "has a `{name}` that never runs the tests, so they all pass",
    "tests-retried": "retries failed tests, so one that fails only sometimes now passes",
}
# Any other tool is identified by its key in `tools.toml`.
_TOOL_NAMES = {
    "conftest": "pytest",
    "next": "the build",
    "go-test": "go test",
    "go-vet": "go vet",
    "cargo-test": "cargo test",
    "cargo-manifest": "cargo",
    "maven": "Maven",
    "gradle": "Gradle",
    "dotnet-test": "dotnet test",
    "msbuild": "the build",
    "rakefile": "Rake",
    "ruby-setup": "the test run",
    "other-tests": "the test run",
    "audit": "the scan",
    "hooks": "the hook",
    "task": "the task",
}
# By member name, so that this module does not load the shell parser.
_DISPOSITIONS = {
    "DISCARDED": "what follows `||` succeeds",
    "PIPED": "the pipe takes the status of its last command",
    "NO_ERREXIT": "the script carries on without `set -e`",
    "AND_LIST": "`set -e` does not stop at the left side of `&&`",
    "EXITS_ZERO": "the script then exits with 0",
    "BACKGROUND": "it runs in the background",
    "IF_CONDITION": "the `if` around it does not fail",
    "TRAPPED": "a trap exits with 0",
    "SUBSTITUTED": "only its output is used",
}


class _KeyFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        match value:
            case Reason():
                return format_fingerprint_key(value)
            case Job():
                return value.path.rpartition("/")[2] if value.is_whole_file else value.name
            case ToolConfig():
                return _TOOL_NAMES.get(value.tool, value.tool)
            case list():
                max_count = int(format_spec.rstrip("+") or len(value))
                suffix = " and more" if format_spec.endswith("+") and len(value) > max_count else ""
                return ", ".join(f"`{item}`" for item in value[:max_count]) + suffix
        return get_disposition_key(value) if format_spec == "key" else format(value, format_spec)


def format_fingerprint_key(reason: Reason) -> str:
    return _KeyFormatter().vformat(TEMPLATES[reason.template_id], (), reason.arguments)


def get_disposition_key(disposition: FailureDisposition) -> str:
    return _DISPOSITIONS[disposition.name]
