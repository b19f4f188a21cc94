"""The functions, classes and constants that a module declares."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from gmlint.analysis.code_patterns import has_decorator
from gmlint.analysis.word_lists import load_word_lists
from gmlint.ir.expressions import KIND, LABEL, MISSING, get_dotted_name, get_last_name, get_operand

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gmlint.findings import Span
    from gmlint.ir.statements import Definition, RangeFilter, Stmt
    from gmlint.parsing.module import ParsedModule


class Visibility(Enum):
    """Whether other modules can use a symbol."""

    PRIVATE = auto()
    #: Visible because the language's default is public.
    DEFAULT = auto()
    #: Explicitly exported.
    EXPORTED = auto()


class Symbol:
    """A declaration outside any function. `definition` is None for a constant, and `owner` is the enclosing class."""

    def __init__(
        self,
        module: ParsedModule,
        statement: Stmt,
        name: str,
        owner: Symbol | None = None,
        is_in_private_section: bool = False,
    ) -> None:
        self.module = module
        self.path = module.path
        self.dialect = module.language.name
        self.word_lists = load_word_lists("minimal", self.dialect)
        self.statement = statement
        self.name = name
        self.owner = owner
        self.is_class = statement.kind == "class"
        self.definition: Definition | None = statement.definition or (
            statement.value[LABEL] if statement.value[KIND] == "fn" else None
        )
        self._is_in_private_section = is_in_private_section

    @cached_property
    def class_name(self) -> str:
        """The name of the enclosing class or the receiver type, or ""."""
        if self.owner:
            return self.owner.name
        receivers = self.definition.signature.bases if self.definition and self.statement.kind == "def" else ()
        return get_last_name(receivers[0]) if receivers else ""

    @property
    def qualified_name(self) -> tuple[str, str]:
        return self.class_name, self.name

    @property
    def display_name(self) -> str:
        return f"`{self.class_name}.{self.name}`" if self.class_name else f"`{self.name}`"

    @property
    def fingerprint_key(self) -> str:
        """A stored format: this must not follow a change to `display_name`."""
        return f"`{self.class_name}.{self.name}`" if self.class_name else f"`{self.name}`"

    @property
    def location(self) -> tuple[str, int]:
        """The path and the byte offset of the declaration."""
        return self.path, self.statement.start

    @property
    def span(self) -> Span:
        """The span of the name, or else of the declaration's first line."""
        source, start = self.module.source, self.statement.start
        pattern = re.compile(rb"(?<![\w@.])%b(?!\w)" % re.escape(self.name.encode()))
        match = pattern.search(source.data, start, self.statement.end)
        return source.get_span(*match.span()) if match else source.get_line_span(source.get_line_number(start))

    @cached_property
    def modifiers(self) -> set[str]:
        return set(self.definition.signature.modifiers) if self.definition else set()

    @cached_property
    def decorators(self) -> set[str]:
        """The names of the decorators that may register the symbol with a framework or change how it is called."""
        names = set(map(get_last_name, self.definition.signature.decorators if self.definition else ()))
        return names - self.word_lists["transparent-decorators"]

    @property
    def bases(self) -> list[str]:
        bases = self.definition.signature.bases if self.definition and self.is_class else ()
        return [get_last_name(get_operand(base) if base[KIND] in ("index", "kw") else base) for base in bases]

    @property
    def is_abstract(self) -> bool:
        return not self.word_lists["abstract-markers"].isdisjoint([*self.modifiers, *self.bases])

    @cached_property
    def visibility(self) -> Visibility:
        source, start, word_lists = self.module.source, self.statement.start, self.word_lists
        line_start = source.get_line_offset(source.get_line_number(start))
        text_before_name = source.slice(line_start, start + 200).partition(self.name)[0].rpartition("\n")[2]
        keywords = self.modifiers | set(re.findall(r"[\w.]+(?:\(\w+\))?", text_before_name))
        if self._is_in_private_section or not word_lists["private-keywords"].isdisjoint(keywords):
            return Visibility.PRIVATE
        if not word_lists["export-keywords"].isdisjoint(keywords) or _is_export_assignment(self.module, self.statement):
            return Visibility.EXPORTED
        if self.name.startswith(("_", "#")):
            return Visibility.PRIVATE
        if word_lists["exports-capitalized"]:
            return Visibility.EXPORTED if self.name[:1].isupper() else Visibility.PRIVATE
        is_public = ("member" if self.owner else "top-level") in word_lists["public-by-default"]
        return Visibility.DEFAULT if is_public else Visibility.PRIVATE

    @property
    def is_private(self) -> bool:
        return self.visibility is Visibility.PRIVATE

    @property
    def is_implicitly_used(self) -> bool:
        """Whether the language, a framework or a base class may use the symbol without naming it."""
        if self.decorators or self.name in self.word_lists["entry-points"] or self.name.startswith("__"):
            return True
        if self.is_class and "static" in self.modifiers:
            # Its extension methods are called on other objects.
            return True
        if self.name == self.class_name or not self.word_lists["override-modifiers"].isdisjoint(self.modifiers):
            return True
        return bool(self.owner and (self.owner.bases or self.owner.decorators) and not self.is_private)

    @cached_property
    def required_parameters(self) -> list[str]:
        """The names of the parameters without a default, in order. A destructuring pattern has the empty name."""
        if self.definition is None:
            return []
        header = self.module.source.slice(self.definition.start, self.definition.start + 400)
        names = [
            target[LABEL] if target[KIND] == "name" else ""
            for target, default in self.definition.signature.parameters
            if default == MISSING and target[KIND] != "spread" and f"&{target[LABEL]})" not in header
        ]
        return names[1:] if names[:1] in (["self"], ["cls"]) else names


def iter_symbols(module: ParsedModule, range_filter: RangeFilter = lambda start, end: True) -> Iterator[Symbol]:
    """Yield the symbols of `module` that `range_filter` accepts, except those in inline test modules."""
    return _iter_body_symbols(module, module.get_partial_body(range_filter), None, range_filter)


def _iter_body_symbols(
    module: ParsedModule, body: Sequence[Stmt], owner: Symbol | None, range_filter: RangeFilter
) -> Iterator[Symbol]:
    test_decorators = load_word_lists("code", module.language.name)["test-attributes"]
    is_in_private_section = False
    for statement in body:
        if statement.kind == "expr" and statement.value[KIND] == "name":
            # A bare `private` applies to the methods after it.
            is_in_private_section = statement.value[LABEL] in ("private", "protected")
        if not range_filter(statement.start, statement.end):
            continue
        if definition := statement.definition:
            if not definition.name or (test_decorators and has_decorator(definition, test_decorators)):
                continue
            symbol = Symbol(module, statement, definition.name, owner, is_in_private_section)
            if "namespace" not in symbol.modifiers:
                yield symbol
            if symbol.is_class:
                yield from _iter_body_symbols(module, definition.body, symbol, range_filter)
        elif statement.kind == "assign":
            name = statement.target[LABEL]
            if name and (statement.target[KIND] == "name" or _is_export_assignment(module, statement)):
                yield Symbol(module, statement, name, owner, is_in_private_section)
        elif statement.kind in ("if", "try"):
            for block in (statement, *statement.clauses):
                yield from _iter_body_symbols(module, block.body, owner, range_filter)


def _is_export_assignment(module: ParsedModule, statement: Stmt) -> bool:
    prefixes = load_word_lists("minimal", module.language.name)["export-prefixes"]
    return get_dotted_name(statement.target).startswith(tuple(prefixes))
