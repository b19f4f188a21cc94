"""Clone detection: finds functions that are equal up to the names of the function and its variables."""

from __future__ import annotations

import posixpath
import re
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import collect_names
from gmlint.analysis.word_lists import contains_any
from gmlint.ir.expressions import KIND, LABEL, MISSING, Expr, get_children
from gmlint.ir.statements import Definition, iter_nested_definitions, walk_all_expressions, walk_statements

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator, Sequence

    from gmlint.analysis.symbols.declarations import Symbol
    from gmlint.analysis.symbols.index import SymbolIndex

# Smaller functions are equal by coincidence, and cost less to repeat than to share.
_MIN_NODE_COUNT = 18
_SEARCH_WORD_COUNT = 3


def select_search_words(symbol: Symbol) -> list[str]:
    """Return the longest words that every clone of `symbol` must contain."""
    function = symbol.definition
    if not function or not _is_clone_candidate(symbol):
        return []
    local_names = _collect_local_names(function) | {"self"}
    labels = {
        node[LABEL]
        for node in walk_all_expressions(function.body)
        if node[KIND] in ("attr", "str") or (node[KIND] == "name" and node[LABEL] not in local_names)
    }
    text = symbol.module.source.slice(function.start, function.end)
    words = [label for label in labels if label.isidentifier() and label in text]
    return sorted(words, key=lambda word: (-len(word), word))[:_SEARCH_WORD_COUNT]


def find_clones(index: SymbolIndex, added: Sequence[Symbol]) -> Iterator[tuple[Symbol, Symbol]]:
    """Yield (clone, original) for each of `added` that repeats a function. Of two added, the later is the clone."""
    added_locations = {symbol.location for symbol in added}
    normalize = cache(_normalize_function)

    def is_original(new: Symbol, other: Symbol, words: list[str]) -> bool:
        is_added = other.location in added_locations
        return (
            (not is_added or other.location < new.location)
            and _can_be_equal(new, other, words)
            and normalize(other) == normalize(new)
            and _can_be_merged(new, other)
            and not (_is_build_output(new) or _is_build_output(other) or (is_added and _is_mirrored(index, new, other)))
        )

    for new in filter(_is_clone_candidate, added):
        words = select_search_words(new)
        modules = index.iter_modules_containing(words, new.path, new.dialect)
        candidates = chain.from_iterable(map(index.get_symbols, modules))
        if original := next((other for other in candidates if is_original(new, other, words)), None):
            yield new, original


def _is_clone_candidate(symbol: Symbol) -> bool:
    """Return whether `symbol` is a function of at least `_MIN_NODE_COUNT` nodes, and not a constructor."""
    if (
        not symbol.definition
        or symbol.is_class
        or symbol.name in (symbol.class_name, *symbol.word_lists["constructors"])
    ):
        return False
    body = symbol.definition.body
    nodes = chain(walk_statements(body), (node for node in walk_all_expressions(body) if node != MISSING))
    return len([*islice(nodes, _MIN_NODE_COUNT)]) == _MIN_NODE_COUNT


def _collect_local_names(function: Definition) -> set[str]:
    statements = list(walk_statements(function.body))
    definitions = [function, *chain.from_iterable(map(iter_nested_definitions, statements))]
    targets = [target for definition in definitions for target, _ in definition.signature.parameters]
    targets += [statement.target for statement in statements if statement.target[KIND] not in ("attr", "index")]
    for expression in walk_all_expressions(function.body):
        match expression:
            case ("each", _, _, _, _, comprehension_target):
                targets.append(comprehension_target)
    return {function.name}.union(*map(collect_names, targets)) - {"self"}


def _normalize_function(symbol: Symbol) -> Hashable:
    """Return the IR of `symbol` with its local names numbered in order of appearance."""
    function = symbol.definition
    assert function
    local_names, name_indexes = _collect_local_names(function), {function.name: 0}

    def normalize_expression(expression: Expr) -> Hashable:
        kind, label = expression[KIND], expression[LABEL]
        if kind in ("fn", "do"):
            definition: Definition = label
            nodes = [*chain.from_iterable(definition.signature.parameters)]
            nodes += [statement.key for statement in definition.body]
            return (kind, *map(normalize_expression, nodes))
        if kind == "name" and label in local_names:
            return ("local", name_indexes.setdefault(label, len(name_indexes)))
        return (kind, label, *map(normalize_expression, get_children(expression)))

    return normalize_expression(("fn", function))


def _can_be_equal(new: Symbol, other: Symbol, words: Sequence[str]) -> bool:
    """Reject most functions by their text, so that their bodies are never lowered."""
    data, start, end = other.module.source.data, other.statement.start, other.statement.end
    if not new.definition or not other.definition or any(data.find(word.encode(), start, end) < 0 for word in words):
        return False
    return _is_clone_candidate(other) and len(other.definition.body) == len(new.definition.body)


def _can_be_merged(new: Symbol, other: Symbol) -> bool:
    """Return False for overloads, for a method that each class needs, and for the build variants of one package."""
    assert new.definition and other.definition
    if new.name == other.name and (new.class_name or posixpath.dirname(new.path) == posixpath.dirname(other.path)):
        return not new.class_name and new.path != other.path and not new.word_lists["package-scope"]
    new_type, other_type = new.definition.signature.return_type, other.definition.signature.return_type
    return (new_type == other_type or not new_type or not other_type) and new.decorators == other.decorators


def _is_build_output(symbol: Symbol) -> bool:
    # A bundler disambiguates names with `$1`, which handwritten code does not.
    is_bundle = re.search(rb"(?m)^(?:function|class|const|var) \w+\$\d+\b", symbol.module.source.data)
    return bool(is_bundle) or contains_any("/" + symbol.path, symbol.word_lists["build-output-paths"])


def _is_mirrored(index: SymbolIndex, new: Symbol, other: Symbol) -> bool:
    """Return whether two existing files with one name both gain the function, as when one is derived from the other."""
    has_same_names = (posixpath.basename(new.path), new.name) == (posixpath.basename(other.path), other.name)
    return has_same_names and all(index.context.change.old.read(symbol.path) for symbol in (new, other))
