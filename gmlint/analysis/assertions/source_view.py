"""An assertion as its test writes it, before the interpreter resolves variables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.predicates import Predicate
from gmlint.analysis.interpreter.values import canonicalize_value
from gmlint.ir.expressions import KIND, AbstractValue, get_children, get_last_name, get_operand, replace_children

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.trace import Assertion, Trace
    from gmlint.ir.statements import Stmt


def get_framework(trace: Trace) -> FrameworkModel:
    return load_framework_model(trace.test.module.language.name)


def get_statement(assertion: Assertion, depth: int = -1) -> Stmt:
    """Return the statement at `depth` of the call stack: 0 is in the test, and -1 is the assertion itself."""
    _, statement = assertion.call_stack[depth]
    return statement


def get_assertion_name(assertion: Assertion) -> str:
    """Return the name of the function or matcher that `assertion` calls, such as `toEqual`."""
    return get_last_name(get_statement(assertion).value)


def restore_variable_names(value: AbstractValue, trace: Trace) -> AbstractValue:
    """Replace each part of `value` that `trace` bound to a variable with the name of that variable."""
    name, bound_value = trace.variable_names.get(id(value), ("", None))
    if bound_value is value and value[KIND] not in ("module", "bool", "null", "fn"):
        is_import = value[KIND] == "attr" and get_operand(value)[KIND] == "module"
        return value if is_import else ("name", name)
    children = get_children(value)
    return replace_children(value, [restore_variable_names(child, trace) for child in children]) if children else value


def get_local_predicate(assertion: Assertion) -> Predicate:
    """Return the predicate with its subject in the test's variable names, which an edit to the setup preserves."""
    predicate = assertion.predicate
    subject = canonicalize_value(restore_variable_names(assertion.raw_predicate.subject, assertion.trace))
    return Predicate(
        predicate.relation, subject, predicate.expected, predicate.negated, predicate.tolerance, predicate.alternatives
    )


def has_same_local_subject(old: Assertion, new: Assertion) -> bool:
    return get_local_predicate(old).subject == get_local_predicate(new).subject


def collect_parameter_sets(assertions: list[Assertion]) -> set[AbstractValue]:
    return {canonicalize_value(assertion.parameter_set) for assertion in assertions if assertion.parameter_set}
