"""Loads tree-sitter and its grammars."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from tree_sitter import Parser, Tree


@cache
def _load_extension(package: str) -> Any:
    """Load the extension module of `package` without its `__init__`, whose imports take a third of a typical run."""
    package_spec = None if package in sys.modules else PathFinder.find_spec(package)
    spec = package_spec and PathFinder.find_spec(f"{package}._binding", package_spec.submodule_search_locations)
    if not spec or not spec.loader or not (module := spec.loader.create_module(spec)):
        # The layout is private, so a later release may need the ordinary import.
        return import_module(package)
    spec.loader.exec_module(module)
    return module


def create_parser(package: str, function_name: str = "language") -> Parser:
    """Create a parser for the grammar that the function `function_name` of `package` returns."""
    tree_sitter = _load_extension("tree_sitter")
    parser: Parser = tree_sitter.Parser(tree_sitter.Language(getattr(_load_extension(package), function_name)()))
    return parser


def parse_bytes(parser: Parser, data: bytes, previous_tree: Tree | None = None) -> Tree:
    """Parse `data`, incrementally if `previous_tree`, the edited tree of another version, is given."""
    tree = parser.parse(data, previous_tree) if previous_tree else None
    # Error recovery depends on the reused nodes, so it would vary with the order in which rules parse.
    return tree if tree and not tree.root_node.has_error else parser.parse(data)


def set_included_ranges(parser: Parser, ranges: Iterable[tuple[int, int]]) -> Parser:
    """Make `parser` read the byte `ranges` as one text. Its nodes have correct offsets, but not correct lines."""
    range_type = _load_extension("tree_sitter").Range
    parser.included_ranges = [range_type((0, start), (0, end), start, end) for start, end in ranges]
    return parser
