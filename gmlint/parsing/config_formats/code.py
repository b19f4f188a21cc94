"""Evaluates settings written as code: the export of a JavaScript config, or the top-level names of a Python one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, get_arguments, get_children, get_dotted_name, get_last_name
from gmlint.ir.printer import unparse_expression
from gmlint.limits import MAX_DOCUMENT_VALUES
from gmlint.parsing.config_formats import UNKNOWN_PREFIX, LimitError
from gmlint.parsing.languages import get_language_by_suffix
from gmlint.parsing.module import ParsedModule, load_language

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from gmlint.ir.expressions import Expr
    from gmlint.ir.statements import Definition, Stmt
    from gmlint.vcs.source import SourceFile

_EXPORTS = ("default", "module.exports")


def parse_module(source: SourceFile) -> ParsedModule:
    language = load_language(get_language_by_suffix(source.path))
    if language.check_parser_limits and (limit_reason := language.check_parser_limits(source.data)):
        raise LimitError(limit_reason)
    return ParsedModule(source, language)


def parse_document(source: SourceFile) -> Any:
    return _ConfigEvaluator().evaluate_body(parse_module(source).body)


class _ConfigEvaluator:
    """Statically evaluates IR to dicts, lists and strings."""

    def __init__(self) -> None:
        self._variables: dict[str, Expr] = {}
        self._value_count = 0

    def evaluate_body(self, statements: Sequence[Stmt]) -> Any:
        """Return the exported or returned value, or else a dict of the variables that `statements` assign."""
        result: Expr | None = None
        variables, assigned = self._variables, {}
        for statement in statements:
            name, value = get_dotted_name(statement.target), statement.value
            if statement.kind == "return" or name in _EXPORTS:
                result = value
            elif statement.kind == "assign" and name:
                match value:
                    case ("op", "+", left, right) if left == statement.target:
                        value = ("op", "+", variables.get(name, ("list", "")), right)
                variables[name] = assigned[name] = value
            elif statement.kind == "expr":
                match value:
                    case ("call", _, callee, argument):
                        receiver, _, method = get_dotted_name(callee).rpartition(".")
                        if method == "set":
                            result = argument
                        elif method in ("append", "extend", "push") and receiver in variables:
                            variables[receiver] = assigned[receiver] = ("op", "+", variables[receiver], argument)
        return self._evaluate(result) if result else {name: self._evaluate(value) for name, value in assigned.items()}

    def _evaluate(self, expression: Expr) -> Any:
        self._value_count += 1
        if self._value_count > MAX_DOCUMENT_VALUES.maximum:
            raise LimitError(f"it holds more than {MAX_DOCUMENT_VALUES.maximum:,} values")
        match expression:
            case ("str" | "regex", text):
                return text
            case ("num" | "bool", scalar):
                return str(scalar).lower()
            case ("map", *_):
                return self._evaluate_map(expression)
            case ("list" | "tuple" | "set", *_) | ("op", "+", *_):
                values = [self._evaluate(item) for item in get_children(expression)]
                return [item for value in values for item in (value if isinstance(value, list) else [value])]
            case ("name", name) if name in self._variables:
                # Unbind the variable meanwhile, so that a self-reference terminates.
                initializer = self._variables.pop(name)
                value = self._evaluate(initializer)
                self._variables[name] = initializer
                return value
            case ("fn", *_):
                definition: Definition = expression[LABEL]
                return self.evaluate_body(definition.body)
            case ("spread" | "await", _, operand, *_):
                return self._evaluate(operand)
            case ("call", _, _, _, *_):
                return self._evaluate_call(expression)
        return self._evaluate_in_ci(expression)

    def _evaluate_map(self, mapping: Expr) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for member in get_children(mapping):
            match member:
                case ("pair", _, key, value, *_):
                    entries[str(key[LABEL]) if key[KIND] in ("str", "num") else UNKNOWN_PREFIX] = self._evaluate(value)
                case _ if isinstance(inherited := self._evaluate(member), dict):
                    entries |= inherited
                case _:
                    entries["extends"] = [entries.get("extends", []), inherited]
        return entries

    def _evaluate_call(self, call: Expr) -> Any:
        """Evaluate a wrapper such as `defineConfig(...)` to its arguments."""
        name, arguments = get_last_name(call), [self._evaluate(argument) for argument in get_arguments(call)]
        if name == "globalIgnores":
            return {"ignores": arguments[0]}
        if not any(isinstance(argument, dict | list) for argument in arguments):
            return UNKNOWN_PREFIX + name
        return arguments[0] if len(arguments) == 1 else arguments

    def _evaluate_in_ci(self, expression: Expr) -> Any:
        """Return the value of `expression` in CI if it depends only on the variable `CI`, or else an unknown value."""
        match expression:
            case ("cond", _, condition, if_true, if_false) if unparse_expression(condition).endswith("CI"):
                return self._evaluate(if_false if condition[KIND] == "not" else if_true)
        text = unparse_expression(expression)
        if text.rstrip(")").endswith("env.CI"):
            return "false" if text.count("not(") % 2 else "true"
        return UNKNOWN_PREFIX + text[:80]
