"""An inverted index from a given set of words to the files of the new tree that contain them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gmlint.analysis.range_filters import make_name_filter
from gmlint.analysis.symbols.declarations import Symbol, iter_symbols
from gmlint.config.roles import GENERATED, SOURCE

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gmlint.analysis.context import LintContext
    from gmlint.analysis.statement_sites import Ancestors
    from gmlint.ir.statements import Stmt
    from gmlint.parsing.module import ParsedModule

#: A word in this many files is common: it is no evidence for any rule, so its remaining files are not read.
MAX_FILES_PER_WORD = 150
# Repeating the search without the common words costs about as much as reading this many files.
_SEARCH_COST_IN_FILES = 500
_NON_WORD_TO_SPACE = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


def get_search_word(name: str) -> str:
    """Return the longest part of `name` that a whole-word search can find."""
    return max(re.findall(r"\w+", name, re.ASCII), key=len, default="")


class SymbolIndex:
    """The files that contain each of `names`, and the symbols that those files declare."""

    def __init__(self, context: LintContext, names: Iterable[str]) -> None:
        self.context = context
        self._indexed_paths: set[str] = set()
        self._paths_by_word: dict[str, set[str]] = {word: set() for word in map(get_search_word, names) if word}
        self._symbols_by_path: dict[str, list[Symbol]] = {}
        words = {word.encode() for word in self._paths_by_word}
        while words:
            words = self._index_files(words)

    def find_files(self, name: str) -> set[str]:
        """Return the paths that contain `name`, which must be one of the indexed names."""
        return self._paths_by_word.get(get_search_word(name), set())

    def is_common(self, name: str) -> bool:
        return len(self.find_files(name)) >= MAX_FILES_PER_WORD or not get_search_word(name)

    def get_role(self, path: str) -> str:
        return self.context.policy.get_role(path)

    def iter_modules_containing(self, words: Iterable[str], own_path: str, dialect: str) -> Iterator[ParsedModule]:
        """Yield the module at `own_path`, and those that contain all of `words` that are not common."""
        path_sets = [self.find_files(word) for word in words if not self.is_common(word)]
        return self.iter_modules({own_path, *(set.intersection(*path_sets) if path_sets else ())}, dialect)

    def iter_modules(self, paths: Iterable[str], dialect: str, source_only: bool = True) -> Iterator[ParsedModule]:
        """Yield the handwritten modules at `paths` whose language is `dialect`, sorted by path."""
        for path in sorted(paths):
            has_role = self.get_role(path) == SOURCE if source_only else self.get_role(path) != GENERATED
            if has_role and (module := self.context.parse_module(path, True)) and module.language.name == dialect:
                yield module

    def get_symbols(self, module: ParsedModule) -> list[Symbol]:
        if module.path not in self._symbols_by_path:
            self._symbols_by_path[module.path] = list(iter_symbols(module))
        return self._symbols_by_path[module.path]

    def find_symbols(self, name: str, dialect: str) -> Iterator[Symbol]:
        """Yield the declarations of `name` in the production code of `dialect`."""
        for module in self.iter_modules(self.find_files(name), dialect):
            yield from (symbol for symbol in self.get_symbols(module) if symbol.name == name)

    def _index_files(self, words: set[bytes]) -> set[bytes]:
        """Index the files that contain `words`. If a search without the common ones is cheaper, return its words."""
        snapshot = self.context.change.new
        paths = [path for path in snapshot.search([word.decode() for word in words]) if path not in self._indexed_paths]
        for read_count, path in enumerate(paths):
            self._indexed_paths.add(path)
            source = snapshot.read(path)
            if not source or source.is_binary:
                continue
            matches = words.intersection(source.data.translate(_NON_WORD_TO_SPACE).split())
            for word in matches:
                self._paths_by_word[word.decode()].add(path)
            if common_words := {word for word in matches if self.is_common(word.decode())}:
                words = words - common_words
                if not words or len(paths) - read_count > _SEARCH_COST_IN_FILES:
                    return words
        return set()


def iter_statements_containing(module: ParsedModule, names: Iterable[str]) -> Iterator[tuple[Stmt, Ancestors]]:
    """Yield each statement whose text contains one of `names`, with its ancestors."""
    return module.iter_statements(make_name_filter(module.source, map(get_search_word, names)))
