"""The model of a language's test frameworks, loaded from `rules/languages/` and described in `docs/languages.md`."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from gmlint.data import load_table
from gmlint.ir.expressions import KIND, LABEL, get_operand

if TYPE_CHECKING:
    from collections.abc import Callable

    from gmlint.ir.expressions import AbstractValue


class FrameworkModel:
    """The tables of one language, merged over those of `shared.toml`."""

    def __init__(self, language: str) -> None:
        specific, shared = load_table(f"languages/{language}"), load_table("languages/shared")

        def merge_table(name: str) -> dict[str, Any]:
            return {**shared.get(name, {}), **specific.get(name, {})}

        self.settings = merge_table("tests")
        self.aliases = merge_table("aliases")
        self.declaration_calls = merge_table("declaration_calls")
        self.marks = merge_table("marks")
        self.skips = merge_table("skips")
        self.mocks = merge_table("mocks")
        self.exception_decorators = merge_table("exception_decorators")
        self.parametrizers = merge_table("parametrizers")
        self.functions = merge_table("functions")
        self.methods = merge_table("methods")
        self.chain_links = merge_table("chain_links")
        self.matchers = merge_table("matchers")
        self.properties = merge_table("properties")
        self.predicates = merge_table("predicates")
        self.quantifiers = merge_table("quantifiers")
        self.value_matchers = merge_table("value_matchers")
        self.views = merge_table("views")
        self.constants = merge_table("constants")
        self.result_wrappers = merge_table("result_wrappers")
        self._word_lists = {
            key: (*shared["word_lists"].get(key, ()), *specific.get("word_lists", {}).get(key, ()))
            for key in merge_table("word_lists")
        }
        #: Returns the word list for a key. A bound `__getitem__` saves a Python frame in the interpreter's hot paths.
        self.get_words: Callable[[str], tuple[str, ...]] = self._word_lists.__getitem__
        tables = (self.value_matchers, self.functions, self.methods, self.skips, self.mocks, self.views, self.aliases)
        self._callee_names = {key.rpartition(".")[2] for table in tables for key in table}
        if self.settings.get("has_format_variants"):
            self._callee_names |= {name + "f" for name in self._callee_names}

    def is_candidate_callee(self, callee: AbstractValue) -> bool:
        """Return whether any table of calls may have an entry for `callee`. For most calls none does."""
        name = callee[LABEL]
        return callee[KIND] == "module" or name in self._callee_names or (type(name) is str and "." in name)

    def is_mock(self, value: AbstractValue) -> bool:
        """Return whether `value` is a mock, or a member or result of one."""
        while value[KIND] in ("attr", "index", "call", "held"):
            operand = get_operand(value)
            if value[KIND] == "call" and operand[LABEL] in self.get_words("mock_factories"):
                return True
            value = operand
        return False

    def find_entry(self, table: dict[str, Any], callee: AbstractValue) -> Any:
        """Look up `qualifier.name`, then `name`. The key `.name` matches only an unqualified `callee`."""
        if callee[KIND] == "attr":
            receiver = get_operand(callee)
            if receiver[KIND] in ("name", "attr", "module"):
                entry = table.get(f"{self._get_canonical_name(receiver)}.{callee[LABEL]}")
                if entry is not None:
                    return entry
            return table.get(callee[LABEL])
        if callee[KIND] in ("name", "module"):
            name = self._get_canonical_name(callee)
            return table.get("." + name) or table.get(name)
        return None

    def _get_canonical_name(self, value: AbstractValue) -> str:
        name: str = value[LABEL]
        if name not in self.aliases and value[KIND] == "module":
            name = name.rpartition("/")[2].rpartition(".")[2]
        return str(self.aliases.get(name, name))


@cache
def load_framework_model(language: str) -> FrameworkModel:
    return FrameworkModel(language)
