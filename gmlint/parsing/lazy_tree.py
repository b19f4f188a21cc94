"""Parses a large file without its unchanged function bodies, each of which is parsed on first access.

A regex guesses the body ranges, and the parser confirms them: each body is replaced by a one-digit placeholder, which
must parse as the only statement of a block.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from operator import itemgetter
from typing import TYPE_CHECKING

from gmlint.parsing.grammar import create_parser, parse_bytes, set_included_ranges

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node, Tree

    from gmlint.parsing.lowerer import LanguageSpec

    ByteRange = tuple[int, int]

# Parsing a shorter body is faster than deferring it.
_MIN_BODY_BYTES = 80
# An odd count of one of these means that a guessed range ends inside a string.
_MULTILINE_QUOTES = (b'"""', b"'''", b"`")


class LazyParseTree:
    """A `tree` with placeholder blocks. `deferred_bodies` maps each of them to the byte range that it replaces."""

    def __init__(self, data: bytes, language: LanguageSpec, tree: Tree, deferred_bodies: dict[Node, ByteRange]) -> None:
        self.tree = tree
        self.deferred_bodies = deferred_bodies
        self._data = data
        self._grammar = language.grammar
        self._body_ranges = [*deferred_bodies.values()]
        self._roots: dict[ByteRange, Node] = {}

    def expand_block(self, block: Node) -> Node:
        """Return the node whose children are the statements of `block`, parsing them if they were deferred."""
        return self._parse_body(self.deferred_bodies[block]) if block in self.deferred_bodies else block

    def get_root_at(self, offset: int) -> Node:
        """Return the root of the tree that contains the code at `offset`."""
        index = bisect_right(self._body_ranges, offset, key=itemgetter(1))
        is_inside = index < len(self._body_ranges) and self._body_ranges[index][0] <= offset
        return self._parse_body(self._body_ranges[index]) if is_inside else self.tree.root_node

    def _parse_body(self, body_range: ByteRange) -> Node:
        if body_range not in self._roots:
            self._roots[body_range] = (
                set_included_ranges(create_parser(*self._grammar), [body_range]).parse(self._data).root_node
            )
        return self._roots[body_range]


def parse_lazily(
    data: bytes, language: LanguageSpec, changed_ranges: Sequence[ByteRange], previous_tree: Tree | None
) -> LazyParseTree | None:
    """Defer the bodies outside the sorted `changed_ranges`. Return None if the file needs a full parse."""
    body_ranges = _guess_body_ranges(data, language.body_pattern, changed_ranges)
    # Retry once without the wrong guesses, such as a type that looks like a function.
    for _ in range(2):
        if not body_ranges:
            break
        patched_data = bytearray(data)
        for _, end in body_ranges:
            patched_data[end - 1] = ord("0")
        included_ranges = zip(
            [0, *[end - 1 for _, end in body_ranges]], [*[start for start, _ in body_ranges], len(data)], strict=True
        )
        tree = previous_tree = parse_bytes(
            set_included_ranges(create_parser(*language.grammar), included_ranges), bytes(patched_data), previous_tree
        )
        deferred_bodies = {
            block: body_range
            for body_range in body_ranges
            if (block := _find_placeholder_block(tree.root_node, body_range[1], language))
        }
        if len(deferred_bodies) == len(body_ranges):
            return None if tree.root_node.has_error else LazyParseTree(data, language, tree, deferred_bodies)
        body_ranges = [*deferred_bodies.values()]
    return None


def _guess_body_ranges(data: bytes, pattern: bytes, changed_ranges: Sequence[ByteRange]) -> list[ByteRange]:
    search, body_ranges, offset = re.compile(pattern).search, [], 0
    while match := search(data, offset):
        start, end = match.span("body")
        change_index = bisect_left(changed_ranges, match.start(), key=itemgetter(1))
        # A hunk on the line after a body may have removed its last statements.
        overlaps_change = change_index < len(changed_ranges) and changed_ranges[change_index][0] <= match.end() + 1
        if end - start < _MIN_BODY_BYTES:
            offset = match.end()
        elif overlaps_change or any(data.count(quote, start, end) % 2 for quote in _MULTILINE_QUOTES):
            offset = start
        else:
            body_ranges.append((start, offset := end))
    return body_ranges


def _find_placeholder_block(root: Node, end: int, language: LanguageSpec) -> Node | None:
    digit = root.descendant_for_byte_range(end - 1, end)
    statement = digit and digit.parent
    block = statement and statement.parent
    if not statement or not block or statement.byte_range != (end - 1, end) or block.named_child_count != 1:
        return None
    return block if block.type == language.block_type else None
