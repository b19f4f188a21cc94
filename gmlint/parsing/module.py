"""A source file with its parse tree and IR, both built on demand."""

from __future__ import annotations

from functools import cached_property
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING

from gmlint.ir.statements import Definition, Stmt, iter_nested_definitions
from gmlint.parsing.grammar import create_parser, parse_bytes
from gmlint.parsing.lowerer import LanguageSpec, Lowerer

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from tree_sitter import Node, Tree

    from gmlint.ir.statements import RangeFilter
    from gmlint.vcs.source import SourceFile

# In bytes. In a smaller file, finding the bodies costs as much as parsing them. In a larger one the parser slows down,
# since it scans all included ranges for each token.
_LAZY_PARSE_SIZES = range(12_000, 500_000)


def load_language(name: str) -> LanguageSpec:
    language: LanguageSpec = import_module(f"gmlint.parsing.languages.{name}").LANGUAGE
    return language


class ParsedModule:
    """A source file in a supported language.

    `get_previous_tree` may return the tree of another version, edited to match, for an incremental parse.
    `get_changed_ranges` returns the byte ranges that will certainly be read, and enables lazy parsing of a large file.
    """

    def __init__(
        self,
        source: SourceFile,
        language: LanguageSpec,
        get_previous_tree: Callable[[], Tree | None] | None = None,
        get_changed_ranges: Callable[[], Sequence[tuple[int, int]]] | None = None,
    ) -> None:
        self.source = source
        self.path = source.path
        self.directory = source.path.rpartition("/")[0]
        self.language = language
        self._lowerer = Lowerer(language, source.data)
        self._parser = create_parser(*language.grammar)
        self._get_previous_tree = get_previous_tree
        self._get_changed_ranges = (
            get_changed_ranges if language.body_pattern and len(source.data) in _LAZY_PARSE_SIZES else None
        )
        self._parse_lock = Lock()
        self._tree: Tree | None = None

    @cached_property
    def tree(self) -> Tree:
        """The tree of the whole file, with no deferred bodies."""
        tree = self.parse()
        return create_parser(*self.language.grammar).parse(self.source.data) if self._lowerer.lazy_tree else tree

    @property
    def is_parsed(self) -> bool:
        return self._tree is not None

    def parse(self) -> Tree:
        """Return the tree, in which bodies may be deferred. The first thread to call this builds it."""
        with self._parse_lock:
            if self._tree is None:
                previous_tree = self._get_previous_tree() if self._get_previous_tree else None
                if self._get_changed_ranges:
                    from gmlint.parsing.lazy_tree import parse_lazily

                    self._lowerer.lazy_tree = parse_lazily(
                        self.source.data, self.language, self._get_changed_ranges(), previous_tree
                    )
                lazy_tree = self._lowerer.lazy_tree
                self._tree = lazy_tree.tree if lazy_tree else parse_bytes(self._parser, self.source.data, previous_tree)
                # Free the parser's working memory.
                del self._parser
            return self._tree

    @cached_property
    def body(self) -> list[Stmt]:
        return self._lower_root()

    def _lower_root(self) -> list[Stmt]:
        # The root has a handler if its children depend on each other, as an item does on the preceding attributes.
        root = self.parse().root_node
        return (
            self._lowerer.lower_statement(root)
            if root.type in self.language.statement_handlers
            else self._lowerer.lower_block(root)
        )

    @property
    def exceeds_max_depth(self) -> bool:
        """Whether any code lowered so far exceeds `MAX_SYNTAX_DEPTH`."""
        return self._lowerer.exceeds_max_depth

    def get_partial_body(self, range_filter: RangeFilter) -> list[Stmt]:
        """Return at least the top-level statements that `range_filter` accepts, without lowering the others."""
        if "body" in vars(self):
            return self.body
        self._lowerer.range_filter = range_filter
        return self._lower_root()

    def iter_statements(
        self, range_filter: RangeFilter, enter_functions: bool = True
    ) -> Iterator[tuple[Stmt, tuple[Stmt | Definition, ...]]]:
        """Yield each statement that `range_filter` accepts, with its ancestors, outermost first.

        Only those are lowered, so the cost is proportional to the change and not to the file. Without
        `enter_functions`, only classes are entered.
        """
        return _iter_statements(self.get_partial_body(range_filter), (), range_filter, enter_functions)

    def find_comments(self, start: int, end: int, *, include_docstrings: bool = True) -> list[tuple[int, int]]:
        """Return the byte ranges of the comments and docstrings that overlap `start` to `end`, in order."""
        data, root, lazy_tree = self.source.data, self.parse().root_node, self._lowerer.lazy_tree
        offsets = [start]
        for opener in self.language.comment_openers:
            offset = data.find(opener, start, end)
            while offset >= 0:
                offsets.append(offset)
                offset = data.find(opener, offset + len(opener), end)
        comments: list[tuple[int, int]] = []
        for offset in sorted(offsets):
            if comments and offset < comments[-1][1]:
                continue
            root = lazy_tree.get_root_at(offset) if lazy_tree else root
            if comment := self._find_comment_node(
                root.descendant_for_byte_range(offset, offset + 1), include_docstrings
            ):
                comments.append((comment.start_byte, comment.end_byte))
        return comments

    def _find_comment_node(self, node: Node | None, include_docstrings: bool) -> Node | None:
        """Return the comment or docstring that is or contains the leaf `node`."""
        for _ in range(3):
            if node is None or node.type in self.language.comment_types:
                return node
            if include_docstrings and self.language.is_docstring and self.language.is_docstring(node):
                return node.parent
            node = node.parent
        return None

    def find_parse_errors(self) -> list[tuple[int, int]]:
        """Return the byte ranges that the grammar rejects, which can include valid but very new syntax."""
        error_ranges = []
        stack = [self.tree.root_node]
        while stack:
            node = stack.pop()
            invalid_children = [child for child in node.children if child.has_error]
            if node.is_error or (node.has_error and not invalid_children):
                error_ranges.append((node.start_byte, node.end_byte))
            else:
                stack += reversed(invalid_children)
        return error_ranges


def _iter_statements(
    body: Sequence[Stmt], ancestors: tuple[Stmt | Definition, ...], range_filter: RangeFilter, enter_functions: bool
) -> Iterator[tuple[Stmt, tuple[Stmt | Definition, ...]]]:
    for statement in body:
        if range_filter(statement.start, statement.end):
            yield statement, ancestors
            if not enter_functions and statement.kind != "class":
                continue
            inner_ancestors = (*ancestors, statement)
            for definition in iter_nested_definitions(statement):
                if range_filter(definition.start, definition.end):
                    yield from _iter_statements(
                        definition.body, (*inner_ancestors, definition), range_filter, enter_functions
                    )
            if statement.body or statement.clauses:
                yield from _iter_statements(
                    (*statement.body, *statement.clauses), inner_ancestors, range_filter, enter_functions
                )
