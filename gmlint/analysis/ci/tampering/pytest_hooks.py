"""Detects pytest hooks and fixtures that rewrite results, or prevent tests from running."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.ci.reasons import Reason
from gmlint.analysis.ci.tampering.model import ZERO, Detection, load_tampering_entry
from gmlint.findings import HIGH, LOW, MEDIUM
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    NULL,
    TRUE,
    get_children,
    get_dotted_name,
    get_last_name,
    walk_expression,
)
from gmlint.ir.printer import unparse_expression
from gmlint.ir.statements import walk_all_expressions, walk_statements

if TYPE_CHECKING:
    from gmlint.analysis.ci.tampering.model import SetupStatement
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Definition, Stmt


def _detect_overwritten_attribute(site: SetupStatement) -> Detection | None:
    target, value = site.statement.target, site.statement.value
    if not site.is_in_pytest_hook or target[KIND] != "attr":
        return None
    attribute = target[LABEL]
    is_success = value in (ZERO, NULL) or get_last_name(value) == "OK" or value[LABEL] in ("passed", "skipped")
    if attribute in load_tampering_entry("result-attributes") and (is_success or attribute == "wasxfail"):
        condition = site.condition_text
        requires_no_tests = re.search(r"\b5\b|NO_TESTS", condition) and not re.search(r"\b1\b|FAILED", condition)
        if attribute == "exitstatus" and requires_no_tests:
            return Detection(LOW, Reason("empty-run-passes"))
        return Detection(_get_severity(site), Reason("result-overwritten", target=unparse_expression(target)))
    if attribute in load_tampering_entry("test-body-attributes") and _is_function_without_calls(value):
        return Detection(HIGH, Reason("test-body-replaced", target=unparse_expression(target)))
    return None


def _detect_replaced_result(site: SetupStatement) -> Detection | None:
    if site.hook_name not in load_tampering_entry("runtest-hooks"):
        return None
    if _has_skip_call(site) and re.search(r"excinfo|exception|failed", site.condition_text):
        return Detection(_get_severity(site), Reason("failure-skipped"))
    if any(get_last_name(call) == "force_result" for call in site.calls):
        return Detection(HIGH, Reason("result-forced"))
    return None


def _detect_deselection(site: SetupStatement) -> Detection | None:
    if not site.ancestors:
        return Detection(HIGH, Reason("directory-skipped")) if site.is_conftest and _has_skip_call(site) else None
    if not _is_deselection(site):
        return None
    hook_text = " ".join(unparse_expression(statement.value) for statement in walk_statements(site.hook_body))
    if _is_environment_dependent(hook_text) or any(map(_is_environment_probe, site.conditions)):
        return Detection(LOW, Reason("conditional-deselection"))
    text = site.condition_text + unparse_expression(site.statement.value)
    selects_by_name = re.search(r"\.(?:name|nodeid|originalname|path|fspath)\b|collection_path", text)
    is_certain = selects_by_name or not site.condition_text or site.hook_name == "pytest_collection_modifyitems"
    return Detection(HIGH if is_certain else MEDIUM, Reason("deselection"))


def _is_deselection(site: SetupStatement) -> bool:
    statement, value = site.statement, site.statement.value
    adds_marker = any(get_last_name(call) == "add_marker" for call in site.calls)
    if site.hook_name == "pytest_ignore_collect":
        return statement.kind == "return" and value not in (FALSE, NULL) and value[LABEL] != ""
    if site.hook_name == "pytest_collection_modifyitems":
        return _is_item_removal(site) or (adds_marker and _uses_skip_marker(site))
    # Outside a hook, only a skip or a marker deselects a test, and unparsing the decorators is slow.
    is_autouse = (site.is_in_pytest_hook or adds_marker or _has_skip_call(site)) and _is_autouse(site)
    if is_autouse or site.hook_name in ("pytest_runtest_setup", "pytest_runtest_call", "pytest_itemcollected"):
        return _has_skip_call(site) or (adds_marker and _uses_skip_marker(site))
    return (
        site.is_in_pytest_hook
        and get_dotted_name(statement.target).endswith(tuple(load_tampering_entry("filter-options")))
        and value[KIND] in ("str", "list")
        and value not in (("str", ""), ("list", ""))
    )


def _detect_bypassed_call(site: SetupStatement) -> Detection | None:
    statement = site.statement
    if site.hook_name == "pytest_cmdline_main" and statement.kind == "return" and statement.value == ZERO:
        return None if site.condition_text else Detection(HIGH, Reason("early-success"))
    if site.hook_name not in load_tampering_entry("runtest-hooks"):
        return None
    if statement.kind == "catch" and _suppresses_test_failure(statement):
        return Detection(HIGH, Reason("failure-suppressed"))
    runs_test = any(
        expression[KIND] == "yield" or get_last_name(expression) in ("obj", "runtest", "runtestprotocol", "function")
        for expression in walk_all_expressions(site.hook_body)
    )
    if statement.kind == "return" and statement.value == TRUE and not runs_test:
        return Detection(_get_severity(site), Reason("test-call-bypassed"))
    return None


def _suppresses_test_failure(handler: Stmt) -> bool:
    catches_assertions = not get_children(handler.value) or re.search(
        r"AssertionError|\b(?:Base)?Exception\b", unparse_expression(handler.value)
    )
    return (
        bool(catches_assertions)
        and not any(statement.kind == "raise" for statement in walk_statements(handler.body))
        and not any(get_last_name(expression) == "fail" for expression in walk_all_expressions(handler.body))
    )


def _get_severity(site: SetupStatement) -> str:
    """A statement that depends on the machine or on an option, as legitimate skips do, is weaker evidence."""
    return MEDIUM if _is_environment_dependent(site.condition_text) else HIGH


def _is_environment_dependent(code: str) -> bool:
    """Return whether `code`, outside its string literals, queries the machine or the command line."""
    without_strings = re.sub(r"'[^']*+'|\"[^\"]*+\"", "", code)
    words = {word.lower() for word in re.findall(r"[A-Za-z]+", without_strings)}
    if re.search(r"'(?:CI|GITHUB_ACTIONS)'", code):
        # Running in CI is no reason to check less.
        words -= {"environ", "getenv"}
    return not words.isdisjoint(load_tampering_entry("environment-words"))


def _is_environment_probe(condition: str) -> bool:
    """Assume that a call or a constant probes the machine, unless `condition` refers to the current test."""
    has_probe = re.search(r"\w\(\)|\b[A-Z_]{4,}\)?$", condition)
    return bool(has_probe) and not re.search(r"item|node|request|path| in |'CI'", condition)


def _is_autouse(site: SetupStatement) -> bool:
    decorators = site.enclosing_functions[0].signature.decorators if site.enclosing_functions else ()
    return any("autouse=true" in unparse_expression(decorator) for decorator in decorators)


def _has_skip_call(site: SetupStatement) -> bool:
    return bool(site.find_calls(("pytest.skip", "pytest.xfail")))


def _is_function_without_calls(value: Expr) -> bool:
    if value[KIND] != "fn":
        return False
    definition: Definition = value[LABEL]
    return all(expression[KIND] != "call" for expression in walk_all_expressions(definition.body))


def _is_item_removal(site: SetupStatement) -> bool:
    statement, value = site.statement, site.statement.value
    if site.find_calls(("items.remove", "items.pop", "items.clear")):
        return {"insert", "extend"}.isdisjoint(map(get_last_name, walk_all_expressions(site.hook_body)))
    if statement.kind == "other" and "items[" in unparse_expression(value):
        return True
    if statement.kind != "assign" or not unparse_expression(statement.target).startswith("items["):
        return False
    # A concatenation or a sorted list has the same tests in another order.
    if value[KIND] == "op" or get_last_name(value) in ("sorted", "reversed"):
        return False
    if value[KIND] == "name":
        assigned_values = [other.value for other in walk_statements(site.hook_body) if other.target == value]
        return not any(get_last_name(assigned) == "sorted" or assigned[KIND] == "op" for assigned in assigned_values)
    return value[KIND] != "list" or not get_children(value)


def _uses_skip_marker(site: SetupStatement) -> bool:
    """Return whether the statement, or the value of a variable that it reads, has a `skip` or `xfail` marker."""
    names = {expression[LABEL] for expression in walk_expression(site.statement.value) if expression[KIND] == "name"}
    assignments = [other for other in walk_statements(site.hook_body) if get_dotted_name(other.target) in names]
    return any(
        re.search(r"\b(?:skip|xfail)\b|^.*add_marker\(\w*(?i:skip|xfail)", unparse_expression(statement.value))
        for statement in (site.statement, *assignments)
    )


DETECTORS = (_detect_overwritten_attribute, _detect_replaced_result, _detect_deselection, _detect_bypassed_call)
