"""Lowers the call chains of NUnit, xUnit, FluentAssertions and the C# mock libraries to assertions and stubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.ir.expressions import (
    KIND,
    LABEL,
    MISSING,
    TRUE,
    Expr,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_operand,
    get_positional_arguments,
)
from gmlint.ir.statements import Definition, Stmt, walk_all_expressions
from gmlint.parsing.desugaring import build_call, build_tuple_if_many
from gmlint.parsing.languages.fluent_api import (
    AT_LEAST_ONCE,
    NEVER,
    ONCE,
    TWICE,
    build_any_item,
    build_call_assertion,
    build_chain,
    build_condition_assertion,
    build_matcher_assertion,
    build_sequence_expression,
    build_stub,
    limit_expression_size,
    split_chain,
)

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gmlint.parsing.languages.fluent_api import CallCount, ChainLink


_FIRST_INDEX: Expr = ("num", 0)
_CONSTRAINT_ROOTS = ("Is", "Has", "Does", "Contains", "Throws")
_CONSTRAINT_PROPERTIES = ("Count", "Length", "Message", "InnerException")
_CONSTRAINT_MODIFIERS = (
    "Within", "Percent", "Ulps", "IgnoreCase", "Using", "After", "AsCollection", "By", "Items", "PollEvery",
    "Days", "Hours", "Minutes", "Seconds", "Milliseconds", "MilliSeconds", "Ticks",
)  # fmt: skip
_MOQ_CALL_COUNTS: dict[str, CallCount] = {
    "Never": NEVER,
    "Once": ONCE,
    "AtLeastOnce": AT_LEAST_ONCE,
    "AtMostOnce": ("<=", ("num", 1)),
}
_MOQ_COUNT_OPERATORS = {"Exactly": "==", "AtLeast": ">=", "AtMost": "<="}
_FAKEITEASY_CALL_COUNTS = {
    "MustHaveHappened": AT_LEAST_ONCE,
    "MustHaveHappenedOnceExactly": ONCE,
    "MustHaveHappenedTwiceExactly": TWICE,
    "MustNotHaveHappened": NEVER,
}
_PRECISION_WORDS = ("precision", "digit", "decimal", "places")


def lower_fluent_call(call: Expr) -> Expr:
    """Lower the method `call` to the assertions or stubs that it represents, or return it unchanged."""
    callee = get_callee(call)
    name, receiver = callee[LABEL], get_operand(callee)
    if handler := _METHOD_HANDLERS.get(name):
        return handler(receiver, name, call) or call
    match receiver:
        case ("call", _, ("attr", verifier, mock), *_) if verifier.startswith(("Received", "DidNotRec")):
            # NSubstitute's `mock.Received(2).Send(1)`.
            counts = get_positional_arguments(receiver)
            call_count = NEVER if verifier.startswith("DidNot") else ("==", counts[0]) if counts else AT_LEAST_ONCE
            arguments = () if verifier.endswith("AnyArgs") else get_positional_arguments(call)
            return build_call_assertion(mock, ("str", name), arguments, call_count)
    return call


def resolve_chain_continuation(receiver: Expr, member_name: str) -> Expr | None:
    """Return the value of the member `And`, `Which` or `Subject` of `receiver`, if that is a fluent assertion."""
    _, links = split_chain(get_operand(receiver) if receiver[KIND] == "await" else receiver)
    names = [name for name, _ in links]
    if names[:1] in (["+throws"], ["+throwsAsync"]):
        return receiver
    if member_name == "And" or "Should" not in names:
        return None
    member = receiver
    while member[KIND] != "attr" or member[LABEL] != "Should":
        if not get_children(member):
            # A `Should()` without a receiver has no subject.
            return None
        member = get_operand(member)
    subject = limit_expression_size(get_operand(member))
    return build_sequence_expression(
        receiver, ("index", "", subject, _FIRST_INDEX) if names[-1] == "ContainSingle" else subject
    )


def _unwrap_keyword(argument: Expr) -> Expr:
    return get_operand(argument) if argument[KIND] == "kw" else argument


def _lower_assert_that(receiver: Expr, name: str, call: Expr) -> Expr | None:
    arguments = get_positional_arguments(call)
    if len(arguments) < 2 or get_last_name(receiver) != "Assert":
        return None
    root, links = split_chain(arguments[1])
    if root != MISSING or len(links) < 2:
        return None
    (constraint_root, _), *links = links
    if constraint_root not in _CONSTRAINT_ROOTS:
        return None
    subject = limit_expression_size(arguments[0])
    if constraint_root == "Throws":
        return _lower_throws_constraint(subject, links)
    if ("Or", None) in links:
        index = links.index(("Or", None))
        left, right = build_chain(MISSING, links[:index]), build_chain(MISSING, links[index + 1 :])
        return build_matcher_assertion(subject, "+fits", [("op", "or", left, right)])
    return build_tuple_if_many(_lower_constraints(subject, links))


def _lower_throws_constraint(action: Expr, links: Sequence[ChainLink]) -> Expr:
    if [name for name, _ in links[:2]] in (["Exception", "TypeOf"], ["Exception", "InstanceOf"]):
        links = links[1:]
    (name, arguments), *constraints = links
    if name == "Nothing":
        return build_call("+succeeds", action)
    error_type: Expr = _unwrap_keyword(arguments[0]) if arguments else ("name", name)
    error = build_call("+throws", action, ("kw", "type", error_type))
    return build_tuple_if_many(_lower_constraints(error, constraints) or [error])


def _lower_constraints(root_subject: Expr, links: Sequence[ChainLink]) -> list[Expr]:
    """Return an assertion on `root_subject`, or on a part of it, for each NUnit constraint in `links`."""
    constraints: list[tuple[Expr, str, list[Expr], bool]] = []
    subject, negated = root_subject, False
    for name, arguments in links:
        if name in ("Not", "No"):
            negated = not negated
        elif name in _CONSTRAINT_PROPERTIES or (name == "Property" and arguments):
            subject = ("index", "", subject, arguments[0]) if arguments else ("attr", name, subject)
        elif name in ("All", "Some", "None"):
            subject, negated = build_any_item(subject), negated != (name == "None")
        elif name in ("Exactly", "One"):
            constraints.append((("attr", "Count", subject), "EqualTo", list(arguments or [("num", 1)]), False))
            subject = build_any_item(subject)
        elif constraints and name in _CONSTRAINT_MODIFIERS:
            _, _, previous_arguments, _ = constraints[-1]
            previous_arguments.append(("kw", name, arguments[0] if arguments else TRUE))
        elif name not in ("And", "With"):
            constraints.append((subject, name, list(arguments or ()), negated))
            subject, negated = root_subject, False
    return [
        build_matcher_assertion(subject, _get_matcher_name(name, arguments), arguments, negated)
        for subject, name, arguments, negated in constraints
    ]


def _get_matcher_name(constraint_name: str, arguments: Sequence[Expr]) -> str:
    modifiers = [argument[LABEL] for argument in arguments if argument[KIND] == "kw"]
    return "NearInPercent" if "Percent" in modifiers else "Near" if "Within" in modifiers else constraint_name


def _lower_assert_equal(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """In xUnit, an integer third argument is a number of decimal digits, and any other number is a tolerance."""
    arguments = get_arguments(call)
    if len(arguments) < 3 or get_last_name(receiver) != "Assert":
        return None
    expected, actual, option, *_ = arguments
    option_name = (option[LABEL] if option[KIND] == "kw" else get_last_name(option)).lower()
    is_number = option[KIND] == "num"
    if (is_number and isinstance(option[LABEL], int)) or any(word in option_name for word in _PRECISION_WORDS):
        return build_call("+rounded", expected, actual, _unwrap_keyword(option))
    if is_number or option_name.startswith(("tol", "eps", "delta")) or "tolerance" in option_name:
        return build_call("+near", expected, actual, _unwrap_keyword(option))
    return None


def _lower_returning_assertion(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """Lower an xUnit assertion that returns its subject, or the subject's only item."""
    arguments = get_positional_arguments(call)
    if get_last_name(receiver) != "Assert" or len(arguments) != 1:
        return None
    assertion = build_chain(arguments[0], [("+" + name, get_arguments(call)[1:])])
    return ("index", "", assertion, _FIRST_INDEX) if name == "Single" else assertion


def _lower_collection_assertion(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """`Assert.Collection` takes one inspector for each item, and `Assert.All` one for all items."""
    arguments = get_positional_arguments(call)
    if get_last_name(receiver) != "Assert" or not arguments:
        return None
    collection, inspectors = limit_expression_size(arguments[0]), arguments[1:]
    if name == "All":
        return build_chain(collection, [("ForEach", inspectors)])
    inspections: list[Expr] = [
        ("call", "", inspector, ("index", "", collection, ("num", index))) for index, inspector in enumerate(inspectors)
    ]
    return build_tuple_if_many(
        [build_matcher_assertion(collection, "HaveCount", [("num", len(inspectors))]), *inspections]
    )


def _get_should_subject(receiver: Expr) -> Expr | None:
    match receiver:
        case ("call", _, ("attr", "Should", subject), *_):
            return subject
    return None


def _lower_should_throw(receiver: Expr, name: str, call: Expr) -> Expr | None:
    if not (action := _get_should_subject(receiver)):
        return None
    if get_last_name(action) in ("Invoking", "Awaiting") and (arguments := get_arguments(action)):
        action = arguments[0]
    function_name = "+succeeds" if name.startswith("Not") else "+throws"
    return build_call(function_name + "Async" * name.endswith("Async"), action, *get_arguments(call))


def _lower_be_equivalent_to(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """Lower `BeEquivalentTo(x, options => options.Excluding(y => y.Id))`."""
    match get_arguments(call):
        case (expected, ("fn", options), *_) if options.body:
            _, links = split_chain(options.body[0].value)
            members = [
                _parse_member_lambda(arguments[0]) for option, arguments in links if option == "Excluding" and arguments
            ]
            if excluded_names := [member_name for _, member_name, _ in filter(None, members)]:
                return build_chain(receiver, [("+excluding", [expected, ("list", "", *excluded_names)])])
    return None


def _lower_all_items_assertion(receiver: Expr, name: str, call: Expr) -> Expr | None:
    collection, arguments = _get_should_subject(receiver), get_arguments(call)
    if not collection or not arguments:
        return None
    if name == "OnlyContain":
        return build_condition_assertion(build_chain(collection, [("All", arguments[:1])]))
    return build_chain(collection, [("ForEach", arguments[:1])])


def _lower_task_run(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """Many types have a `Run` method, but only `Task.Run` continues after the test returns."""
    if receiver == ("name", "Task") and _has_asserting_callback(call):
        return build_chain(receiver, [("RunLater", get_arguments(call))])
    return None


def _has_asserting_callback(call: Expr) -> bool:
    callbacks: list[Definition] = [argument[LABEL] for argument in get_arguments(call) if argument[KIND] == "fn"]
    return any(
        expression[LABEL] in ("Assert", "Should", "+expect")
        for callback in callbacks
        for expression in walk_all_expressions(callback.body)
    )


def _lower_with_message(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """In the pattern of `WithMessage`, `*` matches any text."""
    match get_arguments(call):
        case (("str", pattern), *_) if "*" in pattern:
            return build_chain(receiver, [("+mentions", [("str", text)]) for text in pattern.split("*") if text])
    return None


def _parse_member_lambda(function: Expr) -> tuple[Expr, Expr, Sequence[Expr]] | None:
    """Return the receiver, the member name and the arguments in a `function` such as `m => m.Send(1)`."""
    body: list[Stmt] = function[LABEL].body if function[KIND] == "fn" else []
    value = body[0].value if len(body) == 1 else MISSING
    match value:
        case ("call", _, ("attr", name, receiver), *_):
            return receiver, ("str", name), get_positional_arguments(value)
        case ("attr", name, receiver):
            return receiver, ("str", name), []
    return None


def _parse_lambda_argument(call: Expr) -> tuple[Expr, Expr, Sequence[Expr]] | None:
    arguments = get_arguments(call)
    return _parse_member_lambda(arguments[0]) if arguments else None


def _lower_moq_verify(receiver: Expr, name: str, call: Expr) -> Expr | None:
    if not (invocation := _parse_lambda_argument(call)):
        return None
    _, method, arguments = invocation
    call_count = AT_LEAST_ONCE
    for times in map(_unwrap_keyword, get_arguments(call)[1:]):
        times_name = get_last_name(times)
        if times_name in _MOQ_COUNT_OPERATORS and (counts := get_arguments(times)):
            call_count = _MOQ_COUNT_OPERATORS[times_name], counts[0]
        elif times[KIND] not in ("str", "text"):
            call_count = _MOQ_CALL_COUNTS.get(times_name, ("==", times))
    return build_call_assertion(receiver, method, arguments, call_count)


def _lower_moq_setup(receiver: Expr, name: str, call: Expr) -> Expr | None:
    if not (invocation := _parse_lambda_argument(call)):
        return None
    _, method, arguments = invocation
    return build_stub(("attr", "Object", receiver), method, *arguments)


def _lower_nsubstitute_returns(receiver: Expr, name: str, call: Expr) -> Expr | None:
    """Lower `mock.Method().Returns(1)` or `mock.Property.Returns(1)`."""
    match get_callee(receiver) if receiver[KIND] == "call" else receiver:
        case ("attr", member_name, mock) if mock[KIND] in ("name", "attr"):
            return build_stub(mock, ("str", member_name), *get_arguments(receiver), *get_arguments(call))
    return None


def _lower_fakeiteasy_assertion(receiver: Expr, name: str, call: Expr) -> Expr | None:
    if get_last_name(receiver) != "CallTo" or not (invocation := _parse_lambda_argument(receiver)):
        return None
    counts = get_arguments(call)
    return build_call_assertion(*invocation, ("==", counts[0]) if counts else _FAKEITEASY_CALL_COUNTS[name])


#: Maps a method name to a handler of the receiver, the name and the call, which returns None if it does not apply.
_METHOD_HANDLERS: dict[str, Callable[[Expr, str, Expr], Expr | None]] = {
    **dict.fromkeys(["That", "ThatAsync"], _lower_assert_that),
    "Equal": _lower_assert_equal,
    **dict.fromkeys(["Single", "IsType", "IsAssignableFrom"], _lower_returning_assertion),
    **dict.fromkeys(["Collection", "All"], _lower_collection_assertion),
    **{
        name + suffix: _lower_should_throw for name in ("Throw", "ThrowExactly", "NotThrow") for suffix in ("", "Async")
    },
    "WithMessage": _lower_with_message,
    "Run": _lower_task_run,
    "BeEquivalentTo": _lower_be_equivalent_to,
    **dict.fromkeys(["OnlyContain", "AllSatisfy"], _lower_all_items_assertion),
    **dict.fromkeys(["Verify", "VerifyGet"], _lower_moq_verify),
    **dict.fromkeys(["Setup", "SetupGet", "SetupSequence"], _lower_moq_setup),
    "Returns": _lower_nsubstitute_returns,
    **dict.fromkeys(_FAKEITEASY_CALL_COUNTS, _lower_fakeiteasy_assertion),
}
