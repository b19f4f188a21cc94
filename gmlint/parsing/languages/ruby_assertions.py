"""Lowers the call chains of RSpec, minitest and Mocha to assertions and stubs."""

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
    get_dotted_name,
    get_last_name,
    get_operand,
)
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.desugaring import build_call, build_pair, build_tuple_if_many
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
    build_matcher_definition,
    build_sequence_expression,
    build_stub,
    call_if_function,
    limit_expression_size,
    make_synthetic_name,
    split_chain,
)
from gmlint.parsing.languages.shared_handlers import build_call_expression

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gmlint.parsing.languages.fluent_api import CallCount, ChainLink


SUBJECT: Expr = ("name", "subject")
#: Maps each RSpec method that applies a matcher to whether it negates it.
_IS_NEGATED_BY_VERB = {"to": False, "not_to": True, "to_not": True, "should": False, "should_not": True}
#: The minitest assertions that name a method with a symbol.
_SYMBOL_ASSERTIONS = {
    f"{verb}_{kind}" for verb in ("assert", "refute", "assert_not") for kind in ("operator", "predicate")
}
_CALL_COUNTS: dict[str, CallCount] = {
    "at_least_once": AT_LEAST_ONCE,
    "never": NEVER,
    "once": ONCE,
    "twice": TWICE,
    "thrice": ("==", ("num", 3)),
}
_COUNT_OPERATORS = {"exactly": "==", "times": "==", "at_least": ">=", "at_most": "<="}
_DOUBLE_FACTORIES = ("double", "instance_double", "class_double", "object_double")
_PASSTHROUGH_METHODS = ("and_call_original", "and_wrap_original")
_RAISE_MATCHERS = ("raise_error", "raise_exception")
#: Matchers that make a separate assertion for each argument.
_VARIADIC_MATCHERS = ("include", "respond_to")


def lower_fluent_call(receiver: Expr, name: str, arguments: Sequence[Expr]) -> Expr | None:
    """Lower `receiver.name(arguments)` to the assertions or stubs that it represents, or return None."""
    if name.startswith(("must_", "wont_")):
        return _lower_minitest_expectation(receiver, name, arguments)
    if not arguments:
        return None
    if name in _IS_NEGATED_BY_VERB:
        return _lower_rspec_expectation(receiver, name, arguments)
    if name in _SYMBOL_ASSERTIONS and len(arguments) > 1 and arguments[1][KIND] == "str":
        subject, symbol, *operands = arguments
        condition = build_symbol_call(subject, symbol[LABEL], operands[:1] if name.endswith("operator") else ())
        return build_condition_assertion(condition, negated=name not in ("assert_operator", "assert_predicate"))
    if name == "assert_response":
        return _build_status_assertion(("name", "response"), arguments[0], negated=False)
    if receiver == MISSING:
        return _lower_double(name, arguments) if name in _DOUBLE_FACTORIES else None
    if name == "expect":
        return _lower_minitest_mock(receiver, arguments)
    return build_stub(receiver, *arguments) if name == "stub" else None


def _split_opener(receiver: Expr) -> tuple[str, Expr]:
    """Split a `receiver` such as `expect(x)` into the function name and its argument. Otherwise the name is empty."""
    match receiver:
        case ("call", _, ("name", name), subject, *_):
            return name, subject
    return "", receiver


def _lower_minitest_expectation(receiver: Expr, name: str, arguments: Sequence[Expr]) -> Expr:
    opener, argument = _split_opener(receiver)
    subject = argument if opener in ("_", "value", "expect") else receiver
    verb, _, matcher = name.partition("_")
    negated = verb == "wont"
    if matcher == "raise":
        return build_call("assert_raises", *arguments, subject)
    if matcher == "be" and arguments and arguments[0][KIND] == "str":
        return build_condition_assertion(build_symbol_call(subject, arguments[0][LABEL], arguments[1:]), negated)
    return build_matcher_assertion(subject, matcher, _convert_keywords_to_hash(arguments), negated)


def _lower_minitest_mock(mock: Expr, arguments: Sequence[Expr]) -> Expr | None:
    """Lower `mock.expect(:name, return_value, [arguments])`."""
    match arguments:
        case [("str", _) as method, _, *options]:
            expected_arguments = get_children(options[0]) if options and options[0][KIND] == "list" else ()
            assertion = build_call_assertion(mock, method, expected_arguments, ONCE)
            return build_tuple_if_many([assertion, *_call_blocks(options)])
    return None


def _lower_double(factory: str, arguments: Sequence[Expr]) -> Expr | None:
    """Each keyword argument of `double(name: value)` stubs a method."""
    stubs = [
        build_stub(build_call(factory), ("str", argument[LABEL])) for argument in arguments if argument[KIND] == "kw"
    ]
    return build_sequence_expression(("tuple", "", *stubs), build_call(factory, *arguments)) if stubs else None


def _lower_rspec_expectation(receiver: Expr, verb: str, arguments: Sequence[Expr]) -> Expr | None:
    matcher, *other_arguments = arguments
    if matcher[KIND] in ("str", "text"):
        return None
    opener, subject = _split_opener(receiver)
    if verb.startswith("should"):
        subject = SUBJECT if receiver == MISSING else receiver
    elif not opener.startswith(("expect", "allow")):
        return None
    # A `do` block binds to the verb, but RSpec forwards it to the matcher.
    blocks = [argument for argument in other_arguments if argument[KIND] == "fn"]
    if opener.startswith("allow"):
        _, links = split_chain(matcher)
        return build_tuple_if_many(_lower_stubs(subject, links, blocks) or [("list", "", *arguments)])
    return build_tuple_if_many(
        _lower_matcher(limit_expression_size(subject), matcher, blocks, _IS_NEGATED_BY_VERB[verb])
    )


def lower_mocha_call(call: Expr) -> Expr:
    """Lower `x.expects(:a).with(1).once` or `x.stubs(:a).returns(1)`. Return any other `call` unchanged."""
    root, links = split_chain(call)
    index = next(
        (index for index, (name, arguments) in enumerate(links) if name in ("expects", "stubs") and arguments), 0
    )
    if not index:
        return call
    mock = limit_expression_size(
        build_chain(root, [(name, arguments) for name, arguments in links[:index] if name != "any_instance"])
    )
    links = links[index:]
    (verb, arguments), stubs = links[0], _lower_stubs(mock, links, ())
    if verb == "stubs" or not arguments:
        return build_tuple_if_many(stubs or [call])
    assertion = build_call_assertion(mock, arguments[0], dict(links).get("with"), _parse_call_count(links))
    return build_tuple_if_many([assertion, *stubs])


def _build_status_assertion(response: Expr, expected: Expr, negated: bool) -> Expr:
    """`expected` is an HTTP status code, the name of one, or the name of a class of codes."""
    # Imported here because few files need it.
    from http import HTTPStatus

    if expected[KIND] == "str" and (status := HTTPStatus.__members__.get(expected[LABEL].upper())):
        expected = ("num", status.value)
    elif expected in (("str", "success"), ("str", "successful")):
        return build_matcher_assertion(response, "be_successful", (), negated)
    return build_matcher_assertion(("attr", "status", response), "eq", [expected], negated)


def lower_spec_definition(call: Expr, start: int, end: int) -> list[Stmt]:
    """Return the binding that `call` creates, if it is `shared_examples` or `RSpec::Matchers.define`."""
    match call:
        case ("call", _, callee, ("str", _) as title, *_, ("fn", _) as block):
            name = get_last_name(call)
            if name.startswith("shared_examples"):
                variable = make_synthetic_name("examples", title)
                return [Stmt("assign", start, end, build_sequence_expression(MISSING, block), variable)]
            if name == "matcher" or get_dotted_name(callee).endswith("Matchers.define"):
                return _lower_custom_matcher(title, block[LABEL])
    return []


def _lower_custom_matcher(title: Expr, block: Definition) -> list[Stmt]:
    match next((statement.value for statement in block.body if get_last_name(statement.value) == "match"), MISSING):
        case (_, _, *_, ("fn", match_block)):
            parameters = match_block.signature.parameters
            subject: Expr = next((target for target, _ in parameters), ("name", "actual"))
            return [
                build_matcher_definition(title, block, subject, lambda: [*map(_assert_return_value, match_block.body)])
            ]
    return []


def _assert_return_value(statement: Stmt) -> Stmt:
    """Turn the `return` of a `match` block into an assertion, unless its value is already one."""
    _, links = split_chain(statement.value)
    if statement.kind != "return" or "+expect" in dict(links):
        return statement
    return Stmt("assert", statement.start, statement.end, statement.value)


def lower_shared_examples(call: Expr, described_class: Expr, start: int, end: int) -> Expr:
    """Lower `it_behaves_like` to one test that runs the shared examples, in a suite with the content of its block."""
    title, *arguments = get_arguments(call)
    block: Definition | None = arguments.pop()[LABEL] if arguments and arguments[-1][KIND] == "fn" else None

    def build_declaration(name: str, body: Sequence[Stmt]) -> Expr:
        return build_call(name, title, ("fn", Definition("", start, end, Signature, lambda range_filter: list(body))))

    # The examples may be defined in a file that is not analyzed, so the inclusion itself counts as an assertion.
    values: list[Expr] = [
        build_call_expression(make_synthetic_name("examples", title), *arguments),
        build_condition_assertion(build_call(get_callee(call)[LABEL], described_class, title)),
    ]
    test = build_declaration("it", [Stmt("expr", start, end, value) for value in values])
    return build_declaration("describe", [*block.body, Stmt("expr", start, end, test)]) if block else test


def lower_should_comparison(operator: str, left: Expr, right: Expr) -> Expr | None:
    """Lower the legacy syntax `x.should == 1`."""
    match left:
        case ("call", _, ("attr", "should" | "should_not" as verb, subject)):
            return build_matcher_assertion(subject, operator, [right], _IS_NEGATED_BY_VERB[verb])
    return None


def build_symbol_call(receiver: Expr, symbol: str, arguments: Sequence[Expr]) -> Expr:
    """Apply the method or operator that `symbol` names to `receiver`."""
    if arguments and not symbol[:1].isalpha():
        return ("op", symbol, receiver, arguments[0])
    return build_chain(receiver, [(symbol, arguments)])


def _convert_keywords_to_hash(arguments: Sequence[Expr]) -> list[Expr]:
    """A matcher such as `eq(a: 1)` receives a hash, not an option."""
    pairs = [
        build_pair(("str", argument[LABEL]), get_operand(argument)) for argument in arguments if argument[KIND] == "kw"
    ]
    positional = [argument for argument in arguments if argument[KIND] != "kw"]
    return [*positional, ("map", "", *pairs)] if pairs else positional


def _lower_matcher(subject: Expr, matcher: Expr, blocks: Sequence[Expr], negated: bool) -> list[Expr]:
    """Return the assertions and stubs of `expect(subject).to matcher`, where `matcher` may be compound."""
    match matcher:
        case ("op", operator, left, right) if left in (("name", "be"), build_call("be")):
            return [build_matcher_assertion(subject, operator, [right], negated)]
        case ("op", "&" | "|" as operator, left, right):
            matcher = build_chain(left, [("and" if operator == "&" else "or", [right])])
    root, links = split_chain(matcher)
    first_name, _ = links[0] if links else ("", None)
    if root != MISSING or not links or first_name[:1].isupper():
        return [build_matcher_assertion(subject, "+fits", [matcher], negated)]
    match matcher:
        case ("call", _, ("attr", "or", left), right, *_) if len(links) > 1:
            return [build_matcher_assertion(subject, "+fits", [("op", "or", left, right)], negated)]
        case ("call", _, ("attr", "and", left), right, *_) if len(links) > 1:
            return [*_lower_matcher(subject, left, (), negated), *_lower_matcher(subject, right, blocks, negated)]
    return _lower_message_expectation(subject, links, blocks, negated) or _lower_matcher_chain(
        subject, links, blocks, negated
    )


def _lower_message_expectation(
    mock: Expr, links: Sequence[ChainLink], blocks: Sequence[Expr], negated: bool
) -> list[Expr]:
    """Lower the matcher `receive` or `have_received`. Return nothing for any other."""
    (name, arguments), *modifiers = links
    if name not in ("receive", "have_received") or not arguments:
        return []
    method, *other_arguments = arguments
    expected_arguments = next((values for modifier, values in modifiers if modifier == "with"), None)
    assertion = build_call_assertion(
        mock, method, expected_arguments, NEVER if negated else _parse_call_count(modifiers)
    )
    if name == "receive":
        return [assertion, *_lower_stubs(mock, links, blocks)]
    return [assertion, *_call_blocks([*other_arguments, *blocks])]


def _lower_matcher_chain(
    subject: Expr, links: Sequence[ChainLink], blocks: Sequence[Expr], negated: bool
) -> list[Expr]:
    """Lower one matcher and the modifiers chained to it."""
    (name, arguments), *modifiers = links
    if name in _RAISE_MATCHERS:
        all_arguments = [value for _, values in links for value in values or ()]
        return [build_matcher_assertion(subject, name, [*all_arguments, *blocks], negated)]
    subject = call_if_function(subject)
    if name == "change" and arguments:
        return [subject, *_lower_change_matcher(arguments, modifiers, negated)]
    if name == "be_within" and arguments and modifiers:
        modifier, expected = modifiers[0]
        return [build_matcher_assertion(subject, "within_" + modifier, [*(expected or ()), *arguments], negated)]
    options: list[Expr] = [
        ("kw", modifier, build_tuple_if_many(values) if values else TRUE) for modifier, values in modifiers
    ]
    return _lower_matcher_call(subject, name, [*_convert_keywords_to_hash(arguments or ()), *blocks, *options], negated)


def _lower_matcher_call(subject: Expr, name: str, arguments: Sequence[Expr], negated: bool) -> list[Expr]:
    match name, arguments:
        case "have_attributes", [("map", _, *entries), *_] if not negated:
            return _lower_have_attributes(subject, entries)
        case "have_http_status", [status, *_]:
            return [_build_status_assertion(subject, status, negated)]
        case "satisfy", [*_, ("fn", _) as predicate]:
            return [build_condition_assertion(("call", "", predicate, subject), negated)]
        case "all", [item_matcher, *_] if not negated:
            return _lower_matcher(build_any_item(subject), item_matcher, (), negated=False)
    if name in _VARIADIC_MATCHERS and arguments:
        return [
            build_matcher_assertion(subject, name, [argument], negated)
            for argument in arguments
            if argument[KIND] != "kw"
        ]
    return [build_matcher_assertion(subject, name, arguments, negated)]


def _lower_have_attributes(subject: Expr, entries: Sequence[Expr]) -> list[Expr]:
    assertions = []
    for entry in entries:
        match entry:
            case ("pair", _, ("str", name), expected):
                assertions.append(build_matcher_assertion(build_symbol_call(subject, name, ()), "eq", [expected]))
    return assertions


def _parse_call_count(links: Sequence[ChainLink]) -> CallCount:
    for name, arguments in links:
        if name in _CALL_COUNTS:
            return _CALL_COUNTS[name]
        if name in _COUNT_OPERATORS and arguments:
            count = arguments[0]
            if count[KIND] == "str" and count[LABEL] in _CALL_COUNTS:
                _, count = _CALL_COUNTS[count[LABEL]]
            return _COUNT_OPERATORS[name], count
    return ONCE


def _call_blocks(arguments: Sequence[Expr]) -> list[Expr]:
    return [("call", "", argument) for argument in arguments if argument[KIND] == "fn"]


def _lower_stubs(mock: Expr, links: Sequence[ChainLink], blocks: Sequence[Expr]) -> list[Expr]:
    opener, opener_arguments = links[0] if links else ("", None)
    if not opener_arguments or any(name in _PASSTHROUGH_METHODS for name, _ in links):
        return []
    arguments = [value for name, values in links if name != "with" for value in values or ()] or [MISSING]
    if opener == "receive_messages":
        keywords = [argument for argument in arguments if argument[KIND] == "kw"]
        return [build_stub(mock, ("str", keyword[LABEL]), get_operand(keyword)) for keyword in keywords]
    return [build_stub(mock, *arguments, *blocks)]


def _lower_change_matcher(arguments: Sequence[Expr], modifiers: Sequence[ChainLink], negated: bool) -> list[Expr]:
    """Lower `change { x }.by(1)` or `change(a, :b).from(1).to(2)`."""
    if arguments[0][KIND] == "fn":
        observed: Expr = ("call", "", arguments[0])
    else:
        observed = build_symbol_call(arguments[0], str(get_last_name(arguments[-1]) or arguments[-1][LABEL]), ())
    difference = build_call("change", observed)
    comparisons = {
        "by": (difference, "eq"),
        "by_at_least": (difference, ">="),
        "by_at_most": (difference, "<="),
        "from": (build_call("before", observed), "eq"),
        "to": (observed, "eq"),
    }
    assertions = [
        build_matcher_assertion(*comparisons[name], values)
        for name, values in modifiers
        if name in comparisons and values
    ]
    return assertions if assertions and not negated else [build_condition_assertion(difference, negated), *assertions]
