"""Redacts the secret values of every commit of an audit in the results of all the others."""

from __future__ import annotations

from gmlint.audit.model import AuditResult
from gmlint.linter.redaction import redact_report
from gmlint.secrets.redaction import Redactor


def redact_audit(audit: AuditResult) -> None:
    redactor = Redactor()
    for result in audit.commit_results:
        redactor.add_values(result.secret_values)
    for result in audit.commit_results:
        result.subject, result.error = redactor.redact_text(result.subject), redactor.redact_text(result.error)
        if result.report:
            redact_report(result.report, redactor)
