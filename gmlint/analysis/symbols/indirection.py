"""Finds indirection that decides nothing: an abstraction with one implementation, or a function that only forwards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import strip_await
from gmlint.analysis.symbols.declarations import Symbol, Visibility
from gmlint.analysis.symbols.index import SymbolIndex, iter_statements_containing
from gmlint.analysis.word_lists import contains_any
from gmlint.config.roles import SOURCE
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SELF,
    get_arguments,
    get_callee,
    get_dotted_name,
    get_last_name,
    get_operand,
)
from gmlint.ir.statements import walk_statements

if TYPE_CHECKING:
    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Definition


def find_only_implementation(index: SymbolIndex, symbol: Symbol) -> str:
    """Return the name of the only subclass of the abstract class `symbol`, or "". A use in a test counts as another."""
    assert symbol.definition
    if not symbol.is_abstract or index.is_common(symbol.name):
        return ""
    if not any(member.kind == "def" for member in symbol.definition.body):
        return ""
    subclass_names = []
    for module in index.iter_modules(index.find_files(symbol.name), symbol.dialect, source_only=False):
        if index.get_role(module.path) != SOURCE:
            return ""
        for statement, _ in iter_statements_containing(module, [symbol.name]):
            definition = statement.definition if statement.kind == "class" else None
            if definition and symbol.name in Symbol(module, statement, definition.name).bases:
                subclass_names.append(definition.name)
    return subclass_names[0] if len(subclass_names) == 1 else ""


def find_forwarding_target(symbol: Symbol) -> str:
    """Return the name of the function to which `symbol` only forwards its parameters, or ""."""
    function = symbol.definition
    if function is None or (callee := _get_forwarded_callee(function)) is None or symbol.is_implicitly_used:
        return ""
    callee_name = get_last_name(callee)
    if callee_name in ("", symbol.name, "super") or callee_name.startswith("!"):
        return ""
    # Type arguments and casts are absent from the IR, yet they are the purpose of such a wrapper.
    text = symbol.module.source.slice(function.body[0].start, function.body[0].end)
    # An exported name may be kept for compatibility.
    if contains_any(text, ("<", "[", " as ")) or symbol.visibility is Visibility.EXPORTED:
        return ""
    return get_dotted_name(callee) if _is_sibling_function(symbol, callee) else ""


def _get_forwarded_callee(function: Definition) -> Expr | None:
    """Return the callee if the body of `function` is one call whose arguments are exactly its parameters."""
    if len(function.body) != 1 or function.body[0].kind not in ("return", "expr"):
        return None
    call = strip_await(function.body[0].value)
    if call[KIND] != "call" or any(default != MISSING for _, default in function.signature.parameters):
        return None
    parameters = [target for target, _ in function.signature.parameters if target not in (SELF, ("name", "cls"))]
    arguments = [get_operand(argument) if argument[KIND] == "kw" else argument for argument in get_arguments(call)]
    return get_callee(call) if parameters and arguments == parameters else None


def _is_sibling_function(symbol: Symbol, callee: Expr) -> bool:
    """Return False for a constructor, and for a field or another module, where forwarding can be a boundary."""
    name: str = callee[LABEL]
    if callee[KIND] == "name":
        is_class = name[:1].isupper() and not symbol.word_lists["exports-capitalized"]
        return not is_class and name not in ("self", "cls", "new", "static")
    return callee[KIND] == "attr" and get_operand(callee) == SELF and not _is_field(symbol, name)


def _is_field(method: Symbol, name: str) -> bool:
    """Return whether the class of `method` stores a callable as `name`, which makes `method` an adapter."""
    members = method.owner.definition.body if method.owner and method.owner.definition else []
    return any(statement.target in (("name", name), ("attr", name, SELF)) for statement in walk_statements(members))
