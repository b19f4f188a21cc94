"""Python fixes, made with libcst to preserve indentation, comments and strings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from gmlint.fixes.target import CodeLocation, FixKind, FixTarget

_STATEMENT_TYPES = (cst.SimpleStatementLine, cst.BaseCompoundStatement)
_SKIP_PATTERN = "skip|xfail|expectedFailure|flaky"
# libcst crashes the process on a sum of 10,000 terms, which this many bytes cannot hold.
_MAX_FRAGMENT_BYTES = 12_000


class CstFragment:
    """The parsed function around `location`, or else its top-level statement. libcst is too slow for a whole file."""

    def __init__(self, location: CodeLocation, lines: range) -> None:
        source = self.source = location.source
        self.start, self.end = source.get_line_offset(lines.start), source.get_line_offset(lines.stop)
        text = source.slice(self.start, self.end)
        self.wrapper = "if 1:\n" if text[:1] in " \t" else ""
        self.location = location
        parsed = MetadataWrapper(cst.parse_module(self.wrapper + text), unsafe_skip_copy=True)
        self.module = parsed.module
        self.positions = parsed.resolve(PositionProvider)
        self._position = (location.span.line - lines.start + 1 + bool(self.wrapper), location.span.column - 1)

    def find_enclosing_nodes(self, *kinds: type) -> list[Any]:
        """Return the nodes of `kinds` that contain the current position, innermost first."""
        # libcst records positions in post-order.
        return [
            node
            for node, code_range in self.positions.items()
            if isinstance(node, kinds)
            and (code_range.start.line, code_range.start.column)
            <= self._position
            < (code_range.end.line, code_range.end.column)
        ]

    def move_to_match(self, pattern: str) -> None:
        """Move the current position to the last match of `pattern` on its line."""
        for match in re.finditer(pattern, self.source.lines[self.location.span.line - 1]):
            self._position = (self._position[0], match.start())

    def list_blocks(self) -> list[cst.IndentedBlock]:
        """Return the indented blocks in post-order, excluding the block of `wrapper`."""
        blocks = [node for node in self.positions if isinstance(node, cst.IndentedBlock)]
        return blocks[: len(blocks) - bool(self.wrapper)]

    def replace_node(self, old: cst.CSTNode, new: cst.CSTNode | None) -> str:
        """Return the whole file's text with `old` replaced by `new`, or removed if `new` is None."""
        module: Any = self.module.deep_replace(old, new) if new else self.module.deep_remove(old)
        return self.location.replace_range(
            self.start, self.end, module.code[len(self.wrapper) :] if module.body else ""
        )


def _parse_fragment(location: CodeLocation | None) -> CstFragment | None:
    if location is None or not location.statements:
        return None
    definitions = [statement for statement in location.statements if statement.kind == "def"] or location.statements[:1]
    within_limit = [
        statement
        for statement in (*definitions, *location.statements)
        if statement.end - statement.start <= _MAX_FRAGMENT_BYTES
    ]
    return CstFragment(location, location.get_line_range(within_limit[0])) if within_limit else None


def generate_candidates(kind: FixKind, target: FixTarget) -> Iterator[str]:
    try:
        if new_fragment := _parse_fragment(target.new_location):
            yield from _GENERATORS[kind](target, new_fragment)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        # Incomplete code, or code nested too deeply for libcst, gets no fix.
        return


def _restore_assertion(target: FixTarget, new_fragment: CstFragment) -> Iterator[str]:
    old_fragment = _parse_fragment(target.old_location)
    old_statements, new_statements = (
        fragment.find_enclosing_nodes(*_STATEMENT_TYPES)[:1] if fragment else []
        for fragment in (old_fragment, new_fragment)
    )
    for old, new in zip(old_statements, new_statements, strict=False):
        if isinstance(old, cst.With) and isinstance(new, cst.With):
            yield new_fragment.replace_node(new, new.with_changes(items=old.items, lpar=old.lpar, rpar=old.rpar))
        elif not isinstance(new, (cst.FunctionDef, cst.ClassDef)):
            yield new_fragment.replace_node(new, old.with_changes(leading_lines=new.leading_lines))
    if old_fragment and (restored_text := target.restore_old_span()):
        # Validate with libcst, because tree-sitter accepts much that Python rejects.
        data = restored_text.encode()
        cst.parse_module(
            new_fragment.wrapper
            + data[new_fragment.start : len(data) - len(new_fragment.source.data) + new_fragment.end].decode()
        )
        yield restored_text


def _reinsert_assertion(target: FixTarget, new_fragment: CstFragment) -> Iterator[str]:
    old_fragment = _parse_fragment(target.old_location)
    if old_fragment is None or not (enclosing := old_fragment.find_enclosing_nodes(*_STATEMENT_TYPES)):
        return
    assertion, *ancestors = enclosing
    # A loop or conditional that contained only assertions was removed with them.
    for statement in (
        assertion,
        *[ancestor for ancestor in ancestors if not isinstance(ancestor, (cst.FunctionDef, cst.ClassDef))],
    ):
        for old_block in (block for block in old_fragment.list_blocks() if statement in block.body):
            for block in new_fragment.list_blocks():
                if _get_block_header(block, new_fragment) == _get_block_header(old_block, old_fragment):
                    body = _insert_statement(block.body, statement, old_block.body)
                    yield target.remove_commented_copy(new_fragment.replace_node(block, block.with_changes(body=body)))


def _get_block_header(block: cst.IndentedBlock, fragment: CstFragment) -> str:
    """Return the line that opens `block`, which identifies it within its function."""
    if block is fragment.list_blocks()[-1]:
        return ""
    parent = next(node for node in fragment.positions if getattr(node, "body", None) is block)
    return fragment.module.code.split("\n")[fragment.positions[parent].start.line - 1].strip()


def _normalize_statement(statement: cst.CSTNode) -> str:
    return "".join(cst.Module([]).code_for_node(statement.with_changes(leading_lines=())).split())


def _insert_statement(
    body: Sequence[cst.BaseStatement], statement: cst.BaseStatement, old_body: Sequence[cst.BaseStatement]
) -> list[cst.BaseStatement]:
    """Insert `statement` before the first of its successors in `old_body` that is still in `body`, or at the end."""
    new_body = [sibling for sibling in body if _normalize_statement(sibling) not in ("pass", "...")]
    normalized, index = [_normalize_statement(sibling) for sibling in new_body], old_body.index(statement)
    position = 0
    for sibling in old_body[:index]:
        if _normalize_statement(sibling) in normalized[position:]:
            position = normalized.index(_normalize_statement(sibling), position) + 1
    successors = {_normalize_statement(sibling) for sibling in old_body[index + 1 :]}
    position = next(
        (candidate for candidate in range(position, len(normalized)) if normalized[candidate] in successors),
        len(normalized),
    )
    if isinstance(statement, cst.With) and isinstance(statement.body, cst.IndentedBlock):
        # `with raises(...)` was unwrapped, so its statements are replaced. Otherwise they would run twice.
        inner_statements = [_normalize_statement(sibling) for sibling in statement.body.body]
        if normalized[max(0, position - len(inner_statements)) : position] == inner_statements:
            return [*new_body[: position - len(inner_statements)], statement, *new_body[position:]]
    return [*new_body[:position], statement, *new_body[position:]]


def _remove_skip(target: FixTarget, new_fragment: CstFragment) -> Iterator[str]:
    new_fragment.move_to_match(rf"\.(?:{_SKIP_PATTERN})")
    for node in new_fragment.find_enclosing_nodes(cst.Arg, cst.Element, cst.Decorator, cst.SimpleStatementLine):
        code = new_fragment.module.code_for_node(node)
        if re.search(r"\bparam(?:etrize)?\(", code) or not re.search(f"(?i){_SKIP_PATTERN}", code):
            continue
        conditions = [
            ancestor
            for ancestor in new_fragment.find_enclosing_nodes(cst.If)
            if not ancestor.orelse and list(ancestor.body.body) == [node]
        ]
        calls = [ancestor for ancestor in new_fragment.find_enclosing_nodes(cst.Call) if node in ancestor.args[1:][-1:]]
        if calls:
            # The preceding argument takes the marker's comma, so a trailing comma stays only if there was one.
            *others, last, marker = calls[0].args
            yield new_fragment.replace_node(
                calls[0], calls[0].with_changes(args=[*others, last.with_changes(comma=marker.comma)])
            )
        else:
            yield new_fragment.replace_node(conditions[0] if conditions else node, None)


def _reraise_error(target: FixTarget, new_fragment: CstFragment) -> Iterator[str]:
    for handler in new_fragment.find_enclosing_nodes(cst.ExceptHandler, cst.ExceptStarHandler)[:1]:
        body: Any = handler.body
        *others, last = body.body
        if isinstance(body, cst.SimpleStatementSuite):
            statements = [*others, *([] if _is_replaced_by_raise(last) else [last]), cst.Raise()]
        elif isinstance(last, cst.SimpleStatementLine) and _is_replaced_by_raise(last.body[-1]):
            statements = [*others, last.with_changes(body=[*last.body[:-1], cst.Raise()])]
        else:
            statements = [*others, last, cst.SimpleStatementLine([cst.Raise()])]
        yield new_fragment.replace_node(body, body.with_changes(body=statements))


def _is_replaced_by_raise(statement: cst.BaseSmallStatement) -> bool:
    """Return whether `statement` only ends the handler, as `raise` will."""
    if isinstance(statement, cst.Expr):
        return isinstance(statement.value, cst.Ellipsis)
    return isinstance(statement, (cst.Pass, cst.Return, cst.Continue, cst.Break))


_GENERATORS = {
    FixKind.RESTORE: _restore_assertion,
    FixKind.REINSERT: _reinsert_assertion,
    FixKind.UNSKIP: _remove_skip,
    FixKind.RERAISE: _reraise_error,
}
