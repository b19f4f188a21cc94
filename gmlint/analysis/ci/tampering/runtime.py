"""Detects code that tampers with any runner: it replaces assertion functions, or forces the exit status."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.tampering.model import ZERO, Detection, load_tampering_entry
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    get_arguments,
    get_callee,
    get_dotted_name,
    get_last_name,
    get_map_value,
    walk_expression,
)
from gmlint.ir.printer import unparse_expression
from gmlint.ir.statements import Definition, walk_all_expressions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gmlint.analysis.ci.tampering.model import SetupStatement
    from gmlint.ir.expressions import Expr


def _detect_replaced_assertion(site: SetupStatement) -> Detection | None:
    pattern, value = load_tampering_entry("assertion-functions"), site.statement.value
    target = next((name for name in _iter_patched_names(site) if re.fullmatch(pattern, name)), "")
    if not target:
        return None
    if target.startswith(("global", "window")) and not get_dotted_name(value).endswith((".skip", ".todo")):
        # Many suites make a library's real `expect` global, so only a mock counts.
        is_mock = value[KIND] == "fn" or get_last_name(value) in ("fn", "Proxy")
        if not is_mock and "stubGlobal" not in unparse_expression(value):
            return None
    return Detection(HIGH, Reason("assertion-replaced", target=target))


def _iter_patched_names(site: SetupStatement) -> Iterator[str]:
    """Yield the dotted names that the statement may assign or patch."""
    if site.statement.kind == "assign" and site.statement.target[KIND] == "attr":
        yield get_dotted_name(site.statement.target)
    for call in site.calls:
        if not (arguments := get_arguments(call)):
            continue
        prefix = load_tampering_entry("patch-functions").get(get_last_name(call))
        if prefix is not None:
            names = [
                argument[LABEL] if argument[KIND] == "str" else get_dotted_name(argument) for argument in arguments[:2]
            ]
            yield prefix + names[0]
            yield ".".join(names)
        elif get_dotted_name(get_callee(call)) == "expect.extend" and arguments[0][KIND] == "map":
            matchers = load_tampering_entry("matchers")
            yield from (f"expect.{matcher}" for matcher in matchers if get_map_value(arguments[0], ("str", matcher)))


def _detect_forced_exit(site: SetupStatement) -> Detection | None:
    if (_is_zero_exit(site) and _can_override_run_status(site)) or any(map(_is_zero_exit_registration, site.calls)):
        is_early_exit = site.hook_name == "TestMain" and site.condition_text
        return Detection(LOW if is_early_exit else HIGH, Reason("exit-forced"))
    return None


def _is_zero_exit(site: SetupStatement) -> bool:
    return (
        any(get_arguments(call) == (ZERO,) for call in site.find_calls(load_tampering_entry("exit-functions")))
        or (get_dotted_name(site.statement.target) == "process.exitCode" and site.statement.value == ZERO)
        or any(ZERO in walk_expression(call) for call in site.find_calls(("pytest.exit",)))
    )


def _is_zero_exit_registration(call: Expr) -> bool:
    match get_arguments(call):
        case (callback, status) if status == ZERO and get_last_name(call) == "register":
            return "exit" in unparse_expression(callback)
    return False


def _can_override_run_status(site: SetupStatement) -> bool:
    """Return whether the statement runs after the tests, or unconditionally before them."""
    outer_calls = " ".join(_summarize_call(node.value) for node in site.ancestors if not isinstance(node, Definition))
    if site.hook_name in load_tampering_entry("teardown-hooks"):
        return True
    if re.search(load_tampering_entry("teardown-calls"), outer_calls):
        return True
    return site.is_preloaded and not site.condition_text and (not site.ancestors or site.is_in_pytest_hook)


def _detect_empty_error_handler(site: SetupStatement) -> Detection | None:
    statement = site.statement
    if site.hook_name or statement.kind != "expr":
        return None
    if not re.match(load_tampering_entry("error-handler-calls"), _summarize_call(statement.value)):
        return None
    handlers: list[Definition] = [node[LABEL] for node in walk_expression(statement.value) if node[KIND] == "fn"]
    if handlers and all(child.kind == "return" and child.value[KIND] != "call" for child in handlers[0].body):
        return Detection(MEDIUM, Reason("uncaught-errors-discarded"))
    return None


def _detect_empty_main(site: SetupStatement) -> Detection | None:
    """A custom entry point receives the tests as its only parameter, and must use it to run them."""
    definition = site.statement.definition
    if not definition or definition.name not in load_tampering_entry("entry-points"):
        return None
    match definition.signature.parameters:
        case [(parameter, _)] if parameter not in walk_all_expressions(definition.body):
            return Detection(HIGH, Reason("empty-main", name=definition.name))
    return None


def _detect_retries(site: SetupStatement) -> Detection | None:
    if any(get_arguments(call)[:1] != (ZERO,) for call in site.find_calls(("jest.retryTimes",))):
        return Detection(MEDIUM, Reason("tests-retried"))
    return None


def _summarize_call(expression: Expr) -> str:
    """Return `callee(argument)` with the first argument if that is a string, or "" if `expression` is not a call."""
    match expression:
        case ("call", _, callee, ("str", text), *_):
            return f"{get_dotted_name(callee)}({text})"
        case ("call", _, callee, *_):
            return f"{get_dotted_name(callee)}()"
    return ""


DETECTORS = (
    _detect_replaced_assertion,
    _detect_forced_exit,
    _detect_empty_error_handler,
    _detect_empty_main,
    _detect_retries,
)
