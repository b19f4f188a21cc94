"""The interface that every rule implements."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from gmlint.findings import Finding

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from gmlint.analysis.assertions.matching import AssertionChange
    from gmlint.analysis.context import LintContext
    from gmlint.analysis.file_diff import FileDiff
    from gmlint.analysis.impact.suite_diff import TestPair
    from gmlint.findings import Span, Unchecked
    from gmlint.suppression.inline import InlineWaiver


class Requirement(StrEnum):
    """An input that a rule needs. The linter lists a changed file that cannot provide it as unchecked."""

    #: The whole text of source files, of CI and tool configs, or of policy files. A patch's hunks are not enough.
    WHOLE_CODE = "whole-code"
    WHOLE_TOOL_CONFIG = "whole-tool-config"
    WHOLE_POLICY = "whole-policy"
    #: A parser for the file's language.
    SYNTAX_TREE = "syntax-tree"
    #: Test files without parse errors in their changed lines.
    TESTS = "tests"


class RuleSpec(NamedTuple):
    """A rule's entry in `rules/catalog/`: enough to document it, and to decide whether to load it."""

    id: str
    severity: str
    summary: str
    description: str
    remedy: str
    #: The `Rule` subclass, as `module:name`. It is empty for a rule that a command other than `check` reports.
    implementation: str = ""
    #: The roles of the files that the rule reads.
    roles: Sequence[str] = ("source", "test", "docs")
    #: Lower-case literals. If there are any, the rule reads only files whose added lines contain one.
    triggers: Sequence[str] = ()
    #: A function of a `LintContext` and a `FileDiff`, as `module:name`, for a cheap test that literals cannot express.
    prefilter: str = ""
    #: A function of a `LintContext`, as `module:name`. If it returns true, the rule runs even without `file_diffs`.
    change_prefilter: str = ""
    #: Values of `Requirement`.
    requires: Sequence[str] = ()
    #: Whether its family starts before the others, so that parallel processes finish at about the same time.
    is_expensive: bool = False
    #: Whether it runs again under `Policy.build_proposed_policy`, if the change has one.
    runs_under_proposed_policy: bool = False
    #: Whether it overrides `Rule.check_waiver`.
    checks_waivers: bool = False
    #: Whether an inline waiver in the block below a finding's first line also covers the finding.
    waiver_covers_block: bool = False
    #: Whether its findings point at credentials. Their fingerprint keys must leave out guessable values, and are not
    #: masked. `.secrets.baseline` waives them, and so does a marker in a string, where no comment is possible.
    reports_secrets: bool = False
    #: Whether its findings are exempt from blocking in a change that touches only policy files and waivers.
    reports_policy_changes: bool = False

    @property
    def family(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]


class Rule:
    """One run of a rule over one change. A subclass overrides the narrowest `check_` hook that it needs.

    `file_diffs` are the changed files that pass the roles, triggers and prefilter of `spec`. There is at least one,
    unless the rule runs for its `change_prefilter` or for `check_waiver`.

    Rules run in any order and in separate processes, so they share work only through `context.get_analysis`.
    """

    def __init__(self, spec: RuleSpec, context: LintContext, file_diffs: list[FileDiff]) -> None:
        self.spec = spec
        self.context = context
        self.file_diffs = file_diffs

    def check_change(self) -> Iterator[Finding]:
        """Check the whole change. By default, call the narrower hooks."""
        for file_diff in self.file_diffs:
            yield from self.check_file(file_diff)
        # Interpreting tests is the most expensive analysis, so it runs only for a rule that overrides its hook.
        if type(self).check_test is not Rule.check_test:
            from gmlint.analysis.impact.suite_diff import TestSuiteDiff

            for pair in self.context.get_analysis(TestSuiteDiff).pairs:
                yield from self.check_test(pair)
        if type(self).check_assertion is not Rule.check_assertion:
            from gmlint.analysis.evidence.evaluator import EvidenceEvaluator

            for change in self.context.get_analysis(EvidenceEvaluator).changes:
                yield from self.check_assertion(change)

    def check_file(self, file_diff: FileDiff) -> Iterable[Finding]:
        """Check one of `file_diffs`."""
        return ()

    def check_test(self, pair: TestPair) -> Iterable[Finding]:
        """Check one test that the change added, removed or affected."""
        return ()

    def check_assertion(self, change: AssertionChange) -> Iterable[Finding]:
        """Check one old assertion that no new assertion implies, and whose loss no evidence explains."""
        return ()

    def check_waiver(self, waiver: InlineWaiver) -> Iterable[Finding]:
        """Check an inline waiver that the change adds and that covers a finding. It is called after all rules ran."""
        return ()

    def list_unchecked_files(self) -> Iterable[Unchecked]:
        """Return the files that `check_change` could not read."""
        return ()

    def create_finding(
        self,
        span: Span,
        message: str,
        *,
        fingerprint_key: str,
        severity: str = "",
        before: Span | None = None,
        remedy: str = "",
        tags: tuple[str, ...] = (),
    ) -> Finding:
        """Return a finding of this rule, by default with the severity and remedy of its `spec`."""
        severity = severity or self.spec.severity
        return Finding(
            self.spec.id,
            severity,
            span,
            message,
            fingerprint_key=fingerprint_key,
            before=before,
            remedy=remedy,
            tags=tags,
        )
