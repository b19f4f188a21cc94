"""`harden/dynamic-exec`: code or a shell command is built from variables and run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.security.injection import SinkKind, iter_injections
from gmlint.analysis.security.occurrences import iter_added_occurrences, normalize_line
from gmlint.findings import LOW, MEDIUM
from gmlint.rules.base import Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.findings import Finding

_MESSAGES = {
    SinkKind.EVAL_CALL: "`{sink}` runs code built from `{variable}`, so whoever controls that can run anything",
    SinkKind.SHELL_CALL: (
        "`{sink}` runs a shell command built from `{variable}`, so whoever controls that can run anything"
    ),
    SinkKind.SHELL_EVAL: "`eval` runs `${variable}` as code, so whoever controls it can run commands",
    SinkKind.WORKFLOW_SCRIPT: "`{variable}` is interpolated into a script, so whoever writes it can run commands",
}


class DynamicExec(Rule):
    """Reports each added injection, unless the change removed one with the same sink."""

    def check_change(self) -> Iterator[Finding]:
        for version, injection in iter_added_occurrences(
            self.context, self.file_diffs, iter_injections, lambda injection: injection.sink
        ):
            yield self.create_finding(
                version.source.get_line_span(injection.line_number),
                _MESSAGES[injection.kind].format(sink=injection.sink, variable=injection.variable),
                severity=LOW if injection.is_whole_command else MEDIUM,
                fingerprint_key=normalize_line(version, injection.line_number),
            )
