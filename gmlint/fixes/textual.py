"""Text-based fixes, for the languages in which indentation is not significant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gmlint.data import load_table
from gmlint.fixes.target import CodeLocation, FixKind, FixTarget
from gmlint.ir.expressions import KIND, get_last_name


def generate_candidates(kind: FixKind, target: FixTarget) -> Iterator[str]:
    return _GENERATORS[kind](target)


def _reindent_statement(old_location: CodeLocation, indent: str) -> str:
    """Return the statement at `old_location` at `indent`. It is unchanged if it may contain a multi-line string."""
    assert old_location.statement is not None
    text = old_location.source.slice(old_location.statement.start, old_location.statement.end).rstrip("\n")
    is_verbatim = any(delimiter in text for delimiter in ("`", '"""', "<<", '@"'))
    return (
        text
        if is_verbatim
        else text.replace("\n" + old_location.get_indent(old_location.statement.start), "\n" + indent)
    )


def _restore_assertion(target: FixTarget) -> Iterator[str]:
    new_location, old_location = target.new_location, target.old_location
    if restored_text := target.restore_old_span():
        yield restored_text
    if old_location and old_location.statement and new_location.statement:
        old = _reindent_statement(old_location, new_location.get_indent(new_location.statement.start))
        yield new_location.replace_range(new_location.statement.start, new_location.statement.end, old)


def _reinsert_assertion(target: FixTarget) -> Iterator[str]:
    new_location, old_location = target.new_location, target.old_location
    if old_location and old_location.statement and (hunk := target.file_diff.find_hunk(old_location.span.line)):
        indent = old_location.get_indent(old_location.statement.start)
        for line in dict.fromkeys((hunk.new.stop, hunk.new.start)):
            offset = new_location.source.get_line_offset(line)
            text = new_location.replace_range(offset, offset, f"{indent}{_reindent_statement(old_location, indent)}\n")
            yield target.remove_commented_copy(text)


def _remove_skip(target: FixTarget) -> Iterator[str]:
    new_location, source = target.new_location, target.new.source
    start, end = source.get_line_offset(new_location.span.line), source.get_line_offset(new_location.span.end_line + 1)
    text = source.slice(start, end)
    for pattern, replacement in load_table("fixes")["skip_replacements"].items():
        if (unskipped := re.sub(pattern, replacement, text, count=1)) != text:
            yield new_location.replace_range(start, end, unskipped)
    # A skip on lines of its own is an annotation or a statement, and all of its lines are new.
    added_lines = {line for line_range in target.new.changed_line_ranges for line in line_range}
    conditional_ranges = [
        new_location.get_line_range(statement)
        for statement in new_location.statements
        if statement.kind == "if" and len(statement.clauses) == 1
    ]
    for lines in [
        *[line_range for line_range in conditional_ranges[-1:] if len(line_range) <= 3],
        range(new_location.span.line, new_location.span.end_line + 1),
    ]:
        if added_lines.issuperset(lines):
            yield new_location.replace_range(
                source.get_line_offset(lines.start), source.get_line_offset(lines.stop), ""
            )


def _reraise_error(target: FixTarget) -> Iterator[str]:
    """Yield first the old statement that propagated the error: it may wrap the error, or be a `return` or a `?`."""
    old_location = target.old_location
    if old_location and old_location.statement and old_location.statement.kind in ("raise", "return", "expr", "assign"):
        hunk, source = target.file_diff.find_hunk(old_location.span.line), target.new.source
        if hunk and len(hunk.new) == len(hunk.old) and len(old_location.get_line_range(old_location.statement)) == 1:
            line = hunk.new.start + old_location.span.line - hunk.old.start
            old_line = old_location.source.lines[old_location.span.line - 1]
            yield target.new_location.replace_range(
                source.get_line_offset(line), source.get_line_offset(line + 1), old_line + "\n"
            )
        elif hunk and not hunk.new:
            yield from _reinsert_assertion(target)
    yield from _append_rethrow(target)


def _append_rethrow(target: FixTarget) -> Iterator[str]:
    new_location, source = target.new_location, target.new.source
    template = load_table("fixes")["rethrow_templates"].get(target.new.language)
    clauses = [
        clause for statement in new_location.statements if statement.kind == "try" for clause in statement.clauses
    ]
    handlers = [
        clause
        for clause in clauses
        if clause.kind == "catch" and source.get_line_number(clause.start) == new_location.span.line
    ]
    if not template or not handlers:
        return
    handler = handlers[-1]
    text, name = source.slice(handler.start, handler.end).rstrip(), get_last_name(handler.target).lstrip("$")
    if "{name}" in template and not name:
        name = "error"
        text, substitution_count = re.subn(r"^catch\s*\{", "catch (error) {", text)
        if not substitution_count:
            return
    indent = new_location.get_indent(handler.start)
    body_indent = indent + ("\t" if "\n\t" in source.text else "  " if re.search(r"\n  \S", source.text) else "    ")
    closing_brace = f"\n{indent}}}" if text.endswith("}") else ""
    if handler.body and handler.body[-1].kind in ("return", "continue", "break", "pass"):
        last = handler.body[-1]
        # Ruby's last expression is lowered to a `return` too, and a call there may have side effects.
        if closing_brace or last.value[KIND] != "call":
            text = text[: text.rindex(source.slice(last.start, last.end).rstrip())]
    body = text.removesuffix("}" if closing_brace else "").rstrip()
    end = handler.start + len(source.slice(handler.start, handler.end).rstrip().encode())
    yield new_location.replace_range(
        handler.start, end, f"{body}\n{body_indent}{template.replace('{name}', name)}{closing_brace}"
    )


_GENERATORS = {
    FixKind.RESTORE: _restore_assertion,
    FixKind.REINSERT: _reinsert_assertion,
    FixKind.UNSKIP: _remove_skip,
    FixKind.RERAISE: _reraise_error,
}
