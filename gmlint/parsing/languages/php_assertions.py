"""Lowers the call chains of Pest, PHPUnit and the PHP mock libraries to assertions and stubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import KIND, LABEL, MISSING, SELF, Expr, get_arguments, get_last_name, make_expression
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.desugaring import build_call
from gmlint.parsing.languages.fluent_api import (
    AT_LEAST_ONCE,
    NEVER,
    ONCE,
    TWICE,
    build_any_item,
    build_call_assertion,
    build_chain,
    build_matcher_assertion,
    build_matcher_definition,
    build_sequence_expression,
    build_stub,
    call_if_function,
    limit_expression_size,
    make_synthetic_name,
    split_chain,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.parsing.languages.fluent_api import CallCount, ChainLink


#: The subject in a custom Pest expectation, and the value of `$this` there.
VALUE: Expr = ("name", "value")
EXPECTATION = build_call("expect", VALUE)
# No release is close to this major version, so a test that requires a later one never runs.
_MAX_PLAUSIBLE_VERSION = 15
_CALL_COUNTS = {
    "never": NEVER,
    "once": ONCE,
    "twice": TWICE,
    "atLeastOnce": AT_LEAST_ONCE,
    "shouldNotReceive": NEVER,
    "shouldNotHaveReceived": NEVER,
    "shouldHaveReceived": AT_LEAST_ONCE,
    "shouldBeCalled": AT_LEAST_ONCE,
    "shouldHaveBeenCalled": AT_LEAST_ONCE,
    "shouldBeCalledOnce": ONCE,
    "shouldNotBeCalled": NEVER,
    "shouldNotHaveBeenCalled": NEVER,
}
_COUNT_OPERATORS = {"exactly": "==", "times": "==", "shouldBeCalledTimes": "==", "atLeast": ">=", "atMost": "<="}
_TYPE_ALIASES = {"integer": "int", "boolean": "bool", "double": "float"}
#: The methods with which Mockery and PHPUnit begin to configure a mock.
_MOCK_METHODS = (
    "shouldReceive", "shouldNotReceive", "shouldHaveReceived", "shouldNotHaveReceived", "expects", "allows", "method",
)  # fmt: skip


def lower_fluent_statement(statement: Stmt) -> list[Stmt]:
    """Split `statement` into one statement for each assertion or stub in its call chain."""
    if statement.kind != "expr":
        return [statement]
    root, links = split_chain(statement.value)
    if not links:
        return [statement]
    name, arguments = links[0] if root == MISSING else ("", None)
    match name, arguments or ():
        case "dataset", [("str", _) as title, dataset, *_]:
            variable = make_synthetic_name("dataset", title)
            return [Stmt("assign", statement.start, statement.end, _resolve_dataset(dataset), variable), statement]
        case "expect", [] if definition := _lower_custom_expectation(links):
            return [definition]
        case "it" | "test" | "describe" | "beforeEach", _:
            values = [_lower_pest_declaration(links, statement)]
        case "expect", [subject, *_]:
            values = _lower_expectations(subject, links[1:])
        case _:
            values = _lower_assert_chain(root, links) or _lower_mock_chain(root, links)
    return [Stmt("expr", statement.start, statement.end, value) for value in values] or [statement]


def lower_version_compare(call: Expr) -> Expr:
    """Lower `version_compare(PHP_VERSION, '8.1', '<')` to a numeric comparison. Return any other `call` unchanged."""
    match call:
        case ("call", _, _, actual, ("str", version), ("str", "<" | "<=" | ">" | ">=" as operator)):
            parts = [*version.split("."), "0", "0"][:3]
            is_version_test = get_last_name(call) == "version_compare" and get_last_name(actual) == "PHP_VERSION"
            if is_version_test and all(part.isdecimal() and len(part) < 3 for part in parts):
                version_id = int("".join(part.zfill(2) for part in parts))
                return ("op", operator, ("name", "PHP_VERSION_ID"), ("num", version_id))
    return call


def lower_anonymous_subclass(anonymous_class: Expr, base_instance: Expr, data: bytes) -> Expr:
    """Lower `anonymous_class` to `base_instance`, with a stub for each method that does not call its parent."""
    instance = limit_expression_size(base_instance)
    definition: Definition = anonymous_class[LABEL]
    methods = [statement.definition for statement in definition.body if statement.definition]
    stubs = [
        build_stub(instance, ("str", method.name))
        for method in methods
        if data.find(b"parent::", method.start, method.end) < 0
    ]
    return build_sequence_expression(make_expression("tuple", "", [anonymous_class, *stubs]), instance)


def lower_version_requirement(decorator: Expr) -> Expr:
    """Replace a `decorator` that requires a PHP version that does not exist with an unconditional skip."""
    match get_arguments(decorator):
        case (("str", requirement), *_):
            name = get_last_name(decorator)
            if name == "RequiresPhp" or (name == "requires" and requirement.startswith("PHP ")):
                major = requirement.lstrip("PH >=^~").partition(".")[0]
                if major.isdecimal() and float(major) > _MAX_PLAUSIBLE_VERSION:
                    return ("name", "skip")
    return decorator


def _lower_custom_expectation(links: Sequence[ChainLink]) -> Stmt | None:
    """Lower `expect()->extend('name', function () {...})`."""
    arguments = dict(links).get("extend")
    if not arguments or arguments[-1][KIND] != "fn":
        return None
    callback: Definition = arguments[-1][LABEL]
    return build_matcher_definition(arguments[0], callback, VALUE, lambda: callback.body)


def _lower_assert_chain(root: Expr, links: Sequence[ChainLink]) -> list[Expr]:
    """Lower `assertInternalType`, or consecutive assertions on a response. Return nothing for any other chain."""
    name, arguments = links[-1]
    if name == "assertInternalType" and arguments:
        type_name, *other_arguments = arguments
        if type_name[KIND] == "str":
            type_name = ("str", _TYPE_ALIASES.get(type_name[LABEL], type_name[LABEL]))
        return [build_chain(root, [*links[:-1], (name, [type_name, *other_arguments])])]
    is_assertion = [name.startswith("assert") for name, _ in links]
    if len(links) > 2 and all(is_assertion[-2:]):
        # Each assertion on a response returns that response.
        index = is_assertion.index(True)
        response = limit_expression_size(build_chain(root, links[:index]))
        return [build_chain(response, [link]) for link in links[index:]]
    return []


def _resolve_dataset(dataset: Expr) -> Expr:
    if dataset[KIND] == "str":
        return make_synthetic_name("dataset", dataset)
    return call_if_function(dataset)


def _lower_pest_declaration(links: Sequence[ChainLink], statement: Stmt) -> Expr:
    """Move the modifiers that act at run time into the callback, and resolve the dataset of `with`."""
    (name, arguments), *modifiers = links
    prologue, static_modifiers = _partition_modifiers(modifiers, is_hook=name == "beforeEach")
    if not prologue:
        return build_chain(MISSING, [(name, arguments), *static_modifiers])
    if name == "describe":
        return build_chain(MISSING, links)
    return build_chain(MISSING, [(name, _prepend_to_callback(arguments or (), prologue, statement)), *static_modifiers])


def _partition_modifiers(modifiers: Sequence[ChainLink], is_hook: bool) -> tuple[list[ChainLink], list[ChainLink]]:
    """Return the calls on `$this` that the run-time `modifiers` are equivalent to, and the remaining modifiers."""
    prologue: list[ChainLink] = []
    static_modifiers: list[ChainLink] = []
    for name, arguments in modifiers:
        if name == "throws" and arguments:
            prologue += [
                ("expectExceptionMessage" if argument[KIND] == "str" else "expectException", [argument])
                for argument in arguments[:2]
            ]
        elif name == "skip" and (is_hook or (arguments and arguments[0][KIND] == "fn")):
            prologue.append((name, [call_if_function(argument) for argument in arguments or ()]))
        else:
            static_modifiers.append(
                (name, [_resolve_dataset(arguments[0])] if name == "with" and arguments else arguments)
            )
    return prologue, static_modifiers


def _prepend_to_callback(arguments: Sequence[Expr], prologue: Sequence[ChainLink], statement: Stmt) -> list[Expr]:
    """Return `arguments` with a callback that starts with the calls in `prologue`, located at `statement`."""
    callback: Definition | None = next((argument[LABEL] for argument in arguments if argument[KIND] == "fn"), None)
    calls = [Stmt("expr", statement.start, statement.end, build_chain(SELF, [link])) for link in prologue]
    new_callback = Definition(
        "",
        statement.start,
        statement.end,
        lambda: callback.signature if callback else Signature(),
        lambda range_filter: [*calls, *(callback.body if callback else ())],
    )
    return [*[argument for argument in arguments if argument[KIND] != "fn"], ("fn", new_callback)]


def _is_pest_matcher(name: str) -> bool:
    return name in ("each", "sequence", "scoped") or (name[:2] == "to" and name[2:3].isupper() and name != "toArray")


def _lower_expectations(root_subject: Expr, links: Sequence[ChainLink]) -> list[Expr]:
    """Return an assertion for each matcher in the `links` that follow `expect(root_subject)`."""
    assertions = []
    subject = root_subject = limit_expression_size(root_subject)
    negated = False
    for name, arguments in links:
        if name == "and" and arguments:
            subject = root_subject = limit_expression_size(arguments[0])
        elif name == "not":
            negated = True
        elif name == "each" and not arguments:
            subject = root_subject = build_any_item(subject)
        elif name == "json":
            subject = root_subject = build_call("json_decode", subject)
        elif _is_pest_matcher(name):
            if name == "toContain" and arguments:
                assertions += [build_matcher_assertion(subject, name, [argument], negated) for argument in arguments]
            else:
                assertions.append(build_matcher_assertion(subject, name, arguments, negated))
            subject, negated = root_subject, False
        else:
            subject = build_chain(subject, [(name, arguments)])
    return assertions


def _lower_mock_chain(root: Expr, links: Sequence[ChainLink]) -> list[Expr]:
    index = next((index for index, (name, arguments) in enumerate(links) if arguments and name in _MOCK_METHODS), 0)
    if not index:
        return _lower_prophecy(root, links)
    calls_original = any(name == "passthru" for name, _ in links)
    return _lower_mock_expectation(build_chain(root, links[:index]), links[index:], calls_original)


def _lower_prophecy(root: Expr, links: Sequence[ChainLink]) -> list[Expr]:
    """Lower `$mock->send(1)->shouldBeCalled()`."""
    index = next(
        (index for index, (name, _) in enumerate(links) if name.startswith("should") and name in _CALL_COUNTS), 0
    )
    if index < 2 or not (call_count := _parse_call_count(links[index:])):
        return []
    method_name, arguments = links[index - 1]
    return [build_call_assertion(build_chain(root, links[: index - 1]), ("str", method_name), arguments, call_count)]


def _lower_mock_expectation(mock: Expr, links: Sequence[ChainLink], calls_original: bool) -> list[Expr]:
    """Lower the `links` of a Mockery or PHPUnit `mock`, which start with one of `_MOCK_METHODS`."""
    (opener, _), *modifiers = links
    return_values = [value for name, values in modifiers if name.startswith(("will", "and")) for value in values or ()]
    if opener == "method" and not return_values:
        return []
    method, arguments, call_count = _parse_expected_call(links)
    lowered = [build_call_assertion(mock, method, arguments, call_count)] if call_count else []
    if "HaveReceived" not in opener and not calls_original:
        lowered.append(build_stub(limit_expression_size(mock), method, *return_values))
    return lowered


def _parse_expected_call(links: Sequence[ChainLink]) -> tuple[Expr, list[Expr], CallCount | None]:
    """Return the method, the arguments and the call count that `links` configure."""
    (opener, opener_arguments), arguments_by_name = links[0], dict(links)
    first_argument = opener_arguments[0] if opener_arguments else MISSING
    method = (arguments_by_name.get("method") or [first_argument])[0]
    count_links = list(links)
    if opener == "expects":
        # PHPUnit's `expects` takes the call count. Mockery's takes the method name, and implies one call.
        _, argument_links = split_chain(first_argument)
        count_links += argument_links[-1:] if "method" in arguments_by_name else [("once", None)]
    arguments = [
        *map(_unwrap_equality_constraint, arguments_by_name.get("with") or arguments_by_name.get("withArgs") or ())
    ]
    # A stub with expected arguments rejects any others, whatever its call count.
    default_count = AT_LEAST_ONCE if arguments and opener in ("expects", "method") else None
    return method, arguments, _parse_call_count(count_links) or default_count


def _unwrap_equality_constraint(argument: Expr) -> Expr:
    match argument:
        case ("call", _, _, expected, *_) if get_last_name(argument) in ("equalTo", "identicalTo"):
            return expected
    return argument


def _parse_call_count(links: Sequence[ChainLink]) -> CallCount | None:
    call_count, operator = None, ""
    for name, arguments in links:
        if name in _COUNT_OPERATORS and arguments:
            return operator or _COUNT_OPERATORS[name], arguments[0]
        if name in _COUNT_OPERATORS:
            operator = _COUNT_OPERATORS[name]
        elif name in _CALL_COUNTS:
            default_operator, count = _CALL_COUNTS[name]
            call_count = operator or default_operator, count
    return call_count
