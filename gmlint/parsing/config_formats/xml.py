"""Parses XML. Attributes and child elements both become keys, and an element with text becomes that text."""

from __future__ import annotations

from pyexpat import ExpatError, ParserCreate
from typing import TYPE_CHECKING

from gmlint.limits import MAX_DOCUMENT_DEPTH
from gmlint.parsing.config_formats import LimitError, MalformedError, add_entry, make_depth_error, make_located_string

if TYPE_CHECKING:
    from typing import Any

    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> dict[str, Any]:
    parser = ParserCreate("utf-8")
    stack: list[tuple[dict[str, Any], list[str], int]] = [({}, [], 0)]

    def start_element(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DOCUMENT_DEPTH.maximum:
            raise make_depth_error()
        # Expat reports no line for an attribute, so callers search for it.
        stack.append((dict(attributes), [], parser.CurrentLineNumber))

    def end_element(name: str) -> None:
        members, text_chunks, line = stack.pop()
        content = make_located_string("".join(text_chunks).strip(), line)
        add_entry(stack[-1][0], make_located_string(name, line), content or members or content)

    def reject_entity(*_: object) -> None:
        raise LimitError("it declares XML entities, which are not expanded")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = (
        start_element,
        end_element,
        reject_entity,
    )
    parser.CharacterDataHandler = lambda chunk: stack[-1][1].append(chunk)
    try:
        parser.Parse(source.data, True)
    except ExpatError as error:
        raise MalformedError(error.lineno) from None
    return stack[0][0]
