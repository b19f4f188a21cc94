"""Parses YAML from the event stream, so that no tag is constructed and nothing recurses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import yaml

from gmlint.limits import MAX_DOCUMENT_DEPTH, MAX_DOCUMENT_VALUES
from gmlint.parsing.config_formats import (
    LimitError,
    MalformedError,
    as_list,
    as_mapping,
    make_depth_error,
    make_located_string,
)

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from gmlint.vcs.source import SourceFile


def parse_document(source: SourceFile) -> Any:
    try:
        return _build_document(yaml.parse(source.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise MalformedError(mark.line + 1 if mark else 0) from None


def _build_document(events: Iterable[Any]) -> Any:
    documents: list[Any] = []
    # For each open collection: its start event, its members so far, and `value_count` at its start.
    stack: list[tuple[Any, list[Any], int]] = [(None, documents, 0)]
    anchors: dict[str, tuple[Any, int]] = {}
    value_count = aliased_count = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event, [], value_count))
            if len(stack) > MAX_DOCUMENT_DEPTH.maximum:
                raise make_depth_error()
            continue
        value: Any
        if isinstance(event, yaml.AliasEvent):
            value, size = anchors.get(event.anchor or "", ("", 1))
            value_count, aliased_count = value_count + size, aliased_count + size
            if aliased_count > MAX_DOCUMENT_VALUES.maximum:
                raise LimitError(f"its aliases repeat more than {MAX_DOCUMENT_VALUES.maximum:,} values")
        elif isinstance(event, yaml.ScalarEvent):
            value = make_located_string(event.value, event.start_mark.line + (2 if event.style in ("|", ">") else 1))  # type: ignore[union-attr]
            value_count += 1
            if event.anchor:
                anchors[event.anchor] = value, 1
        elif isinstance(event, yaml.CollectionEndEvent):
            start_event, members, start_count = stack.pop()
            value = _build_mapping(members) if isinstance(event, yaml.MappingEndEvent) else members
            if start_event.tag == "!reference":
                value = {"!reference": value}
            value_count += 1
            if start_event.anchor:
                anchors[start_event.anchor] = value, value_count - start_count
        else:
            continue
        stack[-1][1].append(value)
    # GitLab puts a header in a document of its own.
    return documents[-1] if documents else {}


def _build_mapping(members: list[Any]) -> dict[str, Any]:
    entries = {key: value for key, value in zip(members[::2], members[1::2], strict=True) if isinstance(key, str)}
    merged: dict[str, Any] = {}
    for base in reversed(as_list(entries.pop("<<", None))):
        merged |= as_mapping(base)
    return merged | entries
