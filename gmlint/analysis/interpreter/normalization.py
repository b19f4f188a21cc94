"""Normalizes conditions, assertion templates and matchers to predicates, so that equivalent assertions are equal.

The three are mutually recursive: a condition may call a function that has a template, and a template's operands may be
conditions or matchers.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gmlint.analysis.interpreter.predicates import NEGATED_ORDERINGS, ZERO, Predicate, is_never_null
from gmlint.analysis.interpreter.templates import instantiate_template, select_template
from gmlint.analysis.interpreter.values import (
    ORDERING_OPERATORS,
    dereference_variable,
    evaluate_condition,
    get_member,
    is_named_constant,
)
from gmlint.ir.expressions import (
    FALSE,
    KIND,
    LABEL,
    MISSING,
    NULL,
    SCALAR_KINDS,
    SEQUENCE_KINDS,
    TRUE,
    WILDCARD,
    AbstractValue,
    get_arguments,
    get_callee,
    get_children,
    get_last_name,
    get_map_entries,
    get_operand,
    is_literal,
    replace_children,
)

if TYPE_CHECKING:
    from gmlint.analysis.interpreter.framework import FrameworkModel
    from gmlint.analysis.interpreter.predicates import Relation, Tolerance
    from gmlint.analysis.interpreter.templates import TemplateEntry

_RELATION_BY_OPERATOR = {"==": "eq", "is": "eq", "isinstance": "type", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NEGATED_OPERATORS = {"!=": "==", "is not": "is", "not in": "in"}
#: Maps a relation to the one that is equivalent when the operands are swapped.
_CONVERSES = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "eq": "eq", "near": "near", "unordered": "unordered"}
_NOT_FOUND_INDEX: AbstractValue = ("num", -1)


def derive_predicates(condition: AbstractValue, framework: FrameworkModel, negated: bool = False) -> list[Predicate]:
    """Return the predicates whose conjunction is equivalent to `condition`, or to its negation if `negated`."""
    match condition:
        case ("not", _, operand):
            return derive_predicates(operand, framework, not negated)
        case ("op", "and" | "or" as symbol, left, right):
            return _derive_from_connective(framework, (symbol == "and") != negated, left, right, negated)
        case ("op", symbol, left, right):
            if symbol in _NEGATED_OPERATORS:
                symbol, negated = _NEGATED_OPERATORS[symbol], not negated
            if symbol == "in":
                return build_predicates(framework, "contains", right, left, negated)
            if symbol in _RELATION_BY_OPERATOR:
                return build_predicates(framework, _RELATION_BY_OPERATOR[symbol], left, right, negated)
        case ("call", _, callee, *_):
            if not negated and (conjuncts := _get_conjuncts(condition)):
                return [predicate for conjunct in conjuncts for predicate in derive_predicates(conjunct, framework)]
            entry = framework.find_entry(framework.predicates, callee)
            receiver = get_operand(callee) if callee[KIND] == "attr" else None
            if entry and (predicates := apply_template(framework, entry, receiver, condition, negated)):
                return predicates
        case ("attr", name, collection) if name in framework.get_words("emptiness_properties"):
            return build_predicates(framework, "eq", ("len", "", collection), ZERO, negated)
        case ("len", *_):
            return build_predicates(framework, ">", condition, ZERO, negated)
    return [Predicate("truthy", condition, MISSING, negated)]


def _derive_from_connective(
    framework: FrameworkModel, is_conjunction: bool, left: AbstractValue, right: AbstractValue, negated: bool
) -> list[Predicate]:
    first, second = derive_predicates(left, framework, negated), derive_predicates(right, framework, negated)
    if is_conjunction:
        return first + second
    is_left_false, is_right_false = evaluate_condition(left) is negated, evaluate_condition(right) is negated
    if is_left_false != is_right_false:
        return second if is_left_false else first
    return [Predicate("either", first[0].subject if first else left, alternatives=(first, second))]


def _get_conjuncts(call: AbstractValue) -> list[AbstractValue]:
    """Return the conditions of an `all` over a list or an unfiltered comprehension."""
    match call:
        case (_, _, ("name", "all"), ("each", _, element, _, condition, *_)) if condition == TRUE:
            return [element]
        case (_, _, ("name", "all"), ("list", _, *items)):
            return items
    return []


def build_predicates(
    framework: FrameworkModel,
    relation: Relation,
    subject: AbstractValue,
    expected: AbstractValue = MISSING,
    negated: bool = False,
    tolerance: Tolerance = (ZERO, ZERO),
) -> list[Predicate]:
    """Return the normal form of one `relation` between `subject` and `expected`."""
    if relation == "truthy":
        return derive_predicates(subject, framework, negated)
    if relation == "type" and subject[KIND] == "error" and not negated:
        return [Predicate("raises", get_operand(subject), expected)]
    if relation == "eq" and (wrappers := framework.result_wrappers):
        if get_last_name(subject) in wrappers and get_last_name(expected) not in wrappers:
            subject, expected = expected, subject
        if expected[KIND] == "call" and get_last_name(expected) in wrappers:
            return _normalize_wrapper_equality(framework, subject, expected, negated)
    if relation in _CONVERSES and _rank_as_expected(subject) > _rank_as_expected(expected):
        relation, subject, expected = _CONVERSES[relation], expected, subject
    if relation in ORDERING_OPERATORS:
        return _normalize_ordering(framework, NEGATED_ORDERINGS[relation] if negated else relation, subject, expected)
    if relation == "eq" and (predicates := _normalize_equality(framework, subject, expected, negated)):
        return predicates
    return [_simplify_predicate(Predicate(relation, subject, expected, negated, tolerance))]


def _simplify_predicate(predicate: Predicate) -> Predicate:
    relation, subject, expected = predicate.relation, predicate.subject, predicate.expected
    if relation == "contains" and get_children(dereference_variable(subject)):
        is_enumeration = subject[KIND] in SEQUENCE_KINDS and expected[KIND] not in SCALAR_KINDS
        if is_enumeration or _rank_as_expected(subject) > _rank_as_expected(expected):
            predicate.relation, predicate.subject, predicate.expected = "among", expected, subject
    elif relation == "matches" and expected[KIND] in ("str", "regex"):
        predicate.relation, predicate.expected = _parse_literal_pattern(expected[LABEL]) or (relation, expected)
    elif relation == "near" and predicate.tolerance == (ZERO, ZERO):
        predicate.relation = "eq"
    return predicate


def _rank_as_expected(value: AbstractValue) -> int:
    """Of the operands of a comparison, the one with the higher rank is the expected value."""
    if value[KIND] == "held":
        return 2 if get_children(get_operand(value)) or value[LABEL].lower().startswith(("expect", "want")) else 1
    return 3 if value[KIND] == "like" or is_literal(value) else int(is_named_constant(value))


def _normalize_wrapper_equality(
    framework: FrameworkModel, subject: AbstractValue, wrapper: AbstractValue, negated: bool
) -> list[Predicate]:
    """`wrapper` is a value such as `Ok(3)`, or a pattern such as `Err(_)`."""
    arguments = [argument for argument in get_arguments(wrapper) if argument not in (WILDCARD, ("tuple", ""))]
    call = replace_children(wrapper, [get_callee(wrapper), *arguments])
    return apply_template(framework, framework.result_wrappers[get_last_name(wrapper)], subject, call, negated)


def _normalize_equality(
    framework: FrameworkModel, subject: AbstractValue, expected: AbstractValue, negated: bool
) -> list[Predicate]:
    """Return a more specific form of `subject == expected`, or an empty list if there is none."""
    if expected[KIND] == "like":
        return apply_template(framework, expected[LABEL], subject, get_operand(expected), negated)
    if expected in (TRUE, FALSE):
        predicates = derive_predicates(subject, framework, negated != (expected == FALSE))
        if subject[KIND] in ("op", "not") or len(predicates) != 1 or predicates[0].subject != subject:
            return predicates
    if expected[KIND] == "null" and is_never_null(subject):
        return []
    match subject:
        case ("error", _, action) if expected == NULL:
            return [Predicate("raises", action, negated=not negated)]
        case ("other", "typeof", *_) | ("call", "", ("name", "type"), *_):
            return [Predicate("type", get_children(subject)[-1], expected, negated)]
        case ("other", "unordered", collection, *_):
            return [Predicate("unordered", collection, _strip_unordered_view(expected), negated)]
        case ("len", *_) if expected == ZERO and negated:
            return [Predicate(">", subject, ZERO)]
        case ("call", *_):
            return _normalize_sentinel_equality(framework, subject, expected, negated)
    return []


def _normalize_sentinel_equality(
    framework: FrameworkModel, call: AbstractValue, expected: AbstractValue, negated: bool
) -> list[Predicate]:
    """Normalize a comparison of a diff with "", or of a search result with null or -1."""
    if expected == ("str", "") and get_last_name(call) in framework.get_words("diff_functions"):
        return derive_predicates(call, framework, not negated)
    if expected not in (NULL, _NOT_FOUND_INDEX):
        return []
    predicates = derive_predicates(call, framework, not negated)
    if predicates and predicates[0].relation == "matches":
        return predicates
    match call:
        case (_, _, ("attr", name, collection), item, *_) if name in framework.get_words("index_searches"):
            return [Predicate("contains", collection, item, not negated)]
    return []


def _normalize_ordering(
    framework: FrameworkModel, symbol: str, subject: AbstractValue, bound: AbstractValue
) -> list[Predicate]:
    match subject:
        case ("other", "absolute", ("op", "-", left, right), *_) if symbol in ("<", "<="):
            return build_predicates(framework, "near", left, right, tolerance=(bound, ZERO))
        case ("len", *_) if (symbol, bound) == (">=", ("num", 1)):
            return [Predicate(">", subject, ZERO)]
        case ("call", *_) if (symbol, bound) in ((">", _NOT_FOUND_INDEX), (">=", ZERO)):
            predicates = _normalize_equality(framework, subject, _NOT_FOUND_INDEX, True)
            return predicates or [Predicate(symbol, subject, bound)]
    collection = _strip_unordered_view(subject)
    if collection is not subject or dereference_variable(bound)[KIND] == "set":
        return [Predicate("includes" if symbol in (">", ">=") else "within", collection, bound)]
    return [Predicate(symbol, subject, bound)]


def _strip_unordered_view(value: AbstractValue) -> AbstractValue:
    return get_operand(value) if value[KIND] == "other" and value[LABEL] == "unordered" else value


def _parse_literal_pattern(pattern: str) -> tuple[Relation, AbstractValue] | None:
    """Return the string relation that is equivalent to a regular expression without metacharacters."""
    body = pattern.removeprefix("^").removesuffix("$")
    prefix, *escapes = body.split("\\")
    unescaped = prefix + "".join(escape[1:] for escape in escapes)
    has_character_class = any(not escape or escape[0].isalnum() for escape in escapes)
    if has_character_class or not set(unescaped).isdisjoint("*+?[]()|{}") or not body.strip("."):
        return None
    relation = ("contains", "ends", "starts", "eq")[2 * pattern.startswith("^") + pattern.endswith("$")]
    return relation, ("str", body.replace("\\", ""))


def apply_template(
    framework: FrameworkModel,
    entry: TemplateEntry,
    subject: AbstractValue | None,
    call: AbstractValue,
    negated: bool = False,
) -> list[Predicate]:
    """Return the predicates of the template `entry`, with `subject` for `$s` and the arguments of `call`."""
    predicates = []
    for is_clause_negated, relation, operands in instantiate_template(select_template(entry, call), subject, call):
        predicates += _apply_clause(framework, relation, operands, is_clause_negated != negated)
    # An error type and a message in separate clauses each imply `raises`; the first is enough.
    if len(predicates) > 1:
        predicates[1:] = [predicate for predicate in predicates[1:] if predicate.relation != "raises"]
    # The negation of a conjunction requires only one conjunct to be false. The last is the most specific.
    return predicates[-1:] if negated else predicates


def _apply_clause(
    framework: FrameworkModel, relation: Relation, operands: list[AbstractValue], negated: bool
) -> list[Predicate]:
    subject, expected = operands[0], operands[1] if len(operands) > 1 else MISSING
    if relation == "raises" and len(operands) > 1:
        error = dereference_variable(expected)
        if error[KIND] not in ("name", "attr", "tuple", "class"):
            return _build_error_predicates(framework, subject, error, negated)
    if relation == "relaxed":
        return [Predicate(relation, subject)] if expected == TRUE else []
    if relation == "is":
        is_matcher = (expected[KIND], expected[LABEL]) == ("op", "or") or _find_matcher(
            framework, get_last_name(expected)
        )
        relation = "fits" if is_matcher else "eq"
    if relation == "fits":
        return _apply_matcher(framework, subject, expected, negated)
    tolerance = (operands[2], operands[3]) if len(operands) == 4 else (ZERO, ZERO)
    return build_predicates(framework, relation, subject, expected, negated, tolerance)


def _build_error_predicates(
    framework: FrameworkModel, action: AbstractValue, expected: AbstractValue, negated: bool
) -> list[Predicate]:
    """`expected` describes the error of `action` as a message, a pattern, an instance or an object of fields."""
    error_type: AbstractValue = MISSING
    fields: list[tuple[str, AbstractValue]] = []
    if expected[KIND] in ("str", "regex", "text"):
        fields = [("message", expected)]
    elif expected[KIND] == "call":
        error_type, fields = get_callee(expected), [("message", message) for message in get_arguments(expected)[:1]]
    elif expected[KIND] == "map":
        for key, value in get_map_entries(expected):
            if key[LABEL] in framework.get_words("error_type_fields"):
                error_type = ("name", value[LABEL]) if value[KIND] == "str" else value
            else:
                fields.append((key[LABEL], value))
    elif expected[KIND] != "fn":
        error_type = expected
    predicates = [Predicate("raises", action, error_type, negated)]
    for name, value in [] if negated else fields:
        relation = "matches" if value[KIND] == "regex" else "contains" if name == "message" else "eq"
        predicates += build_predicates(framework, relation, get_member(("error", "", action), ("str", name)), value)
    return predicates


def _apply_matcher(
    framework: FrameworkModel, subject: AbstractValue, matcher: AbstractValue, negated: bool
) -> list[Predicate]:
    """Apply a matcher that is passed as a value: `eq(1)`, `not(hasSize(2))`, `Is.Not.EqualTo(1)`."""
    if matcher[KIND] == "like":
        return apply_template(framework, matcher[LABEL], subject, get_operand(matcher), negated)
    if matcher[KIND] == "op" and matcher[LABEL] == "or" and not negated:
        first, second = (_apply_matcher(framework, subject, operand, False) for operand in get_children(matcher))
        return [Predicate("either", subject, alternatives=(first, second))] if first and second else []
    if not (calls := _split_call_chain(matcher)):
        return build_predicates(framework, "eq", subject, matcher, negated)
    predicates, is_modelled = [], False
    for name, call in calls:
        if framework.chain_links.get(name) == "not" and not get_arguments(call):
            negated = not negated
        elif entry := _find_matcher(framework, name):
            is_modelled = True
            predicates += apply_template(framework, entry, subject, call, negated)
    name, call = calls[-1]
    return predicates if is_modelled else [Predicate(name, subject, ("list", "", *get_arguments(call)), negated)]


def _split_call_chain(chain: AbstractValue) -> list[tuple[str, AbstractValue]]:
    """Return the name and the call of each link in source order. A property counts as a call without arguments."""
    call: AbstractValue = chain if chain[KIND] == "call" else ("call", "", chain)
    match get_callee(call):
        case ("attr", name, receiver):
            return [*_split_call_chain(receiver), (name, call)]
        case ("name", name):
            return [(name, call)]
    return []


def _find_matcher(framework: FrameworkModel, name: str) -> TemplateEntry | None:
    """The key `.name` is for a matcher that has one meaning as a value and another as a chain link."""
    return framework.matchers.get("." + name) or framework.matchers.get(name) or framework.properties.get(name)
