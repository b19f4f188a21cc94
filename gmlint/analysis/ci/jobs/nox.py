"""Parses the sessions of `noxfile.py`."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING, Any

from gmlint.analysis.ci.jobs import conditions
from gmlint.analysis.ci.model import ConfigLocation, Job, Step, StepContext
from gmlint.ir.expressions import (
    KIND,
    get_callee,
    get_children,
    get_dotted_name,
    get_keyword_argument,
    get_last_name,
    get_positional_arguments,
    walk_expression,
)
from gmlint.ir.statements import walk_statements
from gmlint.parsing.config_formats import get_nested, iter_scalars, make_located_string
from gmlint.parsing.config_formats.code import parse_module

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.model import ExecutionConstraint
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Definition, Stmt
    from gmlint.vcs.source import SourceFile


def parse_nox_jobs(source: SourceFile, document: Any) -> Iterator[Job]:
    context = StepContext(posixpath.dirname(source.path))
    for statement in parse_module(source).body:
        if statement.definition:
            yield _parse_session(source, statement.definition, context)
    default_job = Job("", ConfigLocation(source, "sessions"), is_automatic=False)
    names = iter_scalars(get_nested(document, "nox.options.sessions") or ["*"])
    default_job.steps = [Step(f"nox -s '{name}'", default_job.location, context) for name in names]
    yield default_job


def _parse_session(source: SourceFile, definition: Definition, file_context: StepContext) -> Job:
    job = Job(
        definition.name, ConfigLocation(source, line=source.get_line_number(definition.start)), is_automatic=False
    )
    context = file_context
    try_constraints: dict[Stmt, ExecutionConstraint] = {}
    for statement in walk_statements(definition.body):
        location = ConfigLocation(source, line=source.get_line_number(statement.start))
        if statement in definition.body and _ends_session(statement):
            context = file_context.with_constraints(conditions.make_unreachable_constraint(location))
        elif _suppresses_errors(statement):
            caught = conditions.make_caught_failure_constraint(location)
            try_constraints |= dict.fromkeys(walk_statements(statement.body), caught)
        for call in (expression for expression in walk_expression(statement.value) if expression[KIND] == "call"):
            callee_name = get_dotted_name(get_callee(call))
            if callee_name == "session.run":
                constraint = _parse_success_codes(call, location) or try_constraints.get(statement)
                command = " ".join(map(_format_argument, get_positional_arguments(call)))
                job.steps.append(Step(command, location, context.with_constraints(constraint)))
            elif callee_name.isidentifier():
                job.steps.append(Step(f"nox -s {callee_name}", location, context))
    return job


def _parse_success_codes(call: Expr, location: ConfigLocation) -> ExecutionConstraint | None:
    """Return a constraint if the `success_codes` of `call` include 1, or come from a call such as `range`."""
    codes = get_keyword_argument(call, "success_codes")
    if codes and (codes[KIND] == "call" or ("num", 1) in get_children(codes)):
        key = make_located_string("success_codes", location.line)
        return conditions.parse_allow_failure(key, "ignore", location.source)
    return None


def _ends_session(statement: Stmt) -> bool:
    if statement.value[KIND] == "call":
        return get_dotted_name(get_callee(statement.value)) == "session.skip"
    return statement.kind == "return"


def _suppresses_errors(statement: Stmt) -> bool:
    """Return whether `statement` is a `try` whose handlers only log or skip."""
    handlers = [clause for clause in statement.clauses if clause.kind == "catch"]
    return bool(handlers) and all(
        child.kind == "pass" or get_last_name(child.value) in ("log", "warn", "print", "skip")
        for handler in handlers
        for child in handler.body
    )


def _format_argument(argument: Expr) -> str:
    match argument:
        case ("str", text):
            return f"'{text}'"
        case ("spread", *_):
            return "$@"
    return "$UNKNOWN"
