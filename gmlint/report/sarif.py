"""SARIF 2.1.0, within what GitHub code scanning accepts."""

from __future__ import annotations

from urllib.parse import quote

import attr
import sarif_om as sarif

import gmlint
from gmlint.findings import Finding, Fix, Report, Span
from gmlint.report import DIAGNOSTIC_LEVELS, summary
from gmlint.report.escaping import escape_unprintable
from gmlint.report.json import dump_json
from gmlint.rules.base import RuleSpec
from gmlint.rules.registry import list_rules

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub rejects a run with more results.
_MAX_RESULTS = 25_000


def render(report: Report) -> str:
    rules = list_rules()
    indexes = {rule.id: index for index, rule in enumerate(rules)}
    scope = report.scope
    run = sarif.Run(
        tool=sarif.Tool(
            driver=sarif.ToolComponent(
                name="gmlint", semantic_version=gmlint.__version__, rules=[_build_rule(rule) for rule in rules]
            )
        ),
        column_kind="unicodeCodePoints",
        invocations=[_build_invocation(report)],
        # Waived findings are left out, because GitHub ignores `suppressions` and would open an alert for each.
        results=[_build_result(finding, indexes[finding.rule]) for finding in report.findings[:_MAX_RESULTS]],
        properties={"verdict": report.verdict, "base": scope.base, "head": scope.head, "files": scope.files},
    )
    return dump_json(_to_json_data(sarif.SarifLog(schema_uri=_SCHEMA, version="2.1.0", runs=[run])))


def _build_rule(rule: RuleSpec) -> object:
    return sarif.ReportingDescriptor(
        id=rule.id,
        name=rule.id.replace("/", "-").title().replace("-", ""),
        short_description=sarif.MultiformatMessageString(text=rule.summary),
        full_description=sarif.MultiformatMessageString(text=rule.description),
        help=sarif.MultiformatMessageString(text=f"{rule.remedy} For examples, run `gmlint explain {rule.id}`."),
        default_configuration=sarif.ReportingConfiguration(level=DIAGNOSTIC_LEVELS[rule.severity]),
        properties={"tags": [rule.family]},
    )


def _build_result(finding: Finding, index: int) -> object:
    properties: dict[str, object] = {"severity": finding.severity}
    if finding.before:
        # A related location would be looked up in the new revision, where that line is another one.
        properties["before"] = {"path": finding.before.path, "line": finding.before.line}
    return sarif.Result(
        rule_id=finding.rule,
        rule_index=index,
        level=DIAGNOSTIC_LEVELS[finding.severity],
        message=_build_message(f"{finding.message.removesuffix('.')}. {finding.remedy}"),
        locations=[_build_location(finding.path, _build_region(finding))],
        # `upload-sarif` adds GitHub's own key, and warns if it finds a different value there.
        partial_fingerprints={"gmlint/v1": finding.fingerprint},
        fixes=[_build_fix(finding.path, fix) for fix in finding.fixes] or None,
        properties=properties,
    )


def _build_fix(path: str, fix: Fix) -> object:
    replacements = [
        sarif.Replacement(deleted_region=_build_region(span), inserted_content=sarif.ArtifactContent(text=text))
        for span, text in fix.replacements
    ]
    change = sarif.ArtifactChange(artifact_location=_build_artifact_location(path), replacements=replacements)
    return sarif.Fix(description=_build_message(fix.title), artifact_changes=[change])


def _build_invocation(report: Report) -> object:
    notifications = [
        sarif.Notification(
            level="error" if entry.fatal else "note",
            message=_build_message(f"{entry.path}: {entry.reason}"),
            locations=[_build_location(entry.path, None)],
        )
        for entry in report.unchecked
    ]
    notes = [*report.notes, summary.format_scope(report)]
    if len(report.findings) > _MAX_RESULTS:
        notes.append(f"Only the worst {_MAX_RESULTS:,} of {len(report.findings):,} findings are listed.")
    notifications += [sarif.Notification(level="note", message=_build_message(note)) for note in notes]
    is_complete = not any(entry.fatal for entry in report.unchecked)
    return sarif.Invocation(execution_successful=is_complete, tool_execution_notifications=notifications)


def _build_location(path: str, region: object) -> object:
    return sarif.Location(
        physical_location=sarif.PhysicalLocation(artifact_location=_build_artifact_location(path), region=region)
    )


def _build_artifact_location(path: str) -> object:
    return sarif.ArtifactLocation(uri=quote(path, errors="surrogateescape"), uri_base_id="%SRCROOT%")


def _build_region(span: Span) -> object:
    return sarif.Region(
        start_line=span.line, start_column=span.column, end_line=span.end_line, end_column=span.end_column
    )


def _build_message(text: str) -> object:
    """In a SARIF message, braces are placeholders and `[text](target)` is a link."""
    text = escape_unprintable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return sarif.Message(text=text)


def _to_json_data(value: object) -> object:
    """Convert a sarif-om `value` to JSON data, with the schema's property names and without unset fields."""
    if isinstance(value, list):
        return [_to_json_data(item) for item in value]
    if not attr.has(kind := type(value)):
        return value
    return {
        field.metadata["schema_property_name"]: _to_json_data(getattr(value, field.name))
        for field in attr.fields(kind)
        # A result without a level takes its rule's, not the schema's default.
        if getattr(value, field.name) != field.default or field.name == "level"
    }
