"""Collects the fenced code blocks of Rust's documentation comments as tests."""

from __future__ import annotations

import re

from gmlint.analysis.interpreter.marks import Mark
from gmlint.analysis.interpreter.scopes import Scope
from gmlint.analysis.interpreter.suites import CollectedTest, SuiteContext
from gmlint.ir.expressions import TRUE
from gmlint.ir.statements import Definition, Signature, Stmt
from gmlint.parsing.module import ParsedModule
from gmlint.vcs.source import SourceFile

_BLOCK_PATTERN = rb"(?m)^[ \t]*//[/!] *```(.*)\n((?:[ \t]*//[/!](?! *```).*\n)*)[ \t]*//[/!] *```"
#: The comment prefix of a line, and the `#` that hides the line from the rendered page.
_PREFIX_PATTERN = rb"(?m)^[ \t]*//[/!] *(?:#(?= |$))?"
_ITEM_PATTERN = rb"(?m)^[ \t]*(?:\w+(?:\(\w+\))? )*?(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)"
#: Prefixes of the fence attributes with which a block still runs.
_RUNNABLE_ATTRIBUTES = ("rust", "should_panic", "edition")


def collect_fenced_doctests(module: ParsedModule) -> list[CollectedTest]:
    """Return the blocks that contain an assertion, each named after the item that it documents."""
    blocks = re.finditer(_BLOCK_PATTERN, module.source.data)
    return [_build_doctest(module, block) for block in blocks if b"assert" in block[2]]


def _build_doctest(module: ParsedModule, block: re.Match[bytes]) -> CollectedTest:
    def lower_body(_: object) -> list[Stmt]:
        # Padding with spaces preserves the byte offsets of the code.
        code = b" " * block.start(2) + re.sub(_PREFIX_PATTERN, lambda prefix: b" " * len(prefix[0]), block[2])
        body = ParsedModule(SourceFile(module.path, code), module.language).body
        definitions = filter(None, (statement.definition for statement in body))
        return next((definition.body for definition in definitions if definition.name == "main"), body)

    start, end = block.span()
    item = re.compile(_ITEM_PATTERN).search(module.source.data, end)
    name = item[1].decode() if item and b"//!" not in block[0] else module.path
    marks = tuple(
        Mark("skip", TRUE, attribute, "", module, start, end)
        for attribute in block[1].decode(errors="replace").replace(",", " ").split()
        if not attribute.startswith(_RUNNABLE_ATTRIBUTES)
    )
    suite = SuiteContext(Scope(module, None), marks=marks)
    return CollectedTest("example", name, Definition("", start, end, Signature, lower_body), suite, start, end)
