"""Collects the tests of a file as its runner would."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.collection_rules import CollectionRules
from gmlint.analysis.interpreter.declarations import DeclarationCall, get_statement_call
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.inline_tests import is_test_code
from gmlint.analysis.interpreter.marks import Mark, iter_decorator_marks, iter_option_marks, join_string_literals
from gmlint.analysis.interpreter.scopes import TEST_CONTEXT, Scope
from gmlint.analysis.interpreter.suites import (
    CollectedTest,
    DecoratedSuiteContext,
    SuiteContext,
    build_synthetic_function,
)
from gmlint.config.roles import TEST, classify_handwritten_path
from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    SCALAR_KINDS,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_last_name,
    get_operand,
    get_positional_arguments,
    make_expression,
    walk_expression,
)
from gmlint.ir.statements import Definition, Stmt, iter_nested_definitions

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gmlint.analysis.interpreter.suites import Parametrization
    from gmlint.ir.statements import RangeFilter
    from gmlint.parsing.module import ParsedModule


def collect_tests(module: ParsedModule) -> list[CollectedTest]:
    """Return the tests that the runner collects."""
    return [test for test in TestCollector(module).tests if test.kind == "test" and not test.suite.uncollected_reason]


class TestCollector:
    """The tests and helpers of a file. Those that `range_filter` rejects may be omitted."""

    def __init__(self, module: ParsedModule, range_filter: RangeFilter | None = None) -> None:
        self.module = module
        self.framework = load_framework_model(module.language.name)
        self.tests: list[CollectedTest] = []
        #: The statements that are neither tests nor suites.
        self.non_test_statements: list[Stmt] = []
        #: The byte range of each class or suite, up to its first statement.
        self.suite_header_ranges: list[tuple[int, int]] = []
        #: The names of the functions that every test of their class depends on without referencing them.
        self.implicit_dependencies: set[str] = set()
        self._settings, self._data, self._range_filter = self.framework.settings, module.source.data, range_filter
        self._declaration_prefixes = tuple(prefix.encode() for prefix in self._settings.get("declaration_prefixes", ()))
        #: A decorator that gives a function a role contains one of these.
        self._role_keywords = [
            name.rpartition(".")[2].encode()
            for name in (self._settings["autouse_option"], *self._settings.get("decorator_roles", ()))
        ]
        body = module.get_partial_body(self._should_lower) if range_filter else module.body
        if self._settings.get("has_inline_tests") and classify_handwritten_path(module.path) != TEST:
            body = [statement for statement in body if is_test_code(statement, module)]
        self.scope = Scope(module, None).declare(body)
        self._rules = CollectionRules(self.framework, self.scope)
        self._visit_body(body, SuiteContext(self.scope))
        self._collect_script(body)
        # The tests of an uncollected base class are listed under its subclasses.
        self.tests = [
            test
            for test in self.tests
            if not test.suite.uncollected_reason or self._rules.base_names.isdisjoint(test.suite.names)
        ]

    def _collect_script(self, body: Sequence[Stmt]) -> None:
        """A file with top-level assertions is itself a test."""
        if not (prefixes := tuple(prefix.encode() for prefix in self._settings.get("script_assertion_prefixes", ()))):
            return
        non_tests, end = set(self.non_test_statements), len(self._data)
        script = [statement for statement in body if statement in non_tests and statement.kind not in ("import", "def")]
        if any(statement.kind == "expr" and self._data.startswith(prefixes, statement.start) for statement in script):
            function = build_synthetic_function(script, 0, end)
            self.tests.append(CollectedTest("script", "the top level", function, SuiteContext(self.scope), 0, end))

    def _should_lower(self, start: int, end: int) -> bool:
        is_declaration = self._data.startswith(self._declaration_prefixes, start)
        return not is_declaration or not self._range_filter or self._range_filter(start, end)

    def _may_declare_tests(self, function: Definition) -> bool:
        return any(self._data.find(prefix, function.start, function.end) >= 0 for prefix in self._declaration_prefixes)

    def _enter_suite(self, definition: Definition, start: int) -> list[Stmt]:
        """Record the header of a suite that begins at `start`, and return its body."""
        name_offset = max(definition.start, self._data.find(definition.name.encode(), definition.start))
        line_end = self._data.find(b"\n", name_offset)
        self.suite_header_ranges.append((start, line_end if line_end >= 0 else len(self._data)))
        return definition.get_partial_body(self._should_lower) if self._range_filter else definition.body

    def _create_scope(self, body: Sequence[Stmt], suite: SuiteContext) -> Scope:
        return Scope(self.module, suite.scope).declare(body)

    def _visit_body(self, body: Sequence[Stmt], suite: SuiteContext) -> None:
        marks = [mark for statement in body for mark in self._get_suite_marks(statement, suite)]
        suite = suite.create_child(marks=marks)
        tests_by_name: dict[str, list[CollectedTest]] = {}
        for statement in body:
            definition, test_count = statement.definition, len(self.tests)
            if definition and statement.kind == "class":
                self._visit_class(definition, suite)
            elif definition:
                self._visit_function(definition, suite)
            elif statement.kind in ("if", "for", "try", "with", "other"):
                self._visit_compound_statement(statement, suite)
                if statement.kind == "if" and statement.clauses and statement.clauses[0].body:
                    suite = self._skip_after_return(statement.clauses[0].body[-1], statement.clauses[0].value, suite)
            elif not self._visit_declaration_call(statement, suite):
                self._visit_simple_statement(statement, suite)
                suite = self._skip_after_return(statement, TRUE, suite)
            if self._settings.get("has_shadowing"):
                for name in [definition.name] if definition else _get_unbound_names(statement):
                    _rebind_tests(tests_by_name, name, self.tests[test_count:])

    def _skip_after_return(self, statement: Stmt, condition: Expr, suite: SuiteContext) -> SuiteContext:
        """Return the context for the tests after `statement`, which are never declared if it is a `return`."""
        if statement.kind != "return" or statement.value[KIND] == "call":
            return suite
        mark = Mark("skip", condition, "return", "", self.module, statement.start, statement.end)
        return suite.create_child(marks=[mark])

    def _get_suite_marks(self, statement: Stmt, suite: SuiteContext) -> Iterable[Mark]:
        value, is_assignment = statement.value, statement.kind == "assign"
        name = statement.target[LABEL] if is_assignment else get_last_name(value)
        if name in self._settings.get("mark_variables" if is_assignment else "mark_statements", ()):
            return iter_decorator_marks(value, self.framework, suite.scope, statement.start, statement.end)
        if value[KIND] == "call" and get_last_name(value) in self._settings.get("suite_option_calls", ()):
            return iter_option_marks(value, self.framework, self.module, statement.start, statement.end)
        return ()

    def _visit_simple_statement(self, statement: Stmt, suite: SuiteContext) -> None:
        self.non_test_statements.append(statement)
        value, registrars = statement.value, self._settings.get("matcher_registrars", {})
        if statement.kind == "assign" and value[KIND] == "fn":
            self._visit_helper(value[LABEL], suite)
        elif value[KIND] == "call" and self.framework.find_entry(registrars, get_callee(value)):
            for matcher in iter_nested_definitions(statement):
                self._visit_helper(matcher, suite)
        else:
            if statement.kind == "expr":
                suite.scope.collection_calls = [*suite.scope.collection_calls, statement]
            self._record_setup_statement(statement, suite)

    def _record_setup_statement(self, statement: Stmt, suite: SuiteContext) -> None:
        """A statement that runs during collection affects the tests only if it may skip or mock."""
        if statement.kind != "import":
            text = self.module.source.slice(statement.start, statement.end)
            if any(keyword in text for keyword in self.framework.get_words("setup_keywords")):
                suite.scope.setup_statements = [*suite.scope.setup_statements, statement]

    def _visit_helper(self, function: Definition, suite: SuiteContext) -> None:
        data, name = self._data, function.name
        self.tests.append(CollectedTest("helper", name, function, suite, function.start, function.end))
        if self.framework.declaration_calls and self._may_declare_tests(function):
            # The function declares tests that several suites share.
            is_exported = b"export" in data[max(0, data.rfind(b"\n", 0, function.start)) : function.start]
            is_unused = name and not is_exported and data.count(name.encode()) == 1
            reason = f"`{name}` is never called" if is_unused else ""
            scope = self._create_scope(function.body, suite)
            self._visit_body(function.body, suite.create_child(scope, uncollected_reason=reason))

    def _visit_compound_statement(self, statement: Stmt, suite: SuiteContext) -> None:
        test_count, setup_statements = len(self.tests), suite.scope.setup_statements
        if statement.kind == "for":
            self._visit_loop_body(statement.body, suite, [("loop", statement.value, [statement.target])])
        else:
            self._visit_body(statement.body, suite)
        for clause in statement.clauses:
            condition: Expr = ("not", "", clause.value) if clause.kind == "when" else statement.clauses[0].value
            guard = Mark("skip", condition, "", "", self.module, clause.start, clause.end)
            self._visit_body(clause.body, suite.create_child(marks=[guard] if statement.kind == "if" else []))
        suite.scope.setup_statements = setup_statements
        if any(test.kind == "test" for test in self.tests[test_count:]):
            self.suite_header_ranges.append((statement.start, statement.start + 1))
        else:
            self.non_test_statements.append(statement)
            self._record_setup_statement(statement, suite)

    def _visit_loop_body(self, body: Sequence[Stmt], suite: SuiteContext, loops: list[Parametrization]) -> None:
        self._visit_body(body, suite.create_child(self._create_scope(body, suite), parametrizations=loops))

    def _visit_class(self, definition: Definition, suite: SuiteContext) -> None:
        self._rules.add_class(definition)
        if self._range_filter and not self._range_filter(definition.start, definition.end):
            return
        body = self._enter_suite(definition, definition.start)
        for base in self._rules.get_ancestors(definition):
            overridden = {member.definition.name for member in body if member.definition}
            body = [
                *(member for member in base.body if not member.definition or member.definition.name not in overridden),
                *body,
            ]
        scope = Scope(self.module, suite.scope, definition).declare(body)
        marks, parametrizations = self._parse_decorators(definition, suite.scope)
        reason = self._rules.get_class_exclusion(definition, scope)
        self._visit_body(body, suite.create_child(scope, definition.name, marks, parametrizations, reason))

    def _parse_decorators(self, definition: Definition, scope: Scope) -> tuple[list[Mark], list[Parametrization]]:
        framework = self.framework
        marks: list[Mark] = []
        parametrizations: list[Parametrization] = []
        for decorator in definition.signature.decorators:
            marks += iter_decorator_marks(decorator, framework, scope, definition.start, definition.end)
            call = decorator if decorator[KIND] == "call" else scope.resolve_alias(decorator)
            if call[KIND] == "call" and (
                style := framework.find_entry(framework.parametrizers, scope.resolve_alias(get_callee(call)))
            ):
                parametrizations.append((style, call, _get_parameter_targets(definition)))
        return marks, parametrizations

    def _visit_function(self, function: Definition, suite: SuiteContext) -> None:
        name, class_definition = function.name, suite.scope.class_definition
        has_test_prefix = name.startswith(tuple(self._settings.get("function_prefixes", ())))
        roles = self._get_decorator_roles(function, has_test_prefix)
        is_constructor = class_definition and class_definition.name == name and self._settings.get("implicit_self")
        if is_constructor or "autouse" in roles or "setup" in roles or name in self._settings.get("hook_names", ()):
            suite.scope.hooks = [*suite.scope.hooks, function]
        if "setup" in roles or "rows" in roles:
            self.implicit_dependencies.add(name)
        if "test" in roles or (
            has_test_prefix
            and "fixture" not in roles
            and self._rules.is_collected_by_prefix(function, class_definition)
        ):
            reason = self._rules.get_function_exclusion(function, class_definition)
            context = DecoratedSuiteContext(suite, reason, lambda: self._parse_decorators(function, suite.scope))
            self.tests.append(CollectedTest("test", name, function, context, function.start, function.end))
        else:
            self.non_test_statements.append(Stmt("def", function.start, function.end, definition=function))
            self._visit_helper(function, suite)

    def _get_decorator_roles(self, function: Definition, has_test_prefix: bool) -> set[str | None]:
        text = self._data[function.start : function.end]
        if has_test_prefix and not any(map(text.__contains__, self._role_keywords)):
            # This avoids lowering the decorators of most tests.
            return set()
        table, autouse = self._settings.get("decorator_roles", {}), self._settings["autouse_option"]
        roles = set()
        for decorator in function.signature.decorators:
            roles.add(
                self.framework.find_entry(table, get_callee(decorator) if decorator[KIND] == "call" else decorator)
            )
            if autouse.encode() in text and ("kw", autouse, TRUE) in walk_expression(decorator):
                roles.add("autouse")
        return roles

    def _visit_declaration_call(self, statement: Stmt, suite: SuiteContext) -> bool:
        """Visit a call such as `it("...", body)`. Return False for any other statement."""
        call = get_statement_call(statement)
        if not self.framework.declaration_calls or call[KIND] != "call" or statement.kind not in ("expr", "return"):
            return False
        declaration = DeclarationCall(self.framework, suite.scope, statement, call)
        callbacks = [argument[LABEL] for argument in get_arguments(declaration.call) if argument[KIND] == "fn"]
        function: Definition | None = callbacks[-1] if callbacks else None
        if not declaration.role:
            return function is not None and self._visit_callback(call, function, statement, suite)
        if declaration.role in ("setup", "let"):
            self._visit_hook(declaration, function, statement, suite)
            return True
        return self._visit_test_or_suite(declaration, function, statement, suite)

    def _visit_test_or_suite(
        self, declaration: DeclarationCall, function: Definition | None, statement: Stmt, suite: SuiteContext
    ) -> bool:
        arguments, start, end = get_positional_arguments(declaration.call), statement.start, statement.end
        title = arguments[0] if arguments and arguments[0][KIND] != "fn" else None
        marks = [*declaration.marks, *iter_option_marks(declaration.call, self.framework, self.module, start, end)]
        if function is None:
            if not title or title[KIND] not in ("str", "text") or declaration.role != "test":
                return False
            function = _build_delegating_function(arguments[1:], start, end)
            if not function.body and not marks:
                marks.append(Mark("todo", TRUE, "", "", self.module, start, end))
        name = _get_title_text(title) if title else ("(unnamed)", *suite.names)[-1]
        parametrizations: list[Parametrization] = [
            (style, source, _get_parameter_targets(function)) for style, source in declaration.parametrizations
        ]
        if declaration.role == "test":
            context = suite.create_child(marks=marks, parametrizations=parametrizations)
            self.tests.append(CollectedTest("test", name, function, context, start, end))
        else:
            body = self._enter_suite(function, start)
            self._visit_body(body, suite.create_child(self._create_scope(body, suite), name, marks, parametrizations))
        return True

    def _visit_hook(
        self, declaration: DeclarationCall, function: Definition | None, statement: Stmt, suite: SuiteContext
    ) -> None:
        self.non_test_statements.append(statement)
        if function and declaration.role == "setup":
            suite.scope.hooks = [*suite.scope.hooks, function]
        elif function:
            name = join_string_literals(declaration.call) or get_last_name(declaration.call)
            value: Expr = ("call", "", ("fn", function))
            suite.scope.bindings[name] = Stmt("assign", statement.start, statement.end, value, ("name", name))

    def _visit_callback(self, call: Expr, callback: Definition, statement: Stmt, suite: SuiteContext) -> bool:
        """Visit a `callback` that declares tests, as in `rows.forEach(row => it(...))`. Return False for any other."""
        if not self._may_declare_tests(callback):
            return False
        callee = get_callee(call)
        loops: list[Parametrization] = []
        if callee[KIND] == "attr" and callee[LABEL] in self.framework.get_words("iteration_methods"):
            loops.append(("loop", get_operand(callee), _get_parameter_targets(callback)[:1] or [MISSING]))
        self.suite_header_ranges.append((statement.start, callback.start + 1))
        self._visit_loop_body(callback.body, suite, loops)
        return True


def _build_delegating_function(arguments: list[Expr], start: int, end: int) -> Definition:
    """`arguments` follow the title of a test: optional options, the name of the body, and the body's arguments."""
    match arguments[1:] if arguments and arguments[0][KIND] == "map" else arguments:
        case [callee, *forwarded]:
            call = make_expression("call", "", [callee, TEST_CONTEXT, *forwarded])
            return build_synthetic_function([Stmt("return", start, end, call)], start, end)
    return build_synthetic_function([], start, end)


def _get_parameter_targets(function: Definition) -> list[Expr]:
    return [target for target, _ in function.signature.parameters]


def _get_title_text(title: Expr) -> str:
    return join_string_literals(title) or get_last_name(title)


def _rebind_tests(tests_by_name: dict[str, list[CollectedTest]], name: str, new_tests: list[CollectedTest]) -> None:
    """Bind `name` to `new_tests`, which shadows the tests that it was bound to."""
    for test in tests_by_name.get(name, ()):
        reason = f"a later `{name}` replaces it" if new_tests else f"`{name}` is undone"
        test.suite = test.suite.create_child(uncollected_reason=reason)
    tests_by_name[name] = new_tests


def _get_unbound_names(statement: Stmt) -> list[str]:
    """Return the names that `statement` deletes, overwrites with a scalar, or excludes from collection."""
    target, value = statement.target, statement.value
    if statement.kind == "assign" and value[KIND] in SCALAR_KINDS:
        disables_test = target[KIND] == "attr" and target[LABEL] == "__test__" and not value[LABEL]
        return [get_last_name(get_operand(target) if disables_test else target)]
    if value[LABEL] != "delete_statement":
        return []
    return [node[LABEL] for node in walk_expression(value) if node[KIND] == "name"]
