"""Collects the doctests of each docstring as one test."""

from __future__ import annotations

from gmlint.analysis.interpreter.fenced_doctests import collect_fenced_doctests
from gmlint.analysis.interpreter.framework import load_framework_model
from gmlint.analysis.interpreter.scopes import Scope
from gmlint.analysis.interpreter.suites import CollectedTest, SuiteContext, build_synthetic_function
from gmlint.ir.expressions import MISSING, Expr, is_literal
from gmlint.ir.statements import Stmt, walk_statements
from gmlint.parsing.module import ParsedModule
from gmlint.vcs.source import SourceFile

_SKIP_CALL: Expr = ("call", "", ("name", "+SKIP"))


def collect_doctests(module: ParsedModule) -> list[CollectedTest]:
    prompt = load_framework_model(module.language.name).settings.get("doctest_marker")
    if not prompt:
        return []
    if prompt == "```":
        return collect_fenced_doctests(module)
    data, tests = module.source.data, []
    definitions = [statement.definition for statement in walk_statements(module.body) if statement.definition]
    for start, end in module.find_comments(0, len(data)):
        if data.find(prompt.encode(), start, end) >= 0 and not data.startswith(b"#", start):
            names = [definition.name for definition in definitions if definition.start <= start < definition.end]
            function = build_synthetic_function(_lower_docstring(module, start, end, prompt.encode()), start, end)
            suite = SuiteContext(Scope(module, None), tuple(names[:-1]))
            tests.append(CollectedTest("example", names[-1] if names else module.path, function, suite, start, end))
    return tests


def _lower_docstring(module: ParsedModule, start: int, end: int, prompt: bytes) -> list[Stmt]:
    body: list[Stmt] = []
    data, terminators = module.source.data, (prompt, b"\n\n", b'"""', b"'''")
    while (start := data.find(prompt, start, end)) >= 0:
        offsets = [offset for terminator in terminators if (offset := data.find(terminator, start + 1, end)) >= 0]
        block = data[start : min(offsets, default=end)].rstrip()
        lines = [line.strip(b" ") for line in block.split(b"\n")]
        code_lines = [line[len(prompt) :] for line in lines if line.startswith((prompt, b"... "))]
        output_lines = [line for line in lines[len(code_lines) :] if line]
        for statement in _parse_statements(module, b"\n".join(code_lines)):
            if output_lines and statement.kind == "expr":
                statement = _build_output_assertion(module, statement, output_lines)
            if b"+SKIP" in block:
                body.append(Stmt("expr", start, start + len(lines[0]), _SKIP_CALL))
            if statement.kind in ("assert", "assign", "expr", "import"):
                body.append(Stmt(statement.kind, start, start + len(block), statement.value, statement.target))
        start += len(block)
    return body


def _build_output_assertion(module: ParsedModule, statement: Stmt, output_lines: list[bytes]) -> Stmt:
    if output_lines[0].startswith(b"Traceback"):
        error_name = output_lines[-1].partition(b":")[0].decode(errors="replace").rpartition(".")[2]
        return Stmt("expr", 0, 0, ("call", "", ("name", "+raises"), statement.value, ("name", error_name)))
    output = b"\n".join(output_lines)
    if output == b"...":
        return statement
    if b"..." in output:
        # An ellipsis matches any text.
        pattern: Expr = ("regex", output.decode(errors="replace").replace("...", ".*"))
        return Stmt("assert", 0, 0, ("call", "", ("attr", "search", ("name", "re")), pattern, statement.value))
    statements = _parse_statements(module, b"_ = " + output)
    value = next((assignment.value for assignment in statements if assignment.kind == "assign"), MISSING)
    expected: Expr = value if is_literal(value) else ("str", output.decode(errors="replace"))
    return Stmt("assert", 0, 0, ("op", "==", statement.value, expected))


def _parse_statements(module: ParsedModule, code: bytes) -> list[Stmt]:
    return ParsedModule(SourceFile(module.path, code + b"\n"), module.language).body
