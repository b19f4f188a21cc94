"""Parses the calls that declare a test, a suite or a hook."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.marks import Mark, build_mark
from gmlint.ir.expressions import KIND, LABEL, MISSING, Expr, get_arguments, get_callee, get_children, get_operand
from gmlint.limits import MAX_ALIAS_DEPTH

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.scopes import Scope
    from gmlint.ir.statements import Stmt


class DeclarationCall:
    """The parts of a call such as `test.skip.each(rows)("name", body)`."""

    def __init__(self, framework: FrameworkModel, scope: Scope, statement: Stmt, call: Expr) -> None:
        self._framework, self._scope, self._statement = framework, scope, statement
        self.marks: list[Mark] = []
        self.parametrizations: list[tuple[str, Expr]] = []
        #: The call whose arguments are the title and the body. Modifiers may precede or follow it.
        self.call = call
        #: The names that are being resolved, to detect a cycle of aliases.
        self._aliases: list[Expr] = []
        #: `test`, `suite`, `setup` or `let`, or "" if the call declares nothing.
        self.role = self._parse_expression(call, is_outermost=True)

    @property
    def has_test_body(self) -> bool:
        """False for `test.skip(() => condition)`, which only marks the enclosing suite."""
        kinds = [argument[KIND] for argument in get_arguments(self.call)]
        return self.role in ("test", "suite") and "fn" in kinds[bool(self.marks) :]

    def _parse_expression(self, expression: Expr, is_outermost: bool = False) -> str:
        """Record the marks and parametrizations of `expression`, and return its role."""
        if expression[KIND] == "cond":
            return self._parse_conditional(*get_children(expression))
        callee = get_callee(expression) if expression[KIND] == "call" else expression
        if callee[KIND] in ("call", "cond"):
            return self._parse_expression(callee)
        entry: str | None = self._framework.find_entry(self._framework.declaration_calls, callee)
        if entry and (callee[KIND] != "name" or not self._is_shadowed(callee)):
            role, _, mark_entry = entry.partition(" ")
            if expression[KIND] == "call":
                self.call = expression
            if mark_entry:
                self._add_mark(mark_entry, MISSING, callee[LABEL])
            return role
        if callee[KIND] == "name":
            return self._parse_alias(callee) or (self._infer_wrapper_role(expression) if is_outermost else "")
        role = self._parse_expression(get_operand(callee)) if callee[KIND] == "attr" else ""
        return role if role and self._parse_modifier(callee[LABEL], expression) else ""

    def _parse_modifier(self, name: str, expression: Expr) -> bool:
        """Return whether `name` is a modifier of a declaration."""
        if mark_entry := self._framework.marks.get(name):
            self._add_mark(mark_entry, MISSING if expression is self.call else expression, name)
        elif style := self._framework.parametrizers.get(name):
            self.parametrizations.append((style, expression))
        else:
            return name in self._framework.settings.get("declaration_modifiers", ())
        return True

    def _parse_alias(self, name: Expr) -> str:
        resolved = self._scope.resolve_alias(name)
        if resolved == name or name in self._aliases:
            return ""
        if not MAX_ALIAS_DEPTH.check(len(self._aliases) + 1, self._scope.module.path):
            return ""
        self._aliases.append(name)
        role = self._parse_expression(resolved)
        self._aliases.pop()
        return role

    def _parse_conditional(self, condition: Expr, if_true: Expr, if_false: Expr) -> str:
        """Parse `condition ? it : it.skip`."""
        role = ""
        negation: Expr = ("not", "", condition)
        for branch, branch_condition in ((if_true, condition), (if_false, negation)):
            mark_count = len(self.marks)
            role = self._parse_expression(branch) or role
            for mark in self.marks[mark_count:]:
                mark.condition = branch_condition
        return role

    def _infer_wrapper_role(self, call: Expr) -> str:
        """Recognize a project's own declaration function by its name, and by its title and body arguments."""
        match call:
            case ("call", _, (_, name), ("str" | "text", *_), *_, ("fn", *_)):
                binding = self._scope.find_binding(name)
                may_skip = any(word in name.lower() for word in self._framework.get_words("skip_wrapper_keywords"))
                if not may_skip and (not binding or binding.kind == "import"):
                    roles: dict[str, str] = self._framework.settings.get("wrapper_roles", {})
                    return next((role for word, role in roles.items() if _has_camel_case_affix(name, word)), "")
        return ""

    def _is_shadowed(self, name: Expr) -> bool:
        """Return whether the file binds `name` to something else, such as an imported function named `fit`."""
        resolved, binding = self._scope.resolve_alias(name), self._scope.find_binding(name[LABEL])
        definition = resolved[LABEL] if resolved[KIND] == "fn" else binding and binding.definition
        if definition and not definition.body:
            return True
        return resolved[KIND] in ("cond", "attr") and get_operand(resolved)[KIND] != "module"

    def _add_mark(self, entry: str, call: Expr, marker_name: str) -> None:
        statement = self._statement
        self.marks.append(build_mark(entry, call, marker_name, self._scope.module, statement.start, statement.end))


def get_statement_call(statement: Stmt) -> Expr:
    """Return the value of `statement` without an enclosing `await`."""
    value = statement.value
    return get_operand(value) if value[KIND] == "await" and get_children(value) else value


def _has_camel_case_affix(name: str, word: str) -> bool:
    return name.endswith(word.title()) or (name.startswith(word) and name[len(word) :][:1].isupper())
